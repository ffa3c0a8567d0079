"""Traits found by evaluating a measure, and the traits that depend on a parameter."""

import contextlib
import dataclasses
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from lossary.catalog.kinds.of_classes import OfClasses
from lossary.catalog.kinds.predictions.distribution import Distribution
from lossary.catalog.kinds.predictions.point import Point
from lossary.catalog.kinds.spread import Spread
from lossary.catalog.lookup.loss_forms import PROBABILITY, form_of
from lossary.catalog.measures.measure import Measure
from lossary.catalog.registry.names import _builtin
from lossary.losses.base import Loss
from lossary.losses.errors import InputError
from lossary.losses.facts import Domain, Floats
from lossary.losses.traits import Traits

TRAITS = tuple(field.name for field in dataclasses.fields(Traits) if field.name != "kinks")
_TRIED = (0, 1, 2, 3)  # as values of a measure's parameter
_NOISE = 1e-6


class Profile(NamedTuple):
    """One row's value as a function of one number, which moves its prediction."""

    value: Callable[[Floats], Floats]
    domain: Domain = Domain()
    truth: float | None = None
    """Where the residual is 0, if the number is the prediction of a number."""


def traits_along(section: Profile) -> dict[str, bool]:
    """What holds on one section: limits by looking further out, smoothness by looking closer."""
    coarse, fine = (_derivatives(section, _near(section, count)) for count in (250, 4000))
    closer, further = (_derivatives(section, _far(section, reach)) for reach in (2, 5))
    continuous, smooth, twice = (
        _largest_step(b) < max(0.7 * _largest_step(a), _NOISE)
        for a, b in zip(coarse, fine, strict=True)
    )
    bounded, bounded_slope = (
        np.abs(b).max() < 1.2 * np.abs(a).max() + _NOISE
        for a, b in zip(closer[:2], further[:2], strict=True)
    )
    convex = continuous and all(
        (np.diff(slopes) > -_NOISE * (1 + np.abs(slopes[1:]))).all()
        for slopes in (coarse[1], further[1])
    )
    strictly = convex and coarse[2].min() > _NOISE
    found = {
        "convex": convex,
        "strictly_convex": strictly,
        "strongly_convex": strictly and further[2].min() > max(closer[2].min() / 2, _NOISE),
        "differentiable": continuous and smooth,
        "twice_differentiable": continuous and smooth and twice,
        "lipschitz": continuous and bounded_slope,
        "locally_lipschitz": continuous,
        "bounded": bounded,
    }
    if (y := section.truth) is not None and y > section.domain.low:
        steps = np.linspace(0.05, 0.95, 10) * min(4, y - section.domain.low)
        found["symmetric"] = np.allclose(section.value(y + steps), section.value(y - steps))
    return {key: bool(holds) for key, holds in found.items()}


def _near(section: Profile, count: int) -> Floats:
    low, high = max(section.domain.low, -5), min(section.domain.high, 7)
    return low + (high - low) * np.linspace(0.03, 0.97, count)


def _far(section: Profile, reach: int) -> Floats:
    """The near points, and others that come within 10^-reach of each end or go out to 10^reach."""
    near, steps = _near(section, 250), 10 ** np.arange(0.25, reach + 0.1, 0.25)
    outer = [
        start + np.sign(end) * steps if math.isinf(end) else end + (start - end) / steps
        for start, end in ((near[0], section.domain.low), (near[-1], section.domain.high))
    ]
    return np.concatenate([outer[0][::-1], near, outer[1]])


def _derivatives(section: Profile, xs: Floats) -> tuple[Floats, Floats, Floats]:
    values = section.value(xs)
    slopes = np.diff(values) / np.diff(xs)
    return values, slopes, 2 * np.diff(slopes) / (xs[2:] - xs[:-2])


def _largest_step(values: Floats) -> float:
    """Over three intervals, since differencing spreads a jump over that many."""
    return float(np.abs(values[3:] - values[:-3]).max())


def _sections(measure: Measure) -> Iterator[Profile]:
    from lossary.catalog.score import per_observation  # which most entries need not wait for

    def along(y: Any, pred: Callable[[Floats], Any], **options: Any) -> Callable[[Floats], Floats]:
        options["undefined"] = math.nan
        return lambda xs: per_observation(measure, np.full(len(xs), y), pred(xs), **options)

    if isinstance(measure._kind, Distribution):  # Each family has traits of its own.
        return
    kind = measure._kind.for_parameters(measure.params)
    if isinstance(kind, OfClasses) and not kind.by_class:
        for y in (0, 1):
            yield Profile(along(y, lambda xs: (xs > 0).astype(int), classes=[0, 1]))
    elif isinstance(kind, OfClasses) and (kind.raw or measure._takes_scores):
        options = {"classes": [0, 1, 2], "prediction": kind.name if kind.raw else "score"}
        yield Profile(along(0, lambda xs: np.c_[xs, 0 * xs, 0 * xs + 1], **options))
    elif isinstance(kind, OfClasses):
        for y in (0, 1):
            yield Profile(along(y, np.copy, classes=[0, 1]), Domain(0, 1))
    elif isinstance(kind, Point):
        truths, predictions = (each or Domain() for each in measure._domains())
        for truth in (1.0, 2.5, 0.0) if truths.low == 0 and not truths.open_low else (1.0, 2.5):
            yield Profile(along(truth, np.copy), predictions, truth)
    elif isinstance(kind, Spread):  # as it moves, and as it widens
        around, told = kind.around, kind.trial_options
        yield Profile(along(1.0, lambda xs: around(xs, np.ones_like(xs)), **told))
        yield Profile(along(1.0, lambda xs: around(np.zeros_like(xs), xs), **told), Domain(0))
        if kind.has_any_width:  # as one member passes the others
            yield Profile(along(1.0, lambda xs: np.c_[xs, 0 * xs, 0 * xs + 2], **told))


def _is_defined(section: Profile) -> bool:
    try:
        return bool(np.isfinite(section.value(_near(section, 9))).all())
    except InputError:  # It needs more than a truth and a prediction.
        return False


def measured_traits(measure: Measure) -> Traits:
    """The traits of a measure's value for one row, as a function of that row's prediction.

    Of a kind of prediction that no one number moves, only the range tells anything.
    """
    found = [traits_along(each) for each in _sections(measure) if _is_defined(each)]
    if not found:
        return Traits(bounded=all(map(math.isfinite, measure.about.range)) or None)
    holds: dict[str, Any] = {key: all(each.get(key, True) for each in found) for key in found[0]}
    return Traits(**holds)


def range_at(loss: Loss) -> tuple[float, float]:
    """A loss's range at its parameters, where its entry states the range at others."""
    low = loss.about.range[0]
    reach = np.r_[np.linspace(0, 12, 4801), np.geomspace(12, 1e6, 50)]
    form = form_of(loss)
    raw = np.linspace(0, 1, 101) if form is PROBABILITY else np.r_[-reach, reach]
    with np.errstate(all="ignore"):
        values = np.concatenate([loss.row_value(np.full_like(raw, y), raw) for y in form.truths])
    low = -math.inf if np.nanmin(values) < low - _NOISE else low
    return low, float(f"{np.nanmax(values):.6g}") if loss.traits.bounded else math.inf


def varying_traits(item: Measure | Loss) -> tuple[str, ...]:
    """The traits that hold for some values of its parameters and fail for others."""
    seen = [*(_of_loss_variants(item) if isinstance(item, Loss) else _of_measure_variants(item))]
    return tuple(key for key in TRAITS if {getattr(each, key) for each in seen} >= {True, False})


def _of_loss_variants(loss: Loss) -> Iterator[Traits]:
    yield loss.traits
    changes: list[tuple[str, Any]] = []
    if loss.slider:
        changes += [(loss.slider[0], value) for value in loss.slider[1]]
    for key in (key for key, value in loss.params.items() if isinstance(value, Loss)):
        inner = (each for each in _builtin() if isinstance(each, type) and not each.about.example)
        changes += [(key, each()) for each in inner]
    for key, value in changes:
        with contextlib.suppress(InputError):
            yield type(loss)(**{**loss.params, key: value}).traits


def _of_measure_variants(measure: Measure) -> Iterator[Traits]:
    yield measured_traits(measure)
    # A number without a default picks the member of a family, as Tweedie's power does.
    for key in (key for key in measure._given if isinstance(measure.params[key], float)):
        for value in _TRIED:
            with contextlib.suppress(InputError):
                yield measured_traits(measure._with(**{key: value}))
