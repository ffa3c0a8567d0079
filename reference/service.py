"""The JSON files that make any static host a lookup service."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lossary.catalog.lookup.entry import Entry
from lossary.catalog.registry.elsewhere.table import TWINS, foreign_names, our_names, spelled


def service_files(entries: Sequence[Entry]) -> dict[str, str]:
    records = [entry.to_dict() for entry in entries]
    documents: dict[str, dict[str, Any]] = {
        "api/measures.json": {"measures": records},
        "api/aliases.json": {"aliases": aliases(entries)},
        **{f"api/measures/{record['name']}.json": {"measure": record} for record in records},
    }
    return {
        "api/schema.json": Path(__file__).with_name("schema.json").read_text(encoding="utf-8"),
        **{
            path: json.dumps({"format": 1, **document}, allow_nan=False)
            for path, document in documents.items()
        },
    }


def aliases(entries: Sequence[Entry]) -> dict[str, list[str]]:
    """The entries that each name leads to, by the name in lower case: ours first, then others'."""
    found: dict[str, list[str]] = {}
    for entry in entries:
        if entry.chinese:
            found.setdefault(entry.chinese.lower(), []).append(entry.name)
    translated = {entry.name for entry in entries if entry.elsewhere}  # not a user's namesake
    for row in foreign_names():
        if names := [each for each in our_names(spelled(row.foreign)) if each in translated]:
            found[row.foreign.lower()] = names
    ours = {alias.lower(): entry.name for entry in entries for alias in entry.aliases}
    ours |= {entry.name.lower(): entry.name for entry in entries}
    for key, name in ours.items():
        others = (
            each for each in found.get(key, ()) if TWINS.get(each, each) != TWINS.get(name, name)
        )
        found[key] = [name, *others] if name in translated else [name]
    return dict(sorted(found.items()))
