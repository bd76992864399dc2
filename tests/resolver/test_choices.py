"""Which of several valid answers the resolver gives, and that it says why."""

import json
import random
import re
import shutil

from support import Site


def test_release_candidates_and_branches_come_only_on_request(site):
    order = ["main", "1.11rc1", "1.10.1", "1.10", "1.10rc1", "1.9", "1.5.7-0.2.gbd7e502"]
    site.recipe("a", versions=sorted(order))
    site.recipe("b", versions=["2022-rc.2", "2022"])
    assert [each["version"] for each in site.json("info", "a")["versions"]] == order
    chosen = {"a": "1.10.1", "a@:1.10.0": "1.10", "a@1.11rc1": "1.11rc1", "a@main": "main",
              "a@1.5": "1.5.7-0.2.gbd7e502", "b": "2022"}
    assert {spec: site.nodes(spec)[spec[0]]["version"] for spec in chosen} == chosen


def test_a_tie_is_broken_in_one_way_whatever_the_order_of_files_and_keys(tmp_path):
    recipes = {
        "app": {"depends": ["dep", "mpi"], "conflicts": ["^dep mode=a"]},
        "dep": {"variants": {"mode": {"values": ["a", "b", "c"], "default": "a"}}},
        **{name: {"provides": ["mpi"]} for name in ("one", "two", "three")},
    }
    shuffler, answers = random.Random(5), set()
    for _ in range(20):
        site = Site(tmp_path / "site")
        for name in shuffler.sample(sorted(recipes), len(recipes)):
            keys = [("name", name), ("versions", ["1"]), *recipes[name].items()]
            site.write(name, json.dumps(dict(shuffler.sample(keys, len(keys)))))
        answers.add(site.run("spec", "--json", "app").stdout)
        shutil.rmtree(site.path)
    [answer] = answers
    assert {node["name"]: node["variants"] for node in json.loads(answer)["nodes"]} == {
        "app": {}, "dep": {"mode": "b"}, "one": {}}


def test_a_tuned_install_is_not_passed_over_without_a_reason(site):
    site.recipe("dep", variants={"x": {"default": False}})
    site.write("app", "name: app\nversions: ['1']\ndepends: [dep+x]\n")
    old = site.json("install", "dep~x")["roots"][0]
    error = site.fails(3, "spec", "app ^dep~x")
    assert re.search(r"app needs dep\+x +\(repo/app/recipe.yaml:3", error)
    assert "you asked for app ^dep~x" in error
    assert site.nodes("app")["dep"]["status"] == "to-build"
    why = site.run("why", "dep", "app").stdout
    assert old[:7] in why and "app needs dep+x" in why and "app/recipe.yaml:3" in why
