"""Reading recipes and configuration as people write them, linting, and the index."""

import json
import shutil

import pytest

from support import let_clock_tick

HEAD = "name: a\nversions: [1.10]\n"


@pytest.mark.parametrize("text, place, message", [
    ("varaints: {}", "3:1", "did you mean `variants`?"),
    ("name: b", "3:1", "duplicate key `name`, first given on line 1"),
    ("depends:\n  - ucx@1.2:", "4:5", "quote this spec"),
    ("depends:\n  - {spec: b, when: @1.2:}", "4:21", "quote specs"),
    ("depends: [b fabrics=ucx,ofi]", "3:11", "as two items"),
    ("depends:\n  - {spec: b, when: !cuda }", "4:21", "as a tag"),
    ("depends:\n\t- b", "4:1", "does not allow tabs"),
    ("depends: [{spec: b, type: biuld}]", "3:27", "did you mean `build`?"),
    ("depends: ['b@2:1']", "3:11", "the range `2:1` is empty"),
    ("depends: [b c]", "3:11", "names two packages"),
    ("depends: [b ^c]", "3:11", "only of its direct dependencies"),
    ("depends: [b++x]", "3:11", "propagates only in a request"),
    ("variants: {x: {values: [p, q], default: r}}", "3:41", "is not among the values"),
    ("variants: {x: {default: maybe}}", "3:25", "must be true or false"),
    ("build: {system: make, args: ['${prefx}']}", "3:30", "did you mean `prefix`?"),
    ("build: {system: make, args: [{with: x}]}", "3:37", "no variant `x`"),
    ("build: {system: autotool}", "3:17", "did you mean `autotools`?"),
    ("checks: [{run: [x], expect: '('}]", "3:29", "not an extended regular expression"),
    ("patches: [../other.patch]", "3:11", "must be in the recipe's folder"),
    ("format: 2", "3:9", "reads formats up to 1"),
    ("```", "3:1", "which are Markdown's"),
    ("summary:\xc2\xa0x\nlicense: y", "4:1", "line 3 has a no-break space"),
    ("---\nname: b", "4:1", "a second YAML document"),
    ("summary: caf\xe9 x", "3:14", "save the file as UTF-8"),
    ("summary: " + "[" * 100_000, "3:42", "nested deeper than the limit"),
], ids=lambda value: value[:24])
def test_an_error_has_its_place_and_a_way_out(site, text, place, message):
    path = site.write("a", (HEAD + text + "\n").encode("latin-1"))
    error = site.fails(2, "spec", "a")
    assert f"error: {path}:{place}: " in error and message in error


@pytest.mark.parametrize("text, message", [
    ("build: {system: make, args: [\u2013with-x]}", "a typographic dash"),
    ("build: {system: make, args: [\u201c--with-x\u201d]}", "a curly quote"),
    ("build: {system: make, dir: src\u00a0}", "a no-break space"),
    ("build: {system: script, steps: [run:\u00a0true]}", "a no-break space"),
    ("url: file:///a.tgz\u200b", "a zero-width space"),
    ("variants:\n\u00a0\u00a0x: {default: true}", "a no-break space"),
    ("build:\n  system:\u00a0make", "a no-break space"),
    ("\ufeffsummary: joined from two files", "a byte-order mark"),
    ("summary:x\nlicense: y", "on line 3, write `key: value`"),
    ("summary = x\nlicense: y", "on line 3, write `key: value`"),
    ("variants: {<<: {x: {default: true}}}", "does not merge maps"),
    ("checks:\n  - file:", "`file` has no value"),
    ("depends:\r\t- b", "does not allow tabs"),
], ids=lambda value: ascii(value[:24]))
def test_a_slip_that_cannot_be_seen_is_named(site, text, message):
    site.write("a", HEAD + text + "\n")
    assert message in site.fails(2, "spec", "a")


def test_an_empty_recipe_is_called_empty(site):
    site.write("a", "# nothing yet\n")
    assert "this file is empty" in site.fails(2, "spec", "a")


def test_prose_and_quoted_values_may_hold_any_character(site):
    prose = "\u201cfast\u201d at 10\u00a0GB/s"
    text = HEAD + f"summary: {prose}\nbuild: {{system: make, args: ['{prose}']}}\n"
    site.write("a", text)
    assert site.json("info", "a")["summary"] == prose
    assert prose in site.run("install", "--dry-run", "a").stdout
    site.write("a", text + "license: x\ndepends: [{spec: b, when: @2}]")
    assert "no-break" not in site.fails(2, "spec", "a")


CLEAN = """name: a
summary: café
versions:
  - version: 1.10
  - version: 1.9
variants:
  x: {default: true}
depends:
  - {spec: b, type: [build], when: +x}
build:
  system: script
  steps:
    - run: |
        one
        two
"""


@pytest.mark.parametrize("saved", [
    CLEAN.replace("\n", "\r\n").encode(),
    CLEAN.replace("\n", "\r").encode(),
    CLEAN.encode("utf-8-sig"),
    CLEAN.encode("utf-16"),
    ("---\n# note\n" + CLEAN + "conflicts:\n...\n").encode(),
    CLEAN.replace("true", "Yes").replace("[build]", "build").encode(),
], ids=["crlf", "cr", "bom", "utf-16", "marks", "loose"])
def test_a_file_as_people_save_it_reads_as_the_clean_one(site, saved):
    site.recipe("b")
    site.write("a", CLEAN)
    clean = site.json("spec", "a"), site.json("info", "a")
    assert clean[0]["nodes"][0]["version"] == "1.10"
    site.write("a", saved)
    assert (site.json("spec", "a"), site.json("info", "a")) == clean


def test_lint_finds_what_takes_other_files_to_see(site):
    site.recipe("dep", variants={"fast": {"default": True}})
    site.write("a", HEAD + """depends:
  - dpe
  - dep+fats
  - {spec: dep, when: "@3:"}
  - {spec: dep, when: "+lanl"}
  - {spec: dep, when: "host.moon=full"}
  - {spec: dep, when: "^b"}
  - {when: "+x", group: [{spec: dep, when: "~x"}]}
  - {spec: dep, when: "+old"}
variants: {x: {default: true}, old: {default: true, when: "@:1.9"}}
patches: [gone.patch]
build: {system: make, args: ["${deps.other.prefix}"]}
""")
    site.recipe("b")
    site.write("c", HEAD, "recipe.yml")
    problems = json.loads(site.run("lint", "--json", status=2).stdout)["problems"]
    assert [(p["line"], p["message"].split(":")[0]) for p in problems] == [
        (4, "no package is called `dpe`"),
        (5, "dep has no variant `fats`"),
        (6, "`@3"),
        (7, "a has no variant `lanl`"),
        (8, "no repo.yaml defines the host fact `moon`"),
        (9, "`^b` never holds"),
        (10, "`+x ~x` never holds"),
        (11, "`+old` never holds"),
        (12, "`@"),
        (13, "there is no file `gone.patch` beside the recipe"),
        (14, "a does not depend on `other`"),
        (1, "this is not read"),
    ]
    site.run("lint", "dep")


def test_the_built_in_recipes_lint_clean(site):
    site.configure(repos=["builtin"])
    assert site.json("lint")["problems"] == []


def test_a_shared_part_adds_variants_and_dependencies(site):
    part = "variants: {gpu: {default: %s}}\ndepends: [{spec: kit, when: +gpu}]"
    site.write("_include", part % "false", "gpu.yaml")
    site.recipe("kit")
    site.recipe("a", include=["gpu"])
    site.recipe("b", include=["gpu"], variants={"gpu": {"default": True}})
    assert sorted(site.nodes("a")) == ["a"] and sorted(site.nodes("b")) == ["b", "kit"]
    site.write("_include", part % "true", "gpu.yaml")
    assert sorted(site.nodes("a")) == ["a", "kit"]


def test_recipes_share_test_files_and_an_install_keeps_them(site):
    site.write("_include", "echo shared $(cat input)", "show.sh")
    site.write("_include", "data", "input")
    site.write("b", "own", "tests/input")
    for name, said in (("a", "shared data"), ("b", "shared own")):
        site.recipe(name, test_files=["show.sh", "input"],
                    tests=[{"name": "shows", "run": "sh show.sh", "expect": f"^{said}$"}])
        site.run("install", name)
        assert "1 passed" in site.run("test", name).stderr
    shutil.rmtree(site.repo / "a")
    shutil.rmtree(site.repo / "_include")
    assert "1 passed" in site.run("test", "a").stderr
    assert "there is no file `show.sh`" in site.fails(2, "lint", "b")


def test_the_index_notices_that_a_missing_test_file_has_come(site):
    site.recipe("a", provides=["mpi"], test_files=["input"])
    let_clock_tick()
    site.fails(2, "spec", "mpi")
    site.write("_include", "data", "input")
    assert "a" in site.nodes("mpi")


def test_configuration_files_merge_by_key_and_the_later_wins(site):
    site.recipe("a", versions=["1", "2"], variants={"x": {"default": False}})
    site.root.mkdir()
    (site.root / "config.yaml").write_text(
        "repos: [../repo]\npackages: {a: {require: '+x', prefer: '@2'}, ab: {prefer: '@1'}}")
    (site.path / "config.yaml").write_text("packages: {a: {prefer: '@1'}}")
    result = site.run("spec", "a")
    assert "a@1+x" in result.stdout and "config.yaml:2: no package is called `ab`" in result.stderr
    (site.path / "config.yaml").write_text("\nmirror: [x]")
    assert "config.yaml:2:1: unknown key `mirror`" in site.fails(2, "spec", "a")


def test_a_site_repository_stands_over_the_built_in_one(site):
    site.configure(repos=["repo", "builtin"])
    site.recipe("numactl", versions=["99"])
    assert site.nodes("ucx~verbs")["numactl"]["version"] == "99"
    assert "comes from the repository `repo`" in site.fails(2, "spec", "builtin.numactl")


def test_added_edited_and_removed_recipes_are_always_noticed(site):
    def provider(*spec):
        let_clock_tick()
        return sorted(set(site.nodes("app", *spec)) - {"app"})

    (site.repo / "repo.yaml").write_text("providers: {mpi: [listed]}")
    site.recipe("app", versions=["1", "2"], depends=["mpi", {"spec": "mpi@4:", "when": "@2"}])
    site.recipe("bystander")
    site.recipe("zulu", provides=["mpi"])
    assert provider() == ["zulu"]
    site.recipe("added", provides=["mpi"])
    assert provider() == ["added"]
    shutil.rmtree(site.repo / "added")
    shutil.rmtree(site.repo / "zulu")
    site.recipe("listed", provides=["mpi@:3"])
    assert provider() == ["listed"]
    # An edit to a recipe that no solve has read lets the root have a newer version.
    site.recipe("bystander", provides=["mpi@:4"])
    assert provider() == ["bystander"]
    site.recipe("mpi", versions=["4"])
    assert provider() == ["mpi"]


def test_an_edit_that_opens_a_route_or_names_a_value_is_noticed(site):
    site.recipe("app", depends=["mid"])
    site.recipe("mid")
    site.recipe("x", variants={"mode": {"values": "any", "default": "a"}})
    let_clock_tick()
    site.fails(3, "spec", "app", "^x")
    site.recipe("mid", variants={"x": {"default": False}},
                depends=[{"spec": "x mode=b", "when": "+x"}])
    assert site.nodes("app", "^x")["x"]["variants"] == {"mode": "b"}


def test_a_broken_recipe_hurts_only_those_who_need_it(site):
    site.recipe("app", depends=["mpi"])
    site.recipe("one", provides=["mpi"])
    site.write("broken", "name: [")
    assert "the recipe for broken is left out" in site.run("spec", "app").stderr
    assert "broken/recipe.yaml" in site.fails(2, "spec", "broken")


@pytest.mark.parametrize("command", ["spec", "info"])
def test_a_virtual_whose_only_provider_is_broken_leads_to_the_fault(site, command):
    site.recipe("one", provides=["mpi"], colour="red")
    assert "one/recipe.yaml" in site.fails(2, command, "mpi")
    site.recipe("one")
    let_clock_tick()
    assert "does not load" not in site.fails(2, command, "mpi")


def test_a_broken_recipe_that_another_hides_is_not_blamed_for_an_unknown_name(site):
    site.recipe("one")
    site.write("../later/one", "name: [")
    site.configure(repos=["repo", "later"])
    assert "does not load" not in site.fails(2, "spec", "mpi")


def test_a_lost_damaged_or_unwritable_cache_changes_no_answer(site):
    site.recipe("app", depends=["mpi"])
    site.recipe("one", provides=["mpi"])
    before = sorted(site.repo.rglob("*"))
    answer = site.json("spec", "app")
    for path in (site.path / ".cache/hpcpkg").iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    assert site.json("spec", "app") == answer
    site.env["XDG_CACHE_HOME"] = "/dev/null/cache"
    assert site.json("spec", "app") == answer and sorted(site.repo.rglob("*")) == before


def test_rdma_core_keeps_its_socket_out_of_the_prefix(site):
    """The path has to fit 108 bytes, which a prefix under a home folder does not leave."""
    site.configure(repos=["builtin"], packages={"rdma-core": {"detect": False}})
    assert " -DCMAKE_INSTALL_RUNDIR=/run " in site.run("install", "--dry-run", "rdma-core").stdout
