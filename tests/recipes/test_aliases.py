"""Other spellings of a recipe's settings."""

import json

import pytest

ALIASES = [
    {"spec": "fabrics=ucx", "means": "+ucx"},
    {"spec": "fabrics=ofi", "means": "+ofi"},
    {"spec": "fabrics=none", "means": "~ucx~ofi"},
    {"spec": "fabrics=verbs", "means": "+ucx ^net+verbs"},
    {"spec": "fabrics=mxm", "message": "UCX has taken its place: use `+ucx`"},
    {"spec": "~legacy", "means": "~old"},
    {"spec": "+shmem", "means": "+ucx"},
    {"spec": ["+atomics", "build_system=*"], "means": ""},
    {"spec": "io=gpfs", "means": "io=scale"},
    {"spec": "+lustre", "means": "io=lustre"},
]


@pytest.fixture
def mpi(site):
    off = {"default": False}
    site.recipe("net", variants={"verbs": off}, aliases=[{"spec": "+ib", "means": "+verbs"}])
    depends = [{"spec": "net", "when": "+ucx"}]
    site.recipe("ompi", provides=["mpi"], aliases=ALIASES, depends=depends, variants={
        "ucx": off, "ofi": off, "old": {"default": True},
        "io": {"values": ["nfs", "scale", "lustre"], "multi": True, "default": "none"},
    })
    return site


def hashes(site, *words):
    return {name: node["hash"] for name, node in site.nodes(*words).items()}


@pytest.mark.parametrize("typed, own", [
    ("ompi fabrics=ucx", "ompi+ucx"),
    ("ompi fabrics=ucx,ofi", "ompi+ucx+ofi"),
    ("ompi+ucx fabrics=ucx", "ompi+ucx"),
    ("ompi fabrics=verbs", "ompi+ucx ^net+verbs"),
    ("ompi fabrics=ucx ^net+ib", "ompi+ucx ^net+verbs"),
    ("ompi~legacy", "ompi~old"),
    ("ompi legacy=False", "ompi~old"),
    ("ompi+atomics build_system=autotools", "ompi"),
    ("ompi+lustre io=gpfs,nfs", "ompi io=lustre,nfs,scale"),
    ("mpi fabrics=ofi", "ompi+ofi"),
])
def test_an_alias_resolves_as_our_own_spelling_does(mpi, typed, own):
    assert hashes(mpi, typed) == hashes(mpi, own)


@pytest.mark.parametrize("typed, words", [
    ("ompi fabrics=ucx,mxm", ["no equal of `fabrics=mxm`", "UCX has taken its place"]),
    ("ompi fabrics=psm", ["no equal of `fabrics=psm`", "fabrics=ofi (+ofi)"]),
    ("ompi~atomics", ["no equal of `~atomics`", "the nearest is +atomics"]),
    ("ompi~shmem", ["no equal of `~shmem`", "the nearest is +shmem (+ucx)"]),
    ("ompi~atomics fabrics=mxm +fast",
     ["`~atomics`", "UCX has taken its place", "no variant `fast`"]),
    ("ompi patches:=a1b2c3d", ["leave it out"]),
    ("ompi~ucx fabrics=ucx", ["`fabrics=ucx` means `+ucx`", "contradicts"]),
    ("ompi fabric=ucx", ["did you mean `fabrics`"]),
    ("ompi io=nfz", ["did you mean `nfs`"]),
])
def test_what_has_no_equal_is_refused_with_the_nearest(mpi, typed, words):
    message = mpi.fails(2, "spec", typed)
    assert all(word in message for word in words), message


def test_queries_take_aliases_and_output_does_not(mpi):
    mpi.run("install", "ompi", "fabrics=ucx")
    mpi.run("install", "ompi")
    for query in ["ompi fabrics=ucx", "fabrics=ucx", "mpi fabrics=ucx"]:
        found = mpi.run("find", query).stdout
        assert found.count("ompi@") == 1 and "+ucx" in found and "fabrics" not in found
    assert "ucx" in mpi.run("diff", "ompi fabrics=ucx", "ompi", status=None).stdout


@pytest.mark.parametrize("name", ["ompi", "mpi", "all"])
@pytest.mark.parametrize("key", ["require", "prefer"])
def test_the_configuration_takes_aliases(mpi, name, key):
    mpi.configure(packages={name: {key: ["fabrics=ofi"]}})
    assert mpi.nodes("mpi")["ompi"]["variants"]["ofi"] is True


def test_an_external_takes_aliases(mpi):
    mpi.configure(packages={"net": {"externals": [{"spec": "net@1.0+ib", "prefix": "/usr"}]}})
    assert mpi.nodes("net+verbs")["net"]["status"] == "external"


def test_a_stack_is_locked_in_our_own_spelling(mpi):
    stack = mpi.path / "stack.yaml"
    matrix = [["ompi"], ["fabrics=ucx", "fabrics=ofi"]]
    stack.write_text(json.dumps({"specs": ["ompi+ucx", {"matrix": matrix}]}))
    mpi.run("lock", "-f", stack)
    assert "fabrics" not in (mpi.path / "stack.lock").read_text()
    assert len(mpi.json("spec", "-f", stack, "--locked")["roots"]) == 2


def test_a_recipe_may_not_use_an_alias(mpi):
    mpi.recipe("app", depends=["ompi fabrics=ucx"])
    assert "write `+ucx`" in mpi.fails(2, "lint", "app")


@pytest.mark.parametrize("alias, words", [
    ({"spec": "+a+b", "means": ""}, "an alias is one"),
    ({"spec": "k=a,b", "means": ""}, "an alias is one"),
    ({"spec": "+a"}, "means or message"),
    ({"spec": "+a", "means": "other+b"}, "with no name"),
    ({"spec": "+a", "means": "", "replaces": "b"}, "`b`, which is no on/off variant"),
    ({"spec": "+a", "message": "no", "replaces": "b"}, "goes with `means`"),
    ({"spec": "+a", "means": "+nothing"}, "no variant `nothing`"),
])
def test_a_faulty_alias_is_found(site, alias, words):
    site.recipe("p", aliases=[alias])
    assert words in site.fails(2, "lint", "p")


def test_lint_finds_an_alias_that_a_variant_hides(site):
    site.recipe("p", variants={"a": {}, "b": {}}, aliases=[{"spec": "+a", "means": "+b"}])
    assert "never used" in site.fails(2, "lint", "p")


@pytest.fixture
def sets(site):
    """UCX is on by default, and only version 2 has it."""
    off = {"default": False}
    site.recipe("p", versions=["1", "2"], provides=["mpi@:1"], variants={
        "ucx": {"default": True, "when": "@2"}, "ofi": off, "cuda": off,
    }, aliases=[
        {"spec": ["fabrics=ucx", "+shmem"], "means": "+ucx"},
        {"spec": "fabrics=ofi", "means": "+ofi", "replaces": "ucx"},
        {"spec": "fabrics=cma", "means": "", "replaces": "ucx"},
        {"spec": "fabrics=none", "means": "~ucx~ofi"},
        {"spec": ["fabrics=auto", "~debug"], "means": ""},
        {"spec": "gpu=*", "means": "+cuda"},
        {"spec": "+threads", "means": "@2"},
    ])
    return site


def switched_on(node):
    return {name for name, value in node["variants"].items() if value is True}


@pytest.mark.parametrize("typed, on", [
    ("p fabrics=ofi", "ofi"),
    ("p fabrics:=ofi", "ofi"),
    ("mpi fabrics=ofi", "ofi"),
    ("p fabrics=cma", ""),
    ("p fabrics=none", ""),
    ("p fabrics=auto", "ucx"),
    ("p fabrics=ofi,ucx", "ofi ucx"),
    ("p fabrics=ofi +ucx", "ofi ucx"),
    ("p fabrics=ofi +shmem", "ofi ucx"),
    ("p@1 fabrics=ofi", "ofi"),
    ("p@1 fabrics=none", ""),
    ("p gpu=80", "cuda ucx"),
])
def test_a_value_replaces_the_default_unless_the_spec_names_that_too(sets, typed, on):
    assert switched_on(sets.nodes(typed)["p"]) == set(on.split())


@pytest.mark.parametrize("name", ["p", "mpi", "all"])
@pytest.mark.parametrize("key", ["require", "prefer"])
def test_a_value_replaces_the_default_in_the_configuration(sets, name, key):
    sets.configure(packages={name: {key: ["fabrics=ofi"]}})
    assert switched_on(sets.nodes("mpi")["p"]) == {"ofi"}


def test_a_value_replaces_the_default_in_a_stack_and_an_external(sets):
    stack = sets.path / "stack.yaml"
    stack.write_text(json.dumps({"specs": ["p fabrics=ofi"]}))
    sets.run("lock", "-f", stack)
    assert switched_on(sets.nodes("-f", stack, "--locked")["p"]) == {"ofi"}
    sets.configure(packages={"p": {"externals": [{"spec": "p@2 fabrics=ofi", "prefix": "/usr"}]}})
    node = sets.nodes("p~ucx+ofi")["p"]
    assert node["status"] == "external" and switched_on(node) == {"ofi"}


def test_a_query_finds_whatever_has_the_value_and_a_request_does_not_reuse_it(sets):
    sets.run("install", "p fabrics=ofi,ucx")
    assert sets.built("p fabrics=ofi") == ["p"]
    for query, count in [("p fabrics=ofi", 2), ("fabrics=ofi", 2), ("p fabrics=ofi ~ucx", 1),
                         ("p fabrics=ucx", 1), ("p fabrics=none", 0)]:
        assert sets.run("find", query, status=None).stdout.count("p@") == count, query


def test_a_setting_for_every_package_reaches_those_that_really_have_it(sets):
    sets.recipe("dep", variants={"debug": {"default": True},
                                 "gpu": {"values": ["70", "80"], "default": "70"}})
    recipe = json.loads((sets.repo / "p/recipe.yaml").read_text())
    sets.write("p", json.dumps({**recipe, "depends": ["dep"]}))
    typed = sets.nodes("p ~~debug gpu==80")
    sets.configure(packages={"all": {"require": "~debug gpu=80"}})
    for nodes in (typed, sets.nodes("p")):
        assert nodes["dep"]["variants"] == {"debug": False, "gpu": "80"}
        assert switched_on(nodes["p"]) == {"ucx"}


def test_a_providers_version_is_not_taken_for_the_virtuals(sets):
    assert sets.nodes("p+threads")["p"]["version"] == "2"
    assert "mpi@2" not in sets.run("spec", "mpi+threads", status=None).stderr
