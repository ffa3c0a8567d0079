"""The tallies of all groups, from one pass over the rows and their group codes."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.labels import Labels
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.regression.explained import Variation
from lossary.catalog.scoring.grouped.base import Apart, Grouped, add_up
from lossary.catalog.scoring.grouped.stored import RowsOfGroups
from lossary.catalog.scoring.grouped.sums import (
    Maxima,
    MomentsOfGroups,
    Sums,
    TotalsOfClasses,
    Variations,
)
from lossary.catalog.scoring.grouped.tables import Confusions
from lossary.catalog.scoring.groups import Key, Segments, split_by_codes
from lossary.catalog.scoring.scoring import Scoring, TargetRows, block_for
from lossary.catalog.scoring.tally import Tally, TargetTally
from lossary.catalog.scoring.units import check_units_apart
from lossary.catalog.summaries.base import (
    ClassTotals,
    Maximum,
    Moments,
    Recipe,
    StoredRows,
    Sum,
    Summary,
)
from lossary.catalog.summaries.confusion import Confusion
from lossary.losses.facts import Floats
from lossary.losses.threads import map_blocks

_FORMS: dict[type[Summary], type[Grouped]] = {
    Sum: Sums,
    Maximum: Maxima,
    ClassTotals: TotalsOfClasses,
    Variation: Variations,
    Moments: MomentsOfGroups,
    Confusion: Confusions,
}


class GroupTallies(Mapping[Key, Tally]):
    """Each group's tally, in the order that they print. One is made only when it is asked for.

    The summaries of `whole` are `Grouped`, or else there is only one group. `sizes` has each
    group's rows and weight.
    """

    def __init__(
        self, names: Sequence[str], keys: Sequence[Key], whole: Tally, sizes: Floats
    ) -> None:
        self.names, self.groups, self.whole = names, keys, whole
        self.rows, self.weights = sizes[0].astype(np.intp), sizes[1]
        for own in (own for piece in whole.pieces for own in piece.summaries.values()):
            if isinstance(own[0], Apart):
                check_units_apart(own[0].summaries.values())

    @cached_property
    def _codes(self) -> dict[Key, int]:
        return {key: at for at, key in enumerate(self.groups)}

    def __len__(self) -> int:
        return len(self.groups)

    def __iter__(self) -> Iterator[Key]:
        return iter(self.groups)

    def __getitem__(self, key: Key) -> Tally:
        return self.at(self._codes[key], self.whole.measures)

    def at(self, group: int, keys: Collection[str]) -> Tally:
        """A group's tally of the measures with these keys."""
        weight, made = float(self.weights[group]), {}

        def own(summary: Summary) -> Summary:
            if id(summary) not in made:
                made[id(summary)] = summary.at(group) if isinstance(summary, Grouped) else summary
            return made[id(summary)]

        pieces = []
        for piece in self.whole.pieces:
            wanted = tuple(key for key in piece.keys if key in keys)
            summaries = {key: [*map(own, piece.summaries[key])] for key in wanted if weight}
            pieces.append(piece._replace(keys=wanted, weight=weight, summaries=summaries))
        return Tally({key: self.whole.measures[key] for key in keys}, pieces, int(self.rows[group]))


def tallies_by(scoring: Scoring, segments: Segments, singly: bool = False) -> GroupTallies:
    """One tally for each group, all with the same classes. `segments` covers dropped rows too.

    Made `singly`, they are slow, but agree to the last digit with scoring each group alone.
    """
    if len(segments.keys) == 1:
        whole = scoring.tally()
        sizes = np.array([[whole.rows], [whole.weight]])
    else:
        whole, sizes = grouped_tally(scoring, segments.codes, len(segments.keys), singly)
    return GroupTallies(segments.names, segments.keys, whole, sizes)


def grouped_tally(
    scoring: Scoring, codes: Array, count: int, singly: bool = False
) -> tuple[Tally, Floats]:
    """A tally whose summaries are `Grouped`, and each group's rows and weight."""
    codes = (codes if scoring.kept is None else codes[scoring.kept]).astype(np.intp, copy=False)
    groups = Labels(codes, range(count))  # type: ignore[arg-type]
    parts = [_with_groups(part, groups, singly) for part in scoring.parts]
    whole = scoring._replace(parts=parts).tally()
    pieces = [
        _with_the_rest(piece, scoring._replace(parts=[given]), part.view.recipes, codes, count)
        for piece, given, part in zip(whole.pieces, scoring.parts, parts, strict=True)
    ]
    weights = scoring.parts[0].rows.weights

    def sizes(block: slice) -> Floats:
        rows = add_up(codes[block], None, count)
        return np.array(
            [rows, rows if weights is None else add_up(codes[block], weights[block], count)]
        )

    return whole._replace(pieces=pieces), reduce(
        np.add, map_blocks(sizes, len(codes), block_for(count))
    )


def _with_groups(part: TargetRows, groups: Labels, singly: bool) -> TargetRows:
    """The part with the grouped form of each recipe. Rows that have groups already keep those."""
    view, rows = part.view, part.rows
    recipes = [Recipe(Apart)] * len(view.recipes)
    if view.grouping is None and not singly:
        recipes = [*map(_grouped, view.recipes)]
        rows = Rows(rows.y, rows.pred, rows.weights, rows.reading, groups)
    return part._replace(view=view._replace(recipes=recipes, screen=True), rows=rows)


def _grouped(recipe: Recipe) -> Recipe:
    if issubclass(recipe.kind, StoredRows):
        return Recipe(RowsOfGroups, (recipe,))
    return Recipe(_FORMS[recipe.kind], recipe.args) if recipe.kind in _FORMS else Recipe(Apart)


def _with_the_rest(
    piece: TargetTally, scoring: Scoring, grouped: Sequence[Recipe], codes: Array, count: int
) -> TargetTally:
    """With the summaries that have no grouped form, made group by group from `scoring`'s part."""
    (part,) = scoring.parts
    lacking = {at: Apart({}) for at, recipe in enumerate(grouped) if recipe.kind is Apart}
    if not lacking or not piece.weight:
        return piece
    recipes = [part.view.recipes[at] for at in lacking]
    view = part.view._replace(recipes=recipes, needs={"": [*range(len(recipes))]})
    scoring = scoring._replace(parts=[part._replace(view=view)])
    for group, rows in enumerate(split_by_codes(scoring, codes, count)):
        made = rows.tally().pieces[0].summaries.get("", ())
        for apart, summary in zip(lacking.values(), made, strict=False):
            apart.summaries[group] = summary
    summaries: dict[str, list[Any]] = {
        key: [lacking.get(at, each) for at, each in zip(part.view.needs[key], own, strict=True)]
        for key, own in piece.summaries.items()
    }
    return piece._replace(summaries=summaries)
