"""Downloads, checksums, mirrors, archives and git."""

import io
import shutil
import tarfile
import zipfile

import pytest

from support import sha256, tarball
from support.sources import COPY, DATA, Upstream, cached, offer


def tree(site, *spec):
    top = site.prefix(*spec or ["a"]) / "tree"
    files = (p for p in top.rglob("*") if p.is_file() and ".git" not in p.parts)
    return {str(p.relative_to(top)): p.read_text() for p in files}


def test_a_wrong_checksum_leaves_nothing_installed_or_cached(site, server):
    offer(site, server.url("/a.tgz", DATA), "0" * 64)
    error = site.fails(1, "install", "a")
    assert "wrong checksum" in error and sha256(DATA) in error and "0" * 64 in error
    site.assert_absent("a")
    assert cached(site) == [] and list(site.root.glob("stage/*")) == []


def test_urls_are_tried_in_order_past_every_kind_of_failure(site, server):
    login = server.url("/login", b"<!DOCTYPE html><html>log in</html>")
    bad = [
        server.url("/missing"),
        server.url("/moved", lambda h: h.answer(302, Location=login)),
        server.url("/loop", lambda h: h.answer(302, Location="/loop")),
        server.url("/cut", lambda h: h.answer(200, DATA[:20], Content_Length=len(DATA))),
        (site.path / "absent").as_uri(),
    ]
    offer(site, bad)
    error = site.fails(1, "fetch", "a")
    assert "404" in error and "look like an HTML page" in error
    assert f"redirected to {login}" in error and "no such file" in error
    labelled = server.url("/a-1.0", lambda h: h.answer(200, DATA, Content_Encoding="gzip"))
    offer(site, bad + [labelled.replace("1.0", "${version}")])
    site.run("install", "a")
    assert tree(site) == {"hello": "one"}


def test_a_password_in_a_url_is_not_shown(site, server):
    site.configure(mirrors=[server.url("/m").replace("://", "://me:secret@")])
    offer(site, server.url("/missing"))
    assert "secret" not in site.fails(1, "fetch", "a")


def test_the_cache_is_used_and_mended(site, server):
    offer(site, server.url("/a.tgz", DATA))
    site.run("fetch", "a")
    site.run("fetch", "a")
    assert len(server.requests) == 1
    (site.root / "downloads" / sha256(DATA)).write_text("damaged")
    site.run("install", "a")
    assert len(server.requests) == 2 and tree(site) == {"hello": "one"}


def test_a_version_with_no_checksum_is_never_downloaded(site, server):
    site.recipe("a", url=server.url("/a.tgz", DATA))
    assert "no sha256" in site.fails(2, "install", "a")
    assert server.requests == []


def test_a_mirror_holds_dependencies_and_serves_offline_or_over_http(site, server):
    site.package("b", {"x": "b"}, server)
    site.package("a", {"x": "a"}, server, depends=["b"])
    mirror = site.path / "mirror"
    site.run("mirror", "create", mirror, "a")
    shutil.rmtree(site.root)
    server.routes = {f"/m/{p.name}": p.read_bytes() for p in mirror.iterdir()}
    server.requests.clear()
    site.configure(mirrors=[server.url("/m"), "mirror"])
    assert site.built("--offline", "a") == ["a", "b"] and server.requests == []
    shutil.rmtree(site.root)
    site.configure(mirrors=[server.url("/m/")])
    assert site.built("a") == ["a", "b"]
    assert [path[:3] for path in server.requests] == ["/m/", "/m/"]


def test_a_bad_mirror_is_passed_over(site, server):
    (site.path / "mirror").mkdir()
    (site.path / "mirror" / sha256(DATA)).write_text("damaged")
    site.configure(mirrors=["mirror"])
    offer(site, server.url("/a.tgz", DATA))
    assert "wrong checksum" in site.fails(1, "--offline", "install", "a")
    assert site.built("a") == ["a"]


def test_offline_takes_only_what_is_at_hand_and_an_alternate_brings_its_own_steps(site, server):
    old, new = (site.source("a", {"hello": v}, server, v) for v in ("1.0", "2.0"))
    repacked = tarball({"renamed": "1.0"})
    move = {"move": "renamed", "to": "hello"}
    old["alternates"] = [{"sha256": sha256(repacked), "prepare": [move], "depends": ["b"]}]
    site.recipe("a", versions=[old, new], build=COPY)
    site.recipe("b")
    assert "no source of a is at hand" in site.fails(3, "--offline", "spec", "a")
    upstream = site.nodes("a@1.0")
    (site.path / "repacked").write_bytes(repacked)
    site.run("mirror", "add", site.path / "mirror", site.path / "repacked")
    site.configure(mirrors=[(site.path / "mirror").as_uri()])
    assert site.nodes("a")["a"]["version"] == "2.0"
    nodes = site.nodes("--offline", "a")
    assert nodes["a"]["source"]["sha256"] == sha256(repacked)
    assert nodes["a"]["hash"] != upstream["a"]["hash"] and "b" not in upstream
    assert site.built("--offline", "a") == ["a", "b"]
    assert tree(site) == {"hello": "1.0"} and server.requests == []


def test_a_version_that_cannot_be_had_ranks_last(site, server):
    lost = {"version": "2.0", "alternates": [{"sha256": "1" * 64}]}
    site.recipe("a", versions=[lost, site.source("a", DATA, server)])
    assert site.nodes("a")["a"]["version"] == "1.0"
    assert "gives no URL" in site.fails(1, "install", "a@2.0")


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return out.getvalue()


FILES = {"café": "1", "sub/b": "2"}


@pytest.mark.parametrize("data", [
    tarball(FILES, "other-name/", "w:xz"),
    tarball(FILES, "", "w:bz2"),
    tarball(FILES, "./top/", "w"),
    tarball({"top/café": "1", "top/sub/b": "2", "._top": "x"}, ""),
    zipped({"top/café": "1", "top/sub/b": "2", "__MACOSX/._top": "x"}),
    tarball(FILES, "a-1.0/"),
    tarball(FILES, "./"),
    tarball({"./.DS_Store": "x", "./top/café": "1", "./top/sub/b": "2"}, ""),
    zipped(FILES),
], ids=["xz", "no-top", "dot", "hidden", "zip", "usual", "dot-no-top", "dot-hidden", "zip-no-top"])
def test_archives_are_known_by_content_and_give_the_same_tree(site, data):
    site.package("a", data, build=COPY)
    site.run("install", "a")
    assert tree(site) == FILES


def tar_of(entries):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as tar:
        for name, entry_type, target in entries:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = entry_type, target
            info.size = 3 * (entry_type == tarfile.REGTYPE)
            tar.addfile(info, io.BytesIO(b"new"))
    return out.getvalue()


def test_an_entry_replaces_a_link_and_does_not_follow_it(site):
    outside = site.path / "outside"
    outside.mkdir(0o750)
    (outside / "precious").write_text("kept")
    site.package("a", tar_of([
        ("file", tarfile.SYMTYPE, f"{outside}/precious"), ("file", tarfile.REGTYPE, ""),
        ("dir", tarfile.SYMTYPE, str(outside)), ("dir", tarfile.DIRTYPE, ""),
        ("dir/precious", tarfile.REGTYPE, ""),
    ]), build=COPY)
    site.run("install", "a")
    assert tree(site) == {"file": "new", "dir/precious": "new"}
    assert (outside / "precious").read_text() == "kept" and outside.stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize("kind", [
    "dotdot", "absolute", "symlink", "hardlink", "hardlink-by-symlink", "fifo", "zip"])
def test_an_archive_cannot_write_outside_its_stage(site, kind):
    outside = site.path / "outside"
    outside.mkdir()
    (outside / "precious").write_text("kept")
    entries = {
        "dotdot": [("../../../../outside/new", tarfile.REGTYPE, "")],
        "absolute": [(f"{outside}/new", tarfile.REGTYPE, "")],
        "symlink": [("out", tarfile.SYMTYPE, str(outside)), ("out/new", tarfile.REGTYPE, "")],
        "hardlink": [("link", tarfile.LNKTYPE, f"{outside}/precious")],
        "hardlink-by-symlink": [("out", tarfile.SYMTYPE, str(outside)),
                                ("link", tarfile.LNKTYPE, "out/precious")],
        "fifo": [("pipe", tarfile.FIFOTYPE, "")],
    }.get(kind)
    site.package("a", tar_of(entries) if entries else zipped({"../../../../outside/new": ""}))
    assert "cannot unpack" in site.fails(1, "install", "a")
    assert [(p.name, p.stat().st_nlink) for p in outside.iterdir()] == [("precious", 1)]


def test_a_web_page_with_the_right_checksum_is_no_archive(site):
    site.package("a", b"<html>hello</html>\n")
    assert "tar or zip" in site.fails(1, "install", "a")


def test_git_commits_tags_and_branches_are_pinned_and_mirrored(site):
    upstream = Upstream(site.path / "upstream")
    commits = [upstream.commit("one"), upstream.commit("two")]
    upstream.git("tag", "-am", "release", "v2")
    commits.append(upstream.commit("three"))
    site.recipe("a", git=upstream.path.as_uri(), build=COPY, versions=[
        {"version": "1", "commit": commits[0]},
        {"version": "2", "tag": "v${version}"},
        {"version": "main", "branch": "main"},
    ])
    specs = ["a@1", "a@2", "a@main"]
    assert [site.nodes(spec)["a"]["source"]["commit"] for spec in specs] == commits
    assert site.nodes("a")["a"]["version"] == "2"
    before = site.nodes("a@main")["a"]["hash"]
    upstream.commit("four")
    assert site.nodes("a@main")["a"]["hash"] != before
    for spec in specs:
        site.run("mirror", "create", site.path / "mirror", spec)
    shutil.rmtree(upstream.path)
    shutil.rmtree(site.root)
    site.configure(mirrors=["mirror"])
    for spec, text in zip(specs, ["one", "two", "four"]):
        site.run("--offline", "install", spec)
        assert tree(site, spec) == {"hello": text}


def test_a_git_source_that_is_wrong_is_refused(site):
    upstream = Upstream(site.path / "upstream")
    commit = upstream.commit("one")
    site.recipe("a", git=upstream.path.as_uri(), versions=[
        {"version": "1", "commit": commit},
        {"version": "2", "commit": "1" * 40},
        {"version": "3", "tag": "gone"},
    ])
    site.run("mirror", "create", site.path / "mirror", "a@1")
    (site.path / f"mirror/git-{commit}.pack").rename(site.path / f"mirror/git-{'1' * 40}.pack")
    site.configure(mirrors=["mirror"])
    assert "has no commit" in site.fails(1, "install", "a@2")
    assert "has no refs/tags/gone" in site.fails(1, "install", "a@3")
    site.assert_absent("a")


def test_a_version_without_a_source_among_others_is_not_built_from_nothing(site):
    site.recipe("a", versions=["2.0", site.source("a", DATA)])
    assert site.nodes("a")["a"]["version"] == "1.0"
    assert "gives no source for a@2.0" in site.fails(2, "install", "a@2.0")
    site.recipe("a", versions=[{"version": "2.0", "source": "none"}, site.source("a", DATA)])
    assert site.built("--offline", "a@2.0") == ["a"]
