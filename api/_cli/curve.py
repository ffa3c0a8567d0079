"""``lossary curve``: a curve from the predictions in a file, as a picture or as points."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from lossary._cli.flags import advice_as_flags
from lossary._cli.inputs import AS_SAVED, FileName, Reading, Switch, opened
from lossary._cli.output import choose_format, print_rows, replacing
from lossary.adapters.columns.classes import check_discrete, format_labels
from lossary.adapters.columns.labels import encode
from lossary.adapters.extras import require
from lossary.adapters.files.source import Batch, Source
from lossary.catalog.registry.specs import resolve
from lossary.catalog.scoring.options import Options
from lossary.evaluation.curves.functions import Predicted
from lossary.losses.errors import InputError

Kind = Literal["roc", "pr", "calibration", "gain", "lift", "threshold"]

_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_FLAGS = {name: f"--{name}" for name in ("positive", "prediction", "undefined")}


def curve(
    kind: Kind,
    file: FileName,
    /,
    *parts: str,
    target: str,
    pred: Annotated[tuple[str, ...], Parameter(negative=())],
    out: Path | None = None,
    weights: str | None = None,
    positive: str | None = None,
    measure: Annotated[str | None, Parameter(alias="-m")] = None,
    bins: int | None = None,
    strategy: Literal["uniform", "quantile"] | None = None,
    prediction: Literal["probability", "score"] | None = None,
    undefined: float | None = None,
    json: Switch = False,
    csv: Switch = False,
    reading: Reading = AS_SAVED,
) -> None:
    """Draw a curve from a file, and print its summary.

    `lossary curve roc churn.csv --target churned --pred p --out roc.png`

    Parameters
    ----------
    kind
        Which curve.
    file
        A CSV, TSV, Parquet or JSON Lines file, a pattern of parts, or - for standard input.
    parts
        More files with the same columns.
    target
        The column of true classes.
    pred
        The column of the positive class's probability or score. Repeat it for one column per
        class, each named after its class.
    out
        A picture to write (.png, .svg, .pdf, .jpg), or a file of the points (.csv, .json).
    weights
        A column of weights.
    positive
        The class to draw, unless the labels are a pair such as 0/1 or no/yes. Without it, more
        than two classes get a curve each.
    measure
        For threshold: a measure of labels, f1 by default, or "expected_cost([[0, 1], [5, 0]])".
    bins
        For calibration: the number of bins, 10 by default.
    strategy
        For calibration: bins of equal width (the default), or of equal weight.
    prediction
        What --pred holds. A threshold curve of raw scores needs "score".
    undefined
        The value to give where the curve has none.
    json
        Print the points as JSON.
    csv
        Print the points as CSV.
    """
    if measure is not None:
        if kind != "threshold":
            raise InputError(f"--measure belongs to the threshold curve, not to {kind}.")
        resolve(measure)
    if kind != "calibration" and (bins is not None or strategy):
        raise InputError(f"--bins and --strategy belong to the calibration curve, not to {kind}.")
    picture = out if out and out.suffix.lower() in _PICTURES else None
    out = None if picture else out
    format = choose_format(json=json, csv=csv, out=out)
    if out and format == "table":
        raise InputError(f"--out must end in {', '.join(_PICTURES)}, .csv or .json: got {out}.")
    figure = picture and require("matplotlib.figure", "plot").Figure(layout="constrained")

    source = opened(file, parts, reading, out)
    batch = source.read(numbers=filter(None, [*pred, weights]), labels=[target])
    options = Options(
        positive=None if positive is None else batch.label(positive),
        prediction=prediction,
        undefined=undefined,
        where=batch.where,
    )
    truth = encode(batch.labels[target], "the target")
    check_discrete(truth, f"The column {target!r}", "Curves are for classes.")
    columns = _by_class(pred, truth.values, source, batch)
    predicted = Predicted(truth, columns, batch.numbers.get(weights or ""), options)
    with advice_as_flags(_FLAGS):
        if kind == "threshold":
            result = predicted.threshold(measure or "f1", {})
        elif kind == "calibration":
            result = predicted.calibration(10 if bins is None else bins, strategy or "uniform")
        else:
            result = getattr(predicted, kind)()

    if picture and figure:
        result.plot(figure.subplots())
        with replacing(picture) as draft:
            figure.savefig(draft, dpi=150)
    if format == "json":
        print_rows(result._records(), format, extra=result._about(), out=out)
    elif format == "csv":
        print_rows(result.to_polars().to_dicts(), format, out=out)
    if format == "table" or out:
        print(result)


def _by_class(
    pred: tuple[str, ...], labels: list[Any], source: Source, batch: Batch
) -> dict[Any, Any]:
    """The columns by the classes that they name, in any letter case where that is unambiguous."""
    alike: dict[str, list[Any]] = {}
    for label in labels:
        alike.setdefault(str(label).casefold(), []).append(label)
    columns = {}
    for name in pred:
        own = source.column(name)
        matches = alike.get(own.casefold(), [])
        columns[matches[0] if len(matches) == 1 else batch.label(own)] = batch.numbers[name]
    if len(columns) < len(pred):
        raise InputError("--pred names a class twice. Give each class's column once.")
    lacking = [label for label in labels if label not in columns]
    if lacking and (len(pred) > 1 or len(labels) > 2):
        raise InputError(
            f"The target has {len(labels):,} classes, but no --pred is named "
            f"{format_labels(lacking)}. Repeat --pred with a column for each class, named after it."
        )
    return columns
