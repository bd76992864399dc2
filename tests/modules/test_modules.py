"""Modulefiles, under the real Environment Modules and the real Lmod."""

import json
import random
from pathlib import Path

import pytest

from support import script, write_program
from support.module_systems import FULL, PIECES, User, both, every, newest


def needs(name):
    return {"spec": name, "type": "run"}


def setting(**values):
    return {"run": [{"set": name, "value": value} for name, value in values.items()]}


def name_of(site, spec):
    return site.run("module", "name", spec).stdout.strip()


def files(site):
    return {p: p.read_bytes() for p in (site.root / "modules").rglob("*") if p.is_file()}


@every
def test_a_module_sets_the_search_paths_and_openhpc_variables(site, system):
    site.recipe("my-lib", build=FULL, summary="A library", homepage="https://example.org")
    site.recipe("bare")
    site.run("install", "my-lib", "bare")
    user, prefix = User(site, system), site.prefix("my-lib")
    env = user.after("unset MANPATH; module load my-lib bare")
    assert env["PATH"].startswith(f"{prefix}/bin:{prefix}/sbin:")
    assert env["LD_LIBRARY_PATH"] == env["MY_LIB_LIB"] == f"{prefix}/lib"
    assert env["PKG_CONFIG_PATH"] == f"{prefix}/lib/pkgconfig"
    assert env["MANPATH"].rstrip(":") == f"{prefix}/share/man" and env["MANPATH"].endswith(":")
    assert (env["MY_LIB_DIR"], env["MY_LIB_INC"]) == (str(prefix), f"{prefix}/include")
    assert [name for name in env if name.startswith("BARE_")] == ["BARE_DIR"]
    assert "Description: A library" in user.run("module whatis my-lib 2>&1")
    assert "MY_LIB_DIR" in user.run("module show my-lib 2>&1")

    site.configure(modules={"ld_library_path": False, "openhpc_variables": False})
    site.run("module", "refresh")
    assert not {"LD_LIBRARY_PATH", "MY_LIB_DIR"} & set(user.after("module load my-lib"))


@both
def test_no_variable_is_made_up_that_the_packages_own_program_reads(site, system):
    source = ('#include <stdlib.h>\nint main(void) { return getenv("MY_TOOL_LIB") ||'
              ' getenv("OLD_MY_TOOL_DIR") || getenv("MY_TOOL_INCLUDE"); }\n')
    site.package("my-tool", {"m.c": source}, languages=["c"], build=script(
        'for d in bin lib include; do mkdir "$PREFIX/$d"; done; $CC -o "$PREFIX/bin/my-tool" m.c'))
    site.recipe("git", build=script('mkdir "$PREFIX/bin"; ln -s /usr/bin/git "$PREFIX/bin"'))
    site.run("install", "my-tool", "git")
    use = "module load my-tool git; my-tool; git init -q work; git -C work rev-parse --git-dir"
    user = User(site, system)
    assert user.run(use) == ".git\n"
    for env in (user.after("module load my-tool git"), site.json("env", "my-tool", "git")):
        assert {name for name in env if name.startswith(("MY_TOOL", "GIT"))} == {
            "MY_TOOL_DIR", "MY_TOOL_BIN", "MY_TOOL_INC", "GIT_BIN"}

    site.recipe("git", env=setting(GIT_DIR="meant"))
    site.run("module", "refresh")
    assert user.after("module load git")["GIT_DIR"] == "meant"


@both
def test_an_external_has_the_env_that_is_declared_now_else_the_one_it_had(site, system):
    def declare(*env):
        site.configure(packages={"sdk": {"externals": [
            {"spec": "sdk@1.0", "prefix": "sdk", "env": env}]}})

    def server():
        site.run("module", "refresh")
        value = User(site, system).after("module load a").get("SERVER")
        assert site.json("env", "a").get("SERVER") == value
        return value

    write_program(site.path / "sdk/bin/sdk", "true")
    site.recipe("sdk")
    site.recipe("a", depends=["sdk"])
    declare({"set": "SERVER", "value": "old"})
    site.run("install", "a")
    declare({"set": "SERVER", "value": "new"})
    assert server() == "new"
    declare()
    assert server() is None
    site.configure()
    assert server() == "old"


@both
def test_what_is_needed_at_run_time_is_loaded_and_goes_with_its_last_user(site, system):
    site.recipe("tool")
    site.recipe("plugins", env=setting(PLUGINS="${prefix}"))
    site.recipe("lib", depends=[needs("tool"), "plugins"])
    site.recipe("a", depends=["lib"])
    site.recipe("b", depends=[needs("tool")])
    site.run("install", "a", "b")
    user = User(site, system)
    assert user.loaded("module load a") == ["a", "plugins", "tool"]
    assert user.loaded("module load a b; module unload a") == ["b", "tool"]
    assert user.loaded("module load a b; module unload a; module unload b") == []
    assert user.loaded("module load tool; module load b; module unload b") == ["tool"]
    site.configure(modules={"autoload": "all"})
    site.run("module", "refresh")
    assert user.loaded("module load a") == ["a", "lib", "plugins", "tool"]


@both
@pytest.mark.parametrize("before", [
    "unset MANPATH",
    "export MANPATH=/m MODE='a:b &c' GONE=here WORDS='-g -g' A_DIR=/old LIST=/x:/y FLAGS='-O2 -I'",
    "export MANPATH=/m::/n LD_LIBRARY_PATH=/l MODE='~'",
    "export MANPATH=:/m",
])
@newest
def test_unloading_restores_the_environment_exactly(site, system, before):
    site.recipe("tool", build=FULL, env=setting(MODE="tool"))
    site.recipe("a", build=FULL, depends=[needs("tool")], env={"run": [
        {"set": "MODE", "value": "x:y"}, {"unset": "GONE"},
        {"append": "WORDS", "value": "x", "separator": " "},
        {"append": "FLAGS", "value": "-I /a -I /b", "separator": " "},
        {"set": "LIST", "value": "/x"}, {"prepend": "LIST", "value": "/w"},
    ]})
    site.run("install", "a")
    first, loaded, last = User(site, system).steps(before, "module load a", "module unload a")
    assert (loaded["MODE"], loaded["LIST"], loaded.get("GONE")) == ("x:y", "/w:/x", None)
    assert loaded["WORDS"] == f"{first.get('WORDS', '')} x".strip()
    assert loaded["FLAGS"] == f"{first.get('FLAGS', '')} -I /a -I /b".strip()
    assert last == first


@pytest.mark.parametrize("before", ["true", "export A_DIR=/old"])
def test_lmod_undoes_a_tcl_file_too(site, before):
    site.recipe("a")
    site.run("install", "a")
    first, loaded, last = User(site, "lmod-tcl").steps(before, "module load a", "module unload a")
    assert (loaded["A_DIR"], last.get("A_DIR")) == (str(site.prefix("a")), first.get("A_DIR"))


@both
@newest
def test_a_variable_comes_back_whatever_the_order(site, system):
    site.recipe("a", versions=["1", "2"], env=setting(MODE="a${version}"))
    site.recipe("b", env=setting(MODE="b"))
    site.run("install", "a@1", "b")
    site.run("install", "a@2")
    steps = User(site, system).steps(
        "export MODE=mine; module load a/1 b", "module unload a; module unload b",
        "export MODE=later; module load a/1; module swap a/1 a/2", "module purge",
        "unset MODE; module load a/1; module swap a/1 a/2; module unload a",
    )
    assert [env.get("MODE") for env in steps] == ["b", "mine", "a2", "later", None]


@both
def test_a_short_name_unloads_what_it_loaded(site, system):
    site.recipe("a", variants={"x": {"default": False}}, build=FULL)
    site.recipe("b", build=FULL, depends=[needs("a~x")])
    site.run("install", "a~x", "b")
    site.run("install", "a+x")
    site.configure(modules={"defaults": ["a+x"]})
    refresh = " ".join(site.argv("module", "refresh"))
    first, shared, kept, last = User(site, system).steps(
        "unset MANPATH", "module load a/1.0 b/1.0", "module unload b/1.0",
        f"{refresh}; module unload a/1.0")
    assert shared["A_DIR"] == kept["A_DIR"] == str(site.prefix("a~x"))
    assert kept["MANPATH"].endswith(":") and last == first


@both
@pytest.mark.parametrize("shell", ["bash", "zsh", "fish", "tcsh"])
@newest
def test_any_text_arrives_byte_for_byte(site, system, shell):
    rng = random.Random(1)
    values = ["".join(rng.choices(PIECES, k=rng.randint(1, 8))) for _ in range(40)] + PIECES
    values = {f"V{i}": value for i, value in enumerate(values + [""])}
    changes = [{"set": k, "value": v.replace("${", "$${")} for k, v in values.items()]
    changes += [{"prepend": "LIST", "value": "~/x"}, {"append": "LIST", "value": "a\ntouch bad"}]
    site.write("a", json.dumps({
        "name": "a", "versions": ["1"], "build": FULL, "env": {"run": changes},
    }, ensure_ascii=False))
    site.run("install", "a")
    user = User(site, system, shell, LIST="/old")
    first, loaded, last = user.steps("true", "module load a", "module unload a")
    values["LIST"] = "~/x:/old:a\ntouch bad"
    if shell == "tcsh":
        values = {name: value.replace("\n", " ") for name, value in values.items()}
    assert [(v, loaded.get(k)) for k, v in values.items() if v != loaded.get(k)] == []
    assert last == first and not (site.path / "bad").exists()


@both
@newest
def test_any_description_arrives_byte_for_byte(site, system):
    rng = random.Random(2)
    lines = ["<" + "".join(rng.choices(PIECES, k=8)) + ">" for _ in range(40)]
    summary, description = "{ [x] $y \" ' \\ ]] é", "\n".join(lines)
    site.recipe("a", summary=summary, description=description)
    site.run("install", "a")
    user = User(site, system)
    assert description in user.run("module help a 2>&1")
    assert summary in user.run("module whatis a 2>&1")
    assert user.loaded("module load a") == ["a"]


@every
def test_the_default_is_the_pin_else_the_highest_release_as_it_was_asked_for(site, system):
    site.recipe("a", versions=["1.9", "1.10rc1", "1.10", "2.0rc1", "main"],
                variants={"x": {"default": False}})
    site.recipe("user", depends=["a@1.10+x"])
    for spec in ("user", "a@1.9", "a@1.10~x", "a@=1.10rc1", "a@=2.0rc1", "a@main"):
        site.run("install", spec)
    user = User(site, system)

    def check(**wanted):
        steps = user.steps(*(f"module purge; module load {name}" for name in wanted))
        assert [env["A_DIR"] for env in steps] == [str(site.prefix(s)) for s in wanted.values()]

    assert name_of(site, "a+x") == "a/1.10-" + site.json("find", "a+x")["roots"][0][:7]
    check(**{"a": "a@=1.10~x", "a/1.10": "a@=1.10~x", "a/1.9": "a@1.9",
             name_of(site, "a+x"): "a+x"})
    site.configure(modules={"defaults": ["a@1.9", "a@3"]})
    assert "no install fits the default `a@3`" in site.run("module", "refresh").stderr
    check(a="a@1.9")
    site.configure(modules={"defaults": ["a+x"]})
    site.run("module", "refresh")
    site.configure()
    site.run("uninstall", "-y", "a@main")
    check(**{"a": "a+x", "a/1.10": "a+x"})
    site.run("module", "refresh")
    site.run("uninstall", "-y", "a@=1.10~x")
    check(**{"a": "a+x", "a/1.10": "a+x"})


@every
@newest
def test_versions_and_the_members_of_a_family_exclude_each_other(site, system):
    site.recipe("a", versions=["1", "2"])
    for name in ("one", "two"):
        site.recipe(f"mpi-{name}", provides=["mpi"])
        site.recipe(f"cc-{name}", detect={
            "programs": [name], "version": {"run": [name], "match": "(.)"},
            "compilers": {"c": name},
        })
    user = User(site, system)
    for specs in (["a@1", "mpi-one", "cc-one"], ["a@2", "mpi-two", "cc-two"]):
        site.run("install", *specs)
    for pair in (("a/1", "a/2"), ("mpi-one", "mpi-two"), ("cc-one", "cc-two")):
        alone = [user.after(f"module load {name}")["CMAKE_PREFIX_PATH"] for name in pair]
        failed, said, env = user.attempt(*(f"module load {name}" for name in pair))
        assert failed == (system == "modules") and (not failed or "conflict" in said.lower())
        assert env["CMAKE_PREFIX_PATH"] == alone[0 if failed else 1]


@every
@newest
def test_dependencies_are_hidden_until_asked_for_and_load_by_the_same_names(site, system):
    site.recipe("lib")
    site.recipe("a", depends=["lib"])
    site.run("install", "a")
    user = User(site, system)
    assert "a" in user.avail() and "lib" not in user.avail()
    for name in ("lib", "lib/1.0", name_of(site, "lib")):
        assert user.loaded(f"module load {name}") == ["lib"]
    site.run("install", "lib")
    assert "lib" in user.avail()


@both
def test_a_site_adds_suffixes_and_excludes_packages(site, system):
    site.recipe("tool", build=FULL)
    site.recipe("a", variants={"x": {"default": True}, "y": {"default": False}},
                depends=[needs("tool")])
    site.run("install", "a")
    site.configure(modules={"suffixes": {"+x": "ex", "a+y": "why"}, "exclude": ["tool"]})
    site.run("install", "a+y")
    user = User(site, system)
    assert name_of(site, "a+y").startswith("a/1.0-ex-why-")
    assert user.loaded(f"module load {name_of(site, 'a~y')}") == ["a"]
    env = user.after("module load a/1.0-ex-why")
    assert env["A_DIR"] == str(site.prefix("a+y")) and f"{site.prefix('tool')}/bin" in env["PATH"]
    assert not (user.tree / "tool").exists() and not list(user.tree.glob("a/1.0-[a-z2-7]??????"))
    assert "modules.exclude" in site.fails(1, "module", "name", "tool")
    assert "module load" not in site.run("install", "tool").stderr


@pytest.mark.parametrize("modules, message", [
    ({"layout": "deep"}, "hierarchical"),
    ({"suffixes": {"+x": "a+b"}}, "a suffix holds only"),
    ({"exclude": ["a@@"]}, "config.yaml:1:"),
    ({"families": ["a b"]}, "not the name of a virtual"),
    ({"exlude": []}, "did you mean `exclude`?"),
])
def test_bad_settings_are_refused(site, modules, message):
    site.configure(modules=modules)
    assert message in site.fails(2, "module", "refresh")


def test_a_tcl_file_does_without_the_commands_that_modules_4_lacks(site):
    site.recipe("tool")
    site.recipe("one", provides=["mpi"], depends=[needs("tool")])
    site.recipe("two", provides=["mpi"])
    site.run("install", "one")
    site.run("install", "two")
    user = User(site, "modules")
    for path in user.tree.glob("*/1*"):
        first, rest = path.read_text().split("\n", 1)
        path.write_text(first + "\ncatch {rename family {}; rename depends-on {}}\n" + rest)
    failed, said, env = user.attempt("module load one", "module load two")
    assert failed and "unload one first: only one mpi can be loaded" in said
    assert {"ONE_DIR", "TOOL_DIR"} < set(env) and "TWO_DIR" not in env
    assert user.loaded("module load one; module unload one; module load two") == ["two"]


def test_a_modulefile_reads_as_one_written_by_hand(site):
    site.recipe("tool")
    site.recipe("a", build=FULL, summary="A library", provides=["mpi"], depends=[needs("tool")],
                languages=[], env=setting(A_MODE="two words"))
    site.run("install", "a")
    text = (site.root / "modules/tcl" / name_of(site, "a")).read_text()
    text = text.replace(str(site.prefix("a")), "/p").replace(str(site.root), "/root")
    assert text.replace(name_of(site, "tool"), "tool/V").split("\n", 2)[2] == """\
source /root/modules/hpcpkg-1.tcl

proc ModulesHelp {} {
    puts stderr "A library"
    puts stderr "Spec: a@1.0"
    puts stderr "Prefix: /p"
}

module-whatis "Name: a"
module-whatis "Version: 1.0"
module-whatis "Description: A library"

conflict a
family mpi
depends-on tool/V

prepend-path  PATH              /p/bin:/p/sbin
prepend-path  LD_LIBRARY_PATH   /p/lib
prepend-path  PKG_CONFIG_PATH   /p/lib/pkgconfig
prepend-path  CMAKE_PREFIX_PATH /p
keep-system-man-pages {
    prepend-path  MANPATH           /p/share/man
}

pushenv       A_DIR             /p
pushenv       A_BIN             /p/bin
pushenv       A_LIB             /p/lib
pushenv       A_INC             /p/include
pushenv       A_MODE            "two words"
"""


def test_the_shared_procedures_do_not_reach_a_sites_own_modulefile(site):
    site.recipe("a")
    site.run("install", "a")
    user = User(site, "modules")
    (user.tree / "own").write_text("#%Module\nsetenv SEEN [info procs {*[ep]nv}]\npushenv X 1\n")
    env = user.after("module load a own")
    assert (env["SEEN"], env["X"]) == ("", "1") and "__HPCPKG_WAS_X" not in env


@both
def test_shared_procedures_that_are_lost_come_back(site, system):
    site.recipe("a")
    site.run("install", "a")
    cases = {"install a": Path.unlink, "module refresh": lambda path: path.write_text("{")}
    for mend, damage in cases.items():
        for path in site.root.glob("modules/hpcpkg-1.*"):
            damage(path)
        assert User(site, system).attempt("true", "module load a")[0]
        site.run(*mend.split())
        assert User(site, system).loaded("module load a") == ["a"]


def test_refresh_restores_our_files_and_leaves_the_sites(site):
    site.recipe("a")
    site.run("install", "a")
    ours = site.root / "modules/tcl" / name_of(site, "a")
    (ours.parent / "site").write_text("#%Module\n")
    (ours.parent / "latest").symlink_to(ours.name)
    written = files(site)
    (ours.parent / "0.9-gonexyz").write_text(ours.read_text())
    ours.write_text("damaged")
    site.run("module", "refresh")
    assert files(site) == written
    ours.unlink()
    assert site.built("a") == [] and files(site) == written
    (ours.parent / ".modulerc").write_text("#%Module\n")
    assert "is not hpcpkg's" in site.run("module", "refresh").stderr
    site.run("uninstall", "-y", "a")
    assert {p.name for p in ours.parent.iterdir()} == {"site", "latest", ".modulerc"}
    assert not (site.root / "modules/lua/a").exists()


def test_a_store_with_only_tcl_files_gets_the_rest_at_the_next_install(site):
    site.recipe("a")
    site.recipe("b")
    site.run("install", "a", "b")
    written = files(site)
    for path in written:
        if "/tcl/" not in str(path):
            path.unlink()
    assert site.built("a") == [] and files(site) == written


def test_two_builds_never_share_a_name(site):
    site.recipe("a")
    site.run("install", "a")
    prefix, name = site.prefix("a"), name_of(site, "a")
    old = prefix.name[-32:]
    new = old[:7] + "a" * 25
    record = prefix.with_name(prefix.name.replace(old, new)) / ".hpcpkg/record.json"
    record.parent.mkdir(parents=True)
    twin = json.loads((prefix / ".hpcpkg/record.json").read_text().replace(old, new))
    twin["nodes"][0].update(installed_at=twin["nodes"][0]["installed_at"] + 1, requested=False)
    del twin["checksum"], twin["nodes"][0]["env"]  # as from a release whose hash is not checked
    record.write_text(json.dumps(twin))
    assert f"/{new} gets no module" in site.run("module", "refresh").stderr
    assert str(prefix) in (site.root / "modules/tcl" / name).read_text()
    site.recipe("a", versions=["2"])
    assert f"/{new} gets no module" in site.run("install", "a@2").stderr


def test_refresh_follows_the_recipe_and_outlives_it(site):
    site.recipe("a", env=setting(MODE="old"))
    site.run("install", "a")
    site.recipe("a", env=setting(MODE="new"))
    site.run("module", "refresh")
    assert site.shell("module load a; echo $MODE") == "new\n"
    site.write("a", "broken: [")
    site.run("module", "refresh")
    assert site.shell("module load a; echo $MODE") == "old\n"
