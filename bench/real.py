"""What the benchmarks on real packages share. They work in the folder $HPCPKG_BENCH_STACK."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from common import Program, Run

TOP = Path(__file__).resolve().parents[1]


def kept_folder() -> Path:
    """Ends the benchmark if there is none."""
    if not os.environ.get("HPCPKG_BENCH_STACK"):
        print(f"{Path(sys.argv[0]).name} builds real packages, so it needs HPCPKG_BENCH_STACK=DIR")
        sys.exit()
    return Path(os.environ["HPCPKG_BENCH_STACK"]).resolve()


def must(program: Program, *words: str | Path) -> Run:
    run = program.run("--offline", *map(str, words))
    assert run.status == 0, run.err
    return run


def phase_times(log: str) -> list[tuple[str, float]]:
    """The CPU seconds that a build's log gives for each phase."""
    return [(phase, float(cpu)) for phase, cpu in
            re.findall(r"^==> (\w+) took [\d.]+ s, and ([\d.]+) s of CPU", log, re.M)]


def configure(program: Program, **settings: object) -> None:
    mirror = kept_folder() / "mirror"
    (program.work / "config.yaml").write_text(json.dumps({"mirrors": [str(mirror)], **settings}))


def with_sources(binary: Path, work: Path) -> Program:
    """Debian's sources are those that the figures are for."""
    mirror = kept_folder() / "mirror"
    if not mirror.exists():
        subprocess.run([TOP / "scripts/debian-mirror", mirror], check=True, stdout=sys.stderr)
    program = Program(binary, work, [])
    configure(program)
    return program
