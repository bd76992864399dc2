"""checksum --add."""

import json
import shutil

import pytest

from support import HPCPKG, script, sha256, tarball

ARCHIVE = tarball({"file": ""})
OLD = "0" * 64
HEAD = 'name: p  # née q\nurl: "{}"\n'
LAYOUTS = [
    HEAD + f'versions:\n  # ours\n  - {{version: "1", sha256: "{OLD}"}}\nsummary: kept',
    HEAD + f'versions:\n- version: "1"\n  sha256: "{OLD}"\n',
    (HEAD + f'versions:\n    - version: "1"\n      sha256: "{OLD}"\n').replace("\n", "\r\n"),
    HEAD + f'versions: [{{version: "1", sha256: "{OLD}"}}]\n',
    HEAD + 'versions:\n  - "1"\n  - version: "2"\n    preferred: true\n',
    '{"name": "p", "summary": "é", "url": "{}", "versions": ["1"]}',
]


@pytest.fixture
def url(server):
    server.url("/p-2.tgz", ARCHIVE)
    return server.url("/p-${version}.tgz")


def is_subsequence(old, new):
    rest = iter(new)
    return all(byte in rest for byte in old)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_sites_recipe_gains_the_version_and_loses_nothing(site, url, layout):
    path = site.write("p", layout.replace("{}", url))
    path.chmod(0o640)
    before = path.read_bytes()
    site.run("checksum", "--add", "p", "2")
    after = path.read_bytes()
    assert is_subsequence(before, after) and path.stat().st_mode & 0o777 == 0o640
    assert site.nodes("p@2")["p"]["source"]["sha256"] == sha256(ARCHIVE)
    assert layout[0] != "{" or len(json.loads(after)["versions"]) == 2
    assert "already" in site.run("checksum", "--add", "p", "2").stderr
    assert path.read_bytes() == after


@pytest.mark.parametrize("keys, kept", [({}, "p-2.tgz"), ({"file": 'a "${version}"'}, 'a "2"')])
def test_a_source_that_is_not_unpacked_stays_so(site, url, keys, kept):
    site.recipe("p", url=url, build=script('cp ./* "$PREFIX"'), versions=[
        {"version": "1", "sha256": OLD, "unpack": False, **keys}, {"version": "0", "sha256": OLD}])
    assert "unpack: false" in site.run("checksum", "--add", "p", "2").stdout
    site.run("install", "p@2")
    assert (site.prefix("p") / kept).read_bytes() == ARCHIVE


def test_a_built_in_recipe_is_extended(site, server, url):
    shipped = site.path / "share/hpcpkg/recipes"
    (shipped / "p").mkdir(parents=True)
    (shipped / "repo.yaml").touch()
    (shipped / "p/recipe.yaml").write_text(LAYOUTS[0].replace("{}", url))
    (site.path / "bin").mkdir()
    site.program = [shutil.copy(HPCPKG, site.path / "bin")]
    site.configure(repos=["builtin", "repo"])
    assert "repos: [FOLDER, builtin]" in site.fails(2, "checksum", "--add", "p", "2")
    site.configure(repos=["repo", "builtin"])
    site.fails(1, "checksum", "--add", "p", "3")
    assert list(site.repo.iterdir()) == []
    server.url("/p-3.tgz", ARCHIVE)
    site.run("checksum", "--add", "p", "2", "3")
    assert [each["version"] for each in site.json("info", "p")["versions"]] == ["3", "2", "1"]
    assert (site.repo / "p/recipe.yaml").read_text().startswith("name: p\nextends: p\nversions:")


def test_a_file_that_cannot_be_added_to_stays_as_it_is(site, url):
    text = HEAD.format(url) + 'versions: "1"\n'
    path = site.write("p", text)
    assert "by hand" in site.fails(1, "checksum", "--add", "p", "2")
    assert "needs a version" in site.fails(2, "checksum", "--add", "p")
    assert path.read_text() == text
