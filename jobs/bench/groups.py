"""The races, by the names of their groups."""

from near.workloads import NEARNESS, NEARNESS_EXTRAS
from workloads import ANALYSIS, EXTRAS, FIFTEEN

RACES = {
    "fifteen": FIFTEEN,
    "extras": EXTRAS,
    "analysis": ANALYSIS,
    "nearness": NEARNESS,
    "nearness-extras": NEARNESS_EXTRAS,
}
MEAN_TARGETS = {"fifteen": 4, "nearness": 4}  # for the geometric mean of a group's speed-ups
WORKLOADS = {name: workload for group in RACES.values() for name, workload in group.items()}
