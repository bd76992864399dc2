"""Small random repositories, against an exhaustive search that shares no code with the solver."""

import itertools
import json
import os
import random

import pytest

from support import Site

NAMES = ["p0", "p1", "p2", "p3"]


def random_term(rng, name):
    """Constraints on one package: (name, lowest, highest, switch, mode)."""
    low, high = sorted(rng.choices([1, 2, 3], k=2)) if rng.random() < 0.3 else (1, 3)
    plain = name == "v"
    switch = rng.choice([True, False]) if rng.random() < 0.3 and not plain else None
    mode = rng.choice("xy") if rng.random() < 0.06 and not plain else None
    return name, low, high, switch, mode


def random_condition(rng, owner):
    terms = [random_term(rng, "")] if rng.random() < 0.7 else []
    if rng.random() < 0.25:
        terms.append(random_term(rng, rng.choice([n for n in NAMES if n != owner])))
    return terms


def term_text(term, caret=""):
    name, low, high, switch, mode = term
    switch_text = {True: "+s", False: "~s", None: ""}[switch]
    return f"{caret if name else ''}{name}@{low}:{high}{switch_text}" + (f" m={mode}" * bool(mode))


def condition_text(terms):
    return " ".join(term_text(term, "^") for term in terms)


def random_recipe(rng, name):
    later = NAMES[NAMES.index(name) + 1:]
    targets = later * 5 + ["v"] * (len(later) or 1) + NAMES
    return {
        "versions": rng.sample([1, 2, 3], rng.choice([2, 2, 3])),
        "switch_from": rng.choice([1, 1, 1, 2]),
        "default": rng.choice([True, False]),
        "has_mode": rng.random() < 0.3,
        "depends": [(random_term(rng, rng.choice(targets)), random_condition(rng, name))
                    for _ in range(rng.randint(len(later) // 2, len(later) + 1))],
        "conflicts": [c for c in [random_condition(rng, name)] if c and rng.random() < 0.15],
        "provides": [(rng.choice([1, 2, 3]), random_term(rng, ""))
                     for _ in range(name in NAMES[2:])],
    }


def write_recipe(site, name, recipe, rng=None):
    def shuffled(items):
        return rng.sample(items, len(items)) if rng else items

    variants = {"s": {"default": recipe["default"], "when": f"@{recipe['switch_from']}:"}}
    if recipe["has_mode"]:
        variants["m"] = {"values": ["x", "y"], "default": "x"}
    keys = {
        "name": name,
        "versions": shuffled([str(v) for v in recipe["versions"]]),
        "variants": variants,
        "depends": [{"spec": term_text(t), "when": condition_text(c)}
                    for t, c in recipe["depends"]],
        "conflicts": shuffled([condition_text(c) for c in recipe["conflicts"]]),
        "provides": [{"spec": f"v@:{top}", "when": term_text(c)} for top, c in recipe["provides"]],
    }
    site.write(name, json.dumps(dict(shuffled(list(keys.items())))))


def settings(recipe):
    for version in recipe["versions"]:
        switches = [True, False] if version >= recipe["switch_from"] else [None]
        yield from itertools.product([version], switches, "xy" if recipe["has_mode"] else [None])


def fits(setting, term):
    _, low, high, switch, mode = term
    return low <= setting[0] <= high and switch in (None, setting[1]) and mode in (None, setting[2])


def grow(repo, request, chosen, provider):
    """The least graph that these choices give, as {name: dependencies}; None if it is not valid."""
    def holds(owner, terms):
        return all(
            (not t[0] or t[0] in graph[owner]) and fits(chosen[t[0] or owner], t) for t in terms)

    def satisfied(term):
        if term[0] != "v":
            return fits(chosen[term[0]], term)
        return any(term[1] <= top and fits(chosen[provider], when)
                   for top, when in repo[provider]["provides"])

    graph, size = {request[0][0]: set()}, 0
    while size != (size := sum(1 + len(deps) for deps in graph.values())):
        for name in list(graph):
            for term, when in repo[name]["depends"]:
                if holds(name, when):
                    if not satisfied(term):
                        return None
                    target = provider if term[0] == "v" else term[0]
                    graph[name].add(target)
                    graph.setdefault(target, set())
    left = dict(graph)
    while leaves := [name for name, deps in left.items() if not deps & set(left)]:
        left = {name: deps for name, deps in left.items() if name not in leaves}
    conflict = any(holds(name, c) for name in graph for c in repo[name]["conflicts"])
    wanted = all(term[0] in graph and satisfied(term) for term in request)
    return graph if wanted and not conflict and not left else None


def best_root_version(repo, request):
    options = [list(settings(repo[name])) for name in NAMES]
    options[0].sort(key=lambda setting: -setting[0])
    for *combination, provider in itertools.product(*options, NAMES[2:]):
        if grow(repo, request, dict(zip(NAMES, combination)), provider):
            return combination[0][0]
    return None


def assert_valid(repo, request, answer):
    nodes = {node["name"]: node for node in answer["nodes"]}
    chosen = {name: next(settings(repo[name])) for name in NAMES}
    for name, node in nodes.items():
        chosen[name] = (int(node["version"]), node["variants"].get("s"), node["variants"].get("m"))
        assert chosen[name] in settings(repo[name])
    providers = {dep["name"] for node in nodes.values() for dep in node["deps"] if dep["virtuals"]}
    assert len(providers) <= 1
    graph = {name: {dep["name"] for dep in node["deps"]} for name, node in nodes.items()}
    assert grow(repo, request, chosen, min(providers, default="p2")) == graph


@pytest.mark.parametrize("seed", range(int(os.environ.get("SOLVER_SEEDS", 3))))
def test_the_solver_agrees_with_exhaustive_search(tmp_path, seed):
    rng, verdicts = random.Random(seed), []
    for round_number in range(60):
        repo = {name: random_recipe(rng, name) for name in NAMES}
        request = [random_term(rng, n)[:4] + (None,)
                   for n in ["p0"] + rng.sample(NAMES[1:], rng.choice([0, 0, 0, 1, 1, 2]))]
        words = [term_text(request[0])] + [term_text(term, "^") for term in request[1:]]
        site = Site(tmp_path / str(round_number))
        site.env["PATH"] = "/nowhere"
        for name in NAMES:
            write_recipe(site, name, repo[name])
        best = best_root_version(repo, request)
        result = site.run("spec", "--json", *words, status=0 if best else 3)
        verdicts.append(bool(best))
        if not best:
            assert len(result.stderr.splitlines()) <= 15
            continue
        answer = json.loads(result.stdout)
        assert_valid(repo, request, answer)
        assert answer["nodes"][0]["version"] == str(best)
        site.run("why", rng.choice(answer["nodes"])["name"], *words)

        for name in rng.sample(NAMES, len(NAMES)):
            (site.repo / name / "recipe.yaml").unlink()
            (site.repo / name).rmdir()
            write_recipe(site, name, repo[name], rng)
        assert site.json("spec", *words) == answer
    assert 5 < sum(verdicts) < 55
