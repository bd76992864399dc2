"""The look-ups in the store that fail while UCX and one rank of Open MPI start. It needs strace.

usage: HPCPKG_BENCH_STACK=DIR lookups.py HPCPKG

It builds Open MPI in DIR/lookups/root, unless that has it already.
"""

import subprocess
import sys
from pathlib import Path

from common import Program
from real import TOP, kept_folder, must, with_sources
from resolver import show

MPI = "openmpi@4.1.4"
TRACE = "strace -f -o trace -e trace=%file"


def failed(program: Program, command: str) -> str:
    (program.work / "trace").unlink(missing_ok=True)
    subprocess.run(["bash", "-ec", command], cwd=program.work, check=True,
                   stdout=subprocess.DEVNULL, env={"PATH": "/usr/bin:/bin", "HOME": "/tmp"})
    lines = [line for line in (program.work / "trace").read_text().splitlines()
             if f'"{program.root}/' in line]
    return f"{sum('ENOENT' in line for line in lines)} of {len(lines)}"


def main(binary: Path) -> None:
    program = with_sources(binary, kept_folder() / "lookups")
    must(program, "install", MPI)
    mpi, ucx = (must(program, "location", spec).out.strip() for spec in (MPI, "ucx"))
    module = (f". /usr/share/modules/init/bash; module use {program.root}/modules/tcl; "
              f"module load {MPI.replace('@', '/')}")
    subprocess.run([f"{mpi}/bin/mpicc", TOP / "docs/hello.c", "-o", program.work / "hello"],
                   check=True)
    # The launcher sets LD_LIBRARY_PATH for its ranks, whether or not a module has.
    rank = f"{mpi}/bin/mpirun --allow-run-as-root -n 1"
    print("| Look-ups in the store | That fail |\n|---|---|")
    show("`ucx_info -d`", failed(program, f"{TRACE} {ucx}/bin/ucx_info -d"))
    show("One rank, with the module", failed(program, f"{module}; {rank} {TRACE} ./hello"))
    show("One rank, without it", failed(program, f"{rank} {TRACE} ./hello"))
    show("One rank, with no `LD_LIBRARY_PATH` at all",
         failed(program, f"{rank} env -u LD_LIBRARY_PATH {TRACE} ./hello"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
