"""Whole queries and `relmr match` commands, each with the rows that it must give."""

import functools
import operator
from dataclasses import dataclass

import numpy as np

from . import forms
from .terms import DOUBLE, TIMES, Term, amount, below, euclidean, pick

KINDS = ("INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")
MOST_LISTED_PAIRS = 10_000  # more are only counted


@dataclass
class Case:
    query: object  # SQL, or the arguments of a command
    rows: list
    must_be_near: bool  # it has to run as a join by nearness
    is_in_where: bool = False  # so that only the rewrites make it a join by nearness


def all_of(rng, conditions):
    return functools.reduce(operator.and_, (conditions[place] for place in rng.permutation(len(conditions))))


def matrix_of(scene, values):
    return np.broadcast_to(values, scene.sizes)


def choose(scene, candidates, scores, count):
    """For each row of a, the `count` candidates with the least scores. Ties go to the row of b that sorts first."""
    tie = scene.b.columns["tie"]
    order = np.lexsort((scene.b.columns["id"], np.ma.filled(tie, 0), np.ma.getmaskarray(tie)))
    scores = matrix_of(scene, scores)
    candidates = matrix_of(scene, candidates) & np.isfinite(scores)
    best = order[np.argsort(np.where(candidates, scores, np.inf)[:, order], axis=1, kind="stable")[:, :count]]
    chosen = np.zeros(scene.sizes, bool)
    np.put_along_axis(chosen, best, True, axis=1)
    return chosen & candidates


def joined(kind, pairs):
    """The positions of the joined rows in a and in b. That of a padded row is -1."""
    if kind in ("SEMI", "ANTI"):
        left = np.flatnonzero(pairs.any(axis=1) == (kind == "SEMI"))
        return left, np.full(len(left), -1)
    parts = [np.nonzero(pairs)]
    if kind in ("LEFT", "FULL"):
        parts.append(joined("ANTI", pairs))
    if kind in ("RIGHT", "FULL"):
        parts.append(joined("ANTI", pairs.T)[::-1])
    return tuple(map(np.concatenate, zip(*parts)))


def taken(column, places):
    return np.ma.concatenate([column, np.ma.masked_all(1, column.dtype)])[places]


def listed(columns):
    values = ([item.decode() if isinstance(item, bytes) else item for item in column.tolist()] for column in columns)
    return list(zip(*values))


def grouped(key, summed):
    """The rows of `key, count(*), sum(summed)`."""
    keys, groups = np.unique(key.astype("i8").filled(-1), return_inverse=True)
    counts, known, sums = (np.bincount(groups, each) for each in (None, ~summed.mask, summed.filled(0)))
    rows = zip(keys.tolist(), counts.tolist(), known.tolist(), sums.tolist())
    return [(None if each < 0 else each, count, int(total) if some else None) for each, count, some, total in rows]


def is_worth_searching(scene, pairs):
    return min(scene.sizes) > 1 and bool(pairs.any())


def finish(rng, scene, kind, source, pairs, where=None):
    """Selects from the join, or groups it. `where` is what the join itself has there."""
    pairs = matrix_of(scene, pairs)
    places = dict(zip("ab", joined(kind, pairs)))
    aliases = "a" if kind in ("SEMI", "ANTI") else "ab"

    def column(name):
        alias, name = name.split(".")
        values = taken(getattr(scene, alias).columns[name], places[alias])
        return np.ma.masked_array(values, np.ma.getmaskarray(values))

    filters = [where] if where else []
    if rng.random() < 0.2:
        alias = pick(rng, *aliases)
        sql, default = pick(rng, (f"{alias}.v > 1", False), (f"coalesce({alias}.v, 9) > 1", True))
        kept = (column(f"{alias}.v") > 1).filled(default)
        places = {alias: each[kept] for alias, each in places.items()}
        filters.append(sql)
    source += f" WHERE {' AND '.join(filters)}" if filters else ""
    if len(places["a"]) <= MOST_LISTED_PAIRS and rng.random() < 0.6:
        names = [f"{alias}.{name}" for alias in aliases for name in ("id", *pick(rng, "", "", "s", "kv"))]
        query, rows = f"SELECT {', '.join(names)} FROM {source}", listed(map(column, names))
    elif rng.random() < 0.85:
        key, summed = f"{pick(rng, *aliases)}.{pick(rng, 'id', 'id', 'k', 'k', 'v')}", f"{pick(rng, *aliases)}.id"
        query = f"SELECT {key}, count(*), sum({summed}) FROM {source} GROUP BY 1"
        rows = grouped(column(key), column(summed))
    else:
        query, rows = f"SELECT count(*) FROM {source}", [(len(places["a"]),)]
    return Case(query, rows, is_worth_searching(scene, pairs), where is not None)


def tables(scene):
    return (f"'{scene.table(alias)}' {alias}" for alias in "ab")


def all_partners(rng, scene, form):
    near, keys = form(rng, scene), forms.equal_keys(rng, scene)
    condition = all_of(rng, [near, *keys, *forms.other_terms(rng, scene)])
    kind, (a, b) = pick(rng, "INNER", *KINDS), tables(scene)
    source, where = f"{a} {kind} JOIN {b} ON {condition.sql}", None
    if kind == "INNER" and rng.random() < 0.5:
        source, where = pick(rng, f"{a}, {b}", f"{b} CROSS JOIN {a}"), condition.sql
    elif kind in ("SEMI", "ANTI") and rng.random() < 0.5:
        source, where = a, f"{'NOT ' * (kind == 'ANTI')}EXISTS (SELECT 1 FROM {b} WHERE {condition.sql})"
    case = finish(rng, scene, kind, source, condition.holds, where)
    case.must_be_near &= not (keys and form is forms.one_edge)  # a hash join does as well
    return case


def nearest(rng, scene, form):
    distance, count = form(rng, scene), pick(rng, 1, 1, 1, 1, 2, 3, 10, 70, 2000)
    terms = [*forms.equal_keys(rng, scene), *forms.other_terms(rng, scene)]
    bound = rng.random()
    if bound < 0.3 and form is not forms.signed_labels:
        terms.append(forms.within(rng, distance))
    elif bound < 0.5:
        terms.append(pick(rng, *forms.CONDITIONS[scene.family])(rng, scene))
    condition = all_of(rng, terms) if terms else None
    kind, (a, b) = pick(rng, "INNER", "LEFT", "INNER", "LEFT", *KINDS), tables(scene)
    measure, sign = pick(rng, *[("DISTANCE", 1)] * 9, ("SIMILARITY", -1))
    source = f"{a} {kind} JOIN {b} NEAREST {count} BY {measure} {distance.sql}"
    source += f" ON {condition.sql}" if condition else ""
    pairs = choose(scene, condition.holds if condition else True, sign * distance.values, count)
    return finish(rng, scene, kind, source, pairs)


def as_of(rng, scene):
    sign = pick(rng, 1, -1)
    early, late = (side["t"] for side in scene.sides[::-sign])
    keys = forms.equal_keys(rng, scene)
    terms = [below(rng, early, late), *keys, *forms.other_terms(rng, scene)]
    if scene.adds["t"] and rng.random() < 0.5:
        gap = pick(rng, late - early, abs(early - late))
        terms.append(below(rng, gap, amount(gap.kind, forms.reach(rng, abs(gap)))))
    if scene.family != "line" and rng.random() < 0.3:
        terms.append(forms.within(rng, forms.ball_distance(rng, scene)))
    condition = all_of(rng, terms)
    kind, (a, b) = pick(rng, "INNER", "LEFT", "INNER", "LEFT", *KINDS), tables(scene)
    ranks = np.unique(scene.b["t"].values, return_inverse=True)[1].reshape(1, -1)
    pairs = choose(scene, condition.holds, -sign * ranks, 1)
    case = finish(rng, scene, kind, f"{a} ASOF {kind} JOIN {b} ON {condition.sql}", pairs)
    case.must_be_near &= not (keys and kind in ("SEMI", "ANTI"))  # these need no choice, so a hash join does as well
    return case


def makers(family):
    """Functions of a generator and a Scene, which give a Case of each form."""
    return [
        *(functools.partial(all_partners, form=form) for form in forms.CONDITIONS[family]),
        *(functools.partial(nearest, form=form) for form in forms.DISTANCES[family]),
        *[as_of] * (5 if family == "line" else 1),
    ]


def match_position(rng, scene):
    """The options that name the position, the distance, and the unit of --within. None if the scene has no such."""
    if scene.family == "sky":
        values, unit = pick(rng, (scene.angles, "deg"), (scene.metres, "m"))
        return ["--sky", "ra,dec"], Term("", values, DOUBLE), unit
    if scene.family == "space":
        columns = ",".join(f"x{axis}" for axis in range(scene.axes)) if 1 < scene.axes <= 3 else "pos"
        box = pick(rng, [], ["--box", scene.side])
        if scene.axes == 1 and not box:
            return ["--position", "pos"], abs(scene.a["x0"] - scene.b["x0"]), ""
        sides = [scene.side] * scene.axes if box else None
        values = euclidean(*(side.position(scene.axes) for side in scene.sides), sides)
        return ["--position", pick(rng, "pos", columns, f"pos={columns}"), *box], Term("", values, DOUBLE), ""
    if not scene.adds["t"]:
        return None
    distance = abs(scene.a["t"] - scene.b["t"])
    unit = "ns" if distance.kind in TIMES else "d" if scene.a["t"].kind in TIMES else ""
    return ["--position", "t"], distance, unit


def match(rng, scene):
    """Its rows have the ids, and for one with pairs the distance if that is a plain number."""
    position = match_position(rng, scene)
    if not position:
        return None
    options, distance, unit = position
    kind, count = pick(rng, *KINDS), pick(rng, None, None, 1, 3)
    candidates = np.ones(scene.sizes, bool)
    if unit == "m" or rng.random() < 0.7:
        radius = forms.reach(rng, distance)
        bound = amount(distance.kind, radius)
        candidates &= (distance <= bound).holds
        options += ["--within", f"{int(radius) if unit == 'ns' else bound.sql}{unit}"]
    if count:
        options += ["--nearest", count]
    keys = forms.equal_keys(rng, scene)
    for key in keys:
        candidates &= key.holds
    if keys:
        options += ["--on", ",".join(key.sql[-1] for key in keys)]
    chooses = count or "--within" not in options
    pairs = choose(scene, candidates, distance.values, count or 1) if chooses else candidates
    places = joined(kind, pairs)
    names = ["id"] if kind in ("SEMI", "ANTI") else ["id", "id_2", "distance"][: 2 if unit in ("ns", "d") else 3]
    columns = [taken(side.columns["id"], each) for side, each in zip(scene.sides, places)]
    padded = np.pad(matrix_of(scene, distance.values), (0, 1))[places]
    columns.append(np.ma.masked_array(padded.astype("f8"), np.minimum(*places) < 0))
    command = ["match", scene.table("a"), scene.table("b"), *options, "--kind", kind.lower()]
    return Case(
        [*command, "--columns", ",".join(names)], listed(columns[: len(names)]), is_worth_searching(scene, pairs)
    )
