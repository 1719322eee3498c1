"""A course of 12 chapters on NumPy, pandas, matplotlib and scikit-learn.

As in a real book, the chapters import different things in different orders, and import more
as they go on.
"""

from __future__ import annotations

import re
from pathlib import Path

import nbformat
from workloads import KERNELSPEC

#: A line of dashes ends a cell.
CHAPTERS = {
    "arrays": """
import numpy as np
---
rng = np.random.default_rng(1)
grid = rng.integers(0, 10, (6, 8))
grid
---
grid[::2, 1:4], grid.sum(axis=0), grid.T.shape
---
values = rng.normal(size=500_000)
np.percentile(values, [5, 50, 95])
---
%matplotlib inline
import matplotlib.pyplot as plt
plt.hist(values, bins=40);
""",
    "broadcasting": """
%matplotlib inline
import matplotlib.pyplot as plt
import numpy as np
---
x = np.linspace(0, 5, 80)
y = x[:, np.newaxis]
z = np.sin(x) ** 8 + np.cos(6 + y * x) * np.cos(x)
z.shape
---
plt.imshow(z, origin="lower", extent=[0, 5, 0, 5])
plt.colorbar();
---
points = np.random.default_rng(2).random((400, 2))
distances = ((points[:, None] - points[None]) ** 2).sum(axis=-1)
np.argsort(distances, axis=1)[:5, 1:4]
""",
    "frames": """
import numpy as np
import pandas as pd
---
rng = np.random.default_rng(3)
sales = pd.DataFrame({
    "region": rng.choice(["north", "south", "east", "west"], 20_000),
    "units": rng.poisson(4, 20_000),
    "price": rng.gamma(9, 2, 20_000).round(2),
})
sales.head()
---
sales.describe()
---
sales.loc[sales.units > 10].sort_values("price").tail()
---
sales.assign(total=sales.units * sales.price).groupby("region").total.agg(["mean", "sum"])
""",
    "cleaning": """
import pandas as pd
import numpy as np
pd.options.display.max_rows = 12
---
rng = np.random.default_rng(4)
people = pd.DataFrame({"id": range(5000), "age": rng.normal(40, 12, 5000).round()})
people.loc[rng.random(5000) < 0.1, "age"] = np.nan
people.isna().sum()
---
visits = pd.DataFrame({"id": rng.integers(0, 5000, 30_000), "page": list("abc") * 10_000})
joined = visits.merge(people.fillna({"age": people.age.median()}), on="id")
joined
---
joined.pivot_table(index=pd.cut(joined.age, 4), columns="page", values="id", aggfunc="count")
---
joined.page.str.upper().value_counts()
""",
    "time-series": """
import numpy as np
import pandas as pd
import matplotlib.pyplot as plt
plt.rc("figure", figsize=(8, 4))
---
days = pd.date_range("2015-01-01", periods=2000)
level = pd.Series(np.random.default_rng(5).normal(size=2000).cumsum(), index=days)
level.resample("YS").mean()
---
level.plot(alpha=0.4)
level.rolling(60).mean().plot();
---
level.diff().groupby(level.index.dayofweek).std()
""",
    "plots": """
%matplotlib inline
import matplotlib.pyplot as plt
plt.style.use("ggplot")
import numpy as np
---
x = np.linspace(0, 10, 200)
for shift in range(4):
    plt.plot(x, np.sin(x - shift), label=f"shift {shift}")
plt.legend();
---
rng = np.random.default_rng(6)
figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3))
left.scatter(*rng.normal(size=(2, 200)), c=rng.random(200))
right.bar(list("abcde"), rng.random(5));
""",
    "regression": """
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, Ridge
---
rng = np.random.default_rng(7)
x = rng.random((200, 1)) * 10
y = np.sin(x[:, 0]) + rng.normal(0, 0.2, 200)
round(LinearRegression().fit(x, y).score(x, y), 3)
---
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
model = make_pipeline(PolynomialFeatures(7), StandardScaler(), Ridge(1e-4)).fit(x, y)
pd.Series(model[-1].coef_).round(2)
---
line = np.linspace(0, 10, 200)[:, None]
plt.scatter(x, y, s=8)
plt.plot(line, model.predict(line));
""",
    "validation": """
import numpy as np
import pandas as pd
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
---
iris = load_iris(as_frame=True)
iris.frame.groupby("target").mean()
---
train, test, known, unknown = train_test_split(iris.data, iris.target, random_state=8)
KNeighborsClassifier(3).fit(train, known).score(test, unknown)
---
scores = {k: cross_val_score(KNeighborsClassifier(k), iris.data, iris.target) for k in (1, 5, 15)}
pd.DataFrame(scores).agg([np.mean, np.min])
""",
    "classification": """
%matplotlib inline
import numpy as np
import matplotlib.pyplot as plt
---
from sklearn.datasets import load_digits
digits = load_digits()
plt.imshow(np.hstack(digits.images[:10]), cmap="binary");
---
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
train, test, known, unknown = train_test_split(digits.data, digits.target, random_state=9)
guesses = GaussianNB().fit(train, known).predict(test)
---
from sklearn.metrics import classification_report
print(classification_report(unknown, guesses))
""",
    "forests": """
import pandas as pd
import matplotlib.pyplot as plt
from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier
---
wine = load_wine(as_frame=True)
forest = RandomForestClassifier(60, oob_score=True, random_state=10).fit(wine.data, wine.target)
round(forest.oob_score_, 3)
---
pd.Series(forest.feature_importances_, wine.feature_names).sort_values().plot.barh()
plt.xlabel("importance");
""",
    "components": """
import numpy as np
import matplotlib.pyplot as plt
from sklearn import datasets, decomposition
---
digits = datasets.load_digits()
pca = decomposition.PCA(20, random_state=11).fit(digits.data)
np.cumsum(pca.explained_variance_ratio_).round(2)
---
plt.scatter(*pca.transform(digits.data)[:, :2].T, c=digits.target, s=6, cmap="tab10")
plt.colorbar();
""",
    "clusters": """
%matplotlib inline
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
---
from sklearn.datasets import make_blobs
points, truth = make_blobs(1500, centers=4, random_state=12)
---
from sklearn.cluster import KMeans
means = KMeans(4, n_init=5, random_state=12).fit(points)
pd.crosstab(truth, means.labels_)
---
plt.scatter(*points.T, c=means.labels_, s=6)
plt.scatter(*means.cluster_centers_.T, c="black");
""",
}


def write_course(folder: Path) -> Path:
    folder.mkdir()
    for number, (title, text) in enumerate(CHAPTERS.items(), 1):
        cells = [nbformat.v4.new_code_cell(code) for code in re.split(r"\n---\n", text.strip())]
        notebook = nbformat.v4.new_notebook(
            cells=[nbformat.v4.new_markdown_cell(f"# {title}"), *cells],
            metadata={"kernelspec": KERNELSPEC},
        )
        nbformat.write(notebook, folder / f"{number:02}-{title}.ipynb")
    return folder
