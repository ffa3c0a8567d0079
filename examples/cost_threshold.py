"""The threshold of least cost, where a missed tumour costs as much as ten false alarms."""

from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import lossary as lo

X, benign = load_breast_cancer(return_X_y=True)
malignant, X_new = benign[:500] == 0, X[500:]

cost = lo.expected_cost(costs=[[0, 1], [10, 0]])  # a row for each true class: False, then True
classifier = make_pipeline(StandardScaler(), LogisticRegression())
model = lo.ThresholdModel(classifier, measure=cost).fit(X[:500], malignant)
print(f"From p = {model.threshold_:.3f}, {model.predict(X_new).sum()} new rows are flagged.")
