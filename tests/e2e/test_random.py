"""Random tables through every verb, on several rank counts and under hostile settings, against oracle.py.

RELMR_TEST_SEED chooses other cases than the usual ones.
"""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import oracle
from harness import HOSTILE_SETTINGS, RANK_COUNTS, RelmrTest, Table, read_result, set_options
from random_tables import SCALAR_KINDS, UNITABLE_KINDS, Domain, condition

SEED = os.environ.get("RELMR_TEST_SEED", "1")
LARGE_ROWS = 9000  # several batches on each of two ranks
JOIN_METHODS = [setting for setting in HOSTILE_SETTINGS if setting.startswith("join=")]
OTHER_SETTINGS = [setting for setting in HOSTILE_SETTINGS if setting not in JOIN_METHODS]
# Only a hashed join has heavy keys, and only a bucket of several batches makes several blocks.
FORCED = ["spill=always", "skew=always", "sieve=always", "order=always", "early=always", "work_bytes=1K"]
LAUNCHES_AT_ONCE = 4  # starting MPI is mostly waiting


@dataclass
class Query:
    args: list
    expected: Table
    kept_types: dict  # the stored types of the columns that pass through
    ordered: bool = False


@dataclass
class Case:
    rng: random.Random
    name: str
    size: str  # "small", "large", "tiny" (fewer rows than ranks), "first empty" or "second empty"

    def rows(self, position):
        if (self.size, position) in (("first empty", 1), ("second empty", 2)):
            return 0
        low, high = {"tiny": (0, 2), "large": (LARGE_ROWS // 2, LARGE_ROWS)}.get(self.size, (10, 60))
        return self.rng.randint(low, high)

    def domain(self, kind, wide=False):
        return Domain(self.rng, kind, LARGE_ROWS // 2 if wide and self.size == "large" else 2)

    def domains(self, names, kinds):
        """A domain for each name. In a large case the first has many values, as a real key has."""
        first_kinds = [kind for kind in kinds if kind not in ("bool", "array")]
        return {
            name: self.domain(self.rng.choice(kinds if i else first_kinds), wide=i == 0) for i, name in enumerate(names)
        }

    def chance(self, probability):
        return self.rng.random() < probability


class RandomTables(RelmrTest):
    def run_cases(self, draw_query, *arguments, join_methods=()):
        """Small tables at every rank count, between them under every setting; then the other sizes."""
        rng = random.Random(f"{SEED} {self._testMethodName}")
        plans = [(ranks, [], "small") for ranks in rng.sample(RANK_COUNTS, len(RANK_COUNTS))]
        for group in (OTHER_SETTINGS, join_methods):
            for i, setting in enumerate(rng.sample(group, len(group))):
                plans[1 + i % (len(plans) - 1)][1].append(setting)
        plans += [(rng.choice((3, 7)), [], "tiny"), (None, [], "first empty"), (None, [], "second empty")]
        for method in join_methods or [None]:
            settings = rng.choice(([], ["bucket_bytes=256", "round_bytes=8K"]))
            plans.append((rng.choice((2, 3)), settings + ([method] if method else []), "large"))
        if join_methods:
            plans += [(rng.choice((2, 3)), ["join=hash", setting], "large") for setting in FORCED[1:]]
            plans.append((3, ["join=hash", *FORCED], "large"))
        else:
            plans[-1][1].extend(FORCED * rng.randrange(2))

        with ThreadPoolExecutor(LAUNCHES_AT_ONCE) as pool:
            launches = []
            for number, (ranks, settings, size) in enumerate(plans):
                for attempt in range(5):  # an empty result shows little, so draw again
                    query = draw_query(Case(rng, f"case{number}-{attempt}", size), *arguments)
                    if query.expected.rows or size not in ("small", "large"):
                        break
                launches.append((query, pool.submit(self.answer, number, [*query.args, *set_options(settings)], ranks)))
        for (ranks, settings, size), (query, launch) in zip(plans, launches):
            with self.subTest(seed=SEED, ranks=ranks, settings=settings, size=size, args=query.args):
                self.check(query, read_result(launch.result()))

    def answer(self, number, args, ranks):
        """The file of the result. Launchers that run at once must not share a temporary folder."""
        folder = self.folder / str(number)
        folder.mkdir()
        self.succeed(*args, "-o", folder / "result.h5", ranks=ranks, env={"TMPDIR": str(folder)})
        return folder / "result.h5"

    def check(self, query, result):
        self.assertEqual(result.names, query.expected.names)
        self.assert_rows(result, query.expected.rows, query.ordered)
        for name, dtype in query.kept_types.items():
            if name in result.names and dtype.kind != "S":
                self.assertEqual(result.dtypes[name].newbyteorder("="), dtype.newbyteorder("="), name)

    def draw_table(self, case, position, domains, shuffle=False):
        """Writes a random table, and returns its reference and its content."""
        names = case.rng.sample(list(domains), len(domains)) if shuffle else list(domains)
        rows = case.rows(position)
        drawn = {name: domains[name].draw(case.rng, rows) for name in names}
        layout = {"compression": "gzip", "shuffle": True} if rows and case.chance(0.3) else {}
        reference = self.table(f"{case.name}.{position}.h5", {name: drawn[name][0] for name in names}, **layout)
        dtypes = {name: drawn[name][0].dtype for name in names}
        return reference, Table(names, list(zip(*(drawn[name][1] for name in names))), dtypes)

    def narrow(self, case, tables, domains, where=0.4, columns=0.3):
        """Perhaps adds --where and --columns. Returns the options, and `tables` as they are after them."""
        options = []
        if case.chance(where):
            text, predicate = condition(case.rng, {name: domain.kind for name, domain in domains.items()})
            options += ["--where", text]
            tables = [oracle.select(table, predicate) for table in tables]
        if case.chance(columns):
            names = case.rng.sample(tables[0].names, case.rng.randint(1, len(tables[0].names)))
            options += ["--columns", ",".join(names)]
            tables = [oracle.project(table, names) for table in tables]
        return options, tables

    def draw_scan(self, case, verb, *flags):
        domains = case.domains("abcd"[: case.rng.randint(1, 4)], (*SCALAR_KINDS, "array"))
        reference, table = self.draw_table(case, 1, domains)
        where, columns = 1 if verb == "select" else 0.4, 1 if verb == "project" else 0.3
        options, (expected,) = self.narrow(case, [table], domains, where, columns)
        is_set = "--distinct" in flags or (verb == "project" and "--all" not in flags)
        expected = oracle.distinct(expected) if is_set else expected
        ordered = verb != "project" and not is_set
        return Query([verb, reference, *flags, *options], expected, table.dtypes, ordered)

    def draw_set_operation(self, case, verb, *flags):
        kinds = UNITABLE_KINDS if verb == "union" else SCALAR_KINDS
        domains = case.domains("abc"[: case.rng.randint(1, 3)], (*kinds, "array"))
        count = case.rng.choice((2, 2, 3, 4))
        references, tables = zip(*(self.draw_table(case, i + 1, domains, shuffle=i > 0) for i in range(count)))
        options, inputs = self.narrow(case, tables, domains)
        if "--provenance" in flags:
            expected = oracle.provenance(inputs)
        else:
            expected = oracle.set_operation(verb, inputs, "--all" in flags)
        dtypes = {} if verb == "union" else tables[0].dtypes
        return Query([verb, *references, *flags, *options], expected, dtypes)

    def draw_join(self, case, kind):
        keys = ["k1", "k2", "k3"][: case.rng.choice((1, 1, 2, 3))]
        domains = case.domains(keys, UNITABLE_KINDS if kind in ("right", "full") else SCALAR_KINDS)
        style = case.rng.choice(("natural", "on", "renamed"))
        count = 2 if style == "renamed" else case.rng.choice((2, 2, 3))
        right_keys = [f"r{key}" for key in keys] if style == "renamed" else keys
        references, expected, dtypes = [], None, {}
        for position in range(1, count + 1):
            # Without --on a common name is a key. With it, the name v is taken, and gets a suffix.
            names = [f"p{position}", f"q{position}" if style == "natural" else "v"][: case.rng.randint(0, 2)]
            payload = {name: case.domain(case.rng.choice((*SCALAR_KINDS, "array"))) for name in names}
            own_keys = dict(zip(right_keys if position > 1 else keys, (domains[key] for key in keys)))
            reference, table = self.draw_table(case, position, {**own_keys, **payload}, shuffle=position > 1)
            references.append(reference)
            expected = oracle.join(expected, table, keys, right_keys, kind, position) if expected else table
            domains = {**payload, **domains}
            dtypes = {**{name: table.dtypes[name] for name in payload}, **dtypes}

        on = ",".join(left if left == right else f"{left}={right}" for left, right in zip(keys, right_keys))
        visible = {name: domains[name] for name in expected.names if name in domains}
        options, (expected,) = self.narrow(case, [expected], visible)
        if style != "natural":
            options += ["--on", on]
        if case.chance(0.2):
            options.append("--distinct")
            expected = oracle.distinct(expected)
        return Query(["join", *references, "--kind", kind, *options], expected, dtypes)

    def test_copy(self):
        self.run_cases(self.draw_scan, "copy")

    def test_select(self):
        self.run_cases(self.draw_scan, "select")

    def test_select_distinct(self):
        self.run_cases(self.draw_scan, "select", "--distinct")

    def test_project(self):
        self.run_cases(self.draw_scan, "project")

    def test_project_all(self):
        self.run_cases(self.draw_scan, "project", "--all")

    def test_union(self):
        self.run_cases(self.draw_set_operation, "union")

    def test_union_all(self):
        self.run_cases(self.draw_set_operation, "union", "--all")

    def test_union_provenance(self):
        self.run_cases(self.draw_set_operation, "union", "--provenance")

    def test_intersect(self):
        self.run_cases(self.draw_set_operation, "intersect")

    def test_intersect_all(self):
        self.run_cases(self.draw_set_operation, "intersect", "--all")

    def test_difference(self):
        self.run_cases(self.draw_set_operation, "difference")

    def test_difference_all(self):
        self.run_cases(self.draw_set_operation, "difference", "--all")

    def test_inner_join(self):
        self.run_cases(self.draw_join, "inner", join_methods=JOIN_METHODS)

    def test_left_join(self):
        self.run_cases(self.draw_join, "left", join_methods=JOIN_METHODS)

    def test_right_join(self):
        self.run_cases(self.draw_join, "right", join_methods=JOIN_METHODS)

    def test_full_join(self):
        self.run_cases(self.draw_join, "full", join_methods=JOIN_METHODS)

    def test_semi_join(self):
        self.run_cases(self.draw_join, "semi", join_methods=JOIN_METHODS)

    def test_anti_join(self):
        self.run_cases(self.draw_join, "anti", join_methods=JOIN_METHODS)
