/** OpenCV. */
import { type Library, OPENS, WRITES_FIRST, WRITES_IF_GIVEN } from './library';

export const opencv: Library = {
  effects: [
    ['cv2.{imwrite,imwritemulti}', WRITES_FIRST],
    ['cv2.VideoWriter', WRITES_IF_GIVEN],
    ['cv2.VideoWriter().open', WRITES_FIRST],
    [
      'cv2.FileStorage{,().open}',
      {
        ...OPENS,
        mode: [1, 'flags'],
        flags:
          'FILE_STORAGE_WRITE FILE_STORAGE_APPEND FileStorage_WRITE FileStorage_APPEND 1 2'
      }
    ]
  ],
  dataflow: {
    families: { object: 'cv2' },
    outputPositions: { 1: 'cv2.normalize' },
    behaviours: {
      mutate: `cv2.{rectangle,circle,line,arrowedLine,ellipse,polylines,fillPoly,fillConvexPoly,
        putText,floodFill,drawContours,drawMarker,drawKeypoints,drawChessboardCorners,
        drawFrameAxes}`
    }
  }
};
