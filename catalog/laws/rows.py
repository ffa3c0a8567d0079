"""The laws of weights and rows, which every measure keeps; and that of a loss's derivatives."""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from lossary.catalog.kinds.options import Options
from lossary.catalog.laws.trials import Broken, Case, LawTrial, numbers_in
from lossary.catalog.score import per_observation, score
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.merge import merged
from lossary.catalog.scoring.prepare import prepare
from lossary.losses.base import Loss
from lossary.losses.errors import InputError
from lossary.losses.facts import Floats

_STEP = 1e-6


def _agree(first: Any, second: Any, story: str, factor: float = 1.0) -> None:
    """Require `first` to be `factor` times `second`. The story has a place for each."""
    keys = [[*each] if isinstance(each, Mapping) else None for each in (first, second)]
    if keys[0] != keys[1] or not np.allclose(
        numbers_in(first) / factor, numbers_in(second), rtol=1e-9, atol=1e-12, equal_nan=True
    ):
        raise Broken(story.format(first, second))


def _weights(case: Case) -> Floats:
    assert case.weights is not None
    return case.weights


def repeats(trial: LawTrial, case: Case) -> None:
    rows = np.repeat(np.arange(len(case.y)), _weights(case).astype(int))
    repeated = case.take(rows)._replace(weights=None)
    _agree(trial.value(case), trial.value(repeated), "{} with weights, but {} with repeated rows")


def zeros(trial: LawTrial, case: Case) -> None:
    levels = trial.levels(case)
    for kept in (np.arange(len(levels)) % 3 > 0, levels < levels.max()):
        zeroed = trial.value(case._replace(weights=_weights(case) * kept))
        _agree(zeroed, trial.value(case.take(kept)), "{} with weights of 0, {} without those rows")


def scaling(trial: LawTrial, case: Case) -> None:
    value, adds = trial.value(case), trial.measure.aggregation == "sum"
    for factor in (0.1, 1e-150, 1e150):
        scaled = trial.value(case._replace(weights=_weights(case) * factor))
        story = f"{{}} with the weights times {factor:g}, but {{}} before"
        advice = ", though it is a sum" if adds else '. A sum or count needs aggregation="sum"'
        _agree(scaled, value, story + advice, factor if adds else 1.0)


def fractions_refused(trial: LawTrial, case: Case) -> None:
    """In place of `scaling`, which no measure that depends on the number of rows can keep."""
    with contextlib.suppress(InputError):
        value = trial.value(case._replace(weights=_weights(case) + 0.5))
        raise Broken(f"it gives {value} for weights that are not whole")


def order(trial: LawTrial, case: Case) -> None:
    value, levels = trial.value(case), trial.levels(case)
    for rows in (np.random.default_rng(0).permutation(len(levels)), np.argsort(levels)):
        _agree(trial.value(case.take(rows)), value, "{} with the rows reordered, but {} before")


def merging(trial: LawTrial, case: Case) -> None:
    """The rows are sorted, so that the parts differ in their level, or in their classes."""
    case = case.take(np.argsort(trial.levels(case), kind="stable"))
    options = Options(**trial.options) if trial.kind.numeric else Options()
    parts = [case.take(rows) for rows in np.split(np.arange(len(case.y)), [1, 9, 27])]
    columns = (Columns(part.y, part.pred, **trial.keywords(part)) for part in parts)
    tallies = [prepare({"": trial.measure}, each, options).tally() for each in columns]
    value = merged(tallies).outcomes(options)[""].value
    _agree(value, trial.value(case), "{} from merged parts, but {} from the whole")


def row_values(trial: LawTrial, case: Case) -> None:
    own = case.take(slice(None))
    values = per_observation(trial.measure, own.y, own.pred, **trial.keywords(own), **trial.options)
    adds = trial.measure.aggregation == "sum"
    story = f"their {'sum' if adds else 'mean'} is {{}}, but the measure is {{}}"
    _agree(float(values.sum() if adds else values.mean()), trial.value(case), story)


def purity(trial: LawTrial, case: Case) -> None:
    given = case.take(slice(None))
    score(trial.measure, given.y, given.pred, **trial.keywords(given), **trial.options)
    for name, before, after in zip(("y_true", "y_pred", "weights"), case, given, strict=False):
        if not np.array_equal(np.asarray(before), np.asarray(after)):
            raise Broken(f"scoring changed {name}")


def slopes(trial: LawTrial, loss: Loss) -> bool:
    """Compare each derivative with differences of the one before. False if it has none."""
    rng, count = np.random.default_rng(0), 400
    pred = rng.normal(size=count) * rng.choice([0.3, 1, 4], count)
    if loss.reads == "point":
        y = trial.allowed(rng.lognormal(0, 0.7, count))
        pred = pred if loss.link == "log" else np.r_[y + pred, trial.allowed(np.abs(pred))]
        y = np.resize(y, len(pred))
    elif loss.reads == "probability":
        y, pred = rng.choice([0.0, 1.0], count), rng.uniform(0.02, 0.98, count)
    else:
        y = rng.choice([-1.0, 1.0], count)
    try:
        _compare_slopes(loss, loss.deriv, "deriv", y, pred)
    except NotImplementedError:
        return False
    with contextlib.suppress(NotImplementedError):
        _compare_slopes(loss.deriv, loss.deriv2, "deriv2", y, pred)
    return True


def _compare_slopes(
    function: Callable[..., Any], derivative: Callable[..., Any], name: str, y: Floats, pred: Floats
) -> None:
    claimed = derivative(y.copy(), pred.copy())
    below, at, above = (function(y.copy(), pred + step) for step in (-_STEP, 0, _STEP))
    left, right = (at - below) / _STEP, (above - at) / _STEP
    slope = (left + right) / 2
    # Beside a kink the two sides differ, and anything between them will do.
    slack = np.abs(right - left) + 1e-6 * np.abs(slope) + 1e-8 * (1 + np.abs(at))
    wrong = np.isfinite(slope) & ~(np.abs(claimed - slope) <= slack)
    if wrong.any():
        row = wrong.argmax()
        raise Broken(
            f"{name}({y[row]:.6g}, {pred[row]:.6g}) is {claimed[row]:.6g}, but the slope there is "
            f"{slope[row]:.6g}"
        )
