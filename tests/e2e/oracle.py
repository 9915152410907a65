"""The relational operators in plain Python, whose numbers compare exactly at any size.

A relation is a harness.Table. SQLite would not do: it has no uint64, no NaN and no INTERSECT ALL.
"""

import operator
from collections import Counter, defaultdict
from functools import reduce

from harness import Table, canonical


def project(table, names):
    positions = [table.names.index(name) for name in names]
    return Table(list(names), [tuple(row[i] for i in positions) for row in table.rows], {})


def select(table, predicate):
    """`predicate` takes a row as a dict, and gives True, False or None."""
    return Table(table.names, [row for row in table.rows if predicate(dict(zip(table.names, row)))], {})


def distinct(table):
    return Table(table.names, list(set(canonical(table.rows))), {})


def _bags(tables):
    return [Counter(canonical(project(table, tables[0].names).rows)) for table in tables]


def set_operation(verb, tables, keep_duplicates):
    combine = {"union": operator.add, "intersect": operator.and_, "difference": operator.sub}[verb]
    if not keep_duplicates:
        tables = [distinct(table) for table in tables]
    bag = reduce(combine, _bags(tables))
    return Table(tables[0].names, list(bag.elements() if keep_duplicates else bag), {})


def provenance(tables):
    bags = _bags(tables)
    rows = [(*row, ",".join(str(i) for i, bag in enumerate(bags, 1) if row in bag)) for row in set().union(*bags)]
    return Table([*tables[0].names, "sources"], rows, {})


def _split(table, keys):
    """The names of the other columns, and each row as (key, others)."""
    others = [name for name in table.names if name not in keys]
    rows = canonical(project(table, [*keys, *others]).rows)
    return others, [(row[: len(keys)], row[len(keys) :]) for row in rows]


def join(left, right, left_keys, right_keys, kind, right_position):
    left_names, left_rows = _split(left, left_keys)
    right_names, right_rows = _split(right, right_keys)
    names = [*left_keys, *left_names]
    partners = defaultdict(list)
    for key, others in right_rows:
        if None not in key:
            partners[key].append(others)
    if kind in ("semi", "anti"):
        return Table(names, [key + rest for key, rest in left_rows if (key in partners) == (kind == "semi")], {})

    for name in right_names:
        while name in names:
            name += f"_{right_position}"
        names.append(name)
    unmatched = [(None,) * len(right_names)] if kind in ("left", "full") else []
    rows = [key + rest + partner for key, rest in left_rows for partner in partners.get(key, unmatched)]
    if kind in ("right", "full"):
        matched = {key for key, _ in left_rows if key in partners}
        rows += [key + (None,) * len(left_names) + rest for key, rest in right_rows if key not in matched]
    return Table(names, rows, {})
