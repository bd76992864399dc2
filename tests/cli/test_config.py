"""Merging configuration files, and showing what is in force."""

import json

import pytest

from support import script
from support.skips import needs_namespaces


def layer(site, earlier, later):
    """Writes the root's file and the one that `--config` names."""
    site.root.mkdir(exist_ok=True)
    (site.root / "config.yaml").write_text(json.dumps(earlier))
    site.configure(**later)


def shown(site, *words):
    return {each["key"]: each["value"] for each in site.json("config", *words)["settings"]}


def test_config_shows_each_value_with_the_file_that_set_it(site):
    site.root.mkdir()
    first, last = site.root / "config.yaml", site.path / "config.yaml"
    first.write_text('mirrors: [/a, /b]\npackages:\n  x.y: {require: "+v", prefer: "@1"}\n')
    last.write_text('repos: [repo]\nmirrors: [/c]\npackages: {x.y: {prefer: "@2", require: }}\n')
    result = site.json("config")
    found = {s["key"]: (s["value"], s["file"], s["line"]) for s in result["settings"]}
    assert result["files"][-2:] == [str(first), str(last)]
    assert found["mirrors"] == (["/c"], str(last), 2)
    assert found["packages.x.y.require"] == ("+v", str(first), 3)
    assert found["packages.x.y.prefer"] == ("@2", str(last), 3)
    assert found["modules.layout"] == ("flat", None, None)
    assert site.run("config", "packages.x.y.prefer").stdout.split() == [
        "packages:", "x.y:", "prefer:", '"@2"', "#", f"{last}:3"]
    assert "did you mean `mirrors`?" in site.fails(1, "config", "mirors")

    last.write_text(site.run("config").stdout)
    first.unlink()
    again = {s["key"]: s["value"] for s in site.json("config")["settings"]}
    assert json.dumps(again) == json.dumps({key: value[0] for key, value in found.items()})


@needs_namespaces("-nm")
@pytest.mark.parametrize("later, in_force", [
    (True, False), ({"network": True}, True), ({"writable": None}, True), ({"writable": []}, False),
])
def test_a_folder_is_writable_only_if_config_shows_it(site, later, in_force):
    (site.path / "out").mkdir()
    layer(site, {"sandbox": {"writable": ["../out"]}}, {"sandbox": later})
    site.recipe("a", build=script(f'touch "$PREFIX/file"; touch {site.path}/out/made || true'))
    site.run("install", "a")
    assert (site.path / "out/made").exists() == in_force
    assert (shown(site).get("sandbox.writable") == ["../out"]) == in_force


def test_a_map_that_stands_for_a_list_of_one_is_replaced_whole(site):
    site.recipe("a")
    env = [{"set": "OLD", "value": "1"}]
    layer(site, {"packages": {"a": {"externals": {"spec": "a@1", "prefix": "/", "env": env}}}},
          {"packages": {"a": {"externals": {"spec": "a@2", "prefix": "/usr"}}}})
    merged = site.nodes("a")["a"]
    assert shown(site, "packages") == {
        "packages.a.externals.spec": "a@2", "packages.a.externals.prefix": "/usr"}
    (site.root / "config.yaml").unlink()
    assert merged["version"] == "2" and site.nodes("a")["a"] == merged


def test_an_empty_fact_or_order_of_providers_is_a_value(site):
    site.recipe("app", depends=["net", {"spec": "extra", "when": "host.launcher=slurm"}])
    site.recipe("extra")
    for name in ("one", "two"):
        site.recipe(name, provides=["net"])
    earlier = {"host": {"launcher": "slurm"}, "providers": {"net": ["two"]}}
    layer(site, earlier, {"host": None, "providers": None})
    assert set(site.nodes("app")) == {"app", "two", "extra"}
    assert (shown(site)["host.launcher"], shown(site)["providers.net"]) == ("slurm", ["two"])
    layer(site, earlier, {"host": {"launcher": None}, "providers": {"net": None}})
    assert set(site.nodes("app")) == {"app", "one"}
    assert (shown(site)["host.launcher"], shown(site)["providers.net"]) == ("none", [])


def test_two_spellings_of_a_suffixs_spec_are_one_key(site):
    site.recipe("a", variants={"x": {"default": True}})
    layer(site, {"modules": {"suffixes": {"a +x": "old"}}},
          {"modules": {"suffixes": {"a+x": "new"}}})
    site.run("install", "a")
    assert site.run("module", "name", "a").stdout.startswith("a/1.0-new-")
    assert shown(site, "modules.suffixes") == {"modules.suffixes.a+x": "new"}


def test_a_stack_file_ranks_between_the_others(site):
    layer(site, {"slurm": {"account": "root", "time": "1", "cores": 1}}, {"slurm": {"cores": 3}})
    stack = site.path / "stack.yaml"
    stack.write_text("specs: [a]\nslurm: {time: 2, cores: 2}\n")
    found = shown(site, "-f", stack)
    assert [found[f"slurm.{key}"] for key in ("account", "time", "cores")] == ["root", "2", "3"]
    assert "specs" not in found


def test_a_part_of_a_stacks_configuration_can_be_asked_for(site):
    stack = site.path / "stack.yaml"
    stack.write_text("specs: [a]\nslurm: {time: 2, cores: 2}\n")
    assert shown(site, "slurm.time", "-f", stack) == {"slurm.time": "2"}


def test_a_part_is_found_beside_a_key_that_its_name_starts_with(site):
    site.configure(packages={"x": {"args": ["1"]}, "x.y": {"args": ["2"]}})
    assert shown(site, "packages.x.y") == {"packages.x.y.args": ["2"]}
    assert shown(site, "packages.x.args") == {"packages.x.args": ["1"]}


@pytest.mark.parametrize("earlier, later, message", [
    ({"padding": "much"}, {"padding": 1}, "root/config.yaml:1:13: this is a whole number"),
    ({}, {"mirors": None}, "did you mean `mirrors`?"),
    ({"permissions": {"write": "group"}}, {"permissions": {"read": "user"}}, "able to read too"),
])
def test_merging_hides_no_mistake(site, earlier, later, message):
    layer(site, earlier, later)
    assert message in site.fails(2, "config")
