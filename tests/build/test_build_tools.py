"""The tools of a build are in its graph, and the user's PATH adds nothing to them."""

import pytest

from support import script, write_program

LISTS = {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(p NONE)\n"
                           "install(FILES CMakeLists.txt DESTINATION share)\n"}


def test_a_build_system_brings_its_tool_and_the_systems_copy_changes_no_hash(site):
    site.package("p", LISTS, languages=[], build={"system": "cmake"})
    without = site.nodes("p")
    assert list(without) == ["p"]  # no repository has a recipe for it
    site.run("install", "p")
    site.configure(repos=["repo", "builtin"])
    assert site.json("outdated")["installs"] == []
    nodes = site.nodes("--fresh", "p")
    assert nodes["cmake"]["prefix"] == "/usr" and nodes["p"]["hash"] == without["p"]["hash"]
    site.run("uninstall", "-y", "p")
    assert site.built("p") == ["p"]
    site.run("verify")
    assert site.json("outdated")["installs"] == []
    site.run("lint", "p")


def test_another_copy_of_the_tool_is_hashed(site):
    site.configure(repos=["repo", "builtin"])
    site.package("p", LISTS, languages=[], build={"system": "cmake"})
    usual = site.nodes("p")["p"]["hash"]
    write_program(site.path / "kit/bin/cmake", "echo cmake version 3.99.1")
    site.env["PATH"] = f"{site.path}/kit/bin:{site.env['PATH']}"
    nodes = site.nodes("p")
    assert nodes["cmake"]["version"] == "3.99.1" and nodes["p"]["hash"] != usual
    assert site.nodes("p", "^cmake@:3.98")["p"]["hash"] == usual


def test_a_tool_that_the_host_lacks_is_built_first(site):
    site.recipe("cmake", build=script(
        "mkdir $PREFIX/bin; cd $PREFIX/bin",
        "printf '#!/bin/sh\\n: >../ours; exec /usr/bin/cmake \"$@\"' >$PREFIX/bin/cmake",
        "chmod +x $PREFIX/bin/cmake"))
    site.package("p", LISTS, languages=[], build={
        "system": "cmake", "after_configure": ["test -e ../ours"]})
    assert site.built("p") == ["cmake", "p"]


def kit(site):
    """A folder on the user's PATH, as conda's is, with a tool and much else."""
    site.recipe("tool", versions=[], detect={
        "programs": ["tool"], "companions": ["helper"],
        "version": {"run": ["tool", "--version"], "match": "([0-9.]+)"}})
    for name in ("tool", "tool-config", "helper", "stranger", "sed", "make"):
        write_program(site.path / "kit/bin" / name, f"echo {name} 2.0")
    site.env["PATH"] = f"{site.path}/kit/bin:{site.env['PATH']}"
    return site.path / "kit"


def test_a_tool_from_the_users_path_brings_only_its_own_programs(site):
    folder = kit(site)
    (folder / "lib/cmake/extra").mkdir(parents=True)
    (folder / "lib/cmake/extra/extra-config.cmake").write_text("message(FATAL_ERROR found)\n")
    lists = {"CMakeLists.txt": LISTS["CMakeLists.txt"] + "find_package(extra QUIET)\n"}
    site.package("p", lists, depends=[{"spec": "tool", "type": ["build", "run"]}], build={
        "system": "cmake", "after_install": [
            "for p in tool tool-config helper stranger sed make; do command -v $p || :; done"
            " >$PREFIX/found"]})
    site.run("install", "p")
    assert (site.prefix("p") / "found").read_text().split() == [
        *(f"{folder}/bin/{name}" for name in ("tool", "tool-config", "helper")),
        "/usr/bin/sed", "/usr/bin/make"]


def test_a_compiler_from_the_users_path_keeps_its_folder_to_itself(site):
    folder = kit(site)
    write_program(folder / "bin/gcc", "case $1 in -dump*version) echo 99.1.0; exit;; esac\n"
                                      'stranger >/dev/null && exec /usr/bin/gcc "$@"')
    site.recipe("p", languages=["c"], build=script(
        "! command -v stranger", "echo 'int main(void) {}' | $CC -xc - -o $PREFIX/p"))
    assert site.built("p%gcc@99") == ["p"]


def test_a_launcher_that_runs_the_next_of_its_name_does_not_find_itself(site):
    folder = kit(site)
    site.recipe("uname", versions=[], detect={
        "programs": ["uname"], "version": {"run": ["uname", "-v"], "match": "([0-9.]+)"}})
    write_program(folder / "bin/uname", '[ "$1" != -v ] || exec echo 3.0; exec uname "$@"')
    site.recipe("p", depends=[{"spec": "uname@3.0", "type": "build"}],
                build=script("uname -s >$PREFIX/os"))
    site.run("install", "p")
    assert (site.prefix("p") / "os").read_text() == "Linux\n"


def two_tools(site):
    site.recipe("base", languages=[], versions=["1", "2"])
    site.recipe("tool", languages=[], versions=["0.29", "3.0"], depends=["base"], build=script(
        "mkdir $PREFIX/bin; cd $PREFIX/bin; printf '#!/bin/sh\\necho %s' $HPCPKG_VERSION >tool",
        "chmod +x $PREFIX/bin/tool"))
    for name, versions, more in (("old", ":0", []), ("new", "3:", ["old"])):
        site.recipe(name, languages=[], build=script("tool >$PREFIX/by"),
                    depends=[{"spec": f"tool@{versions}", "type": "build"}, *more])


def test_a_graph_holds_two_versions_of_a_build_tool(site):
    two_tools(site)
    for more in ([], ["^tool@3"], ["^tool@0.29"], ["^base@1"]):
        nodes = site.json("spec", "new", *more)["nodes"]
        assert sorted(n["name"] for n in nodes) == ["base", "new", "old", "tool", "tool"]
    assert "old needs tool@:0" in site.fails(3, "spec", "old", "^tool@3")
    assert "needed" in site.run("why", "tool", "new").stdout
    assert site.built("new") == ["base", "new", "old", "tool", "tool"]
    assert [(site.prefix(n) / "by").read_text() for n in ("old", "new")] == ["0.29\n", "3.0\n"]
    site.run("gc", "-y")
    site.run("verify")


def test_a_lock_keeps_both_versions(site):
    two_tools(site)
    stack = site.path / "stack.yaml"
    stack.write_text("specs: [new]\n")
    site.run("lock", "-f", stack)
    locked = stack.with_suffix(".lock").read_text()
    site.run("lock", "-f", stack)
    assert stack.with_suffix(".lock").read_text() == locked
    assert site.built("-f", stack, "--locked") == ["base", "new", "old", "tool", "tool"]


def test_what_is_needed_at_run_time_still_has_one_version(site):
    two_tools(site)
    site.recipe("mid", depends=[{"spec": "tool@:0", "type": ["build", "run"]}])
    site.recipe("top", depends=["tool@3:", "mid"])
    error = site.fails(3, "spec", "top")
    assert "mid needs tool@:0" in error and "top needs tool@3:" in error


@pytest.mark.parametrize("between", ["build", "link", "run"])
def test_one_build_never_has_two_versions_of_a_tool(site, between):
    two_tools(site)
    site.recipe("runs", depends=[{"spec": "tool@:0", "type": "run"}])
    site.recipe("mid", depends=["runs"])
    site.recipe("top", depends=[{"spec": "tool@3:", "type": "build"},
                                {"spec": "mid", "type": between}])
    for _ in "to build", "installed":
        error = site.fails(3, "spec", "top")
        assert "runs needs tool@:0" in error and "top cannot have a tool of its own" in error
        site.run("install", "mid")


@pytest.mark.parametrize("helped, version", [("old", "0.29"), ("new", "3.0")])
def test_of_two_users_the_one_whose_helper_runs_the_tool_shares_it(site, helped, version):
    two_tools(site)
    site.recipe("helper", depends=[{"spec": "tool", "type": "run"}])
    for name, versions in ("old", ":0"), ("new", "3:"):
        site.recipe(name, depends=[
            {"spec": [f"tool@{versions}"] + ["helper"] * (name == helped), "type": "build"}])
    site.recipe("top", depends=["old", "new"])
    site.run("install", "top")
    assert site.run("run", "helper", "--", "tool").stdout == version + "\n"


def test_a_sites_compiler_that_needs_a_variable_is_not_passed_over(site):
    write_program(site.path / "bin/gcc", 'exec "$REAL_GCC" -DSITE "$@"')
    site.env.update(PATH=f"{site.path}/bin:{site.env['PATH']}", REAL_GCC="/usr/bin/gcc")
    site.recipe("p", languages=["c"], build=script("echo SITE | $CC -E -P - >$PREFIX/site"))
    site.run("install", "p")
    assert (site.prefix("p") / "site").read_text() == "1\n"


@pytest.mark.parametrize("languages, told", [([], "yes none"), (["c"], "yes gcc")])
def test_a_dependency_is_told_of_the_compiler_only_if_the_build_has_one(site, languages, told):
    site.recipe("mpi", env={"dependents": [{"set": "MPI_CC", "value": "${compiler.cc}"},
                                           {"set": "MPI", "value": "yes"}]})
    site.recipe("binding", depends=["mpi"])
    site.recipe("p", languages=languages, depends=[{"spec": "binding", "type": "run"}],
                build=script('echo $MPI $(basename "${MPI_CC-none}") >$PREFIX/told'))
    site.run("install", "p")
    assert (site.prefix("p") / "told").read_text() == told + "\n"
