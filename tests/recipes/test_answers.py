"""The program by which an MPI proves its answers, on Debian's faulty MPICH 4.0.2."""

import platform
import re
import subprocess

import pytest

from support import SYSTEM_PATH, TOP
from support.skips import needs_two_cpus

MPICH = TOP / "build/mpich/usr"
TRIPLE = f"{platform.machine()}-linux-gnu"
FAULTS = ["mpi-neighbor-order", "mpi-unsigned-order"]
ENV = {"PATH": SYSTEM_PATH, "LD_LIBRARY_PATH": f"{MPICH}/lib/{TRIPLE}", "UCX_TLS": "self,posix"}

pytestmark = pytest.mark.skipif(not (MPICH / "bin/mpiexec.hydra").exists(),
                                reason="scripts/test has not unpacked MPICH")


def compile_with_mpi(output, *words):
    subprocess.run(["cc", "-Wall", "-Wextra", "-Werror", f"-I{MPICH}/include/{TRIPLE}/mpich",
                    *words, "-o", output, f"{MPICH}/lib/{TRIPLE}/libmpich.so.12"],
                   env=ENV, check=True)
    return output


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_with_mpi(tmp_path_factory.mktemp("mpi") / "answers",
                            *(TOP / "recipes/_include/answers").glob("*.c"))


def run(folder, *argv, **env):
    return subprocess.run(argv, env={**ENV, **env}, cwd=folder, text=True, capture_output=True,
                          timeout=300)


def test_known_faults_are_found_and_named(program, tmp_path):
    done = run(tmp_path, program)
    wrong = re.findall("^error: .*", done.stdout, re.M)
    assert done.returncode == 1 and sorted({line.split()[-1] for line in wrong}) == FAULTS


def test_a_fault_is_excused_only_by_its_own_advisory(program, tmp_path):
    assert run(tmp_path, program, FAULTS[0], "CVE-2023-41915").returncode == 1
    done = run(tmp_path, program, *FAULTS)
    assert done.returncode == 0
    assert re.search(r"^ranks: 1, answers: \d{4}, excused: [1-9]\d*, wrong: 0$", done.stdout, re.M)


@needs_two_cpus
def test_two_ranks_find_a_fault_that_one_cannot(program, tmp_path):
    done = run(tmp_path, MPICH / "bin/mpiexec.hydra", "-launcher", "fork", "-hosts", "127.0.0.1",
               "-iface", "lo", "-n", "2", program, "datatypes", "windows", "files",
               "mpi-strided-requests")
    assert re.search(r"^ranks: 2, answers: \d{3,}, excused: [1-9]\d*, wrong: 0$", done.stdout, re.M)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("part, name, parameters, arguments", [
    ("reductions", "Reduce_local", "const void *a, void *b, int n, MPI_Datatype t, MPI_Op op",
     "a, b, n - (t == MPI_LONG_DOUBLE_INT), t, op"),
    ("collectives", "Iscan",
     "const void *a, void *b, int n, MPI_Datatype t, MPI_Op op, MPI_Comm c, MPI_Request *r",
     "a, b, n - (n > 1000), t, op, c, r"),
    ("datatypes", "Type_create_hvector",
     "int n, int k, MPI_Aint s, MPI_Datatype t, MPI_Datatype *r",
     "n, k, -s, t, r"),
    ("windows", "Put",
     "const void *a, int n, MPI_Datatype t, int r, MPI_Aint d, int m, MPI_Datatype u, MPI_Win w",
     "a, n, t, r, d + 4 * (n < 100), m, u, w"),
    ("files", "File_write_all", "MPI_File f, const void *a, int n, MPI_Datatype t, MPI_Status *s",
     "f, a, n - 1, t, s"),
])
def test_a_planted_fault_is_found(program, tmp_path, part, name, parameters, arguments):
    (tmp_path / "fault.c").write_text(
        f"#include <mpi.h>\nint MPI_{name}({parameters}) {{ return PMPI_{name}({arguments}); }}")
    fault = compile_with_mpi(tmp_path / "fault.so", "-shared", "-fPIC", tmp_path / "fault.c")
    done = run(tmp_path, program, part, *FAULTS, LD_PRELOAD=str(fault))
    assert done.returncode == 1 and "error: wrong answer" in done.stdout
