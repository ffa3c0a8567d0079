"""A run is saved, reopened and compared with a new model, by a measure that neither asked for."""

from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge

import lossary as lo

X, y = load_diabetes(return_X_y=True)

lo.evaluate(Ridge(1), X, y, resampling=lo.CV(10, shuffle=True)).save("run.lossary")
old = lo.load("run.lossary")
new = lo.evaluate(Ridge(0.1), X, y, resampling=old.train_test_rows)
print(new.compare(old, "mae"))
