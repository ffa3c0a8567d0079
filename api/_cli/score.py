"""``lossary score``: score the predictions in a file of any size."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from lossary._cli.arguments.flags import class_weights_of
from lossary._cli.arguments.inputs import AS_SAVED, FileName, ReadFlags, Several, Specs, Switch
from lossary._cli.arguments.predictions import (
    joined,
    named_positive,
    prediction_columns,
    rival_columns,
)
from lossary._cli.arguments.requirements import Gate, requirement, with_required
from lossary._cli.printing.output import choose_format, write_text
from lossary._cli.printing.score_lines import group_names, report_lines, scored
from lossary.adapters.cluster import connected
from lossary.adapters.columns.classes import format_labels
from lossary.catalog.kinds.options import Options
from lossary.catalog.registry.specs import check_used, resolve_all
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.sources.file_layout import numeric_layout
from lossary.catalog.sources.files import FileSource
from lossary.catalog.sources.remote_files import RemoteFiles
from lossary.catalog.sources.usual_measures import usual_measures
from lossary.evaluation.uncertainty.spec import IntervalSpec, Method, interval_spec
from lossary.losses.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Uncertainty:
    """Intervals. For the bootstrap and for auc, the needed columns are held in memory.

    Parameters
    ----------
    ci
        Add a confidence interval to every result; in a comparison, to each side.
    against
        Another model's column, to compare with on the same rows. Repeat it for a leaderboard, with
        as many columns for each model as --pred has.
    baseline
        A saved result for the same rows, to compare with as with --against.
    level
        The level of the intervals: 0.95 by default.
    method
        The bootstrap, by default, works for any measure. The analytic method is far quicker, and
        holds with rare classes.
    resamples
        The number of resamples: 1000 by default.
    clusters
        A column whose rows belong together, such as one patient's, and are resampled together.
    strata
        A column of the parts of the population that were sampled separately, such as regions.
    seed
        The seed of the resamples.
    """

    ci: Switch = False
    against: Several = ()
    baseline: Path | None = None
    level: float | None = None
    method: Method | None = None
    resamples: int | None = None
    clusters: str | None = None
    strata: str | None = None
    seed: Annotated[int, Parameter(alias="--rng")] = 0

    def spec(self, wanted: bool) -> IntervalSpec | None:
        """`wanted` says that the output has intervals even without --ci."""
        if self.ci or wanted:
            level = 0.95 if self.level is None else self.level
            resamples = 1000 if self.resamples is None else self.resamples
            return interval_spec(level, resamples, self.seed, self.method or "bootstrap")
        for name in ("level", "method", "resamples", "clusters", "strata"):
            if getattr(self, name) is not None:
                raise InputError(f"--{name} changes only intervals. Add --ci.")
        return None


_NO_INTERVALS = Uncertainty()


def score(
    file: FileName,
    /,
    *parts: str,
    target: Several,
    pred: Several,
    measure: Specs = (),
    weights: str | None = None,
    class_weight: Several = (),
    by: Several = (),
    query: str | None = None,
    sensitive: Several = (),
    positive: str | None = None,
    classes: Several = (),
    prediction: str | None = None,
    threshold: float | None = None,
    average: str | None = None,
    multiclass: str | None = None,
    multilabel: Switch = False,
    link: Literal["linear", "logit"] = "linear",
    undefined: float | Literal["skip"] | None = None,
    per_target: Switch = False,
    truth: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    id: str | None = None,
    require: Several = (),
    scheduler: str | None = None,
    json: Switch = False,
    csv: Switch = False,
    out: Path | None = None,
    save: Path | None = None,
    uncertainty: Annotated[
        Uncertainty, Parameter(name="*", group=Group("Intervals"), negative=())
    ] = _NO_INTERVALS,
    reading: ReadFlags = AS_SAVED,
) -> int:
    """Score the predictions in a file.

    `lossary score churn.csv --target outcome --pred p --positive churn -m auc --weights w`

    Parameters
    ----------
    file
        A CSV, Excel, Parquet, Arrow, JSON or ARFF file, a pattern of parts, or - for standard
        input.
    parts
        More files with the same columns.
    target
        The column of true values. Repeat it for several numeric targets, for a time and its event,
        or for a 0/1 column of each label.
    pred
        The column of predictions. Repeat it to give each class's probability, in columns named
        for the classes or as CLASS=COLUMN.
    measure
        A measure, such as rms or "fscore(beta=2)". Repeat it for several. By default, a few that
        suit the columns.
    weights
        A column of weights.
    class_weight
        A class's weight, as LABEL=WEIGHT. Give one for every class.
    by
        A column of groups to score apart. Repeat it for several.
    query
        The column that says which query each row is an item of, for measures such as ndcg.
    sensitive
        The column of groups that measures of fairness compare. Repeat it for their intersections.
    positive
        The positive class, unless the labels are a pair such as 0/1 or no/yes.
    classes
        The classes in their order, for measures that depend on it. Repeat it, or use commas.
    prediction
        What --pred holds, where the measures do not settle it: a kind such as label,
        probability, logit, score (raw scores), interval or ensemble.
    threshold
        Measures of labels take this probability and above as positive.
    average
        For several classes: macro, micro, weighted or per_class; for several labels, samples too.
    multiclass
        For several classes: rival, ovr or softmax for a margin loss; ovr or ovo for auc.
    multilabel
        Each --target is one of the labels that a row may have.
    link
        How a margin loss reads a probability: as 2p - 1, or as its log-odds.
    undefined
        The value to give where a measure has none; or skip, to average only what has one.
    per_target
        For several targets, give each one's result instead of their mean.
    truth
        Another file, which holds the target. Its rows are matched by --id.
    id
        The column that identifies a row in both files.
    require
        A condition such as "auc>=0.9". Exit 1 unless it holds in every group.
    scheduler
        The address of a Dask scheduler, whose workers each read and score some of the parts.
    json
        Print JSON.
    csv
        Print CSV.
    out
        Write the result to this file. A name that ends in .html gives a page with charts.
    save
        Keep the truth and --pred in this file, for --baseline or for lossary.load.
    """
    format = choose_format(json=json, csv=csv, out=out, html=True)
    compared = bool(uncertainty.against or uncertainty.baseline)
    spec, required = uncertainty.spec(compared or format == "html"), [*map(requirement, require)]
    baseline, kept = uncertainty.baseline, None
    if scheduler and (truth or file == "-"):
        raise InputError(
            "With --scheduler each worker reads its own files, so it does not go with --truth "
            "or standard input."
        )
    parameters: dict[str, Any] = {"average": average} if average else {}
    parameters |= {"multiclass": multiclass} if multiclass else {}
    parameters |= {"multilabel": True} if multilabel else {}
    asked = with_required(measure, required)
    measures = resolve_all(asked, parameters) if asked else {}
    source = joined([file, *parts], truth, id, reading, out, save)
    y_pred = prediction_columns(pred, source)
    others = rival_columns(uncertainty.against, pred, target, source)
    ranked = len(others) + bool(baseline) > 1
    for each in required:
        paired = compared and not (ranked and by)
        needs = "--against or --baseline" + ", and with --by only one of them" * compared
        each.check_field(uncertainty.ci or ranked, paired, needs)
    held = bool(ranked or baseline or save or format == "html")
    if scheduler and held:
        raise InputError(
            "With --scheduler no process holds all the rows, so it does not go with a page, "
            "--save, --baseline or several --against."
        )
    options = Options(
        class_weights_of(class_weight),
        named_positive(positive, y_pred),
        (classes[0].split(",") if len(classes) == 1 else classes) or None,
        prediction,
        threshold,
        link,
        undefined=undefined,
        per_target=per_target,
    )
    options.check()
    groups = group_names(by, source)
    columns = Columns(target, y_pred, weights, groups, against=others)
    columns = columns._replace(query=query, sensitive=sensitive or None)
    columns = columns._replace(clusters=uncertainty.clusters, strata=uncertainty.strata)
    notes = []
    if not measures:
        layout = numeric_layout(source, columns)
        asked, kind = usual_measures(source, layout, options, parameters)
        measures = resolve_all(asked, parameters)
        notes.append(f"These are the usual measures for {kind}; -m chooses others.")
    check_used(options, measures)
    with connected(scheduler) as client:
        given = source, columns, measures, options
        feed = FileSource(*given) if client is None else RemoteFiles(client, *given)
        if held:
            from lossary._cli.arguments.baseline import Baseline
            from lossary._cli.score_kept import Kept

            kept = Kept(feed, Baseline.of(baseline, out, save) if baseline else None)
        if kept and spec and (ranked or baseline):
            lines = kept.lines(spec, uncertainty.ci, [each.field for each in required])
        else:
            found = scored(feed, spec if compared or uncertainty.ci else None, uncertainty.ci)
            other = format_labels(feed.layout.predictions[1].values()) if others else ""
            lines = report_lines(feed, found, other, uncertainty.ci)
    # A leaderboard's last note is its verdict.
    said = [*notes, *lines.notes] if ranked else [*lines.notes, *notes]
    lines = lines._replace(notes=said, facts=lines.facts | {"notes": said})
    gate = Gate(required, lines.gated, asked, lines.by)
    if kept and save:
        kept.first.save(save)
    if kept and spec and format == "html":
        write_text(kept.page(spec), out)
    else:
        lines.print(format, gate, out)
    return gate.exit_code()
