"""A backtest of simulated shops of very different sizes, with the error at each horizon."""

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

import lossary as lo

rng = np.random.default_rng(0)
days = pd.date_range("2024-01-01", periods=200)
sales = pd.DataFrame([(shop, day) for shop in range(20) for day in days], columns=["shop", "day"])
walks = 50 + rng.normal(size=(20, 200)).cumsum(axis=1)
sales["sold"] = np.ravel(np.logspace(0, 3, 20)[:, None] * walks)

# The mean of each shop's last two weeks forecasts its next five days.
X, folds = pd.get_dummies(sales.shop), lo.TimeSeriesCV(10, horizon=5, window=14)
options = {"groups": sales.day, "series": sales.shop, "measure": ["mase", "rmsse"]}
e = lo.evaluate(Ridge(1e-6), X, sales.sold, resampling=folds, **options)
print(e.by_horizon().wide())
