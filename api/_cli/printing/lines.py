"""What a command prints, in any format."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from lossary._cli.arguments.requirements import Gate
from lossary._cli.printing.output import Format, print_rows

Line = dict[str, Any]


class Lines(NamedTuple):
    records: list[Line]
    """For JSON and CSV."""
    facts: dict[str, Any]
    """For the top level of the JSON."""
    printed: Iterable[Line]
    """For the table. They may be made only as they are read."""
    title: str
    notes: list[str]
    gated: list[Line]
    """What --require is checked against."""
    by: tuple[str, ...] = ()

    def print(self, format: Format, gate: Gate, out: Path | None) -> None:
        if format == "table":
            print_rows(
                [*self.printed], title=self.title, notes=[*self.notes, *gate.notes()], out=out
            )
        else:
            print_rows(self.records, format, extra=self.facts | gate.facts(), out=out)


def difference_note(first: str, second: str, own_limits: bool) -> str:
    own = " value_low to against_high are each value's own limits." * own_limits
    return (
        f"The difference is {first} minus {second}; low, high and p_value are those of the "
        f"difference.{own}"
    )
