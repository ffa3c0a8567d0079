"""``--require "auc>=0.9"``: conditions on the results, for a pipeline's checks."""

import math
import operator
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from lossary.losses.errors import InputError

_SIGNS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_FORM = re.compile(
    r"\s*(?P<spec>.+?)(\.(?P<field>value|low|high|against|difference|p_value))?"
    r"\s*(?P<sign>[<>]=?)(?P<bound>[^<>]+)"
)


class Requirement(NamedTuple):
    text: str
    spec: str
    field: str
    sign: str
    bound: float

    def check_field(self, intervals: bool, compared: bool) -> None:
        if self.field in ("against", "difference", "p_value") and not compared:
            raise InputError(f"--require {self.text!r} needs --against.")
        if self.field in ("low", "high") and not intervals:
            raise InputError(f"--require {self.text!r} needs --ci.")

    def holds(self, line: Mapping[str, Any]) -> bool:
        """Never for NaN. A binned value must hold wherever the exact one may lie."""
        value, slack = line[self.field], line.get("error_bound") or 0
        return all(_SIGNS[self.sign](value + off, self.bound) for off in (-slack, slack))


def requirement(text: str) -> Requirement:
    found = _FORM.fullmatch(text)
    try:
        bound = float(found["bound"]) if found else math.nan
    except ValueError:
        bound = math.nan
    if not found or math.isnan(bound):
        raise InputError(
            "--require takes a measure, one of >= <= > <, and a number, in quotes so that the "
            f'shell leaves it alone: "auc>=0.9". It got {text!r}.'
        )
    return Requirement(text, found["spec"], found["field"] or "value", found["sign"], bound)
