"""What the columns are to each measure: decided here, once a call, from what was asked."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from lossary.adapters.columns.arrays import is_table
from lossary.adapters.columns.classes import Classes, format_labels
from lossary.adapters.margins import MULTICLASS_ADVICE
from lossary.catalog.kinds.base import Description, Kind, Matched, kind_named
from lossary.catalog.kinds.options import SKIP, Options
from lossary.catalog.kinds.rows import Limit
from lossary.catalog.kinds.truths import FRACTION, Truth
from lossary.catalog.measures.measure import Measure
from lossary.catalog.measures.skipping import skipping
from lossary.catalog.summaries.base import Recipe
from lossary.losses.errors import Y_PRED, InputError, Option


class View(NamedTuple):
    """The measures that read the columns in one way, and the summaries that they share."""

    kind: Kind
    measures: dict[str, Measure]
    recipes: list[Recipe]
    needs: dict[str, list[int]]
    """For each measure, the positions of its recipes."""
    limits: tuple[Limit, ...]
    screen: bool
    """Whether a value that is not finite could otherwise pass unnoticed."""
    raw: bool = False
    """Whether the caller said that the predictions are raw scores."""
    grouping: str | None = None
    """The argument whose column gives the rows their group codes."""

    @property
    def truth(self) -> Truth:
        return self.kind.truth

    def check(self, matched: Matched, options: Options) -> None:
        """Refuse classes that one of the measures cannot score."""
        if (classes := matched.classes) is None:
            return
        for key, each in self.measures.items():
            check_classes(key, each, classes)
            if self.kind.by_class and each._kind.takes_threshold:
                _check_decision(key, classes, matched, options)


class Plan(NamedTuple):
    """Folds, batches, groups and resamples only hand a plan their rows; see `Scoring`."""

    measures: dict[str, Measure]
    views: list[View]


def describe(
    measures: dict[str, Measure], y_true: Any, y_pred: Any, options: Options
) -> Description:
    """The description of columns in memory."""
    table = is_table(y_pred)
    fractions = not table and takes_fractions(measures, options) and FRACTION.found_in(y_true)
    return Description(table, fractions, type(y_pred))


def takes_fractions(measures: dict[str, Measure], options: Options) -> bool:
    """Whether a truth with fractions would be read as it is, as cross-entropy can."""
    if options.positive is not None or options.classes is not None:
        return False
    return any(each._takes_fractions for each in measures.values())


def plan(measures: dict[str, Measure], columns: Description, options: Options) -> Plan:
    if options.undefined == SKIP:
        return _plan({key: skipping(each) for key, each in measures.items()}, columns, options)
    if len(measures) > 1:
        return _plan(measures, columns, options)
    ((key, only),) = measures.items()  # the commonest call, which is often made many times
    memo = key, columns, options.prediction, options.threshold is None
    if memo not in only._cache:
        only._cache[memo] = _plan(measures, columns, options)
    return only._cache[memo]  # type: ignore[no-any-return]


def kinds_read(
    measures: dict[str, Measure], columns: Description, options: Options
) -> dict[str, Kind]:
    """As which kind each measure reads `y_pred`."""
    beside = {each._kind for each in measures.values()}
    held = kinds_held(measures, options.prediction)
    return {
        key: _kind_read(key, each, held[key], beside, columns, options)
        for key, each in measures.items()
    }


def kinds_held(measures: Mapping[str, Measure], stated: str | None) -> dict[str, Kind | None]:
    """What `y_pred` holds for each measure: as stated, or as a parameter such as `levels` says.

    One measure may say it for the others. A kind with arguments says more than one without.
    """
    said = {key: each._kind.said_by(each.params) for key, each in measures.items()}
    joined: dict[str | None, Kind] = {}
    for kind in filter(None, said.values()):
        joined[kind.name] = joined.get(kind.name, kind).joined(kind)
    held: dict[str, Kind | None] = {}
    for key, each in measures.items():
        kinds = [joined[kind.name] for kind in (said[key], *said.values()) if kind]
        kinds.sort(key=lambda kind: kind.spec == kind.name)
        if stated is None:
            held[key] = next((kind for kind in kinds if _read_from(kind, each)), None)
        else:
            held[key] = next((kind for kind in kinds if kind.name == stated), kind_named(stated))
    return held


def _read_from(held: Kind, measure: Measure) -> Kind | None:
    """What a measure reads of `held` as it is, or has worked out from it."""
    if held.name in measure._also_reads:
        return held
    parameters = (measure.loss or measure).params
    return held.derived(measure._kind, parameters, measure.about.estimates)


def _plan(measures: dict[str, Measure], columns: Description, options: Options) -> Plan:
    together: dict[tuple[Kind, str | None], dict[str, Measure]] = {}
    for key, kind in kinds_read(measures, columns, options).items():
        if options.prediction is None:
            kind.check_implied(key)
        grouping = measures[key]._grouping or kind.grouping
        together.setdefault((kind, grouping), {})[key] = measures[key]
    raw = kind_named(options.prediction).raw
    return Plan(measures, [_view(*how, own, raw) for how, own in together.items()])


def _kind_read(
    key: str,
    measure: Measure,
    held: Kind | None,
    beside: set[Kind],
    columns: Description,
    options: Options,
) -> Kind:
    own, stated = measure._kind, kind_named(options.prediction)

    def read(held: Kind, own: Kind) -> Kind | None:
        return _read_from(held, measure) or held.read_by(own, measure._takes_scores)

    if held is None:
        kind: Kind | None = own.implied(beside, columns, options, measure.params)
    else:
        kind = own.reading(held, read)
    if kind is None:
        raise InputError(
            f"{key} reads {own.wanted}, but ", Y_PRED, f" holds {stated.noun}.", stated.advice(own)
        )
    # Against a fraction, a probability is a number like any other.
    return kind_named("point") if columns.fractions and measure._takes_fractions else kind


def _view(kind: Kind, grouping: str | None, measures: dict[str, Measure], raw: bool) -> View:
    recipes: list[Recipe] = []
    needs: dict[str, list[int]] = {}
    limits: list[Limit] = []
    for key, each in measures.items():
        own = each._recipes()
        recipes += [recipe for recipe in own if recipe not in recipes]
        needs[key] = [recipes.index(recipe) for recipe in own]
        limits += [Limit(key, "weights")] * each._whole_weights
        if kind.truth.numeric:
            truth, predicted = each._domains()
            limits += [Limit(key, "y_true", truth)] if truth else []
            limits += [Limit(key, "y_pred", predicted)] if predicted and not raw else []
    noticed = any(each._propagates_nan for each in measures.values())
    screen = bool(limits) or kind.screens or not noticed
    return View(kind, measures, recipes, needs, tuple(limits), screen, raw, grouping)


def check_classes(key: str, measure: Measure, classes: Classes) -> None:
    if len(classes.labels) <= 2:
        return
    listed = f"{len(classes.labels)}: {format_labels(classes.labels)}."
    if measure._needs_two_classes:
        advice = (" ", MULTICLASS_ADVICE) if "multiclass" in measure.params else ()
        raise InputError(f"{key} needs two classes, but there are {listed}", *advice)
    # An average over the classes would pass for the value of the one that was named.
    if classes.positive is not None and measure.params.get("average", "per_class") != "per_class":
        raise InputError(
            Option("positive"),
            f" picks one of two classes, but there are {listed} If only two "
            "can occur, list them in ",
            Option("classes"),
            f". Otherwise leave it out, and give {key} ",
            Option("average", "per_class"),
            ', or "macro" for their mean.',
        )


def _check_decision(key: str, classes: Classes, matched: Matched, options: Options) -> None:
    """A measure of labels is about to turn probabilities or scores into labels."""
    if options.threshold is not None:
        if len(classes.labels) > 2:
            raise InputError(
                Option("threshold"),
                f" needs two classes, but there are {format_labels(classes.labels)}.",
            )
        classes.positive_index()
    elif options.prediction is None and matched.pred.ndim == 1 and matched.pred.dtype.kind in "iub":
        positive = classes.labels[classes.pivot]
        if positive in (0, -1) or (classes.labels[1 - classes.pivot] == 1):
            raise InputError(
                Y_PRED,
                f" holds whole numbers, which {key} alone would read as labels but the "
                f"other measures read as probabilities of the class {positive!r}. Score them "
                "apart, or pass ",
                Option("prediction", "probability"),
                ".",
            )
