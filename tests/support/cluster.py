"""A real Slurm on loopback, from what scripts/test has unpacked."""

import os
import socket
import subprocess

import pytest

from support import SYSTEM_PATH, TOP, wait_until, write_program
from support.remotes import servers

UNPACKED = TOP / "build/slurm"
PROGRAMS = ("sbatch", "squeue", "scancel", "scontrol", "sinfo", "salloc", "srun", "sacctmgr",
            "slurmctld", "slurmd", "slurmstepd", "slurmdbd", "munged", "mariadbd")
HOST = socket.gethostname().split(".")[0]
needs_slurm = pytest.mark.skipif(not (UNPACKED / "ready").exists(), reason="needs Slurm")


def find(pattern):
    return next(path for path in sorted(UNPACKED.glob(pattern)) if path.exists())


class Centre:
    """What clusters share: programs, MUNGE and, if it is started, the accounting database."""

    def __init__(self, path):
        self.path, self.daemons, self.accounting = path, [], ""
        self.plugins = plugins = find("usr/lib/*/slurm-wlm")
        libraries = f"{plugins}:{plugins.parent}:{UNPACKED}/lib/{plugins.parent.name}"
        (path / "real").mkdir()
        for name in PROGRAMS:
            # Debian adds to the daemons' names, by which Slurm's plugins know where they run.
            link = path / "real" / name
            link.symlink_to(find(f"usr/*bin/{name}*"))
            write_program(path / "bin" / name, f'LD_LIBRARY_PATH={libraries} exec {link} "$@"')
        self.env = {"PATH": f"{path}/bin:{SYSTEM_PATH}"}

    def __enter__(self):
        path = self.path
        (path / "munge.key").write_bytes(os.urandom(128))
        (path / "munge.key").chmod(0o600)
        self.spawn({}, "munged", "--foreground", "--force", f"--key-file={path}/munge.key",
                   f"--socket={path}/munge.socket", f"--pid-file={path}/munge.pid",
                   f"--seed-file={path}/munge.seed")
        wait_until((path / "munge.socket").exists)
        return self

    def __exit__(self, *exception):
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.wait()

    def spawn(self, env, *argv):
        with open(self.path / "daemons.log", "a") as log:
            self.daemons.append(subprocess.Popen(
                argv, env={**self.env, **env}, cwd=self.path, stdout=log, stderr=log))
        return self.daemons[-1]

    def start_accounting(self):
        path, port = self.path, servers.reserve_port()
        (path / "data").mkdir()
        database = ["mariadbd", "--no-defaults", "--user=root", f"--datadir={path}/data",
                    f"--basedir={UNPACKED}/usr", "--innodb-log-file-size=8M", "--debug-no-sync"]
        tables = find("usr/share/*/*_system_tables.sql").read_text()
        subprocess.run([*database, "--bootstrap"], env=self.env, check=True, capture_output=True,
                       input=f"create database mysql;\nuse mysql;\n{tables}".encode())
        self.spawn({}, *database, f"--socket={path}/db.socket", "--skip-networking",
                   "--skip-grant-tables")
        wait_until((path / "db.socket").exists)
        (path / "slurmdbd.conf").write_text(f"""
            AuthInfo=socket={path}/munge.socket
            DbdHost={HOST}
            DbdAddr=127.0.0.1
            DbdPort={port}
            CommunicationParameters=NoInAddrAny
            SlurmUser=root
            PluginDir={self.plugins}
            PidFile={path}/slurmdbd.pid
            StorageType=accounting_storage/mysql
            StorageHost=localhost
        """)
        (path / "slurmdbd.conf").chmod(0o600)
        self.spawn({"SLURM_CONF": str(path / "slurm.conf"), "MYSQL_UNIX_PORT": f"{path}/db.socket"},
                   "slurmdbd", "-D")
        self.accounting = f"""
            AccountingStorageType=accounting_storage/slurmdbd
            AccountingStorageHost=127.0.0.1
            AccountingStoragePort={port}
            AccountingStoragePass={path}/munge.socket
            AccountingStorageEnforce=limits
        """


class Cluster:
    """Two nodes of two CPUs."""

    def __init__(self, centre, name="test"):
        self.centre, self.name, self.path = centre, name, centre.path / name
        self.env = {**centre.env, "SLURM_CONF": str(self.path / "slurm.conf")}
        controller, *ports = (servers.reserve_port() for _ in range(3))
        nodes = "\n".join(f"NodeName=n{i} NodeHostname={HOST} NodeAddr=127.0.0.1 Port={port} CPUs=2"
                          for i, port in enumerate(ports, 1))
        self.path.mkdir()
        (self.path / "slurm.conf").write_text(f"""
            ClusterName={name}
            SlurmctldHost={HOST}(127.0.0.1)
            SlurmctldPort={controller}
            CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
            SlurmUser=root
            AuthInfo=socket={centre.path}/munge.socket
            PluginDir={centre.plugins}
            ProctrackType=proctrack/linuxproc
            TaskPlugin=task/none
            MpiDefault=none
            MailProg=/bin/true
            SelectType=select/cons_tres
            SelectTypeParameters=CR_CPU
            SlurmdParameters=config_overrides
            SchedulerParameters=sched_interval=1,sched_min_interval=0,batch_sched_delay=0
            KillWait=1
            StateSaveLocation={self.path}/state
            SlurmctldPidFile={self.path}/slurmctld.pid
            SlurmdSpoolDir={self.path}/spool-%n
            SlurmdPidFile={self.path}/%n.pid
            {centre.accounting}
            {nodes}
            PartitionName=main Nodes=n1,n2 Default=YES
            PartitionName=build Nodes=n1,n2
            PartitionName=short Nodes=n1,n2 MaxTime=5
        """)

    def start(self):
        if self.centre.accounting:
            wait_until(lambda: self.run("sacctmgr", "list", "cluster").returncode == 0)
            self.ask("sacctmgr", "-i", "add", "cluster", self.name)
        self.start_controller()
        for node in ("n1", "n2"):
            self.centre.spawn(self.env, "slurmd", "-D", "-N", node, "-d",
                              self.centre.path / "bin/slurmstepd")
        wait_until(lambda: self.run("sinfo", "-hN", "-pmain", "-o%T").stdout == "idle\nidle\n")
        return self

    def start_controller(self):
        self.controller = self.centre.spawn(self.env, "slurmctld", "-D")

    def run(self, *argv):
        return subprocess.run(argv, env=self.env, capture_output=True, text=True)

    def ask(self, *argv):
        result = self.run(*argv)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def jobs(self, site, fields="%T"):
        """The fields of each of a site's jobs so far, by package, oldest first."""
        found = {}
        for line in self.ask("squeue", "-h", "-tall", "-Si", f"-o%Z|%j|{fields}").splitlines():
            folder, name, rest = line.split("|")
            if folder == str(site.root):
                found.setdefault(name.split("-")[1], []).append(rest)
        return found
