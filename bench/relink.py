"""A fix of PMIx reaches Open MPI by relinking, under a running job, and is rolled back.

usage: HPCPKG_BENCH_STACK=DIR relink.py HPCPKG

It builds Open MPI twice. DIR/relink/root is kept, and saves a second run the first of those.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from common import Program
from real import TOP, configure, kept_folder, must, with_sources
from resolver import show

MPI, ADVISORY = "openmpi@4.1.4", "CVE-2023-41915"
JOB = """#include <mpi.h>
#include <stdio.h>
#include <unistd.h>
int main(void) {
    int rounds = 0, stop = 0;
    MPI_Init(NULL, NULL);
    for (; !stop; rounds++, sleep(1))
        MPI_Allreduce(&(int){!access("stop", F_OK)}, &stop, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    printf("%d rounds\\n", rounds);
    return MPI_Finalize();
}
"""
MODULES = ". /usr/share/modules/init/bash; module use {}/modules/tcl; module load openmpi/4.1.4; "
MPIRUN = "mpirun --allow-run-as-root --oversubscribe --mca mpi_yield_when_idle 1 -n 2"


def in_module(program: Program, text: str) -> subprocess.Popen[str]:
    return subprocess.Popen(["bash", "-c", MODULES.format(program.root) + text], cwd=program.work,
                            stdout=subprocess.PIPE, text=True)


def pmix_in_use(program: Program) -> str:
    lib = "$(dirname $(command -v mpirun))/../lib"
    ldd = in_module(program, f"ldd {lib}/libopen-pal.so")
    [hash_] = set(re.findall(r"/pmix-[\d.]+-(\w+)/", ldd.communicate()[0]))
    return str(hash_)


def install_unfixed(program: Program) -> None:
    repo = program.work / "unfixed"
    shutil.rmtree(repo, ignore_errors=True)
    shutil.copytree(TOP / "recipes/pmix", repo / "pmix")
    recipe = repo / "pmix/recipe.yaml"
    recipe.write_text(re.sub(r"^patches:\n(  .*\n)+", "", recipe.read_text(), flags=re.M))
    configure(program, repos=[str(repo), "builtin"])
    must(program, "install", MPI, "^pmix@4.2.2")
    configure(program)


def main(binary: Path) -> None:
    program = with_sources(binary, kept_folder() / "relink")
    install_unfixed(program)
    outdated = json.loads(must(program, "outdated", "--json").out)["installs"]
    affected = {each["name"] for each in outdated if ADVISORY in json.dumps(each["reasons"])}
    assert {"pmix", "openmpi"} <= affected
    old = pmix_in_use(program)

    (program.work / "job.c").write_text(JOB)
    (program.work / "stop").unlink(missing_ok=True)
    job = in_module(program, f"mpicc job.c -o job && {MPIRUN} ./job")
    try:
        must(program, "install", "--fresh", "pmix@4.2.2")
        upgrade = must(program, "upgrade", "-y", "--relink", "--json", "pmix")
        [relinked] = json.loads(upgrade.out)["relinked"]
        assert relinked["name"] == "openmpi" and pmix_in_use(program) != old
        must(program, "test", f"/{relinked['hash']}")
        must(program, "rollback", "-y")
        assert pmix_in_use(program) == old and job.poll() is None
    finally:
        (program.work / "stop").touch()
    assert job.communicate()[0].count(" rounds") == 2 and job.returncode == 0

    print("| Work | CPU |\n|---|---|")
    show("`upgrade --relink pmix`, PMIx's own build aside", f"{upgrade.cpu:.1f} s")
    rebuild = program.run("--offline", "verify", "--rebuild", f"/{relinked['replaces']}")
    assert "Verified" in rebuild.err, rebuild.err
    show("Building Open MPI again",
         f"{rebuild.cpu:.0f} s; relinking is {upgrade.cpu / rebuild.cpu:.2%}")
    show("Its files that differ from the first build's",
         ", ".join(re.findall(r"(\S+) (?:differs|is \w+ in)", rebuild.err)) or "none")
    must(program, "uninstall", "-y", f"/{relinked['hash']}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
