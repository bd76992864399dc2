"""`upgrade --relink`. In each case that has to be built, old binaries would give a wrong answer."""

import os
import shutil
import subprocess

import pytest

from support import script

HEADER = """/* The library. */
#define SCALE 1
struct pair { int first, second; };
static inline int twice(int n) { return 2 * n; }
extern int table[2];
int answer(void);
int second(const struct pair *p);
"""
LIBRARY = """#include "lib.h"
int table[2] = {5, 6};
int answer(void) { return 1; }
int second(const struct pair *p) { return p->second; }
"""
FIXED = LIBRARY.replace("return 1", "return 2")
MAIN = """#include <lib.h>
#include <stdio.h>
int main(void) {
    struct pair p = {.first = 3, .second = 4};
    printf("%d %d %d %d %d\\n", answer(), SCALE, second(&p), twice(1), table[1]);
}
"""
LINK = '$CC $CPPFLAGS main.c $LDFLAGS {} -o "$PREFIX/bin/app"'


def library(site, version="1.0", header=HEADER, code=LIBRARY, soname="libl.so.1", flags="",
            more="", **files):
    text = f"""mkdir -p "$PREFIX/lib" "$PREFIX/include" "$PREFIX/bin"; cp lib.h "$PREFIX/include"
        $CC -shared -fPIC -Wl,-soname,{soname} {flags} lib.c -o "$PREFIX/lib/{soname}"
        ln -s {soname} "$PREFIX/lib/libl.so"; {more}"""
    source = site.source("lib", {"lib.h": header, "lib.c": code, "build.sh": text, **files},
                         version=version)
    site.versions = [*getattr(site, "versions", []), source]
    site.recipe("lib", versions=site.versions, build=script("sh -e build.sh"))


def application(site, link=LINK.format("-ll"), main=MAIN, **keys):
    notes = site.notes()
    site.package("app", {"main.c": main}, depends=["lib"], build=script(
        f'mkdir "$PREFIX/bin"; echo built >> {notes}/builds', link), **keys)
    site.run("install", "app")
    return site.prefix("app")


def output(prefix):
    return subprocess.run([prefix / "bin/app"], capture_output=True, text=True).stdout.strip()


def upgrade(site):
    result = site.run("upgrade", "-y", "--relink", "lib")
    return result.stdout + result.stderr


def builds(site):
    return (site.path / "notes/builds").read_text().count("built")


@pytest.mark.parametrize("version", ["1.1", "2", "1.0.10"])
def test_a_fix_reaches_a_dependent_without_a_compiler(site, version):
    library(site)
    old = application(site, LINK.format("-ll") + '; ln "$PREFIX/bin/app" "$PREFIX/bin/same"; '
                      'echo "$HPCPKG_DEP_LIB/lib $PREFIX/bin" > "$PREFIX/paths"',
                      checks=[{"run": ["app"], "expect": "^[12] 1 4 2 6$"}])
    library(site, version, code=FIXED)
    result = site.json("upgrade", "-y", "--relink", "lib")
    assert [each["name"] for each in result["built"]] == ["lib"]
    assert [each["name"] for each in result["relinked"]] == ["app"]
    new = site.prefix("app")
    assert (builds(site), output(old), output(new)) == (1, "1 1 4 2 6", "2 1 4 2 6")
    assert (new / "paths").read_text() == f"{site.prefix('lib')}/lib {new}/bin\n"
    assert os.path.samefile(new / "bin/app", new / "bin/same")
    assert site.shell("module load app; app") == "2 1 4 2 6\n"
    site.run("verify")
    site.run("rollback", "-y")
    assert site.shell("module load app; app") == "1 1 4 2 6\n"


def test_a_relinked_install_never_passes_for_a_build(site):
    library(site)
    old = application(site)
    library(site, "1.1", code=FIXED)
    upgrade(site)
    node = site.nodes("app")["app"]
    assert old.name.endswith(node["relinked_from"])
    assert site.nodes("--fresh", "app")["app"]["hash"] != node["hash"]
    assert "relinked" in site.run("sbom", "app").stdout
    assert "relinked" in site.fails(1, "verify", "--rebuild", f"/{node['hash']}")


WITH_PKGCONFIG = """cd "$PREFIX/lib"; mkdir pkgconfig
    printf 'Name: l\\nDescription: l\\nVersion: {}\\n' > pkgconfig/l.pc
    echo "Libs: -L$PREFIX/lib -ll" >> pkgconfig/l.pc"""
# It has its prefix among its strings, a table of jumps after them, and pointers to them.
TOOL = """#include <stdio.h>
const char *words[] = {WHERE, "one", "two"};
int answer(void);
int main(int count, char **args) {
    switch (count) {
    case 1: return puts(WHERE "/share");
    case 2: return puts(words[answer()]);
    case 3: return printf("%d\\n", 100);
    case 4: return putchar('x');
    case 5: return puts(args[1]);
    }
}
"""
WITH_TOOL = {"tool.c": TOOL, "more": '$CC -O2 -g -DWHERE="\\"$PREFIX\\"" "$PWD/tool.c" $LDFLAGS '
                                     '-L"$PREFIX/lib" -ll -o "$PREFIX/bin/tool"'}


def test_it_can_be_relinked_again_and_again_as_versions_grow(site):
    library(site, "1.9", more=WITH_PKGCONFIG.format(1))
    application(site, LINK.format("$(pkg-config --libs l)") + '; chmod 4755 "$PREFIX/bin/app"')
    for answer, version in ((2, "1.10"), (3, "1.10.1")):
        library(site, version, code=LIBRARY.replace("return 1", f"return {answer}"),
                more=WITH_PKGCONFIG.format(1))
        upgrade(site)
    site.run("gc", "-y", "--replaced")
    assert (builds(site), output(site.prefix("app"))) == (1, "3 1 4 2 6")
    assert (site.prefix("app") / "bin/app").stat().st_mode & 0o7777 == 0o4755
    assert site.installed() == ["app", "lib"]
    site.run("verify")


@pytest.mark.parametrize("version", ["1.1", "1.0.1.2.3.4.5.6.7.8.9.10"])
@pytest.mark.parametrize("old, new", [("", ""), ("100", "101"), ("two", "owt")])
def test_a_program_is_the_same_whatever_the_length_of_its_prefix(site, version, old, new):
    library(site, **WITH_TOOL)
    application(site)
    library(site, version, code=FIXED, **{**WITH_TOOL, "tool.c": TOOL.replace(old, new)})
    assert ("bin/tool has changed" in upgrade(site)) == bool(old)
    assert (builds(site), output(site.prefix("app"))) == (1 + bool(old), "2 1 4 2 6")


def test_a_stack_neither_undoes_a_relink_nor_misses_the_next_fix(site):
    stack = site.path / "stack.yaml"
    stack.write_text("specs: [app]")
    site.recipe("app", depends=["lib"])

    def release(*versions):
        site.recipe("lib", versions=["1.0", *versions])

    def installed_version():
        site.run("install", "-f", stack, "--locked")
        loaded = site.shell("module load app; echo $APP_DIR").strip()
        return site.nodes(f"/{loaded[-32:]}")["lib"]["version"]

    release()
    site.run("lock", "-f", stack)
    assert installed_version() == "1.0"
    release("1.1")
    upgrade(site)
    assert installed_version() == "1.1"
    site.run("gc", "-y", "--replaced")
    assert installed_version() == "1.1"
    release("1.1", "1.2")
    site.run("lock", "-f", stack, "--update", "lib")
    assert installed_version() == "1.2"


def test_a_chain_is_relinked_to_its_top(site):
    library(site)
    site.package("mid", {"m.c": "int answer(void); int mid(void) { return 10 * answer(); }"},
                 depends=["lib"], build=script(
                     'mkdir "$PREFIX/lib"',
                     '$CC -shared -fPIC m.c $LDFLAGS -ll -o "$PREFIX/lib/libmid.so"'))
    site.package("app", {"main.c": "int mid(void); int main(void) { return mid(); }"},
                 depends=["mid"], build=script('mkdir "$PREFIX/bin"', LINK.format("-lmid")))
    site.run("install", "app")
    library(site, "1.1", code=FIXED)
    result = site.json("upgrade", "-y", "--relink", "lib")
    assert [each["name"] for each in result["relinked"]] == ["mid", "app"]
    assert subprocess.run([site.prefix("app") / "bin/app"]).returncode == 20


ARCHIVE = '$CC -c lib.c && ar rc "$PREFIX/lib/libl.a" lib.o'
THROUGH_LIBRARY = (
    'echo \'int answer(void); int main(void) { __builtin_printf("#define MADE %d", answer()); }\' |'
    '$CC -xc - -Wl,--build-id=none -L"$PREFIX/lib" -ll -Wl,-rpath,"$PREFIX/lib" '
    '-o "$PREFIX/bin/gen"')
GENERATED = {"link": "gen > made.h; " + LINK.format("-ll -include made.h"),
             "main": MAIN.replace("SCALE", "MADE")}
OPENS_LIBRARY = """#!/usr/bin/python3 -S
import ctypes, sys
print("#define MADE", ctypes.CDLL(sys.argv[0][:-7] + "lib/libl.so.1").answer())
"""
MODULE = 'mkdir $PREFIX/lib/site-packages; $CC -shared lib.c -o $PREFIX/lib/site-packages/m.so'
SWAPPED = HEADER.replace("first, second", "second, first")

MUST_BUILD = {
    "soname": ({}, {"soname": "libl.so.2"}, {}, "libl.so leads elsewhere", "1 1 4 2 6"),
    "symbol": (
        {"code": LIBRARY + "int old(void) { return 7; }"}, {},
        {"main": MAIN.replace("SCALE", "CALL").replace("int main", "int old(void);\nint main"),
         "link": LINK.format("-ll '-DCALL=old()'") + " || " + LINK.format("-ll -DCALL=8")},
        "no longer has the symbol old", "1 8 4 2 6"),
    "size of data": (
        {"header": HEADER.replace("table[2]", "table[]")},
        {"header": HEADER.replace("table[2]", "table[]"),
         "code": LIBRARY.replace("table[2] = {5, 6}", "table[900] = {5, 6, [899] = 9}")
         .replace("return 1", "return table[899]")},
        {}, "table of 8 bytes", "9 1 4 2 6"),
    "struct": ({}, {"header": SWAPPED}, {}, "include/lib.h has changed", "1 1 4 2 6"),
    "static linking, and stripped": (
        {"more": ARCHIVE}, {"more": ARCHIVE, "code": FIXED},
        {"link": LINK.format("-s -l:libl.a")}, "static library lib/libl.a", "2 1 4 2 6"),
    "the generator's library": ({"more": THROUGH_LIBRARY}, {"more": THROUGH_LIBRARY, "code": FIXED},
                                GENERATED, "may have run gen", "2 2 4 2 6"),
    "a tool that opens the library, run by make": (
        {"more": 'cp gen "$PREFIX/bin"', "gen": OPENS_LIBRARY},
        {"more": 'cp gen "$PREFIX/bin"', "gen": OPENS_LIBRARY, "code": FIXED},
        {**GENERATED, "link": "printf 'made.h:\\n\\tg%s > made.h' en | make -f -; "
                              + LINK.format("-ll -include made.h")},
        "may have run gen", "2 2 4 2 6"),
    "a helper of its own, run in silence": (
        {}, {"code": FIXED},
        {"link": "echo 'int answer(void); int main(void) { return answer(); }' >h.c;"
                 "$CC h.c -ll -o h; ./h || n=$?; rm h;" + LINK.format("-ll -DN=$n"),
         "main": MAIN.replace("SCALE", "N")},
        "made h for itself", "2 2 4 2 6"),
    "a module for an interpreter": (
        {"more": MODULE}, {"more": MODULE, "code": FIXED},
        {"link": LINK.format("-ll -DN=$(python3 -c 'import ctypes, sys; print(ctypes.CDLL("
                             "sys.argv[1]).answer())' $HPCPKG_DEP_LIB/lib/site-packages/m.so)"),
         "main": MAIN.replace("SCALE", "N")},
        "may have imported lib/site-packages/m.so", "2 2 4 2 6"),
    "a copy of the library": (
        {}, {"code": FIXED},
        {"link": LINK.format("-ll") + '; cp -r "$HPCPKG_DEP_LIB/lib" "$PREFIX"'},
        "holds a copy", "2 1 4 2 6"),
}


@pytest.mark.parametrize("case", MUST_BUILD)
def test_what_the_rule_does_not_allow_is_built(site, case):
    before, after, app, reason, right = MUST_BUILD[case]
    library(site, **before)
    old = application(site, **app)
    library(site, "1.1", **after)
    assert reason in upgrade(site)
    assert (builds(site), output(site.prefix("app"))) == (2, right)
    # The old program on the new library, as a relink would have left it.
    old_library = next(site.root.glob("opt/lib-1.0-*/lib"))
    shutil.rmtree(old_library)
    old_library.symlink_to(site.prefix("lib@1.1") / "lib")
    assert output(old) != right


def test_a_static_twin_that_was_not_linked_and_a_program_that_was_not_run_are_no_obstacle(site):
    more = f"{ARCHIVE}; {THROUGH_LIBRARY}"
    library(site, more=more)
    old = application(site, checks=[{"run": "gen"}], link=LINK.format("-ll") +
                      "; mkdir test; $CC main.c -ll -o test/t; $CC main.c -ll -o conftest"
                      "; mkdir conftest.7; (cd conftest.7; $CC ../main.c -ll -I..)"
                      "; touch confdefs.h; $CC main.c -ll")
    (old / ".hpcpkg/inputs.json").write_text("what an earlier release kept")
    library(site, "1.1", code=FIXED, more=more)
    upgrade(site)
    assert (builds(site), output(site.prefix("app"))) == (1, "2 1 4 2 6")
    site.run("verify")


def test_what_needs_a_relink_that_fails_is_judged_by_the_build(site):
    library(site)
    site.recipe("mid", depends=["lib"],
                build=script('echo "$HPCPKG_DEP_LIB" | gzip -n > "$PREFIX/f.gz"'))
    site.recipe("beside", depends=["lib"])
    site.recipe("top", depends=["mid", "beside"],
                build=script('echo "$HPCPKG_DEP_MID" > "$PREFIX/f"'))
    site.run("install", "top")
    library(site, "1.1", code=FIXED)
    result = site.json("upgrade", "-y", "--relink", "lib")
    assert [each["name"] for each in result["relinked"]] == ["beside"]
    reasons = {each["name"]: each.get("why_rebuilt") for each in result["built"]}
    assert "once it was copied" in reasons["mid"] and "f.gz has changed" in reasons["top"]
    assert (site.prefix("top") / "f").read_text() == f"{site.prefix('mid')}\n"


@pytest.mark.parametrize("step, reason", [
    ('echo "$HPCPKG_DEP_LIB" | gzip > "$PREFIX/path.gz"', "path.gz names an old prefix"),
    ('app=$("$PREFIX/bin/app"); echo "$app" > "$PREFIX/at-build"', "check failed"),
])
def test_a_relink_that_fails_becomes_a_build(site, step, reason):
    library(site)
    check = '[ ! -e "$PREFIX/at-build" ] || [ "$(app)" = "$(cat "$PREFIX/at-build")" ]'
    application(site, f'{LINK.format("-ll")}; {step}', checks=[{"run": check}])
    library(site, "1.1", code=FIXED)
    said = upgrade(site)
    assert reason in said and "error" not in said
    assert builds(site) == 2 and len(list(site.root.glob("opt/app-*"))) == 2


def test_a_damaged_install_is_not_copied(site):
    library(site)
    with (application(site) / "bin/app").open("ab") as program:
        program.write(b"more")
    library(site, "1.1", code=FIXED)
    assert "bin/app" in upgrade(site)
    assert builds(site) == 2
