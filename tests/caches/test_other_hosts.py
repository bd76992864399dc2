"""Caches and mirrors for a host whose externals are not ours."""

import json
import shutil

import pytest

from support import write_program
from support.caches import Cache
from support.stacks import Stack


def put_copy(site, version, *files):
    shutil.rmtree(site.path / "vendor", ignore_errors=True)
    write_program(site.path / "vendor/other", "")
    if version:
        (site.path / "vendor/version").write_text(version)
    for name in files:
        write_program(site.path / "vendor" / name, "")


@pytest.mark.parametrize("locked", [False, True])
@pytest.mark.parametrize("kind, version, files, said", [
    ("link", "2.0", ["vendor.h", "fast"], None),
    ("link", "2.0", [], None),  # it has nothing to build with, and needs none
    ("run", "2.1", ["vendor.h", "fast"], None),
    ("run", "1.0", ["vendor.h", "fast"], "this host has vendor@1.0"),
    ("link", "2.1", ["vendor.h", "fast"], "this host has vendor@2.1"),
    ("link", "2.0", ["vendor.h"], "vendor@2.0~fast"),
    ("link", "1.0", [], "this host has vendor@1.0"),
    ("link", None, [], "none is found"),
])
def test_a_restore_needs_the_externals_of_the_build(site, locked, kind, version, files, said):
    cache, stack = Cache(site), Stack(site)
    site.recipe("vendor", versions=[], variants={"fast": {"default": False}}, detect={
        "prefixes": [str(site.path / "vendor")], "files": ["vendor.h"],
        "version": {"file": "version", "match": "[0-9.]+"},
        "variants": [{"spec": "+fast", "file": "fast"}]})
    site.recipe("lib", depends=[{"spec": "vendor@2:", "type": kind}])
    site.recipe("app", depends=["lib"])
    put_copy(site, "2.0", "vendor.h", "fast")
    stack.write("app")
    stack.lock()
    cache.push("app")
    cache.deploy()
    put_copy(site, version, *files)
    done = site.run("install", "--cache-only", status=None,
                    *(["-f", stack.file, "--locked"] if locked else ["app"]))
    assert site.installed() == ([] if said else ["app", "lib"]), done.stderr
    assert bool(done.returncode) == bool(said)
    assert not said or ("vendor@2.0" if locked else said) in done.stderr


@pytest.mark.parametrize("request_", ["app", "app ^tool@1.5", "stack"])
def test_a_mirror_has_what_a_host_without_our_externals_builds(site, request_):
    site.package("base", {"a": "base"})
    site.recipe("tool", depends=["base"], detect={
        "programs": ["tool"], "version": {"run": ["tool"], "match": "[0-9.]+"}},
        versions=[site.source("tool", {"a": version}, version=version) for version in "12"])
    site.recipe("driver", versions=[])
    site.package("app", {"a": "app"}, depends=["tool@:1" if "^" not in request_ else "tool",
                                               "driver"])
    packages = {"driver": {"externals": [{"spec": "driver@1", "prefix": "/usr"}]}}
    site.configure(packages=packages)
    write_program(site.path / "host/bin/tool", "echo 1.5")
    stack, far, mirror = Stack(site), dict(site.env), site.path / "mirror"
    site.env["PATH"] += f":{site.path}/host/bin"
    stack.write("app")
    assert stack.lock() == ["app@1.0", "driver@1", "tool@1.5"]
    words = ["-f", stack.file, "--locked"] if request_ == "stack" else [request_]
    said = site.run("mirror", "create", mirror, *words).stderr
    assert "3 of 3 sources" in said and "Left out the host's driver@1 and gcc@" in said
    for archive in site.path.glob("*.archive"):
        archive.unlink()
    site.env, site.root = far, site.path / "far"
    site.configure(packages=packages, mirrors=["mirror"],
                   repos=["mirror/recipes" if request_ == "stack" else "repo"])
    assert site.built("--offline", "app") == ["app", "base", "tool"]


@pytest.mark.parametrize("needed", ["tool", {"spec": "tool", "when": "+extra"}])
def test_a_mirror_says_which_external_cannot_be_built(site, needed):
    site.recipe("absent", versions=[])
    site.package("tool", {"a": "tool"}, depends=["absent"])
    site.package("app", {"a": "app"}, depends=[needed], variants={"extra": {"default": True}})
    site.configure(packages={"tool": {"externals": [{"spec": "tool@1", "prefix": "/usr"}]}})
    said = site.run("mirror", "create", site.path / "mirror", "app").stderr
    assert "a host that lacks tool will not be able to build it" in said


def test_a_mirror_is_made_without_a_stand_in_that_cannot_be_fetched(site):
    site.package("tool", {"a": "tool"})
    site.package("app", {"a": "app"}, depends=["tool"])
    site.configure(packages={"tool": {"externals": [{"spec": "tool@1", "prefix": "/usr"}]}})
    (site.path / "tool-1.0.archive").unlink()
    done = site.run("mirror", "create", "--json", site.path / "mirror", "app")
    assert "warning: the mirror lacks tool@1.0" in done.stderr and "error" not in done.stderr
    assert [source["name"] for source in json.loads(done.stdout)["sources"]] == ["app"]
