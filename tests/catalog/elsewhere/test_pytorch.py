"""Each loss of PyTorch gives the number that its relation says, when it is run."""

import ast
import inspect

import numpy as np
import pytest
from scipy.special import expit, log_softmax, softmax

import lossary as lo

RNG = np.random.default_rng(7)
AMOUNTS, SIGNS, CLASSES = RNG.gamma(2, 2, 60), RNG.choice([-1.0, 1.0], 60), RNG.integers(4, size=60)
SCORES, TABLE, WEIGHTS = RNG.normal(size=60), RNG.normal(size=(60, 4)), RNG.integers(1, 9, 60) / 2
# The truth, their prediction and ours.
DATA = {
    "values": (AMOUNTS, 4 + SCORES, 4 + SCORES),
    "log_means": (AMOUNTS, SCORES, SCORES),
    "probabilities": (RNG.random(60), expit(SCORES), expit(SCORES)),
    "scores": (SIGNS, SCORES, SCORES),
    "score_table": (CLASSES, TABLE, TABLE),
    "logits": (CLASSES, TABLE, softmax(TABLE, axis=1)),
    "log_probabilities": (CLASSES, log_softmax(TABLE, axis=1), softmax(TABLE, axis=1)),
}


@pytest.mark.rows("PyTorch", "loss")
def test_pytorch_loss(torch, row):
    y, theirs, ours = DATA[row.reads]
    if "logits" in row.foreign.lower():
        y = (y + 1) / 2
    is_class = row.foreign[0].isupper()
    loss = getattr(torch.nn if is_class else torch.nn.functional, row.foreign)
    key, _, value = row.options.partition("=")
    options = {key: ast.literal_eval(value)} if key else {}

    def their_number(**weight):
        arrays, arguments = (torch.tensor(theirs), torch.tensor(y)), {**row.arguments, **weight}
        return (loss(**arguments)(*arrays) if is_class else loss(*arrays, **arguments)).item()

    def our_number(**weights):
        return row.sign * row.factor * lo.score(row.spec, y, ours, **options, **weights)

    assert (their_number() == pytest.approx(our_number(), rel=1e-10)) != bool(row.differs)
    if row.differs:
        return
    assert ("weight" in inspect.signature(loss).parameters) == (row.weights != "none")
    if row.weights == "classes":
        expected = our_number(class_weights=dict(enumerate(WEIGHTS[:4])))
        assert their_number(weight=torch.tensor(WEIGHTS[:4])) == pytest.approx(expected)
    elif row.weights != "none":
        expected = our_number(weights=WEIGHTS) * {"same": 1, "by_rows": WEIGHTS.mean()}[row.weights]
        assert their_number(weight=torch.tensor(WEIGHTS)) == pytest.approx(expected)
