"""The result of `leaderboard`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Unpack

from lossary.adapters.columns.classes import format_labels
from lossary.adapters.files.file import FilePath
from lossary.catalog.kinds.keywords import ScoreOptions
from lossary.catalog.score import Measures
from lossary.catalog.scoring.columns import Columns, named
from lossary.catalog.scoring.groups import named_columns
from lossary.catalog.sources.opening import open_call
from lossary.evaluation.archive.container import Tables, write_archive
from lossary.evaluation.folds.keywords import RescoreOptions
from lossary.evaluation.leaderboards import board_tables, standings
from lossary.evaluation.leaderboards.board_pictures import plot_standings, standings_charts
from lossary.evaluation.pages.document import document, text_or_file
from lossary.evaluation.pages.markup import element, table
from lossary.evaluation.reports.comparisons import comparison_fields
from lossary.evaluation.results import fold_statistics, result_tables
from lossary.evaluation.results.comparable import check_same_measures, check_same_rows
from lossary.evaluation.results.given import scored_predictions
from lossary.evaluation.results.page.sections import sections
from lossary.evaluation.results.rescoring import on_same_measures, rescored
from lossary.evaluation.results.result import Evaluation
from lossary.evaluation.results.saved.writing import evaluation_to_json
from lossary.evaluation.tables.plot_axis import choose_measure
from lossary.evaluation.tables.shown import Shown
from lossary.evaluation.tables.table import as_columns, table_of
from lossary.evaluation.uncertainty.spec import IntervalSpec, Method, interval_spec
from lossary.losses.errors import InputError, Message, warn
from lossary.losses.stored import public

_MOST_CHARTS = 6
_SPEC = ("level", "method", "resamples", "seed")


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
        self._spec, self._own_notes = {name: getattr(spec, name) for name in _SPEC}, tuple(notes)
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
        return cls._of(evaluations, measure, fold_statistics.spec_at(level))

    @classmethod
    def of_predictions(
        cls,
        measure: Measures,
        y_true: Any,
        predictions: Any,
        *,
        weights: Any = None,
        data: Any = None,
        clusters: Any = None,
        strata: Any = None,
        level: float = 0.95,
        method: Method = "bootstrap",
        resamples: int = 1000,
        rng: Any = None,
        **options: Unpack[ScoreOptions],
    ) -> "Leaderboard":
        """The leaderboard of several predictions of the same rows, with the options of `compare`.

        `predictions` maps names to what `score` takes as `y_pred`. It may also be a dataframe with
        a column for each model or, with `data`, a list of column names.
        """
        spec, given = interval_spec(level, resamples, rng, method), _columns_by_name(predictions)
        first, *others = given.values()
        columns = Columns(
            y_true, first, weights, clusters=clusters, strata=strata, against=tuple(others)
        )
        source = open_call(measure, columns, data, options)
        made = {k: Evaluation(*v) for k, v in scored_predictions(source, list(given)).items()}
        return cls(made, list(source.measures), spec)._with_warnings()

    @classmethod
    def _of(
        cls, evaluations: Mapping[str, Evaluation], measure: Any, spec: IntervalSpec
    ) -> "Leaderboard":
        _check_each(evaluations, check_same_rows)
        scored, keys = on_same_measures(list(evaluations.values()), measure, {})
        evaluations = dict(zip(evaluations, scored, strict=True))
        _check_each(evaluations, partial(check_same_measures, keys=keys))
        return cls(evaluations, keys, spec)._with_warnings()

    def score(
        self, measure: Measures | None = None, **options: Unpack[RescoreOptions]
    ) -> "Leaderboard":
        """The same predictions ranked by other measures, with no new fit; see `Evaluation.score`.

        A model that did not keep what they read is left out, with a warning.
        """
        scored, failed = {}, {}
        for name, each in self.items():
            try:
                scored[name] = rescored(each, measure or list(self._measures), options)
            except InputError as error:
                failed[name] = error
        if not scored:
            raise next(iter(failed.values()))
        keys = list(next(iter(scored.values())).measurement)
        _check_each(scored, partial(check_same_measures, keys=keys))
        spec = IntervalSpec(**self._spec)
        board = Leaderboard(scored, keys, spec, failed, self._own_notes)._with_warnings()
        board.failed = self.failed | board.failed
        return board

    def save(self, path: FilePath) -> None:
        """Write all of it but the fitted models to one file, which `lossary.load` opens."""
        tables = Tables()
        stored = {
            "evaluations": {name: evaluation_to_json(each, tables) for name, each in self.items()},
            "measures": list(self._measures),
            "intervals": self._spec,
            "failed": {name: str(error) for name, error in self.failed.items()},
            "notes": list(self._own_notes),
        }
        write_archive(path, {"leaderboard": stored}, tables)

    @classmethod
    def _from_json(
        cls, stored: Mapping[str, Any], evaluations: Mapping[str, Evaluation]
    ) -> "Leaderboard":
        failed = {name: InputError(text) for name, text in stored["failed"].items()}
        spec = IntervalSpec(**stored["intervals"])
        return cls(evaluations, stored["measures"], spec, failed, stored["notes"])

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
        others = sections(self, self._ranking[0], by, IntervalSpec(**self._spec))
        lead = [element("p", verdict, class_="verdict")]
        page = document(title or self._title(), lead, {"Results": results, **others})
        return text_or_file(page, path)

    def _versus(self, name: str, other: str) -> list[dict[str, Any]]:
        """For each measure the comparison of two models, adjusted as those with the best are."""
        keys, spec = list(self._measures), IntervalSpec(**self._spec)
        found = fold_statistics.comparisons(self[name], self[other], keys, spec)
        own = {(cell, e.model): e.own for cell, lines in self._standings.items() for e in lines}
        pairs = standings.pair_count(len(self))
        return [
            comparison_fields(
                fold_statistics.adjusted(each, pairs), [own[cell, name], own[cell, other]]
            )
            for cell, each in found.items()
        ]

    def _joined_by(self, name: str, other: Evaluation) -> "Leaderboard":
        """With a further model, which has been checked to compare with these."""
        if name in self:
            raise InputError(f"Two models have the name {name!r}.")
        spec, notes = IntervalSpec(**self._spec), self._own_notes
        board = Leaderboard({**self, name: other}, list(self._measures), spec, self.failed, notes)
        return board._with_warnings()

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


def _columns_by_name(predictions: Any) -> dict[str, Any]:
    if isinstance(predictions, list | tuple) and (names := named(predictions)):
        return names
    if isinstance(predictions, Mapping) and predictions:
        return by_name(predictions)
    columns = named_columns(predictions) if hasattr(predictions, "columns") else []
    if 0 < len(dict(columns)) == len(columns):
        return dict(columns)
    raise InputError('Pass the predictions by name, as in {"old": p1, "new": p2}.')


def _check_each(
    evaluations: Mapping[str, Evaluation], check: Callable[[Evaluation, Evaluation], None]
) -> None:
    """Check each against the first, and name both in an error."""
    (first_name, first), *others = evaluations.items()
    for name, each in others:
        try:
            check(first, each)
        except InputError as error:
            pair = Message(f"{first_name!r} and {name!r} cannot share a leaderboard. ")
            raise InputError(pair + error.message) from None
