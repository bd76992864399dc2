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
