"""A two-node Slurm of the tests' own. Its network and its processes are in namespaces, so it meets no real one."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from harness import environment

PROGRAMS = ("slurmctld", "slurmd", "sbatch", "munged", "unshare", "nsenter", "ip")
SEARCH_PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"

CONFIGURATION = """\
ClusterName=relmr
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=1000
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MailProg=/bin/true
TmpFS={folder}/%n-tmp
NodeName=n1 NodeAddr=127.0.0.1 Port=7001 CPUs=2 RealMemory=4000
NodeName=n2 NodeAddr=127.0.0.1 Port=7002 CPUs=2 RealMemory=4000
PartitionName=main Nodes=n1,n2 Default=YES
PartitionName=other Nodes=n1,n2
"""

# With the loopback device alone, Slurm cannot resolve 127.0.0.1. When the input closes, all in the namespace ends.
START = """\
set -e
ip link set lo up
ip link add private type bridge
ip address add 192.0.2.1/24 dev private
ip link set private up
echo "127.0.0.1 localhost $(hostname) n1 n2" >hosts
mount --bind hosts /etc/hosts
munged --force --key-file=munge.key --socket="$PWD/munge.socket" --pid-file=munge.pid --log-file=munge.log \
    --seed-file=munge.seed
slurmctld -c
for node in n1 n2; do unshare --uts sh -c "hostname $node && slurmd -N $node"; done
echo started
read -r || true
"""


def require(*programs):
    """Skips the tests that need namespaces where they, or any of `programs`, are not to be had."""
    missing = [name for name in programs if not shutil.which(name, path=SEARCH_PATH)]
    if missing:
        raise unittest.SkipTest(f"not installed: {', '.join(missing)}")
    if subprocess.run(["unshare", "--net", "true"], capture_output=True, check=False).returncode != 0:
        raise unittest.SkipTest("making a network namespace needs root")


def wait_until(condition, what, seconds=90):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.05)
    return value


class Namespaces:
    """Runs `script` in new network, mount and process namespaces, which last until close()."""

    def __init__(self, script, folder, env):
        self.env = environment({"PATH": SEARCH_PATH, **env})
        command = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child", "bash", "-c", script]
        self.keeper = subprocess.Popen(command, cwd=folder, env=self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.keeper.stdout.readline() == b"started\n", "the set-up of the namespaces failed"

    def command(self, args, cwd):
        """The command line that runs `args` inside."""
        links = f"/proc/{self.keeper.pid}/ns"
        spaces = [f"--net={links}/net", f"--mount={links}/mnt", f"--pid={links}/pid_for_children"]
        return ["nsenter", *spaces, "env", "--chdir", str(cwd), *map(str, args)]

    def run(self, *args, cwd="/", env=None, timeout=180):
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": timeout}
        return subprocess.run(self.command(args, cwd), env={**self.env, **(env or {})}, check=False, **options)

    def output(self, *args, **options):
        done = self.run(*args, **options)
        assert done.returncode == 0, f"{args}\n{done.stdout}{done.stderr}"
        return done.stdout.strip()

    def close(self):
        self.keeper.communicate()


class PrivateSlurm(Namespaces):
    def __init__(self):
        require(*PROGRAMS)
        self.hurried = set()
        self.folder = Path(tempfile.mkdtemp(prefix="relmr-slurm-"))
        for name in ("state", "n1", "n2", "n1-tmp", "n2-tmp"):
            (self.folder / name).mkdir()
        (self.folder / "munge.key").write_bytes(os.urandom(128))
        (self.folder / "munge.key").chmod(0o600)
        configuration = self.folder / "slurm.conf"
        configuration.write_text(CONFIGURATION.format(host=socket.gethostname().split(".")[0], folder=self.folder))
        super().__init__(START, self.folder, {"SLURM_CONF": str(configuration)})
        wait_until(lambda: self.run("sinfo", "-h", "-p", "main", "-o", "%D %T").stdout == "2 idle\n", "the nodes")

    def job(self, number):
        """The fields of `scontrol show job`."""
        words = self.output("scontrol", "--oneliner", "show", "job", number).split()
        return dict(word.split("=", 1) for word in words if "=" in word)

    def queue(self):
        """The jobs that have not ended. One that was requeued is spared most of its two minutes of waiting."""
        jobs = self.output("squeue", "-h", "-o", "%A").split()
        for number in jobs:
            fields = self.job(number)
            waits = (fields["JobState"], fields["Reason"]) == ("PENDING", "BeginTime")
            if waits and (number, fields["Restarts"]) not in self.hurried:
                self.hurried.add((number, fields["Restarts"]))
                # Slurm refuses a start in the second in which it revoked the job's credential.
                self.output("scontrol", "update", f"jobid={number}", "StartTime=now+3")
        return jobs

    def drain(self):
        wait_until(lambda: not self.queue(), "the jobs to end", 300)

    def close(self):
        super().close()
        shutil.rmtree(self.folder)
