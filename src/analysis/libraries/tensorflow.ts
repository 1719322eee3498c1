/** TensorFlow. */
import { FIRST, type Library, WRITES_FIRST } from './library';

export const tensorflow: Library = {
  effects: [
    [
      'tensorflow.io.{write_file,TFRecordWriter}',
      { ...WRITES_FIRST, enforceable: false }
    ],
    [
      'tensorflow.saved_model.save',
      {
        effect: 'write',
        target: [1, 'export_dir'],
        tree: 'always',
        enforceable: false
      }
    ],
    [
      'tensorflow.io.gfile.{remove,rmtree}',
      {
        effect: 'delete',
        target: FIRST,
        tree: 'unless-extension',
        enforceable: false
      }
    ]
  ],
  dataflow: {
    families: { object: 'tensorflow keras' },
    samplers: 'tensorflow keras'
  }
};
