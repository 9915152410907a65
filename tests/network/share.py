"""The shuffle's share of what a bare MPI_Alltoallv carries between four hosts on links of 1 Gbit/s.

A measurement and no test. As root, after a build with the tests: python3 tests/network/share.py [RELMR_OPTION]...
"""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import RELMR
from private_hosts import HOSTS, PrivateHosts

BARE = Path(RELMR).parent / "tests" / "alltoallv"
SIDE = "(SELECT hash(i) AS k, i AS v FROM range(30000000))"
QUERY = f"SELECT sum(r.v + s.v) FROM {SIDE} r JOIN {SIDE} s USING (k)"
PEERS = len(HOSTS) - 1


def megabits(bytes_per_host, seconds):
    return 8e-6 * bytes_per_host / seconds


def bare(hosts, message_bytes):
    rounds = (64 << 20) // message_bytes
    seconds = float(hosts.output(*hosts.launcher(), BARE, message_bytes, rounds))
    return megabits(PEERS * message_bytes * rounds, seconds)


def shuffle(hosts):
    """Over the whole of the map and the shuffle, so the time that the links stand idle counts."""
    for _ in range(2):  # a virtual machine is slow to hand out memory that has lain idle
        hosts.output(*hosts.launcher(), RELMR, "sql", QUERY, "--stats", "stats.json", *sys.argv[1:], cwd=hosts.folder)
    stats = json.loads((hosts.folder / "stats.json").read_text())
    phases = stats["stages"][0]["seconds"]
    sent = stats["bytes_shuffled"] * PEERS / len(HOSTS) ** 2
    return megabits(sent, stats["seconds"] - phases["reduce"])


def main():
    hosts = PrivateHosts()
    try:
        hosts.cap_links("1gbit")
        for _ in range(3):
            rates = {size: round(bare(hosts, size << 10)) for size in (32, 60, 256, 4096)}
            rate = shuffle(hosts)
            share = rate / max(rates.values())
            print(f"Mbit/s: bare, by KiB a message, {rates}; relmr {rate:.0f}, {share:.0%} of the best")
    finally:
        hosts.close()


if __name__ == "__main__":
    main()
