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
    library(site, version, HEADER.replace("The library", "Mended") + "int novel(int n);\n", FIXED)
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


def as_libtool_and_pkgconfig_would(version):
    return f"""cd "$PREFIX/lib"; mv libl.so.1 libl.so.{version}.0
        ln -s libl.so.{version}.0 libl.so.1
        mkdir pkgconfig; printf 'Name: l\\nDescription: l\\nVersion: {version}\\n' > pkgconfig/l.pc
        echo "Libs: -L$PREFIX/lib -ll" >> pkgconfig/l.pc"""


def test_it_can_be_relinked_again_and_again_as_versions_grow(site):
    library(site, "1.9", more=as_libtool_and_pkgconfig_would("1.9"))
    application(site, LINK.format("$(pkg-config --libs l)") + '; chmod 4755 "$PREFIX/bin/app"')
    for answer, version in ((2, "1.10"), (3, "1.10.1")):
        library(site, version, code=LIBRARY.replace("return 1", f"return {answer}"),
                more=as_libtool_and_pkgconfig_would(version))
        upgrade(site)
    site.run("gc", "-y", "--replaced")
    assert (builds(site), output(site.prefix("app"))) == (1, "3 1 4 2 6")
    assert (site.prefix("app") / "bin/app").stat().st_mode & 0o7777 == 0o4755
    assert site.installed() == ["app", "lib"]


def test_a_version_that_was_compiled_in_is_built_again(site):
    library(site, "1.8", more=as_libtool_and_pkgconfig_would("1.8"))
    application(site, LINK.format('-ll -DV=\\"$(pkg-config --modversion l)\\"'),
                "int main(void) { __builtin_puts(V); }")
    library(site, "1.9", more=as_libtool_and_pkgconfig_would("1.9"))
    upgrade(site)
    assert output(site.prefix("app")) == "1.9"


def test_a_path_that_would_lead_nowhere_is_built_again(site):
    library(site, more='touch "$PREFIX/bin/data"')
    application(site, LINK.format("-ll") + '; echo "$HPCPKG_DEP_LIB"/*/data > "$PREFIX/path"')
    library(site, "1.1", more='touch "$PREFIX/lib/data"')
    assert "bin/data of lib, which is gone" in upgrade(site)
    assert os.path.exists((site.prefix("app") / "path").read_text().strip())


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


VERSIONS = "-Wl,--version-script=versions"
ARCHIVE = '$CC -c lib.c && ar rc "$PREFIX/lib/libl.a" lib.o'
GENERATOR = ('echo \'int main(void) { __builtin_puts("#define MADE %d"); }\' |'
             '$CC -xc - -o "$PREFIX/bin/gen"')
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
SWAPPED = HEADER.replace("first, second", "second, first")
LINKED_HEADER = 'cp v?.h "$PREFIX/include"; ln -sf v{}.h "$PREFIX/include/lib.h"'

MUST_BUILD = {
    "soname": ({}, {"soname": "libl.so.2"}, {}, "soname libl.so.1", "1 1 4 2 6"),
    "symbol": (
        {"code": LIBRARY + "int old(void) { return 7; }"}, {},
        {"main": MAIN.replace("SCALE", "CALL").replace("int main", "int old(void);\nint main"),
         "link": LINK.format("-ll '-DCALL=old()'") + " || " + LINK.format("-ll -DCALL=8")},
        "lacks the symbol old", "1 8 4 2 6"),
    "symbol version": (
        {"flags": VERSIONS, "versions": "V1 { *; };"},
        {"flags": VERSIONS, "versions": "V2 { *; };"},
        {}, "@V1", "1 1 4 2 6"),
    "size of data": (
        {"header": HEADER.replace("table[2]", "table[]")},
        {"header": HEADER.replace("table[2]", "table[]"),
         "code": LIBRARY.replace("table[2] = {5, 6}", "table[900] = {5, 6, [899] = 9}")
         .replace("return 1", "return table[899]")},
        {}, "size of table", "9 1 4 2 6"),
    "struct": ({}, {"header": SWAPPED}, {}, "struct pair", "1 1 4 2 6"),
    "macro": ({}, {"header": HEADER.replace("SCALE 1", "SCALE 7")}, {}, "SCALE", "1 7 4 2 6"),
    "new macro": (
        {}, {"header": HEADER + "#define BETTER 1\n"},
        {"main": MAIN.replace("int main", "#ifdef BETTER\n#define twice(n) 9\n#endif\nint main")},
        "BETTER", "1 1 4 9 6"),
    "inline function": ({}, {"header": HEADER.replace("2 * n", "3 * n")}, {}, "twice", "1 1 4 3 6"),
    "static linking": ({"more": ARCHIVE}, {"more": ARCHIVE, "code": FIXED},
                       {"link": LINK.format("-l:libl.a")}, "static library", "2 1 4 2 6"),
    "generated code": ({"more": GENERATOR % 1}, {"more": GENERATOR % 5}, GENERATED,
                       "ran bin/gen", "1 5 4 2 6"),
    "the generator's library": ({"more": THROUGH_LIBRARY}, {"more": THROUGH_LIBRARY, "code": FIXED},
                                GENERATED, "ran bin/gen", "2 2 4 2 6"),
    "a tool that opens the library": (
        {"more": 'cp gen "$PREFIX/bin"', "gen": OPENS_LIBRARY},
        {"more": 'cp gen "$PREFIX/bin"', "gen": OPENS_LIBRARY, "code": FIXED},
        GENERATED, "may have loaded", "2 2 4 2 6"),
    "a copy of the library": (
        {}, {"code": FIXED},
        {"link": LINK.format("-ll") + '; cp -r "$HPCPKG_DEP_LIB/lib" "$PREFIX"'},
        "holds a copy", "2 1 4 2 6"),
    "a link to another header": (
        {"more": LINKED_HEADER.format(1), "v1.h": HEADER, "v2.h": SWAPPED},
        {"more": LINKED_HEADER.format(2), "v1.h": HEADER, "v2.h": SWAPPED, "header": SWAPPED},
        {}, "struct pair", "1 1 4 2 6"),
    "a file of data": (
        {"more": 'echo "#define MADE 1" > "$PREFIX/made"'},
        {"more": 'echo "#define MADE 5" > "$PREFIX/made"'},
        {**GENERATED, "link": GENERATED["link"].replace("gen", 'cat "$HPCPKG_DEP_LIB/made"', 1)},
        "read made", "1 5 4 2 6"),
}


@pytest.mark.parametrize("case", MUST_BUILD)
def test_what_cannot_be_proved_is_built(site, case):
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


def test_files_that_the_build_never_opened_may_change(site):
    library(site,
            more=f"{ARCHIVE}; {GENERATOR % 1}; echo 'struct a;' > \"$PREFIX/include/other.h\"")
    application(site)
    library(site, "1.1", code=FIXED,
            more=f"{ARCHIVE}; {GENERATOR % 2}; echo 'struct b;' > \"$PREFIX/include/other.h\"")
    upgrade(site)
    assert (builds(site), output(site.prefix("app"))) == (1, "2 1 4 2 6")


def test_without_a_list_of_inputs_every_file_counts(site):
    library(site, more=ARCHIVE)
    (application(site) / ".hpcpkg/inputs.json").unlink()
    library(site, "1.1", code=FIXED, more=ARCHIVE)
    assert "may have linked lib/libl.a" in upgrade(site)
    assert builds(site) == 2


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
