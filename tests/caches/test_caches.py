"""Signed binary caches, and relocation."""

import os
import shutil
import subprocess

import pytest

from support import LIBRARY, USER, library, output, script
from support.caches import flip, restored

READER = r"""
#include <stdio.h>
int f(void);
int main(void) {
    static const char path[] = PREFIX "/share/data";
    char line[9] = "";
    /* The length is fixed when it is compiled, as a C++ string's is. */
    return path[sizeof path - 2] != 'a' || !fgets(line, 9, fopen(path, "r")) || !f() || !puts(line);
}"""


def app(site, compiled_in):
    """Its prefix and its dependency's are in an RPATH, a text file, a script and a link."""
    library(site)
    program = ('$CC -g -O2 -DPREFIX="\\"$PREFIX\\"" -o "$PREFIX/bin/app" app.c $LDFLAGS -lf'
               if compiled_in else USER.format('"$PREFIX/bin/app"', "-g $LDFLAGS -lf"))
    site.package("app", {"app.c": READER}, depends=["dep"], build=script(
        'mkdir "$PREFIX/bin" "$PREFIX/share"', program, """
        cd "$PREFIX"; printf data > share/data; ln bin/app bin/again
        echo "$PREFIX $HPCPKG_DEP_DEP/lib ${PREFIX%/*}/foreign" > share/app.pc
        ln -s "$PREFIX/share/data" share/link; ln -s /bin/sh bin/own-sh
        printf '#!%s\\necho script\\n' "$PREFIX/bin/own-sh" > bin/script
        chmod 555 bin/script share"""), checks=[{"run": ["${prefix}/bin/app"]}])


@pytest.mark.parametrize("root, compiled_in", [
    ("the-build-root", True), ("short", True), ("the-build-roo", True), ("the-other-root", True),
    ("a-much-longer-root/" + "x" * 150, False),
], ids=["same", "shorter", "one-shorter", "as-long", "longer"])
def test_an_install_works_in_another_root(site, cache, root, compiled_in):
    app(site, compiled_in)
    cache.push("app")
    old, hashes = site.root, site.json("find")["roots"]
    cache.deploy(root)
    assert restored(site, "--cache-only", "app") == ["app", "dep"]
    prefix, dep = site.prefix("app"), site.prefix("dep")
    assert site.json("find")["roots"] == hashes
    assert output(prefix / "bin/again") == ("data\n" if compiled_in else "")
    assert output(prefix / "bin/script") == "script\n"
    assert (prefix / "share/app.pc").read_text() == f"{prefix} {dep}/lib {old}/opt/foreign\n"
    assert os.readlink(prefix / "share/link") == f"{prefix}/share/data"
    assert {(prefix / name).stat().st_mode & 0o777 for name in ("bin/script", "share")} == {0o555}
    if root == "short":
        assert f"[{dep}/lib/libf.so]" in output("/usr/bin/readelf", "-d", prefix / "bin/app")
    assert "==> building app" in site.run("log", "app").stdout
    site.shell("module load app; app")
    site.run("verify")
    assert list(site.root.glob("downloads/[0-9a-f]*")) == []


def test_a_path_that_cannot_grow_is_refused_by_name_and_padding_makes_room(site, cache):
    app(site, compiled_in=True)
    cache.push("app")
    cache.deploy("a-much-longer-root-than-before")
    error = site.fails(1, "install", "--cache-only", "app")
    assert "bin/again" in error and f"`padding: {len(str(site.root / 'opt'))}`" in error
    site.assert_absent("app")
    shutil.rmtree(cache.dir)
    cache.deploy("b", padding=400, caches=[])
    cache.push("app")
    site.configure()
    assert len(str(site.prefix("app").parent)) >= 400 and site.run("verify")
    for root in ("short", "a-much-longer-root-than-before"):
        cache.deploy(root)
        assert restored(site, "app") == ["app", "dep"]
        assert output(site.prefix("app") / "bin/app") == "data\n"
        shutil.rmtree(cache.dir)
        cache.push("app")
    site.configure(padding=400)
    assert "`padding` does nothing" in site.run("find").stderr


def test_the_checks_and_the_audit_run_again(site, cache):
    outside = site.path / "outside"
    outside.mkdir()
    subprocess.run(LIBRARY.format("libx.so", outside), shell=True, check=True,
                   env={**site.env, "CC": "cc"})
    site.recipe("checked", checks=[{"run": f"test -e {outside}"}])
    site.recipe("linked", build=script(
        USER.format('"$PREFIX/app"', f"-L{outside} -Wl,-rpath,{outside} -lx")))
    cache.push("checked", "linked")
    shutil.rmtree(outside)
    cache.deploy()
    assert "check failed" in site.fails(1, "install", "--cache-only", "checked")
    assert "libx.so" in site.fails(1, "install", "--cache-only", "linked")
    assert site.installed() == []


def test_the_resolver_prefers_the_cache_and_needs_no_tools_for_it(site, cache):
    site.recipe("tool")
    site.recipe("dep")
    site.recipe("a", depends=["dep", {"spec": "tool", "type": "build"}])
    assert len(cache.push("a")["pushed"]) == 2 and cache.push("a")["pushed"] == []
    cache.deploy()
    site.recipe("dep", versions=["1.0", "2.0"])
    site.recipe("b", depends=["dep"])
    assert {n["name"]: n["status"] for n in site.nodes("b").values()} == {
        "b": "to-build", "dep": "cached"}
    assert site.run("spec", "a").stdout.startswith("cached")
    assert site.nodes("--no-cache", "b")["dep"]["version"] == "2.0"
    assert site.nodes("--fresh", "a", "^dep@1.0")["a"]["status"] == "cached"
    assert "no cache has b@1.0" in site.fails(1, "install", "--cache-only", "b")
    assert site.built("b") == ["b"]
    shutil.rmtree(site.repo / "a")
    site.env["PATH"] = "/nowhere"
    assert restored(site, "--offline", "--cache-only", "a") == ["a"]


def test_a_host_part_that_a_binary_needs_has_to_be_there(site, cache):
    (site.path / "ext").mkdir()
    site.configure(packages={"ext": {"externals": [{"spec": "ext@7", "prefix": "ext"}]}})
    site.recipe("ext")
    site.recipe("a", depends=["ext"])
    cache.push("a")
    cache.deploy()
    assert site.nodes("a")["a"]["status"] == "cached"
    (site.path / "ext").rmdir()
    assert "lacks something that it needs" in site.fails(1, "install", "--cache-only", "a")


def test_a_locked_stack_is_restored_without_a_compiler(site, cache):
    site.recipe("tool")
    site.recipe("a", versions=["1", "2"], depends=[{"spec": "tool", "type": "build"}])
    stack = site.path / "stack.yaml"
    stack.write_text("specs: [a@1, a@2]")
    site.run("lock", "-f", stack)
    cache.push("-f", stack, "--locked")
    cache.deploy()
    site.env["PATH"] = "/nowhere"
    assert restored(site, "-f", stack, "--locked", "--cache-only") == ["a", "a"]
    assert site.installed() == ["a", "a"]


def other_key(cache):
    for path in (cache.key, cache.key.with_suffix(".pub")):
        path.unlink()
    cache.site.run("cache", "keygen", cache.key)


ATTACKS = {
    "wrong checksum": lambda c: flip(next(c.dir.glob("*.tar.zst")), 40),
    "no such file": lambda c: next(c.dir.glob("*.tar.zst")).unlink(),
    "does not match its signature": lambda c: flip(c.index(), -9),
    "has no signature": lambda c: c.index().write_text(c.index().read_text().split("\n", 1)[1]),
    "nothing that is signed by": other_key,
    "built for plan9": lambda c: c.forge(os="plan9"),
    "this CPU does not run": lambda c: c.forge(target="ppc64le"),
}


@pytest.mark.parametrize("message", ATTACKS)
def test_nothing_unsigned_altered_or_foreign_is_unpacked(site, cache, message):
    site.recipe("a")
    cache.push("a")
    cache.deploy()
    ATTACKS[message](cache)
    assert message in site.fails(1, "install", "--cache-only", "a")
    site.assert_absent("a")
    assert site.built("--no-cache", "a") == ["a"]


def test_a_push_mends_a_damaged_archive_but_signs_nothing_altered(site, cache):
    for name in "ab":
        site.recipe(name)
    cache.push("a")
    flip(next(cache.dir.glob("*.tar.zst")), 40)
    (site.prefix("a") / "stray").touch()
    assert len(cache.push("a")["pushed"]) == 1
    site.run("install", "b")
    (site.prefix("b") / "file").write_text("changed")
    push = ["cache", "push", "--key", cache.key, cache.dir]
    assert "file is changed" in site.fails(1, *push, "b")
    cache.deploy()
    assert restored(site, "a") == ["a"] and not (site.prefix("a") / "stray").exists()
    flip(cache.index(), -9)
    assert "has been altered" in site.fails(1, *push, "a")


def test_many_jobs_push_at_once_and_a_server_serves_them(site, cache, server):
    names = [f"p{i}" for i in range(8)]
    site.recipe("base")
    for name in names:
        site.recipe(name, depends=["base"])
    site.run("install", *names)
    site.run("cache", "keygen", site.path / "second")
    pushes = [site.start("cache", "push", "--key", site.path / ("second" if i < 2 else "key"),
                         cache.dir, name) for i, name in enumerate(names)]
    for push in pushes:
        assert (push.communicate()[1], push.returncode)[1] == 0
    for path in cache.dir.glob("*-*"):
        server.url(f"/c/{path.name}", path.read_bytes())
    cache.deploy(caches=[{"url": server.url("/empty"), "key": "key.pub"},
                         {"url": server.url("/c"), "key": ["key.pub", "second.pub"]}])
    assert "--offline" in site.fails(1, "--offline", "install", "--cache-only", "p0")
    assert server.requests == []
    assert restored(site, "--cache-only", *names) == ["base", *names]


def test_keys_are_private_never_overwritten_and_not_mixed_up(site, cache):
    site.recipe("a")
    before = cache.key.read_bytes()
    assert cache.key.stat().st_mode & 0o77 == 0
    assert "never overwritten" in site.fails(2, "cache", "keygen", cache.key)
    assert cache.key.read_bytes() == before
    site.run("install", "a")
    assert "not an Ed25519 private key" in site.fails(
        2, "cache", "push", "--key", f"{cache.key}.pub", cache.dir, "a")
    site.configure(caches=[{"url": "cache", "key": "key"}])
    assert "not an Ed25519 public key" in site.fails(2, "install", "a")
    site.configure(caches=[{"url": "cache"}])
    assert "key" in site.fails(2, "install", "a")


def test_a_file_with_names_at_several_depths_works_or_is_refused_in_a_longer_root(site, cache):
    library(site)
    flags = '-L"$HPCPKG_DEP_DEP/lib" -Wl,-rpath,"$HPCPKG_DEP_DEP/lib" -lf'
    site.recipe("a", depends=["dep"], build=script(
        'mkdir -p "$PREFIX/bin" "$PREFIX/lib/real"',
        USER.format('"$PREFIX/bin/app"', flags),
        USER.format('"$PREFIX/lib/real/libg.so"', "-shared -fPIC " + flags),
        'cd "$PREFIX"; ln bin/app lib/real/app; ln -s real/libg.so lib/libg.so'))
    cache.deploy("built-" + "x" * 100, caches=[])
    cache.push("a")
    cache.deploy("deployed-" + "x" * 200)
    site.run("install", "--cache-only", "a")
    for name in ("bin/app", "lib/real/app", "lib/libg.so", "lib/real/libg.so"):
        assert "not found" not in output("/usr/bin/ldd", site.prefix("a") / name)
    shutil.rmtree(cache.dir)
    # A way to `dep` from each of so many folders does not fit into the search path.
    site.recipe("a", depends=["dep"], build=script(
        'mkdir -p "$PREFIX/lib/real"',
        USER.format('"$PREFIX/lib/real/libg.so"', "-shared -fPIC " + flags),
        'cd "$PREFIX"; d=lib; for i in 1 2 3 4 5 6 7 8; do d=$d/$i; mkdir $d; '
        'ln -sr lib/real/libg.so $d/libg.so; done', bind=False))
    cache.deploy("b", caches=[])
    cache.push("a")
    cache.deploy("deployed-" + "x" * 200)
    assert "lib/real/libg.so" in site.fails(1, "install", "--cache-only", "a")
    site.assert_absent("a")


def test_debugging_information_in_a_static_library_is_no_obstacle(site, cache):
    for name, text in (("debug", "int x;"), ("data", "char x[] = P;")):
        site.recipe(name, build=script(
            f'cd "$PREFIX"; echo "{text}" > f.c; $CC -g -c -DP="\\"$PREFIX\\"" "$PREFIX/f.c"',
            'cd "$PREFIX"; echo odd > o; ar rc libf.a o f.o; rm f.o; grep -q "$PREFIX" libf.a'))
    cache.push("debug", "data")
    cache.deploy("a-root-that-is-much-longer")
    assert "libf.a" in site.fails(1, "install", "--cache-only", "data")
    assert restored(site, "debug") == ["debug"]


def test_both_spellings_of_a_root_behind_a_link_are_relocated(site, cache):
    real = site.path / f"disk{site.path}/apps"
    real.mkdir(parents=True)
    (site.path / "apps").symlink_to(real)
    site.root = site.path / "apps/root"
    site.recipe("a", build=script('cd "$PREFIX"; { pwd -P; echo "$PREFIX"; pwd -P; } > where'))
    cache.push("a")
    cache.deploy()
    site.run("install", "--cache-only", "a")
    assert (site.prefix("a") / "where").read_text().split() == [str(site.prefix("a"))] * 3


def test_a_later_cache_stands_in_for_a_lost_archive(site, cache):
    site.recipe("a", build=script('echo "$PREFIX" > "$PREFIX/where"'))
    cache.push("a")
    cache.dir.rename(site.path / "second")
    cache.deploy("elsewhere", caches=[])
    cache.push("a")
    next(cache.dir.glob("*.zst")).unlink()
    cache.deploy(caches=[{"url": name, "key": "key.pub"} for name in ("cache", "second")])
    assert restored(site, "a") == ["a"]
    assert (site.prefix("a") / "where").read_text() == f"{site.prefix('a')}\n"


def test_a_builders_umask_reaches_neither_the_cache_nor_the_restored_files(site, cache):
    site.recipe("a", build=script('mkdir "$PREFIX/d"; touch "$PREFIX/d/f"'))
    cache.dir.mkdir()
    cache.dir.chmod(0o775)
    litter = cache.dir / ".killed.host.1.tmp"
    litter.touch()
    os.utime(litter, (0, 0))
    site.run("install", "a", umask=0o077)
    site.run("cache", "push", "--key", cache.key, cache.dir, "a", umask=0o077)
    assert {p.stat().st_mode & 0o666 for p in cache.dir.rglob("*")} == {0o664}
    cache.deploy()
    site.run("install", "--cache-only", "a", umask=0o022)
    prefix = site.prefix("a")
    assert {p.stat().st_mode & 0o666 for p in [prefix, *prefix.rglob("*")]} == {0o644}
    assert not litter.exists()
