"""Reads the files in tests/sql, whose format is in the README there."""

import math
import re
from dataclasses import dataclass, field

from harness import column_of

LITERALS = {"__builtins__": {}, "NULL": None, "true": True, "false": False, "nan": math.nan, "inf": math.inf}


@dataclass
class Case:
    place: str
    query: str
    ordered: bool = False
    names: list = None
    rows: list = None
    status: int = 0
    mentions: list = None


@dataclass
class Script:
    tables: dict = field(default_factory=dict)  # name: {column: array}
    views: str = ""
    cases: list = field(default_factory=list)


def _rows(lines):
    return [eval(f"({row},)", LITERALS) for line in lines for row in line.split(" | ")]


def _column(values, kind):
    item, _, length = kind.rstrip("]").partition("[")
    if not length:
        return column_of(values, str if kind == "string" else kind)
    items = [each for value in values for each in value or [None] * int(length)]
    return column_of(items, item).reshape(-1, int(length))


def _columns(declaration, lines):
    fields = [item.split() for item in declaration.split(",")]
    rows = _rows(lines)
    assert all(len(row) == len(fields) for row in rows), f"a row does not fit ({declaration})"
    return {name: _column([row[position] for row in rows], kind) for position, (name, kind) in enumerate(fields)}


def _case(place, lines):
    rule = next((number for number, line in enumerate(lines) if line.startswith("----")), None)
    assert rule is not None, f"{place}: the query has no line of ----"
    query, manner, expected = "\n".join(lines[:rule]), lines[rule].split()[1:], lines[rule + 1 :]
    if manner[:1] == ["error"]:
        return Case(place, query, status=int(manner[1]), mentions=expected)
    assert manner in ([], ["ordered"]), f"{place}: {lines[rule]}"
    names = expected.pop(0).removeprefix("names: ").split(", ") if "".join(expected).startswith("names: ") else None
    return Case(place, query, bool(manner), names, _rows(expected))


def read_script(path):
    script = Script()
    text = path.read_text(encoding="utf-8")
    for block in re.finditer(r"(?:^.+\n?)+", text, re.MULTILINE):
        lines = [line for line in block[0].splitlines() if not line.startswith("#")]
        if not lines:
            continue
        if table := re.fullmatch(r"table (\w+) \((.*)\)", lines[0]):
            script.tables[table[1]] = _columns(table[2], lines[1:])
        elif lines[0].startswith("CREATE VIEW") and not any(line.startswith("----") for line in lines):
            script.views += "\n".join(lines) + ";\n"
        else:
            line_number = text.count("\n", 0, block.start()) + 1
            script.cases.append(_case(f"{path.name}:{line_number}", lines))
    return script
