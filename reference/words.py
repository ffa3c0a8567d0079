"""How the pages word an entry's facts."""

import math

from lossary.catalog.kinds.base import kind_named
from lossary.catalog.lookup.entry import Entry
from lossary.reference.charts import number

DIRECTIONS = {
    "minimize": ("↓", "Lower is better"),
    "maximize": ("↑", "Higher is better"),
    "none": ("↔", "Neither is better"),
    None: ("", "Not stated"),
}
FOLDS = {
    "mean": "by their weighted mean",
    "rms": "by their weighted root mean square",
    "sum": "by their sum",
    "max": "by their maximum",
}
TRAITS = {
    "convex": ("Convex", "Every local minimum is a global one."),
    "strictly_convex": ("Strictly convex", "Convex, with no straight stretch."),
    "strongly_convex": ("Strongly convex", "The curvature stays above a positive number."),
    "differentiable": ("Differentiable", "It has a slope everywhere."),
    "twice_differentiable": ("Twice differentiable", "It has a curvature everywhere."),
    "lipschitz": ("Lipschitz", "The slope is bounded, and so is one row's pull."),
    "locally_lipschitz": ("Locally Lipschitz", "The slope is bounded on each closed interval."),
    "symmetric": ("Symmetric", "The sign of the residual or margin does not matter."),
    "bounded": ("Bounded", "No row can cost more than a fixed amount."),
    "clipable": ("Clipable", "Clipping to a range that holds the targets never hurts."),
    "classification_calibrated": (
        "Classification-calibrated",
        "Nearing its minimum picks the likelier class.",
    ),
    "fisher_consistent": ("Fisher consistent", "Every minimiser picks the likelier class."),
    "proper": ("Proper scoring rule", "An honest forecast has the best expected score."),
    "per_observation": ("Per-observation values", "It is a mean or a sum of one number per row."),
}


def interval(entry: Entry) -> str:
    low, high = entry.range
    return (
        "Any number" if (low, high) == (-math.inf, math.inf) else f"{number(low)} to {number(high)}"
    )


def flags(entry: Entry, holding: bool = True) -> list[str]:
    """The traits and other yes-or-no facts that are known to hold, or known not to."""
    facts = {**vars(entry.traits), "proper": entry.proper, "per_observation": entry.per_observation}
    return [key for key in TRAITS if facts[key] is holding]


def denied(key: str) -> str:
    special = {
        "proper": "Not a proper scoring rule",
        "per_observation": "No per-observation values",
    }
    title = TRAITS[key][0]
    named = title.startswith(("Lipschitz", "Fisher"))
    return special.get(key, f"Not {title if named else title[0].lower() + title[1:]}")


def always(entry: Entry) -> list[str]:
    """The facts that hold whatever the parameters."""
    return [key for key in flags(entry) if key not in entry.varying]


def prediction(kind: str | None) -> str:
    return kind_named(kind).title if kind else ""


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def chip(key: str) -> str:
    return {"proper": "Proper", "per_observation": "Per row"}.get(key) or TRAITS[key][0]
