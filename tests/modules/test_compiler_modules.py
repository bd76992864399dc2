"""The modules of compilers that were built in the store, and of what they built."""

import pytest

from support import script
from support.compilers import on_host
from support.module_systems import User, both, every


@pytest.fixture
def levels(toy):
    toy.configure(modules={"layout": "hierarchical"})
    return toy


def name_of(site, spec):
    return site.run("module", "name", spec).stdout.strip()


@every
def test_it_heads_the_level_of_what_it_built(levels, system):
    levels.run("install", "app%gcc")
    load = levels.run("install", "app%toy@7").stderr.splitlines()[-1]
    user = User(levels, system)
    assert {"gcc", "toy", "app"} & set(user.avail()) == {"gcc", "toy"}
    assert levels.json("module", "name", "app%toy")["load_first"] == [name_of(levels, "toy")]
    assert user.run(f"{load}; app") == "toy 7.1, runtime 7.1"
    assert user.run("module load gcc app; app") == "host"
    first, loaded, last = user.steps("true", "module load toy app", "module unload app toy")
    assert loaded["CC"] == f"{levels.prefix('toy')}/bin/toycc" and not {"CXX", "FC"} & set(loaded)
    assert loaded["APP_DIR"] == str(levels.prefix("app%toy")) and last == first


@both
def test_what_it_built_goes_out_of_use_with_it(levels, system):
    levels.run("install", "app%toy@7")
    levels.run("install", "--fresh", "app%toy@8")
    user = User(levels, system)
    assert user.loaded("module load toy/7.1 app; module unload toy") == []
    swap = {"lmod": "module swap toy/7.1 toy/8.0",
            "modules": "module unload toy; module load toy/8.0 app"}[system]
    assert user.run(f"module load toy/7.1 app; {swap}; app") == "toy 8.0, runtime 8.0"
    levels.run("uninstall", "-y", "--dependents", "toy@7")
    assert not list(levels.root.glob("modules/**/*7.1*"))
    assert user.run("module load toy app; app") == "toy 8.0, runtime 8.0"


@both
def test_builds_of_one_release_share_a_level_and_the_stores_stands_for_the_hosts(levels, system):
    on_host(levels, "7.1")
    levels.run("install", "app%toy")
    user, by_host = User(levels, system), name_of(levels, "app")
    assert user.run("module load toy app; app") == "host"
    levels.run("install", "toy@7.1+fast%gcc")
    levels.run("install", "app%toy ^toy+fast")
    assert user.run("module load toy app; app") == "toy 7.1, runtime 7.1"
    assert user.run(f"module load toy {by_host}; app") == "host"
    levels.run("install", "toy@7.1~fast cflags=-g %gcc")
    assert user.run(f"module load {name_of(levels, 'toy~fast')} app; app").startswith("toy 7.1")


@both
def test_what_an_excluded_compiler_built_is_in_the_core(toy, system):
    toy.configure(modules={"layout": "hierarchical", "exclude": ["toy"]})
    toy.run("install", "app%toy@7")
    assert User(toy, system).run("module load app; app") == "toy 7.1, runtime 7.1"


@both
@pytest.mark.parametrize("autoload, loaded", [("needed", ["app"]), ("all", ["app", "base"])])
def test_a_flat_module_leaves_the_choice_of_compiler_to_the_user(toy, system, autoload, loaded):
    toy.configure(modules={"autoload": autoload})
    toy.run("install", "app%toy@7")
    toy.run("install", "toy@8")
    user = User(toy, system)
    assert user.loaded("module load app") == loaded
    if autoload == "needed":  # else the compiler loads its own version of `base`
        assert user.run('module load toy/8.0 app; app; "$CC" --toy') == "toy 7.1, runtime 7.18.0\n"
        assert toy.json("env", "app", "toy@8")["TOY_DIR"] == str(toy.prefix("toy@8"))


@both
@pytest.mark.parametrize("layout, first", [("flat", ""), ("hierarchical", "toy")])
def test_builds_that_differ_only_in_their_fortran_have_a_module_each(toy, system, layout, first):
    toy.configure(modules={"layout": layout, "suffixes": {"%fortran=gcc": "gfortran"}})
    toy.recipe("mixed", build=script('echo "${FC:-none}" > "$PREFIX/fc"'))
    toy.run("install", "mixed %toy@7")
    alone = name_of(toy, "mixed")
    toy.run("install", "mixed %toy@7 %fortran=gcc")
    paired = name_of(toy, "mixed %fortran=gcc")
    user = User(toy, system)
    assert [user.run(f'module load {first} {name}; cat "$MIXED_DIR/fc"')
            for name in (alone, paired, "mixed/1.0-gfortran")] == [
        "none\n", "/usr/bin/gfortran\n", "/usr/bin/gfortran\n"]
