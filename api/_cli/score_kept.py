"""``lossary score`` with its rows in memory: for a page, a saved file or a leaderboard."""

from collections.abc import Collection

from lossary._cli.arguments.baseline import Baseline
from lossary._cli.printing.lines import Lines
from lossary._cli.printing.result_lines import board_lines
from lossary._cli.printing.score_lines import Scored, assumed, report_lines, title_of
from lossary.catalog.kinds.rows import Reading
from lossary.catalog.sources.base import DataSource
from lossary.catalog.sources.files import FileSource
from lossary.evaluation.leaderboards.board import Leaderboard
from lossary.evaluation.leaderboards.head_to_head import compared_by_row
from lossary.evaluation.leaderboards.leaderboard import numbered
from lossary.evaluation.results import result_tables
from lossary.evaluation.results.by_segment import tested_segments
from lossary.evaluation.results.given import scored_predictions
from lossary.evaluation.results.page.evaluation_page import evaluation_page
from lossary.evaluation.results.result import Evaluation
from lossary.evaluation.uncertainty.spec import IntervalSpec


class Kept:
    """`sides` are --pred, each model of --against, and then any baseline."""

    def __init__(self, feed: FileSource, baseline: Baseline | None) -> None:
        columns = feed.whole()
        names = [", ".join(each.values()) for each in feed.layout.predictions]
        names = numbered([*names, *([baseline.name] if baseline else [])])
        source, own = DataSource(columns, feed.measures, feed.options), len(feed.layout.predictions)
        sides = {k: Evaluation(*v) for k, v in scored_predictions(source, names[:own]).items()}
        if baseline:
            sides[names[-1]] = baseline.on_rows_of(sides[names[0]])
        self.feed, self.sides, self.first, self.by = feed, sides, sides[names[0]], columns.by
        self._made: Leaderboard | None = None

    def lines(self, spec: IntervalSpec, ci: bool, fields: Collection[str]) -> Lines:
        """Against the one other side, or else a leaderboard. Requirements read these `fields`."""
        (name, *rivals), segments = self.sides, tested_segments(self.first, self.by)
        if len(rivals) == 1:
            other = self.sides[rivals[0]]
            found = Scored(compared_by_row(self.first, other, segments, spec, ci), self._readings())
            lines = report_lines(self.feed, found, rivals[0], ci)
            notes = [*lines.notes, *result_tables.notes_unlike(other, self.first, rivals[0])]
            return lines._replace(notes=notes, facts=lines.facts | {"baseline": rivals[0]})
        tested = rivals * bool(set(fields) - {"value"})
        lines = board_lines(
            self._board(spec)._with_warnings(), name, tested, self.by and segments, spec
        )
        facts, notes = assumed(self.feed, self._readings())
        return lines._replace(
            title=f"{self.feed.source.name}: {lines.title}",
            notes=[*notes, *(n for n in lines.notes if n not in result_tables.notes(self.first))],
            facts=lines.facts | facts,
        )

    def page(self, spec: IntervalSpec) -> str:
        if len(self.sides) == 1:
            return evaluation_page(self.first, self.by, title_of(self.feed), spec)
        return self._board(spec).to_html(by=self.by, title=title_of(self.feed))  # type: ignore[no-any-return]

    def _board(self, spec: IntervalSpec) -> Leaderboard:
        self._made = self._made or Leaderboard(self.sides, list(self.feed.measures), spec)
        return self._made

    def _readings(self) -> list[Reading]:
        (only,) = self.first._results
        scorings = self.first._fold_scorer.scorings(only.fold.test, only.predictions, {})
        return [part.rows.reading for each in scorings for part in each.parts]
