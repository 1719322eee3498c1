/** GDAL. */
import { type Library, WRITES_FIRST } from './library';

export const gdal: Library = {
  synonyms: { 'osgeo.gdal': 'gdal' },
  effects: [
    [
      'osgeo.gdal.{Translate,Warp,VectorTranslate,BuildVRT,Rasterize}',
      { ...WRITES_FIRST, when: 'filename', enforceable: false }
    ],
    [
      'osgeo.gdal.GetDriverByName().{Create,CreateCopy} osgeo.ogr.GetDriverByName().CreateDataSource',
      { ...WRITES_FIRST, when: 'filename', enforceable: false }
    ]
  ]
};
