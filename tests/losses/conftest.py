"""Every built-in loss, at every value on its slider."""

import pytest

from lossary import losses
from lossary.losses import Loss

_BASES = (losses.Loss, losses.DistanceLoss, losses.MarginLoss)
_EXPORTED = dict.fromkeys(getattr(losses, name) for name in losses.__all__)
CLASSES = [cls for cls in _EXPORTED if issubclass(cls, Loss) and cls not in _BASES]


def shown(cls):
    """The instance that the entry of `cls` describes."""
    return eval(cls.about.example, dict(vars(losses))) if cls.about.example else cls()


def variants(cls):
    if cls.slider is None:
        return [shown(cls)]
    name, values = cls.slider
    return [cls(**{**shown(cls).params, name: value}) for value in values]


LOSSES = [loss for cls in CLASSES for loss in variants(cls)] + [
    3 * losses.PoissonLoss(),
    0.5 * losses.ExpLoss(),
    losses.WeightedMarginLoss(losses.LogitMarginLoss(), 0.2),
    losses.WeightedMarginLoss(2 * losses.ExpLoss(), 0.7),
    losses.WeightedMarginLoss(losses.L2MarginLoss(), 0.9),
    losses.WeightedMarginLoss(losses.L2MarginLoss(), 1),
    losses.WeightedMarginLoss(losses.ExpLoss(), 0),
    2 * losses.WeightedMarginLoss(losses.ModifiedHuberLoss(), 0.3),
]


@pytest.fixture(params=LOSSES, ids=repr)
def loss(request):
    return request.param


@pytest.fixture(params=[shown(cls) for cls in CLASSES], ids=repr)
def entry(request):
    """One loss of each class: the one that its entry describes."""
    return request.param


FLAT = (losses.ZeroOneLoss, losses.MisclassLoss, losses.PerceptronLoss)


@pytest.fixture(params=[shown(cls) for cls in CLASSES if cls not in FLAT], ids=repr)
def trainable(request):
    """One loss of each class that has a slope to follow."""
    return request.param


@pytest.fixture
def classes():
    return CLASSES


@pytest.fixture
def targets():
    """Some targets that a loss accepts, the edges of its domain among them."""

    def of(loss):
        if loss.reads == "score":
            return [1.0, -1.0]
        if loss.reads == "probability":
            return [0.0, 0.25, 1.0]
        if loss.truth is None:
            return [0.0]
        # Round targets would put zeros of the loss, which are ill-conditioned, on round ŷ.
        return [0.7, 3.3] if loss.truth.open_low else [0.0, 0.7, 3.3]

    return of
