"""Advisories: what they affect, what the resolver makes of them, and `outdated`."""

import json
import shutil

import pytest

from support import LIBRARY, USER, script, tarball, write_program

FIX = "--- a/flaw\n+++ b/flaw\n@@ -1 +1 @@\n-open\n+shut\n"
FLAWED = tarball({"flaw": "open\n"})
COPY = script('cp flaw "$PREFIX"')


def advisory(when="@1.0", **more):
    return [{"id": "CVE-2020-0001", "when": when, "summary": "It is open", **more}]


def lib(site, **keys):
    site.write("lib", FIX, "fix.patch")
    site.package("lib", FLAWED, **{"build": COPY, "advisories": advisory(), **keys})


def fix(file="fix.patch"):
    return {"file": file, "fixes": "CVE-2020-0001"}


def reasons(site, *specs):
    return {each["name"]: [reason["kind"] for reason in each["reasons"]]
            for each in site.json("outdated", *specs)["installs"]}


def check(site):
    return site.run("outdated", "--check", status=None).returncode


def test_an_advisory_reaches_what_needs_the_install_at_run_time_and_no_further(site):
    lib(site, advisories=[])
    site.recipe("mid", depends=["lib"])
    site.recipe("app", depends=[{"spec": "mid", "type": "run"}])
    site.recipe("made", depends=[{"spec": "lib", "type": "build"}])
    site.run("install", "app", "made")
    assert (reasons(site), check(site)) == ({}, 0)
    lib(site, advisories=advisory(url="https://example.org/1"))
    assert reasons(site) == {"lib": ["advisory"], "mid": ["dependency"], "app": ["dependency"]}
    [entry] = site.json("outdated", "lib")["installs"]
    assert entry["version"] == "1.0" and entry["hash"] == site.nodes("lib")["lib"]["hash"]
    assert entry["reasons"][0]["id"] == "CVE-2020-0001"
    assert entry["reasons"][0]["url"] == "https://example.org/1"
    assert "lib@1.0" in site.run("outdated", "app").stdout
    assert check(site) == 1
    site.run("outdated", "--check", "made")
    assert "did you mean `lib`" in site.fails(2, "outdated", "lbi")


def test_a_fix_counts_only_for_what_was_built_with_it(site):
    lib(site)
    assert "CVE-2020-0001" in site.run("install", "lib").stderr
    lib(site, patches=[fix()])
    assert reasons(site) == {"lib": ["advisory", "recipe"]}
    flawed = "lib/" + site.json("location", "lib")["hash"]
    assert ("built without fix.patch, which `hpcpkg upgrade lib@1.0` applies"
            in site.run("install", flawed).stderr)
    result = site.run("install", "--json", "lib")
    assert "CVE" not in result.stderr
    fixed = "/" + json.loads(result.stdout)["roots"][0]
    assert reasons(site, fixed) == {}
    # The recipe moves on, and the install's own copy has to speak for it.
    lib(site, build=script('cp flaw "$PREFIX/other"'))
    assert reasons(site, fixed) == {"lib": ["recipe"]}
    site.recipe("user", depends=["lib"])
    assert "/" + site.nodes("user")["lib"]["hash"] == fixed
    site.write("lib", FIX.replace("shut", "locked").replace("open", "shut"), "more.patch")
    lib(site, patches=[fix(), fix("more.patch")])
    assert reasons(site, fixed) == {"lib": ["advisory", "recipe"]}


def test_a_patch_may_be_said_to_fix_an_advisory_after_the_build(site):
    lib(site, patches=["fix.patch"])
    site.run("install", "lib")
    assert check(site) == 1
    site.write("lib", FIX, "renamed.patch")
    lib(site, patches=[fix("renamed.patch")], build=script('cp flaw "$PREFIX/other"'))
    assert reasons(site) == {"lib": ["recipe"]}


def test_a_cached_binary_from_before_the_fix_is_affected(site):
    lib(site)
    [cached] = site.json("install", "lib")["roots"]
    site.run("cache", "keygen", site.path / "key")
    site.run("cache", "push", "--key", site.path / "key", site.path / "cache", "lib")
    shutil.rmtree(site.root)
    site.configure(caches=[{"url": "cache", "key": "key.pub"}])
    lib(site, patches=[fix()])
    result = site.run("spec", f"lib/{cached}")
    assert "cached" in result.stdout and "CVE-2020-0001" in result.stderr
    assert site.nodes("lib")["lib"]["status"] == "to-build"


@pytest.mark.parametrize("keys, spec, version, warned", [
    ({}, "lib", "2.0", False),
    ({}, "lib@3", "3.0", True),
    ({}, "needs3", "3.0", True),
    ({"patches": [{**fix(), "when": "@3"}]}, "lib", "3.0", False),
    ({"advisories": advisory("@1:")}, "lib", "3.0", True),
    ({"advisories": advisory("@3"),
      "versions": ["main", "3.0", "4.0rc1", {"version": "1.0", "deprecated": True}]},
     "lib", "3.0", True),
    ({"versions": ["4.0", {"version": "3.0", "preferred": True}]}, "lib", "4.0", False),
    ({"advisories": advisory("@3+x")}, "lib", "3.0", False),
    ({"advisories": advisory("@3+x")}, "lib+x", "2.0", False),
    ({"advisories": advisory("~x")}, "lib", "3.0", True),
])
def test_a_fresh_resolve_avoids_an_affected_version(site, keys, spec, version, warned):
    site.write("lib", FIX, "fix.patch")
    site.recipe("lib", **{"versions": ["3.0", "2.0", "1.0"], "advisories": advisory("@3"),
                          "variants": {"x": {"default": False}}, **keys})
    site.recipe("needs3", versions=["2", "1"], depends=[{"spec": "lib@3", "when": "@2"}])
    node = site.nodes(spec)["lib"]
    assert (node["version"], node["variants"]["x"]) == (version, "+x" in spec)
    assert ("CVE-2020-0001" in site.run("spec", spec).stderr) == warned


def test_why_names_the_advisory_and_a_lock_is_a_pin(site):
    site.recipe("lib", versions=["2.0", "1.0"])
    stack = site.path / "stack.yaml"
    stack.write_text("specs: [lib]")
    site.run("lock", "-f", stack)
    site.recipe("lib", versions=["2.0", "1.0"], advisories=advisory("@2"))
    assert "lib@2 is affected by CVE-2020-0001" in site.run("why", "lib", "lib").stdout
    assert "CVE-2020-0001" in site.run("lock", "-f", stack).stderr
    assert "CVE-2020-0001" in site.run("spec", "-f", stack, "--locked").stderr
    assert "2.0 -> 1.0" in site.run("lock", "-f", stack, "--update", "lib").stdout


def test_reasons_that_are_no_emergency(site):
    for name in ("newer", "old", "changed", "gone", "preferred"):
        site.recipe(name)
        site.run("install", name)
    site.recipe("newer", versions=["main", "3.0rc1", "2.0", "1.0"])
    site.recipe("old", versions=[{"version": "1.0", "deprecated": True}])
    site.recipe("changed", build=script('touch "$PREFIX/other"'))
    site.recipe("preferred", versions=["2.0", {"version": "1.0", "preferred": True}])
    shutil.rmtree(site.repo / "gone")
    assert reasons(site) == {
        "newer": ["newer"], "old": ["deprecated"], "changed": ["recipe"], "gone": ["recipe"]}
    assert site.json("outdated", "newer")["installs"][0]["reasons"][0]["version"] == "2.0"
    assert check(site) == 0


def test_an_external_that_changes_fails_the_check_only_once_the_install_cannot_load(site):
    vendor = site.path / "vendor"
    (vendor / "lib").mkdir(parents=True)
    site.shell("CC=cc; " + LIBRARY.format("libf.so", vendor / "lib"))

    def declare(version):
        external = {"spec": f"f@{version}", "prefix": str(vendor)}
        site.configure(packages={"f": {"externals": [external]}})

    declare("1")
    site.recipe("f", advisories=advisory("@0"))
    site.recipe("mid", depends=["f"], build=script(USER.format('"$PREFIX/mid"', "$LDFLAGS -lf")))
    site.recipe("app", depends=["mid"])
    site.run("install", "app")
    assert reasons(site) == {}
    site.recipe("f", advisories=advisory("@1"))
    assert reasons(site) == {"mid": ["dependency"], "app": ["dependency"]}
    assert "the host's f@1 is affected" in site.run("spec", "app").stderr
    site.recipe("f")
    declare("2")
    assert (reasons(site), check(site)) == ({"mid": ["host"]}, 0)
    (vendor / "lib/libf.so").unlink()
    assert (reasons(site), check(site)) == ({"mid": ["host"], "app": ["dependency"]}, 1)
    shutil.rmtree(vendor)
    assert (reasons(site), check(site)) == ({"mid": ["host"], "app": ["dependency"]}, 1)


def test_a_compiler_that_changes_or_goes(site):
    program = site.path / "own/bin/gcc"

    def compiler(version):
        write_program(
            program, f'case $1 in -dump*version) echo {version};; *) exec /usr/bin/gcc "$@";; esac')

    compiler("91.0.0")
    site.env["PATH"] = f"{program.parent}:{site.env['PATH']}"
    site.recipe("app", languages=["c"])
    site.run("install", "app%gcc@91")
    assert reasons(site) == {}
    compiler("92.0.0")
    assert "gcc@92.0.0" in site.run("outdated").stdout
    program.unlink()
    assert reasons(site) == {"app": ["host"]}
    assert "is gone" in site.run("outdated").stdout


def test_a_dependency_that_was_removed_by_hand(site):
    site.recipe("lib")
    site.recipe("app", depends=["lib"])
    site.run("install", "app")
    shutil.rmtree(site.prefix("lib"))
    assert (reasons(site), check(site)) == ({"app": ["dependency"]}, 1)


def test_a_recipe_that_does_not_load_never_passes_for_one_without_advisories(site):
    site.recipe("lib")
    site.recipe("other", advisories=advisory())
    site.run("install", "lib", "other")
    site.write("lib", "advisories: [")
    result = site.run("outdated", "--json", status=2)
    assert "lib/recipe.yaml" in result.stderr
    assert [each["name"] for each in json.loads(result.stdout)["installs"]] == ["other"]


@pytest.mark.parametrize("copy, affected, spared", [
    ("slurm@22.05.8", ["2023-41914", "2023-49938", "2026-65107"], ["2023-49935"]),
    ("slurm@22.05.11", ["2025-43904"], ["2023-41914", "2023-49936"]),
    ("slurm@23.11.0", ["2023-49935"], ["2023-49938", "2023-41914"]),
    ("slurm@24.11.5", ["2026-65165"], ["2025-43904", "2024-48936"]),
    ("slurm@25.05.9", [], [""]),
    ("slurm@26.05.3", ["2026-65139"], ["2025"]),
    ("munge@0.5.17", ["2026-25506"], []),
    ("munge@0.5.18", [], [""]),
    ("libevent@2.1.12", ["2026-63379", "2026-63388"], []),
    ("libevent@2.1.13", [], [""]),
    ("hdf5@1.14.5", ["2025-2153", "2026-19025"], []),
])
def test_the_shipped_advisories_end_at_the_fixed_releases(site, copy, affected, spared):
    name = copy.split("@")[0]
    site.configure(repos=["builtin"], packages={
        name: {"detect": False, "externals": [{"spec": copy, "prefix": "/usr"}]}})
    warnings = site.run("spec", copy).stderr
    assert [each for each in affected + spared if f"CVE-{each}" in warnings] == affected
