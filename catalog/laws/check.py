"""The laws that every measure keeps, as one check that anyone can run on their own."""

import contextlib
import functools
import math
import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from lossary.catalog.laws import estimands, facts, rows
from lossary.catalog.laws.trials import Broken, Case, LawTrial, trials_of, variants
from lossary.catalog.measures.measure import REQUIRED, Measure, NoRowValues
from lossary.catalog.registry.specs import MeasureLike, example_of, resolve
from lossary.losses.errors import InputError
from lossary.losses.stored import public

Check = Callable[[], bool | None]
"""It raises `Broken`, or gives False where its law does not apply."""

_ROW_LAWS = {
    "integer weights equal repeated rows": rows.repeats,
    "a zero weight equals a dropped row": rows.zeros,
    "scaling the weights changes only sums and counts": rows.scaling,
    "row order does not matter": rows.order,
    "merged parts equal the whole": rows.merging,
    "per-observation values make up the measure": rows.row_values,
    "the inputs are not changed": rows.purity,
}


@public
class Checked(NamedTuple):
    """What `check_measure` found to hold, and on what."""

    laws: list[str]
    tried: list[str]
    refused: dict[str, str]
    """What it could not be tried on, such as three classes, and the error that it gave."""


def check_measure(measure: MeasureLike) -> Checked:
    """Test a measure, loss, spec or function against the laws that the built-in ones keep.

    It raises an AssertionError that lists each broken law with its evidence. The laws are those
    of weights, row order and merging; a loss's derivatives; and whichever of its direction,
    range, best value, `estimates` and `proper` it states. The data are seeded.

    >>> import lossary as lo
    >>> cubed = lo.measure(lambda y, p: abs(p - y) ** 3, name="cubed", direction="minimize")
    >>> lo.check_measure(cubed).laws[0]
    'integer weights equal repeated rows'
    """
    asked = resolve(measure)
    if any(value is REQUIRED for value in asked.params.values()) and not asked._given:
        asked = example_of(asked)
    held, broken = [], []
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        trials, refused = trials_of(variants(asked))
        if not trials:
            what, why = next(iter(refused.items()))
            raise InputError(
                f"{what} could not be scored, so no law was checked. If it reads something else, "
                f"say so with lossary.measure(..., prediction=). {why}"
            )
        for law, check in (*_row_checks(trials), *_fact_checks(asked)):
            try:
                held += [law] if check() is not False else []
            except Exception as error:
                broken.append(f"- {law}: {_evidence(error)}")
    if broken:
        count = f"{len(broken)} law{'s' * (len(broken) > 1)}"
        raise AssertionError("\n".join([f"{asked!r} breaks {count}:", *broken]))
    return Checked(held, [str(trial) for trial, _ in trials], refused)


def _evidence(error: Exception) -> str:
    return str(error) if isinstance(error, Broken) else f"{type(error).__name__}: {error}"


def _row_checks(trials: list[tuple[LawTrial, list[Case]]]) -> Iterator[tuple[str, Check]]:
    def everywhere(law: Callable[[LawTrial, Case], None]) -> bool:
        applies = False
        for trial, cases in trials:
            try:
                for case in cases:
                    law(trial, case)
                applies = True
            except NoRowValues:
                continue
            except Exception as error:
                where = f" ({trial})" if trial.classifies else ""
                raise Broken(_evidence(error) + where) from error
        return applies

    first = trials[0][0]
    for name, law in _ROW_LAWS.items():
        if law is rows.scaling and first.measure._whole_weights:
            name, law = "weights that are not whole are refused", rows.fractions_refused
        yield name, functools.partial(everywhere, law)
    if (loss := first.measure.loss) and loss.reads != "label":
        yield "the derivatives match the values", lambda: rows.slopes(first, loss)


def described(measure: Measure) -> list[LawTrial]:
    """Trials at the parameters that the entry's facts hold for: the defaults, or its example."""
    make, *arguments = measure._origin
    with contextlib.suppress(InputError):  # with neither, the given parameters stand
        measure = example_of(type(measure.loss) if measure.loss else make(*arguments))
    return [trial for trial, _ in trials_of([measure])[0]]


def _fact_checks(measure: Measure) -> Iterator[tuple[str, Check]]:
    if measure.direction in ("minimize", "maximize"):
        own = [trial for trial, _ in trials_of([measure])[0]]
        yield "the direction is right", lambda: facts.direction_holds(own) if own else False
    trials = described(measure)
    if not trials:
        return
    about = trials[0].measure.about
    extremes = functools.cache(lambda: facts.extreme_values(trials))
    if tuple(about.range) != (-math.inf, math.inf):
        yield "values stay in the range", lambda: facts.in_range(trials, extremes())
    if about.best is not None:
        yield "the best value is reached", lambda: facts.best_is_reached(trials, extremes())
    if about.estimates is not None:
        yield "it estimates what it says", lambda: estimands.estimand_holds(trials)
    if about.proper is not None:
        yield "it is proper or not, as it says", lambda: estimands.properness_holds(trials)
