"""Over seeded changes to a library, a relinked program does what a rebuilt one does."""

import collections
import os
import random
import subprocess

import pytest

from support import script

ROUNDS = int(os.environ.get("HPCPKG_RELINK_ROUNDS", 1))
WALKS = 4  # which share the changes of a round


def library_files(n):
    """`n` counts how often each change has been made."""
    files = {
        "include/lib.h": f"""#define MACRO {n['macro']}
            typedef struct {{ char bytes[{n['type'] + 1}]; }} type;
            static inline int inlined(void) {{ return {n['inline']}; }}
            extern int table[];
            int code(void), last(void), archived(void);""",
        "include/v0.h": "#define LINKED 0", "include/v1.h": "#define LINKED 1",
        "lib/pkgconfig/l.pc": f"Name: l\nDescription: l\nVersion: 1.{n['pc version']}\n"
                              f"Cflags: -DFLAG={n['pc flags']}\n",
        "lib/cmake/l/l-config.cmake": f"set(L_VALUE {n['cmake']})\n",
        "share/data": f"{n['data']}\n",
        "bin/script": f"#!/bin/sh\necho {n['script']}\n",
        **({"include/optional.h": ""} if n["header comes"] % 2 else {}),
        **({} if n["file goes"] % 2 else {"share/optional": ""}),
    }
    soname, size = f"libl.so.{n['soname']}", n["data size"] * 100 + 1
    return {
        **{f"files/{name}": text for name, text in files.items()},
        "l.c": f"""int table[{size}] = {{[{size - 1}] = {size}}};
            int code(void) {{ return {n['code']}; }}
            int last(void) {{ return table[{size - 1}]; }}
            {"int comes(void) { return 0; }" * (n["symbol comes"] % 2)}
            {"int goes(void) { return 0; }" * (1 - n["symbol goes"] % 2)}""",
        "a.c": f"int archived(void) {{ return {n['archive']}; }}",
        "program.c": f'int main(void) {{ __builtin_printf("%d", {n["program"]}); }}',
        "user.c": 'int code(void); int main(void) { __builtin_printf("%d", code()); }',
        "versions": f"V{n['symbol version']} {{ *; }};",
        "build.sh": f"""cp -R files/. "$PREFIX"; $CC -fPIC -c l.c a.c
            ar rcD "$PREFIX/lib/libl.a" l.o; ar rcD "$PREFIX/lib/liba.a" a.o
            $CC -shared l.o -Wl,-soname,{soname},--version-script=versions -o "$PREFIX/lib/{soname}"
            ln -s {soname} "$PREFIX/lib/libl.so"
            ln -s v{n['link'] % 2}.h "$PREFIX/include/linked.h"
            $CC program.c -o "$PREFIX/bin/program"
            $CC user.c $LDFLAGS -L"$PREFIX/lib" -ll -o "$PREFIX/bin/user" """,
    }


def probe(name):
    return (f"$(echo 'int {name}(); int main() {{ return {name}(); }}' |"
            " $CC -xc - $LDFLAGS -ll -o conftest 2>/dev/null && echo 1 || echo 0)")


# For each change, an expression by which a program shows it. A shell expands it in the build.
SHOWN_BY = {
    "code": "code()", "soname": "code()", "symbol version": "code()",
    "macro": "MACRO", "type": "(int)sizeof(type)", "inline": "inlined()", "link": "LINKED",
    "header comes": "HAS_OPTIONAL", "data size": "last() + table[0]", "archive": "archived()",
    "pc version": "$(pkg-config --atleast-version=1.1 l && echo 1 || echo 0)",
    "pc flags": "$(pkg-config --cflags l | cut -d= -f2)",
    "cmake": "$(tr -cd 0-9 < $HPCPKG_DEP_LIB/lib/cmake/l/l-config.cmake)",
    "data": "$(cat $HPCPKG_DEP_LIB/share/data)",
    "file goes": "$(ls $HPCPKG_DEP_LIB/share | wc -l)",
    "symbol comes": probe("comes"), "symbol goes": probe("goes"),
    "script": "$(script)", "program": "$(program)",
}


def application_step(expressions, link):
    prints = "".join(f'__builtin_printf("%d ", {each});' for each in expressions)
    return f"""cat > main.c <<END
#include <lib.h>
#include <linked.h>
#if __has_include(<optional.h>)
#define HAS_OPTIONAL 1
#else
#define HAS_OPTIONAL 0
#endif
int main(void) {{ {prints} }}
END
$CC $CPPFLAGS main.c $LDFLAGS {link} -la -o "$PREFIX/app" """


def printed(program):
    result = subprocess.run([program], capture_output=True, text=True)
    return result.returncode, result.stdout, result.stderr


def built_by_hand(site, step, lib):
    env = {"PATH": f"{lib}/bin:{site.env['PATH']}", "CC": "gcc", "PREFIX": str(site.path),
           "CPPFLAGS": f"-I{lib}/include", "LDFLAGS": f"-L{lib}/lib -Wl,-rpath,{lib}/lib",
           "HPCPKG_DEP_LIB": str(lib), "PKG_CONFIG_PATH": f"{lib}/lib/pkgconfig"}
    subprocess.run(["sh", "-ec", step], env=env, cwd=site.path, check=True)
    return site.path / "app"


@pytest.mark.parametrize("seed", range(ROUNDS * WALKS))
def test_a_relinked_program_does_what_a_rebuilt_one_does(site, seed):
    rng, walk = random.Random(seed // WALKS), seed % WALKS
    changes = rng.sample(sorted(SHOWN_BY), len(SHOWN_BY))[walk::WALKS]
    changes.insert(rng.randrange(len(changes)), "code")
    expressions = ["code()", *(SHOWN_BY[change] for change in changes)]
    link = "-l:libl.a" if walk == 0 else "-ll"
    step = application_step(expressions + ["$(user)"] * (walk == 1), link)
    is_plain = walk > 1 and not {"script", "program"} & set(changes)
    counts, versions = collections.Counter(), []

    def release():
        versions.append(site.source("lib", library_files(counts), version=f"1.{len(versions)}"))
        site.recipe("lib", versions=versions, build=script("sh -e build.sh"))

    release()
    site.recipe("app", depends=["lib"], build=script(step))
    site.run("install", "app")
    for change in changes:
        counts[change] += 1
        release()
        result = site.json("upgrade", "-y", "--relink", "lib")
        [app] = [each for each in result["built"] + result["relinked"] if each["name"] == "app"]
        truth = printed(built_by_hand(site, step, site.prefix(f"lib@1.{len(versions) - 1}")))
        assert truth[0] == 0 and printed(site.prefix(f"/{app['hash']}") / "app") == truth, change
        assert bool(result["relinked"]) == (change == "code" and is_plain), (change, app)
