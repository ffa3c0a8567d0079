"""A booster that stops early and is tuned, both within each training fold. It needs LightGBM."""

from lightgbm import LGBMRegressor
from sklearn.datasets import load_diabetes

import lossary as lo

X, y = load_diabetes(return_X_y=True)

booster = lo.EarlyStopped(LGBMRegressor(n_estimators=1000, n_jobs=1, verbose=-1))
leaves = lo.Range("model__num_leaves", values=[2, 4, 16])
tuned = lo.TunedModel(booster, range=leaves, measure="mae", resampling=3)
print(lo.evaluate(tuned, X, y, measure=["mae", "r2"], resampling=3))
