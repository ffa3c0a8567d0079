"""``lossary evaluate``: cross-validate importable estimators on a file."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from lossary._cli.arguments.baseline import Baseline
from lossary._cli.arguments.flags import class_weights_of
from lossary._cli.arguments.inputs import (
    AS_SAVED,
    FileName,
    ReadFlags,
    Several,
    Specs,
    Switch,
    opened,
)
from lossary._cli.arguments.model import load_models, prepare_features
from lossary._cli.arguments.requirements import Gate, requirement, with_required
from lossary._cli.arguments.splitting import Splitting
from lossary._cli.printing.evaluate_lines import Asked, lines_of, page_of
from lossary._cli.printing.output import choose_format, write_text
from lossary.adapters.cluster import connected
from lossary.adapters.columns.classes import format_labels
from lossary.adapters.files.reader import Files
from lossary.adapters.models.estimators import Operation, model_kind
from lossary.catalog.registry.specs import resolve_all
from lossary.evaluation.leaderboards.board import Leaderboard
from lossary.evaluation.leaderboards.leaderboard import leaderboard
from lossary.evaluation.results.evaluate import evaluate as evaluate_model
from lossary.evaluation.results.fold_statistics import spec_at
from lossary.evaluation.results.result import Evaluation
from lossary.losses.errors import InputError

_SIX_FOLDS = Splitting()


def evaluate(
    file: FileName,
    /,
    *parts: str,
    target: Several,
    model: Several,
    param: Several = (),
    measure: Specs = (),
    weights: str | None = None,
    fit_weights: str | None = None,
    class_weight: Several = (),
    feature: Several = (),
    ignore: Several = (),
    raw_features: Switch = False,
    query: str | None = None,
    sensitive: Several = (),
    positive: str | None = None,
    threshold: float | None = None,
    average: str | None = None,
    multiclass: str | None = None,
    multilabel: Switch = False,
    prediction: str | None = None,
    operation: Operation | None = None,
    link: Literal["linear", "logit"] = "linear",
    undefined: float | Literal["skip"] | None = None,
    no_baseline: Switch = False,
    series: Several = (),
    by: Several = (),
    by_horizon: Switch = False,
    ci: Switch = False,
    level: float = 0.95,
    baseline: Path | None = None,
    require: Several = (),
    jobs: Annotated[int | None, Parameter(alias="--n-jobs")] = None,
    scheduler: str | None = None,
    json: Switch = False,
    csv: Switch = False,
    out: Path | None = None,
    save: Path | None = None,
    splitting: Annotated[
        Splitting, Parameter(name="*", group=Group("Folds"), negative=())
    ] = _SIX_FOLDS,
    reading: ReadFlags = AS_SAVED,
) -> int:
    """Cross-validate a model on a file, or rank several on the same folds.

    Every column that has no other role is a feature. Text is one-hot encoded and missing numbers
    are filled in, by steps that are fitted on each training fold alone.

    `lossary evaluate houses.csv --target price --model sklearn.linear_model.Ridge -m rms`

    Parameters
    ----------
    file
        A table such as CSV, Parquet or .xlsx, a pattern of parts, or - for standard input.
    parts
        More files with the same columns.
    target
        The column to predict. Repeat it for a time and its event, for several numbers, or for
        a 0/1 column of each label.
    model
        An estimator's class, such as sklearn.linear_model.Ridge, or an estimator in your module.
        Repeat it for a leaderboard. It may have a name and parameters of its own, as in
        "strong=sklearn.linear_model.Ridge(alpha=100)".
    param
        A parameter such as alpha=0.1, for each model that has it. Repeat it for several.
    measure
        A measure, such as rms or "fscore(beta=2)". Repeat it for several.
    weights
        A column of weights for scoring.
    fit_weights
        A column of weights for training. It may be the same one.
    class_weight
        A class's weight in scoring, as LABEL=WEIGHT. Give one for every class.
    feature
        A column to use as a feature, instead of all the others. Repeat it for several.
    ignore
        A column that is not a feature, such as an id. Repeat it for several.
    raw_features
        Give the model a pandas table as it is, with its text and missing values.
    query
        The column that says which query each row is an item of, for measures such as ndcg.
    sensitive
        The column of groups that measures of fairness compare. It stays a feature.
    positive
        The positive class, unless the labels are a pair such as 0/1 or no/yes.
    threshold
        Measures of labels take this probability and above as positive.
    average
        For several classes: macro, micro, weighted or per_class; for several labels, samples too.
    multiclass
        For several classes: rival, ovr or softmax for a margin loss; ovr or ovo for auc.
    multilabel
        Each --target is one of the labels that a row may have.
    prediction
        What the model predicts, where it does not say: risk or time, for example.
    operation
        The model's method for every measure. By default each picks its own.
    link
        How a margin loss reads a probability: as 2p - 1, or as its log-odds.
    undefined
        The value to give where a measure has none; or skip, to average only what has one.
    no_baseline
        Leave the constant prediction out of a leaderboard.
    series
        A column that tells series apart, so that mase and rmsse scale each by itself. Repeat it
        for several. It stays a feature.
    by
        A column of groups whose out-of-fold predictions are scored apart. It stays a feature.
    by_horizon
        With --time, score each horizon apart: the number of dates since training ended.
    ci
        Add a confidence interval to every result.
    level
        The level of the intervals.
    baseline
        A saved result for the same rows, to compare with. Its folds are used.
    require
        A condition such as "auc>=0.9". Exit 1 unless it holds; of several models, for the best.
    jobs
        The number of folds to fit at once; -1 for one on each CPU.
    scheduler
        The address of a Dask scheduler, on whose workers the folds are fitted.
    json
        Print JSON.
    csv
        Print CSV.
    out
        Write the result to this file. A name that ends in .html gives a page with charts.
    save
        Keep the result and its predictions in this file, for --baseline or for lossary.load.
    """
    format = choose_format(json=json, csv=csv, out=out, html=True)
    strategy, models = splitting.strategy(), load_models(model, param, out, save)
    required = [requirement(text) for text in require]
    saved = Baseline.of(baseline, out, save) if baseline else None
    for each in required:
        paired = bool(saved) and not (len(models) > 1 and (by or by_horizon))
        each.check_field(
            ci, paired, "--baseline" + ", and for groups only one --model" * bool(saved)
        )
    if by_horizon and not (splitting.time or saved):
        raise InputError("--by-horizon needs --time, the column of dates.")
    asked = with_required(measure, required)
    parameters: dict[str, Any] = {"average": average} if average else {}
    parameters |= {"multiclass": multiclass} if multiclass else {}
    parameters |= {"multilabel": True} if multilabel else {}
    tasks = {each.task for each in resolve_all(asked, parameters).values()} if asked else set()
    source = opened(file, parts, reading, out, save)
    groups = splitting.time or splitting.groups
    roles: dict[str, Any] = {
        "target": target,
        "weights": weights,
        "fit weights": fit_weights,
        "query": query,
    }
    roles["dates" if splitting.time else "groups"] = groups
    features, set_aside = _features(
        source, roles, feature, ignore, listed=bool(by or series or sensitive)
    )
    kinds = {model_kind(each) for each in models.values()} - {None}
    numeric = len(target) > 1 or (
        "classification" not in tasks
        and (kinds == {"regressor"} or (not kinds and source.looks_numeric(target[0])))
    )
    batch = source.table(
        numbers=filter(None, [weights, fit_weights, *target * numeric]),
        labels=[] if numeric else target,
        groups=filter(None, [groups, query, *by, *series, *sensitive]),
        features=features,
    )
    if not (names := batch.features.columns):
        raise InputError(f"{source.name} has no column left to be a feature.")
    ready = prepare_features(models, batch.features, batch.where, raw_features)
    notes = [
        f"{len(names):,} feature{'s' * (len(names) > 1)}: {format_labels(names, 6)}.",
        f"Not features: {set_aside}.",
        *ready.notes,
    ]
    same = weights and fit_weights and source.column(weights) == source.column(fit_weights)
    truth = {
        source.column(name): (batch.numbers if numeric else batch.labels)[name] for name in target
    }
    y = truth if len(truth) > 1 else next(iter(truth.values()))
    options = {
        "resampling": strategy,
        "measure": asked or None,
        "weights": batch.numbers.get(weights or ""),
        "class_weights": class_weights_of(class_weight, batch.label),
        "fit_weights": True if same and not class_weight else batch.numbers.get(fit_weights or ""),
        "groups": batch.groups.get(groups or ""),
        "query": batch.groups.get(query or ""),
        "sensitive": {name: batch.groups[name] for name in sensitive} or None,
        "series": {name: batch.groups[name] for name in series} or None,
        "repeats": splitting.repeats,
        "operation": operation,
        "positive": None if positive is None else batch.label(positive),
        "n_jobs": jobs,
        "prediction": prediction,
        "threshold": threshold,
        "link": link,
        "undefined": undefined,
        "_where": batch.where,
        **parameters,
    }
    if saved:
        options |= {"resampling": saved.folds_for(splitting, len(y), bool(query)), "repeats": 1}
    spec, columns = spec_at(level), {source.column(name): batch.groups[name] for name in by} or None
    with connected(scheduler):
        result: Evaluation | Leaderboard
        if len(models) > 1:
            options |= {"baseline": not no_baseline, "level": level}
            result = leaderboard(ready.models, ready.X, y, **options)
        else:
            result = evaluate_model(next(iter(ready.models.values())), ready.X, y, **options)
    result._add_notes(notes)
    if saved:
        saved.name_folds_of(result)
    if save:
        result.save(save)
    asking = Asked(columns, by_horizon, spec, ci, saved)
    lines = lines_of(result, asking)
    gate = Gate(required, lines.gated, asked, lines.by)
    if format == "html":
        write_text(page_of(result, asking), out)
    else:
        lines._replace(facts=lines.facts | {"features": names}).print(format, gate, out)
    return gate.exit_code()


def _features(
    source: Files,
    roles: dict[str, str | tuple[str, ...] | None],
    chosen: tuple[str, ...],
    ignored: tuple[str, ...],
    listed: bool,
) -> tuple[list[str] | None, str]:
    """The feature columns, or None for all the rest; and the columns set aside, in words.

    `listed` asks for their names even so, where some are also read as groups.
    """
    taken: dict[str, str] = {}
    for role, names in [*roles.items(), ("ignored", ignored)]:
        for name in [names] if isinstance(names, str) else names or ():
            taken |= {field: role for field in source.fields_of(name) if field not in taken}
    for name in (field for each in chosen for field in source.fields_of(each)):
        if name in taken:
            raise InputError(f"The column {name!r} cannot be both a feature and {taken[name]}.")
    rest = [name for name in source.columns if name not in taken] if ignored or listed else None
    return list(chosen) or rest, ", ".join(f"{name!r} ({role})" for name, role in taken.items())
