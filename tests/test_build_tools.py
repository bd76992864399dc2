"""The tools of a build are in its graph, and the user's PATH adds nothing to them."""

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
