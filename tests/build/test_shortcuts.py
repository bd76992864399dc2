"""Faster builds, and that two builds of one hash give the same files."""

import json
import os
import re
import shutil

import pytest

from support import script
from support.skips import needs_namespaces

needs_mounts = needs_namespaces("-m")

PROJECT = {
    "configure.ac": "AC_INIT([l], [1])\nAM_INIT_AUTOMAKE([foreign subdir-objects])\nAC_PROG_CC\n"
                    "AC_PROG_CXX\nAC_PROG_FC\n"
                    "LT_INIT\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    "Makefile.am": "lib_LTLIBRARIES = libl.la libodd.la\n"
                   "libl_la_SOURCES = l.c sub/said.c x.cc f.f90\n"
                   "AM_CPPFLAGS = -DSAID='\"$$x  `y` *\"'\n"
                   "libodd_la_SOURCES = sub/said.c\nlibodd_la_CFLAGS = -Wc,-O1\n",
    "x.cc": "int m; int g() { return m; }\n",
    "f.f90": "subroutine s\ncommon /c/ i\ni = 1\nend\n",
    "sub/said.c": "const char *said = SAID;\n",
    "l.c": "int n; int f(void) { return n + sizeof __DATE__ __TIME__ __FILE__; }\n",
}


def log_of(site, name):
    return site.run("log", name).stdout


def libtool_package(site, files, *args):
    site.package("l", files, languages=["c", "cxx", "fortran"], build={
        "system": "autotools", "bootstrap": True, "args": list(args),
        "shortcuts": {"posix_shell": True, "fast_libtool": True},
        "after_install": [{"remove": "lib/*.la"}]})


@needs_mounts
@pytest.mark.parametrize("arg, compilations, quick", [
    ("--with-pic", 5, 4), ("--disable-static", 5, 4), ("--enable-static", 10, 0),
    ("--disable-shared", 5, 0)])
def test_shortcuts_change_no_file(site, arg, compilations, quick):
    libtool_package(site, PROJECT, arg)
    node = site.nodes("l")["l"]
    assert "hp_left" not in site.run("install", "--dry-run", "l").stdout
    site.run("install", "--keep-stage", "l")
    log = log_of(site, "l")
    assert len(re.findall("^libtool: compile:", log, re.M)) == compilations
    assert "-MD" not in log and "dash ./libtool" in log
    assert sum("hpcpkg" in path.read_text() for path in site.root.glob("stage/**/*.lo")) == quick
    assert (site.prefix("l") / "lib/libl.a").exists() == (arg != "--disable-static")
    site.configure(shortcuts=False)
    assert site.nodes("--fresh", "l")["l"]["hash"] == node["hash"]
    site.run("verify", "--rebuild", "l")


def test_a_quick_compilation_that_fails_stops_the_build(site):
    libtool_package(site, {**PROJECT, "l.c": "#error unfinished\n"}, "--disable-static")
    assert "#error unfinished" in site.fails(1, "install", "l")


def test_libtool_under_dash_runs_no_sed_for_each_object(site):
    counts = []
    for objects in (1, 9):
        names = [f"s{i}.c" for i in range(objects)]
        sed = site.write("l", '#!/bin/sh\necho "sed was run" >&2; exec sed "$@"\n', "sed")
        sed.chmod(0o755)
        libtool_package(site, {
            **{name: f"int {name[:2]};\n" for name in names},
            "configure.ac": PROJECT["configure.ac"],
            "Makefile.am": f"lib_LTLIBRARIES = libl.la\nlibl_la_SOURCES = {' '.join(names)}\n",
        }, "--disable-static", f"SED={sed}")
        site.run("install", "l")
        counts.append(log_of(site, "l").split("libtool: compile:", 1)[1].count("sed was run"))
        site.run("uninstall", "-y", "l")
    assert counts[0] == counts[1] > 0


def test_the_usual_bashisms_are_mended_before_they_can_be_misread(site):
    configure = """#!/bin/sh
        [ "$AGAIN" ] || AGAIN=1 exec ${CONFIG_SHELL:-bash} "$0" "$@"
        said=one
        said+=" two"
        test "$said" == "one two" -a x$AGAIN == x1 && said="$said equal"
        true 1>&/dev/null
        false &> /dev/null && said="$said wrong"
        echo "$said ${BASH_VERSION:+bash}" > answer
        printf 'all:\\ninstall:\\n\\tcp answer %s\\n' "${1#*=}" > Makefile"""
    site.package("p", {"configure": configure},
                 build={"system": "autotools", "shortcuts": {"posix_shell": True}})
    site.run("install", "p")
    assert (site.prefix("p") / "answer").read_text() == "one two equal \n"


@pytest.mark.parametrize("bashism",
                         ["[ a == a ]", "[[ a ]]", "true >& said", "all=(a b)", ": ${0/a/b}"])
def test_a_configure_that_needs_bash_gets_it(site, bashism):
    configure = """#!/bin/sh
        ${CONFIG_SHELL:-bash} -c 'BASHISM && echo yes || echo no' > answer
        printf 'all:\\ninstall:\\n\\tcp answer %s\\n' "${1#*=}" > Makefile"""
    site.package("p", {"configure": configure.replace("BASHISM", bashism)},
                 build={"system": "autotools", "shortcuts": {"posix_shell": True}})
    site.run("install", "p")
    assert (site.prefix("p") / "answer").read_text() == "yes\n"
    assert "needs bash" in log_of(site, "p")


def test_builds_can_be_staged_elsewhere(site):
    site.configure(stage="local")
    site.recipe("good", build=script('pwd > "$PREFIX/where"'))
    site.recipe("bad", build=script(
        'echo "int main(void) {}" | $CC -xc - -Wl,-rpath,"$PWD" -o "$PREFIX/p"'))
    site.run("install", "good")
    assert (site.prefix("good") / "where").read_text().startswith(f"{site.path}/local/good-")
    assert "build folder" in site.fails(1, "install", "bad")
    assert [path.name[:4] for path in (site.path / "local").iterdir()] == ["bad-"]
    site.run("clean")
    assert list((site.path / "local").iterdir()) == []


STAMPS = """echo 'const char *s = __DATE__ __TIME__ __FILE__;' > a.c; $CC -g -c "$PWD/a.c"
    ar rcU "$PREFIX/liba.a" a.o; echo "$USER $LOGNAME $HOSTNAME $TZ" > "$PREFIX/who"
    date -d "@$SOURCE_DATE_EPOCH" > "$PREFIX/when"; ln -s who "$PREFIX/link\""""


def test_time_and_user_get_into_no_file(site):
    site.recipe("p", build=script(STAMPS))
    seen = []
    for user, zone in (("alice", "Asia/Tokyo"), ("bob", "UTC")):
        site.env.update(USER=user, LOGNAME=user, TZ=zone)
        site.run("install", "p")
        seen.append({path.name: path.read_bytes() for path in site.prefix("p").glob("[!.]*")})
        site.run("uninstall", "-y", "p")
    assert seen[0] == seen[1]
    assert seen[0]["liba.a"].split(b"a.o/")[1].split()[:3] == [b"0"] * 3


@needs_mounts
def test_rebuild_finds_the_same_files_and_leaves_the_install_alone(site):
    site.recipe("tool", build=script('mkdir "$PREFIX/bin"; cp /bin/true "$PREFIX/bin/tool"'))
    site.write("p", "tool; " + STAMPS + '; echo "$PREFIX" > "$PREFIX/home"', "build.sh")
    site.recipe("p", depends=[{"spec": "tool", "type": "build"}],
                build={"system": "script", "steps": [{"script": "build.sh"}]})
    site.run("install", "p")
    files = {path: os.lstat(path).st_ctime_ns for path in site.prefix("p").rglob("*")}
    site.run("verify", "--rebuild", "p")
    shutil.rmtree(site.repo / "p")  # the install has a copy of its recipe
    site.run("verify", "--rebuild", "p")
    assert {path: os.lstat(path).st_ctime_ns for path in site.prefix("p").rglob("*")} == files
    assert list((site.root / "stage").iterdir()) == []
    site.run("gc", "-y")
    assert "tool@1.0" in site.fails(1, "verify", "--rebuild", "p")


@needs_mounts
def test_rebuild_names_the_files_that_differ(site):
    site.recipe("p", build=script('cd "$PREFIX"; touch same "n$$"; date +%N > clock'))
    site.run("install", "p")
    faults = site.run("verify", "--rebuild", "--json", "p", status=1).stdout
    assert "clock differs" in faults and "only in a new build" in faults and "same" not in faults
    site.run("verify", "p")


@needs_mounts
def test_rebuild_goes_on_after_one_that_cannot_be_built(site):
    site.recipe("tool")
    site.recipe("a", depends=[{"spec": "tool", "type": "build"}])
    site.recipe("b", build=script('date +%N > "$PREFIX/clock"'))
    site.run("install", "a", "b")
    site.run("gc", "-y")
    result = site.run("verify", "--rebuild", "--json", "a", "b", status=1)
    faults = {each["name"]: each["faults"] for each in json.loads(result.stdout)["installs"]}
    assert "cannot be built again" in faults["a"][0] and "clock differs" in faults["b"][0]
    assert "`compile_cache`" in result.stderr
