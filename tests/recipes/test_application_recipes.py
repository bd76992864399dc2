"""What the recipes of benchmarks and of libraries above the fabric plan. Nothing is built."""

import json
import subprocess

import pytest

from support import TOP
from support.machine import Machine, make_cray
from support.skips import needs_x86


@pytest.fixture
def cluster(tmp_path):
    machine = Machine(tmp_path)
    machine.has("mpich@4.3.2", "rdma-core@56.1", "numactl@2.0.16", "zlib@1.3.1", "slurm@23.11.4")
    machine.config["providers"] = {"mpi": ["mpich"]}
    return machine


def test_hpcc_links_whichever_blas_a_site_provides(cluster):
    plan = cluster.plan("hpcc")
    assert plan.env["BLAS_LIBS"] == f"-L{plan.nodes['openblas']['prefix']}/lib -lopenblas"
    plan = cluster.plan("hpcc ^netlib-blas")
    assert plan.env["BLAS_LIBS"] == f"-L{plan.nodes['netlib-blas']['prefix']}/lib -lblas"
    assert "LAlib=$(BLAS_LIBS)" in plan.commands("build")[-1]

    recipe = cluster.path / "repo/fastblas/recipe.yaml"
    recipe.parent.mkdir(parents=True)
    recipe.write_text(json.dumps({"name": "fastblas", "versions": [], "provides": ["blas"], "env": {
        "dependents": [{"set": "BLAS_LIBS", "value": "-L${prefix}/lib -lfast"}]}}))
    cluster.config["repos"] = [str(recipe.parents[1]), "builtin"]
    cluster.has("fastblas@1")
    plan = cluster.plan("hpcc ^fastblas")
    assert "netlib-blas" not in plan.nodes and plan.env["BLAS_LIBS"] == "-LHOST/fastblas/lib -lfast"


@needs_x86
def test_openblas_takes_nothing_from_the_cpu_that_builds_it(cluster):
    usual = set(cluster.plan("openblas").commands("build")[-1])
    assert {"DYNAMIC_ARCH=1", "TARGET=GENERIC", "NUM_THREADS=512", "USE_THREAD=0"} <= usual
    chosen = set(cluster.plan("openblas kernels=ZEN threads=openmp").commands("build")[-1])
    assert {word for word in chosen - usual if "prefix" not in word.lower()} == {
        "DYNAMIC_LIST=ZEN", "USE_THREAD=1", "USE_OPENMP=1"}


def test_python_builds_no_module_whose_library_it_has_not_declared(cluster):
    cluster.has("openssl@3.0.1")
    plan = cluster.plan("python@3.13.5~sqlite3~readline")
    assert "--with-openssl=HOST/openssl" in plan.args
    assert {f"py_cv_module_{name}=n/a" for name in ("_sqlite3", "readline", "_tkinter")} <= set(
        plan.args)


def test_hdf5_is_parallel_unless_told_otherwise(cluster):
    assert {"--enable-parallel", "CC=HOST/mpich/bin/mpicc"} <= set(cluster.plan("hdf5").args)
    assert "FC=HOST/mpich/bin/mpif90" in cluster.plan("hdf5+fortran").args
    serial = cluster.plan("hdf5~mpi")
    assert "--disable-parallel" in serial.args and "mpich" not in serial.nodes


@pytest.mark.parametrize("spec, reason", [
    ("hdf5 ^mpich~romio", "needs MPI-IO"),
    ("hdf5+fortran ^mpich~fortran", "needs Fortran bindings"),
    ("hdf5+fortran ^openmpi~fortran", "needs Fortran bindings"),
])
def test_hdf5_refuses_an_mpi_that_lacks_a_part(cluster, spec, reason):
    assert reason in cluster.refusal(spec)


@pytest.mark.parametrize("precision, floats", [
    ("double", [False]), ("float", [True]), ("double,float", [False, True])])
def test_fftw_is_configured_once_for_each_precision(cluster, precision, floats):
    commands = cluster.plan(f"fftw precision={precision}").commands("configure")
    assert ["--enable-float" in " ".join(command) for command in commands] == floats
    assert all("--enable-mpi" in command for command in commands)


@needs_x86
@pytest.mark.parametrize("target, avx2", [
    ("x86_64", False), ("x86_64_v2", False), ("x86_64_v3", True)])
def test_libpsm2_takes_avx2_only_from_the_target(cluster, target, avx2):
    [make] = cluster.plan(f"libpsm2 target={target}").commands("build")
    assert ("PSM_DISABLE_AVX2=1" not in make) == avx2


SLURM_PMI = {"--enable-pmi", "--with-pmi-home=HOST/slurm", "--with-pmi-version=2",
             "--with-pmirun-cmd=HOST/slurm/bin/srun --mpi=pmi2 -n %N -- %C",
             "--with-ibv-spawner=pmi"}


def test_upcxx_starts_its_jobs_with_srun_where_slurm_has_pmi(cluster):
    assert not SLURM_PMI & set(cluster.plan("upcxx").args)
    cluster.config["host"]["pmi"] = "slurm"
    assert SLURM_PMI <= set(cluster.plan("upcxx").args)
    assert "--disable-pmi" in cluster.plan("upcxx~pmi").args
    assert not [arg for arg in cluster.plan("upcxx network=smp").args if "spawner" in arg]


def test_upcxx_on_a_cray_keeps_crays_pmi(cluster):
    cluster.has("libfabric@2.1.0")
    cluster.config["host"]["pmi"] = "slurm"
    make_cray(cluster, "ofi", "srun")
    args = cluster.plan("upcxx").args
    assert "--with-pmi-version=cray" in args and not SLURM_PMI & set(args)


def test_gasnet_can_start_its_jobs_with_srun(cluster):
    assert SLURM_PMI <= set(cluster.plan("gasnet+pmi conduits=ibv").args)


def test_each_of_debians_sources_is_for_a_recipe():
    lines = (TOP / "scripts/debian-sources.txt").read_text().splitlines()
    rows = [line.split() for line in lines if line and not line.startswith("#")]
    assert all(len(row) == 4 for row in rows)
    assert {row[0] for row in rows} <= {folder.name for folder in (TOP / "recipes").iterdir()}


@pytest.mark.parametrize("args", [[], ["--latest", "mirror"]])
def test_the_debian_mirror_takes_no_option_for_its_folder(tmp_path, args):
    done = subprocess.run([TOP / "scripts/debian-mirror", *args], cwd=tmp_path,
                          capture_output=True, text=True)
    assert done.returncode == 1 and "usage:" in done.stderr and not list(tmp_path.iterdir())
