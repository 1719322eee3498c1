/** scikit-learn. */
import type { Library } from './library';

export const sklearn: Library = {
  dataflow: {
    families: { data: 'sklearn.{metrics,datasets}', model: 'sklearn' },
    behaviours: {
      fresh: `sklearn.metrics.{accuracy_score,precision_score,recall_score,f1_score,roc_auc_score,
        roc_curve,r2_score,confusion_matrix,classification_report,mean_squared_error,
        mean_absolute_error,precision_recall_curve} sklearn.model_selection.train_test_split`
    },
    samplers: 'sklearn',
    notSamplers: `sklearn.{metrics,pipeline,compose,neighbors,naive_bayes}
      sklearn.feature_extraction.text sklearn.linear_model.{LinearRegression,LogisticRegression,Ridge}
      sklearn.preprocessing.{StandardScaler,MinMaxScaler,RobustScaler,OneHotEncoder,OrdinalEncoder,
      LabelEncoder,PolynomialFeatures} sklearn.impute.SimpleImputer
      sklearn.model_selection.{cross_val_score,cross_val_predict,cross_validate}
      sklearn.tree.{plot_tree,export_text}`,
    cloners: `sklearn.model_selection.{cross_val_score,cross_val_predict,cross_validate,
      learning_curve,validation_curve,permutation_test_score}
      sklearn.inspection.permutation_importance`,
    readOnly: `predict predict_proba predict_log_proba decision_function score inverse_transform
      kneighbors score_samples get_params get_feature_names_out`
  }
};
