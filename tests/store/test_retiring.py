"""Who wants an install, and what find, mark, uninstall and gc make of that."""

import json
import re
import shutil
import time

import pytest

from support import script


def stack(site, name, *specs):
    path = site.path / f"{name}.yaml"
    path.write_text(json.dumps({"specs": specs}))
    return path


def found(site, *words):
    result = site.json("find", *words)
    return {node["name"]: node for node in result["nodes"] if node["hash"] in result["roots"]}


def wanters(site, name):
    return [each.get("path", each["kind"]) for each in found(site, name)[name]["wanted_by"]]


def snapshot(root):
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in root.rglob("*")}


@pytest.fixture
def two(site):
    """Two stacks that share a root, a library and a build tool."""
    for name in ("lib", "own", "tool", "both"):
        site.recipe(name)
    site.recipe("a", depends=["lib", "own", {"spec": "tool", "type": "build"}])
    site.recipe("b", depends=["lib", {"spec": "tool", "type": "build"}])
    site.first, site.second = stack(site, "first", "a", "both"), stack(site, "second", "b", "both")
    site.run("install", "-f", site.first)
    site.run("install", "-f", site.second)
    return site


def test_find_shows_when_how_large_and_for_whom(site):
    site.recipe("lib", build=script('head -c 3000 /dev/zero > "$PREFIX/x"; echo 1 > "$PREFIX/y"'))
    site.recipe("a", depends=["lib"])
    site.recipe("b")
    file = stack(site, "stack", "a", "b")
    site.run("install", "b")
    site.run("install", "-f", file)
    nodes = found(site)
    assert [nodes[name]["size"] for name in ("a", "lib")] == [0, 3002]
    assert [wanters(site, name) for name in nodes] == [
        {"a": [str(file)], "b": ["request", str(file)], "lib": []}[name] for name in nodes]
    remarks = [line.split("# ")[1] for line in site.run("find").stdout.splitlines()]
    when = time.strftime("%Y-%m-%d %H:%M", time.gmtime(nodes["lib"]["installed_at"]))
    site.env["TZ"] = "UTC"
    assert site.run("find", "lib").stdout.endswith(f"# {when}, 3 KiB, dependency\n")
    assert [re.sub("^.*? B, ", "", each) for each in remarks[:2]] == [
        f"stack {file}", f"asked for, stack {file}"]


def test_a_stack_goes_but_for_what_another_wants(two):
    assert two.installed("-f", two.first) == ["a", "both", "lib", "own", "tool"]
    said = two.run("uninstall", "-y", "-f", two.first).stderr
    assert f"stays, for the stack {two.second}" in said
    assert two.installed() == ["b", "both", "lib", "tool"]
    assert wanters(two, "both") == [str(two.second)]
    two.run("uninstall", "-y", "-f", two.second)
    for name in ("a", "b", "both", "lib", "own", "tool"):
        two.assert_absent(name)
    assert two.json("stack", "list")["stacks"] == []


@pytest.mark.parametrize("order", ["before", "after"])
def test_a_direct_request_outlasts_the_stack(site, order):
    site.recipe("a")
    steps = [["a"], ["-f", stack(site, "stack", "a")]]
    for words in steps if order == "before" else reversed(steps):
        site.run("install", *words)
    site.run("uninstall", "-y", "-f", site.path / "stack.yaml")
    site.run("gc", "-y")
    assert wanters(site, "a") == ["request"]


def test_a_root_that_stays_for_a_dependent_becomes_a_dependency(site):
    site.recipe("lib")
    site.recipe("a", depends=["lib"])
    site.run("install", "-f", stack(site, "stack", "lib"))
    site.run("install", "a")
    site.run("uninstall", "-f", site.path / "stack.yaml")
    assert wanters(site, "lib") == [] and "lib" not in site.shell("module avail -t 2>&1")
    site.run("uninstall", "-y", "a")
    site.run("gc", "-y")
    assert site.installed() == []


def test_what_a_stack_dropped_stays_until_gc_is_told(two):
    two.run("install", "-f", stack(two, "first", "both"))
    two.run("gc", "-y")
    assert f"dropped from {two.first}" in two.run("find", "a").stdout
    assert two.installed("-f", two.first) == ["both"]
    two.run("gc", "-y", "--replaced")
    assert two.installed() == ["b", "both", "lib"]


def test_a_failed_install_drops_nothing_from_the_stack(two):
    two.recipe("bad", build=script("false"))
    two.fails(1, "install", "-f", stack(two, "first", "bad"))
    two.run("gc", "-y", "--replaced")
    assert "a" in two.installed()


def test_a_stack_is_known_by_any_path_and_after_its_file_is_gone(two):
    (two.path / "link").symlink_to(two.path)
    two.first.unlink()
    two.run("gc", "-y", "--replaced")
    assert "a" in two.installed()
    two.run("uninstall", "-y", "-f", two.path / "link/first.yaml")
    assert "a" not in two.installed()
    assert "there is no file" in two.fails(2, "uninstall", "-y", "-f", two.first)


def test_a_stack_that_was_never_installed_as_one_is_resolved(site):
    site.recipe("a")
    site.recipe("b")
    site.run("install", "a")
    file = stack(site, "stack", "a", "b")
    assert site.installed("-f", file) == ["a"]
    assert "stays, for a direct request" in site.run("uninstall", "-y", "-f", file).stderr
    site.run("mark", "--dependency", "a")
    site.run("uninstall", "-y", "-f", file)
    assert site.installed() == []


def test_mark_says_what_gc_keeps_and_what_module_avail_shows(site):
    site.recipe("lib")
    site.recipe("a", depends=["lib"])
    site.run("install", "a")
    site.run("mark", "--asked", "lib")
    site.run("mark", "--dependency", "a")
    assert re.findall(r"^(\w+)/1.0", site.shell("module avail -t 2>&1"), re.M) == ["lib"]
    assert "warning" not in site.run("gc", "-y").stderr
    assert site.installed() == ["lib"]
    for words in ([], ["--asked", "--dependency"]):
        assert "either" in site.fails(2, "mark", *words, "lib")
    site.fails(1, "mark", "--asked", "a")


def test_mark_takes_nothing_from_a_stack(two):
    two.run("mark", "--asked", "a")
    assert f"{two.first} still wants a@" in two.run("mark", "--dependency", "a").stderr
    two.run("gc", "-y")
    assert wanters(two, "a") == [str(two.first)]


def test_an_uninstalled_request_does_not_come_back_with_a_dependency(two):
    two.run("install", "both")
    two.run("uninstall", "-y", "both")
    two.recipe("c", depends=["both"])
    two.run("install", "c")
    assert wanters(two, "both") == []


@pytest.mark.parametrize("words", [
    "uninstall --dependents lib", "uninstall -f first.yaml", "gc", "clean --downloads"])
def test_a_dry_run_tells_what_would_go_and_changes_nothing(two, words):
    two.package("bad", {"f": ""}, build=script("false"))
    two.fails(1, "install", "bad")
    before = snapshot(two.root)
    told = two.run(*words.split(), "--dry-run", "--json", cwd=two.path)
    assert "Would remove" in told.stderr and snapshot(two.root) == before
    done = two.run(*words.split(), "--json", stdin="y\n", cwd=two.path)
    assert told.stdout == done.stdout and json.loads(done.stdout)["removed"]


def test_nothing_goes_on_the_word_of_a_damaged_file(two):
    files = [two.root / "profiles.json", two.root / "generations/profiles.json"]
    for file in files:
        file.write_text(file.read_text().replace("roots", "r00ts"))
    for words in (["gc", "-y"], ["uninstall", "-y", "-f", two.first], ["verify"], ["outdated"]):
        assert str(files[0]) in two.fails(1, *words)
    assert str(files[0]) in two.run("find").stderr
    for file in files:
        file.unlink()
    two.run("gc", "-y", "--replaced")
    assert two.installed() == ["a", "b", "both", "lib", "own"]


def test_a_view_keeps_what_it_uses_for_as_long_as_it_is_there(site):
    site.recipe("lib", build=script('touch "$PREFIX/library"'))
    site.recipe("a", depends=["lib"])
    site.run("install", "a")
    site.run("view", site.path / "view", "a")
    site.run("mark", "--dependency", "a")
    site.run("gc", "-y")
    assert site.installed() == ["a", "lib"] and wanters(site, "a") == [str(site.path / "view")]
    assert "the view" in site.fails(1, "uninstall", "--dry-run", "a")
    site.shell(f"rm -r {site.path}/view")
    site.run("gc", "-y")
    assert site.installed() == [] and site.json("history")["generations"][0]["retired"]


def release(site, *versions):
    site.recipe("lib", versions=versions)
    site.recipe("a", depends=["lib"], build=script('touch "$PREFIX/a"'))


def versions_of_lib(site):
    return sorted(node["version"] for node in site.json("find", "lib")["nodes"])


@pytest.fixture(params=["request", "stack"])
def upgraded(site, request):
    release(site, "1.0")
    site.run("install", *(["a"] if request.param == "request" else ["-f", stack(site, "s", "a")]))
    site.old, site.wanters = found(site, "a")["a"]["hash"], wanters(site, "a")
    release(site, "1.0", "2.0")
    site.run("upgrade", "-y", "lib")
    return site


def test_what_was_replaced_stays_until_gc_is_told(upgraded):
    site = upgraded
    site.run("gc", "-y")
    new = site.json("location", "a")["hash"]
    assert found(site, f"/{site.old}")["a"]["replaced_by"] == new
    assert site.run("find").stdout.count("replaced by /") == 2
    assert "fits 2 installs" in site.fails(2, "uninstall", "-y", "a")
    site.run("gc", "-y", "--replaced")
    assert versions_of_lib(site) == ["2.0"] and wanters(site, "a") == site.wanters


def test_after_a_rollback_it_is_the_successor_that_goes(upgraded):
    upgraded.run("rollback", "-y")
    assert upgraded.json("location", "a")["hash"] == upgraded.old
    upgraded.run("gc", "-y", "--replaced")
    assert versions_of_lib(upgraded) == ["1.0"] and wanters(upgraded, "a") == upgraded.wanters


@pytest.mark.parametrize("words", ["mark --asked", "view view"])
def test_a_replaced_install_can_be_kept(upgraded, words):
    upgraded.run(*words.split(), f"/{upgraded.old}", cwd=upgraded.path)
    upgraded.run("gc", "-y", "--replaced")
    assert versions_of_lib(upgraded) == ["1.0", "2.0"]


def test_one_stacks_upgrade_takes_nothing_from_another(site):
    release(site, "1.0")
    files = [stack(site, name, "a") for name in ("first", "second")]
    for file in files:
        site.run("lock", "-f", file)
        site.run("install", "-f", file, "--locked")
    release(site, "1.0", "2.0")
    for file, left in zip(files, (["1.0", "2.0"], ["2.0"])):
        site.run("lock", "-f", file, "--update", "lib")
        site.run("install", "-f", file, "--locked")
        site.run("gc", "-y", "--replaced")
        assert versions_of_lib(site) == left


def test_a_killed_uninstall_of_a_stack_is_finished_by_the_next(two, trip):
    counter, saved = two.path / "counter", two.path / "saved"
    shutil.copytree(two.root, saved, symlinks=True)
    words = ["uninstall", "-y", "-f", two.first]
    for point in range(1, 999, 7):
        counter.write_bytes(bytes(8))
        plain = two.env
        two.env = {**plain, "LD_PRELOAD": trip, "TRIP_COUNTER": str(counter), "TRIP_WHOM": "top",
                   "TRIP_AT": str(point), "TRIP_SIGNAL": "9",
                   "ASAN_OPTIONS": plain["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}
        finished = two.run(*words, status=None).returncode == 0
        two.env = plain
        two.run(*words)
        assert two.installed() == ["b", "both", "lib", "tool"]
        assert wanters(two, "both") == [str(two.second)]
        if finished:
            break
        shutil.rmtree(two.root)
        shutil.copytree(saved, two.root, symlinks=True)
    assert finished and point > 20


def test_clean_takes_only_its_own_roots_builds_from_a_shared_stage(site):
    site.configure(stage="stage")
    site.recipe("bad", build=script("false"))
    for root in ("other", "root"):
        site.root = site.path / root
        site.fails(1, "install", "bad")
    assert len(list((site.path / "stage").glob("bad-*"))) == 2
    site.run("clean")
    assert len(list((site.path / "stage").glob("bad-*"))) == 1
