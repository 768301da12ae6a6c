"""Finding a predictions table's header, its separator and the role of each column."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from mdlverify.errors import InputError

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
HEADER_SEARCH_LINES = 200

_PANDAS_INDEX = re.compile(r"unnamed: \d+(\.\d+)?")
_LEADING_INDEX = {"", "index", "level_0", "id"}
_NUMERIC_LABEL = re.compile(r"([-+]?[01])([.,]0*)?(e[-+]?0+)?")
_WORD_LABELS = {"true": 1, "false": 0, "yes": 1, "no": 0}


@dataclass
class Header:
    line: int  # counted from 1
    separator: str
    names: list[str]
    label: int
    groups: list[int]
    models: list[int]
    index: list[int]  # row numbers, ignored
    unnamed: list[int]  # must be empty


def find_header(lines: Sequence[str], label: str, groups: Sequence[str] | None) -> Header:
    """The first line that names the label column, unless it is a title and the next line names it too."""
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip(" \r\n,;\t|")]
    if not filled:
        raise InputError("the file is empty")
    for (number, line), (_, following) in pairwise([*filled, (0, "")]):
        if (split := _split_at_header(line, label)) and not _is_header(following, label):
            return _roles(number, *split, label, groups)
    raise InputError(
        f"no header names a {label!r} column beside the models' columns (the first line is "
        f"{filled[0][1].strip()[:80]!r}); name the column with --label. An instance's file name ends in .json"
    )


def _split_at_header(line: str, label: str) -> tuple[str, list[str]] | None:
    for separator in SEPARATORS:
        names = [
            name.strip()
            for row in csv.reader([line], delimiter=separator, skipinitialspace=True)
            for name in row
        ]
        if sum(map(bool, names)) > 1 and _key(label) in map(_key, names):
            return separator, names
    return None


def _is_header(line: str, label: str) -> bool:
    """A data row can hold the label column's name too, as a group, but it also holds labels."""
    split = _split_at_header(line, label)
    return split is not None and not any(label_code(name) is not None for name in split[1])


def _key(name: str) -> str:
    return name.strip().casefold()


def _roles(line: int, separator: str, names: list[str], label: str, groups: Sequence[str] | None) -> Header:
    keys = list(map(_key, names))

    def column(name: str) -> int:
        if (count := keys.count(_key(name))) != 1:
            raise InputError(f"line {line}: {count or 'no'} columns are called {name!r}")
        return keys.index(_key(name))

    if not groups:
        groups = ["group"] if "group" in keys and _key(label) != "group" else []
    label_column, group_columns = column(label), list(dict.fromkeys(map(column, groups)))
    if label_column in group_columns:
        raise InputError(f"the column {label!r} cannot be both the label and a group")
    others = [c for c in range(len(names)) if c != label_column and c not in group_columns]
    leading = next(c for c in range(len(keys)) if keys[c] not in _LEADING_INDEX or c not in others)
    # A column called "group" is never a model, even when other columns give the groups.
    index = [c for c in others if c < leading or _PANDAS_INDEX.fullmatch(keys[c]) or keys[c] == "group"]
    unnamed = [c for c in others if c not in index and not keys[c]]
    models = [c for c in others if c not in index and keys[c]]
    if not models:
        raise InputError(f"line {line}: there is no column of a model's predictions")
    name, count = Counter(names[c] for c in models).most_common(1)[0]
    if count > 1:
        raise InputError(f"line {line}: the name {name!r} is repeated")
    return Header(line, separator, names, label_column, group_columns, models, index, unnamed)


def label_code(cell: str) -> int | None:
    """0, 1 or -1 for a cell that holds a label, however it is spelt."""
    text = _key(cell).replace("−", "-")
    if spelt := _NUMERIC_LABEL.fullmatch(text):
        return int(spelt[1])
    return _WORD_LABELS.get(text)
