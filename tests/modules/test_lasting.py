"""Programs that are built outside hpcpkg, on the paths that it hands out."""

import json
import os
import shutil
import signal
import subprocess

import pytest
import yaml

from support import SYSTEM_PATH, TOP, script
from support.caches import Cache
from support.hardship import tripped
from support.module_systems import User, both
from support.skips import needs_x86
from support.stacks import deploy

CALL = yaml.safe_load((TOP / "recipes/mpich/recipe.yaml").read_text())["wrappers"]["run"]
MAIN = '#include <stdio.h>\nint mpi(void);\nint main(void) { printf("%d", mpi()); }\n'


def pmx(site, *versions, sources={}, soname="libpmx.so.1", flags=""):
    """Its function gives its version. `sources` has more C for some versions."""
    steps = [{"run": 'echo "int pmx(void) { return $HPCPKG_VERSION; }" > f.c'},
             *({"run": f"echo '{text}' >> f.c", "when": f"@{version}"}
               for version, text in sources.items()),
             {"run": f'mkdir "$PREFIX/lib"; name={soname}; $CC -shared -fPIC f.c {flags} '
                     '-Wl,-soname,$name -o "$PREFIX/lib/$name"; '
                     'ln -s $name "$PREFIX/lib/libpmx.so"'}]
    site.recipe("pmx", versions=list(versions), languages=["c"],
                build={"system": "script", "steps": steps})


def recipes(site, *versions):
    """`mpicc` is as MPICH's. `mpif90` is a link with a padded prefix, as Open MPI's may."""
    pmx(site, *versions)
    site.recipe("ompi", languages=["c"], depends=["pmx"], provides=["mpi"], build=script(
        'mkdir "$PREFIX/lib" "$PREFIX/bin"; cd "$PREFIX/bin"',
        "echo 'int pmx(void); int mpi(void) { return pmx(); }' | "
        '$CC -xc - -shared -fPIC $LDFLAGS -lpmx -o "$PREFIX/lib/libmpi.so"',
        'cd "$PREFIX/bin"; p=$HPCPKG_DEP_PMX/lib; l=$PREFIX/lib\n'
        'printf \'#!/bin/sh\\nexec ${CC-cc} "$@" %s\\n\' '
        '"-L$l -L$p -Wl,-rpath,$l -Wl,-rpath,$p -lmpi" > mpicc\n'
        "sed s,/ompi-,///ompi-,g mpicc > any; chmod +x *; ln -s any mpif90; ln -s mpicc mpicxx"),
        wrappers={"programs": ["bin/mpi*"], "run": CALL})
    (site.path / "main.c").write_text(MAIN)


def link(site, wrapper, name="program", source="main.c", *flags):
    subprocess.run([wrapper, source, *flags, "-o", name], cwd=site.path, check=True,
                   env={"PATH": SYSTEM_PATH})
    return site.path / name


def path_of(site, name, *words):
    text = site.run("export", "--spack", *(words or [name])).stdout
    [external] = yaml.safe_load(text)["packages"][name]["externals"]
    return external["prefix"]


def on_pmx(site, name="program", call="pmx()", *words):
    """A program as Spack would link it."""
    lib = path_of(site, "pmx", *words) + "/lib"
    (site.path / "own.c").write_text(
        '#include <stdio.h>\nint pmx(void), extra(void);\n'
        f'int main(void) {{ printf("%d", {call}); }}')
    return link(site, "cc", name, "own.c", f"-L{lib}", f"-Wl,-rpath,{lib}", "-lpmx")


def says(*programs):
    return [subprocess.run([each], env={}, capture_output=True, text=True).stdout or "fails"
            for each in programs]


def search_path(program):
    text = subprocess.run(["readelf", "-d", program], capture_output=True, text=True).stdout
    return text.split("path: [")[1].split("]")[0].split(":")


def paths(site):
    top = site.root / "lasting"
    return {str(path.relative_to(top)): os.path.realpath(path)
            for path in [*top.glob("*-*-*"), *top.glob("stacks/*/*-*-*")] if path.name[0] != "."}


@pytest.fixture
def mpi(site):
    recipes(site, "1")
    site.run("install", "ompi")
    pmx(site, "1", "2")
    return site


@pytest.mark.parametrize("how", [[], ["--relink"]])
def test_programs_follow_an_upgrade_and_a_rollback_and_outlast_gc(mpi, how):
    mpi.run("view", mpi.path / "view", "ompi")
    wrappers = [*(mpi.prefix("ompi") / "bin" / name for name in ("mpicc", "mpicxx", "mpif90")),
                mpi.path / "view/bin/mpicc", path_of(mpi, "ompi") + "/bin/mpicc"]
    programs = [on_pmx(mpi), *(link(mpi, each, f"p{i}") for i, each in enumerate(wrappers))]
    assert search_path(programs[1]) == [path_of(mpi, "ompi") + "/lib"]
    assert set(says(*programs)) == {"1"}
    assert "warning" not in mpi.run("upgrade", "-y", *how, "pmx").stderr
    programs.append(link(mpi, mpi.prefix("ompi") / "bin/mpicc", "later"))
    assert set(says(*programs)) == {"2"}
    mpi.run("rollback", "-y")
    assert set(says(*programs)) == {"1"}
    assert "warning" not in mpi.run("gc", "-y", "--replaced").stderr
    assert set(says(*programs)) == {"1"}
    for version in "234":
        pmx(mpi, "1", version)
        mpi.run("upgrade", "-y", *how, f"pmx@{version}")
        mpi.run("gc", "-y", "--replaced")
        assert set(says(*programs)) == {version}
    mpi.run("verify")
    whole = paths(mpi)
    shutil.rmtree(mpi.root / "lasting")
    mpi.run("module", "refresh")
    assert paths(mpi) == whole
    mpi.run("view", "--remove", mpi.path / "view")
    mpi.run("uninstall", "-y", "--dependents", "pmx")
    assert paths(mpi) == {}


@pytest.mark.parametrize("words", ["-lpmx", "-l pmx", "-l:libpmx.so", "-Wl,-lpmx", "@words"])
def test_a_wrapper_keeps_the_folder_of_a_dependency_that_the_link_names(mpi, words):
    (mpi.path / "words").write_text("-lpmx")
    (mpi.path / "own.c").write_text(MAIN.replace("mpi", "pmx"))
    program = link(mpi, mpi.prefix("ompi") / "bin/mpicc", "program", "own.c", *words.split())
    assert search_path(program) == [path_of(mpi, name) + "/lib" for name in ("ompi", "pmx")]
    assert says(program) == ["1"]


def test_our_own_builds_are_bound_to_the_very_install(mpi):
    mpi.recipe("app", languages=["c"], depends=["mpi"], build=script(
        f'mkdir "$PREFIX/bin"; mpicc {mpi.path}/main.c -o "$PREFIX/bin/app"'))
    mpi.run("install", "app")
    old = mpi.prefix("app") / "bin/app"
    assert b"/lasting/" not in old.read_bytes()
    mpi.run("upgrade", "-y", "pmx")
    assert says(old, mpi.prefix("app") / "bin/app") == ["1", "2"]


def test_the_audit_refuses_a_build_that_has_got_a_lasting_path(mpi):
    mpi.recipe("app", languages=["c"], depends=["mpi"], build=script(
        'mkdir "$PREFIX/bin"',
        f'unset HPCPKG_EXACT_PATHS; mpicc {mpi.path}/main.c -o "$PREFIX/bin/app"'))
    assert "looks for libraries through a lasting path" in mpi.fails(1, "install", "app")


VERSIONS = "-Wl,--default-symver"


@pytest.mark.parametrize("first, second, lack", [
    ({"sources": {"1": "int extra(void) { return 7; }"}}, {}, "the symbol extra in libpmx.so.1"),
    ({"sources": {"1": "__attribute__((weak)) int extra(void) { return 7; }"},
      "flags": "-Wl,--hash-style=sysv"}, {}, "the symbol extra in libpmx.so.1"),
    ({"sources": {"1": "int table[2] = {1};"}}, {"sources": {"2": "int table[3] = {1};"}},
     "the symbol table of 8 bytes in libpmx.so.1"),
    ({"flags": VERSIONS}, {}, "@@libpmx.so.1"),
    ({}, {"soname": "libpmx.so.2"}, "lacks libpmx.so.1"),
])
def test_a_successor_that_drops_something_does_not_take_the_path(site, first, second, lack):
    recipes(site, "1")
    pmx(site, "1", **first)
    site.run("install", "ompi")
    direct, through_mpi = on_pmx(site), link(site, site.prefix("ompi") / "bin/mpicc", "other")
    pmx(site, "2", **second)
    said = site.run("upgrade", "-y", "pmx").stderr
    assert lack in said and "build them again before `gc --replaced`" in said
    site.run("gc", "-y")
    assert says(direct, through_mpi) == ["1", "2"]
    for words, status in [(["--dry-run"], 0), ([], None), (["-y"], 0)]:
        said = site.run("gc", "--replaced", *words, status=status).stderr
        assert said.count("do not start once it is gone") == 1 and lack in said
    assert says(direct, through_mpi) == ["fails", "2"]
    assert all(os.path.exists(each) for each in paths(site).values())


def test_a_rollback_leaves_the_path_of_a_successor_that_has_more(mpi):
    before = on_pmx(mpi, "before")
    pmx(mpi, "1", "2", sources={"2": "int extra(void) { return 7; }"})
    mpi.run("upgrade", "-y", "pmx")
    since = on_pmx(mpi, "since", "extra()")
    assert says(before, since) == ["2", "7"]
    assert "built since the upgrade" in mpi.run("rollback", "-y").stderr
    assert says(before, since) == ["1", "7"]


@needs_x86
def test_a_build_for_a_newer_cpu_does_not_take_the_path(site):
    recipes(site, "1", "2")
    deploy(site, "s", "pmx@1 target=x86_64")
    program = on_pmx(site)
    assert "lacks code that runs on x86_64" in deploy(site, "s", "pmx@2 target=x86_64_v2").stderr
    assert says(program) == ["1"]


@both
@pytest.mark.parametrize("upgraded", ["2026a", "2027a"])
def test_of_two_stacks_that_share_an_install_only_one_is_upgraded(site, system, upgraded):
    recipes(site, "1")
    programs = {}
    for name in ("2026a", "2027a"):
        deploy(site, name, "ompi")
    for name, load in [("2026a", "ompi"), ("2026a", "stack/2026a ompi"),
                       ("2027a", "stack/2027a ompi")]:
        program = site.path / f"by-module-{len(programs)}"
        User(site, system).run(f"module load {load}\nmpicc main.c -o {program}")
        programs[program] = name
    for name in ("2026a", "2027a"):
        programs[link(site, path_of(site, "ompi", "--stack", name) + "/bin/mpicc", name)] = name
        file = site.path / f"checkout/{name}.yaml"
        programs[on_pmx(site, f"{name}-own", "pmx()", "-f", file)] = name
    pmx(site, "1", "2")
    site.run("upgrade", "-y", "--stack", upgraded, "pmx")
    assert path_of(site, "pmx", "-f", site.path / f"checkout/{upgraded}.yaml").count("/pmx-2-") == 1
    expected = ["2" if name == upgraded else "1" for name in programs.values()]
    for words in (["gc", "-y", "--replaced"], ["stack", "default", "2027a"], ["module", "refresh"]):
        assert says(*programs) == expected
        site.run(*words)
    assert says(*programs) == expected
    site.run("uninstall", "-y", "--stack", upgraded)
    assert set(says(*programs)) == {"1"}


def test_a_new_lock_moves_the_paths_and_many_generations_lose_none(site):
    recipes(site, "1", "2", "3")
    deploy(site, "s", "pmx@3")
    program = on_pmx(site)
    deploy(site, "s", "pmx@1")
    site.run("gc", "-y", "--replaced")
    for version in "21" * 9:
        deploy(site, "s", f"pmx@{version}")
        assert says(program) == [version]
    [kept] = site.root.glob("generations/lineages/*")
    for text in (kept.read_text(), "damaged"):
        kept.write_text(text)
        shutil.rmtree(site.root / "lasting")
        site.run("module", "refresh")
        assert says(program) == ["1"]


def test_an_install_that_is_in_force_again_has_its_path_back(mpi):
    old, path = mpi.prefix("pmx"), path_of(mpi, "pmx")
    mpi.run("upgrade", "-y", "pmx")
    assert "has been replaced" in mpi.fails(1, "export", "--spack", f"/{old.name[-32:]}")
    mpi.run("install", f"/{old.name[-32:]}")
    assert os.path.samefile(path, old)


def test_a_root_on_top_follows_its_upstream_until_it_upgrades_by_itself(mpi):
    below, above = mpi.root, mpi.path / "mine"
    mpi.configure(upstreams=[str(below)])
    mpi.root = above
    mpi.run("install", "ompi ^pmx@1")
    program = on_pmx(mpi)
    assert search_path(program)[0].startswith(f"{above}/lasting/")
    mpi.root = below
    mpi.run("upgrade", "-y", "pmx")
    assert says(program) == ["2"]
    pmx(mpi, "1", "2", "3")
    mpi.root = above
    mpi.run("install", "ompi ^pmx@2")
    second = on_pmx(mpi, "second", "pmx()", "pmx@2")
    mpi.run("upgrade", "-y", "pmx@3")
    assert says(second) == ["3"]
    mpi.root = below
    assert says(on_pmx(mpi, "theirs")) == ["2"]


@pytest.mark.parametrize("removal", [["gc", "-y", "--replaced"], ["uninstall", "-y", "pmx"]])
def test_the_advice_for_what_an_upstream_has_broken_mends_programs_too(site, removal):
    recipes(site, "1")
    below, above = site.root, site.path / "mine"
    site.run("install", "pmx")
    site.configure(upstreams=[str(below)])
    site.root = above
    site.run("install", "ompi")
    programs = link(site, site.prefix("ompi") / "bin/mpicc"), on_pmx(site, "direct")
    site.root = below
    if "gc" in removal:
        pmx(site, "1", "2")
        site.run("upgrade", "-y", "pmx")
    site.run(*removal)
    site.root = above
    assert "upgrade it or, if that finds nothing, install it again" in site.run("find").stderr
    if "nothing to upgrade" in site.run("upgrade", "-y", "ompi").stderr:
        site.run("install", "ompi")
    assert says(*programs) == ["2" if "gc" in removal else "1"] * 2


def test_a_root_on_top_does_not_take_back_the_fix_of_its_upstreams_stack(site):
    """The upstream's direct request keeps the old install, and its path there."""
    recipes(site, "1")
    below, above = site.root, site.path / "mine"
    site.run("install", "pmx")
    deploy(site, "s", "pmx")
    site.configure(upstreams=[str(below)])
    site.root = above
    site.run("install", "pmx")
    program = on_pmx(site)
    pmx(site, "1", "2")
    site.root = below
    site.run("upgrade", "-y", "--stack", "s", "pmx")
    assert says(program) == ["2"]
    site.root = above
    site.run("module", "refresh")
    assert says(program) == ["2"]


def test_a_restored_wrapper_hands_out_the_new_roots_paths(site):
    recipes(site, "1")
    cache = Cache(site)
    cache.push("ompi")
    cache.deploy("new")
    assert site.built("ompi") == []
    program = link(site, site.prefix("ompi") / "bin/mpicc")
    assert all(each.startswith(f"{site.root}/lasting/") for each in search_path(program))
    assert says(program) == ["1"]


def test_without_the_links_a_wrapper_is_exact_and_export_makes_them(mpi):
    """So it is in an image, and in a root of an earlier release."""
    shutil.rmtree(mpi.root / "lasting")
    program = link(mpi, mpi.prefix("ompi") / "bin/mpicc")
    assert search_path(program) == [f"{mpi.prefix(name)}/lib" for name in ("ompi", "pmx")]
    assert os.path.samefile(path_of(mpi, "ompi"), mpi.prefix("ompi"))


@pytest.mark.parametrize("words", [["rollback", "-y"], ["gc", "-y", "--replaced"]])
def test_after_a_kill_the_paths_agree_with_what_is_in_force(mpi, trip, words):
    programs = [on_pmx(mpi), link(mpi, mpi.prefix("ompi") / "bin/mpicc", "other")]
    mpi.run("upgrade", "-y", "pmx")
    saved = mpi.path / "saved"
    shutil.copytree(mpi.root, saved, symlinks=True)
    seen = set()
    for at in range(1, tripped(mpi, trip, words) + 1, 6):
        shutil.rmtree(mpi.root)
        shutil.copytree(saved, mpi.root, symlinks=True)
        tripped(mpi, trip, words, at, signal.SIGKILL, "caller")
        in_force = mpi.prefix("pmx").name.split("-")[1]
        assert says(*programs) == [in_force] * 2
        seen.add(in_force)
        mpi.run("module", "refresh")
        assert says(*programs) == [in_force] * 2
        assert all("/opt/" in os.readlink(mpi.root / "lasting" / name) for name in paths(mpi))
    assert seen == ({"1", "2"} if words[0] == "rollback" else {"2"})


def test_an_upgrade_that_fails_moves_nothing(mpi):
    program = on_pmx(mpi)
    recipe = json.loads((mpi.repo / "ompi/recipe.yaml").read_text())
    mpi.recipe(**{**recipe, "build": script("false")})
    mpi.fails(1, "upgrade", "-y", "pmx")
    assert says(program) == ["1"]
