"""A build's recorded target says where it runs."""

from support import script
from support.skips import needs_x86

pytestmark = needs_x86


def test_an_march_in_the_flags_is_the_target(site):
    site.recipe("dep")
    site.recipe("p", depends=["dep"], languages=["c"],
                build=script('echo "$CFLAGS" >$PREFIX/flags'))
    nodes = site.nodes("p", "cflags=-O1 -march=x86-64-v2")
    assert nodes["p"]["target"] == nodes["dep"]["target"] == "x86_64_v2"
    assert site.nodes("p", "cflags=-march=x86-64 -mtune=znver2")["p"]["target"] == "x86_64"
    assert "-march=x86-64-v3 sets the target of p" in site.fails(
        3, "spec", "p", "cflags=-march=x86-64-v3", "target=x86_64_v2")
    native = site.nodes("p", "target=native")["p"]["target"]
    assert site.nodes("p", "cflags=-march=native")["p"]["target"] == native
    site.run("install", "p", "cflags=-march=native")
    assert "native" not in (site.prefix("p") / "flags").read_text()


def test_so_is_one_from_the_configuration_or_from_a_recipe(site):
    site.recipe("dep")
    site.recipe("p", depends=["dep cxxflags=-march=haswell"])
    assert site.nodes("p")["dep"]["target"] == "haswell"
    site.configure(packages={"dep": {"require": "fflags=-march=x86-64-v2"}})
    assert site.nodes("dep")["dep"]["target"] == "x86_64_v2"


def test_a_build_for_any_cpu_takes_no_dependency_for_a_newer_one(site):
    site.recipe("lib", provides=["api"])
    site.recipe("tool")
    site.recipe("app", depends=["api", {"spec": "tool", "type": "build"}])
    site.run("install", "lib", "target=x86_64_v2", "tool", "target=x86_64_v2")
    newer = site.nodes("lib")["lib"]
    assert newer["target"] == "x86_64_v2"
    for request in (["app"], ["lib", "app"]):
        nodes = site.nodes(*request)
        assert nodes["app"]["target"] == nodes["lib"]["target"] == "x86_64"
        assert nodes["tool"]["target"] == "x86_64_v2"
    for asked in ("target=x86_64_v2", "^lib target=x86_64_v2", f"^lib/{newer['hash']}"):
        assert site.nodes(f"app {asked}")["lib"]["hash"] == newer["hash"]
    site.configure(packages={"lib": {"buildable": False}})
    assert site.nodes("app", "target=x86_64_v2")["lib"]["hash"] == newer["hash"]
    assert "needs target=x86_64_v2" in site.fails(3, "spec", "app")
