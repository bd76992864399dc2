"""Running the program under caps on its resources, or with a signal at a chosen point."""

import resource
import struct
import subprocess
from pathlib import Path

from support import HPCPKG, default_signals

# The sanitizers reserve terabytes of addresses, and are several times slower.
SANITIZED = b"__asan_init" in Path(HPCPKG).read_bytes()


def caps():
    resource.setrlimit(resource.RLIMIT_CPU, (60 if SANITIZED else 15,) * 2)
    resource.setrlimit(resource.RLIMIT_FSIZE, (16 << 20,) * 2)
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (256 << 20,) * 2)


def refusal(site, status, *words):
    return site.run(*words, status=status, preexec_fn=caps).stderr


def tripped(site, trip, words, at=0, number=0, whom=""):
    """Returns how many points the command passed."""
    counter = site.path / "counter"
    counter.write_bytes(bytes(8))
    env = {**site.env, "LD_PRELOAD": trip, "TRIP_COUNTER": str(counter), "TRIP_AT": str(at),
           "TRIP_SIGNAL": str(int(number)), "TRIP_WHOM": whom}
    env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    status = subprocess.run(site.argv(*words), env=env, start_new_session=True, timeout=60,
                            preexec_fn=default_signals, **quiet).returncode
    assert status in ((0, 1, -number) if at else (0,))
    return struct.unpack("q", counter.read_bytes())[0]
