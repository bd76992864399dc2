"""A node's description is checked against its hash, and against today's recipes."""

import json
import os
import shutil

import pytest

from support import script, write_program
from support.caches import Cache
from support.stacks import Stack

EDITS = {
    "version": {"version": "1.1"},
    "variant": {"variants": {"x": True}},
    "flags": {"flags": {"cflags": ["-O3"]}},
    "source": {"source": {"sha256": "1" * 64}},
    "compiler": {"compiler": {"name": "clang", "version": "1"}},
    "target": {"target": "x86_64_v2"},
    "recipe": {"recipe_digest": "a" * 32},
    "dependencies": {"deps": []},
}


@pytest.fixture
def stack(site):
    site.recipe("dep", env={"dependents": [{"set": "WHERE", "value": "${prefix}"}]})
    site.recipe("a", variants={"x": {"default": False}}, depends=["dep"])
    stack = Stack(site)
    stack.write("a")
    stack.lock()
    return stack


def rewrite(stack, change, old_format=False):
    """A lock of the release 0.2 has no `env`."""
    lock = stack.read()
    for node in lock["nodes"]:
        node.update(change if node["name"] == "a" else {})
        if old_format:
            del node["env"]
    stack.lock_file.write_text(json.dumps(lock))


@pytest.mark.parametrize("old_format", [False, True])
@pytest.mark.parametrize("where", ["nowhere", "installed", "cached"])
def test_an_edited_lock_is_refused(site, stack, where, old_format):
    cache, text = Cache(site), stack.lock_file.read_text()
    if where != "nowhere":
        cache.push("a")
    if where == "cached":
        cache.deploy()
    for change in EDITS.values():
        stack.lock_file.write_text(text)
        rewrite(stack, change, old_format)
        assert "s.lock" in stack.refusal()
        assert "s.lock" in site.fails(2, "sbom", "-f", stack.file, "--locked")
    assert site.installed() == (["a", "dep"] if where == "installed" else [])


def test_locking_again_completes_a_lock_of_the_old_format(stack):
    text = stack.lock_file.read_text()
    rewrite(stack, {}, old_format=True)
    assert stack.site.built("-f", stack.file, "--locked") == ["a", "dep"]
    stack.lock()
    assert stack.lock_file.read_text() == text


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("mark", ["<<<<<<< HEAD", "=======", ">>>>>>> theirs"])
def test_a_conflict_has_its_line_and_all_starts_afresh(site, stack, mark, ending):
    text = stack.lock_file.read_text()
    lines = text.splitlines()
    stack.lock_file.write_bytes(ending.join([*lines[:6], mark, *lines[6:]]).encode())
    assert "s.lock:7" in stack.refusal()
    assert "s.lock:7" in site.fails(2, "lock", "-f", stack.file, "--update", "a")
    stack.lock("--update", "all")
    assert stack.lock_file.read_text() == text


def test_all_starts_afresh_from_an_edit_but_not_from_someone_elses_file(site, stack):
    text = stack.lock_file.read_text()
    rewrite(stack, EDITS["version"])
    stack.lock("--update", "all")
    assert stack.lock_file.read_text() == text
    for other in ("my notes", '{"format": 2}'):
        stack.lock_file.write_text(other)
        site.fails(2, "lock", "-f", stack.file, "--update", "all")
        assert stack.lock_file.read_text() == other


@pytest.mark.parametrize("before, after, refused", [
    ("build", "run", True), ("build", "link", True),
    ("link", "run", False), (["build", "link"], "build", False),
])
def test_a_dependency_that_changes_its_type_is_seen(site, before, after, refused):
    site.recipe("dep")
    site.recipe("a", depends=[{"spec": "dep", "type": before}])
    stack = Stack(site)
    stack.write("a")
    stack.lock()
    site.run("install", "-f", stack.file, "--locked")
    site.recipe("a", depends=[{"spec": "dep", "type": after}])
    if refused:
        assert "a@1.0 now needs at run time" in stack.refusal()
        assert site.built("a") == ["a"]
        site.run("gc", "-y")
        assert "dep" in site.installed()
    else:
        assert "recipe has changed" in site.run("install", "-f", stack.file, "--locked").stderr
        assert site.built("a") == ["a"]


def test_reuse_says_what_is_stale(site):
    site.recipe("dep")
    site.recipe("a", depends=["dep"])
    site.run("install", "a")
    site.recipe("b", depends=["a"])
    site.recipe("dep", versions=[{"version": "1.0", "source": "none", "deprecated": True}, "1.1"])
    assert "is reused, but its version is deprecated" in site.run("spec", "b").stderr
    shutil.rmtree(site.repo / "dep")
    said = site.run("spec", "b").stderr
    assert "has no recipe any more" in said and "changed" not in said
    assert "recipe_changed" not in site.nodes("b")["dep"]


def test_a_build_gets_the_env_that_an_external_has_now(site):
    def declare(server):
        site.configure(packages={"sdk": {"externals": [
            {"spec": "sdk@1.0", "prefix": "sdk", "env": [{"set": "SERVER", "value": server}]}]}})

    (site.path / "sdk").mkdir()
    site.recipe("sdk")
    site.recipe("a", depends=["sdk"])
    site.recipe("b", depends=["a"], build=script('echo "$SERVER" >"$PREFIX/seen"'))
    declare("old")
    site.run("install", "a")
    declare("new")
    assert site.built("b") == ["b"]
    assert (site.prefix("b") / "seen").read_text() == "new\n"


def test_what_json_cannot_hold_is_not_taken_for_an_edit(site):
    assert "not UTF-8" in site.run("spec", os.fsdecode(b"a cflags='-DX=\xe9'"), status=2,
                                   errors="replace").stderr
    folder = site.path / os.fsdecode(b"caf\xe9") / "bin"
    write_program(folder / "tool", "echo 1.0")
    site.env["PATH"] += f":{folder}"
    site.recipe("tool", versions=[], detect={"programs": ["tool"],
                                             "version": {"run": ["tool"], "match": "[0-9.]+"}})
    site.recipe("a", depends=[{"spec": "tool", "type": "build"}])
    site.run("install", "a", errors="replace")
    site.run("verify", errors="replace")
    assert site.installed() == ["a"]


def test_a_false_label_in_an_old_record_is_not_signed(site):
    """The release 0.2 wrote neither `env` nor a checksum."""
    cache = Cache(site)
    site.recipe("a", languages=["c"], variants={"x": {"default": False}})
    site.run("install", "a")
    path = site.prefix("a") / ".hpcpkg/record.json"
    record = json.loads(path.read_text())
    del record["checksum"], record["nodes"][0]["env"]
    record["nodes"][0]["requested"] = True
    for label, status in ((False, 0), (True, 1)):
        record["nodes"][0]["variants"]["x"] = label
        path.write_text(json.dumps(record))
        site.run("reindex")
        for words in (["verify"], ["cache", "push", "--key", cache.key, cache.dir, "a"]):
            done = site.run(*words, status=status)
            assert ("does not match its hash" in done.stdout + done.stderr) == label


def test_a_restore_provides_what_the_cache_says(site, stack):
    cache = Cache(site)
    cache.push("a")
    cache.deploy()
    rewrite(stack, {"provides": ["mpi"]})
    site.run("install", "-f", stack.file, "--locked")
    assert site.nodes("a")["a"]["provides"] == []
