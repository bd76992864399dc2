"""Driving the two guests that scripts/lab has booted."""

import json
import os
import shlex
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parents[1]
HPCPKG = os.environ.get("HPCPKG", str(TOP / "build/hpcpkg"))
PATIENCE = 900  # seconds; emulation on a busy host is slow


class Job:
    """Shell text that is running on a guest."""

    def __init__(self, login: str, text: str) -> None:
        self.streams = [tempfile.TemporaryFile(), tempfile.TemporaryFile()]
        self.process = subprocess.Popen(
            [TOP / "lab/lab-ssh", login, text],
            stdin=subprocess.DEVNULL, stdout=self.streams[0], stderr=self.streams[1])

    def read(self, stream: int) -> str:
        return os.pread(self.streams[stream].fileno(), 1 << 24, 0).decode(errors="replace")

    @property
    def output(self) -> str:
        return self.read(0)

    @property
    def messages(self) -> str:
        return self.read(1)

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def wait_to_say(self, text: str) -> "Job":
        deadline = time.monotonic() + PATIENCE
        while self.running and text not in self.messages and time.monotonic() < deadline:
            time.sleep(0.2)
        assert text in self.messages
        return self

    def finish(self, status: int = 0) -> "Job":
        assert self.process.wait(PATIENCE) == status, self.output + self.messages
        return self


@dataclass(frozen=True)
class Guest:
    name: str

    def start(self, text: str, user: str = "alice") -> Job:
        return Job(f"{user}@{self.name}", f"set -e; {text}")

    def run(self, text: str, user: str = "alice", status: int = 0) -> Job:
        return self.start(text, user).finish(status)

    def see_host(self, *folders: Path) -> None:
        """Shows the host's files as they are now, and lets every user walk to these folders.

        Modes change in the guest's memory alone."""
        above = {str(each) for folder in folders for each in (folder, *folder.parents)}
        self.run(f"echo 3 >/proc/sys/vm/drop_caches; chmod a+rx {shlex.join(above)}", "root")

    def order(self, *commands: str) -> None:
        """Tells QEMU itself."""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(f"{os.environ['HPCPKG_LAB']}/{self.name}.qmp")
            replies = (json.loads(line) for line in connection.makefile())
            for command in ("qmp_capabilities", *commands):
                connection.sendall(json.dumps({"execute": command}).encode())
                assert "return" in next(r for r in replies if "return" in r or "error" in r)

    def cut_power(self) -> None:
        """All that it had in memory is lost, and it says goodbye to nobody."""
        self.order("stop", "system_reset")
        subprocess.run(["ssh", "-F/dev/null", f"-S{self.name}.master", "-qOexit", self.name],
                       cwd=os.environ["HPCPKG_LAB"], check=True)

    def power_on(self) -> None:
        self.order("cont")
        self.see_host(Path(HPCPKG).parent)


NODE1, NODE2 = Guest("node1"), Guest("node2")
