"""The vendors' MPIs: found or declared, built on, loaded, tested and imported.

Each copy here is a stand-in, with the vendor's layout and its way of stating a version.
"""

import json
import shutil
import subprocess
import textwrap

import pytest

from support import SYSTEM_PATH, script, write_program
from support.module_systems import User, both

INTEL = "Intel(R) MPI Library for Linux* OS, Version {} Build 20251009 (id: 0345ffb)"
VENDORS = ["intel-oneapi-mpi", "mvapich", "cray-mpich", "hpcx-mpi"]
PROGRAM = "int answer(void); int main(void) { return answer() != 42; }"


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def shared(path, source, *flags):
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cc", "-shared", "-fPIC", "-o", path, "-xc", "-", *flags], input=source,
                   text=True, check=True)


def mpi(prefix, compiler, fabric=None):
    """Its wrapper needs the variable `compiler`, and its library has no RPATH to `fabric`."""
    write(prefix / "include/mpi.h")
    write_program(prefix / "bin/mpicc", f'exec "${{{compiler}:?}}" "$@" -L{prefix}/lib -lmpi')
    write_program(prefix / "bin/mpiexec", 'echo "HYDRA build details: Version: 4.3.0"')
    if fabric:
        shared(fabric / "libwire.so", "int wire(void) { return 42; }")
        shared(prefix / "lib/libmpi.so", "int wire(void); int answer(void) { return wire(); }",
               f"-L{fabric}", "-lwire")
    else:
        shared(prefix / "lib/libmpi.so", "int answer(void) { return 42; }")
    return prefix


def intel(prefix, version="2021.13", fabric="opt/mpi/libfabric/lib"):
    mpi(prefix, "I_MPI_CC", prefix / fabric)
    (prefix / fabric / "prov").mkdir()
    write_program(prefix / "bin/mpiexec", f"echo '{INTEL.format(version)}'")
    return prefix


def mpich(prefix, says="MPICH Version:      \t4.2.1"):
    write_program(mpi(prefix, "MPICH_CC") / "bin/mpichversion", f"echo '{says}'")
    return prefix


def cray(prefix):
    write(mpich(prefix) / "include/cray_version.h", "#define CRAY_MPICH_VERSION 8.1.30.9\n")
    return prefix


def open_mpi(prefix, fabric=None):
    write_program(mpi(prefix, "OMPI_CC", fabric) / "bin/ompi_info", "echo Open MPI v4.1.7")
    return prefix


def load(site, name):
    """Makes a copy, and sets what its vendor's module would. Gives its version and prefix."""
    top = site.path / "vendor" / name
    if name == "intel-oneapi-mpi":
        version, prefix = "2021.13", intel(top / "mpi/2021.13")
        site.env["I_MPI_ROOT"] = str(prefix)
    elif name == "mvapich":
        version, prefix = "4.1", mpich(top, "MVAPICH Version:        4.1")
    elif name == "cray-mpich":
        version, prefix = "8.1.30", cray(top / "ofi/gnu/12.3")
        site.env["CRAY_MPICH_DIR"] = str(prefix)
    else:
        version, prefix = "2.19", open_mpi(top / "ompi", top / "ucx/lib")
        write(top / "VERSION", "HPC-X v2.19\nompi-a1b2c3 gitclone (a1b2c3)\n")
        site.env["HPCX_HOME"] = str(top)
    site.env["PATH"] = f"{prefix}/bin:{site.env['PATH']}"
    return version, prefix


def unload(site):
    for name in ("I_MPI_ROOT", "CRAY_MPICH_DIR", "HPCX_HOME"):
        site.env.pop(name, None)
    site.env["PATH"] = SYSTEM_PATH


def configure(site, **config):
    site.configure(repos=["repo", "builtin"], **config)


def declare(site, spec, prefix, env=(), **config):
    external = {"spec": spec, "prefix": str(prefix), "env": env}
    configure(site, packages={spec.split("@")[0]: {"externals": [external]}}, **config)


@pytest.fixture
def site(site):
    configure(site)
    site.recipe("app", languages=["c"], depends=["mpi"], build=script(
        'mkdir "$PREFIX/bin"', f"echo '{PROGRAM}' >app.c",
        '"$MPICC" app.c -o "$PREFIX/bin/app" $LDFLAGS'))
    return site


def found(site):
    nodes = site.json("external", "find", *VENDORS)["nodes"]
    return {node["name"]: (node["version"], node["prefix"]) for node in nodes}


def provider(site, *words):
    nodes = site.nodes(*(words or ["hdf5+mpi"])).values()
    [node] = [n for n in nodes if any(text.startswith("mpi") for text in n["provides"])]
    return node


def modules_of(site, name):
    return sorted(path.name for path in site.root.glob(f"modules/tcl/{name}/[0-9]*"))


@pytest.mark.parametrize("name", VENDORS)
def test_each_is_found_as_itself_alone(site, name):
    version, prefix = load(site, name)
    assert found(site) == {name: (version, str(prefix))}


def test_a_plain_mpich_or_open_mpi_is_no_vendors(site):
    plain = [mpich(site.path / "mpich"), open_mpi(site.path / "ompi")]
    write(site.path / "VERSION", "4.1.7\n")
    site.env["PATH"] = f"{plain[0]}/bin:{plain[1]}/bin:{SYSTEM_PATH}"
    site.env.update(I_MPI_ROOT=str(plain[0]), CRAY_MPICH_DIR=str(plain[0]),
                    HPCX_MPI_DIR=str(plain[1]))
    assert found(site) == {}


def test_the_releases_before_a_change_of_name_are_found_too(site):
    root = site.path / "impi"
    prefix = intel(root / "intel64", "2019 Update 9", "libfabric/lib")
    other = mpich(site.path / "mv2", "MVAPICH2 Version:     \t2.3.7")
    site.env.update(I_MPI_ROOT=str(root), PATH=f"{other}/bin:{SYSTEM_PATH}")
    assert found(site) == {"intel-oneapi-mpi": ("2019.9", str(prefix)),
                           "mvapich": ("2.3.7", str(other))}
    env = site.json("env", "intel-oneapi-mpi")
    assert (env["I_MPI_ROOT"], env["MPICC"]) == (str(root), f"{prefix}/bin/mpicc")
    assert f"{prefix}/libfabric/lib/prov" in env["FI_PROVIDER_PATH"].split(":")
    assert "opt/mpi" not in env["FI_PROVIDER_PATH"] + env["LD_LIBRARY_PATH"]


def test_intels_run_time_alone_is_not_built_on(site):
    (load(site, "intel-oneapi-mpi")[1] / "bin/mpicc").unlink()
    configure(site, packages={"mpi": {"buildable": False}})
    assert "intel-oneapi-mpi" in found(site)
    assert "wrappers" in site.fails(3, "spec", "hdf5+mpi", "^intel-oneapi-mpi")
    site.fails(3, "spec", "hdf5+mpi")


@pytest.mark.parametrize("name", VENDORS)
def test_one_that_is_only_loaded_serves_when_it_is_named_or_none_may_be_built(site, name):
    version, prefix = load(site, name)
    assert provider(site)["name"] == "openmpi"
    assert provider(site, "hdf5+mpi", f"^{name}")["prefix"] == str(prefix)
    configure(site, packages={"mpi": {"buildable": False}})
    assert provider(site)["prefix"] == str(prefix)


@pytest.mark.parametrize("name", VENDORS + ["spectrum-mpi", "mpt"])
def test_a_declared_one_comes_before_a_build_and_after_the_sites_list(site, name):
    declare(site, f"{name}@3.0", site.path)
    assert provider(site)["name"] == name
    assert provider(site, "hdf5+mpi", "^openmpi")["name"] == "openmpi"
    declare(site, f"{name}@3.0", site.path, providers={"mpi": ["mpich"]})
    assert provider(site)["name"] == "mpich"


def test_a_declared_prefix_may_be_the_vendors_top_folder(site):
    top = site.path / "intel"
    old, new = (intel(top / "oneapi/mpi" / version) for version in ("2021.9.0", "2021.13"))
    for version, folder, prefix in [("2021.13.1", top / "oneapi", new), ("2021.9", top, old),
                                    ("2021.9.0", old, old), ("2021.5", top, top)]:
        declare(site, f"intel-oneapi-mpi@{version}", folder)
        assert provider(site)["prefix"] == str(prefix)
    newest = [cray(site.path / "cray/ofi/gnu" / each) for each in ("12.3", "9.1")][0]
    declare(site, "cray-mpich@8.1.30", site.path / "cray")
    assert provider(site)["prefix"] == str(newest)


@both
@pytest.mark.parametrize("layout", ["flat", "hierarchical"])
@pytest.mark.parametrize("name", VENDORS)
def test_what_is_built_on_one_runs_through_its_module_alone(site, name, layout, system):
    prefix = load(site, name)[1]
    configure(site, modules={"layout": layout})
    site.run("install", "app", f"^{name}")
    unload(site)
    site.run("module", "refresh")
    user = User(site, system)
    names = "app" if layout == "flat" else f"{name} app"
    assert ("app" in user.avail()) == (layout == "flat")
    assert user.loaded(f"module load {names}; app") == sorted(["app", name])
    first, loaded, last = user.steps("true", f"module load {names}", f"module unload app {name}")
    assert loaded["MPICC"] == f"{prefix}/bin/mpicc" and first == last
    variable = {"intel-oneapi-mpi": "I_MPI_ROOT", "hpcx-mpi": "OPAL_PREFIX",
                "cray-mpich": "CRAY_MPICH_DIR", "mvapich": "MVAPICH_DIR"}[name]
    assert loaded[variable] == site.json("env", "app")[variable] == str(prefix)
    site.run("run", "app", "--", "app")
    site.run("verify", "app")
    site.run("uninstall", "-y", "app")
    assert not modules_of(site, name)


def test_a_declared_env_has_the_last_word_in_builds_and_modules(site):
    declare(site, "hpcx-mpi@2.19", load(site, "hpcx-mpi")[1].parent,
            [{"set": "OPAL_PREFIX", "value": "/elsewhere"}])
    build = site.json("build-env", "app")
    assert build["OPAL_PREFIX"] == site.json("env", "hpcx-mpi")["OPAL_PREFIX"] == "/elsewhere"


def test_the_recipes_variables_are_not_for_the_hosts_copy_of_what_can_be_built(site):
    site.recipe("own", provides=["mpi"], env={"run": [{"set": "OWN", "value": "1"}]})
    declare(site, "own@1.0", mpich(site.path / "own"))
    assert "OWN" not in site.json("env", "own")


@both
@pytest.mark.parametrize("layout", ["flat", "hierarchical"])
def test_install_gives_a_module_that_stays_until_uninstall(site, layout, system):
    prefix = load(site, "mvapich")[1]
    configure(site, modules={"layout": layout})
    assert "`hpcpkg install mvapich`" in site.fails(1, "module", "name", "mvapich")
    said = site.run("install", "mvapich").stderr
    site.run("install", "app", "^mvapich")
    unload(site)
    assert said.endswith("module load " + site.run("module", "name", "mvapich").stdout)
    site.run("uninstall", "-y", "app")
    for command in (["gc", "-y"], ["reindex"], ["module", "refresh"]):
        site.run(*command)
    user = User(site, system)
    assert "mvapich" in user.avail() and site.prefix("mvapich") == prefix
    assert user.run("module load mvapich/4.1; mpichversion").startswith("MVAPICH")
    files = sorted(prefix.rglob("*"))
    site.run("uninstall", "--dry-run", "mvapich")
    assert modules_of(site, "mvapich")
    site.run("uninstall", "-y", "mvapich")
    assert not modules_of(site, "mvapich") and sorted(prefix.rglob("*")) == files


def test_uninstall_leaves_the_module_to_the_installs_that_need_it(site):
    load(site, "mvapich")
    site.run("install", "mvapich", "app")
    site.run("uninstall", "-y", "mvapich")
    user = User(site, "modules")
    assert "mvapich" not in user.avail() and user.loaded("module load app") == ["app", "mvapich"]
    site.run("install", "mvapich")
    assert "mvapich" in user.avail()
    site.run("uninstall", "-y", "--dependents", "mvapich")
    assert site.installed() == [] and not modules_of(site, "mvapich")


@both
def test_only_one_mpi_is_loaded(site, system):
    load(site, "mvapich")
    load(site, "hpcx-mpi")
    site.run("install", "mvapich")
    site.run("install", "hpcx-mpi")
    env = User(site, system).attempt("module load hpcx-mpi", "module load mvapich")[2]
    assert ("OPAL_PREFIX" in env) != ("MVAPICH_DIR" in env)
    assert "only one mpi" in site.fails(2, "env", "mvapich", "hpcx-mpi")


def test_an_excluded_one_has_its_variables_in_its_users_modules(site):
    prefix = load(site, "hpcx-mpi")[1]
    configure(site, modules={"exclude": ["hpcx-mpi"]})
    site.run("install", "app", "^hpcx-mpi")
    assert not modules_of(site, "hpcx-mpi")
    assert site.shell("module load app; app; echo $OPAL_PREFIX") == f"{prefix}\n"


def test_a_build_and_the_hosts_copy_of_one_mpi_keep_each_others_modules(site):
    site.recipe("own", provides=["mpi"])
    site.recipe("user", depends=["own"])
    declare(site, "own@2.0", mpich(site.path / "own"))
    site.run("install", "user")
    site.run("install", "own@1.0")
    assert [name[:3] for name in modules_of(site, "own")] == ["1.0", "2.0"]
    assert site.shell("module load own; echo $OWN_DIR") == f"{site.prefix('own')}\n"
    site.run("uninstall", "-y", "own")
    assert site.shell("module load user; echo $OWN_DIR") == f"{site.path}/own\n"


def test_a_damaged_request_is_named_and_another_install_mends_it(site):
    load(site, "mvapich")
    site.run("install", "mvapich")
    [file] = (site.root / "externals").iterdir()
    file.write_text(file.read_text().replace('"4.1"', '"4.2"'))
    assert f"{file} is damaged" in site.run("module", "refresh").stderr
    site.run("install", "mvapich")
    assert "warning" not in site.run("module", "refresh").stderr and modules_of(site, "mvapich")


def test_a_copy_is_put_to_its_recipes_checks_and_tests(site):
    prefix = mpi(site.path / "sold", "SOLD_CC", site.path / "sold/net")
    site.recipe(
        "sold", versions=[], provides=["mpi"], checks=[{"file": "include/mpi.h"}],
        env={"run": [{"set": "MPICC", "value": "${prefix}/bin/mpicc"},
                     {"set": "WIRE", "value": "${prefix}/net"}],
             "dependents": [{"set": "SOLD_CC", "value": "${compiler.cc}"}]},
        tests=[{"name": "links", "run": f"""export LD_LIBRARY_PATH=$WIRE:$PREFIX/lib
                    echo '{PROGRAM}' >a.c; SOLD_CC=cc "$MPICC" a.c; ./a.out"""},
               {"name": "pair", "nodes": 2, "run": "true"}])
    declare(site, "sold@1", prefix)

    def outcomes(*words, status=0):
        report = json.loads(site.run("test", "--json", *words, status=status).stdout)
        return [test["outcome"] for test in report.get("installs", [report])[0]["tests"]]

    assert outcomes("sold") == ["passed", "passed", "skipped"]
    (site.path / "stack.yaml").write_text("specs: [sold]")
    assert outcomes("-f", site.path / "stack.yaml") == ["passed", "passed", "skipped"]
    shared(prefix / "net/libwire.so", "int wire(void) { return 41; }")
    assert outcomes("sold", status=1) == ["passed", "failed", "skipped"]
    shutil.rmtree(prefix)
    assert "not a folder" in site.fails(1, "test", "sold")


def imported(site, text):
    """Gives what was said, and the MPI that `hdf5+mpi` then has."""
    (site.path / "packages.yaml").write_text(textwrap.dedent(text))
    result = site.run("import", "spack", site.path / "packages.yaml")
    (site.path / "stack.yaml").write_text(result.stdout + "specs: [hdf5+mpi]\n")
    unload(site)
    node = provider(site, "-f", site.path / "stack.yaml")
    return result.stderr, (node["name"], node["version"], node["prefix"])


@pytest.mark.parametrize("spec, ours", [
    ("cray-mpich@8.1.29+wrappers+rocm %cce@17.0.1", "cray-mpich"),
    ("intel-oneapi-mpi@2021.9.0+envmods~ilp64+classic-names%oneapi", "intel-oneapi-mpi"),
    ("intel-mpi@2019.10.317", "intel-oneapi-mpi"),
    ("mvapich2@2.3.7 fabrics=mrail process_managers=slurm,hydra threads=multiple", "mvapich"),
    ("hpcx-mpi@2.14 %gcc@11", "hpcx-mpi"),
    ("spectrum-mpi@rolling-release", "spectrum-mpi"),
    ("mpt@2.25 ^libfabric", "mpt"),
])
@pytest.mark.parametrize("rule", [
    "mpi: {{buildable: false}}",
    "mpi: {{buildable: false, require: '{spec}'}}",
    "mpi: {{require: [{{one_of: ['{name}', openmpi]}}]}}",
    "all: {{providers: {{mpi: ['{name}']}}}}",
    "zlib: {{}}",
])
def test_spacks_files_resolve_to_the_mpi_that_they_declare(site, spec, ours, rule):
    name = spec.split("@")[0]
    chosen = imported(site, f"""
        packages:
          {rule.format(spec=spec.split(" ^")[0], name=name)}
          {name}:
            buildable: false
            externals: [{{spec: '{spec}', prefix: /sw/mpi, modules: [mpi]}}]
        """)[1]
    assert (chosen[0], chosen[2]) == (ours, "/sw/mpi")


BY_MODULE = """
    packages:
      mpi: {{buildable: false}}
      {0}: {{externals: [{{spec: "{0}@{1}", modules: [net, sold/1]}}]}}
    """


@both
@pytest.mark.parametrize("name", ["cray-mpich", "mpt"])
def test_an_external_with_only_modules_is_found_by_loading_them(site, name, system):
    prefix = cray(site.path / "8.1.30/ofi/cray/17.0")
    write(site.path / "files/net", "#%Module\nprepend-path PATH /sw/net/bin\n")
    write(site.path / "files/sold/1", "#%Module\n" + (
        f"setenv CRAY_MPICH_DIR {prefix}\n" if name == "cray-mpich"
        else f"prepend-path PATH {prefix}/bin\n"))
    site.env.update(User(site, system).after(f"module use {site.path}/files"))
    assert imported(site, BY_MODULE.format(name, "8.1.30"))[1] == (name, "8.1.30", str(prefix))


def test_a_module_that_is_loaded_already_leads_to_its_external_too(site):
    write(site.path / "files/sold/1", "#%Module\nprepend-path PATH /sw/mpt-2.25/bin\n")
    write(site.path / "files/net", "#%Module\nprepend-path PATH /sw/net-2.25/bin\n")
    site.env.update(User(site, "modules").after(
        f"module use {site.path}/files; module load net sold/1"))
    assert imported(site, BY_MODULE.format("mpt", "2.25"))[1][2] == "/sw/mpt-2.25"


def test_without_the_modules_it_is_the_loaded_copy_or_where_the_vendor_puts_it(site):
    prefix = load(site, "cray-mpich")[1]
    assert imported(site, BY_MODULE.format("cray-mpich", "8.1.30"))[1][2] == str(prefix)
    load(site, "cray-mpich")
    said, chosen = imported(site, BY_MODULE.format("cray-mpich", "8.1.16"))
    assert chosen == ("cray-mpich", "8.1.16", "/opt/cray/pe/mpich/8.1.16")
    assert "taken to be under /opt/cray/pe/mpich/8.1.16" in said


def test_a_requirement_for_a_copy_that_is_lost_is_left_out_with_it(site):
    said, chosen = imported(site, """
        packages:
          mpi: {require: mvapich2}
          mvapich2: {externals: [{spec: mvapich2@2.3.7, modules: [mvapich2]}]}
        """)
    assert "no module leads to one" in said and "the host has no such copy" in said
    assert chosen[0] == "openmpi"
