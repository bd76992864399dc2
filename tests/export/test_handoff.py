"""The files for Spack and EasyBuild, and the spellings that they are written in."""

import configparser
import os

import pytest
import yaml

from support import TOP
from support.stacks import deploy

SPELLINGS = """\
spack: {name: their-net, lacks: [verbs, tcp, slow], provides: net-api}
easybuild: {name: NET}
aliases:
  - {spec: fabrics=none, means: "~verbs"}
  - {spec: fabrics=ib, means: "+verbs"}
  - {spec: fabrics=sockets, means: "+tcp"}
  - {spec: "+fast", means: "~slow"}
  - {spec: "~fast", means: ""}
  - {spec: "+modern", means: "@2:"}
  - {spec: [~ssl, +pci, ~pci, "cuda_arch=*"], means: ""}
  - {spec: fabrics=auto, means: "", export: false}
  - {spec: "+ssl", message: it is not built}
"""
OFF = {"default": False}


@pytest.fixture
def stack(site):
    site.recipe("net", versions=["1", "2"],
                variants={"verbs": OFF, "tcp": OFF, "debug": OFF, "slow": {**OFF, "when": "@2:"}})
    site.write("net", SPELLINGS, "spellings.yaml")
    site.recipe("tool")
    site.recipe("ours", spack={"known": False})
    site.recipe("ompi", provides=["mpi"], depends=[
        "net", {"spec": "tool", "type": "build"}, {"spec": "ours", "type": "run"}])
    site.recipe("app", depends=["mpi"])
    return site


def spack(site, *words):
    return yaml.safe_load(site.run("export", "--spack", *words).stdout)["packages"]


def easybuild(site, *words):
    parser = configparser.ConfigParser()
    parser.read_string(site.run("export", "--easybuild", *words).stdout)
    return {name: dict(parser[name]) for name in parser.sections()}


def test_spack_gets_the_whole_graph_and_may_build_none_of_it(stack):
    stack.run("install", "app")
    packages = spack(stack, "app")
    assert all(each["buildable"] is False for each in packages.values())
    assert packages.pop("mpi") == {"buildable": False}
    externals = {name: each["externals"][0] for name, each in packages.items()}
    names = {each["id"]: name for name, each in externals.items()}
    assert {name: {names[edge.pop("id")]: edge for edge in each.get("dependencies", [])}
            for name, each in externals.items()} == {
        "app": {"ompi": {"deptypes": ["build", "link"], "virtuals": "mpi"}},
        "ompi": {"their-net": {"deptypes": ["build", "link"], "virtuals": "net-api"}},
        "ours": {}, "their-net": {}}
    assert os.path.samefile(externals["their-net"]["prefix"], stack.prefix("net"))
    result = stack.json("export", "--spack", "app")
    assert sorted(result["paths"].values()) == sorted(e["prefix"] for e in externals.values())
    assert result["text"] == stack.run("export", "--spack", "app").stdout


@pytest.mark.parametrize("ours, theirs", [
    ("net@1", "@1 ~debug fabrics=none +fast"),
    ("net@2+slow+debug+tcp", "@2 +debug fabrics=sockets ~fast +modern"),
    ("net@2+verbs+tcp", "@2 ~debug fabrics=ib,sockets +fast +modern"),
])
def test_the_same_spellings_serve_export_and_import(stack, ours, theirs):
    stack.run("install", ours)
    text = stack.run("export", "--spack", ours).stdout
    [external] = yaml.safe_load(text)["packages"]["their-net"]["externals"]
    spec = f"their-net{theirs} ~ssl +pci target={os.uname().machine}"
    assert external["spec"] == spec
    (stack.path / "spack.yaml").write_text(f"spack: {{specs: ['{spec}']}}")
    imported = stack.json("import", "spack", stack.path / "spack.yaml")
    assert imported["left_out"] == []
    [back] = yaml.safe_load(imported["stack"])["specs"]
    assert stack.prefix(back) == stack.prefix(ours)


def test_of_the_hosts_copy_only_what_is_known_is_said(stack):
    (stack.path / "host").mkdir()
    stack.configure(packages={"net": {"buildable": False, "externals": [
        {"spec": "net@2+verbs~tcp~debug+slow", "prefix": str(stack.path / "host")}]}})
    stack.run("install", "ompi")
    [external] = spack(stack, "ompi")["their-net"]["externals"]
    assert (external["spec"], external["prefix"]) == (
        "their-net@2 ~debug fabrics=ib", str(stack.path / "host"))


def test_easybuild_gets_each_name_that_leads_to_the_install(stack):
    stack.run("install", "ompi ^net+verbs")
    stack.run("install", "net~verbs")
    holder = stack.shell("module load net/2; echo $NET_DIR").strip()
    for spec in ("net+verbs", "net~verbs"):
        sections, full = easybuild(stack, spec), stack.run("module", "name", spec).stdout.strip()
        assert ("net/2" in sections) == (holder == str(stack.prefix(spec))) and full in sections
        for section in sections.values():
            assert (section["name"], section["version"]) == ("NET", "2")
            assert "/lasting/" in section["prefix"]
            assert os.path.samefile(section["prefix"], stack.prefix(spec))
    assert {name.split("/")[0] for name in easybuild(stack, "ompi")} == {"ompi", "net", "ours"}


def test_a_stack_is_handed_over_by_its_name_or_its_file(stack):
    deploy(stack, "2026a", "ompi ^net@1")
    deploy(stack, "2027a", "ompi ^net@2", "net@1")
    file = stack.path / "checkout/2027a.yaml"
    assert spack(stack, "--stack", "2027a") == spack(stack, "-f", file, "--locked")
    assert len(spack(stack, "--stack", "2027a")["their-net"]["externals"]) == 2
    sections = easybuild(stack, "--stack", "2027a")
    assert sections == easybuild(stack, "-f", file)
    assert {"ompi/1.0", "net/1", "net/2"} <= set(sections)
    assert all("/lasting/stacks/2027a/" in each["prefix"] for each in sections.values())


def test_spellings_change_no_hash_and_go_where_the_recipe_goes(stack):
    stack.run("install", "net")
    prefix, before = stack.prefix("net"), spack(stack, "net")
    (stack.repo / "net/spellings.yaml").unlink()
    assert stack.built("net") == [] and stack.prefix("net") == prefix
    (stack.repo / "net/recipe.yaml").unlink()
    assert spack(stack, "net") == before


def test_an_overlay_adds_spellings_and_another_name_drops_the_packages(stack):
    stack.write("mine", "name: mine\nextends: net\naliases: [{spec: +mine, means: ''}]\n")
    stack.run("install", "mine fabrics=ib")
    [external] = spack(stack, "mine")["mine"]["externals"]
    assert "fabrics=ib +fast +modern ~ssl +pci +mine" in external["spec"]


@pytest.mark.parametrize("text, said", [
    ("build: {}", "spellings.yaml:1"), ("spack: {lacks: [verb]}", "no variant `verb`"),
    ("spack: {name: 'a: b'}", "letters, digits"), ('easybuild: {name: "a\\nb"}', "letters, digits"),
    ("[", "spellings.yaml:"),
])
def test_a_slip_in_the_spellings_is_named_and_can_be_mended(stack, text, said):
    stack.write("net", text, "spellings.yaml")
    assert said in stack.fails(2, "spec", "ompi")
    stack.write("net", "\ufeff" + SPELLINGS.replace("\n", "\r\n"), "spellings.yaml")
    stack.run("spec", "ompi ^net fabrics=ib")


@pytest.mark.parametrize("words", [[], ["--spack", "--easybuild"], ["--spack", "--base", "x"]])
def test_export_takes_one_form(stack, words):
    stack.run("install", "net")
    assert "--oci" in stack.fails(2, "export", *words, "net")


def test_no_shipped_recipe_has_spellings_in_two_places():
    for recipe in TOP.glob("recipes/*/recipe.yaml"):
        keys = set(yaml.safe_load(recipe.read_text()))
        assert not keys & {"aliases", "other_names", "spack", "easybuild"}, recipe
