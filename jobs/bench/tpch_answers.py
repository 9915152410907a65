"""DuckDB's answers, and the comparison with them.

DuckDB holds money as decimals, so its sums are exact, even where a query tests two of them for equality. Its answer is
taken without the limit on rows. Rows that tie in ORDER BY may come in any order, and at the limit any of them may be
kept. So an answer is right if each of its rows is a different row of DuckDB's, and has the same sort keys as DuckDB's
row in that place.
"""

from __future__ import annotations

import csv
import math
import re
import time
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb

from measure import BenchError
from tpch_kit import Query

TOLERANCE = 1e-12  # relative; the cents of a price have no exact float64


@dataclass(frozen=True)
class Answer:
    names: list[str]
    rows: list[tuple[Any, ...]]
    sort_keys: list[int]


def run_duckdb(tables: Path, query: Query, threads: int, limited: bool) -> tuple[Answer, float]:
    """Also gives the seconds that the statements took, in a new database that has a view of each Parquet file."""
    with duckdb.connect(config={"threads": threads}) as connection:
        for file in tables.glob("*.parquet"):
            connection.read_parquet(str(file)).create_view(file.stem)
        statements = duckdb.extract_statements(re.sub(r"(day) \(\d\)", r"\1", query.statements))
        start = time.perf_counter()
        for statement in statements:
            text = statement.query.strip().removesuffix(";")
            if statement.type != duckdb.StatementType.SELECT:
                connection.execute(text.replace("create view", "create temporary view"))
                continue
            result = connection.execute(f"{text} LIMIT {query.rows}" if limited and query.rows >= 0 else text)
            names, rows = [column[0] for column in result.description], result.fetchall()
            keys = text.partition("order by")[2].split(",")
        seconds = time.perf_counter() - start
    return Answer(names, rows, [names.index(key.split()[0]) for key in keys if key]), seconds


def is_real(value: object) -> bool:
    return isinstance(value, (float, Decimal))


def matches(text: str, value: Any) -> bool:
    if is_real(value):
        return text != "" and math.isclose(float(text), value, rel_tol=TOLERANCE)
    return text == ("" if value is None else str(value))


def check(file: Path, answer: Answer, limit: int) -> None:
    """Raises a BenchError at the first difference between a CSV file and the answer."""
    with file.open(newline="") as source:
        names, *rows = (row or [""] for row in csv.reader(source))
    wanted = len(answer.rows) if limit < 0 else min(limit, len(answer.rows))
    if (len(rows), len(names)) != (wanted, len(answer.names)):
        raise BenchError(f"it has {len(rows)} rows of {len(names)} columns, not {wanted} of {len(answer.names)}")
    exact = [i for i in range(len(names)) if not any(is_real(row[i]) or row[i] is None for row in answer.rows)]
    unused = defaultdict(list)
    for row in answer.rows:
        unused[tuple(str(row[i]) for i in exact)].append(row)
    for place, (found, expected) in enumerate(zip(rows, answer.rows), 1):
        candidates = unused[tuple(found[i] for i in exact)]
        partner = next((row for row in candidates if all(map(matches, found, row))), None)
        if partner is None or not all(matches(found[i], expected[i]) for i in answer.sort_keys):
            raise BenchError(f"row {place} is {found}, where DuckDB has {[str(value) for value in expected]}")
        candidates.remove(partner)
