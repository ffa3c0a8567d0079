"""The design of the sample: rows in clusters, and clusters in strata."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array, check_length
from lossary.adapters.columns.classes import format_labels
from lossary.adapters.columns.indexes import check_indexes
from lossary.adapters.columns.labels import Labels, encode
from lossary.adapters.columns.missing import refuse_missing
from lossary.catalog.kinds.units import check_whole_units, first_stray
from lossary.catalog.scoring.groups import Segments
from lossary.catalog.scoring.scoring import Scoring
from lossary.evaluation.uncertainty.bins import bins_of
from lossary.evaluation.uncertainty.spec import IntervalSpec, Strata
from lossary.losses.errors import InputError
from lossary.losses.facts import Floats

_SINGULAR = {"clusters": "cluster", "strata": "stratum"}


def with_design(
    spec: IntervalSpec, scoring: Scoring, clusters: Any, strata: Any = None, **beside: Any
) -> IntervalSpec:
    """`spec` with the clusters and strata of these rows. `beside` are their other columns."""
    rows = scoring.size + scoring.dropped, scoring.kept, scoring.where, beside
    if clusters is not None:
        spec = spec._replace(clusters=design_labels("clusters", clusters, *rows).codes)
    spec = with_units(spec, scoring)
    if strata is None:
        return spec
    check_indexes(clusters=clusters, strata=strata)
    labels = design_labels("strata", strata, *rows)
    _check_units(labels.codes, "strata", scoring)
    counted = np.flatnonzero(row_weights(scoring))
    counted = counted if scoring.kept is None else scoring.kept[counted]
    if spec.clusters is not None:
        nested = bins_of([np.maximum(labels.codes, 0), np.maximum(spec.clusters, 0)])
        codes = np.zeros(len(labels.codes), np.intp) if nested.codes is None else nested.codes
        spec = spec._replace(clusters=codes)
        of_unit = nested.keys[0, np.flatnonzero(np.bincount(codes[counted]))]
    else:
        of_unit = labels.codes[counted]
    sizes = np.bincount(of_unit, minlength=len(labels.values))
    check_strata(sizes, labels.values, spec.unit)
    return spec._replace(strata=Strata(labels.codes, sizes))


def with_units(spec: IntervalSpec, scoring: Scoring) -> IntervalSpec:
    """Rows that are scored together, as a query's are, are drawn together."""
    if (units := scoring.units) is None:
        return spec
    if spec.clusters is not None:
        _check_units(spec.clusters, "clusters", scoring)
        own = spec.clusters if scoring.kept is None else spec.clusters[scoring.kept]
        counts = {np.count_nonzero(np.bincount(codes)) for codes in (own, units.codes)}
        return spec._replace(nouns=scoring.unit_nouns) if len(counts) == 1 else spec
    codes = np.full(scoring.size + scoring.dropped, -1, units.codes.dtype)
    codes[slice(None) if scoring.kept is None else scoring.kept] = units.codes
    return spec._replace(clusters=codes, nouns=scoring.unit_nouns)


def shares_clusters(spec: IntervalSpec, segments: Segments) -> bool:
    """Whether some cluster has rows in several groups."""
    if spec.clusters is None:
        return False
    known = spec.clusters >= 0
    clusters = Labels(spec.clusters[known], [None] * (int(spec.clusters.max()) + 1))
    return first_stray(segments.codes[known], clusters) is not None


def _check_units(codes: Array, name: str, scoring: Scoring) -> None:
    if scoring.units and scoring.unit_nouns:
        own = codes if scoring.kept is None else codes[scoring.kept]
        check_whole_units(own, name, scoring.units, scoring.unit_nouns[0])


def design_labels(
    name: str,
    column: Any,
    size: int,
    scored: Array | None,
    where: Callable[[int], str],
    beside: Mapping[str, Any],
) -> Labels:
    """The "clusters" or "strata" of `size` rows. Only the rows `scored` need one."""
    check_indexes(**beside, **{name: column})
    labels = encode(column, name, limit=None)
    check_length(labels.codes, name, size)
    if labels.has_missing:
        needed = labels if scored is None else labels.take(scored)
        refuse_missing(needed, name, where, f"Give every row a {_SINGULAR[name]}.")
    return labels


def check_strata(sizes: Array, labels: Sequence[Any], unit: str) -> None:
    """Refuse a stratum of one row or cluster, which says nothing of how its units vary."""
    if lonely := [labels[at] for at in np.flatnonzero(sizes == 1).tolist()]:
        which = "stratum {} has" if len(lonely) == 1 else "strata {} each have"
        raise InputError(
            f"The {which.format(format_labels(lonely))} only one {unit} with weight, so the "
            "variance there cannot be estimated. Join each such stratum to a similar one."
        )


def row_weights(scoring: Scoring) -> Floats:
    """Each row's weight, times that of its class."""
    rows = scoring.parts[0].rows
    return rows.ready(scoring.where, screen=False, keep_weightless=True).all_weights()
