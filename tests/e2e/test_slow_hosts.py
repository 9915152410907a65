"""Ranks on four hosts, which talk over TCP."""

import json
import os
import subprocess

import numpy as np
from harness import RELMR, RelmrTest, read_result
from private_hosts import HOSTS, PrivateHosts


class Hosts(RelmrTest):
    def setUp(self):
        super().setUp()
        self.hosts = PrivateHosts()
        self.addCleanup(self.hosts.close)

    def test_a_join_equals_the_local_one(self):
        random = np.random.default_rng(9)
        left = self.table("r.h5", {"k": random.permutation(200_000), "a": np.arange(200_000)})
        keys = random.integers(0, 250_000, 300_000)
        right = self.table("s.h5", {"k": keys, "b": keys.astype("S")})
        join = ("join", left, right, "--kind", "full", "--set", "join=hash")
        self.hosts.output(*self.hosts.launcher(2), RELMR, *join, "-o", "out.h5", "--stats", "s.json", cwd=self.folder)
        stats = json.loads((self.folder / "s.json").read_text())
        self.assertEqual([(host["name"], host["ranks"]) for host in stats["hosts"]], [(host, 2) for host in HOSTS])
        self.assert_rows(read_result(self.folder / "out.h5"), self.result(*join).rows)

    def test_a_lost_host_leaves_no_output(self):
        self.hosts.cap_links("10mbit")
        query = "SELECT * FROM range(100000000) a JOIN range(100000000) b ON hash(a.i) = hash(b.i)"
        command = self.hosts.command([*self.hosts.launcher(), RELMR, "sql", query, "-o", "out.h5"], self.folder)
        with subprocess.Popen(command, env=self.hosts.env, stderr=subprocess.PIPE, text=True) as run:
            try:
                next(line for line in run.stderr if "rows/s" in line)
                self.hosts.lose("h3")
                run.communicate(timeout=60)
            finally:
                run.kill()
        self.assertNotEqual(run.returncode, 0)
        self.assertEqual(os.listdir(self.folder), [])
