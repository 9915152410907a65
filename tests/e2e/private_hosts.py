"""Hosts that are network namespaces on a bridge. They share one page cache, so they say nothing of file systems."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import MPIEXEC
from private_slurm import Namespaces, require

HOSTS = ("h1", "h2", "h3", "h4")

START = """\
set -e
mount -t tmpfs none /run
ip link set lo up
ip link add hub type bridge
ip address add 192.0.2.100/24 dev hub
ip link set hub up
for number in 1 2 3 4; do
    host=h$number
    ip netns add $host
    ip link add $host type veth peer name eth0 netns $host
    ip link set $host master hub up
    ip -n $host address add 192.0.2.$number/24 dev eth0
    ip -n $host link set lo up
    ip -n $host link set eth0 up
    echo "192.0.2.$number $host" >>hosts
done
echo "127.0.0.1 localhost $(hostname)" >>hosts
mount --bind hosts /etc/hosts
echo started
read -r || true
"""

# Stands in for ssh.
AGENT = """#!/bin/sh
host=$1 && shift
exec ip netns exec "$host" unshare --uts sh -c "hostname $host; $*"
"""


class PrivateHosts(Namespaces):
    def __init__(self):
        require("unshare", "nsenter", "ip", "tc")
        if "OpenRTE) 4." not in subprocess.check_output([MPIEXEC, "--version"], text=True).replace(
            "Open MPI", "OpenRTE"
        ):
            raise unittest.SkipTest("the settings of the launcher are Open MPI 4's")
        self.folder = Path(tempfile.mkdtemp(prefix="relmr-hosts-"))
        agent = self.folder / "agent"
        agent.write_text(AGENT)
        agent.chmod(0o755)
        network = "192.0.2.0/24"
        settings = {"plm_rsh_agent": agent, "plm_rsh_no_tree_spawn": 1, "btl": "self,vader,tcp"}
        settings.update(btl_tcp_if_include=network, oob_tcp_if_include=network)
        super().__init__(START, self.folder, {f"OMPI_MCA_{name}": str(value) for name, value in settings.items()})

    def launcher(self, ranks_per_host=1):
        slots = ",".join(f"{host}:{ranks_per_host}" for host in HOSTS)
        return [MPIEXEC, "--host", slots, "-n", str(len(HOSTS) * ranks_per_host)]

    def cap_links(self, rate):
        """Limits what each host sends and what it receives, to a rate such as "1gbit"."""
        limit = ("root", "tbf", "rate", rate, "burst", "256kb", "latency", "50ms")
        for host in HOSTS:
            self.output("tc", "-n", host, "qdisc", "replace", "dev", "eth0", *limit)
            self.output("tc", "qdisc", "replace", "dev", host, *limit)

    def lose(self, host):
        """Ends all that runs on the host at once."""
        self.run("kill", "-KILL", *self.output("ip", "netns", "pids", host).split())

    def close(self):
        super().close()
        shutil.rmtree(self.folder)
