"""The ways to say that two rows are near. Each form takes a generator and a Scene."""

import functools
import operator

import numpy as np

from .terms import DAY, DOUBLE, FLOATS, TIMES, WHOLE, Condition, Term, amount, below, call, euclidean, number, pick


def either_order(rng, scene):
    return pick(rng, scene.sides, scene.sides[::-1])


def reach(rng, distance):
    """A bound that some pair meets exactly, and that leaves each row a few partners or, rarely, most."""
    values = distance.values[np.abs(distance.values) < 1e12 if distance.kind in FLOATS else distance.values >= 0]
    if not values.size:
        return 1
    place = min(int(max(distance.values.shape) * pick(rng, 0, 0.3, 1, 1, 4, 15, 150) * rng.random()), values.size - 1)
    value = np.partition(values, place)[place]
    return float(f"{value:.2g}") if distance.kind in FLOATS and rng.random() < 0.3 else value


def within(rng, distance):
    radius = reach(rng, distance)
    if distance.kind == WHOLE and radius < 2**40 and rng.random() < 0.2:
        return below(rng, distance, number(float(radius) + 0.5))
    return below(rng, distance, amount(distance.kind, radius))


# Distances


def on_sky(rng, scene):
    name, values = pick(rng, ("sky", scene.angles), ("sky", scene.angles), ("earth", scene.metres))
    first, second = (f"{side.alias}.ra, {side.alias}.dec" for side in either_order(rng, scene))
    return Term(f"{name}_distance({first}, {second})", values, DOUBLE)


def in_space(rng, scene, box=None, sides=None):
    def array(side):
        items = f"[{', '.join(term.sql for term in side.position(scene.axes))}]"
        return pick(rng, f"{side.alias}.pos", items) if scene.axes > 1 else items  # one item is read as a number

    arrays = list(map(array, either_order(rng, scene)))
    values = euclidean(*(side.position(scene.axes) for side in scene.sides), sides)
    return Term(f"array_distance({', '.join([*arrays, box] if box else arrays)})", values, DOUBLE)


def in_box(rng, scene):
    cube, column = [scene.side] * scene.axes, pick(rng, *scene.sides)["side"]
    box, sides = pick(
        rng,
        (repr(scene.side), cube),
        (repr(scene.side), cube),
        (f"[{', '.join(number(side).sql for side in scene.box)}]", scene.box),
        (f"(SELECT side FROM '{scene.table('box')}')", cube),
        (f"(SELECT sides FROM '{scene.table('box')}')", scene.box),
        (column.sql, [column.values.astype("f8")] * scene.axes),
    )
    return in_space(rng, scene, box, sides)


def gaps_of(rng, scene):
    return list(map(operator.sub, *(side.position(scene.axes) for side in either_order(rng, scene))))


def squared_by_hand(rng, scene):
    power = pick(rng, None, "pow({}, 2)", "{} ** 2")
    squares = [call(power, np.square, gap) if power else gap * gap for gap in gaps_of(rng, scene)]
    return functools.reduce(operator.add, squares)


def by_hand(rng, scene):
    if scene.axes == 2 and rng.random() < 0.5:
        return call("hypot({}, {})", np.hypot, *gaps_of(rng, scene))
    return call("sqrt({})", np.sqrt, squared_by_hand(rng, scene))


def taxicab(rng, scene):
    return functools.reduce(operator.add, map(abs, gaps_of(rng, scene)))


def apart(rng, scene, axis="t"):
    """Labels stand in for values whose difference could overflow."""
    first, second = (side[axis if scene.adds[axis] else "id"] for side in either_order(rng, scene))
    return abs(first - second)


def scaled_on_sky(rng, scene):
    return on_sky(rng, scene) * number(3600)


def signed_labels(rng, scene):
    """Nothing that an index could search, and often negative."""
    return scene.a["v"] * scene.b["id"] - scene.b["v"] * scene.a["id"]


def ball_distance(rng, scene):
    return (on_sky if scene.family == "sky" else pick(rng, in_space, in_box, in_box, by_hand))(rng, scene)


# Conditions


def ball(rng, scene):
    distance = ball_distance(rng, scene)
    return below(rng, distance, number(pick(rng, 0, 200, 1e30))) if rng.random() < 0.1 else within(rng, distance)


def ball_of_each_row(rng, scene):
    first, second = (side["r"] for side in either_order(rng, scene))
    distance = ball_distance(rng, scene)
    if distance.sql.startswith("earth"):
        first, second = first * number(111195), second * number(111195)
    margin = number(float(reach(rng, distance)))
    return below(rng, distance, pick(rng, first, first, first + second, number(2) * first, first + margin))


def shell(rng, scene):
    distance = ball_distance(rng, scene)
    return distance.between(*(number(float(radius)) for radius in sorted(reach(rng, distance) for _ in range(2))))


def ball_in_arcseconds(rng, scene):
    return within(rng, scaled_on_sky(rng, scene))


def ball_of_squares(rng, scene):
    squares, radius = squared_by_hand(rng, scene), pick(rng, *scene.sides)["r"]
    return within(rng, squares) if rng.random() < 0.6 else below(rng, squares, radius * radius)


def cube(rng, scene):
    return functools.reduce(operator.and_, (within(rng, abs(gap)) for gap in gaps_of(rng, scene)))


def ball_and_window(rng, scene):
    return pick(rng, ball, ball_of_each_row)(rng, scene) & pick(rng, band, point_in_interval, one_edge)(rng, scene)


def band(rng, scene, axis="t"):
    if not scene.adds[axis]:
        return point_in_interval(rng, scene, axis)
    x, y = (side[axis] for side in either_order(rng, scene))
    gap = x - y
    reaches = [reach(rng, abs(gap)) for _ in range(2)]
    reaches[0] *= pick(rng, 1, 1, 1, -1)  # the band may lie to one side, or be empty
    least, most = amount(gap.kind, -reaches[0]), amount(gap.kind, reaches[1])
    days = gap.kind == WHOLE and x.kind in TIMES
    before, after = (amount(y.kind if days else gap.kind, each * (DAY if days else 1)) for each in reaches)
    spellings = (
        lambda: within(rng, abs(gap)),
        lambda: within(rng, abs(gap)),
        lambda: gap.between(least, most),
        lambda: below(rng, least, gap) & below(rng, gap, most),
        lambda: x.between(y - before, y + after),
        lambda: below(rng, y - before, x) & below(rng, x, y + after),
        lambda: below(rng, y, x + before) & below(rng, x - after, y),
        lambda: below(rng, y, x) & below(rng, gap, most),
        lambda: within(rng, abs(x - (y + after))),
    )
    return pick(rng, *spellings)()


def band_of_each_row(rng, scene, axis="t"):
    if not scene.adds[axis]:
        return overlap(rng, scene, axis)
    (x, x_width), (y, y_width) = ((side[axis], side.width(axis)) for side in either_order(rng, scene))
    spellings = [
        lambda: x.between(y - y_width, y + y_width),
        lambda: below(rng, y, x) & below(rng, x, y + y_width),
        lambda: below(rng, x, y + y_width) & below(rng, y, x + x_width),
    ]
    if ((x - y).kind in TIMES) == (x_width.kind in TIMES):
        spellings += [lambda: below(rng, abs(x - y), x_width), lambda: below(rng, abs(x - y), x_width + y_width)]
    return pick(rng, *spellings)()


def in_seconds(nanoseconds):
    return nanoseconds / 1e9


def band_in_seconds(rng, scene):
    """The difference of two times becomes a float, which rounds."""
    gap = operator.sub(*(side["t"] for side in either_order(rng, scene)))
    if gap.kind not in TIMES:
        return band(rng, scene)
    seconds = call("epoch({})", in_seconds, gap)
    width = call("({} / 1e9)", in_seconds, pick(rng, *scene.sides)["t_width"])
    return within(rng, abs(seconds)) if rng.random() < 0.5 else below(rng, abs(seconds), width)


def point_in_interval(rng, scene, axis="t"):
    first, second = either_order(rng, scene)
    point, low, high = first[axis], second[f"{axis}_lo"], second[f"{axis}_hi"]
    return point.between(low, high) if rng.random() < 0.3 else below(rng, low, point) & below(rng, point, high)


def overlap(rng, scene, axis="t"):
    first, second = ((side[f"{axis}_lo"], side[f"{axis}_hi"]) for side in either_order(rng, scene))
    return below(rng, first[0], second[1]) & below(rng, second[0], first[1])


def containment(rng, scene):
    outer, inner = either_order(rng, scene)
    return below(rng, outer["t_lo"], inner["t_lo"]) & below(rng, inner["t_hi"], outer["t_hi"])


def one_edge(rng, scene):
    return below(rng, *(side["t"] for side in either_order(rng, scene)))


def rectangle(rng, scene):
    forms = (band, band_of_each_row, point_in_interval, overlap)
    return pick(rng, *forms)(rng, scene, "t") & pick(rng, *forms)(rng, scene, "u")


BALLS = (ball, ball_of_each_row, ball, shell, ball_and_window)
CONDITIONS = {
    "sky": (*BALLS, ball_in_arcseconds),
    "space": (*BALLS, ball_of_squares, cube),
    "line": (band, band_of_each_row, point_in_interval, band_in_seconds, overlap, containment, rectangle, one_edge),
}
DISTANCES = {
    "sky": (on_sky, on_sky, on_sky, scaled_on_sky, apart),
    "space": (in_space, in_box, in_box, by_hand, squared_by_hand, taxicab),
    "line": (apart, apart, apart, signed_labels),
}


def equal_keys(rng, scene):
    """None, one or two conditions."""

    def equal(name):
        a, b = (side.along(side.columns[name]) for side in scene.sides)
        holds = (np.ma.getdata(a) == np.ma.getdata(b)) & ~np.ma.getmaskarray(a) & ~np.ma.getmaskarray(b)
        return Condition(" = ".join(f"{side.alias}.{name}" for side in either_order(rng, scene)), holds)

    return [equal(name) for name in pick(rng, "", "", "", "k", "k", "s", "ks")]


def other_terms(rng, scene):
    """None, or a condition that says nothing of where a partner lies."""
    a, b = scene.a["v"], scene.b["v"]
    terms = (
        Condition("a.v <> b.v", (a < b).holds | (a > b).holds),
        Condition("(a.v + b.v) % 3 = 1", (a + b).values % 3 == 1),
        Condition("(a.v < 2 OR b.v > 3)", (a.values < 2) | (b.values > 3)),
        a > number(1),
        b < number(4),
    )
    return [pick(rng, *terms)] if rng.random() < 0.4 else []
