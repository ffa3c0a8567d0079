"""Which foreign names may be scored as they are."""

from lossary.catalog.registry.elsewhere.foreign import grouped
from lossary.catalog.registry.elsewhere.table import TWINS, meanings, reported
from lossary.losses.errors import InputError, warn


def exact_spec(name: str) -> str | None:
    """Our spec for a foreign name that means exactly that wherever it occurs; None if unknown.

    `name` may carry their arguments. A name that needs a conversion raises an `InputError` that
    gives it. Weights and the positive class always follow our rules.

    >>> exact_spec("mean_pinball_loss(alpha=0.9)")
    'QuantileLoss(tau=0.9)'
    """
    rows = reported(meanings(name))
    if not rows:
        return None
    specs = {TWINS.get(row.spec, row.spec) for row in rows}
    if len(specs) == 1 and all(row._unconverted for row in rows):
        if (row := rows[0]).warns_with in row.arguments:
            warn(f'{row}. {row.note} Ask for "{row.spec}" to score without this warning.')
        return rows[0].spec
    lines = [" ".join([f"  {line}.", *row.remarks]) for line, row in grouped(rows)]
    ours = " or ".join(dict.fromkeys(f'"{row.spec}"' for row in rows))
    raise InputError(
        "\n".join(
            [
                f"{name!r} is a name from elsewhere that is not exactly one of our measures:",
                *lines,
                f"Ask for {ours}, and convert as shown.",
            ]
        )
    )
