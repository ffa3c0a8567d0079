"""From what a caller names (a name, a spec, a loss, a function) to measures, keyed as given."""

import ast
import difflib
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from lossary.catalog.kinds.options import PUBLIC, Options
from lossary.catalog.kinds.truths import CLASS
from lossary.catalog.measures.measure import Measure, asks_for_labels
from lossary.catalog.registry.from_function import check_pos_label, from_function
from lossary.catalog.registry.from_loss import from_loss
from lossary.catalog.registry.names import Definition, builtin, definitions, find, name_of, normal
from lossary.losses.base import Loss
from lossary.losses.errors import InputError, Option, warn

MeasureLike = str | Measure | Loss | type[Loss] | Callable[..., Any]

_LONGEST_SPEC = 100_000
_OF_ANY_LOSS = ("multiclass", "multilabel", "average")
"""Parameters in a loss's spec that are those of the measure that is made of it."""
_COLUMNS_OF_GROUPS = ("group", "groups", "group_id", "indexes", "qid", "sensitive_features")
"""What other libraries call a query, or a sensitive group."""
_FROM_SCIKIT_LEARN = {
    "sample_weight": "weights",
    "pos_label": "positive",
    "labels": "classes",
    "zero_division": "undefined",
    "multioutput": "per_target",
}


def is_several(measure: object) -> bool:
    """Whether the caller gave a collection of measures, and so expects a mapping back."""
    return not callable(measure) and not isinstance(measure, str)


def resolve_all(
    asked: Any, parameters: Mapping[str, Any] | None = None, options: Options | None = None
) -> dict[str, Measure]:
    """The measures by their keys. `parameters` reach each that has them and has not set them.

    `asked` is one measure, several, or a mapping from the caller's own keys to measures.
    A parameter that none of them has is an error; one of `options` that none heeds, a warning.
    """
    if not is_several(asked):
        pairs = [(asked, resolve(asked, parameters))]
    elif isinstance(asked, Mapping):
        pairs = [(str(key), resolve(each, parameters)) for key, each in asked.items()]
    elif isinstance(asked, Iterable) and not hasattr(asked, "shape"):
        pairs = [(each, resolve(each, parameters)) for each in asked]
    else:
        raise _not_a_measure(asked)
    measures: dict[str, Measure] = {}
    multilabel = False
    for given, measure in pairs:
        multilabel |= measure._kind.truth.task == "multilabel"
        key = given if isinstance(given, str) else repr(measure)
        if key in measures:
            raise InputError(f"{key} is asked for twice. Results are keyed by name; drop one.")
        measures[key] = measure
    if not measures:
        raise InputError("No measure was asked for.")
    parameters = parameters or {}
    if (parameters and asks_for_labels(parameters)) or multilabel:
        measures = _for_labels(measures, parameters)
    for name, value in parameters.items():
        if name != "multilabel":
            _set(measures, name, value)
    if options is not None:
        if options.positive is not None:
            for key, measure in measures.items():
                check_pos_label(key, measure, options.positive)
        check_used(options, measures)
    return measures


def check_used(options: Options, measures: Mapping[str, Measure]) -> None:
    """Warn of an option that none of the measures would heed."""
    each = measures.values()
    if options.threshold is not None and not any(one._kind.takes_threshold for one in each):
        _warn_unused("threshold", measures, "measures of labels, such as accuracy")
    if options.link != "linear" and not any(
        one._kind.truth.has_classes and one._takes_scores for one in each
    ):
        _warn_unused("link", measures, "margin losses, such as L1HingeLoss")
    named = options.positive is not None
    listed = options.classes is not None and options.class_weights is None
    listed &= not any(one._kind.truth.has_classes for one in each)
    if (named or listed) and all(one.task != CLASS.task for one in each):
        readers = "measures of one class a row"
        _warn_unused("positive" if named else "classes", measures, readers)


def _warn_unused(option: str, measures: Mapping[str, Measure], readers: str) -> None:
    bare = any(one.prediction is None for one in measures.values())
    advice = "Say what a function reads with lossary.measure." if bare else "Leave it out."
    warn(Option(option) + f" has no effect on {', '.join(measures)}: it is for {readers}. {advice}")


def _set(measures: dict[str, Measure], name: str, value: Any) -> None:
    """Give a parameter to the measures that leave it open. A loss got its own as it was made."""
    held = {
        key: {**each.params, **(each.loss.params if each.loss else {})}
        for key, each in measures.items()
    }
    takers = [key for key, params in held.items() if name in params]
    if not takers:
        known = {"weights", "multilabel", *PUBLIC}.union(*held.values())
        ours = _FROM_SCIKIT_LEARN.get(name)
        for each in measures.values() if name in _COLUMNS_OF_GROUPS else ():
            ours = ours or each._grouping or each._kind.grouping
        close = [ours] if ours else difflib.get_close_matches(name, known, 1, 0.7)
        advice = f" Did you mean {close[0]}=?" if close else ""
        raise InputError(
            Option(name), f" is neither an option nor a parameter of {', '.join(measures)}.{advice}"
        )
    open_ = [key for key in takers if name in measures[key].params.keys() - measures[key]._given]
    if any(measures[key].loss for key in open_):
        # A margin loss and auc both have multiclass=, and each has a form that the other lacks.
        open_ = [key for key in open_ if _has_choice(measures[key], name, value)] or open_
    for key in open_:
        measures[key] = measures[key]._with(**{name: value})
    if not open_ and not any(
        np.array_equal(held[key][name], measures[key]._accepted(name, value)) for key in takers
    ):
        raise InputError(f"{name} is given twice: in {takers[0]}, and as {name}={value!r}.")


def _has_choice(measure: Measure, name: str, value: Any) -> bool:
    choices = measure._accepts.get(name)
    return not isinstance(choices, tuple) or (isinstance(value, str) and value in choices)


def resolve(asked: Any, parameters: Mapping[str, Any] | None = None) -> Measure:
    """A loss that is only named, or is a class, is made with those of `parameters` that it has."""
    if isinstance(asked, Measure):
        return asked
    if isinstance(asked, str):
        named = find(asked) if parameters else None
        return resolve(named if isinstance(named, type) else _parsed(asked), parameters)
    if isinstance(asked, Loss):
        return from_loss(asked)
    if isinstance(asked, type) and issubclass(asked, Loss):
        own = inspect.signature(asked).parameters
        return resolve(_built(asked, [], {k: v for k, v in (parameters or {}).items() if k in own}))
    if callable(asked):
        return from_function(asked)
    raise _not_a_measure(asked)


def example_of(definition: Definition) -> Measure:
    """A definition with its default parameters, or its entry's example where it needs some."""
    spec = definition.about.example
    if not spec:
        return resolve(definition)
    return resolve(_built(definition, *_arguments(spec)) if "(" in spec else definition)


def _not_a_measure(asked: object) -> InputError:
    return InputError(
        f"A {type(asked).__name__} is not a measure. The measure comes first, as in "
        'score("rms", y_true, y_pred): a name, a loss, a measure or a list of them.'
    )


def _parsed(spec: str) -> Measure | Loss:
    """A spec is a name, or a call whose arguments are literals or losses. Nothing is evaluated."""
    name, bracket, _ = spec.partition("(")
    definition = find(name)
    if definition is not None:
        return _built(definition, *_arguments(spec)) if bracket else _built(definition, [], {})
    from lossary.catalog.registry.elsewhere.exact import exact_spec

    ours = exact_spec(spec.strip())
    if ours is None:
        raise _unknown(name.strip())
    name, bracket, _ = ours.partition("(")
    return _built(builtin(name), *(_arguments(ours) if bracket else ([], {})))


def with_parameters(measure: Measure, /, *args: Any, **params: Any) -> Measure:
    """`measure` with these parameters, of which `multilabel=True` makes it another."""
    if "multilabel" not in measure.params:
        if asks_for_labels(params):
            (measure,) = _for_labels({measure.name: measure}, params).values()
        params.pop("multilabel", None)
    return measure._with(*args, **params)


def _for_labels(measures: dict[str, Measure], asked: Mapping[str, Any]) -> dict[str, Measure]:
    from lossary.catalog.measures.multilabel.twins import all_for_labels  # slow to import

    return all_for_labels(measures, asked)


def _built(definition: Definition, args: list[Any], params: dict[str, Any]) -> Measure | Loss:
    if isinstance(definition, Measure):
        return with_parameters(definition, *args, **params) if args or params else definition
    if outer := {name: params[name] for name in _OF_ANY_LOSS if name in params}:
        own = {name: value for name, value in params.items() if name not in outer}
        return with_parameters(resolve(_built(definition, args, own)), **outer)
    try:
        return definition(*args, **params)
    except TypeError as error:
        example = f' For example: "{definition.about.example}".' if definition.about.example else ""
        raise InputError(f"{str(error).replace('.__init__()', '')}.{example}") from None


def _arguments(spec: str) -> tuple[list[Any], dict[str, Any]]:
    if len(spec) > _LONGEST_SPEC:
        raise InputError(f"A spec may have {_LONGEST_SPEC:,} characters, not {len(spec):,}.")
    try:
        call = ast.parse("f" + spec[spec.index("(") :].strip(), mode="eval").body
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
            raise SyntaxError
        params = {each.arg or "**": _literal(each.value) for each in call.keywords}
        if len(params) < len(call.keywords):
            raise SyntaxError
        return [_literal(each) for each in call.args], params
    except InputError:
        raise
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise InputError(
            f'{spec!r} is not a spec. Write a name and literal parameters, as in "fscore(beta=2)".'
        ) from None


def _literal(node: ast.expr) -> Any:
    """A bare word is a loss if it names one, and otherwise text, since shells strip quotes."""
    if isinstance(node, ast.Name):
        return _parsed(node.id) if isinstance(find(node.id), type) else node.id
    if isinstance(node, ast.Call) and isinstance(find(ast.unparse(node.func)), type):
        return _parsed(ast.unparse(node))
    return ast.literal_eval(node)


def _unknown(name: str) -> InputError:
    names = {
        normal(alias): name_of(each)
        for each in definitions()
        for alias in (*each.about.aliases, name_of(each))
    }
    close = dict.fromkeys(names[each] for each in difflib.get_close_matches(normal(name), names))
    advice = f"Did you mean {' or '.join(close)}?" if close else "lossary.measures() lists them."
    return InputError(f"No measure is named {name!r}. {advice}")
