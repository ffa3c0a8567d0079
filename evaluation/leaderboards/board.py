"""The result of `leaderboard`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from lossary.adapters.columns.classes import format_labels
from lossary.adapters.files.file import FilePath
from lossary.evaluation.leaderboards import board_tables, standings
from lossary.evaluation.leaderboards.board_pictures import plot_standings, standings_charts
from lossary.evaluation.pages.document import document, text_or_file
from lossary.evaluation.pages.markup import element, table
from lossary.evaluation.results import fold_statistics, result_tables
from lossary.evaluation.results.comparable import check_same_measures, check_same_rows
from lossary.evaluation.results.page.sections import sections
from lossary.evaluation.results.result import Evaluation
from lossary.evaluation.tables.plot_axis import choose_measure
from lossary.evaluation.tables.shown import Shown
from lossary.evaluation.tables.table import as_columns, keys_among, table_of
from lossary.evaluation.uncertainty.spec import IntervalSpec
from lossary.losses.errors import InputError, Message, warn
from lossary.losses.stored import public

_MOST_CHARTS = 6


@public
class Leaderboard(Shown, Mapping[str, Evaluation]):
    """Models that were scored on the same rows: a mapping from name to `Evaluation`, best first.

    - `best`: the name of the best model, by the first measure that has a direction.
    - `tied`: the names of the others that cannot be told from it by that measure.
    - `failed`: the error of each model that did not finish.
    - `level` and `method` describe the intervals.

    As a dataframe or JSON it has a row for each measure and model. `difference` is the model's
    `value` minus the best one by that measure. Its `low`, `high` and `p_value` are adjusted for
    all pairs of models. `value_low` and `value_high` are the limits of the value itself.
    """

    def __init__(
        self,
        evaluations: Mapping[str, Evaluation],
        keys: Sequence[str],
        spec: IntervalSpec,
        failed: Mapping[str, Exception] | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        first = next(iter(evaluations.values()))
        self._measures = {key: first._fold_scorer.measures[key] for key in keys}
        self._standings = standings.standings(evaluations, keys, spec)
        key = standings.ranking_key(self._measures)
        self._ranking = next(cell for cell in self._standings if cell[0] == key)
        lines = self._standings[self._ranking]
        self._evaluations = {each.model: evaluations[each.model] for each in lines}
        self._seed, self._own_notes = spec.seed, tuple(notes)
        self.tied, self.failed = standings.tied_with_best(lines), dict(failed or {})
        self.best = None if lines[0].rank is None else lines[0].model
        self.level, self.method = spec.level, (lines[-1].against_best or lines[0].own).method

    @classmethod
    def of(
        cls, evaluations: Mapping[str, Evaluation], measure: Any = None, *, level: float = 0.95
    ) -> "Leaderboard":
        """The leaderboard of evaluations on the same folds, by default by all their measures."""
        kinds = map(type, evaluations.values()) if isinstance(evaluations, Mapping) else []
        if set(kinds) != {Evaluation}:
            raise InputError('Pass evaluations by name, as in Leaderboard.of({"glm": e1, ...}).')
        evaluations = by_name(evaluations)
        (first_name, first), *others = evaluations.items()
        shared = [k for k in first.per_fold if all(k in each.per_fold for _, each in others)]
        if not shared:
            raise InputError("The evaluations share no measure. Ask for the same ones in all.")
        keys = keys_among(shared, measure)
        for name, each in others:
            try:
                check_same_rows(first, each)
                check_same_measures(first, each, keys)
            except InputError as error:
                pair = Message(f"{first_name!r} and {name!r} cannot share a leaderboard. ")
                raise InputError(pair + error.message) from None
        return cls(evaluations, keys, fold_statistics.spec_at(level))._with_warnings()

    def __getitem__(self, name: str) -> Evaluation:
        if name in self.failed:
            raise KeyError(f"{name!r} has no evaluation. {self.failed[name]}")
        if name not in self._evaluations:
            raise KeyError(f"{name!r} is not among the models {format_labels(self)}.")
        return self._evaluations[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._evaluations)

    def __len__(self) -> int:
        return len(self._evaluations)

    def plot(self, ax: Any = None, *, measure: Any = None) -> Any:
        """Draw each model's difference from the best, with its interval, and return the axes."""
        key, axis = choose_measure(self._measures, measure or self._ranking[0])
        return plot_standings(self._standings, key, axis, ax)

    def to_html(self, path: FilePath | None = None, *, by: Any = None, title: str = "") -> Any:
        """A self-contained page about it: as text or, given a `path`, written there.

        `by` adds the segments that `Evaluation.by` reports.
        """
        shown = self._table(own_limits=True)
        *notes, verdict = shown["notes"]
        notes.append(f"Method: {self.method}.")
        charts = standings_charts(self._standings)[: _MOST_CHARTS * (len(self) > 1)]
        results = [
            table(shown | {"title": self._title() * bool(title), "notes": notes}),
            element("div", *charts, class_="charts"),
        ]
        spec = fold_statistics.spec_at(self.level, self._seed)
        others = sections(self, self._ranking[0], by, spec)
        lead = [element("p", verdict, class_="verdict")]
        page = document(title or self._title(), lead, {"Results": results, **others})
        return text_or_file(page, path)

    def _add_notes(self, notes: Sequence[str]) -> None:
        self._own_notes = (*self._own_notes, *notes)

    def _with_warnings(self) -> "Leaderboard":
        for name, error in self.failed.items():
            warn(f"The model {name!r} is left out. " + getattr(error, "message", str(error)))
        if caveats := list(standings.caveats(self._standings)):
            warn(" ".join(caveats))
        return self

    @property
    def _first(self) -> Evaluation:
        return next(iter(self.values()))

    @property
    def _percent(self) -> str:
        return f"{100 * self.level:g}%"

    def _title(self) -> str:
        return result_tables.title(self._first, f"{len(self)} model{'s' * (len(self) > 1)}")

    def _verdict(self) -> str:
        return standings.verdict(self._ranking, self._standings[self._ranking])

    def _notes(self) -> list[str]:
        pairs = standings.pair_count(len(self))
        adjusted = f", adjusted for all {pairs:,} pairs" * (pairs > 1)
        method = f"The difference from the best has a {self._percent} interval{adjusted}."
        said: dict[str, list[str]] = {}
        for name, each in self.items():
            for note in (*result_tables.data_notes(each), *each._notes):
                said.setdefault(note, []).append(name)
        return [
            *[method] * (pairs > 0),
            *(
                note if len(names) == len(self) else f"{', '.join(names)}: {note}"
                for note, names in said.items()
            ),
            *self._own_notes,
            *standings.caveats(self._standings),
            *(f"{name} failed: {error}" for name, error in self.failed.items()),
        ]

    def _records(self) -> list[dict[str, Any]]:
        lines = board_tables.records(self._standings, self, self.failed)
        return [{k: v for k, v in line.items() if v is not None or k == "rank"} for line in lines]

    def _tidy(self) -> dict[str, Any]:
        return as_columns(board_tables.records(self._standings, self, self.failed))

    def _about(self) -> dict[str, Any]:
        about = {k: v for k, v in result_tables.about(self._first).items() if k != "model"}
        return about | {
            "level": self.level,
            "method": self.method,
            "best": self.best,
            "tied": self.tied,
            "failed": self.failed,
            "notes": [*self._notes(), self._verdict()],
        }

    def _table(self, own_limits: bool = False) -> dict[str, Any]:
        lines = board_tables.printed(self._standings, self, own_limits)
        own = [f"value_low and value_high are the {self._percent} limits of the value itself."]
        return table_of(lines, self._title(), [*own * own_limits, *self._notes(), self._verdict()])


def by_name(given: Mapping[Any, Any]) -> dict[str, Any]:
    """The same mapping, with its keys as text."""
    named = {str(name): each for name, each in given.items()}
    if len(named) < len(given):
        raise InputError(f"Two models have the same name among {format_labels(given)}.")
    return named
