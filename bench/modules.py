"""How long `module refresh` takes in a large store.

usage: modules.py HPCPKG
"""

import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from common import Program, Run
from install import shell_cpu
from resolver import show
from synthetic import fill_store

INSTALLS = 5000
FOLDERS = ["bin", "include", "lib/pkgconfig", "share/man"]


def show_runs(title: str, runs: list[Run]) -> None:
    assert all(run.status == 0 for run in runs), runs[0].err
    cpu = statistics.median(run.cpu for run in runs)
    wall = statistics.median(run.wall for run in runs)
    show(title, f"{cpu * 1000:.0f} ms of CPU, {wall * 1000:.0f} ms in all")


def main(binary: Path, work: Path) -> None:
    """The store holds copies of the graph of Open MPI, each prefix with the usual folders."""
    program = Program(binary, work, [Path(__file__).resolve().parents[1] / "recipes"])
    fill_store(program, "openmpi", INSTALLS)
    for prefix in (program.root / "opt").iterdir():
        for folder in FOLDERS:
            (prefix / folder).mkdir(parents=True)
    count = len(list((program.root / "opt").iterdir()))
    config = json.loads((work / "config.yaml").read_text())

    def from_nothing() -> Run:
        shutil.rmtree(program.root / "modules")
        return program.run("module", "refresh")

    def after_change(library_path: bool) -> Run:
        modules = {"ld_library_path": library_path}
        (work / "config.yaml").write_text(json.dumps({**config, "modules": modules}))
        return program.run("module", "refresh")

    show_runs(f"`module refresh`, {count:,} installs, no file there",
              [from_nothing() for _ in range(5)])
    show_runs("The same, every file changed", [after_change(i % 2 == 1) for i in range(5)])
    show_runs("The same, nothing changed", [after_change(False) for _ in range(5)])
    copies = []
    for _ in range(5):
        copies.append(shell_cpu(f"cp -r {program.root}/modules copy", work))
        shutil.rmtree(work / "copy")
    show("`cp -r` of those files", f"{statistics.median(copies) * 1000:.0f} ms of CPU")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
