"""Modules as a site shapes them, and as its users compile with them, save them and name them."""

import json
import subprocess

import pytest

from support import script
from support.module_systems import FULL, User, both, every, newest


def runs(*names):
    return [{"spec": name, "type": "run"} for name in names]


def library(site, name, *depends, **keys):
    """Its files for pkg-config and CMake name what it links."""
    finds = "".join(f"find_package({each} REQUIRED)\n" for each in depends)
    site.recipe(name, depends=depends, build=script(
        f'cd "$PREFIX"; mkdir -p lib/pkgconfig lib/cmake/{name}; '
        f'echo "{finds}" > lib/cmake/{name}/{name}-config.cmake; '
        f'printf "Name: x\\nDescription: x\\nVersion: 1\\nRequires: {" ".join(depends)}\\n'
        f'Cflags: -D{name}\\n" > lib/pkgconfig/{name}.pc'), **keys)


@every
def test_pkg_config_and_cmake_find_all_that_a_library_links(site, system):
    library(site, "lowest")
    library(site, "plugins", "lowest", env={"run": {"set": "PLUGINS", "value": "1"}})
    library(site, "vendor")
    library(site, "lower", "plugins", "vendor")
    library(site, "upper", "lower")
    site.run("install", "vendor")
    site.prefix("vendor").rename(site.path / "vendor")
    site.configure(packages={"vendor": {
        "externals": [{"spec": "vendor@1.0", "prefix": "vendor"}], "buildable": False}})
    site.run("install", "upper")
    (site.path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.10)\nproject(p NONE)\nfind_package(upper REQUIRED)\n")
    user = User(site, system)
    flags = user.run("module load upper; cmake -B b . >&2; pkg-config --cflags upper")
    assert sorted(flags.split()) == ["-Dlower", "-Dlowest", "-Dplugins", "-Dupper", "-Dvendor"]
    assert site.run("run", "upper", "--", "pkg-config", "--cflags", "upper").stdout == flags
    first, loaded, last = user.steps("true", "module load upper", "module unload upper")
    assert first == last and "LD_LIBRARY_PATH" not in loaded and "LOWER_DIR" not in loaded
    assert loaded["CMAKE_PREFIX_PATH"].startswith(f"{site.prefix('upper')}:")
    assert loaded["CMAKE_PREFIX_PATH"].endswith(f":{site.path}/vendor")


@newest
@both
def test_a_site_sets_variables_and_notices_and_nothing_is_rebuilt(site, system):
    site.recipe("net", variants={"ib": {"default": True}}, build=script('env > "$PREFIX/env"'))
    site.recipe("app", depends=["net"], env={"run": {"set": "MODE", "value": "recipe"}})
    notice = 'Goes [away] on $30 "June" é %s'
    modules = {
        "env": {"net+ib": [{"set": "DEVICES", "value": "mlx5_0:1"},
                           {"prepend": "LIST", "value": "${prefix}/x"}],
                "net~ib": {"set": "NEVER", "value": "1"}, "app": {"set": "MODE", "value": "site"}},
        "notices": {"app@1": notice, "app@2": "never"}}
    plain = site.nodes("app")
    site.configure(modules=modules)
    assert site.nodes("app") == plain and site.built("app") == ["app", "net"]
    assert "DEVICES" not in (site.prefix("net") / "env").read_text()
    site.configure()  # the root keeps them
    user = User(site, system)
    _, said, env = user.attempt("true", "module load app")
    assert f"app/1.0: {notice}\n" in said and "never" not in said
    for each in (env, site.json("env", "app")):
        assert [each.get(name) for name in ("DEVICES", "LIST", "MODE", "NEVER")] == [
            "mlx5_0:1", f"{site.prefix('net')}/x", "site", None]
    result = site.run("run", "app", "--", "printenv", "DEVICES")
    assert (result.stdout, result.stderr) == ("mlx5_0:1\n", f"app/1.0: {notice}\n")
    _, said, env = user.attempt("module load app", "module unload app")
    assert "Goes" not in said and not {"DEVICES", "LIST", "MODE"} & set(env)
    site.configure(modules={})
    site.run("module", "refresh")
    assert user.loaded("module load app") == ["app"] and site.built("app") == []


def test_a_stack_sets_variables_too_and_a_later_file_takes_one_back(site):
    site.recipe("a")
    site.root.mkdir()
    (site.root / "config.yaml").write_text(
        "modules: {env: {a: {set: A, value: root}, a@1.0: {set: B, value: root}}}")
    (site.path / "stack.yaml").write_text(
        "{name: s, specs: [a], modules: {env: {a: {unset: HOME}, a @1.0: }}}")
    site.run("install", "-f", site.path / "stack.yaml")
    assert site.shell("module load a; echo $A$B$HOME") == "\n"
    env = site.json("env", "a")
    assert env["HOME"] is None and not {"A", "B"} & set(env)


def test_a_variable_that_cannot_be_set_is_named(site):
    site.recipe("a")
    site.configure(modules={"env": {"a": {"set": "A B", "value": "x"}}})
    assert "config.yaml:1:" in site.fails(2, "install", "a")
    site.configure(modules={"env": {"a": [{"set": "A", "value": "${deps.b.prefix}"},
                                          {"set": "B", "value": "b"}]}})
    assert "config.yaml:1: a@1.0 has no dependency `b`" in site.run("install", "a").stderr
    assert site.shell("module load a; echo $A$B") == "b\n"


@newest
@every
def test_a_module_that_needs_many_does_their_work_itself(site, system):
    names = [f"p{i}" for i in range(25)]
    for name in names:
        site.recipe(name, versions=["2", "1"], env={"run": {"set": "LAST", "value": name}},
                    build=script('mkdir "$PREFIX/bin"; touch "$PREFIX/file"'))
    site.recipe("one", provides=["mpi"])
    site.recipe("app", depends=runs("mpi", *names), build=FULL)
    site.run("install", "app")
    site.run("install", "p0@1")
    user = User(site, system)
    first, loaded, shared, last = user.steps(
        "true", "module load app", "module load p0/2; module unload app", "module unload p0")
    assert loaded["PATH"] == site.json("env", "app")["PATH"] and loaded["LAST"] == "p9"
    assert shared["PATH"] == f"{site.prefix('p0@2')}/bin:{first['PATH']}"
    assert last == first or system == "lmod-tcl"
    assert user.loaded("module load app") == ["app", "one"]
    for pair in [("app", "p0/1"), ("p0/1", "app")] if system == "modules" else []:
        failed, said, env = user.attempt(*(f"module load {name}" for name in pair))
        assert failed and "would conflict with p0/" in said
        assert env["PATH"] == user.after(f"module load {pair[0]}")["PATH"]


@newest
@both
@pytest.mark.parametrize("layout", ["flat", "hierarchical"])
def test_a_saved_collection_follows_an_upgrade(site, system, layout):
    site.configure(modules={"layout": layout})
    site.recipe("tool", versions=["2", "1.0"], build=FULL)
    site.recipe("one", provides=["mpi"], depends=runs("tool@1"), build=FULL)
    for name in ("a", "b"):
        site.recipe(name, depends=["mpi"], build=FULL)
    site.run("install", "a", "b")
    site.run("install", "tool@2")
    user = User(site, system)
    load = "module load a b" if layout == "flat" else "module load gcc one a b"
    user.run(f"{load}; module save mine")
    site.recipe("tool", versions=["2", "1.1", "1.0"], build=FULL)
    site.run("upgrade", "-y", "tool@1")
    wanted = sorted(user.after(load)["PATH"].split(":"))
    for tidy, may_fail in [("find", False), ("gc -y --replaced", system == "modules")]:
        site.run(*tidy.split())
        first, restored, less, last = user.steps(
            "true", "module restore mine" + " || :" * may_fail, "module unload a", "module purge")
        assert sorted(restored["PATH"].split(":")) == wanted
        assert less["TOOL_DIR"] == str(site.prefix("tool@1.1")) and last["PATH"] == first["PATH"]


@both
def test_what_module_list_shows_is_a_spec(site, system):
    site.recipe("lib")
    site.recipe("a", versions=["4", "3.1"], variants={"x": {"default": False}}, depends=["lib"])
    site.configure(modules={"suffixes": {"+x": "release"}})
    for spec in ("a@4", "a@4 cflags=-g", "a@4+x", "a@3.1"):
        site.run("install", *spec.split())
    for name in ("a", "a/4", "a/4-release", "a/3.1", site.json("module", "name", "a+x")["module"]):
        listed, prefix = User(site, system).run(
            f"module load {name}; module -t list 2>&1 | grep a/; echo $A_DIR").split()
        assert str(site.prefix(listed)) == str(site.prefix(f"{listed}(default)")) == prefix
    lib = site.json("module", "name", "lib")["module"]
    assert site.built("a/3.1", f"^{lib}") == []
    assert "no install fits `a/aaaaaaa`" in site.fails(1, "location", "a/4-aaaaaaa")
    assert "did you mean `a@5.0`?" in site.fails(2, "location", "a/5.0")


def test_a_short_name_that_lmod_has_loaded_means_that_build(site):
    site.recipe("a", variants={"x": {"default": False}})
    site.run("install", "a~x")
    site.run("install", "a+x")
    env = User(site, "lmod").after("module load a/1.0")
    site.configure(modules={"defaults": ["a+x"]})
    site.run("module", "refresh")
    found = subprocess.check_output(site.argv("find", "--json", "a/1.0"), env={**env, **site.env})
    assert json.loads(found)["roots"] == site.json("find", "a~x")["roots"]
    assert site.prefix("a/1.0") == site.prefix("a+x")
