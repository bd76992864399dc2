"""A recipe's checks and tests, against a copy that hpcpkg did not build."""

import pytest

from support import write_program


@pytest.fixture
def copy(site):
    write_program(site.path / "vendor/bin/tool", 'echo "tool 2.0 with verbs in $TOOL_HOME"')
    site.recipe("dep")
    site.recipe(
        "tool", versions=["1.0", "2.0"], depends=["dep"],
        variants={"verbs": {"default": True}, "cuda": {"default": False}},
        env={"run": [{"set": "TOOL_HOME", "value": "${deps.dep.prefix}"}]},
        checks=[{"run": ["tool"], "expect": "tool ${version} "},
                {"run": ["tool"], "expect": "verbs", "when": "+verbs"},
                {"run": ["tool"], "expect": "cuda", "when": "+cuda"},
                {"file": "bin/tool", "expect": "${compiler.cc}"}],
        tests=[{"name": "home", "run": "tool", "expect": "in ${prefix}$"}])
    return site.path / "vendor"


def test_the_checks_are_those_of_the_spec(site, copy):
    def outcomes(*words):
        return [t["outcome"] for t in site.json("check", "--prefix", copy, *words)["tests"]]

    assert outcomes("tool") == ["skipped", "passed", "passed"]
    assert outcomes("tool~verbs") == ["skipped", "passed"]
    assert outcomes("--tests", "tool") == ["skipped", "passed", "passed", "passed"]
    assert "nothing matches `cuda`" in site.fails(1, "check", "--prefix", copy, "tool+cuda")
    assert "1 failed" in site.fails(1, "check", "--prefix", copy, "tool@1.0")
    assert not site.root.exists()


@pytest.mark.parametrize("words, message", [
    (["tool"], "--prefix DIR"),
    (["--prefix", "/no/such", "tool"], "/no/such is not a folder"),
    (["--prefix", "/", "tool+verb"], "verbs"),
    (["--prefix", "/", "tool ^dep"], "one package"),
    (["--prefix", "/", "tool%gcc@1"], "no compiler that fits"),
])
def test_a_slip_is_named(site, copy, words, message):
    assert message in site.fails(2, "check", *words)


def test_a_default_that_the_spec_rules_out_is_not_checked(site, copy):
    site.recipe("net", variants={name: {"default": True} for name in ("dc", "mlx", "verbs")},
                conflicts=[{"spec": "+dc", "when": "~mlx"}, {"spec": "+mlx", "when": "~verbs"}],
                checks=[{"file": "bin/tool"}, {"file": "dc", "when": "+dc"},
                        {"file": "mlx", "when": "+mlx"}])
    site.run("check", "--prefix", copy, "net~verbs")
    assert "2 failed" in site.fails(1, "check", "--prefix", copy, "net")
    assert "1 failed" in site.fails(1, "check", "--prefix", copy, "net~verbs+dc")


def test_libraries_may_be_in_lib64(site, copy):
    site.recipe("p", checks=[{"file": "lib/libp.so"}, {"no_file": "lib/bad.so"}])
    write_program(copy / "lib64/libp.so", "")
    site.run("check", "--prefix", copy, "p")
    write_program(copy / "lib64/bad.so", "")
    assert "lib64/bad.so" in site.fails(1, "check", "--prefix", copy, "p")


def test_what_was_assumed_is_said(site, copy):
    site.recipe("p", versions=["2.0", "3.0"],
                checks=[{"run": ["tool"], "expect": "${version}"}, {"run": ["true"]}])
    assert "taken for p@3.0" in site.fails(1, "check", "--prefix", copy, "p")
    said = site.run("check", "--prefix", copy, "p@2.0").stderr
    assert "has no program true" in said and "no program tool" not in said
