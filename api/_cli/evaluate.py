"""``lossary evaluate``: cross-validate any importable estimator on a file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from lossary._cli.flags import advice_as_flags, class_weights_of
from lossary._cli.inputs import AS_SAVED, FileName, Reading, Several, Specs, Switch, opened
from lossary._cli.model import Prepared, as_frame, load_model, prepared, refuse_infinite
from lossary._cli.output import choose_format, print_rows
from lossary.adapters.cluster import connected
from lossary.adapters.columns.classes import format_labels
from lossary.adapters.files.reader import Files
from lossary.adapters.models.estimators import Operation, model_kind
from lossary.catalog.registry.specs import resolve_all
from lossary.evaluation.resampling.sample import whole_number
from lossary.evaluation.resampling.strategies import (
    CV,
    Holdout,
    InSample,
    LeaveOneOut,
    Resampling,
    StratifiedCV,
    TimeSeriesCV,
    check_fraction,
)
from lossary.evaluation.results import result_tables
from lossary.evaluation.results.evaluate import evaluate as evaluate_model
from lossary.losses.errors import InputError

_FLAGS = {
    name: f"--{name.replace('_', '-')}"
    for name in ("positive", "average", "operation", "threshold", "link", "weights", "fit_weights")
}


@dataclass(frozen=True, kw_only=True)
class Splitting:
    """How to split the rows.

    Parameters
    ----------
    cv
        The number of folds: 6 by default, or 4 with --time.
    holdout
        Train once, on this fraction of the rows, and test on the rest.
    leave_one_out
        One fold for each row, or for each group.
    in_sample
        Test on the training rows.
    stratify
        Keep the classes, or a continuous target's quantile bins, in proportion.
    shuffle
        Draw the folds at random. By default they follow the order of the file.
    seed
        Shuffle, with this seed.
    repeats
        How many times to draw the folds.
    groups
        A column whose groups stay on one side of every split.
    time
        A column of dates (2024-01-31) or numbers: train on the past, and test on what follows.
    gap
        With --time, the number of dates to skip before each test fold.
    """

    cv: int | None = None
    holdout: float | None = None
    leave_one_out: Switch = False
    in_sample: Switch = False
    stratify: Switch = False
    shuffle: Switch = False
    seed: Annotated[int | None, Parameter(alias="--rng")] = None
    repeats: int = 1
    groups: str | None = None
    time: str | None = None
    gap: int | None = None

    def strategy(self) -> Resampling:
        random: dict[str, Any] = {"shuffle": self.shuffle or None, "rng": self.seed}
        whole_number(self.repeats, "--repeats", 1)
        if self.cv is not None:
            whole_number(self.cv, "--cv", 2 if self.time is None else 1)
        if self.seed is not None:
            whole_number(self.seed, "--seed", 0)
        folds = () if self.cv is None else (self.cv,)
        if self.time is not None:
            self._only("time", "cv", "gap")
            return TimeSeriesCV(*folds, gap=self.gap or 0)
        if self.gap is not None:
            raise InputError("--gap needs --time, the column of dates.")
        if self.leave_one_out or self.in_sample:
            self._only("leave_one_out" if self.leave_one_out else "in_sample", "groups")
            return LeaveOneOut() if self.leave_one_out else InSample()
        if self.repeats > 1 and not self.shuffle and self.seed is None:
            raise InputError("--repeats needs folds that differ. Add --seed 1, or --shuffle.")
        if self.holdout is not None:
            self._only("holdout", "stratify", "shuffle", "seed", "repeats", "groups")
            check_fraction(self.holdout, "--holdout")
            return Holdout(self.holdout, stratify=self.stratify, **random)
        return (StratifiedCV if self.stratify else CV)(*folds, **random)

    def _only(self, *allowed: str) -> None:
        for name, value in vars(self).items():
            if name not in allowed and value is not getattr(Splitting, name):
                flags = (f"--{each.replace('_', '-')}" for each in (allowed[0], name))
                raise InputError(f"{' and '.join(flags)} do not go together. Leave one out.")


_SIX_FOLDS = Splitting()


def evaluate(
    file: FileName,
    /,
    *parts: str,
    target: str,
    model: str,
    param: Several = (),
    measure: Specs = (),
    weights: str | None = None,
    fit_weights: str | None = None,
    class_weight: Several = (),
    feature: Several = (),
    ignore: Several = (),
    raw_features: Switch = False,
    positive: str | None = None,
    threshold: float | None = None,
    average: str | None = None,
    operation: Operation | None = None,
    link: Literal["linear", "logit"] = "linear",
    undefined: float | None = None,
    jobs: Annotated[int | None, Parameter(alias="--n-jobs")] = None,
    scheduler: str | None = None,
    json: Switch = False,
    csv: Switch = False,
    out: Path | None = None,
    splitting: Annotated[
        Splitting, Parameter(name="*", group=Group("Folds"), negative=())
    ] = _SIX_FOLDS,
    reading: Reading = AS_SAVED,
) -> None:
    """Cross-validate a model on a file.

    Every column that has no other role is a feature. Text is one-hot encoded and missing numbers
    are filled in, by steps that are fitted on each training fold alone.

    `lossary evaluate houses.csv --target price --model sklearn.linear_model.Ridge -m rms`

    Parameters
    ----------
    file
        A CSV, TSV, Parquet or JSON Lines file, a pattern of parts, or - for standard input.
    parts
        More files with the same columns.
    target
        The column to predict.
    model
        An estimator's class, such as sklearn.linear_model.Ridge, or an estimator in your module.
    param
        A parameter of the model, such as alpha=0.1. Repeat it for several.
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
    positive
        The positive class, unless the labels are a pair such as 0/1 or no/yes.
    threshold
        Measures of labels take this probability and above as positive.
    average
        For several classes: macro, micro, weighted or per_class.
    operation
        The model's method for every measure. By default each picks its own.
    link
        How a margin loss reads a probability: as 2p - 1, or as its log-odds.
    undefined
        The value to give where a measure has none.
    jobs
        The number of folds to fit at once; -1 for one on each CPU.
    scheduler
        The address of a Dask scheduler, on whose workers the folds are fitted.
    json
        Print JSON.
    csv
        Print CSV.
    out
        Write the result to this file.
    """
    format = choose_format(json=json, csv=csv, out=out)
    strategy, estimator = splitting.strategy(), load_model(model, param)
    parameters: dict[str, Any] = {"average": average} if average else {}
    tasks = {each.task for each in resolve_all(measure, parameters).values()} if measure else set()
    source = opened(file, parts, reading, out)
    groups = splitting.time or splitting.groups
    roles = {"target": target, "weights": weights, "fit weights": fit_weights}
    roles["dates" if splitting.time else "groups"] = groups
    features, set_aside = _features(source, roles, feature, ignore)
    numeric = "classification" not in tasks and (
        model_kind(estimator) == "regressor"
        or (model_kind(estimator) is None and source.looks_numeric(target))
    )
    batch = source.table(
        numbers=filter(None, [weights, fit_weights, target if numeric else None]),
        labels=[] if numeric else [target],
        groups=filter(None, [groups]),
        features=features,
    )
    if not batch.features.width:
        raise InputError(f"{source.name} has no column left to be a feature.")
    table = batch.features
    if not raw_features:
        refuse_infinite(table, batch.where)
    ready = Prepared(estimator, as_frame(table), []) if raw_features else prepared(estimator, table)
    same = weights and fit_weights and source.column(weights) == source.column(fit_weights)
    with advice_as_flags(_FLAGS), connected(scheduler):
        result = evaluate_model(
            ready.model,
            ready.X,
            batch.numbers[target] if numeric else batch.labels[target],
            resampling=strategy,
            measure=measure or None,
            weights=batch.numbers.get(weights or ""),
            class_weights=class_weights_of(class_weight, batch.label),
            fit_weights=True if same and not class_weight else batch.numbers.get(fit_weights or ""),
            groups=batch.groups.get(groups or ""),
            repeats=splitting.repeats,
            operation=operation,
            positive=None if positive is None else batch.label(positive),
            n_jobs=jobs,
            threshold=threshold,
            link=link,
            undefined=undefined,
            _where=batch.where,
            **parameters,
        )
    count = f"{table.width:,} feature{'s' * (table.width > 1)}"
    notes = [
        f"{count}: {format_labels(table.columns, 6)}.",
        f"Not features: {set_aside}.",
        *ready.notes,
    ]
    if format == "table":
        rows, title, own = result_tables.shown(result)
        print_rows(rows, title=title, notes=[*own, *notes], out=out)
    else:
        extra = {**result_tables.about(result), "features": table.columns, "notes": notes}
        print_rows(result_tables.records(result), format, extra=extra, out=out)


def _features(
    source: Files, roles: dict[str, str | None], chosen: tuple[str, ...], ignored: tuple[str, ...]
) -> tuple[list[str] | None, str]:
    """The feature columns, or None for all the rest; and the columns set aside, in words."""
    taken: dict[str, str] = {}
    for role, name in [*roles.items(), *(("ignored", name) for name in ignored)]:
        if name is not None:
            taken.setdefault(source.column(name), role)
    for name in map(source.column, chosen):
        if name in taken:
            raise InputError(f"The column {name!r} cannot be both a feature and {taken[name]}.")
    rest = [name for name in source.columns if name not in taken] if ignored else None
    return list(chosen) or rest, ", ".join(f"{name!r} ({role})" for name, role in taken.items())
