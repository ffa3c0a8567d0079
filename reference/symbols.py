"""What the letters of a formula stand for."""

import re
import unicodedata

from lossary.catalog.lookup.entry import Entry
from lossary.catalog.lookup.loss_forms import form_of
from lossary.reference.provided import under

_LETTERS = {
    r"(?<!hat )(?<!hat\{)\by(?:_|\b)": "y the truth",
    r"\\hat ?\{?y": "ŷ the prediction",
    r"\bp_": "p the predicted probability",
    r"\bs_": "s the score",
    r"\bw_": "w a row's weight",
    r"= \+": "+ the positive class",
    r"= -": "− the negative class",
}
_NOTATION = {
    r"\b(?:TP|FP|FN|TN)(?!R)": "TP, FP, FN and TN add up the weights w in the confusion table.",
    r"\\bar": "A bar marks a weighted mean.",
    r"[a-z]\}_w|R\}_w": "A subscript w marks what is computed with the weights.",
    r"\[": "A bracket is 1 where its condition holds, and 0 elsewhere.",
}
_GREEK = ("alpha", "beta", "gamma", "delta", "epsilon", "tau", "sigma", "mu")
_MEAN = "As a measure it is the weighted mean over the rows, Σwℓ/Σw"


def symbols(entry: Entry) -> str:
    lists = [*under("SYMBOLS", entry.name), *under("SYMBOLS", entry.prediction)]
    own = [phrase for phrases in lists for phrase in phrases]
    own += _parameters(entry)
    if entry.kind == "loss" and entry.loss:
        row = f"The cost of one row with {form_of(entry.loss).letters}."
        mean = f"{_MEAN}, and reads means." if entry.loss.link == "log" else f"{_MEAN}."
        return " ".join(filter(None, [row, _sentence(own), mean]))
    taken = {phrase.split()[0] for phrase in own}
    common = [phrase for letter, phrase in _LETTERS.items() if re.search(letter, entry.formula)]
    sentences = [_sentence([*(each for each in common if each.split()[0] not in taken), *own])]
    sentences += [text for mark, text in _NOTATION.items() if re.search(mark, entry.formula)]
    return " ".join(filter(None, sentences))


def _parameters(entry: Entry) -> list[str]:
    """The parameters that the formula writes as a Greek letter, or as their own letter."""
    found = []
    for name in entry.parameters:
        if re.search(rf"\\(?:var)?{re.escape(name)}(?![a-z])", entry.formula) and name in _GREEK:
            found.append(f"{unicodedata.lookup(f'GREEK SMALL LETTER {name}')} the parameter {name}")
        elif len(name) == 1 and re.search(rf"\b{name}\b", entry.formula):
            found.append(f"{name} the parameter of that name")
    return found


def _sentence(phrases: list[str]) -> str:
    """From "y the truth" and "w a weight" to "Here y is the truth, w a weight."."""
    if not phrases:
        return ""
    letters = re.match(r"\S+( and \S+)?", phrases[0])
    assert letters is not None
    first = f"{letters[0]} {'are' if letters[1] else 'is'}{phrases[0][letters.end() :]}"
    return f"Here {', '.join([first, *phrases[1:]])}."
