"""``--require "auc>=0.9"``: conditions on the results, for a pipeline's checks."""

import math
import operator
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from lossary.adapters.display.tables import plain
from lossary.catalog.measures.measure import PARTS
from lossary.catalog.registry.specs import resolve
from lossary.evaluation.tables.table import OF_DIFFERENCE, OWN_LIMITS
from lossary.losses.errors import InputError

_SIGNS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_FORM = re.compile(
    rf"\s*(?P<spec>.+?)(\.(?P<field>value|low|high|{'|'.join(OF_DIFFERENCE + OWN_LIMITS)}))?"
    r"\s*(?P<sign>[<>]=?)(?P<bound>[^<>]+)"
)
_FAILURES_SHOWN = 10


class Requirement(NamedTuple):
    text: str
    spec: str
    field: str
    sign: str
    bound: float

    def check_field(self, ci: bool, compared: bool, needs: str) -> None:
        """`needs` names the flags for a comparison, whose difference always has an interval."""
        if self.field in OF_DIFFERENCE + OWN_LIMITS and not compared:
            raise InputError(f"--require {self.text!r} needs {needs}.")
        if not ci and self.field in (OWN_LIMITS if compared else ("low", "high")):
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


def with_required(measure: Sequence[str], required: Sequence[Requirement]) -> list[str]:
    """The measures asked for, and those that only a requirement names."""
    asked = list(measure)
    for each in required:
        if resolve(each.spec) not in map(resolve, asked):
            asked.append(each.spec)
    return asked


class Gate:
    """The requirements, checked against lines of results. `by` names the columns of groups."""

    def __init__(
        self,
        required: Sequence[Requirement],
        lines: Sequence[Mapping[str, Any]],
        asked: Sequence[str],
        by: Sequence[str] = (),
    ) -> None:
        self._verdicts = [(each.text, _failures(each, lines, asked, by)) for each in required]

    def notes(self) -> list[str]:
        return [f"Met: {text}." for text, failures in self._verdicts if not failures]

    def facts(self) -> dict[str, Any]:
        """For the top level of the JSON."""
        met = [{"require": text, "met": not failures} for text, failures in self._verdicts]
        return {"requirements": met} if met else {}

    def exit_code(self) -> int:
        """1 if any is not met, after saying which on standard error; else 0."""
        sys.stdout.flush()
        failures = [message for _, messages in self._verdicts for message in messages]
        for message in failures[:_FAILURES_SHOWN]:
            print("failed:", plain(message), file=sys.stderr)
        if len(failures) > _FAILURES_SHOWN:
            print(f"failed: and {len(failures) - _FAILURES_SHOWN:,} more.", file=sys.stderr)
        return 1 if failures else 0


def _failures(
    required: Requirement,
    lines: Sequence[Mapping[str, Any]],
    asked: Sequence[str],
    by: Sequence[str],
) -> list[str]:
    key = next(spec for spec in asked if resolve(spec) == resolve(required.spec))
    messages = []
    for line in lines:
        if line["measure"] == key and not required.holds(line):
            names = dict.fromkeys((*by, *PARTS))
            where = "".join(f", {name} {line[name]!r}" for name in names if name in line)
            bound = f" ± {line['error_bound']:.3g}" if "error_bound" in line else ""
            messages.append(f"{required.text}{where}: it is {line[required.field]}{bound}.")
    return messages
