"""Stack files, locks and their differences."""

import json
import os
import shutil
import subprocess

import pytest

from support import TOP, script, write_program
from support.freeze import fix_host
from support.stacks import Stack


@pytest.fixture
def stack(site):
    return Stack(site)


def git(folder, *words):
    command = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    return subprocess.run([*command, *words], check=True, capture_output=True, text=True).stdout


def commit(folder, text):
    folder.mkdir(exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    (folder / "f").write_text(text)
    git(folder, "add", "f")
    git(folder, "commit", "-qm", text)
    return git(folder, "rev-parse", "HEAD").strip()


def test_roots_share_where_they_can_and_differ_where_they_must(site, stack):
    site.recipe("base", versions=["1", "2", "3"])
    site.recipe("mpi-one", versions=["4", "5"], depends=["base"])
    site.recipe("wants-old", depends=["base@:2"])
    site.recipe("wants-new", depends=["base@3"])
    stack.write("mpi-one@4", "mpi-one@5", "wants-old")
    assert stack.lock() == ["base@2", "mpi-one@4", "mpi-one@5", "wants-old@1.0"]
    stack.write("mpi-one@4", "mpi-one@5", "wants-old", "wants-new")
    assert stack.lock()[:2] == ["base@2", "base@3"]
    assert len(site.built("-f", stack.file, "--locked")) == 6
    assert site.built("-f", stack.file, "--locked") == []
    assert sorted(site.json("find")["roots"]) == sorted(n["hash"] for n in stack.read()["nodes"])
    dot = site.run("graph", "--dot", "-f", stack.file).stdout
    assert len({line.split()[0] for line in dot.splitlines() if "\\n" in line}) == 6


def test_a_matrix_multiplies_and_excludes(site, stack):
    for name in ("one", "two"):
        site.recipe(name, provides=["mpi"])
    site.recipe("app", depends=["mpi"], versions=["1.2", "2"], variants={"x": {"default": False}})
    stack.write({"matrix": [["app@1.2", "app@2"], ["^one", "^two"], ["+x", "~x"], ["%gcc"]],
                 "exclude": ["app@:1 ^two", "@2+x", "^three"]})
    assert "`^three` excludes nothing" in site.run("lock", "-f", stack.file).stderr
    lock = stack.read()
    nodes = {n["hash"]: n for n in lock["nodes"]}
    assert sorted((nodes[h]["version"], nodes[h]["variants"]["x"], nodes[h]["deps"][0]["name"])
                  for h in lock["specs"].values()) == [
        ("1.2", False, "one"), ("1.2", True, "one"), ("2", False, "one"), ("2", False, "two")]
    assert len(nodes) == 6


def test_an_exclusion_with_a_hash_drops_only_what_names_it(site, stack):
    site.recipe("app", versions=["1", "2"])
    site.recipe("other")
    stack.write("other", {"matrix": [["app@1", "app@2"]], "exclude": ["app/abcdefg"]})
    assert stack.lock() == ["app@1", "app@2", "other@1.0"]


def test_a_caret_speaks_of_its_own_root(site, stack):
    site.recipe("extra")
    site.recipe("a", depends=["extra"])
    site.recipe("b", variants={"x": {"default": False}}, depends=[{"spec": "extra", "when": "+x"}])
    stack.write("a", "b ^extra")
    stack.lock()
    assert stack.node("b")["variants"] == {"x": True}


def test_a_lock_is_the_same_bytes_in_any_root_whatever_is_installed(site, stack):
    site.package("dep", {"f": ""}, variants={"x": {"default": False}})
    site.recipe("a", depends=["dep"])
    site.recipe("b", depends=["dep"])
    stack.write("b", "a")
    stack.lock()
    first = stack.lock_file.read_bytes()
    assert str(site.path).encode() not in first and stack.node("dep")["source"]["sha256"]
    site.root = site.path / "other"
    site.run("install", "dep+x")
    stack.write("a", "b", "a")
    assert "unchanged" in site.run("lock", "-f", stack.file).stderr
    site.run("install", "-f", stack.file)
    stack.lock_file.unlink()
    stack.lock()
    assert stack.lock_file.read_bytes() == first


def test_locking_again_keeps_what_fits_and_updating_is_explicit(site, stack):
    def publish(*versions, x=False):
        site.recipe("dep", versions=versions)
        site.recipe("other", versions=versions)
        site.recipe("a", versions=versions, depends=["dep", "other"],
                    variants={"x": {"default": x}})
        site.recipe("new", versions=versions, depends=["dep"])

    publish("1")
    stack.write("a")
    stack.lock()
    publish("1", "2", x=True)
    stack.write("a", "new")
    assert stack.lock() == ["a@1", "dep@1", "new@2", "other@1"]
    assert stack.lock("--update", "dep") == ["a@1", "dep@2", "new@2", "other@1"]
    assert stack.node("a")["variants"] == {"x": False}
    assert stack.lock("--update", "all") == ["a@2", "dep@2", "new@2", "other@2"]
    stack.write("a", packages={"other": {"require": "@1"}})
    assert stack.lock() == ["a@2", "dep@2", "other@1"]
    assert "no `dpe` to update" in site.fails(2, "lock", "-f", stack.file, "--update", "dpe")


def test_a_variant_taken_out_of_a_spec_goes_back_to_its_default(site, stack):
    site.recipe("a", variants={"x": {"default": False}})
    stack.write("a+x")
    stack.lock()
    site.recipe("a", versions=["1.0", "2.0"], variants={"x": {"default": False}})
    stack.write("a")
    assert stack.lock() == ["a@1.0"] and stack.node("a")["variants"] == {"x": False}


def test_a_branch_stays_at_its_commit_until_it_is_updated(site, stack):
    first = commit(site.path / "git", "one")
    keys = {"versions": [{"version": "main", "git": (site.path / "git").as_uri(),
                          "branch": "main"}]}
    site.recipe("a", **keys)
    stack.write("a")
    stack.lock()
    second = commit(site.path / "git", "two")
    site.recipe("a", build=script('cp f "$PREFIX"'), **keys)
    stack.lock()
    assert stack.node("a")["source"]["commit"] == first
    site.run("install", "-f", stack.file, "--locked")
    assert (site.prefix("a") / "f").read_text() == "one"
    stack.lock("--update", "a")
    assert stack.node("a")["source"]["commit"] == second


DRIFTS = {
    "the recipe, patches or site `args` of dep@1.0": lambda s: s.site.write("dep", "new", "p"),
    "site `args` of a@1.0": lambda s: s.write("a", packages={"a": {"args": ["--more"]}}),
    "no longer lists a@1.0": lambda s: s.site.recipe("a", versions=["2"]),
    "another source for a@1.0": lambda s: s.site.package("a", {"f": "2"}, depends=["dep"]),
    "a@1.0 would get another hash": lambda s: s.site.recipe(
        "dep", versions=["1.0", "0.9"], build=DEP_BUILD,
        env={"dependents": [{"set": "X", "value": "1"}]}),
    "dep@1.0 has no recipe": lambda s: shutil.rmtree(s.site.repo / "dep"),
    "`dep` is in the stack, but not in the lock": lambda s: s.write("a", "dep"),
    "`a` is in the lock, but no longer": lambda s: s.write("dep"),
    "version 1.0 -> 0.9": lambda s: s.write("a", packages={"dep": {"require": "@0.9"}}),
    "has format 2": lambda s: s.lock_file.write_text('{"format": 2}'),
    "is damaged": lambda s: s.lock_file.write_text(json.dumps({**s.read(), "nodes": []})),
    "merge conflict": lambda s: s.lock_file.write_text("{\n<<<<<<< ours\n"),
    "there is no lock file": lambda s: s.lock_file.unlink(),
    "the lock is for plan9": lambda s: s.lock_file.write_text(json.dumps(
        {**s.read(), "nodes": [{**n, "os": "plan9"} for n in s.read()["nodes"]]})),
}
DEP_BUILD = {"system": "script", "steps": [{"script": "p"}]}


@pytest.mark.parametrize("message", DRIFTS)
def test_locked_refuses_and_says_what_drifted(site, stack, message):
    site.write("dep", 'touch "$PREFIX/file"', "p")
    site.recipe("dep", versions=["1.0", "0.9"], build=DEP_BUILD)
    site.package("a", {"f": "1"}, depends=["dep"])
    stack.write("a")
    stack.lock()
    site.run("install", "-f", stack.file, "--locked", "--dry-run")
    DRIFTS[message](stack)
    assert message in stack.refusal() and not site.root.exists()


def test_without_locked_a_stale_lock_is_followed_as_far_as_it_holds(site, stack):
    site.recipe("dep")
    site.recipe("a", depends=["dep"])
    stack.write("a")
    stack.lock()
    before = stack.lock_file.read_bytes()
    site.recipe("dep", versions=["1.0", "2.0"])
    site.recipe("a", depends=["dep"], build=script('touch "$PREFIX/other"'))
    assert "the lock is not followed for `a`" in site.run("install", "-f", stack.file).stderr
    assert site.installed("dep@1.0") == ["dep"] and stack.lock_file.read_bytes() == before


def test_another_build_tool_or_no_compiler_changes_no_locked_hash(site, stack):
    def host_has(version):
        write_program(site.path / "bin/tool", f"echo {version}")

    site.env["PATH"] = f"{site.path}/bin:{site.env['PATH']}"
    site.recipe("tool", versions=[], detect={
        "programs": ["tool"], "version": {"run": ["tool"], "match": "([0-9.]+)"}})
    site.recipe("a", depends=[{"spec": "tool", "type": "build"}])
    host_has("1.0")
    stack.write("a", "a ^tool@1")
    stack.lock()
    site.run("install", "-f", stack.file, "--locked")
    host_has("1.22")
    assert stack.lock() == ["a@1.0", "tool@1.0"]
    path, site.env["PATH"] = site.env["PATH"], str(site.path / "bin")
    assert stack.lock() == ["a@1.0", "tool@1.0"]
    assert site.built("-f", stack.file, "--locked") == []
    site.root = site.path / "empty"
    assert "this host has tool@1.22" in stack.refusal() and "compiler gcc" in stack.refusal()
    site.env["PATH"] = path
    stack.write("a")
    assert stack.lock("--update", "tool") == ["a@1.0", "tool@1.22"]


def test_locked_with_test_runs_the_suites_and_keeps_the_hashes(site, stack):
    site.recipe("harness", build=script('install -D /bin/true "$PREFIX/bin/harness"'))
    site.package("a", {"Makefile": "all:\ncheck:\n\tharness\ninstall:\n\ttouch $(PREFIX)/f\n"},
                 depends=[{"spec": "harness", "type": "test"}], build={"system": "make"})
    stack.write("a")
    assert stack.lock() == ["a@1.0"]
    assert site.built("-f", stack.file, "--locked", "--test") == ["a", "harness"]
    assert site.prefix("a").name.endswith(stack.node("a")["hash"])


def test_a_stacks_configuration_ranks_just_below_the_command_lines(site, stack):
    site.recipe("a", versions=["1", "2", "3"])
    site.root.mkdir()
    (site.root / "config.yaml").write_text("packages: {a: {prefer: '@1'}}")
    stack.write("a", packages={"a": {"prefer": "@2"}})
    assert site.nodes("-f", stack.file)["a"]["version"] == "2"
    site.configure(packages={"a": {"prefer": "@3"}})
    assert site.nodes("-f", stack.file)["a"]["version"] == "3"


@pytest.mark.parametrize("text, status, message", [
    ("specs: []", 2, "has no specs"),
    ("spec: [a]", 2, "did you mean `specs`"),
    ("specs:\n  - a@1.0:\n", 2, "quote"),
    ("specs: [+x]", 2, "does not start with a package"),
    ("specs: [{matrix: [[a], [b]]}]", 2, "joins the packages a and b"),
    ("specs: [{matrix: [[a], []]}]", 2, "from 1 to 2000"),
    ("specs: [{matrix: [[a]" + ", ['+x', '~x']" * 40 + "]}]", 2, "from 1 to 2000"),
    ("specs: [a, nothing]", 2, "nothing"),
    ("specs: [a, a@7]", 3, "a@7"),
])
def test_a_bad_stack_gets_a_clear_error_and_the_lock_stays(site, stack, text, status, message):
    site.recipe("a")
    stack.write("a")
    stack.lock()
    before = stack.lock_file.read_bytes()
    stack.file.write_text(text)
    assert message in site.fails(status, "lock", "-f", stack.file)
    assert stack.lock_file.read_bytes() == before


def test_diff_says_what_changes_and_what_is_rebuilt_for_it(site, stack):
    site.recipe("extra")
    site.recipe("same")
    site.recipe("dep", versions=["1", "2"], variants={"x": {"default": False}},
                depends=[{"spec": "extra", "when": "+x"}])
    site.recipe("a", depends=["dep", "same"])
    stack.write("a ^dep@1")
    stack.lock()
    old = shutil.copy(stack.lock_file, site.path / "old.lock")
    stack.write("a ^dep@2+x")
    stack.lock()
    lines = site.run("diff", old, stack.lock_file).stdout.splitlines()
    assert lines[0].startswith("add      extra@1.0") and lines[1:] == [
        "change   dep@2: version 1 -> 2, ~x -> +x", "rebuild  a@1.0, because of dep",
        "3 packages to build"]
    assert site.run("diff", "a ^dep@1", stack.lock_file).stdout.splitlines() == lines
    back = site.json("diff", stack.lock_file, old)["differences"]
    assert [(d["name"], d["kind"], d["build"]) for d in back] == [
        ("dep", "changed", True), ("a", "rebuilt", True), ("extra", "removed", False)]
    assert site.json("diff", old, old) == {"differences": []}


def test_a_stacks_mirror_is_all_that_an_air_gapped_site_needs(site, stack, server):
    commit(site.path / "git", "old\n")
    site.write("a", "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-old\n+patched\n", "fix.patch")
    site.package("dep", {"f": ""}, server)
    site.recipe("a", depends=["dep"], patches=["fix.patch"], build=script('cp f "$PREFIX"'),
                versions=[{"version": "main", "git": (site.path / "git").as_uri(),
                           "branch": "main"}])
    site.recipe("lost", versions=[{"version": "1", "sha256": "1" * 64, "url": server.url("/no")}])
    stack.write("a", "lost")
    stack.lock()
    error = site.fails(1, "mirror", "create", site.path / "m", "-f", stack.file, "--locked")
    assert "lost@1 could not be fetched" in error and "2 of 3" in error and "host's gcc@" in error
    stack.write("a")
    stack.lock()
    for gone in (site.repo, site.root, site.path / "git"):
        shutil.rmtree(gone)
    site.configure(repos=["m/recipes"], mirrors=["m"])
    site.run("--offline", "install", "-f", stack.file, "--locked")
    assert (site.prefix("a") / "f").read_text() == "patched\n"


def test_the_shipped_stack_shares_one_ucx_between_its_mpi_libraries(site, stack):
    site.configure(repos=["builtin"], packages={
        spec.split("@")[0]: {"externals": [{"spec": spec, "prefix": "/usr"}]}
        for spec in ("tcl@8.6", "tk@8.6", "graphviz@2.42", "swig@4.1")})
    shutil.copy(TOP / "stacks/fabric.yaml", stack.file)
    names = [label.split("@")[0] for label in stack.lock()]
    assert [names.count(name) for name in ("openmpi", "gloo", "ucx", "hwloc")] == [2, 2, 1, 1]
    site.run("install", "-f", stack.file, "--locked", "--dry-run")


def links(stack):
    """For each spec, its root and that root's first dependency."""
    lock = stack.read()
    nodes = {n["hash"]: n for n in lock["nodes"]}
    return {spec: (nodes[h], nodes[nodes[h]["deps"][0]["hash"]])
            for spec, h in lock["specs"].items()}


@pytest.mark.parametrize("order", [1, -1])
def test_each_toolchain_of_a_matrix_gets_its_own_dependencies(site, stack, order):
    site.configure(packages={"gcc": {"externals": [
        {"spec": f"gcc@{version}", "prefix": "/usr"} for version in (98, 99)]}})
    site.recipe("dep")
    for name in "ab":
        site.recipe(name, depends=["dep"])
    targets = ["", "target=x86_64_v2"] if os.uname().machine == "x86_64" else [""]
    stack.write({"matrix": [["a", "b"], ["%gcc@98", "%gcc@99"][::order], targets[::order]]})
    assert stack.lock().count("dep@1.0") == 2 * len(targets)
    for root, dep in links(stack).values():
        assert (root["compiler"], root["target"]) == (dep["compiler"], dep["target"])


@pytest.mark.parametrize("special", ["a+x", "a@1", "a cflags=-O3"])
def test_a_plain_spec_is_not_met_by_another_specs_root(site, stack, special):
    site.recipe("dep")
    site.recipe("a", versions=["1", "2"], depends=["dep"], variants={"x": {"default": False}})
    stack.write(special)
    stack.lock()
    stack.write(special, "a")
    for words in ([], ["--update", "all"], ["--update", "a", "--update", "dep"]):
        assert stack.lock(*words).count("dep@1.0") == 1
        assert links(stack)["a"][0]["hash"] == site.nodes("a")["a"]["hash"]


def test_a_setting_taken_off_a_dependency_leaves_the_lock(site, stack):
    site.recipe("dep", variants={"x": {"default": False}})
    site.recipe("between", depends=["dep"])
    site.recipe("a", depends=["between"])
    stack.write("a ^dep+x")
    stack.lock()
    stack.write("a")
    assert len(stack.lock()) == 3 and stack.node("dep")["variants"] == {"x": False}


KEYS = {"variants": {"x": {"default": False}, "v": {"values": ["p", "q"], "default": "p"}},
        "depends": [{"spec": "tool", "type": "build"}], "provides": ["mpi"]}


@pytest.mark.parametrize("recipe, packages", [
    ({"depends": [{"spec": "tool@1", "type": "build"}]}, {}),
    ({"requires": [{"any_of": ["+x"]}]}, {}),
    ({"variants": {**KEYS["variants"], "v": {"values": ["q"], "default": "q"}}}, {}),
    ({"provides": []}, {}),
    ({}, {"tool": {"require": "@1"}}),
    ({}, {"tool": {"buildable": False, "externals": [{"spec": "tool@3", "prefix": "/usr"}]}}),
])
def test_what_the_recipe_or_the_site_now_forbids_is_not_built(site, stack, recipe, packages):
    site.recipe("tool", versions=["1", "2"])
    site.recipe("a", **KEYS)
    stack.write("a")
    stack.lock()
    site.recipe("a", **{**KEYS, **recipe})
    stack.write("a", packages=packages)
    assert "cannot be installed as it is locked" in stack.refusal()
    stack.lock()
    site.run("install", "-f", stack.file, "--locked")
    site.configure(packages=packages)
    assert site.prefix("a").name.endswith(site.nodes("--fresh", "a")["a"]["hash"])


def test_a_lock_of_format_1_still_installs(site, stack):
    site.recipe("a", languages=[])
    fix_host(site)
    stack.write("a")
    known = "aooqg72mtai7tcaribuay7rqktssw2pk"
    stack.lock_file.write_text(json.dumps({"format": 1, "specs": {"a": known}, "nodes": [{
        "name": "a", "version": "1.0", "hash": known,
        "variants": {}, "flags": {}, "compiler": None, "target": "x86_64", "os": "debian12",
        "source": None, "provides": [], "deps": [],
        "recipe_digest": "plgvwr3hwedopqc2zgduhetpknhrzyea"}]}))
    assert site.built("-f", stack.file, "--locked") == ["a"]


def test_a_stacks_module_settings_are_not_lost_in_silence(site, stack):
    site.recipe("a", versions=["1", "2"], build=script('install -D /dev/null "$PREFIX/lib/f.so"'))
    stack.write("a@1", "a@2", modules={"ld_library_path": False})
    assert site.run("install", "-f", stack.file).stderr.endswith("module avail\n")
    assert "LD_LIBRARY_PATH" not in site.json("env", "a@1")
    assert "warning" not in site.run("module", "refresh", "-f", stack.file).stderr
    assert "warning" not in site.run("module", "refresh").stderr
    assert "LD_LIBRARY_PATH" not in site.json("env", "a@1")
    site.run("install", "a@1")
    site.run("uninstall", "-y", "-f", stack.file)
    site.run("module", "refresh")
    assert "LD_LIBRARY_PATH" in site.json("env", "a@1")
