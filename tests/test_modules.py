"""Modulefiles, under the real Environment Modules."""

import random

from support import script

FULL = script('cd "$PREFIX"; mkdir -p bin sbin include lib/pkgconfig share/man; touch file')


def variables(site, commands):
    return dict(item.split("=", 1) for item in site.shell(f"{commands}; env -0").split("\0")[:-1])


def test_a_module_sets_the_search_paths_and_openhpc_variables(site):
    site.recipe("my-lib", build=FULL, summary="A library", homepage="https://example.org")
    site.run("install", "my-lib")
    env, prefix = variables(site, "module load my-lib"), site.prefix("my-lib")
    assert env["PATH"].startswith(f"{prefix}/bin:{prefix}/sbin:")
    assert env["LD_LIBRARY_PATH"] == env["MY_LIB_LIB"] == f"{prefix}/lib"
    assert env["PKG_CONFIG_PATH"] == f"{prefix}/lib/pkgconfig"
    assert env["MANPATH"].startswith(f"{prefix}/share/man:") and env["MANPATH"].endswith(":")
    assert (env["MY_LIB_DIR"], env["MY_LIB_INC"]) == (str(prefix), f"{prefix}/include")
    assert "Description: A library" in site.shell("module whatis my-lib 2>&1")

    site.configure(modules={"ld_library_path": False, "openhpc_variables": False})
    site.run("module", "refresh")
    assert not {"LD_LIBRARY_PATH", "MY_LIB_DIR"} & set(variables(site, "module load my-lib"))


def test_run_dependencies_load_and_unloading_restores_the_environment(site):
    site.recipe("tool", build=FULL)
    site.recipe("lib", build=FULL)
    site.recipe("a", build=FULL, depends=["lib", {"spec": "tool", "type": "run"}], env={"run": [
        {"append": "WORDS", "value": "x", "separator": " "},
    ]})
    site.run("install", "a")
    loaded = variables(site, "export WORDS=w; module load a")
    assert "TOOL_DIR" in loaded and "LIB_DIR" not in loaded and loaded["WORDS"] == "w x"
    before, after = (
        {k: v for k, v in variables(site, commands).items() if v and not k.startswith("_")}
        for commands in ("true", "module load a; module unload a")
    )
    assert after == before


def test_any_text_arrives_byte_for_byte(site):
    rng = random.Random(1)
    pieces = ["[exit]", "$y", '"', "'", "\\", "{", "}", "]]", "\n", " ", ";", "#", "é", "`x`", ":~"]
    values = ["<" + "".join(rng.choices(pieces, k=8)) + ">" for _ in range(40)]
    site.recipe("a", summary=values[0] + " { [x", env={"run": [
        {"set": f"V{i}", "value": value} for i, value in enumerate(values)
    ]})
    site.run("install", "a")
    env = variables(site, "module load a")
    assert [env[f"V{i}"] for i in range(len(values))] == values
    assert values[0] + " { [x" in site.shell("module help a 2>&1")


def test_the_default_is_the_highest_release_and_the_build_that_was_asked_for(site):
    site.recipe("a", versions=["1.9", "1.10rc1", "1.10", "2.0rc1", "main"],
                variants={"x": {"default": False}})
    site.recipe("user", depends=["a@1.10+x"])
    for spec in ("user", "a@1.9", "a@1.10~x", "a@=1.10rc1", "a@=2.0rc1", "a@main"):
        site.run("install", spec)

    def loaded(name):
        return variables(site, f"module load {name}")["A_DIR"]

    assert loaded("a") == loaded("a/1.10") == str(site.prefix("a@1.10~x"))
    assert loaded("a/1.9") == str(site.prefix("a@1.9"))
    name = site.run("module", "name", "a@1.10+x").stdout.strip()
    assert name == "a/1.10-" + site.json("find", "a+x")["roots"][0][:7]
    assert site.shell(f"module load a; module load {name} 2>&1 || true").count("conflict") >= 1
    site.run("uninstall", "-y", "a@1.10~x")
    assert loaded("a") == str(site.prefix("a+x"))


def test_refresh_restores_our_files_and_leaves_the_sites(site):
    site.recipe("a")
    site.run("install", "a")
    ours = site.root / "modules/tcl" / site.run("module", "name", "a").stdout.strip()
    text = ours.read_text()
    (ours.parent / "0.9-gonexyz").write_text(text)
    (ours.parent / "site").write_text("#%Module\n")
    ours.write_text("damaged")
    site.run("module", "refresh")
    assert ours.read_text() == text
    assert {p.name for p in ours.parent.iterdir()} == {ours.name, "site", ".modulerc"}
    ours.unlink()
    assert site.built("a") == [] and ours.read_text() == text


def test_refresh_follows_the_recipe_and_outlives_it(site):
    site.recipe("a", env={"run": [{"set": "MODE", "value": "old"}]})
    site.run("install", "a")
    site.recipe("a", env={"run": [{"set": "MODE", "value": "new"}]})
    site.run("module", "refresh")
    assert variables(site, "module load a")["MODE"] == "new"
    site.write("a", "broken: [")
    site.run("module", "refresh")
    assert variables(site, "module load a")["MODE"] == "old"
