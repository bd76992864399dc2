"""Paths that the compiler has split: a copy works, or a build takes its place."""

import json
import os
import random
import re
import secrets
import shutil
import subprocess
from pathlib import Path

import pytest

from support import output, script
from support.caches import Cache, restored

SEEDS = range(int(os.environ.get("HPCPKG_SPLIT_SEEDS", 8)))
# Each leaves P "/etc/site.conf" in `a`, and P END in `b`.
COPIES = {
    "strcpy": 'strcpy(a, P "/etc/site.conf"); strcpy(b, P END);',
    "array": 'char x[] = P "/etc/site.conf", y[] = P END; copy(a, x); copy(b, y);',
    "one": 'strcpy(a, P "/etc/site.conf"); copy(b, P END);',
    "options": 'strcpy(b, "-I" P "/etc/site.conf"); copy(a, b + 2);'
               'strcpy(b, "-L" P END); memmove(b, b + 2, 999);',
    "whole": 'copy(a, P "/etc/site.conf"); copy(b, P END);',
}
PROGRAM = """#include <stdio.h>
#include <string.h>
char *(*volatile copy)(char *, const char *) = strcpy;
char a[2000], b[2000];
int main(void) {{ {} printf("%s %s", a, b); }}
"""


def compilers():
    return ["gcc", "clang"] if shutil.which("clang") else ["gcc"]


def package(site, name, how="strcpy", of="PREFIX", end="/share/plugins", flags="-O2", more=""):
    """Its `app` prints two paths into a prefix. Its static library is the same code."""
    defines = f'-DP="\\"${of}\\"" -DEND=\'"{end}"\''
    site.package(name, {"m.c": PROGRAM.format(COPIES[how])}, depends=["low"], languages=["c"],
                 build=script(f'$CC {flags} {defines} -c m.c; $CC m.o -o "$PREFIX/app"; {more}'))


def seeded_packages(site, rng, compiler):
    """Gives each one's spec, the package that it names, and the end of its second path."""
    site.recipe("low")
    for how in COPIES:
        own, end = rng.random() < 0.6, rng.choice(["", "", "/lib", "/share/plugins"])
        name = how + "x" * rng.randrange(16)
        package(site, name, how, "PREFIX" if own else "HPCPKG_DEP_LOW", end,
                rng.choice(["-O2", "-O3"]))
        yield f"{name}%{compiler}", name if own else "low", end


def assert_right(site, spec, named, end):
    prefix = site.prefix(named)
    assert re.sub("/+", "/", output(site.prefix(spec) / "app")) == \
        f"{prefix}/etc/site.conf {prefix}{end}", spec


@pytest.mark.parametrize("seed", SEEDS)
def test_a_copy_has_the_right_paths_or_is_built(site, seed):
    rng, cache = random.Random(seed), Cache(site)
    length = rng.randrange(2, 50)
    cache.deploy("b" * length, caches=[])
    packages = list(seeded_packages(site, rng, compilers()[seed % len(compilers())]))
    specs = [spec for spec, _, _ in packages]
    cache.push(*specs)
    if seed % 4 < 2:
        site.recipe("low", versions=["1.0", "1.1"])
        result = site.json("upgrade", "-y", "--relink", "low")
        copied = [each["name"] for each in result["relinked"]]
        site.run("gc", "-y", "--replaced")
    else:
        cache.deploy("n" * rng.choice([length, rng.randrange(1, length)]))
        result = site.json("install", *specs)
        copied = [node["name"] for node in result["nodes"] if node["hash"] in result["restored"]]
    for each in packages:
        assert_right(site, *each)
    assert any(name.startswith("whole") for name in copied)
    site.run("verify")


@pytest.fixture
def cache(site):
    site.recipe("low")
    package(site, "app")
    site.recipe("top", depends=["app"], build=script('echo "$HPCPKG_DEP_APP" > "$PREFIX/f"'))
    return Cache(site)


def test_cache_only_names_the_files_and_the_same_root_needs_no_build(site, cache):
    package(site, "app", more='ar rc "$PREFIX/libm.a" m.o; cp m.c "$PREFIX"')
    cache.push("top")
    built_in = site.root.name
    cache.deploy()
    error = site.fails(1, "install", "--cache-only", "top")
    assert "2 of its files hold a path that the compiler has split" in error
    assert re.findall(r"^  (app|libm\.a|m\.c)$", error, re.M) == ["app", "libm.a"]
    site.assert_absent("app")
    cache.deploy(built_in)
    assert restored(site, "--cache-only", "top") == ["app", "low", "top"]
    assert_right(site, "app", "app", "/share/plugins")
    site.run("verify")


@pytest.mark.parametrize("how", ["request", "lock", "keep going"])
def test_only_what_cannot_be_restored_is_built(site, cache, how):
    stack, summary = site.path / "stack.yaml", site.path / "summary.json"
    stack.write_text("specs: [top]")
    site.run("lock", "-f", stack)
    cache.push("top")
    cache.deploy()
    words = {"request": ["top"], "lock": ["-f", stack, "--locked"],
             "keep going": ["--keep-going", "top"]}[how]
    run = site.run("install", "--json", "--summary", summary, *words)
    assert "it is not restored but built" in run.stderr and "error" not in run.stderr
    result = json.loads(run.stdout)
    assert (len(result["built"]), len(result["restored"])) == (1, 2)
    assert sorted((each["name"], each["outcome"])
                  for each in json.loads(summary.read_text())["packages"]) == [
        ("app", "built"), ("low", "restored"), ("top", "restored")]
    assert_right(site, "app", "app", "/share/plugins")
    assert site.shell("module load top; cat $TOP_DIR/f") == f"{site.prefix('app')}\n"


def test_what_can_be_neither_restored_nor_built_says_both(site, cache):
    cache.push("app")
    cache.deploy()
    shutil.rmtree(site.repo / "app")
    error = site.run("install", "app", status=None)
    assert error.returncode and "the compiler has split" in error.stderr
    site.assert_absent("app")


@pytest.mark.parametrize("relink", [[], ["--relink"]])
def test_an_upgrade_builds_what_it_cannot_restore(site, cache, relink):
    site.recipe("low", versions=["1.0", "1.1"])
    cache.push("top")
    cache.deploy()
    site.run("install", "--no-cache", "top", "^low@1.0")
    assert "not restored but built" in site.run("upgrade", "-y", *relink, "low").stderr
    site.run("gc", "-y", "--replaced")
    assert site.nodes("top")["low"]["version"] == "1.1"
    assert_right(site, "app", "app", "/share/plugins")


@pytest.fixture
def short_roots():
    """The folder of prefixes in each of them fits in one block of 16 bytes."""
    roots = [Path("/tmp", secrets.token_hex(3)) for _ in range(2)]
    for root in roots:
        root.mkdir()
    yield roots
    for root in roots:
        shutil.rmtree(root, ignore_errors=True)


@pytest.mark.parametrize("compiler", compilers())
def test_a_path_from_a_short_root_may_be_rewritten_in_its_block(site, cache, short_roots, compiler):
    package(site, "app", "one")
    package(site, "options", "options")
    site.root = short_roots[0]
    cache.push(f"app%{compiler}", f"options%{compiler}")
    cache.deploy(short_roots[1])
    assert restored(site, "--cache-only", "app") == ["app", "low"]
    assert site.built("options") == ["options"]
    for name in ("app", "options"):
        assert_right(site, name, name, "/share/plugins")
    site.run("verify")


@pytest.mark.parametrize("compiler", compilers())
def test_a_split_path_into_the_stage_is_no_obstacle(site, cache, compiler):
    package(site, "app", of="PWD")
    cache.push(f"app%{compiler}")
    cache.deploy()
    assert restored(site, "--cache-only", "app") == ["app", "low"]
    site.recipe("low", versions=["1.0", "1.1"])
    assert len(site.json("upgrade", "-y", "--relink", "low")["relinked"]) == 1
    site.run("verify")


@pytest.mark.parametrize("copy", ["restored", "relinked"])
@pytest.mark.parametrize("of", ["app", "low"])
def test_verify_finds_what_an_earlier_release_copied(site, cache, copy, of):
    """The split program takes the place of a whole one in the copy."""
    package(site, "app", "whole")
    cache.push("app")
    source = PROGRAM.format(COPIES["strcpy"])
    subprocess.run(["gcc", "-O2", f'-DP="{site.prefix(of)}"', '-DEND=""', "-xc", "-", "-o",
                    site.path / "split"], input=source, text=True, check=True)
    if copy == "restored":
        cache.deploy()
        restored(site, "app")
    else:
        site.recipe("low", versions=["1.0", "1.1"])
        assert site.json("upgrade", "-y", "--relink", "low")["relinked"]
        site.run("gc", "-y", "--replaced")
    site.run("verify")
    shutil.copy(site.path / "split", site.prefix("app") / "app")
    assert "app was copied with a path that the compiler had split" in site.fails(1, "verify")
