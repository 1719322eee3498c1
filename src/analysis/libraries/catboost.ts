/** CatBoost. */
import { type Library, WRITES_FIRST } from './library';

export const catboost: Library = {
  effects: [
    [
      'catboost.CatBoost{,Classifier,Regressor,Ranker}(){,.fit()}.save_model',
      { ...WRITES_FIRST, enforceable: false }
    ]
  ]
};
