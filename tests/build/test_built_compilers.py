"""Compilers that are built in the store, and Fortran from another family."""

import json
import shutil
import subprocess

import pytest

from support import script
from support.caches import Cache
from support.compilers import MAKE_APP, on_host, output


def by_label(graph):
    return {f"{n['name']}@{n['version']}": n for n in graph["nodes"]}


def test_a_compiler_that_the_host_lacks_is_built_first(toy):
    graph = by_label(toy.json("install", "app%toy@7"))
    assert output(toy) == "toy 7.1, runtime 7.1"
    assert {label: n["compiler"]["name"] for label, n in graph.items()} == {
        "app@1.0": "toy", "base@2": "toy", "toy@7.1": "gcc", "base@1": "gcc"}
    assert graph["app@1.0"]["compiler"] == {
        "name": "toy", "version": "7.1", "c": f"{toy.prefix('toy')}/bin/toycc"}
    assert [d["name"] for d in graph["app@1.0"]["deps"] if d.get("compiler")] == ["toy"]
    assert toy.built("app%toy@7") == toy.built("--fresh", "app%toy@7") == []


def test_the_hosts_copy_comes_first_and_then_an_install(toy):
    toy.run("install", "toy@7.1")
    assert toy.nodes("app")["app"]["compiler"]["name"] == "gcc"
    assert toy.nodes("app%toy")["toy"]["status"] == "installed"
    assert toy.nodes("app%toy@8")["toy"]["status"] == "to-build"
    on_host(toy, "7.1")
    assert "toy" not in toy.nodes("app%toy@7")


def test_a_caret_chooses_among_compilers_of_one_version(toy):
    on_host(toy, "7.1")
    toy.run("install", "app%toy")
    toy.run("install", "toy@7.1%gcc")
    built = toy.json("find", "toy")["roots"][0]
    assert toy.built(f"app%toy ^toy/{built}") == ["app"]
    assert output(toy, f"app ^toy/{built}") == "toy 7.1, runtime 7.1"
    assert toy.nodes("app%toy ^toy+fast")["toy"]["variants"] == {"fast": True}


def test_what_it_built_keeps_it_alive(toy):
    toy.run("install", "app%toy@8")
    toy.run("gc", "-y")
    assert "app@1.0" in toy.fails(1, "uninstall", "-y", "toy")
    assert output(toy) == "toy 8.0, runtime 8.0"
    toy.run("verify")
    toy.run("uninstall", "-y", "app")
    toy.run("gc", "-y")
    assert toy.installed() == []


@pytest.mark.parametrize("with_recipe", [True, False])
def test_it_is_pushed_and_restored_with_what_it_built(toy, with_recipe):
    cache = Cache(toy)
    cache.push("app%toy@8")
    cache.deploy()
    if not with_recipe:
        shutil.rmtree(toy.repo / "toy")
        (toy.repo / "repo.yaml").write_text("compilers: [gcc, toy]\n")
    assert len(toy.json("install", "--cache-only", "app")["restored"]) == 4
    assert output(toy) == "toy 8.0, runtime 8.0"
    assert toy.nodes("app")["app"]["compiler"]["c"] == f"{toy.prefix('toy')}/bin/toycc"
    toy.recipe("other", languages=["c"], build=script(MAKE_APP))
    assert toy.built("other%toy") == ["other"]
    assert output(toy, "other") == "toy 8.0, runtime 8.0"


@pytest.mark.parametrize("specs, config", [
    (["app%toy@7"], {}),
    (["toy@7.1+fast", "app%toy@7"], {}),
    (["app"], {"packages": {"all": {"require": "%toy@7"}}}),
    (["toy@7.1", "app"], {"packages": {"all": {"require": "%toy@7"}}}),
])
def test_it_is_locked(toy, specs, config):
    stack, lock = toy.path / "s.yaml", toy.path / "s.lock"
    stack.write_text(json.dumps({"specs": specs, **config}))
    toy.run("lock", "-f", stack)
    text = lock.read_text()
    assert [n["name"] for n in json.loads(text)["nodes"]] == ["app", "base", "base", "toy"]
    assert toy.built("-f", stack, "--locked") == ["app", "base", "base", "toy"]
    assert output(toy) == "toy 7.1, runtime 7.1"
    toy.run("lock", "-f", stack)
    assert lock.read_text() == text and toy.built("-f", stack, "--locked") == []


def test_a_lock_keeps_its_compiler_until_that_is_updated(toy):
    stack = toy.path / "s.yaml"
    stack.write_text('specs: ["app%toy"]')
    toy.run("lock", "-f", stack)
    recipe = json.loads((toy.repo / "toy/recipe.yaml").read_text())
    toy.recipe(**{**recipe, "versions": ["8.0", "9.0"]})
    assert toy.run("lock", "-f", stack).stdout == ""
    assert "compiler toy@8.0/" in toy.run("lock", "-f", stack, "--update", "toy").stdout
    assert toy.nodes("-f", stack, "--locked")["app"]["compiler"]["version"] == "9.0"


def test_a_lock_whose_compiler_is_gone_still_explains_a_failure(toy):
    stack = toy.path / "s.yaml"
    stack.write_text('specs: ["app%toy"]')
    on_host(toy, "6.0")
    toy.run("lock", "-f", stack)
    on_host(toy, "6.5.1")
    toy.recipe("app", languages=["c"], depends=["base@3"])
    toy.env["MALLOC_PERTURB_"] = "165"  # so that reading freed memory shows
    assert "base has no version @3" in toy.fails(3, "lock", "-f", stack)


def test_a_preference_builds_no_compiler(toy):
    toy.configure(packages={"app": {"prefer": "%toy"}})
    assert toy.nodes("app")["app"]["compiler"]["name"] == "gcc"
    toy.run("install", "toy")
    assert toy.nodes("app")["app"]["compiler"]["name"] == "toy"


def test_a_compiler_that_cannot_be_had_says_why(toy):
    error = toy.fails(3, "spec", "app%toy@99")
    assert "this host has only %gcc" in error and "toy has no version @99" in error


def test_fortran_can_be_another_familys(toy):
    toy.recipe("mixed", languages=["c", "fortran"], depends=["base@2"], build=script(
        MAKE_APP, "echo 'print \"(a)\", \"Fortran\"; end' >f.f90", '$FC f.f90 -o "$PREFIX/f"'))
    assert "needs a Fortran compiler" in toy.fails(3, "spec", "mixed%toy@7")
    node = by_label(toy.json("install", "mixed %toy@7 %fortran=gcc"))["mixed@1.0"]
    assert node["compiler"]["name"] == "toy" and node["fortran_compiler"]["name"] == "gcc"
    assert node["compiler"]["fortran"] == "/usr/bin/gfortran"
    assert output(toy, "mixed") == "toy 7.1, runtime 7.1"
    assert subprocess.check_output([toy.prefix("mixed") / "f"]) == b"Fortran\n"
    assert toy.built("mixed %c,cxx=toy@7 %fortran=gcc") == []
    assert toy.installed("mixed %fortran=gcc") == ["mixed"]
    assert toy.nodes("--fresh", "mixed %fortran=gcc") == toy.nodes("--fresh", "mixed %gcc")


@pytest.mark.parametrize("spec, message", [
    ("app %gcc %toy", "%clang %fortran=gcc"),
    ("app %c=gcc %cxx=toy", "takes one compiler"),
    ("app %cobol=gcc", "`cobol` is not a language"),
    ("app %fortran=gfortran", "no compiler is called `gfortran`"),
])
def test_a_slip_in_naming_compilers(toy, spec, message):
    assert message in toy.fails(2, "spec", spec)


def test_a_requirement_holds_beside_a_compiler_that_is_asked_for(toy):
    toy.configure(packages={"all": {"require": "%toy@7"}})
    graph = toy.json("spec", "toy@7.1+fast", "app")
    assert len(graph["roots"]) == 2 and len(graph["nodes"]) == 4
    assert by_label(graph)["app@1.0"]["compiler"]["name"] == "toy"


def test_a_recipe_can_require_a_compiler_that_the_host_lacks(toy):
    toy.recipe("picky", languages=["c"], requires=["%toy@7"])
    assert toy.nodes("picky")["picky"]["compiler"] == toy.nodes("app%toy@7")["app"]["compiler"]
    assert "needs %toy@7" in toy.fails(3, "spec", "picky%gcc")


def test_why_knows_a_compiler_that_a_recipe_requires(toy):
    toy.recipe("picky", languages=["c"], requires=["%toy@7"])
    why = toy.json("why", "picky", "picky")
    assert why["node"]["hash"] == toy.nodes("picky")["picky"]["hash"]
    part = next(part for part in why["why"] if part["topic"] == "compiler")
    assert "picky needs %toy@7" in [reason["text"] for reason in part["reasons"]]
    assert "not in the graph" in toy.fails(2, "why", "app", "picky")


def test_a_build_gets_what_its_compiler_runs_and_exports(toy):
    recipe = json.loads((toy.repo / "toy/recipe.yaml").read_text())
    toy.recipe("assembler", build=script('mkdir "$PREFIX/bin"; cp /bin/true "$PREFIX/bin/toyas"'))
    toy.recipe(**{**recipe, "depends": [{"spec": "assembler", "type": "run"}],
                  "env": {"dependents": [{"set": "TOY", "value": "${prefix}"}]}})
    toy.recipe("user", languages=["c"], build=script('toyas; echo "$TOY" >"$PREFIX/seen"'))
    toy.run("install", "user%toy")
    assert (toy.prefix("user") / "seen").read_text() == f"{toy.prefix('toy')}\n"
