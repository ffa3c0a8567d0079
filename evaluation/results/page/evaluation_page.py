"""The page of one evaluation."""

from typing import Any

from lossary.evaluation.pages.document import document
from lossary.evaluation.pages.markup import table
from lossary.evaluation.results import fold_statistics, result_tables
from lossary.evaluation.results.page.sections import sections
from lossary.evaluation.results.scored_folds import ScoredFolds
from lossary.evaluation.tables.plot_axis import BETTER
from lossary.evaluation.tables.table import as_lines, table_of, with_error_bounds
from lossary.evaluation.tables.wide import measure_name
from lossary.evaluation.uncertainty.spec import IntervalSpec


def evaluation_page(result: ScoredFolds, by: Any, title: str, spec: IntervalSpec) -> str:
    measures = result._fold_scorer.measures
    found = fold_statistics.intervals(result, list(measures), spec)
    columns: dict[str, list[Any]] = {
        "measure": [measure_name(*cell) for cell in found],
        "value": [each.estimate for each in found.values()],
        "low": [each.low for each in found.values()],
        "high": [each.high for each in found.values()],
        "better": [BETTER.get(measures[key].direction) for key, _ in found],
    }
    method = next(iter(found.values())).method
    notes = [
        f"low and high are the limits of a {100 * spec.level:g}% interval ({method}).",
        *(f"{each.measure} {each.reason}." for each in found.values() if each.reason),
        *result_tables.notes(result),
    ]
    about = result_tables.title(result)
    results = table(table_of(as_lines(with_error_bounds(columns)), about * bool(title), notes))
    others = sections({result._model_name: result}, next(iter(measures)), by, spec)
    return document(title or about, [], {"Results": [results], **others})
