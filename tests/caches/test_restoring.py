"""A restore gives the files, contents and modes of the build, or says what differs."""

import io
import json
import os
import random
import shutil
import signal
import stat
import subprocess
import sys
import tarfile

import pytest

from support import output, script, sha256
from support.caches import flip
from support.hardship import tripped


def snapshot(prefix):
    found, inodes = {}, {}
    for path in sorted(prefix.rglob("*")):
        name, st = str(path.relative_to(prefix)), path.lstat()
        if not name.startswith(".hpcpkg"):
            data = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
            first_name = stat.S_ISREG(st.st_mode) and inodes.setdefault(st.st_ino, name)
            found[name] = (stat.filemode(st.st_mode), data, first_name)
    return found


def restore(site, status=0, **options):
    return site.run("install", "--cache-only", "a", status=status, **options).stderr


ODD_FILES = r"""
    cd "$PREFIX"; mkdir empty sticky shared locked; echo 1 > locked/file; ln locked/file twin
    touch open private 'two words' "$(printf 'new\nline')" -- -dash '*' é
    printf 1 > "$(printf 'x\377')"; printf 2 > "$(printf 'x\376')"; chmod 600 "$(printf 'x\376')"
    ln -s nowhere dangling; ln -P dangling dangling-too; ln -s "$(printf 'x\377')" odd-link
    deep=$(printf 'folder-of-a-long-name/%.0s' $(seq 140)); mkdir -p $deep; echo 3 > $deep/file
    truncate -s 1M holes; printf 4 >> holes; truncate -s 2M holes
    chmod 1777 sticky; chmod 2775 shared; chmod 666 open; chmod 400 private; chmod 555 locked"""


def test_odd_names_links_and_modes_come_back_as_they_were(site, cache):
    site.recipe("a", build=script(ODD_FILES))
    site.run("install", "a", umask=0o022)
    built = snapshot(site.prefix("a"))
    (site.prefix("a") / os.fsdecode(b"stray\xff")).touch()
    cache.push("a")
    cache.deploy()
    assert "Note" not in restore(site, umask=0o022)
    assert snapshot(site.prefix("a")) == built and built["sticky"][0] == "drwxrwxrwt"
    site.run("verify")


def test_modes_that_differ_are_named(site, cache):
    site.recipe("a", build=script('cd "$PREFIX"; touch plain helper; chmod 6755 helper'))
    site.run("install", "a", umask=0o022)
    cache.push("a")
    cache.deploy()
    said = restore(site, umask=0o022)
    assert "bits are not restored: helper\n" in said and "umask" not in said
    assert snapshot(site.prefix("a"))["helper"][0] == "-rwxr-xr-x"
    cache.deploy()
    assert "not the builder's: helper and plain\n" in restore(site, umask=0o027)
    assert snapshot(site.prefix("a"))["plain"][0] == "-rw-r-----"


CONTAINERS = f"""
    mkdir in; echo "print('$PREFIX')" > in/__main__.py; echo nothing > other; cd in
    {sys.executable} -m zipfile -c "$PREFIX/deflated.jar" __main__.py
    {sys.executable} -m zipapp . -o "$PREFIX/stored.pyz" -p "$PREFIX/python"
    ln -s {sys.executable} "$PREFIX/python"; ln -s "$PREFIX" link; tar cf "$PREFIX/all.tar" link
    {{ head -c 65500 /dev/zero; cat __main__.py; }} | gzip > "$PREFIX/page.gz"
    {sys.executable} -c "import lzma; lzma.open('$PREFIX/data.xz', 'wt').write('$PREFIX')"
    gzip < ../other > "$PREFIX/clean.gz"
"""


def test_a_file_with_a_checksum_is_left_whole_and_named(site, cache):
    site.recipe("a", build=script(CONTAINERS))
    cache.push("a")
    old, built = site.prefix("a"), snapshot(site.prefix("a"))
    cache.deploy()
    assert "checksum: all.tar, data.xz, deflated.jar, page.gz and stored.pyz\n" in restore(site)
    now = snapshot(site.prefix("a"))
    assert [name for name in built if now[name] != built[name]] == ["stored.pyz"]
    assert output(site.prefix("a") / "stored.pyz") == f"{old}\n"


@pytest.mark.parametrize("root", ["short", "a-root-that-is-a-good-deal-longer"])
def test_bytecode_follows_its_module(site, cache, root):
    site.recipe("a", build=script(
        'echo "WHERE = \'$PREFIX\'" > "$PREFIX/placed.py"; echo "X = 1" > "$PREFIX/plain.py"',
        f'{sys.executable} -m compileall "$PREFIX"'))
    cache.push("a")
    cache.deploy(root)
    restore(site)
    prefix = site.prefix("a")
    code = (f"import os, sys; sys.path[0] = '{prefix}'; import placed, plain; "
            "print(os.path.normpath(placed.WHERE))")
    assert output(sys.executable, *["-B"][root == "short":], "-c", code) == f"{prefix}\n"
    site.run("verify")


def repack(cache, change, more=()):
    """Makes and signs the cache's one archive anew, from changed files and with the record.
    `more` are further entries: a name, a type, what a link leads to, and the data."""
    path = next(cache.dir.glob("*.tar.zst"))
    prefix = cache.site.prefix("a")
    members = {str(p.relative_to(prefix)): p.read_bytes() for p in prefix.rglob("*") if p.is_file()}
    change(members)
    with tarfile.open(path, "w") as tar:
        files = [(name, tarfile.REGTYPE, "", data) for name, data in members.items()]
        for name, kind, target, data in [*files, *more]:
            info = tarfile.TarInfo(f"top/{name}")
            info.type, info.linkname, info.size = kind, target, len(data)
            tar.addfile(info, io.BytesIO(data))
    cache.forge(archive={"file": path.name, "sha256": sha256(path.read_bytes())})


@pytest.mark.parametrize("change, message", [
    (lambda m: m.update(file=b"dat"), "file is changed"),
    (lambda m: m.update(file=b"DATA"), "file is changed"),
    (lambda m: m.pop("file"), "file is missing"),
    (lambda m: m.update(extra=b""), "extra is stray"),
    (lambda m: m.pop(".hpcpkg/manifest.json"), "manifest.json"),
    (lambda m: (m.clear(), m.update({".hpcpkg": b""})), "has to be a folder"),
    (lambda m: m.update({"../outside": b""}), "cannot unpack"),
])
def test_an_archive_is_held_to_its_manifest(site, cache, change, message):
    site.recipe("a", build=script('printf data > "$PREFIX/file"'))
    cache.push("a")
    repack(cache, change)
    cache.deploy()
    assert message in restore(site, 1)
    site.assert_absent("a")


@pytest.mark.parametrize("more, message", [
    ([("./file", tarfile.REGTYPE, "", b"DATA")], "file is changed"),
    ([("file", tarfile.LNKTYPE, "top/other", b"")], "file is changed"),
    ([("way", tarfile.SYMTYPE, "..", b""), ("way/outside", tarfile.REGTYPE, "", b"")],
     "cannot unpack"),
    ([("way", tarfile.SYMTYPE, "../outside", b""), ("beside", tarfile.REGTYPE, "", b""),
      ("way", tarfile.REGTYPE, "", b"x")], "way is stray"),
])
def test_a_later_entry_neither_passes_for_an_earlier_nor_follows_a_link(site, cache, more, message):
    site.recipe("a", build=script('printf data > "$PREFIX/file"; printf DATA > "$PREFIX/other"'))
    cache.push("a")
    repack(cache, lambda members: None, more)
    cache.deploy()
    assert message in restore(site, 1)
    assert not (site.root / "opt/outside").exists()


def test_what_a_check_changes_after_a_restore_is_in_the_new_manifest(site, cache):
    site.recipe("a", build=script('echo old > "$PREFIX/count"'),
                checks=[{"run": 'tr o-p p-q < "$PREFIX/count" > new; cp -p new "$PREFIX/count"'}])
    cache.push("a")
    cache.deploy()
    restore(site)
    assert (site.prefix("a") / "count").read_text() == "qld\n"
    site.run("verify")


DAMAGE = {
    "emptied": lambda path: path.write_text(""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:60]),
    "flipped in a name": lambda path: flip(path, path.read_text().index('"path":"') + 8),
    "flipped in the last key": lambda path: flip(path, path.read_text().rindex("sha256")),
    "of another shape": lambda path: path.write_text(json.dumps({"format": 1, "files": [7]})),
    "a link": lambda path: (path.rename(path.with_name("copy")), path.symlink_to("copy")),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_manifest_is_named_and_blames_no_file(site, cache, damage):
    site.recipe("a")
    site.run("install", "a")
    path = site.prefix("a") / ".hpcpkg/manifest.json"
    DAMAGE[damage](path)
    for words in (["verify"], ["cache", "push", "--key", cache.key, cache.dir, "a"]):
        result = site.run(*words, status=1)
        assert str(path) in result.stdout + result.stderr and "stray" not in result.stdout
    for words in (["gc", "-y"], ["clean"], ["reindex"]):
        site.run(*words)
    assert (site.prefix("a") / "file").exists()


def test_what_could_not_be_restored_is_not_pushed_and_the_rest_is(site, cache):
    site.recipe("dep")
    site.recipe("a", depends=["dep"])
    site.run("install", "a")
    (site.prefix("a") / ".hpcpkg/recipe/a/recipe.yaml").write_text("")
    error = site.fails(1, "cache", "push", "--key", cache.key, cache.dir, "a")
    assert "copy of its recipe" in error
    cache.deploy()
    site.run("install", "--cache-only", "dep")


def test_a_push_signs_no_false_description_and_mends_one(site, cache):
    site.recipe("a")
    cache.push("a")
    cache.forge(version="1.1")
    assert len(cache.push("a")["pushed"]) == 1 and '"1.1"' not in cache.index().read_text()
    cache.index().unlink()
    record = site.prefix("a") / ".hpcpkg/record.json"
    record.write_text(record.read_text().replace('"version": "1.0"', '"version": "1.1"'))
    assert "record.json" in site.fails(1, "cache", "push", "--key", cache.key, cache.dir, "a")
    assert list(cache.dir.glob("index-*")) == []


def test_a_source_may_name_a_file_twice(site):
    (site.path / "top").mkdir()
    (site.path / "top/data").write_text("once")
    subprocess.run("tar cf twice.tar top top/data ./top/data".split(),
                   cwd=site.path, check=True)
    site.package("a", (site.path / "twice.tar").read_bytes(),
                 build=script('find . -name data -exec cp {} "$PREFIX" \\;'))
    site.run("install", "a")
    assert (site.prefix("a") / "data").read_text() == "once"


def test_a_push_that_is_killed_leaves_a_cache_that_works_and_a_rerun_finishes(site, cache, trip):
    site.recipe("first")
    site.recipe("dep")
    site.recipe("a", depends=["dep"])
    site.run("install", "a")
    cache.push("first")
    before = shutil.copytree(cache.dir, site.path / "before")
    push = ["cache", "push", "--key", cache.key, cache.dir, "a"]
    site.configure(caches=[{"url": "cache", "key": "key.pub"}])
    built, points = site.root, tripped(site, trip, push)
    for at in random.Random(1).sample(range(1, points + 1), min(points, 8)):
        shutil.rmtree(cache.dir)
        shutil.copytree(before, cache.dir)
        tripped(site, trip, push, at, signal.SIGKILL, "top")
        site.root = site.path / f"new{at}"
        site.run("install", "--cache-only", "first")
        site.root = built
        site.run(*push)
        site.root = site.path / f"new{at}"
        restore(site)
        site.root = built


def test_a_path_is_found_anywhere_in_a_large_file(cache):
    """Such a file is searched 4 MiB at a time, and this path lies across the first two parts."""
    site = cache.site
    site.recipe("a", languages=[], build=script(
        '{ head -c 4194290 /dev/zero; echo "$PREFIX"; head -c 5M /dev/zero; } > "$PREFIX/data"'))
    cache.push("a")
    cache.deploy()
    restore(site)
    path = (site.prefix("a") / "data").read_bytes().strip(b"\0\n").decode()
    assert os.path.normpath(path) == str(site.prefix("a"))


@pytest.mark.parametrize("root", ["new", "a-root-whose-path-is-much-longer"])
def test_a_large_text_is_relocated_whole_and_keeps_its_hard_link(site, cache, root):
    site.recipe("a", languages=[], build=script(
        'cd "$PREFIX"; seq -f "%g $PREFIX/x" 99999 > text; ln text twin'))
    cache.push("a")
    cache.deploy(root)
    restore(site)
    prefix = site.prefix("a")
    wanted = "".join(f"{n} {prefix}/x\n" for n in range(1, 100000))
    assert sha256((prefix / "text").read_bytes()) == sha256(wanted.encode())
    assert (prefix / "text").samefile(prefix / "twin")
    site.run("verify")
