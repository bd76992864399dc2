"""A git source builds as it would in a plain clone."""

import os
import shutil
import subprocess

import pytest

from support import script
from support.hardship import refusal
from support.sources import COPY, Upstream

QUESTIONS = [
    "describe", "describe --tags", "describe --tags --long --dirty --always", "rev-parse HEAD",
    "rev-parse --abbrev-ref HEAD", "rev-parse --is-shallow-repository", "rev-list --count HEAD",
    "log --format=%H", "log -1 --format=%H -- old", "diff HEAD~1", "status --porcelain",
    "remote get-url origin", "tag --merged",
]
ASK = "; ".join(f"git {question}" for question in QUESTIONS)


@pytest.fixture
def upstream(site):
    return Upstream(site.path / "upstream")


def offer(site, upstream, build=COPY, **version):
    versions = [{"version": "1", **version}]
    site.recipe("a", git=upstream.path.as_uri(), build=build, versions=versions)


def clone(site, upstream, revision):
    subprocess.run(["sh", "-ec", f"git clone -q {upstream.path.as_uri()} clone; cd clone; "
                    f"git checkout -q {revision}"], cwd=site.path, env=site.env, check=True)
    return site.path / "clone"


def files(top):
    paths = (p for p in top.rglob("*") if ".git" not in p.relative_to(top).parts)
    return {str(p.relative_to(top)): os.readlink(p) if p.is_symlink() else
            (p.stat().st_mode & 0o100, p.is_file() and p.read_bytes()) for p in paths}


def answer(site, question):
    return subprocess.check_output(["sh", "-ec", question], cwd=site.prefix("a") / "tree",
                                   env=site.env, text=True)


@pytest.mark.parametrize("kind", ["commit", "tag", "branch"])
def test_git_answers_a_build_as_it_does_in_a_clone_even_from_a_mirror(site, upstream, kind):
    (upstream.path / "old").write_text("never changed")
    upstream.commit("one")
    upstream.git("tag", "-am", "release", "v1.0")
    upstream.commit("two")
    upstream.git("tag", "light")
    commit = upstream.commit("three")
    upstream.git("tag", "-am", "release", "v1.1")
    upstream.commit("four")
    name = {"commit": commit, "tag": "v1.1", "branch": "main"}[kind]
    expected = subprocess.check_output(["sh", "-ec", ASK], cwd=clone(site, upstream, name),
                                       env=site.env, text=True)
    offer(site, upstream, script(f'({ASK}) > "$PREFIX/answers"'), **{kind: name})
    site.run("mirror", "create", site.path / "mirror", "a")
    shutil.rmtree(upstream.path)
    shutil.rmtree(site.root)
    site.configure(mirrors=["mirror"])
    site.run("--offline", "install", "a")
    assert (site.prefix("a") / "answers").read_text() == expected


def test_the_files_are_a_clones_whatever_the_users_configuration(site, upstream):
    for name, text in {
        ".gitattributes": "ignored export-ignore\nsubst export-subst\n*.bat eol=crlf\n"
                          "*.txt text\nid ident\nfiltered filter=mine\n",
        "ignored": "kept\n", "subst": "$Format:%H$\n", "run.bat": "a\nb\n", "a.txt": "a\nb\n",
        "id": "$Id$\n", "filtered": "plain\n", "tool": "#!/bin/sh\n",
    }.items():
        (upstream.path / name).write_text(text)
    (upstream.path / "tool").chmod(0o755)
    (upstream.path / "link").symlink_to("tool")
    commit = upstream.commit("one\n")
    expected = files(clone(site, upstream, commit))
    assert expected["run.bat"] == (0, b"a\r\nb\r\n") and expected["link"] == "tool"
    (site.path / ".config/git").mkdir(parents=True)
    (site.path / ".config/git/attributes").write_text("hello eol=crlf\n")
    (site.path / ".gitconfig").write_text(f"""
        [core]\nautocrlf = true\neol = crlf\nsymlinks = false\nsparseCheckout = true
        [filter "mine"]\nsmudge = tr a-z A-Z
        [safe]\nbareRepository = explicit
        [url "{upstream.path.as_uri()}"]\ninsteadOf = file:///known/only/to/me\n""")
    site.env.update(GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="core.eol", GIT_CONFIG_VALUE_0="crlf",
                    GIT_DIR="/nowhere", GIT_INDEX_FILE="/nowhere/index")
    site.recipe("a", git="file:///known/only/to/me", versions=[{"version": "1", "commit": commit}],
                build=script('cp -a . "$PREFIX/tree"'))
    site.run("install", "a")
    assert files(site.prefix("a") / "tree") == expected


def test_a_pack_of_the_commit_alone_still_builds_and_gets_the_recipes_tag(site, upstream):
    upstream.commit("one")
    commit = upstream.commit("two")
    upstream.git("tag", "v2")
    objects = upstream.git("rev-list", "--objects", "--no-walk", commit) + "\n"
    (site.path / "mirror").mkdir()
    (site.path / f"mirror/git-{commit}.pack").write_bytes(subprocess.check_output(
        ["git", "pack-objects", "--stdout"], input=objects.encode(), cwd=upstream.path))
    site.configure(mirrors=["mirror"])
    offer(site, upstream, tag="v2")
    site.run("install", "a")
    assert answer(site, "git describe --tags; git rev-list --count HEAD") == "v2\n1\n"


def test_a_shallow_upstream_serves_what_it_has(site, upstream):
    commit = [upstream.commit(text) for text in ("one", "two", "three")][-1]
    upstream.git("clone", "-q", "--depth=2", upstream.path.as_uri(), "../shallow")
    upstream.path = site.path / "shallow"
    offer(site, upstream, commit=commit)
    site.run("install", "a")
    assert answer(site, "git log --format=%s") == "three\ntwo\n"


def test_a_server_that_hands_out_no_bare_commit_still_gives_its_tags(site, upstream):
    upstream.commit("one")
    upstream.git("tag", "v1")
    upstream.git("tag", "v$(date)")
    commit = upstream.commit("two")
    upstream.commit("three")
    (site.path / ".gitconfig").write_text("[protocol]\nversion = 0\n")
    offer(site, upstream, commit=commit)
    site.run("install", "a")
    assert answer(site, "git tag; git rev-list --count HEAD") == "v1\n2\n"


def test_submodules_and_lfs_files_are_said_to_be_missing(site, upstream):
    (upstream.path / ".gitattributes").write_text("*.dat filter=lfs\n")
    (upstream.path / "big.dat").write_text("version https://git-lfs.github.com/spec/v1\n")
    first = upstream.commit("one")
    upstream.git("update-index", "--add", "--cacheinfo", f"160000,{first},third_party")
    upstream.git("commit", "-qm", "two")
    offer(site, upstream, script("make -C third_party"), branch="main")
    error = site.fails(1, "install", "a")
    assert "submodules are not fetched, so the source has nothing in third_party" in error
    assert "LFS are not fetched, so the source has only a pointer for big.dat" in error
    offer(site, upstream, script("cp big.dat $PREFIX"), branch="main")
    assert "pointers of Git LFS in place of their files" in site.fails(1, "install", "a")


@pytest.mark.parametrize("size, width, depth, name, message", [
    (1, 100, 5, "f", "limit of 1000000 entries"),
    (1 << 20, 40, 2, "f", "200 times its size"),
    (1, 1, 200, "f", "limit of 128 folders"),
    (1, 1, 20, "x" * 200, "limit of 2048 bytes"),
], ids=["entries", "growth", "depth", "name"])
def test_a_commit_over_a_limit_is_refused(site, upstream, size, width, depth, name, message):
    def write(text, *words):
        return subprocess.check_output(["git", *words], input=text, cwd=upstream.path,
                                       text=True).strip()

    entry = "100644 blob " + write("x" * size, "hash-object", "-w", "--stdin")
    for _ in range(depth):
        tree = write("".join(f"{entry}\t{name}{i}\n" for i in range(width)), "mktree")
        entry = f"040000 tree {tree}"
    upstream.git("update-ref", "HEAD", upstream.git("commit-tree", "-m", "large", tree))
    offer(site, upstream, branch="main")
    assert message in refusal(site, 1, "install", "a")
    site.assert_absent("a")
    assert list(site.root.glob(f"stage/*/*/{name}0")) == []
