/** The methods by which XGBoost, LightGBM, Keras and Transformers save a model. */
import { type Library, WRITES_IF_GIVEN } from './library';

export const models: Library = {
  effects: [
    [
      '.{dump_model,save_binary}',
      {
        effect: 'write',
        target: [0, 'fout', 'fname', 'filename'],
        when: 'filename'
      }
    ],
    [
      '.{save_model,save_weights}',
      { ...WRITES_IF_GIVEN, tree: 'unless-extension' }
    ],
    [
      '.save_pretrained',
      { ...WRITES_IF_GIVEN, target: [0, 'save_directory'], tree: 'always' }
    ]
  ],
  dataflow: {
    families: { model: 'xgboost lightgbm' },
    samplers: 'xgboost lightgbm'
  }
};
