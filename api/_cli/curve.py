"""``lossary curve``: a curve from the predictions in a file, as a picture or as points."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from lossary._cli.arguments.inputs import AS_SAVED, FileName, ReadFlags, Switch
from lossary._cli.arguments.predictions import joined, named_positive, prediction_columns
from lossary._cli.printing.output import choose_format, print_rows, replacing
from lossary.adapters.extras import require
from lossary.catalog.kinds.options import Options
from lossary.catalog.registry.specs import resolve
from lossary.catalog.sources.files import FileSource
from lossary.evaluation.curves.functions import Predicted
from lossary.losses.errors import InputError

Kind = Literal["roc", "pr", "calibration", "gain", "lift", "threshold", "lorenz", "pit"]

_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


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
    prediction: str | None = None,
    undefined: float | None = None,
    truth: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    id: str | None = None,
    json: Switch = False,
    csv: Switch = False,
    reading: ReadFlags = AS_SAVED,
) -> None:
    """Draw a curve from a file, and print its summary.

    `lossary curve roc churn.csv --target churned --pred p --out roc.png`

    Parameters
    ----------
    kind
        Which curve.
    file
        A CSV, Excel, Parquet, Arrow, JSON or ARFF file, a pattern of parts, or - for standard
        input.
    parts
        More files with the same columns.
    target
        The column of true classes, or of numbers for lorenz, pit, gain and calibration.
    pred
        The column of the positive class's probability or score. Repeat it for one column per
        class, in columns named for the classes or as CLASS=COLUMN. For pit, give each member
        or parameter.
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
        For calibration and pit: the number of bins, 10 by default.
    strategy
        For calibration: bins of equal width (the default for classes), or of equal weight.
    prediction
        What --pred holds: probability, logit or score. A threshold curve of raw scores needs
        "score", and a gain or calibration curve of counts needs "point".
    undefined
        The value to give where the curve has none.
    truth
        Another file, which holds the target. Its rows are matched by --id.
    id
        The column that identifies a row in both files.
    json
        Print the points as JSON.
    csv
        Print the points as CSV.
    """
    if measure is not None:
        if kind != "threshold":
            raise InputError(f"--measure belongs to the threshold curve, not to {kind}.")
        resolve(measure)
    if kind != "calibration" and (strategy or (bins is not None and kind != "pit")):
        flag = "--strategy belongs" if strategy else "--bins belongs to pit and"
        raise InputError(f"{flag} to the calibration curve, not to {kind}.")
    picture = out if out and out.suffix.lower() in _PICTURES else None
    out = None if picture else out
    if out and not (json or csv or out.suffix.lower() in (".csv", ".json")):
        raise InputError(f"--out must end in {', '.join(_PICTURES)}, .csv or .json: got {out}.")
    format = choose_format(json=json, csv=csv, out=out)
    figure = picture and require("matplotlib.figure", "plot").Figure(layout="constrained")

    source = joined([file, *parts], truth, id, reading, picture or out)
    y_pred = prediction_columns(pred, source)
    options = Options(
        positive=named_positive(positive, y_pred), prediction=prediction, undefined=undefined
    )
    options.check()
    predicted = Predicted(target, y_pred, weights, options, partial(FileSource, source))
    if kind == "threshold":
        result = predicted.threshold(measure or "f1", {})
    elif kind == "calibration":
        result = predicted.calibration(10 if bins is None else bins, strategy)
    elif kind == "pit":
        result = predicted.pit(10 if bins is None else bins)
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
