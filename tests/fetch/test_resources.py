"""Resources, sources that are not unpacked, and submodules."""

import io
import shutil
import subprocess
import tarfile

import pytest

from support import Site, script

COPY = script('cp -R . "$PREFIX/tree"')


def resource(site, name, data, server=None, **keys):
    entry = site.source(name, data, server)
    return {"url": entry["url"], "sha256": entry["sha256"], **keys}


def tree(site, *spec):
    top = site.prefix(*spec or ["p"]) / "tree"
    return {str(path.relative_to(top)): path.read_text() for path in top.rglob("*")
            if path.is_file() and ".git" not in str(path.relative_to(top))}


def with_link(name, target):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as tar:
        link = tarfile.TarInfo(f"top/{name}")
        link.type, link.linkname = tarfile.SYMTYPE, str(target)
        tar.addfile(link)
        tar.addfile(tarfile.TarInfo("top/real/file"))
    return out.getvalue()


def travel(site, *gone):
    """Another site, which has only the lock, the mirror and its recipes."""
    stack = site.path / "stack.yaml"
    stack.write_text("specs: [p]")
    site.run("lock", "-f", stack)
    site.run("mirror", "create", site.path / "mirror", "-f", stack, "--locked")
    for path in gone:
        shutil.rmtree(path)
    far = Site(site.path / "far")
    far.configure(repos=["../mirror/recipes"], mirrors=["../mirror"])
    far.run("--offline", "install", "-f", stack, "--locked")
    return far


def test_resources_are_placed_and_travel(site, server):
    site.package("p", {"lib/own": "1"}, server, build=COPY, variants={"x": {}}, resources=[
        resource(site, "net", {"net.c": "2"}, server, into="third/net-${version}"),
        resource(site, "more", {"lib/more": "3"}, server),
        resource(site, "tool", b"4", server, into="lib", unpack=False),
        resource(site, "x", {"x": "5"}, server, into="x", when="+x"),
    ])
    far = travel(site)
    assert tree(far) == {"lib/own": "1", "third/net-1.0/net.c": "2", "lib/more": "3",
                         "lib/tool-1.0.archive": "4"}
    assert "/x-1.0.archive" not in server.requests
    assert "lacks its resource" in far.fails(3, "--offline", "spec", "p+x")


def test_a_resource_of_one_archive_is_for_that_alone(site, server):
    lacking = site.source("repack", {"own": "1"}, server)
    del lacking["version"]
    lacking["resources"] = [resource(site, "part", {"part": "2"}, server, into="sub")]
    whole = site.source("p", {"own": "1", "sub/part": "2"}, server)
    site.recipe("p", build=COPY, versions=[{**whole, "alternates": [lacking]}])
    site.run("install", "p")
    assert "/part-1.0.archive" not in server.requests
    site.run("uninstall", "-y", "p")
    site.recipe("p", build=COPY, versions=[{"version": "1.0", "alternates": [lacking]}])
    assert tree(travel(site)) == {"own": "1", "sub/part": "2"}


def test_a_lock_finds_a_resource_by_the_recipes_url(site, server):
    site.recipe("p", build=COPY, resources=[resource(site, "r", {"r": "1"}, server, into="r")])
    stack = site.path / "stack.yaml"
    stack.write_text("specs: [p]")
    site.run("lock", "-f", stack)
    assert site.nodes("p")["p"]["source"] is None
    site.run("install", "-f", stack, "--locked")
    assert tree(site) == {"r/r": "1"}
    site.recipe("p", build=COPY, resources=[resource(site, "r", {"r": "2"}, server, into="r")])
    assert site.nodes("p")["p"]["status"] == "to-build"


def test_what_a_resource_holds_and_where_it_goes_count_in_the_hash(site):
    one, two = resource(site, "a", {"a": ""}), resource(site, "b", {"b": ""})
    forms = [[], [one], [two], [{**one, "into": "x"}], [{**one, "unpack": False}], [one, two]]
    seen = []
    for resources in [*forms, [{**one, "url": "https://example.org/a"}], [{**one, "when": "@2"}]]:
        site.recipe("p", resources=resources)
        seen.append(site.nodes("p")["p"]["hash"])
    assert len(set(seen)) == len(forms) and seen[-2:] == [seen[1], seen[0]]


def test_a_wrong_resource_stops_the_build(site):
    site.recipe("p", resources=[{**resource(site, "r", {"r": ""}, into="r"), "sha256": "0" * 64}])
    error = site.fails(1, "install", "p")
    assert "wrong checksum" in error and "goes into `r`" in error
    site.assert_absent("p")


def test_a_source_that_is_not_unpacked_keeps_its_name(site, server):
    entry = site.source("p", b'#!/bin/sh\necho ran > "$PREFIX/out"\n')
    url = server.url("/get%20it.run?x=1", (site.path / "p-1.0.archive").read_bytes())
    site.recipe("p", versions=[{**entry, "url": url, "unpack": False}],
                build=script("./get*it.run"))
    site.run("install", "p")
    assert (site.prefix("p") / "out").read_text() == "ran\n"


@pytest.mark.parametrize("keys, words", [
    ({"into": "../x"}, "outside the source folder"),
    ({"into": "a/../../x"}, "outside the source folder"),
    ({"into": "/x"}, "outside the source folder"),
    ({"unpack": False, "file": "../x"}, "needs a file's name"),
    ({"unpack": False, "url": "https://example.org/..%2Fx"}, "needs a file's name"),
    ({"file": "x"}, "goes with `unpack: false`"),
    ({"submodules": True}, "needs a `commit`"),
    ({"sha256": None}, "and its `sha256`"),
])
def test_a_faulty_resource_is_refused(site, keys, words):
    site.recipe("p", resources=[{**resource(site, "r", {"r": ""}), **keys}])
    assert words in site.fails(2, "spec", "p")


@pytest.mark.parametrize("into, name", [("out", "f"), ("out/deeper", "f"), (".", "out/f")])
def test_no_link_leads_a_resource_outside(site, into, name):
    outside = site.notes()
    site.package("p", with_link("out", outside), resources=[
        resource(site, "r", {name: "", "other": ""}, into=into)])
    assert "outside the source folder" in site.fails(1, "install", "p")
    assert list(outside.iterdir()) == []


def test_a_link_that_stays_inside_is_followed_and_one_to_a_file_is_replaced(site):
    kept = site.notes() / "kept"
    kept.write_text("kept")
    site.package("p", with_link("in", "real"), build=COPY, resources=[
        resource(site, "l", with_link("f", kept), into="in"),
        resource(site, "f", b"new", into="in", unpack=False, file="f")])
    site.run("install", "p")
    assert tree(site)["real/f"] == "new" and kept.read_text() == "kept"


def repository(site, name, **submodules):
    """It has one file. Each submodule is a URL and a commit. Returns its own commit."""
    path = site.path / "git" / name
    path.mkdir(parents=True)

    def git(*words):
        return subprocess.check_output(
            ["git", "-c", "user.name=t", "-c", "user.email=t@t", *words],
            cwd=path, env=site.env, text=True).strip()

    git("init", "-q", "-b", "main")
    (path / name).write_text(name)
    for folder, (url, _) in submodules.items():
        git("config", "-f", ".gitmodules", f"submodule.{folder}.path", f"deps/{folder}")
        git("config", "-f", ".gitmodules", f"submodule.{folder}.url", url)
    git("add", ".")
    for folder, (_, commit) in submodules.items():
        git("update-index", "--add", "--cacheinfo", f"160000,{commit},deps/{folder}")
    git("commit", "-qm", name)
    return git("rev-parse", "HEAD")


def test_submodules_are_fetched_at_any_depth_and_travel(site):
    inner = repository(site, "inner")
    middle = repository(site, "middle", b=("../inner", inner))
    repository(site, "top", a=((site.path / "git/middle").as_uri(), middle))
    version = {"version": "main", "git": str(site.path / "git/top"), "branch": "main"}
    site.recipe("p", build=COPY, versions=[version])
    without = site.nodes("p")["p"]["hash"]
    site.recipe("p", build=COPY, versions=[{**version, "submodules": True}], resources=[
        {"git": str(site.path / "git/inner"), "branch": "main", "into": "r", "when": "@main"}])
    assert site.nodes("p")["p"]["hash"] != without
    assert tree(travel(site, site.path / "git")) == {
        "top": "top", "deps/a/middle": "middle", "deps/a/deps/b/inner": "inner", "r/inner": "inner"}


@pytest.mark.parametrize("url, words", [("../gone", "submodule `deps/a`"), ("-x", "no address")])
def test_a_submodule_that_cannot_be_had_is_named(site, url, words):
    commit = repository(site, "top", a=(url, "1" * 40))
    site.recipe("p", versions=[
        {"version": "1", "git": str(site.path / "git/top"), "commit": commit, "submodules": True}])
    assert words in site.fails(1, "install", "p")


def test_a_working_tree_gets_the_resources_that_it_lacks(site):
    site.package("p", {"released": ""}, build=COPY, resources=[
        resource(site, "r", {"edited": "theirs", "other": "theirs"}, into="r")])
    (site.path / "work/r").mkdir(parents=True)
    (site.path / "work/r/edited").write_text("mine")
    site.run("install", "--source", f"p={site.path / 'work'}", "p")
    assert tree(site) == {"r/edited": "mine", "r/other": "theirs"}
    assert not (site.path / "work/r/other").exists()
