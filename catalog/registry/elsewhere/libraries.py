"""The libraries whose names are translated, and what holds for all names of each."""

from dataclasses import dataclass
from typing import Literal

from lossary.losses.errors import InputError


@dataclass(frozen=True)
class Library:
    title: str
    checked: Literal["run", "read"]
    """Whether the tests run it, or its relations were read from its source."""
    source: str
    spellings: tuple[str, ...]
    """What users call it, and what they write before a name to say that it is from there."""
    note: str = ""
    classes: str = ""
    """What to know of its measures for classification."""


LIBRARIES = {
    "sklearn": Library(
        "scikit-learn",
        "run",
        "https://github.com/scikit-learn/scikit-learn",
        ("sklearn", "scikit-learn", "scikit_learn"),
    ),
    "lightgbm": Library(
        "LightGBM", "run", "https://github.com/microsoft/LightGBM", ("lightgbm", "lgb", "lgbm")
    ),
    "xgboost": Library("XGBoost", "run", "https://github.com/dmlc/xgboost", ("xgboost", "xgb")),
    "pytorch": Library(
        "PyTorch",
        "read",
        "https://github.com/pytorch/pytorch",
        ("pytorch", "torch", "nn", "f"),
        "The prediction comes first, then the truth.",
    ),
    "keras": Library(
        "Keras", "read", "https://github.com/keras-team/keras", ("keras", "tensorflow", "tf")
    ),
    "mlj": Library(
        "MLJ",
        "read",
        "https://github.com/JuliaAI/StatisticalMeasures.jl",
        ("mlj", "mlj.jl", "statisticalmeasures", "statisticalmeasures.jl"),
        "The prediction comes first, then the truth.",
        "The second level is the positive class.",
    ),
    "lossfunctions": Library(
        "LossFunctions.jl",
        "read",
        "https://github.com/JuliaML/LossFunctions.jl",
        ("lossfunctions", "lossfunctions.jl"),
        "The prediction comes first, then the truth.",
    ),
    "yardstick": Library(
        "yardstick",
        "read",
        "https://github.com/tidymodels/yardstick",
        ("yardstick", "tidymodels"),
        classes="The first level is the positive class, and with more than two classes a binary "
        "metric becomes a macro average.",
    ),
}


def library_or_none(spelling: str) -> Library | None:
    word = spelling.strip().casefold()
    return next((library for library in LIBRARIES.values() if word in library.spellings), None)


def find_library(spelling: object) -> Library:
    library = library_or_none(spelling) if isinstance(spelling, str) else None
    if library is None:
        raise InputError(f"Unknown library {spelling!r}. Choose from {', '.join(LIBRARIES)}.")
    return library
