"""What leaves a binary cache, and what never enters one."""

import fcntl
import json
import os
import signal

import pytest

from support import wait_until


class Cache:
    """It holds `new` and `old`, which both need `lib`, and a lock names `new`."""

    def __init__(self, site):
        self.site, self.dir, self.key = site, site.path / "cache", site.path / "key"
        site.recipe("lib")
        for name in ("new", "old"):
            site.recipe(name, depends=["lib"])
        site.run("cache", "keygen", self.key)
        site.run("install", "new", "old")
        self.push("new", "old")
        self.lock = self.lock_of("new")

    def lock_of(self, *specs):
        file = self.site.path / f"{'-'.join(specs)}.yaml"
        file.write_text(json.dumps({"specs": specs}))
        self.site.run("lock", "-f", file)
        return file.with_suffix(".lock")

    def push(self, *specs, key=None):
        self.site.run("cache", "push", "--key", key or self.key, self.dir, *specs)

    def prune(self, *words, status=0):
        return self.site.run("cache", "prune", "--key", self.key, self.dir, *words, status=status)

    def archives(self):
        return sorted(path.name.split("-")[0] for path in self.dir.glob("*.tar.zst"))

    def restores(self, name, key="key.pub"):
        own = self.site.root
        self.site.root = self.site.path / f"for-{name}-{key}"
        self.site.configure(caches=[{"url": "cache", "key": key}])
        status = self.site.run("install", "--cache-only", name, status=None).returncode
        self.site.root = own
        return status == 0


@pytest.fixture
def cache(site):
    return Cache(site)


def test_it_keeps_what_the_locks_name(cache):
    assert json.loads(cache.prune(cache.lock, cache.lock_of("old"), "--json").stdout)["files"] == []
    before = {path: path.stat().st_mtime_ns for path in cache.dir.rglob("*")}
    told = cache.prune("--dry-run", "--json", cache.lock)
    assert before == {path: path.stat().st_mtime_ns for path in cache.dir.rglob("*")}
    assert "Would remove old@1.0/" in told.stderr
    assert cache.prune("--json", cache.lock).stdout == told.stdout
    assert cache.archives() == ["lib", "new"]
    assert cache.restores("new") and not cache.restores("old")


def test_what_another_key_lists_stays(cache):
    cache.site.run("cache", "keygen", cache.site.path / "other")
    own = set(cache.dir.glob("index-*"))
    cache.push("old", key=cache.site.path / "other")
    cache.prune(cache.lock)
    assert cache.restores("old", "other.pub") and not cache.restores("old")
    [theirs] = set(cache.dir.glob("index-*")) - own
    theirs.write_text("damaged")
    assert "may list any archive" in cache.prune(cache.lock_of("lib"), status=1).stderr
    assert cache.archives() == ["lib", "new", "old"]


def test_only_an_old_archive_goes_for_being_unlisted(cache):
    names = [f"{name}-1.0-{'a' * 32}.{'0' * 16}.tar.zst" for name in ("young", "stale")]
    for name in [*names, "notes-1.tar.zst"]:
        (cache.dir / name).touch()
        if name != names[0]:
            os.utime(cache.dir / name, (0, 0))
    cache.prune(cache.lock)
    assert cache.archives() == ["lib", "new", "notes", "young"]


def test_bad_input_removes_nothing(cache):
    cut = cache.site.path / "cut.lock"
    cut.write_text(cache.lock.read_text()[:-50])
    for words in ([], [cut], [cache.lock, "absent.lock"], [cache.lock.with_suffix(".yaml")]):
        cache.prune(*words, status=2)
    index = next(cache.dir.glob("index-*"))
    index.write_text(index.read_text().replace('"old"', '"odd"'))
    assert "signature" in cache.prune(cache.lock, status=1).stderr
    cache.key = cache.site.path / "wrong"
    cache.site.run("cache", "keygen", cache.key)
    assert "holds nothing that is signed" in cache.prune(cache.lock, status=2).stderr
    assert cache.archives() == ["lib", "new", "old"]


def test_a_push_puts_back_what_a_prune_took_from_under_it(cache):
    site = cache.site
    site.recipe("top", depends=["old"])
    site.run("install", "top")
    with open(cache.dir / "locks/index") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        push = site.start("cache", "push", "--key", cache.key, cache.dir, "top")
        wait_until(lambda: "top" in cache.archives())
        push.send_signal(signal.SIGSTOP)
        os.waitpid(push.pid, os.WUNTRACED)
    cache.prune(cache.lock)
    assert cache.archives() == ["lib", "new", "top"]
    push.send_signal(signal.SIGCONT)
    error = push.communicate(timeout=60)[1]
    assert push.returncode == 0, error
    assert cache.restores("top")


def test_what_a_working_tree_went_into_is_not_pushed(cache):
    site, tree = cache.site, cache.site.path / "tree"
    tree.mkdir()
    (tree / "file").touch()
    site.package("tool", {"file": ""})
    site.recipe("linked", depends=["tool"])
    site.recipe("made", depends=[{"spec": "tool", "type": "build"}])
    site.run("install", "--source", f"tool={tree}", "linked", "made")
    assert f"from the working tree {tree}" in site.run("find", "tool").stdout
    for name in ("tool", "linked", "made"):
        said = site.fails(1, "cache", "push", "--key", cache.key, cache.dir, name)
        assert f"working tree {tree}" in said
    assert cache.archives() == ["lib", "new", "old"]
