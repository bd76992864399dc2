"""The manual: its examples run, its links lead somewhere, and its generated pages are current."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import HPCPKG, TOP

PAGES = [TOP / "README.md", *sorted((TOP / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (TOP / page).read_text(), re.S | re.M)


def shell(site, *texts):
    """Runs examples as a user whose home folder is the site's."""
    env = {**site.env, "PATH": f"{Path(HPCPKG).parent}:{site.env['PATH']}"}
    result = subprocess.run(["bash", "-ec", "".join(texts)], env=env, cwd=site.path, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout
    return result.stdout


def stand_in_for_ucx(site, root):
    """The real one takes minutes to build."""
    site.recipe("ucx", versions=[site.source("ucx", {"v": v}, version=v) for v in ("1.18", "1.19")],
                variants=dict.fromkeys(["thread_multiple", "verbs", "cuda"], {"default": False}),
                tests=[{"name": "runs", "run": "true"}])
    root.mkdir(parents=True)
    (root / "config.yaml").write_text(f"repos: [{site.repo}, builtin]\n")


@pytest.mark.parametrize("page, said", [
    ("README.md", "--with-verbs=/"), ("docs/from-spack.md", "provided by cray-mpich, hpcx-mpi"),
])
def test_the_queries_run_on_the_shipped_recipes(site, page, said):
    assert said in shell(site, *blocks(page, "sh"))


def test_writing_a_recipe(site):
    assert shell(site, *blocks("docs/writing-a-recipe.md", "sh")).endswith("HELLO\n")


def test_running_a_site(site):
    stand_in_for_ucx(site, site.root)
    shell(site, *(text.replace("/opt/hpcpkg", str(site.root))
                  for text in blocks("docs/site.md", "sh")))
    assert site.shell("module load ucx; echo $LOADEDMODULES").startswith("ucx/1.19-")
    assert site.installed("+thread_multiple") == ["ucx"]


def test_building_on_top(site):
    site.recipe("pmix", versions=["1"])
    site.recipe("openmpi", depends=["pmix"])
    site.env["HPCPKG_ROOT"] = str(site.root)
    site.run("install", "openmpi")
    (site.root / "config.yaml").write_text(f"repos: [{site.repo}]\n")
    site.recipe("pmix", versions=["1", "2"])
    shell(site, *blocks("docs/building-on-top.md", "sh"))
    for file in ("packages.yaml", "hpcpkg.cfg"):
        text = (site.path / "fabric" / file).read_text()
        path = re.search(r'/[^"\s]*/lasting/pmix-1-\w+', text)[0]
        assert Path(path).samefile(site.prefix("pmix@2"))


def test_without_a_network(site):
    root = site.path / ".local/share/hpcpkg"
    stand_in_for_ucx(site, root)
    outside, inside = blocks("docs/air-gapped.md", "sh")
    shell(site, outside)
    for path in site.path.glob("*.archive"):
        path.unlink()
    shutil.rmtree(root / "downloads", ignore_errors=True)
    assert "Installed ucx@1.19" in shell(site, inside)


def test_the_reference_pages_examples_are_accepted(site):
    site.write("hello", blocks("docs/recipes.md", "yaml")[0])
    site.configure(repos=["repo", "builtin"])
    site.run("lint", "hello")
    assert "--disable-static --with-numa=/" in site.run("install", "--dry-run", "hello").stdout
    (site.path / "config.yaml").write_text(blocks("docs/modules.md", "yaml")[0])
    assert site.json("config", "modules.layout")["settings"][0]["value"] == "hierarchical"
    (site.path / "site-recipes").mkdir()
    (site.path / "config.yaml").write_text(blocks("docs/configuration.md", "yaml")[0])
    nodes = site.nodes("ucx")
    assert nodes["ucx"]["variants"]["thread_multiple"] and nodes["rdma-core"]["prefix"] == "/usr"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert page.name in (TOP / "README.md").read_text() or page.name == "README.md"
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        headings = re.findall(r"^#+ (.+)", (page.parent / (file or page.name)).read_text(), re.M)
        anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-").lower() for text in headings]
        assert not anchor or anchor in anchors


def test_the_command_reference_is_current(site):
    assert site.run("help", "--markdown").stdout == (TOP / "docs/commands.md").read_text()
