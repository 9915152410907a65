"""The races, by the names of their groups."""

from files.workloads import FILES
from near.workloads import NEARNESS, NEARNESS_EXTRAS
from workloads import ANALYSIS, DISK, EXTRAS, FIFTEEN, PYTHON, STRINGS

RACES = {
    "fifteen": FIFTEEN,
    "disk": DISK,
    "strings": STRINGS,
    "extras": EXTRAS,
    "analysis": ANALYSIS,
    "files": FILES,
    "python": PYTHON,
    "nearness": NEARNESS,
    "nearness-extras": NEARNESS_EXTRAS,
}
MEAN_TARGETS = {"fifteen": 4, "disk": 3, "nearness": 4}  # for the geometric mean of a group's speed-ups
SCALED = {*FIFTEEN, *DISK}  # these also run on one rank, and under a plain mpirun
MOST_SIZE_RATIO = 1.05  # of a compressed result to the fastest peer's
LEAST_EFFICIENCY = 0.85
WORKLOADS = {name: workload for group in RACES.values() for name, workload in group.items()}
