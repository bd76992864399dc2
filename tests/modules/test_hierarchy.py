"""The hierarchical layout: core, compiler and MPI."""

import shutil

import pytest

from support import write_program
from support.module_systems import FULL, User, both, newest


@pytest.fixture
def stack(site):
    site.configure(modules={"layout": "hierarchical"})
    site.recipe("data", languages=[])
    site.recipe("tool", languages=["c"], build=FULL)
    for name in ("one", "two"):
        site.recipe(name, languages=["c"], provides=["mpi"], build=FULL)
    site.recipe("lib", languages=["c"], depends=["mpi"])
    site.recipe("app", languages=["c"], depends=["lib", {"spec": ["tool", "data"], "type": "run"}])
    return site


@both
def test_each_level_comes_into_view_in_turn(stack, system):
    stack.run("install", "app", "^one", "tool", "data")
    user = User(stack, system)
    ours = {"gcc", "data", "tool", "one", "app"}
    assert ours & set(user.avail()) == {"gcc", "data"}
    assert ours & set(user.avail("module load gcc")) == ours - {"app"}
    assert ours & set(user.avail("module load gcc one")) == ours
    first, loaded, last = user.steps(
        "true", "module load gcc one app", "module unload app one gcc")
    assert loaded["CC"] == "/usr/bin/gcc" and loaded["TOOL_DIR"] == str(stack.prefix("tool"))
    assert last == first


@pytest.mark.parametrize("name", ["app", "app/1.0"])
@newest
def test_swapping_the_mpi_under_lmod_reloads_what_depends_on_it(stack, name):
    stack.run("install", "app", "^one")
    stack.run("install", "app", "^two")
    steps = User(stack, "lmod").steps(
        f"module load gcc one {name}", "module swap one two", "module load one",
        "module unload one")
    wanted = [str(stack.prefix("app", f"^{mpi}")) for mpi in ("one", "two", "one")]
    assert [env.get("APP_DIR") for env in steps] == wanted + [None]


@newest
def test_a_module_asked_for_by_the_start_of_its_version_does_not_outlast_its_mpi(stack):
    stack.run("install", "app", "^one")
    stack.run("install", "app", "^two")
    env = User(stack, "lmod").after("module load gcc one app/1; module swap one two")
    is_old = env["LMOD_VERSION"].startswith("8.6")  # a later one keeps only the full name
    assert env.get("APP_DIR") == (str(stack.prefix("app", "^two")) if is_old else None)


@newest
def test_under_environment_modules_too_a_module_follows_its_mpi(stack):
    stack.run("install", "app", "^one")
    stack.run("install", "app", "^two")
    user = User(stack, "modules")
    assert user.loaded("module load gcc one app; module unload one") == ["gcc"]
    steps = user.steps("module load gcc one app", "module switch one two", "module switch two one")
    assert [env["APP_DIR"] for env in steps] == [
        str(stack.prefix("app", f"^{mpi}")) for mpi in ("one", "two", "one")]
    assert "ONE_DIR" not in steps[1] and "TWO_DIR" not in steps[2]


@both
def test_the_last_lines_of_an_install_work(stack, system):
    user = User(stack, system)
    if system == "lmod":
        stack.env["LMOD_CMD"] = "lmod"
    use, load = stack.run("install", "app", "^two").stderr.splitlines()[-2:]
    assert use.split() == ["module", "use", str(user.tree)]
    assert user.run(f"{use}\n{load}\necho $APP_DIR", use=False) == f"{stack.prefix('app')}\n"
    assert stack.json("module", "name", "app")["load_first"] == load.split()[2:-1]
    assert load.endswith(" app/1.0")
    assert stack.installed(*load.split()[2:]) == ["app", "two"]
    other = stack.run("install", "app", "cflags=-g", "^two").stderr.splitlines()[-1]
    assert user.after(other)["APP_DIR"] == str(stack.prefix("app", "cflags=-g"))


@both
def test_the_hosts_mpi_heads_a_level_for_as_long_as_it_is_used(stack, system):
    write_program(stack.path / "mpi/bin/launch", "echo launched")
    stack.configure(modules={"layout": "hierarchical"}, packages={
        "one": {"externals": [{"spec": "one@1.0", "prefix": "mpi"}], "buildable": False},
    })
    stack.run("install", "app", "^one")
    user = User(stack, system)
    assert user.run("module load one app; launch; echo $TOOL_BIN") == (
        f"launched\n{stack.prefix('tool')}/bin\n")
    stack.configure()
    stack.run("uninstall", "-y", "app")
    stack.run("gc", "-y")
    assert [p.name for p in (stack.root / "modules").rglob("*") if p.is_file()] == ["settings.json"]


@both
def test_an_installed_compiler_stays_in_the_core_and_takes_the_hosts_place(stack, system):
    version = stack.nodes("tool")["tool"]["compiler"]["version"]
    stack.run("install", "tool")
    stack.recipe("gcc", versions=[version], languages=["c"], detect={
        "programs": ["gcc"], "compilers": {"c": "gcc"},
        "version": {"run": ["gcc", "-dumpfullversion"], "match": "(.+)"},
    })
    stack.run("install", "gcc", "cflags=-g")
    user = User(stack, system)
    env = user.after(f"module load gcc/{version} tool")
    assert env["GCC_DIR"] == str(stack.prefix("gcc")) and "TOOL_DIR" in env
    stack.run("uninstall", "-y", "gcc")
    assert user.loaded("module load gcc tool") == ["gcc", "tool"]


def test_a_site_keeps_packages_in_the_core_and_changes_the_layout(stack):
    stack.run("install", "app", "^one")
    stack.configure(modules={"layout": "hierarchical", "core": ["tool"]})
    stack.run("module", "refresh")
    user = User(stack, "modules")
    assert user.loaded("module load tool") == ["tool"]
    stack.configure()
    stack.run("module", "refresh")
    assert user.loaded("module load app") == ["app", "data", "one", "tool"]
    assert not list(stack.root.glob("modules/levels/*/*")) and not (user.tree / "gcc").exists()
    shutil.rmtree(stack.root / "modules")
    stack.run("module", "refresh")
    assert user.loaded("module load app") == ["app", "data", "one", "tool"]
