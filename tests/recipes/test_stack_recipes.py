"""What the built-in recipes plan to run, on hosts made of stand-ins. Nothing is built.

These cover the versions, variants and machines that no real build reaches. They show that a recipe
says what was meant, and not that the package accepts it.
"""

import json
import platform
import re
from pathlib import Path

import pytest

from support import TOP
from support.machine import Machine, make_cray


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_the_recipes_pass_lint(machine):
    done = machine.run("lint")
    assert done.returncode == 0 and " 0 problems" in done.stderr, done.stderr


# UPC++

UPCXX = [
    "--prefix=PREFIX", "--without-cross", "--with-python=HOST/python/bin/python3",
    "--with-default-network=ibv", "--with-cc=HOST/gcc/bin/gcc", "--with-cxx=HOST/gcc/bin/g++",
    "--disable-mpi", "--disable-mpi-compat", "--without-mpicc",
    "--enable-ibv", "--with-ibv-home=HOST/rdma-core", "--disable-ucx", "--disable-ofi",
    "--disable-pmi", "--disable-cuda", "--disable-hip", "--disable-ze",
]
NO_IBV = {"--enable-ibv": ["--disable-ibv"], "--with-ibv-home=HOST/rdma-core": []}
CRAY_COMPILERS = {"--with-cc=HOST/gcc/bin/gcc": ["--with-cc=HOST/craype/bin/cc"],
                  "--with-cxx=HOST/gcc/bin/g++": ["--with-cxx=HOST/craype/bin/CC"]}
MPI_ON = {"--disable-mpi": ["--enable-mpi"], "--disable-mpi-compat": ["--enable-mpi-compat"],
          "--without-mpicc": []}


def changed(args, changes):
    assert set(changes) <= set(args)
    return [new for arg in args for new in changes.get(arg, [arg])]


def network(name):
    return {**NO_IBV, "--with-default-network=ibv": [f"--with-default-network={name}"]}


@pytest.fixture
def cluster(machine):
    machine.has("rdma-core@56.1", "cuda@12.4.1", "hip@6.2", "oneapi-level-zero@1.21.10",
                "openmpi@4.1.8", "ucx@1.18.0+thread_multiple", "libfabric@2.1.0", "gasnet@2025.8.0")
    return machine


def exported(machine):
    """What UPC++ puts in the build environment of a package that depends on it."""
    recipe = machine.path / "repo/app/recipe.yaml"
    recipe.parent.mkdir(parents=True, exist_ok=True)
    recipe.write_text('{name: app, versions: ["1"], depends: [upcxx], '
                      'build: {system: script, steps: [{run: "true"}]}}')
    machine.config["repos"] = [str(recipe.parents[1]), "builtin"]
    plan = machine.plan("app")
    return {name: value.replace(plan.nodes["upcxx"]["prefix"], "UPCXX")
            for name, value in plan.env.items() if name.startswith(("UPCXX", "GASNET"))}


def test_upcxx_by_default_is_for_infiniband(cluster):
    plan = cluster.plan("upcxx")
    assert plan.node["version"] == "2025.10.0"
    assert plan.commands("configure") == [["./configure", *UPCXX]]
    assert plan.commands("build") + plan.commands("install") == [["make"], ["make", "install"]]
    assert (plan.steps[-1]["kind"], plan.steps[-1]["path"]) == ("copy", "example")
    assert plan.env["GASNET_CONFIGURE_ARGS"] == "--enable-rpath"
    assert exported(cluster) == {"UPCXX_INSTALL": "UPCXX", "UPCXX": "UPCXX/bin/upcxx"}


@pytest.mark.parametrize("spec, changes", [
    ("+mpi", {**MPI_ON, "--with-cxx=HOST/gcc/bin/g++": [
        "--with-cxx=HOST/openmpi/bin/mpicxx", "--with-mpi-cc=HOST/openmpi/bin/mpicc"]}),
    ("+cuda", {"--disable-cuda": ["--enable-cuda", "--with-nvcc=HOST/cuda/bin/nvcc"]}),
    ("+rocm", {"--disable-hip": ["--enable-hip", "--with-hip-home=HOST/hip"]}),
    ("+level_zero", {"--disable-ze": ["--enable-ze", "--with-ze-home=HOST/oneapi-level-zero"]}),
    ("+gasnet", {"--with-default-network=ibv": [
        "--with-default-network=ibv", "--with-gasnet=HOST/gasnet/src"]}),
    (" cross=my-board", {"--without-cross": ["--with-cross=my-board"]}),
    (" network=smp", network("smp")),
    (" network=udp", network("udp")),
    (" network=ucx", {**network("ucx"),
                      "--disable-ucx": ["--enable-ucx", "--with-ucx-home=HOST/ucx"]}),
    (" network=ofi", {**network("ofi"),
                      "--disable-ofi": ["--enable-ofi", "--with-ofi-home=HOST/libfabric"]}),
    ("@2022.9.0", {"--disable-ze": []}),
    ("@2020.3.0", {"--disable-hip": [], "--disable-ze": []}),
])
def test_upcxx_variant(cluster, spec, changes):
    assert cluster.plan("upcxx" + spec).args == changed(UPCXX, changes)


@pytest.mark.parametrize("variant, dependency", [("cuda", "cuda"), ("rocm", "hip")])
def test_upcxx_has_an_rpath_to_the_gpu_libraries(cluster, variant, dependency):
    flags = cluster.plan(f"upcxx+{variant}").env["LDFLAGS"].split()
    assert f"-Wl,-rpath,HOST/{dependency}/lib" in flags


def test_upcxx_takes_python_2(cluster):
    cluster.has("python@2.7.18")
    assert "--with-python=HOST/python/bin/python2" in cluster.plan("upcxx").args


def test_upcxx_from_a_branch_never_downloads_gasnet_itself(cluster):
    cluster.program("bin/git", f'printf "{"a" * 40}\\trefs/heads/%s\\n" develop master')
    assert "--with-gasnet=HOST/gasnet/src" in cluster.plan("upcxx@develop").args
    assert "no checksum" in cluster.refusal("upcxx@master~gasnet")


def test_upcxx_2020_11_has_its_own_address(cluster):
    [url] = cluster.plan("upcxx@2020.11.0").node["source"]["urls"]
    assert url.endswith("/upcxx-2020.11.0-memory_kinds_prototype.tar.gz")


@pytest.mark.parametrize("cross, runs", [("none", True), ("my-board", False)])
def test_upcxx_runs_its_tests_unless_cross_compiling(cluster, cross, runs):
    every = "NETWORKS=$(CONDUITS)"
    assert [argv[1:] for argv in cluster.plan(f"upcxx cross={cross}", "--test").commands("test")] \
        == [["install"], ["test_install", every], ["tests-clean"], ["tests", every],
            *[["run-tests", "NETWORKS=smp"]] * runs, ["tests-clean"]]


@pytest.mark.parametrize("has, spec, reason", [
    ("hip@4.4.0", "upcxx+rocm", "hip@4.4.1:"),
    ("oneapi-level-zero@1.7.15", "upcxx+level_zero", "oneapi-level-zero@1.8.0:"),
    ("python@2.7.4", "upcxx ^python@2", "python@2.7.5:"),
    ("hip@6.2", "upcxx@2021.9.0+rocm", "rocm"),
    ("hip@6.2", "upcxx@2022.9.0+level_zero", "level_zero"),
    ("hip@6.2", "upcxx~mpi network=mpi", "needs +mpi"),
    ("cuda@13.0", "upcxx+cuda cuda_arch=52", "cuda@:12"),
])
def test_upcxx_refuses(cluster, has, spec, reason):
    cluster.has(has)
    assert reason in cluster.refusal(spec)


@pytest.mark.parametrize("launcher, cross", [("srun", "slurm"), ("aprun", "alps")])
def test_upcxx_on_a_cray_xc(cluster, launcher, cross):
    make_cray(cluster, "aries", launcher)
    plan = cluster.plan("upcxx")
    assert plan.node["version"] == "2023.9.0"
    assert plan.args == changed(UPCXX, {
        **network("aries"), **CRAY_COMPILERS, "--disable-pmi": [],
        "--without-cross": [f"--with-cross=cray-aries-{cross}"]})
    assert exported(cluster) == {
        "UPCXX_INSTALL": "UPCXX", "UPCXX": "UPCXX/bin/upcxx", "UPCXX_NETWORK": "aries"}
    assert "needs cross=" in cluster.refusal("upcxx cross=none")
    assert "no longer supports" in cluster.refusal("upcxx@2025.10.0")


def test_upcxx_on_a_cray_xc_with_no_launcher_must_be_told_its_target(cluster):
    make_cray(cluster, "aries", None)
    assert "needs cross=" in cluster.refusal("upcxx")
    assert "--with-cross=cray-aries-alps" in cluster.plan("upcxx cross=cray-aries-alps").args


@pytest.mark.parametrize("target, launcher, providers, provider, command", [
    ("ofi", "srun", ["cxi", "tcp"], "cxi", "srun -n %N -- %C"),
    ("ucx", "aprun", ["verbs"], "verbs;ofi_rxm", "aprun -n %N %C"),
    ("ofi", "srun", None, "verbs;ofi_rxm", "srun -n %N -- %C"),
    (None, "srun", ["tcp", "cxi"], "cxi", "srun -n %N -- %C"),
])
def test_upcxx_on_a_cray_ex(cluster, target, launcher, providers, provider, command):
    make_cray(cluster, target, launcher, providers)
    expected = changed(UPCXX, {
        **network("ofi"), **CRAY_COMPILERS,
        "--disable-ofi": ["--enable-ofi", "--with-ofi-home=HOST/libfabric"],
        "--disable-pmi": [f"--with-ofi-provider={provider}", "--with-ofi-spawner=pmi",
                          "--with-pmi-version=cray", f"--with-pmi-runcmd={command}"]})
    assert cluster.plan("upcxx").args == expected
    assert cluster.plan("upcxx+mpi").args == changed(expected, {
        **MPI_ON, "--with-cxx=HOST/craype/bin/CC": [
            "--with-cxx=HOST/craype/bin/CC", "--with-mpi-cc=HOST/craype/bin/cc"]})
    assert exported(cluster) == {"UPCXX_INSTALL": "UPCXX", "UPCXX": "UPCXX/bin/upcxx",
                                 "UPCXX_NETWORK": "ofi", "GASNET_SPAWN_CONTROL": "pmi"}


@pytest.mark.parametrize("target, providers", [(None, ["verbs"]), ("infiniband", ["cxi"])])
def test_other_machines_with_crays_compilers_are_plain_clusters(cluster, target, providers):
    make_cray(cluster, target, "srun", providers)
    assert cluster.plan("upcxx").args == UPCXX


def test_a_cray_ex_without_its_programming_environment_uses_the_usual_compilers(cluster):
    cluster.program("bin/fi_info", "echo cxi:")
    assert {"--with-cc=HOST/gcc/bin/gcc", "--with-cxx=HOST/gcc/bin/g++",
            "--with-ofi-provider=cxi"} <= set(cluster.plan("upcxx").args)


def test_the_configuration_overrides_the_cray_facts(cluster):
    make_cray(cluster, "aries", "srun")
    cluster.config["host"]["cray_network"] = "none"
    assert cluster.plan("upcxx").args == UPCXX


@pytest.mark.parametrize("banner, flags, version, on", [
    ("20230900L upcxx-2023.9.0 / gex-2024.5.0", "-DUPCXXI_CUDA_ENABLED=1", "2023.9.0", {"cuda"}),
    ("2025.10.0  / gex-2025.8.0", "-DUPCXXI_HIP_ENABLED=1 -DUPCXXI_ZE_ENABLED=1", "2025.10.0",
     {"rocm", "level_zero"}),
    ("2023.9.5 upcxx-2023.9.0-41-g1f2e3d", "-DUPCXXI_CUDA_ENABLED=0", "2023.9.0", set()),
])
def test_upcxx_is_detected(machine, banner, flags, version, on):
    machine.program("site/bin/upcxx", f"echo 'UPC++ version {banner}'; echo 'g++ (GCC) 13.2.0'")
    machine.program("site/bin/upcxx-meta", f'[ "$1" = CPPFLAGS ] && echo {flags}')
    machine.env["PATH"] += f":{machine.host}/site/bin"
    machine.detects("upcxx")
    node = machine.plan("upcxx").node
    assert (node["status"], node["prefix"], node["version"]) == ("external", "HOST/site", version)
    assert {name for name, value in node["variants"].items() if value is True} == on


# Open MPI and MPICH

def test_openmpi_by_default_runs_over_ucx_with_verbs(machine):
    plan = machine.plan("openmpi")
    ucx = plan.nodes["ucx"]
    assert ucx["variants"]["verbs"] and ucx["variants"]["thread_multiple"]
    assert {"--enable-shared", "--enable-static", "--with-slurm", "--without-tm"} <= {*plan.args}
    for name in ("ucx", "hwloc", "libevent", "pmix", "prrte"):
        assert f"--with-{name}={plan.nodes[name]['prefix']}" in plan.args
    assert (plan.node["version"], plan.nodes["pmix"]["version"], plan.nodes["prrte"]["version"]) \
        == ("5.0.7", "5.0.7", "3.0.8")


@pytest.mark.parametrize("spec, present, absent", [
    ("@1.6.5+verbs", "--with-openib=HOST/rdma-core --enable-mpi-f77 --enable-mpi-f90",
     "verbs ucx mpi-fortran"),
    ("@1.6.5~fortran", "--without-openib --disable-mpi-f77 --disable-mpi-f90", "verbs"),
    ("@1.8.8+verbs+psm", "--with-verbs=HOST/rdma-core --with-psm=HOST/psm", "openib ucx"),
    ("@1.10.2+tm+pmi", "--with-tm=HOST/pbs --with-pmi=HOST/slurm --with-hwloc=internal", "pmix"),
    ("@1.10.2 platform=optimized", "--with-platform=SOURCE/contrib/platform/optimized", "ofi"),
    ("@4.1.8", "--without-verbs --without-psm --without-pmi --without-cuda", "prrte platform"),
    ("@4.1.8~ucx+libfabric", "--without-ucx --with-ofi=HOST/libfabric", "prrte"),
    ("@5.0.10+internal-pmix+slurm", "--with-pmix=internal --with-prrte=internal --with-slurm",
     "verbs psm pmi"),
    ("@5.0.10~ucx+cuda", "--with-cuda=HOST/cuda --with-cuda-libdir=HOST/cuda/lib/stubs", "verbs"),
])
def test_openmpi_arguments(machine, spec, present, absent):
    machine.has("rdma-core@56.1", "psm@1.16", "pbs@23.06", "slurm@23.11", "cuda@12.4.1",
                "libfabric@2.1.0")
    args = machine.plan("openmpi" + spec).args
    assert set(present.split()) <= set(args)
    assert not {arg.split("=")[0].split("-", 3)[3] for arg in args[1:]} & set(absent.split())


@pytest.mark.parametrize("version, mpi, series", [
    ("1.6.5", ":2.2", "v1.6"), ("1.8.8", ":3.0", "v1.8"), ("1.10.0", ":3.0", "v1.10"),
    ("4.0.7", ":3.1", "v4.0")])
def test_openmpi_versions(machine, version, mpi, series):
    node = machine.plan(f"openmpi@{version}").node
    assert [str(each).split("@")[1] for each in node["provides"]] == [mpi]
    assert node["source"]["urls"][0].endswith(f"/{series}/openmpi-{version}.tar.bz2")


def test_openmpi_knows_slurm_wherever_it_is_built(machine):
    assert {"--with-slurm", "--without-pmi"} <= set(machine.plan("openmpi@4").args)
    assert machine.plan("openmpi@5").nodes["prrte"]["variants"]["slurm"]
    assert "--without-slurm" in machine.plan("openmpi@4~slurm").args
    machine.has("slurm@23.11")
    machine.program("bin/srun")
    machine.config["host"]["pmi"] = "slurm"
    assert {"--with-slurm", "--with-pmi=HOST/slurm"} <= set(machine.plan("openmpi@4").args)


@pytest.mark.parametrize("version", ["4.1.8", "5.0.10"])
@pytest.mark.parametrize("variant, part, proof", [
    ("lustre", "lustre@2.15", "fs: lustre"), ("gpfs", "gpfs@1", "fs: gpfs"),
    ("psm2", "libpsm2@2.2", "mtl: psm2"), ("ucc", "ucc@1.3", "coll: ucc"),
    ("xpmem", "xpmem@2.7", "smsc: xpmem"), ("knem", "knem@1.1.4", "smsc: knem"),
])
def test_openmpi_takes_and_proves_a_sites_extras(machine, version, variant, part, proof):
    assert f"--without-{variant}" in machine.plan(f"openmpi@{version}").args
    machine.has(part)
    plan = machine.plan(f"openmpi@{version}+{variant}")
    assert f"--with-{variant}=HOST/{part.split('@')[0]}" in plan.args
    assert any(proof in check for check in plan.checks)


def test_doctor_suggests_the_extras_that_a_node_has(machine):
    machine.has("lustre@2.15", "xpmem@2.7")
    for module in ("lustre", "xpmem"):
        machine.file(f"sys/module/{module}/version")
    report = json.loads(machine.run("doctor", "--json", "--sysfs", machine.host / "sys").stdout)
    assert "openmpi+lustre+xpmem" in report["suggested"]


def test_ucx_is_fast_by_default_and_within_its_target(machine):
    plan = machine.plan("ucx")
    assert {"--with-rc", "--with-ud", "--with-dc", "--with-mlx5", "--with-dm", "--with-ib-hw-tm",
            "--disable-optimizations"} <= set(plan.args)
    for macro in ("TL_RC", "TL_UD", "TL_DC", "MLX5_HW", "DM", "HW_TM"):
        assert any(macro in check for check in plan.checks)
    assert {"--without-dc", "--without-mlx5"} <= set(machine.plan("ucx~mlx5_dv").args)
    assert "--without-rc" in machine.plan("ucx~verbs").args
    if platform.machine() == "x86_64":
        tuning = {"--with-sse42", "--with-avx"}
        assert [tuning & set(machine.plan(f"ucx {more}").args) for more in (
            "", "target=x86_64_v2", "target=x86_64_v3", "~optimizations target=x86_64_v3",
        )] == [set(), {"--with-sse42"}, tuning, set()]


def test_pmix_is_quiet_under_slurm_with_or_without_munge(machine):
    assert machine.plan("openmpi").env["PMIX_MCA_psec"] == "^munge"
    machine.has("munge@0.5.15")
    assert "--with-munge=HOST/munge" in machine.plan("pmix+munge").args
    assert "PMIX_MCA_psec" not in machine.plan("openmpi ^pmix+munge").env


def test_openmpi_has_no_fortran_without_a_compiler_for_it(machine):
    assert "--enable-mpi-fortran" in machine.plan("openmpi").args
    (machine.host / "gcc/bin/gfortran").unlink()
    assert "--disable-mpi-fortran" in machine.plan("openmpi").args


def test_a_dependent_gets_the_wrappers_of_either_mpi(machine):
    for request, name, override in (("", "openmpi", "OMPI"), (" ^mpich", "mpich", "MPICH")):
        plan = machine.plan("gloo+mpi" + request)
        assert {"openmpi", "mpich"} & set(plan.nodes) == {name}
        assert [Path(plan.env[f"MPI{x}"]) for x in ("CC", "CXX", "F77", "F90")] == [
            Path(plan.nodes[name]["prefix"], "bin", x)
            for x in ("mpicc", "mpic++", "mpif77", "mpif90")]
        assert [plan.env[f"{override}_{x}"] for x in ("CC", "CXX", "FC", "F77")] == [
            f"HOST/gcc/bin/{x}" for x in ("gcc", "g++", "gfortran", "gfortran")]


def test_mpich_over_libfabric(machine):
    machine.has("libfabric@2.1.0")
    plan = machine.plan("mpich netmod=ofi")
    assert {"--with-device=ch4:ofi", "--with-libfabric=HOST/libfabric"} <= set(plan.args)
    assert "ucx" not in plan.nodes


def test_mpich_on_pmix_is_started_by_prrte(machine):
    plan = machine.plan("mpich pmi=pmix")
    assert {f"--with-pmix={plan.nodes['pmix']['prefix']}", "--with-pm=no"} <= set(plan.args)
    assert "prrte" in plan.nodes and "--with-pm=hydra" not in plan.args
    assert "prrte" not in machine.plan("mpich").nodes


@pytest.mark.parametrize("spec, below", [
    ("mpich", "ucx"), ("mpich netmod=ofi", "libfabric"), ("openmpi", "ucx"), ("hwloc", "hwloc")])
def test_cuda_reaches_the_layer_below(machine, spec, below):
    machine.has("cuda@12.4.1")
    assert not machine.plan(spec).nodes[below]["variants"]["cuda"]
    plan = machine.plan(f"{spec} +cuda")
    assert "--with-cuda=HOST/cuda" in plan.args and plan.nodes[below]["variants"]["cuda"]


def test_a_setting_for_any_mpi_may_turn_ucx_off(machine):
    machine.config["packages"]["mpi"] = {"require": "~ucx"}
    assert not machine.plan("gloo+mpi").nodes["openmpi"]["variants"]["ucx"]


def test_spacks_fabrics_on_any_mpi_are_not_swallowed_by_a_vendors(machine):
    variants = machine.plan("netpipe ^mpi fabrics=ofi").nodes["openmpi"]["variants"]
    assert variants["libfabric"] and not variants["ucx"]
    assert machine.refusal("mpi fabrics=banana")


@pytest.mark.parametrize("name", ["openmpi", "ucx", "hwloc", "libfabric"])
def test_no_cuda_arch_asks_for_no_cuda(machine, name):
    assert not machine.plan(f"{name} cuda_arch=none").node["variants"]["cuda"]


def test_prrte_leaves_slurm_alone_if_open_mpi_does(machine):
    assert not machine.plan("openmpi schedulers=sge").nodes["prrte"]["variants"]["slurm"]


def test_open_mpi_does_not_depend_on_the_slurm_that_starts_it(machine):
    before = machine.plan("openmpi").node["hash"]
    machine.has("slurm@23.11")
    machine.program("bin/srun")
    assert machine.plan("openmpi").node["hash"] == before


@pytest.mark.parametrize("spec, chosen", [("", True), ("+psm2", False), ("+libfabric", False)])
def test_open_mpi_takes_ucx_on_any_adapter_unless_it_has_another_layer(machine, spec, chosen):
    machine.has("libpsm2@2.2")
    steps = machine.plan("openmpi" + spec).commands("install")
    assert any("pml_ucx_devices = any" in argv[-1] for argv in steps) == chosen


def test_the_tests_of_the_stack_choose_no_transport():
    setting = re.compile(r"\b(OMPI_MCA_pml_ucx\w*|SLURM_PMIX\w*|UCX_UD_\w*|UCX_NET_DEVICES)=")
    scripts = list((TOP / "recipes").rglob("*.sh"))
    assert scripts and not [path for path in scripts if setting.search(path.read_text())]


# Defaults and known faults

DEFAULTS = {"ucx": "1.18.1", "openmpi": "5.0.7", "mpich": "4.2.1", "libfabric": "2.1.0",
            "pmix": "5.0.7", "prrte": "3.0.8", "hwloc": "2.12.0", "gloo": "2025-09-12",
            "rdma-core": "65.0", "perftest": "25.01.0-0.80"}


@pytest.mark.parametrize("name, version", DEFAULTS.items())
def test_a_default_is_pinned_has_no_known_fault_and_can_be_had_from_debian(machine, name, version):
    done = machine.run("spec", name)
    assert done.returncode == 0 and f"{name}@{version}" in done.stdout
    assert f"warning: {name}@" not in done.stderr
    assert re.search(f"^{name} ", (TOP / "scripts/debian-sources.txt").read_text(), re.M)


@pytest.mark.parametrize("spec, version, faults", [
    ("openmpi@4", "4.1.4", ""),
    ("mpich@4.0 netmod=ofi", "4.0.2", ""),
    ("openmpi@4.1.2", "4.1.2", "mpi-unsigned-order mpi-interleaved-writes mpi-neighbor-order"),
    ("openmpi@5.0.10", "5.0.10", "mpi-neighbor-order mpi-long-strided-writes"),
    ("mpich@5", "5.0.1", "mpi-neighbor-order"),
    ("ucx@1.17", "1.17.0", "ucx-10477"),
    ("ucx@1.19", "1.19.1", ""),
])
def test_a_fault_is_mended_or_named(machine, spec, version, faults):
    name = spec.split("@")[0]
    assert machine.plan(spec).node["version"] == version
    said = " ".join(re.findall(f"warning: {name}@.*", machine.run("spec", spec).stderr))
    assert all(fault in said for fault in faults.split()) and bool(said) == bool(faults)


def test_many_advisories_share_one_line(machine):
    [line] = re.findall("warning: hdf5.*", machine.run("spec", "hdf5~mpi").stderr)
    assert "CVE-2025-2153" in line and "CVE-2026-19025" in line


@pytest.mark.parametrize("spec, has, version", [
    ("ucx+cuda", "cuda@12.4.1", "1.18.1"), ("ucx+cuda", "cuda@12.9.1", "1.20.1"),
    ("ucx+cuda", "cuda@13.0", "1.20.1"), ("mpich+cuda", "cuda@13.0", "5.0.1"),
    ("ucx", "gcc@15.2.0", "1.20.1"), ("openmpi+gpfs", "gpfs@5.2.3", "5.0.10")])
def test_a_host_that_needs_a_newer_version_gets_it(machine, spec, has, version):
    for name in ("gcc", "g++", "gfortran"):
        machine.program(f"gcc/bin/{name}", f"echo {has[4:] if 'gcc' in has else '13.2.0'}")
    machine.has(has)
    assert machine.plan(spec).node["version"] == version


# UCX, Gloo and the fabric tools

@pytest.mark.parametrize("variants, arg, evidence", [
    ("+cuda", "--with-cuda=HOST/cuda", "libucm_cuda.so"),
    ("+cuda+gdrcopy", "--with-gdrcopy=HOST/gdrcopy", "libuct_cuda_gdrcopy.so"),
    ("+rocm", "--with-rocm=HOST/hsa-rocr-dev", "libucm_rocm.so"),
    ("@1.6.1+rocm+gdrcopy", "--with-rocm=HOST/hsa-rocr-dev", "libuct_rocm_gdr.so"),
    ("+knem", "--with-knem=HOST/knem", "libuct_knem.so"),
    ("+xpmem", "--with-xpmem=HOST/xpmem", "libuct_xpmem.so"),
    ("+ugni", "--with-ugni", "libuct_ugni.so"),
    ("+java", "--with-java", "jucx"),
])
def test_ucx_variant(machine, variants, arg, evidence):
    machine.has("cuda@12.4.1", "gdrcopy@2.4", "hsa-rocr-dev@6.2.0", "knem@1.1.4", "xpmem@2.6.5",
                "maven@3.8.7")
    on, off = machine.plan("ucx" + variants), machine.plan("ucx@1.18.0")
    assert arg in on.args and arg.split("=")[0].replace("with", "without") in off.args
    assert evidence in " ".join(on.checks) and evidence not in " ".join(off.checks)


@pytest.mark.parametrize("version, pinned", [
    ("1.15.0", set()), ("1.16.0", {"--without-mad"}),
    ("1.17.0", {"--without-mad", "--without-ze"})])
def test_ucx_is_given_only_the_options_of_its_release(machine, version, pinned):
    assert set(machine.plan(f"ucx@{version}").args) & {"--without-mad", "--without-ze"} == pinned


@pytest.mark.parametrize("version, built", [("1.13.1", True), ("1.14.0", False)])
def test_ucx_has_rocm_gdr_until_1_14(machine, version, built):
    machine.has("cuda@12.4.1", "gdrcopy@1.3", "hsa-rocr-dev@6.2.0")
    assert ("rocm_gdr" in " ".join(machine.plan(f"ucx@{version}+rocm+gdrcopy").checks)) == built


def test_ucx_says_that_a_toolkit_lacks_nvml(machine):
    machine.has("cuda@13.0~nvml")
    assert "nvml.h" in machine.refusal("ucx+cuda")


@pytest.mark.parametrize("spec, part", [
    ("ucx+knem", "knem"), ("openmpi@4+psm", "psm"), ("openmpi+tm", "pbs"),
    ("openmpi+lustre", "lustre"), ("gloo+cuda", "cuda"), ("upcxx+rocm", "hip"),
    ("upcxx+level_zero", "oneapi-level-zero"), ("infiniband-diags@2.0.0", "glib")])
def test_a_missing_host_part_is_named_with_the_way_to_declare_it(machine, spec, part):
    assert f"{part}: {{externals:" in machine.refusal(spec)


def test_gloo_for_nvidia(machine):
    machine.has("cuda@12.4.1", "nccl@2.21.5")
    plan = machine.plan("gloo@2024-11-26+nccl cuda_arch=52,61,75,86,90")
    assert plan.node["source"]["commit"].startswith("accd654d")
    assert not {"-DUSE_CUDA=ON", "-DUSE_NCCL=ON", "-DUSE_ROCM=OFF", "-DNCCL_ROOT_DIR=HOST/nccl",
                "-DCMAKE_CUDA_ARCHITECTURES=52;61;75;86;90",
                "-DCMAKE_CUDA_HOST_COMPILER=HOST/gcc/bin/g++"} - set(plan.args)


def test_gloo_for_amd(machine):
    machine.has("hip@6.2", "rccl@2.20.5")
    plan = machine.plan("gloo+rccl amdgpu_target=gfx90a,gfx942")
    assert {"-DUSE_ROCM=ON", "-DUSE_RCCL=ON", "-DGLOO_ROCM_ARCH=gfx90a;gfx942"} <= set(plan.args)
    assert plan.env["ROCM_PATH"] == "HOST/hip"


def test_gloo_has_avx_on_x86_64_only(machine):
    plan = machine.plan("gloo")
    x86 = plan.node["target"].startswith("x86_64")
    assert ("-DUSE_AVX=ON" in plan.args) == ("-mf16c" in plan.env.get("CXXFLAGS", "")) == x86


def test_infiniband_diags_come_from_rdma_core_or_their_last_release(machine):
    machine.has("rdma-core@56.1", "opensm@3.3.22", "glib@2.74.6")
    assert set(machine.plan("infiniband-diags").nodes) == {"infiniband-diags", "rdma-core"}
    old = machine.plan("infiniband-diags@2.0.0")
    assert ["./configure", "--prefix=PREFIX", "--disable-static",
            "--with-perl-installdir=PREFIX/lib/perl5"] in old.commands("build")
    assert "-IHOST/opensm/include/infiniband" in old.env["CPPFLAGS"].split()


@pytest.mark.parametrize("spec, lacks", [("opensm", "~mad"), ("infiniband-diags", "~diags")])
def test_a_host_rdma_core_is_passed_over_when_it_lacks_a_part(machine, spec, lacks):
    machine.has("rdma-core@44.0" + lacks)
    assert machine.plan("ucx").nodes["rdma-core"]["status"] == "external"
    built = machine.plan(spec).nodes["rdma-core"]
    assert built["status"] == "to-build" and all(built["variants"].values())


# Detection

NCCL_H = "#define NCCL_MAJOR 2\n#define NCCL_MINOR 21\n#define NCCL_PATCH 5\n"


@pytest.mark.parametrize("name, variable, files, version", [
    ("nccl", "NCCL_HOME", {"include/nccl.h": NCCL_H, "lib/libnccl.so": ""}, "2.21.5"),
    ("rccl", "ROCM_PATH", {"include/rccl/rccl.h": NCCL_H, "lib/librccl.so": ""}, "2.21.5"),
    ("hip", "ROCM_PATH", {
        "bin/hipcc": "", "include/hip/hip_runtime.h": "", "lib/libamdhip64.so": "",
        "include/hip/hip_version.h": "#define HIP_VERSION_MAJOR 6\n#define HIP_VERSION_MINOR 2\n"},
     "6.2"),
    ("hsa-rocr-dev", "ROCM_PATH", {
        "include/hsa/hsa.h": "", "lib/libhsa-runtime64.so": "", ".info/version": "6.2.0-66\n"},
     "6.2.0"),
    ("knem", "KNEM_HOME", {"include/knem_io.h": ""}, "1.1.4.90"),
    ("slurm", "SLURM_ROOT", {"bin/srun": "echo slurm-wlm 22.05.8"}, "22.05.8"),
    ("pbs", "PBS_EXEC", {"bin/qstat": "echo pbs_version = 23.06.06", "include/tm.h": ""},
     "23.06.06"),
    ("pbs", "PBS_EXEC", {"bin/qstat": "echo Version: 6.1.3 >&2", "include/tm.h": ""}, "6.1.3"),
])
def test_a_host_part_is_detected(machine, name, variable, files, version):
    folder = f"{name}-1.1.4.90mlnx3"
    for path, text in files.items():
        (machine.program if path.startswith("bin/") else machine.file)(f"{folder}/{path}", text)
    machine.env[variable] = str(machine.host / folder)
    machine.detects(name)
    node = machine.plan(f"{name}@={version}").node
    assert (node["status"], node["prefix"]) == ("external", f"HOST/{folder}")


DEBIAN_LIB = f"lib/{platform.machine().replace('ppc', 'powerpc')}-linux-gnu"


@pytest.mark.parametrize("name, prefix, header, files, version", [
    ("gdrcopy", "usr/local", "gdrapi.h", {
        "lib/libgdrapi.so": "-> libgdrapi.so.2", "lib/libgdrapi.so.2": "-> libgdrapi.so.2.4",
        "lib/libgdrapi.so.2.4": ""}, "2.4"),
    ("xpmem", "opt/cray/xpmem/default", "xpmem.h", {
        "lib64/libxpmem.so": "",
        "lib64/pkgconfig/cray-xpmem.pc": "Name: xpmem\nVersion: 2.6.5-2.1\n"}, "2.6.5"),
    ("psm", "usr", "psm.h", {
        f"{DEBIAN_LIB}/libpsm_infinipath.so": "-> libpsm_infinipath.so.1",
        f"{DEBIAN_LIB}/libpsm_infinipath.so.1": "-> ../libpsm1/libpsm_infinipath.so.1.16",
        "lib/libpsm1/libpsm_infinipath.so.1.16": ""}, "1.16"),
    ("oneapi-level-zero", "usr", "level_zero/ze_api.h", {
        f"{DEBIAN_LIB}/libze_loader.so": "-> libze_loader.so.1",
        f"{DEBIAN_LIB}/libze_loader.so.1": "-> libze_loader.so.1.8.0",
        f"{DEBIAN_LIB}/libze_loader.so.1.8.0": ""}, "1.8.0"),
    ("glib", "usr", "glib-2.0/glib.h", {
        f"{DEBIAN_LIB}/pkgconfig/glib-2.0.pc": "Name: GLib\nVersion: 2.74.6\n"}, "2.74.6"),
])
def test_a_host_part_in_a_fixed_folder_is_detected(machine, name, prefix, header, files, version):
    """The recipe is the built-in one, with its folders moved below HOST."""
    text = (TOP / "recipes" / name / "recipe.yaml").read_text()
    machine.file(f"repo/{name}/recipe.yaml", re.sub("(?=/usr|/opt)", str(machine.host), text))
    machine.config["repos"] = [str(machine.host / "repo")]
    machine.detects(name)
    for path, content in files.items():
        file = machine.file(f"{prefix}/{path}", content)
        if content.startswith("-> "):
            file.unlink()
            file.symlink_to(content[3:])
    assert f"{name}: {{externals:" in machine.refusal(name)
    machine.file(f"{prefix}/include/{header}")
    node = machine.plan(name).node
    assert (node["version"], node["prefix"]) == (version, f"HOST/{prefix}")


@pytest.mark.parametrize("name, layer", [("ucx", ""), ("mpich", ""), ("openmpi", "ucx ")])
def test_every_transport_has_to_be_rdma_whatever_the_adapters_are_called(name, layer):
    recipe = (TOP / f"recipes/{name}/recipe.yaml").read_text()
    [pattern] = set(re.findall(r'"(\^transport:.*)"', recipe))
    for used, passes in (("rc_mlx5/mlx5_0:1 rc_mlx5/mlx5_2:1", True), ("ud_verbs/rxe0:1", True),
                         ("rc_mlx5/mlx5_0:1 tcp/eth0", False), ("", False)):
        assert bool(re.search(pattern, f"transport: {layer}{used}")) == passes
