import { fixtures } from './analyzer';

export const [{ sources: report }] = fixtures('executed').filter(({ title }) =>
  title.startsWith('report')
);

/** The report's steps as functions. */
export const FUNCTIONS = `import matplotlib.pyplot as plt
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score, roc_curve

FEATURES = ["tenure", "spend", "tickets", "spend_per_month", "plan", "region"]

def clean(raw):
    df = raw.drop_duplicates("customer").copy()
    df["spend"] = df["spend"].fillna(df["spend"].median())
    df["month"] = df["signup"].dt.to_period("M").astype(str)
    df["spend_per_month"] = df["spend"] / df["tenure"]
    return df

def spend_by(df, column):
    return df.groupby(column)["spend"].sum().sort_values(ascending=False)

def design(df):
    return pd.get_dummies(df[FEATURES], drop_first=True)

def fit_forest(X, y):
    forest = RandomForestClassifier(n_estimators=20, max_depth=4, random_state=42)
    forest.fit(X, y)
    return forest

def plot_roc(model, label, ax, X, y):
    probability = model.predict_proba(X)[:, 1]
    fpr, tpr, _ = roc_curve(y, probability)
    ax.plot(fpr, tpr, label=f"{label} ({roc_auc_score(y, probability):.2f})")

def finish(title):
    plt.title(title)
    plt.show()
`;

/** The 32 cells of the report, which call those functions with this prefix. */
export function reportCalling(prefix: string, opening: string): string[] {
  const cells = [...report];
  const change = (cell: number, from: RegExp, to: string) => {
    if (!from.test(cells[cell - 1])) {
      throw new Error(`Cell ${cell} of the report has changed.`);
    }
    cells[cell - 1] = cells[cell - 1].replace(from, to.replace('@', prefix));
  };
  cells[0] += `\n${opening}`;
  change(7, /^df = [^]*(?=\nprint)/, 'df = @clean(raw)');
  change(9, /= df.groupby.*/, '= @spend_by(df, "region")');
  change(13, /plt.title[^]*/, '@finish("Spend by plan")');
  change(19, /^features[^]*(?=\ny =)/, 'X = @design(df)');
  change(
    22,
    /^forest = [^]*(?=\nprint)/,
    'forest = @fit_forest(X_train, y_train)'
  );
  change(26, /^def[^]*/, 'models = {"logistic": logit, "forest": forest}');
  change(27, /plot_roc.*/, '@plot_roc(model, label, ax, X_test, y_test)');
  return cells;
}
