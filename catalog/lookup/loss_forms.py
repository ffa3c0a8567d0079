"""The forms that a loss can have, by what its formula is a function of."""

from typing import NamedTuple

from lossary.losses.base import DistanceLoss, Loss

_OF_BOTH = "the truth y and the prediction ŷ"
_NUMBERS = "[3, 3, 3], [0, 3.25, 5]"


class Form(NamedTuple):
    letters: str
    """Completes "The cost of one row with ..."."""
    rows: str = ""
    """Arguments to call such a loss with, as code; none where it has no slope to show."""
    rows_are: str = ""
    truths: tuple[float, ...] = (1,)
    """Those at which it takes all its values."""
    reads: str = ""
    """What `score` reads for it, where its kind of prediction does not say all."""
    also_reads: tuple[str, ...] = ()
    """The kinds of prediction that it is listed under besides its own."""


RESIDUAL = Form(
    "the residual r = ŷ − y, prediction minus truth", _NUMBERS, "truths and predictions"
)
NUMBERS = RESIDUAL._replace(letters=_OF_BOTH)
LOG_MEAN = Form(
    "the truth y, where ŷ is the log of the predicted mean",
    "[1, 1, 3], [0, 1, 1]",
    "truths and the logs of predicted means",
    truths=(1e-6, 1, 1e6),
    reads="a mean, or its log with prediction='score'",
)
MARGIN = Form(
    "the margin a = y·ŷ, for a class y of ±1 and a score ŷ",
    "[1, 1, -1], [2, 0.5, 0.5]",
    "±1 targets and raw scores",
    truths=(1, -1),
    reads="probabilities (as 2p − 1), or raw scores with prediction='score'",
    also_reads=("score",),
)
PROBABILITY = Form(_OF_BOTH, "[1, 1, 0], [0.9, 0.4, 0.4]", "0/1 targets and probabilities")
LABELS = Form(_OF_BOTH)
_BY_INPUT = {"score": MARGIN, "probability": PROBABILITY, "label": LABELS}


def form_of(loss: Loss) -> Form:
    if isinstance(loss, DistanceLoss):
        return RESIDUAL
    return _BY_INPUT.get(loss.reads) or (LOG_MEAN if loss.link == "log" else NUMBERS)
