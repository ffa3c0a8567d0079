"""How the pages word an entry's facts."""

import math

from lossary.catalog.lookup.entry import Entry
from lossary.losses.base import DistanceLoss
from lossary.reference.charts import number

DIRECTIONS = {
    "minimize": ("↓", "Lower is better"),
    "maximize": ("↑", "Higher is better"),
    "none": ("↔", "Neither is better"),
    None: ("", "Not stated"),
}
PREDICTIONS = {
    "point": "Numbers",
    "label": "Labels",
    "probability": "Probabilities",
    "score": "Scores",
    "interval": "Intervals",
    "quantiles": "Quantiles",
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


def predictions(entry: Entry) -> list[str]:
    """The kinds of prediction that it reads, the default first."""
    margin = entry.loss is not None and entry.loss.reads == "score"
    return [each for each in (entry.prediction, "score" if margin else None) if each]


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


def symbols(entry: Entry) -> str:
    """What the letters of the formula stand for."""
    loss = entry.loss if entry.kind == "loss" else None
    if loss is None:
        keys = {
            "y_i": "y is the truth",
            r"\hat y": "ŷ the prediction",
            "p_": "p the predicted probability",
            "s_": "s the score",
            "w_": "w the row's weight",
            "= +": "+ the positive class",
            "= -": "− the negative class",
        }
        named = [words for letter, words in keys.items() if letter in entry.formula]
        text = ", ".join(named)
        text = text if " is " in text else text.replace(" the ", " is the ", 1)
        counts = "TP, FP, FN and TN are the total weights in the cells of the confusion table."
        uses_counts = any(cell in entry.formula for cell in ("TP", "FP", "FN", "TN"))
        bracket = "A bracket is 1 where its condition holds, and 0 elsewhere."
        sentences = [
            text and f"Here {text}.",
            counts * uses_counts,
            bracket * ("[" in entry.formula),
        ]
        return " ".join(filter(None, sentences))
    mean = "As a measure it is the weighted mean over the rows, Σwℓ/Σw"
    if isinstance(loss, DistanceLoss):
        return f"The cost of one row with the residual r = ŷ − y. {mean}."
    if loss.reads == "score":
        return (
            "The cost of one row with the margin a = y·ŷ, for a class y of ±1 and a score ŷ. "
            f'{mean}, and a probability p becomes the score 2p − 1; prediction="score" passes '
            "raw scores."
        )
    if loss.link == "log":
        return f"The cost of one row, where ŷ is the log of the mean. {mean}, and reads means."
    return f"The cost of one row with the truth y and the prediction ŷ. {mean}."
