"""One root for nodes with different CPUs: ROOT/modules/init.sh and init.csh."""

import os
import re
import shutil
import subprocess

import pytest

from support import SYSTEM_PATH
from support.module_systems import User, both, every, newest
from support.skips import needs_x86

pytestmark = needs_x86


def login(site, target=""):
    return f"HPCPKG_TARGET={target}; . {site.root}/modules/init.sh"


def chosen(site, system, name, targets, variable="A_DIR"):
    """What a name leads to on each kind of node."""
    text = "".join(f'({login(site, each)}; module load {name}; echo "${variable}")\n'
                   for each in targets)
    return User(site, system).run(text, use=False).split()


def runs(site, target):
    result = subprocess.run(["sh", site.root / "modules/cpu.sh"], env={"HPCPKG_TARGET": target},
                            capture_output=True, text=True, check=True)
    return set(result.stdout.strip().strip(":").split(":")), result.stderr


def build(site, *specs):
    """Gives the prefixes."""
    results = [site.json("install", "--fresh", *spec.split()) for spec in specs]
    return [str(site.prefix("/" + result["roots"][0])) for result in results]


@both
@pytest.mark.parametrize("name", ["a", "a/1.0"])
def test_a_short_name_leads_to_the_best_build_that_the_cpu_runs(site, system, name):
    site.recipe("a", languages=["c"])
    v4, plain, zen, v3, ice = build(site, *(f"a target={each}" for each in (
        "x86_64_v4", "x86_64", "zen3", "x86_64_v3", "icelake-server")))
    wanted = {"x86_64_v2": plain, "znver2": v3, "znver3": zen, "cascadelake": v4,
              "icelake-server": ice}
    assert chosen(site, system, name, wanted) == list(wanted.values())
    assert User(site, system).after(f"module load {name}")["A_DIR"] == plain


@both
def test_a_release_or_a_default_counts_first_where_it_runs(site, system):
    site.recipe("a", versions=["3", "2", "1"], languages=["c"])
    three, two, one = build(site, "a@3 target=x86_64_v4", "a@2", "a@1 target=x86_64_v3")
    nodes = ["x86_64", "x86_64_v3", "x86_64_v4"]
    assert chosen(site, system, "a", nodes) == [two, two, three]
    site.configure(modules={"defaults": ["a@1"]})
    site.run("module", "refresh")
    assert chosen(site, system, "a", nodes) == [two, one, one]


@every
@newest
def test_what_the_cpu_cannot_run_is_refused_and_can_still_be_looked_at(site, system):
    site.recipe("lib", languages=["c"])
    site.recipe("a", languages=["c"], depends=["lib"])
    site.run("install", "a", "target=x86_64", "^lib", "target=x86_64_v4")
    user, full = User(site, system), site.run("module", "name", "a").stdout.strip()
    start = login(site, "znver3") + f"; MODULEPATH={user.tree}"
    for name in ("a", "a/1.0", full):
        failed, said, env = user.attempt(start, f"module load {name}")
        assert failed and "needs a CPU that runs x86_64_v4" in " ".join(said.split())
        assert "A_DIR" not in env and not env.get("LOADEDMODULES")
    assert "A_DIR" in user.run(f"{start}; module show {full} 2>&1")


@newest
@both
def test_avail_has_names_and_versions_for_the_nodes_cpu(site, system):
    site.recipe("lib")
    site.recipe("a", versions=["3", "2", "1"], languages=["c"], depends=["lib"],
                variants={"x": {"default": False}})
    site.configure(modules={"suffixes": {"+x": "x"}})
    two = build(site, "a@2 target=x86_64_v2", "a@2 target=x86_64_v3", "a@3 target=x86_64_v4",
                "a@1+x target=x86_64_v2")[0]
    user = User(site, system)
    assert user.listed() == user.listed(login(site, "x86_64_v4")) == ["a/1-x", "a/2", "a/3"]
    assert user.listed(login(site, "znver2")) == ["a/1-x", "a/2"]
    assert user.listed(login(site, "x86_64")) == []
    shown = user.run(login(site, "znver2") + "; module avail 2>&1")
    assert re.findall(r"(a/\S+) *\((?:D|default)\)", shown) == ["a/2"]
    assert user.after("module load a")["A_DIR"] == two


@both
def test_the_targets_of_dependencies_count(site, system):
    site.recipe("lib", languages=["c"])
    site.recipe("a", languages=["c"], depends=["lib"])
    plain, fast = build(site, "a", "a target=x86_64 ^lib target=x86_64_v3")
    assert chosen(site, system, "a", ["x86_64_v2", "haswell"]) == [plain, fast]


@both
def test_a_module_that_was_loaded_on_another_node_can_be_unloaded(site, system):
    site.recipe("a", languages=["c"])
    plain, fast = build(site, "a", "a target=x86_64_v4")
    steps = User(site, system).steps(
        login(site, "x86_64_v4") + "; module load a/1.0",
        login(site, "x86_64") + "; module unload a/1.0", "module load a/1.0")
    assert [env.get("A_DIR") for env in steps] == [fast, None, plain]
    assert fast not in str(steps[1])


@both
def test_the_hierarchy_follows_the_cpu(site, system):
    site.configure(modules={"layout": "hierarchical"})
    site.recipe("one", languages=["c"], provides=["mpi"])
    site.recipe("a", languages=["c"], depends=["mpi"])
    builds = build(site, "a target=x86_64_v3 ^one", "a ^one")
    assert chosen(site, system, "gcc one a", ["znver1", "x86_64_v2"]) == builds


@pytest.mark.parametrize("shell", ["dash", "bash", "zsh", "tcsh"])
@pytest.mark.parametrize("before", [{}, {"MODULEPATH": ""}, {"MODULEPATH": "/a b"},
                                    {"LMOD_CMD": "lmod", "HPCPKG_TARGET": "zen2"}])
def test_a_login_needs_nothing_else_and_may_happen_twice(site, shell, before):
    program = shutil.which(shell) or pytest.skip(f"{shell} is not here")
    site.recipe("a")
    site.run("install", "a")
    line = (f"source {site.root}/modules/init.csh\n" if shell == "tcsh"
            else f". {site.root}/modules/init.sh\n")
    flags = "-ef" if shell == "tcsh" else "-eu"
    result = subprocess.run([program, flags], input=line * 2 + "/usr/bin/env\n", text=True,
                            env={"PATH": "/none", **before}, capture_output=True)
    assert (result.returncode, result.stderr) == (0, "")
    env = dict(line.split("=", 1) for line in result.stdout.splitlines())
    tree = site.root / "modules" / ("lua" if "LMOD_CMD" in before else "tcl")
    assert env["MODULEPATH"] == f"{tree}:{before.get('MODULEPATH', '')}".rstrip(":")
    assert set(env["__HPCPKG_CPU"].strip(":").split(":")) == (
        runs(site, before.get("HPCPKG_TARGET", ""))[0])


@both
def test_csh_gets_the_best_build_too(site, system):
    site.recipe("a", languages=["c"])
    fast = build(site, "a", "a target=x86_64_v3")[1]
    user = User(site, system, "tcsh", HPCPKG_TARGET="skylake")
    text = f"source {site.root}/modules/init.csh\nmodule load a\necho $A_DIR"
    assert user.run(text, use=False).split() == [fast]


def macros(cpu):
    """The instructions that GCC may use, less those that the manual says are not asked for."""
    result = subprocess.run(["gcc", "-march=" + cpu.replace("_", "-"), "-dM", "-E", "-xc", "-"],
                            input="", env={"PATH": SYSTEM_PATH}, capture_output=True, text=True)
    kinds = r"S?SSE\d\w*|AVX(?!512VP2)\w*|FMA4?|BMI2?|F16C|POPCNT|LZCNT|MOVBE|ADX|GFNI|VAES|XOP|SHA"
    found = set(re.findall(rf"#define __({kinds})__ 1", result.stdout))
    return None if result.returncode else found


def test_no_cpu_is_given_a_target_with_instructions_that_gcc_says_it_lacks(site):
    site.recipe("a")
    site.run("install", "a")
    names = re.findall(r"^cpu (\S+) ", (site.root / "modules/cpu.sh").read_text(), re.M)
    known = {name: macros(name) for name in [*names, "native"]}
    known = {name: found for name, found in known.items() if found}
    assert len(known) > 25
    for cpu, has in known.items():
        targets, said = runs(site, cpu)
        assert said == "" and (cpu in targets or cpu == "native")
        assert [each for each in targets if not known.get(each, set()) <= has] == []
    level = max(n for n in (2, 3, 4) if n == 2 or known.get(f"x86_64_v{n}", {0}) <= known["native"])
    assert f"x86_64_v{level}" in runs(site, "")[0]


def test_a_zen_whose_kernel_hides_its_random_numbers_runs_zen_builds(site):
    site.recipe("a")
    site.run("install", "a")
    (site.path / "cpuinfo").write_text(
        "flags\t\t: pni pclmulqdq ssse3 fma cx16 sse4_1 sse4_2 movbe popcnt aes xsave avx f16c "
        "lahf_lm abm sse4a bmi1 avx2 bmi2 adx clflushopt clwb sha_ni vaes vpclmulqdq rdpid\n")
    script = site.root / "modules/cpu.sh"
    script.write_text(script.read_text().replace("/proc/cpuinfo", str(site.path / "cpuinfo")))
    assert {"znver3", "skylake"} < runs(site, "")[0] and "znver4" not in runs(site, "")[0]


def test_spellings_other_architectures_and_names_that_are_not_known(site):
    site.recipe("a")
    site.run("install", "a")
    for one, other in [("zen", "znver1"), ("icelake", "icelake_server"), ("x86-64-v3", "x86_64_v3"),
                       ("armv9.0a", "armv9-a"), ("graviton3", "neoverse-v1")]:
        assert runs(site, one) == runs(site, other) == (runs(site, other)[0], "")
    assert runs(site, "power9")[0] == {"ppc64le", "power8", "power9"}
    here = runs(site, "")[0]
    assert runs(site, "future")[0] == here | {"future"}
    targets, said = runs(site, "* $(no)")
    assert targets == here and "* $(no), which is not a known CPU" in said
    for system in ("modules", "lmod"):
        failed, said, env = User(site, system).attempt(login(site, "a64fx"), "module load a")
        assert failed and "needs a CPU" in said and "A_DIR" not in env


def test_the_files_come_back_and_a_sites_own_stays(site):
    site.recipe("a")
    site.run("install", "a")
    folder = site.root / "modules"
    whole = {path: path.read_bytes() for path in folder.glob("*.*")}
    for name in ("init.sh", "cpu.sh", "cpu-1.lua"):
        os.remove(folder / name)
        site.run("install", "a")
        assert {path: path.read_bytes() for path in folder.glob("*.*")} == whole
    (folder / "init.csh").write_text("# ours\n")
    assert "init.csh is not hpcpkg's" in site.run("module", "refresh").stderr
    assert (folder / "init.csh").read_text() == "# ours\n"


def test_modules_of_a_release_without_these_files_are_written_again(site):
    site.recipe("a", languages=["c"])
    site.recipe("b")
    site.run("install", "a", "target=x86_64_v4")
    module = next(site.root.glob("modules/tcl/a/1.0-*"))
    module.write_text(re.sub(r".*(cpu-1\.tcl|require-cpu).*\n", "", module.read_text()))
    for path in [*site.root.glob("modules/init.*"), *site.root.glob("modules/cpu*")]:
        path.unlink()
    site.run("install", "b")
    assert User(site, "modules").attempt(login(site, "x86_64"), "module load a")[0]


@both
def test_each_kind_of_node_follows_an_upgrade_and_its_rollback(site, system):
    site.recipe("a", languages=["c"])
    old = build(site, "a target=x86_64_v3", "a")
    site.recipe("a", versions=["1.1", "1.0"], languages=["c"])
    site.run("upgrade", "-y", "a")
    new = [str(site.prefix("a@1.1", f"target={each}")) for each in ("x86_64_v3", "x86_64")]
    assert chosen(site, system, "a", ["znver2", "nehalem"]) == new
    site.run("rollback", "-y")
    assert chosen(site, system, "a", ["znver2", "nehalem"]) == old
