"""New files name the store's libraries by their paths. The real loader judges each result."""

import re
import subprocess

import pytest

from support import script
from support.caches import Cache

MORE = [f"more{n}" for n in range(8)]
PRINTS = '#include <stdio.h>\nint top(void);\nint main(void) { printf("%d", top()); }'
OPENS = ('#include <dlfcn.h>\nint top(void) { void *h = dlopen("libextra.so", RTLD_NOW);'
         'return h ? ((int (*)(void))dlsym(h, "extra"))() : -1; }')


def cc(code, out, flags=""):
    return (f"mkdir -p \"$PREFIX/$(dirname {out})\"; printf '%s\\n' '{code}' | "
            f'$CC -xc -o "$PREFIX/{out}" - -xnone -L"$PREFIX/lib" {flags}')


def so(code, out, flags=""):
    return cc(code, out, f"-shared -fPIC -Wl,-soname,{out.split('/')[-1]} {flags}")


def recipes(site, versions=("1.9",), top="int low(void); int top(void) { return low(); }",
            links="-llow -lm -ldl -l" + " -l".join(MORE), **keys):
    """app needs libtop, which needs libm and a versioned symbol of liblow. `keys` are top's."""
    site.recipe("low", versions=list(versions), languages=["c"], build=script(
        "echo 'V1 { global: low; };' > map",
        so("int low(void) { return N; }", "lib/liblow.so",
           "-DN=${HPCPKG_VERSION#1.} -Wl,--version-script=map"),
        so("int extra(void) { return 7; }", "lib/libextra.so"),
        *(so("", f"lib/lib{name}.so") for name in MORE)))
    site.recipe("top", languages=["c"], depends=["low"], **keys, build=script(
        so(top, "lib/libtop.so", "-Wl,--no-as-needed " + links)))
    site.recipe("app", languages=["c"], depends=["top"], build=script(
        cc(PRINTS, "bin/app", "-ltop"), 'cd "$PREFIX/bin"; ln app again; chmod 2555 app'))


def start(program, **env):
    """What it prints, and the files that the loader looks for in a store and does not find."""
    done = subprocess.run([program], env={"LD_DEBUG": "libs", **env}, capture_output=True,
                          text=True)
    tried = re.findall(r"trying file=(.*/opt/.*)", done.stderr)
    return done.stdout, [path for path in tried if subprocess.call(["test", "-e", path])]


def dynamic(path, tag):
    text = subprocess.run(["readelf", "-d", path], capture_output=True, text=True).stdout
    return ":".join(re.findall(rf"\({tag}\).*\[(.*)\]", text)).split(":")


def is_bound(site):
    return "/" in dynamic(site.prefix("top") / "lib/libtop.so", "NEEDED")[0]


def test_a_program_starts_with_no_failed_lookup_and_keeps_its_mode_and_names(site):
    recipes(site, top="int top(void) { return 9; }", links="-lm")
    site.run("install", "app")
    app = site.prefix("app") / "bin/app"
    assert start(app) == start(app.with_name("again")) == ("9", [])
    assert app.stat().st_nlink == 2 and app.stat().st_mode & 0o111 == 0o111
    assert dynamic(app, "NEEDED") == [f"{site.prefix('top')}/lib/libtop.so", "libc.so.6"]
    site.run("verify", "--rebuild", "app")


def test_others_link_to_it_and_can_interpose(site):
    recipes(site)
    site.run("install", "app")
    lib, tool = site.prefix("top") / "lib", site.path / "tool.so"
    (site.path / "main.c").write_text(PRINTS)
    (site.path / "tool.c").write_text(
        '#define _GNU_SOURCE\n#include <dlfcn.h>\n'
        'int top(void) { return 100 + ((int (*)(void))dlsym(RTLD_NEXT, "top"))(); }')
    subprocess.run(["cc", "main.c", f"-L{lib}", f"-Wl,-rpath,{lib}", "-ltop"], cwd=site.path,
                   check=True)
    subprocess.run(["cc", "-shared", "-fPIC", "tool.c", "-o", tool, f"-L{lib}",
                    "-Wl,--no-as-needed", "-ltop", "-ldl"], cwd=site.path, check=True)
    assert start(site.path / "a.out")[0] == "9"
    for program in (site.path / "a.out", site.prefix("app") / "bin/app"):
        assert start(program, LD_PRELOAD=str(tool))[0] == "109"


def test_a_preloaded_tool_finds_a_library_that_the_program_has_only_indirectly(site):
    recipes(site)
    site.run("install", "app")
    (site.path / "tool.c").write_text("int low(void); int top(void) { return 100 + low(); }")
    subprocess.run(["cc", "-shared", "-fPIC", "tool.c", "-o", "tool.so",
                    f"-L{site.prefix('low')}/lib", "-llow"], cwd=site.path, check=True)
    assert start(site.prefix("app") / "bin/app", LD_PRELOAD=f"{site.path}/tool.so")[0] == "109"


@pytest.mark.parametrize("where", ["liblow.so", "libinner.so"])
def test_a_constructor_runs_once_where_a_program_has_another_copy(site, where):
    counts = "int n; __attribute__((constructor)) static void count(void) { n++; }"
    recipes(site, links="-llow")
    site.recipe("low", languages=["c"], build=script(
        so(counts if where == "libinner.so" else "", "lib/libinner.so"),
        so((counts if where == "liblow.so" else "extern int n;") + "int low(void) { return n; }",
           "lib/liblow.so", "-linner")))
    site.run("install", "top", "^low", "cflags=-g")
    other = site.prefix("low")
    site.run("install", "app", "^low", "cflags=-O1")
    assert start(site.prefix("app") / "bin/app", LD_PRELOAD=f"{other}/lib/liblow.so")[0] == "1"


@pytest.mark.parametrize("top", [OPENS, OPENS.replace(
    "dlopen(", '((void *(*)(const char *, int))dlsym(0, "dlopen"))(')])
def test_a_name_that_is_given_to_dlopen_is_still_found(site, top):
    recipes(site, top=top)
    site.run("install", "app")
    said, missed = start(site.prefix("app") / "bin/app")
    assert said == "7" and missed and not [path for path in missed if "/lib64/" in path]


@pytest.mark.parametrize("option", ["--filter", "--auxiliary"])
def test_a_filter_still_finds_the_library_that_it_stands_for(site, option):
    site.recipe("app", languages=["c"], build=script(
        so("int top(void) { return 3; }", "lib/libreal.so"),
        so("int top(void) { return 0; }", "lib/libtop.so", f"-Wl,{option},libreal.so"),
        cc(PRINTS, "bin/app", "-ltop")))
    site.run("install", "app")
    assert start(site.prefix("app") / "bin/app")[0] == "3"


def test_a_package_that_opens_by_path_keeps_no_folders(site):
    recipes(site, top=OPENS, audit={"opens_by_path": True})
    site.run("install", "app")
    assert dynamic(site.prefix("top") / "lib/libtop.so", "RPATH") == [""]


def test_a_library_that_relies_on_its_programs_rpath_still_can(site):
    site.recipe("app", languages=["c"], build=script(
        so("int low(void) { return 3; }", "lib/liblow.so"),
        so("int low(void); int top(void) { return low(); }", "lib/app/libtop.so", "-llow")
        .replace("$CC", "COMPILER_PATH=/usr/bin /usr/bin/gcc"),
        cc(PRINTS, "bin/app", '-L"$PREFIX/lib/app" -Wl,-rpath,"$PREFIX/lib/app" -ltop')))
    site.run("install", "app")
    assert start(site.prefix("app") / "bin/app")[0] == "3"


def test_a_copy_for_this_cpu_is_left_to_the_loader(site):
    site.recipe("app", languages=["c"], build=script(
        *(so("int top(void) { return 1; }", f"{folder}/libtop.so")
          for folder in ("lib", "lib/glibc-hwcaps/x86-64-v2")), cc(PRINTS, "bin/app", "-ltop")))
    site.run("install", "app")
    app = site.prefix("app") / "bin/app"
    assert dynamic(app, "NEEDED")[0] == "libtop.so" and start(app)[0] == "1"


def test_a_runpath_can_be_overridden_and_has_no_missing_folder(site):
    recipes(site)
    site.configure(packages={"all": {"require": "ldflags=-Wl,--enable-new-dtags"}})
    site.run("install", "app")
    assert not is_bound(site)
    app = site.prefix("app") / "bin/app"
    assert dynamic(app, "NEEDED")[0] == "libtop.so"
    assert dynamic(app, "RUNPATH") == [f"{site.prefix(name)}/lib" for name in ("top", "low")]


def test_a_recipe_has_a_way_out_which_changes_its_hash(site):
    recipes(site)
    site.run("install", "app")
    site.recipe("app", languages=["c"], depends=["top"], build=script(
        cc(PRINTS, "bin/app", "-ltop"), 'cd "$PREFIX/bin"; ln app again; chmod 2555 app',
        bind=False))
    result = site.json("install", "--fresh", "app")
    [new] = [node["prefix"] for node in result["nodes"] if node["hash"] in result["built"]]
    assert dynamic(f"{new}/bin/app", "NEEDED")[0] == "libtop.so"
    assert dynamic(f"{new}/bin/app", "RPATH")[0] == f"{new}/lib"
    assert start(f"{new}/bin/app")[0] == "9"


@pytest.mark.parametrize("roots, stays_bound", [
    (["short", "the-build-root-and-some-more"], True),
    (["/".join(["x" * 170] * 2), "short"], False),
])
def test_restores_and_then_a_relink_to_a_longer_prefix(site, roots, stays_bound):
    cache = Cache(site)
    recipes(site)
    for root in roots:
        cache.push("app")
        cache.deploy(root)
        site.run("install", "--cache-only", "app")
        assert start(site.prefix("app") / "bin/app")[0] == "9" and is_bound(site) == stays_bound
        cache.dir.rename(site.path / f"used-{len(root)}")
        cache.push("app")
    recipes(site, ["1.9", "1.10"])
    assert "Relinked app" in site.run("upgrade", "-y", "--relink", "low").stderr
    site.run("gc", "-y", "--replaced")
    assert start(site.prefix("app") / "bin/app")[0] == "10" and is_bound(site) == stays_bound
    site.run("verify")
