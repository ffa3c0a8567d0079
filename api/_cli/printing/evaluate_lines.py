"""Which table or page ``lossary evaluate`` gives for its flags."""

from typing import Any, NamedTuple

from lossary._cli.arguments.baseline import Baseline
from lossary._cli.printing.lines import Lines
from lossary._cli.printing.result_lines import board_lines, comparison_lines, evaluation_lines
from lossary.evaluation.leaderboards.board import Leaderboard
from lossary.evaluation.results.by_segment import horizon_segments, tested_segments
from lossary.evaluation.results.result import Evaluation
from lossary.evaluation.uncertainty.spec import IntervalSpec


class Asked(NamedTuple):
    by: Any
    by_horizon: bool
    spec: IntervalSpec
    ci: bool
    baseline: Baseline | None


def lines_of(result: Evaluation | Leaderboard, asked: Asked) -> Lines:
    """Of a leaderboard, requirements are on the best of the new models."""
    by, by_horizon, spec, ci, baseline = asked
    first = result._first if isinstance(result, Leaderboard) else result
    segments = horizon_segments(first, by) if by_horizon else by and tested_segments(first, by)
    if isinstance(result, Leaderboard):
        board = _with_baseline(result, baseline, spec) if baseline else result
        rivals = [baseline.name] if baseline else []
        return board_lines(board, next(iter(result)), rivals, segments, spec if ci else None)
    if baseline:
        other = baseline.on_folds_of(result)
        return comparison_lines(result, other, baseline.name, segments, spec, ci)
    return evaluation_lines(result, segments, spec if ci else None)


def page_of(result: Evaluation | Leaderboard, asked: Asked) -> Any:
    if asked.baseline:
        result = _with_baseline(result, asked.baseline, asked.spec)
    if isinstance(result, Leaderboard):
        return result.to_html(by=asked.by)
    return result.to_html(by=asked.by, level=asked.spec.level)


def _with_baseline(
    result: Evaluation | Leaderboard, baseline: Baseline, spec: IntervalSpec
) -> Leaderboard:
    if isinstance(result, Evaluation):
        result = Leaderboard({result._model_name: result}, list(result.measurement), spec)
    return result._joined_by(baseline.name, baseline.on_folds_of(result._first))
