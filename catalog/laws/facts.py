"""An entry's range, best value and direction, checked on good, bad and extreme predictions."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from lossary.catalog.laws.trials import Broken, Case, LawTrial
from lossary.losses.facts import Floats

_SIZES = (1e-30, 1e-3, 0.5, 1.0, 3.0, 50.0, 1e30)
_ROUNDING = 1e-9
_REACHED = 1e-6
_SLIGHT = 1e-9  # the weight of the mistakes in a nearly perfect prediction


def cost(trial: LawTrial, value: float) -> float:
    """A value on a scale where lower is better. Without a direction, its distance from the best."""
    measure = trial.measure
    if measure.direction in ("minimize", "maximize"):
        return value if measure.direction == "minimize" else -value
    if measure.about.best is None:
        raise Broken("it has neither a direction nor a best value to tell what scores best")
    return abs(value - measure.about.best)


def extreme_values(trials: list[LawTrial]) -> Floats:
    """The values on predictions from perfect to as bad as can be, and on lopsided weights."""
    values = np.array(
        [value for trial in trials for case in _extremes(trial) for value in _values(trial, case)]
    )
    return np.compress(~np.isnan(values), values)


def in_range(trials: list[LawTrial], values: Floats) -> None:
    low, high = trials[0].measure.about.range
    outside = values[(values < low - _ROUNDING) | (values > high + _ROUNDING)]
    if outside.size:
        worst = outside[np.maximum(low - outside, outside - high).argmax()]
        raise Broken(f"it gives {worst:.10g}, outside its range of {low:g} to {high:g}")


def best_is_reached(trials: list[LawTrial], values: Floats) -> None:
    measure = trials[0].measure
    best = measure.about.best
    assert best is not None
    perfect = np.array(
        [
            value
            for trial in trials
            for case in _perfected(trial, trial.cases()[0])
            for value in _values(trial, case)
        ]
    )
    if math.isinf(best):
        reached = np.sign(best) * perfect > 1 / _REACHED
    else:
        reached = np.abs(perfect - best) <= _REACHED
    if not reached.any():
        raise Broken(f"perfect predictions give {perfect[0]:.10g}, not its best value {best:g}")
    if measure.direction in ("minimize", "maximize"):
        top = values.min() if measure.direction == "minimize" else values.max()
        if cost(trials[0], top) < cost(trials[0], best) - _ROUNDING:
            raise Broken(f"it gives {top:.10g}, which is better than its best value {best:g}")


def direction_holds(trials: list[LawTrial]) -> None:
    """Perfect predictions are never worse than noisy ones, and sometimes better."""
    direction, gains = trials[0].measure.direction, False
    for trial in trials:
        for case in trial.cases():
            values = (trial.number(each) for each in _perfected(trial, case))
            perfect = next((value for value in values if not math.isnan(value)), math.nan)
            noisy = trial.number(case)
            gain = cost(trial, noisy) - cost(trial, perfect)
            if gain < -_REACHED:
                raise Broken(
                    f"its direction is {direction!r}, but perfect predictions give {perfect:.10g} "
                    f"and noisy ones {noisy:.10g}"
                )
            gains |= gain > _ROUNDING
    if not gains:
        raise Broken(f"its direction is {direction!r}, but perfect predictions never do better")


def reads_raw_scores(trial: LawTrial) -> bool:
    return trial.classifies and (trial.kind.raw or trial.measure._takes_scores)


def _values(trial: LawTrial, case: Case) -> Iterator[float]:
    """The value on these rows and, where it reads raw scores, on such scores of any size."""
    yield trial.number(case)
    if reads_raw_scores(trial):
        scores = case.pred if trial.kind.raw else 2 * case.pred - 1
        for size in (2.0, 1e30):
            yield trial.number(case._replace(pred=scores * size), prediction="score")


def _perfected(trial: LawTrial, case: Case) -> Iterator[Case]:
    """Perfect predictions; then nearly so, for measures that divide by a count of mistakes."""
    y, weights = case.y, case.weights
    yield Case(y, trial.perfect(y), weights)
    if trial.classifies and weights is not None:
        pred = trial.perfect(np.r_[y, (y + 1) % trial.width])
        yield Case(np.r_[y, y], pred, np.r_[weights, _SLIGHT * weights])


def _extremes(trial: LawTrial) -> Iterator[Case]:
    if own := [*trial.kind.extremes(trial.width)]:
        rng = np.random.default_rng(0)
        return (Case(y, pred, w) for y, pred in own for w in (None, rng.lognormal(0, 5, len(y))))
    return (_class_extremes if trial.classifies else _number_extremes)(trial)


def _class_extremes(trial: LawTrial) -> Iterator[Case]:
    """Rows for each pair of a true and a predicted class, some far heavier than others."""
    count, rng = trial.width, np.random.default_rng(0)
    y, said = np.divmod(np.arange(count * count), count)
    certain = np.eye(count)[said]
    patterns = [y == said, y != said, said == (y + 1) % count, said == count - 1 - y, y >= 0]
    patterns += [(y == true) & (said == other) for true, other in ((0, count - 1), (count - 1, 0))]
    weightings = [np.where(pattern, 1.0, rest) for pattern in patterns for rest in (0, _SLIGHT)]
    if count == 2:
        weightings += map(np.array, itertools.product((0, 1e-4, 1, 1e4), repeat=4))
    else:
        weightings += [*rng.choice((0, 0, 1e-4, 1, 1e4), (20, len(y)))]
    for number, weights in enumerate(weightings):
        yield Case(y, trial.stated(certain), weights)
        for groups in (said, y == said) if trial.measure._grouping else ():
            yield Case(y, trial.stated(certain), weights, groups)
        if trial.kind.by_class and (number < 2 * len(patterns) or number % 8 == 0):
            for table in (rng.dirichlet(np.ones(count), len(y)), np.ones_like(certain) / count):
                yield Case(y, trial.stated(table), weights)


def _number_extremes(trial: LawTrial) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    steps = np.array([1.0, 2.0, 3.0, 4.0, 5.0])
    truths = [trial.allowed(steps * size) for size in (1e-30, 1.0, 1e30)]
    for y in (*truths, steps - 1, steps - 3.5, steps[1:]):
        guesses = [y, y[::-1], -y, -y / 50, np.full(len(y), y.mean()), rng.permutation(y)]
        guesses += [each for size in _SIZES for each in (y + size, y - size, y * size)]
        for guess in guesses:
            yield Case(y, trial.columns(guess))
        yield Case(y, trial.columns(y[::-1]), rng.lognormal(0, 5, len(y)))
