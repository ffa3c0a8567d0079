"""What a measure rewards, found by searching for the prediction that scores best."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from lossary.catalog.laws.facts import cost, reads_raw_scores
from lossary.catalog.laws.trials import Broken, Case, LawTrial
from lossary.catalog.summaries.quantiles import weighted_quantile
from lossary.losses.facts import Floats

# Two samples in which mean, median and mode all differ. No running weight is a round share.
_SAMPLES = (
    np.array([0.2, 0.5, 0.9, 2.0, 5.5, 6.0, 7.0, 11.0]),
    np.array([0.3, 1.5, 2.6, 3.1, 3.4, 3.8, 4.0, 5.1]),
)
_WEIGHTS = np.array([2.0, 6.0, 1.0, 4.0, 3.0, 3.0, 2.0, 2.0])
_SHARES = (0.1, 0.4, 0.6, 0.85)
_CLOSE = 1e-3
_ROUNDING = 1e-10


def estimand_holds(trials: list[LawTrial]) -> None:
    trial, claim = trials[0], trials[0].measure.about.estimates
    if not trial.classifies:
        evidence = _against_statistic(trial, str(claim))
    elif claim == "mode":
        evidence = _against_mode(trials)
    elif claim in ("probability", "mean"):
        evidence = _against_probability(trial)
    else:
        evidence = "classes have only a probability and a mode"
    if evidence:
        raise Broken(f"it says that it estimates the {claim}, but {evidence}")


def properness_holds(trials: list[LawTrial]) -> None:
    """True must survive every dishonest prediction. For False, one must do at least as well."""
    about = trials[0].measure.about
    gains = [*_gains_in_forecasts(trials[0])]
    if gains or trials[0].classifies:
        gain = max(gains or map(_gain_from_lying, trials))
        evidence = f"dishonest probabilities do better by {gain:.3g}" if gain > _ROUNDING else ""
        refuted = gain >= -_ROUNDING
    else:
        evidence = _against_statistic(trials[0], about.estimates or "quantile")
        refuted = bool(evidence)
    if about.proper and evidence:
        raise Broken(f"it says that it is proper, but {evidence}")
    if not about.proper and not refuted:
        raise Broken("it says that it is not proper, but honest predictions always did best")


def _least(function: Callable[[float], float], candidates: Floats) -> float:
    """Where a function is least: the best candidate, then ever finer grids around it."""
    step = float(np.diff(np.sort(candidates)).max())
    for _ in range(8):
        values = np.nan_to_num([function(each) for each in candidates], nan=math.inf)
        best = float(candidates[values.argmin()])
        step /= 4
        candidates = best + step * np.array([0, -1, 1, -2, 2, -3, 3])
    return best


def _best_constants(trial: LawTrial, y: Floats) -> Floats:
    """For each column of the prediction, the constant that scores best."""
    constants = np.linspace(y[0], y[-1], trial.width)
    for column in range(trial.width):

        def at(value: float, column: int = column) -> float:
            pred = trial.columns(np.full(len(y), value))
            if pred.ndim == 2:
                pred[:] = constants
                pred[:, column] = value
            return cost(trial, trial.number(Case(y, pred, _WEIGHTS)))

        constants[column] = _least(at, np.r_[y, np.linspace(y[0], y[-1], 25)])
    return constants


def _stated_levels(trial: LawTrial) -> list[float] | None:
    measure = trial.measure
    params = measure.loss.params if measure.loss else measure.params
    if "alpha" in params and trial.width == 2:
        return [params["alpha"] / 2, 1 - params["alpha"] / 2]
    return [params["tau"]] if "tau" in params else params.get("levels")


def _against_statistic(trial: LawTrial, claim: str) -> str:
    """A level that no parameter states is read from the first sample, and tried on the second."""
    levels = _stated_levels(trial)
    for y in map(trial.allowed, _SAMPLES):
        found = _best_constants(trial, y)
        wanted: list[float]
        if claim == "quantile":
            middles = (np.cumsum(_WEIGHTS) - _WEIGHTS / 2) / _WEIGHTS.sum()
            levels = levels or [middles[np.abs(y - each).argmin()] for each in found]
            wanted = [weighted_quantile(y, _WEIGHTS, level) for level in levels]
        elif claim == "expectile":
            levels = levels or [_expectile_level(y, each) for each in found]
            wanted = [_expectile(y, level) for level in levels]
        elif claim == "probability":
            return "it does not read probabilities"
        else:
            centres = {
                "mean": np.average(y, weights=_WEIGHTS),
                "median": weighted_quantile(y, _WEIGHTS, 0.5),
                "mode": y[_WEIGHTS.argmax()],
            }
            wanted = [centres[claim]]
        if not np.allclose(found, wanted, rtol=0, atol=_CLOSE * np.ptp(y)):
            return f"the best constant is {_listed(found)} where the {claim} is {_listed(wanted)}"
    return ""


def _listed(values: Floats | list[float]) -> str:
    return ", ".join(f"{value:.4g}" for value in values)


def _expectile_level(y: Floats, value: float) -> float:
    return float(_WEIGHTS @ np.maximum(value - y, 0) / (_WEIGHTS @ np.abs(value - y)))


def _expectile(y: Floats, level: float) -> float:
    return _least(lambda value: abs(_expectile_level(y, value) - level), np.linspace(y[0], y[-1]))


def _population_cost(trial: LawTrial, true: Floats, said: Floats) -> float:
    """The cost of saying `said[g]` to a group whose classes have the shares `true[g]`."""
    y = np.tile(np.arange(trial.width), len(true))
    pred = trial.stated(np.repeat(said, trial.width, axis=0))
    return cost(trial, trial.number(Case(y, pred, true.ravel())))


def _against_probability(trial: LawTrial) -> str:
    if trial.width != 2:
        gain = _gain_from_lying(trial)
        return "other probabilities do as well as the true ones" if gain >= -_ROUNDING else ""
    loss, raw = trial.measure.loss, reads_raw_scores(trial)
    found = np.array([_best_for_share(trial, share, raw) for share in _SHARES])
    if raw and (loss is None or loss.link is None):  # any rising function of it will do
        held = bool((np.diff(found) > _CLOSE).all())
    else:
        found = loss.inverse_link(found) if raw and loss else found
        held = np.allclose(found, _SHARES, rtol=0, atol=_CLOSE)
    return "" if held else f"the best constants are {_listed(found)} for {_listed([*_SHARES])}"


def _best_for_share(trial: LawTrial, share: float, raw: bool) -> float:
    shares = np.array([1 - share, share])
    if not raw:
        return _least(
            lambda p: _population_cost(trial, shares[None], np.array([[1 - p, p]])),
            np.linspace(0, 1, 11),
        )

    def at(value: float) -> float:
        case = Case(np.arange(2), np.full(2, value), shares)
        return cost(trial, trial.number(case, prediction="score"))

    return _least(at, np.linspace(-8, 8, 17))


def _against_mode(trials: list[LawTrial]) -> str:
    matters = False
    for trial in trials:
        certain = np.eye(trial.width)
        for mode in (0, trial.width - 1):
            true = (1 + 0.3 * certain[[mode]]) / (trial.width + 0.3)
            own = _population_cost(trial, true, certain[[mode]])
            others = [*certain, true[0], (true[0] + certain[mode]) / 2]
            gains = [own - _population_cost(trial, true, said[None]) for said in others]
            if any(gain > _ROUNDING for gain in gains):
                return "another constant beats being certain of the likeliest class"
            matters |= any(gain < -_ROUNDING for gain in gains)
    return "" if matters else "the likeliest class scores no better than any other"


def _gains_in_forecasts(trial: LawTrial) -> Iterator[float]:
    for y, weights, honest, dishonest in trial.kind.forecasts(
        np.random.default_rng(0), trial.width
    ):
        own, *others = (trial.number(Case(y, pred, weights)) for pred in (honest, *dishonest))
        gains = (cost(trial, own) - cost(trial, other) for other in others)
        yield from (gain for gain in gains if not math.isnan(gain))


def _gain_from_lying(trial: LawTrial) -> float:
    """The most that some other probabilities gain over the true ones."""
    rng, gains = np.random.default_rng(0), []
    for groups in (1, 1, 2, 4, 4):
        true = rng.dirichlet(np.full(trial.width, 2.0), groups)
        lies = [true**power for power in (0, 0.5, 0.9, 1.1, 2, 50)]
        lies += [true * rng.lognormal(0, size, true.shape) for size in (0.05, 0.3, 1) * 3]
        lies += [np.tile(true.mean(axis=0), (groups, 1))] * (groups > 1)
        honest = _population_cost(trial, true, true)
        gains += [
            honest - _population_cost(trial, true, lie / lie.sum(axis=1, keepdims=True))
            for lie in lies
        ]
    return max((gain for gain in gains if not math.isnan(gain)), default=0.0)
