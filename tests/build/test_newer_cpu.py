"""Building for a CPU that this one cannot stand in for."""

from pathlib import Path

import pytest

from support import script
from support.skips import needs_x86

# No CPU but AMD's of 2011 to 2015 has XOP, so that any other is as good as too old.
pytestmark = [needs_x86, pytest.mark.skipif(" xop " in Path("/proc/cpuinfo").read_text(),
                                            reason="needs a CPU without XOP")]
TARGET = "target=bdver2"
PROGRAM = """
#include <stdio.h>
#include <unistd.h>
int main(void) {
#ifdef __XOP__
    if (access("FLAG", F_OK) != 0)
        __asm__("vphaddbw %xmm0, %xmm0");
#endif
    puts("ran");
}
"""
BUILD = script('mkdir $PREFIX/bin; $CC $CFLAGS m.c -o $PREFIX/bin/a')


def package(site, **keys):
    """Its program runs as on the right CPU once the file that is returned exists."""
    flag = site.path / "right-cpu"
    site.package("a", {"m.c": PROGRAM.replace("FLAG", str(flag))}, **{"build": BUILD, **keys})
    return flag


def owed(site):
    return site.json("find", "a")["nodes"][0].get("owed_checks", [])


def outcomes(site):
    return [test["outcome"] for test in site.json("test", "a")["tests"]]


def test_checks_that_cannot_run_are_owed_until_test_has_run_them(site):
    flag = package(site, tests=[{"name": "runs", "run": "a"}], checks=[
        {"file": "bin/a"}, {"run": ["a"], "expect": "ran"}, {"run": "a | grep ran"}])
    assert "2 checks are owed; run `hpcpkg test a@1.0/" in site.run("install", "a", TARGET).stderr
    assert owed(site) == ["`a` prints `ran`", "`a | grep ran` succeeds"]
    assert outcomes(site) == ["passed", "skipped", "skipped", "skipped"] and len(owed(site)) == 2
    flag.touch()
    assert outcomes(site) == ["passed"] * 4 and owed(site) == []
    assert outcomes(site) == ["passed"]
    site.run("verify")


def test_an_owed_check_that_fails_stays_owed(site):
    flag = package(site, checks=[{"run": ["a"]}, {"run": ["a"], "expect": "more"}])
    site.run("install", "a", TARGET)
    flag.touch()
    assert "nothing matches `more`" in site.fails(1, "test", "a")
    assert owed(site) == ["`a` prints `more`"]


@pytest.mark.parametrize("command, target", [("false", TARGET), ("kill -ILL $$", "target=x86_64")])
def test_no_other_failure_is_put_off(site, command, target):
    package(site, checks=[{"run": command}])
    assert "check failed" in site.fails(1, "install", "a", target)


def test_a_generator_has_to_be_compiled_for_this_machine(site):
    package(site, build=script("cc m.c; ./a.out >$PREFIX/made"))
    assert "$CC_FOR_BUILD" in site.fails(1, "install", "a", TARGET)
    package(site, build=script("$CC_FOR_BUILD m.c; ./a.out >$PREFIX/made"))
    site.run("install", "a", TARGET)
    assert (site.prefix("a") / "made").read_text() == "ran\n"


def test_configure_may_not_take_an_old_cpu_for_a_no(site):
    text = ("AC_INIT([a], [1])\nAC_PROG_CC\nAC_CACHE_CHECK([it], [ac_cv_it], [AC_RUN_IFELSE("
            f"[AC_LANG_SOURCE([[{PROGRAM}]])], [ac_cv_it=yes], [ac_cv_it=no])])\n")

    def recipe(*args):
        site.package("a", {"configure.ac": text}, build=script(
            'autoconf; ./configure "$@"', "touch $PREFIX/file", args=list(args)))

    recipe()
    assert "its answer is wrong" in site.fails(1, "install", "a", TARGET)
    recipe("ac_cv_it=yes")
    site.run("install", "a", TARGET)


@pytest.mark.parametrize("system, file, text", [
    ("cmake", "CMakeLists.txt", "cmake_minimum_required(VERSION 3.10)\nproject(a C)\n"
     "try_run(RAN MADE ${CMAKE_BINARY_DIR} ${CMAKE_SOURCE_DIR}/m.c)\n"),
    ("meson", "meson.build",
     "project('a', 'c')\nmeson.get_compiler('c').run(files('m.c')[0], name: 'it')\n"),
])
def test_nor_may_cmake_or_meson(site, system, file, text):
    site.configure(repos=["repo", "builtin"])
    site.package("a", {"m.c": PROGRAM, file: text}, build={"system": system})
    assert "its answer is wrong" in site.fails(1, "install", "a", TARGET)


def test_a_restore_owes_what_cannot_run_where_it_is_restored(site):
    flag = package(site, checks=[{"run": ["a"]}])
    flag.touch()
    site.run("install", "a", TARGET)
    site.run("cache", "keygen", site.path / "key")
    site.run("cache", "push", "--key", site.path / "key", site.path / "cache", "a")
    site.configure(caches=[{"url": str(site.path / "cache"), "key": str(site.path / "key.pub")}])
    assert owed(site) == []
    flag.unlink()
    site.root = site.path / "other"
    assert "which this CPU does not run" in site.fails(1, "install", "--cache-only", "a")
    assert "1 check is owed" in site.run("install", "--cache-only", "a", TARGET).stderr
    assert owed(site) == ["`a` succeeds"]
