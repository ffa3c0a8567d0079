"""Five models on the same folds, as one HTML page."""

from sklearn import datasets, ensemble, linear_model, neighbors, tree

import lossary as lo

X, y = datasets.load_diabetes(return_X_y=True, as_frame=True, scaled=False)

models = [linear_model.Ridge(), linear_model.Lasso(), neighbors.KNeighborsRegressor()]
models += [tree.DecisionTreeRegressor(max_depth=3), ensemble.RandomForestRegressor(30)]
board = lo.leaderboard(models, X, y, measure=["mae", "r2"], resampling=lo.CV(10, rng=0))
board.to_html("models.html", by=X.sex)
print(board)
