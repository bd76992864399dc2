"""A real Slurm of two nodes on loopback, from what scripts/unpack-slurm has unpacked."""

import os
import socket
import subprocess

from support import SYSTEM_PATH, TOP, wait_until, write_program

UNPACKED = TOP / "build/slurm"


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def find(pattern):
    return sorted(UNPACKED.glob(pattern))[0]


class Cluster:
    def __init__(self, path):
        self.path, self.daemons = path, []
        plugins, host = find("usr/lib/*/slurm-wlm"), socket.gethostname().split(".")[0]
        libraries = f"{plugins}:{plugins.parent}:{UNPACKED}/lib/{plugins.parent.name}"
        self.env = {"PATH": f"{path}/bin:{SYSTEM_PATH}", "SLURM_CONF": str(path / "slurm.conf")}
        for name in ("sbatch", "squeue", "scancel", "scontrol", "sinfo", "slurmctld", "slurmd",
                     "slurmstepd", "munged"):
            program = next(p for p in sorted(UNPACKED.glob(f"usr/*bin/{name}*")) if p.is_file())
            write_program(path / "bin" / name, f'LD_LIBRARY_PATH={libraries} exec {program} "$@"')
        (path / "munge.key").write_bytes(os.urandom(128))
        (path / "munge.key").chmod(0o600)
        controller, *ports = free_ports(3)
        nodes = "\n".join(f"NodeName=n{i} NodeHostname={host} NodeAddr=127.0.0.1 Port={port} CPUs=2"
                          for i, port in enumerate(ports, 1))
        (path / "slurm.conf").write_text(f"""
            ClusterName=test
            SlurmctldHost={host}(127.0.0.1)
            SlurmctldPort={controller}
            CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
            SlurmUser=root
            AuthInfo=socket={path}/munge.socket
            PluginDir={plugins}
            ProctrackType=proctrack/linuxproc
            TaskPlugin=task/none
            MpiDefault=none
            MailProg=/bin/true
            SelectType=select/cons_tres
            SelectTypeParameters=CR_CPU
            SlurmdParameters=config_overrides
            SchedulerParameters=sched_interval=1,sched_min_interval=0,batch_sched_delay=0
            KillWait=1
            StateSaveLocation={path}/state
            SlurmctldPidFile={path}/slurmctld.pid
            SlurmdSpoolDir={path}/spool-%n
            SlurmdPidFile={path}/%n.pid
            {nodes}
            PartitionName=main Nodes=n1,n2 Default=YES
            PartitionName=build Nodes=n1,n2
        """)

    def spawn(self, *argv):
        with open(self.path / "daemons.log", "a") as log:
            self.daemons.append(subprocess.Popen(argv, env=self.env, stdout=log, stderr=log))

    def start(self):
        path = self.path
        self.spawn("munged", "--foreground", "--force", f"--key-file={path}/munge.key",
                   f"--socket={path}/munge.socket", f"--pid-file={path}/munge.pid",
                   f"--seed-file={path}/munge.seed")
        wait_until((path / "munge.socket").exists)
        self.spawn("slurmctld", "-D")
        for node in ("n1", "n2"):
            self.spawn("slurmd", "-D", "-N", node, "-d", path / "bin/slurmstepd")
        wait_until(lambda: self.ask("sinfo", "-hN", "-pmain", "-o%T").split() == ["idle"] * 2)

    def stop(self):
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.wait()

    def ask(self, *argv):
        return subprocess.run(argv, env=self.env, capture_output=True, text=True).stdout

    def jobs(self, site, fields="%T"):
        """The fields of each of a site's jobs so far, by package, oldest first."""
        found = {}
        for line in self.ask("squeue", "-h", "-tall", "-Si", f"-o%Z|%j|{fields}").splitlines():
            folder, name, rest = line.split("|")
            if folder == str(site.root):
                found.setdefault(name.split("-")[1], []).append(rest)
        return found
