"""The commands `info`, `search` and `translate`."""

import sys
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from lossary._cli.printing.shape import shape_lines
from lossary.adapters.display.strict_json import json_text
from lossary.adapters.display.tables import plain
from lossary.catalog.lookup.entry_text import entry_text
from lossary.catalog.lookup.search import entries_named, measures, own_definition
from lossary.catalog.lookup.traits import TRAITS
from lossary.catalog.lookup.translate import translate as translated
from lossary.catalog.measures.measure import Aggregation, Direction
from lossary.catalog.registry.elsewhere.calls import unwrapped
from lossary.catalog.registry.elsewhere.table import bare, spelled
from lossary.losses.errors import InputError, Option
from lossary.losses.facts import Estimand

Flag = Annotated[bool, Parameter(negative=())]
Names = Annotated[tuple[str, ...], Parameter(negative=(), show_default=False)]


def info(name: str, /, *more: str, to: str | None = None, json: Flag = False) -> None:
    """Explain a loss or metric, under any of its names.

    Parameters
    ----------
    name
        A name, an alias, another library's name or a Chinese name, perhaps with parameters.
    more
        The rest of a name of several words.
    to
        Show only what it is called in this library, such as lightgbm.
    json
        Print JSON.
    """
    name = unwrapped(" ".join((name, *more)))
    entries = entries_named(name)
    theirs = own_definition(name) is None and bool(spelled(bare(name)))
    translation = translated(name, to=to) if theirs or to else None
    if json:
        extra = {"translation": translation.to_dict()} if translation else {}
        print(json_text([entry.to_dict() for entry in entries], extra))
        return
    blocks = [repr(translation)] if translation else []
    if not to:
        blocks += [
            entry_text(each, shape_lines(each.loss) if each.loss else ()) for each in entries
        ]
    print("\n\n".join(blocks))


def search(
    *words: str,
    task: str | None = None,
    prediction: str | None = None,
    direction: Direction | None = None,
    aggregation: Aggregation | None = None,
    estimates: Estimand | None = None,
    kind: Literal["measure", "loss"] | None = None,
    proper: bool | None = None,
    per_observation: bool | None = None,
    trait: Names = (),
    without: Names = (),
    json: Flag = False,
) -> None:
    """Find losses and metrics by words, best first. Without words, list them all.

    Parameters
    ----------
    words
        Names, a line of code, or a problem such as: robust to outliers.
    task
        Only those for this task, such as regression or classification.
    prediction
        Only those that read this kind of prediction, such as point, label or probability.
    direction
        Only those that are best when low (minimize) or high (maximize).
    aggregation
        Only those whose folds combine in this way.
    estimates
        Only those whose best constant prediction is this.
    kind
        Only losses, which have derivatives, or only the other measures.
    proper
        Only proper scoring rules.
    per_observation
        Only those with a value for each row.
    trait
        A trait that they must have for all parameters, such as convex. May be repeated.
    without
        A trait that they must lack, at least for some parameters. May be repeated.
    json
        Print JSON.
    """
    traits: dict[str, Any] = {}
    for names, wanted in ((trait, True), (without, False)):
        for name in (each.replace("-", "_") for each in names):
            if name not in TRAITS:
                raise InputError(f"There is no trait {name!r}. There are: {', '.join(TRAITS)}.")
            if traits.setdefault(name, wanted) != wanted:
                raise InputError(
                    f"{name} is given to both ",
                    Option("trait"),
                    " and ",
                    Option("without"),
                    ". Drop one.",
                )
    found = measures(
        *words,
        task=task,
        prediction=prediction,
        direction=direction,
        aggregation=aggregation,
        estimates=estimates,
        kind=kind,
        proper=proper,
        per_observation=per_observation,
        **traits,
    )
    if json:
        extra = {"matches": [each._asdict() for each in found.matches], "notes": found.notes}
        print(json_text([each.to_dict() for each in found], {k: v for k, v in extra.items() if v}))
    elif found:
        print(found)
    else:
        advice = [] if found.notes else ["Try fewer words or filters."]
        print(plain(" ".join(["Nothing fits.", *advice, *found.notes])), file=sys.stderr)


def translate(
    name: str, /, *more: str, to: str | None = None, library: str | None = None, json: Flag = False
) -> None:
    """Convert a name from another library to ours, or ours to theirs.

    Parameters
    ----------
    name
        A name from any library, perhaps with its module and arguments.
    more
        The rest of a name of several words.
    to
        Show what it is called in this library, such as lightgbm.
    library
        The library that the name is from, where several have it.
    json
        Print JSON.
    """
    found = translated(" ".join((name, *more)), to=to, library=library)
    if json:
        facts = found.to_dict()
        print(json_text(facts.pop("matches"), facts))
    else:
        print(found)
