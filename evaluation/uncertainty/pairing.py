"""Several predictions of one truth, on the same rows and with the same classes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from string import ascii_lowercase

import numpy as np

from lossary.adapters.columns.classes import Classes, in_order
from lossary.adapters.columns.indexes import check_indexes
from lossary.adapters.columns.missing import NothingLeft
from lossary.catalog.kinds.options import Options
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.merge import common_columns
from lossary.catalog.scoring.prepare import Plans, prepare
from lossary.catalog.scoring.scoring import Scoring
from lossary.losses.errors import Y_PRED, Argument, InputError


def prepare_each(measures: dict[str, Measure], columns: Columns, options: Options) -> list[Scoring]:
    """The one prediction, or several with the same classes and the same rows."""
    scorings = on_common_rows(measures, columns, options)
    found = (part.rows.reading.classes for each in scorings for part in each.parts)
    if columns.against and (shared := with_common_classes(options, found)):
        return on_common_rows(measures, columns, shared)
    readings = [each.parts[0].rows.reading for each in scorings]
    if len({each.columns for each in readings}) > 1 and (labels := common_columns(readings)):
        return on_common_rows(measures, columns, options._replace(classes=labels))
    return scorings


def on_common_rows(
    measures: dict[str, Measure], columns: Columns, options: Options, plans: Plans | None = None
) -> list[Scoring]:
    """Each prediction, without the rows that `missing="drop"` takes from any."""
    if not columns.against:
        return [prepare(measures, columns, options, plans)]
    check_indexes(**beside(columns))
    pair = []
    for side, own in enumerate(columns.each_prediction()):
        with naming(side):
            pair.append(prepare(measures, own, options, plans))
    if not any(each.dropped for each in pair):
        return pair
    size = pair[0].size + pair[0].dropped
    kept = [np.arange(size) if each.kept is None else each.kept for each in pair]
    common = reduce(partial(np.intersect1d, assume_unique=True), kept)
    places = [each.searchsorted(common) for each in kept]
    if not len(common):
        raise NothingLeft.of(size, "No row has both predictions, so there is nothing to compare.")
    return [
        each.take(rows)._replace(dropped=size - len(common), suspects=each.suspects)
        for each, rows in zip(pair, places, strict=True)
    ]


def with_common_classes(options: Options, found: Iterable[Classes | None]) -> Options | None:
    """Options that name all the classes `found`, or None where those agree already."""
    orders = [each.known for each in found if each]
    if options.classes is not None or all(order == orders[0] for order in orders):
        return None
    labels = list(dict.fromkeys(label for order in orders for label in order))
    return options._replace(
        classes=in_order(labels) if orders[0] == in_order(orders[0]) else labels
    )


def beside(columns: Columns) -> dict[str, object]:
    """The truth, the predictions and the weights, by the names that errors give them."""
    predictions: Sequence[object] = columns.y_pred, *columns.against
    names = map(side_name, range(len(predictions))) if columns.against else ["y_pred"]
    given = dict(zip(names, predictions, strict=True))
    return {"y_true": columns.y_true, **given, "weights": columns.weights}


def side_name(side: int) -> str:
    return f"y_pred_{ascii_lowercase[side : side + 1] or side + 1}"


@contextmanager
def naming(side: int, sides: int = 2) -> Iterator[None]:
    """Errors about `y_pred` say which of two predictions they mean."""
    own = Argument(side_name(side)) if sides > 1 else Y_PRED
    try:
        yield
    except InputError as error:
        error.args = (error.message.spelt(lambda each: own if each is Y_PRED else each),)
        raise
