"""What each release stored opens whole, and requests keep their hashes. See support/freeze.py."""

import json
import os
import shutil

import pytest

from support import TOP
from support.freeze import REQUEST, thaw

RELEASES = sorted(path.stem for path in (TOP / "tests/frozen").iterdir())
WITH_CACHES = [name for name in RELEASES if name != "0.1"]
WORDS = REQUEST.split()
EVERYTHING = ["app", "generator", "launcher", "net"]
AT_RUN_TIME = ["app", "launcher", "net"]


def release_fixture(names):
    @pytest.fixture(params=names)
    def thawed(site, request):
        thaw(TOP / f"tests/frozen/{request.param}.txt", site)
        site.answers = withheld(json.loads((site.path / "answers.json").read_text()))
        site.was = {node["name"]: node for node in site.answers["find"]["nodes"]}
        return site
    return thawed


old, shipped = release_fixture(RELEASES), release_fixture(WITH_CACHES)


def cut_to(now, then):
    """`now` without the keys that `then` lacks, since releases may add keys."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: cut_to(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [cut_to(*pair) for pair in zip(now, then)]
    return now


def withheld(value, key=None):
    """Earlier releases gave the values of a compiler's and an external's `env`."""
    if isinstance(value, dict):
        return {name: withheld(part, name) for name, part in value.items()}
    if isinstance(value, list) and key in ("declared", "compiler", "fortran_compiler"):
        return [{name: part for name, part in item.items() if name != "value"} for item in value]
    return [withheld(item) for item in value] if isinstance(value, list) else value


def assert_holds(site, names, but=()):
    """The store has these installs and no others, each as the release described it."""
    assert site.installed() == names
    now = {node["name"]: node for node in site.json("find")["nodes"]}
    for name in [*names, "driver"]:
        then = {key: value for key, value in site.was[name].items() if key not in but}
        assert cut_to(now[name], then) == then
    app = site.prefix("app")
    assert str(app) == site.was["app"]["prefix"]
    assert (app / "origin").read_text() == "patched\n"
    assert os.readlink(app / "net") == site.was["net"]["prefix"] + "/origin"
    assert (app / "net").read_text() == "from git\n"
    seen = "generator ran; strict fast standin one; --own --site; ofi,ucx\n"
    assert (app / "seen").read_text() == seen
    assert "warning" not in site.run("verify").stderr


def assert_module_loads(site):
    name = site.answers["modules"]["app"]
    assert site.run("module", "name", "app").stdout == name
    shown = site.shell(f'module load {name.strip()}; launcher; echo "$APP_PATH"')
    assert shown == f"launcher ran\n{site.was['app']['prefix']}/share\n"


def start_afresh(site, **config):
    """With no store and no upstream, and with more configuration."""
    shutil.rmtree(site.root)
    file = site.path / "config.yaml"
    file.write_text(json.dumps({**json.loads(file.read_text()), **config}))


def test_a_store_is_read_as_it_is(old):
    assert_holds(old, EVERYTHING)
    assert cut_to(old.json("spec", *WORDS), old.answers["spec"]) == old.answers["spec"]
    assert old.installed("+fast fabrics=ucx label=blue cflags=-g %standin@3.1.4 ^net") == ["app"]
    assert "building app@2.0" in old.run("log", "app").stdout
    assert_module_loads(old)


@pytest.mark.parametrize("index", ["kept", "lost"])
def test_a_store_is_indexed_anew_and_given_new_modules(old, index):
    if index == "lost":
        (old.root / "index.db").unlink()
        shutil.rmtree(old.root / "modules")
    for words in (["reindex"], ["module", "refresh"], ["clean"]):
        assert "warning" not in old.run(*words).stderr
    assert_holds(old, EVERYTHING)
    assert_module_loads(old)
    assert old.shell('module load app; echo "$NET_MODE"') == "quiet\n"


def test_a_repeated_install_builds_nothing(old):
    for more in ([], ["--fresh"]):
        result = old.json("install", "--offline", *more, *WORDS)
        assert (result["built"], result["roots"]) == ([], [old.was["app"]["hash"]])
    assert_holds(old, EVERYTHING)


def test_a_store_takes_more_installs(old):
    old.recipe("top", languages=["c"], depends=["app"])
    assert old.built("--offline", "top", "%standin", "target=znver2") == ["top"]
    assert "top" in old.fails(1, "uninstall", "-y", "app")
    old.run("uninstall", "-y", "top")
    assert_holds(old, EVERYTHING)


def test_gc_takes_only_the_build_tool_and_uninstall_takes_the_rest(old):
    old.run("gc", "-y")
    assert_holds(old, AT_RUN_TIME)
    assert_module_loads(old)
    old.run("uninstall", "-y", "app")
    old.run("gc", "-y")
    for name in EVERYTHING:
        old.assert_absent(name)


def test_verify_sees_a_change_through_an_old_manifest(old):
    (old.prefix("app") / "seen").write_text("changed")
    result = old.run("verify", status=1)
    assert "seen" in result.stdout + result.stderr


def test_an_old_store_is_pushed_and_restored(old):
    old.run("cache", "keygen", old.path / "new")
    old.run("cache", "push", "--key", old.path / "new", old.path / "pushed", "app")
    start_afresh(old, caches=[{"url": "pushed", "key": "new.pub"}])
    old.run("install", "--cache-only", *WORDS)
    assert_holds(old, AT_RUN_TIME, but=["installed_at"])


def test_a_mirror_gives_the_same_hashes_with_no_upstream(old):
    start_afresh(old, mirrors=["mirror"])
    assert old.built("--offline", *WORDS) == EVERYTHING
    assert_holds(old, EVERYTHING, but=["installed_at"])
    assert_module_loads(old)


def test_an_install_under_another_name_of_its_cpu_is_reused_by_both(old):
    old.root = old.path / "synonym"
    [prefix] = (old.root / "opt").iterdir()
    old.run("verify")
    for target in ("target=zen2", "target=znver2"):
        assert old.built("launcher", target) == []
        assert old.prefix("launcher", target) == prefix


def test_a_lock_keeps_another_name_of_its_cpu(shipped):
    [prefix] = shipped.path.glob("synonym/opt/*")
    start_afresh(shipped)
    assert shipped.built("-f", shipped.path / "synonym.yaml", "--locked") == ["launcher"]
    assert shipped.prefix("launcher").name == prefix.name


def test_a_lock_is_installed_as_it_stands(shipped):
    stack, lock = shipped.path / "stack.yaml", shipped.path / "stack.lock"
    before = withheld(json.loads(lock.read_text()))
    assert shipped.built("--offline", "-f", stack, "--locked") == []
    start_afresh(shipped, mirrors=["mirror"])
    assert shipped.built("--offline", "-f", stack, "--locked") == EVERYTHING
    assert_holds(shipped, EVERYTHING, but=["installed_at", "wanted_by"])  # now a stack does
    shipped.run("lock", "--offline", "-f", stack)
    assert cut_to(json.loads(lock.read_text()), before) == before


@pytest.mark.parametrize("locked", [False, True])
def test_a_cache_is_restored_into_another_root(shipped, locked):
    start_afresh(shipped, caches=[{"url": "cache", "key": "key.pub"}])
    words = ["-f", shipped.path / "stack.yaml", "--locked"] if locked else WORDS
    assert "warning" not in shipped.run("install", "--cache-only", *words).stderr
    assert_holds(shipped, AT_RUN_TIME, but=["installed_at", "compiler",  # it has the old path
                                            *(["wanted_by"] if locked else [])])
    assert shipped.installed("%standin@3.1.4") == ["app", "net"]
    assert_module_loads(shipped)
