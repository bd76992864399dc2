"""Settings as people type them."""

import json

import pytest


@pytest.fixture
def typed(site):
    site.configure(repos=["repo", "builtin"])
    site.recipe("p", versions=["1.18"], languages=[], variants={
        "safe": {"default": False}, "tone": {"values": ["a", "b"], "default": "a"}})
    site.recipe("other", variants={"loud": {"default": False}}, languages=[])

    def warnings(text):
        (site.path / "config.yaml").write_text(f"repos: [repo, builtin]\n{text}\n")
        return [line for line in site.run("spec", "p").stderr.splitlines() if "warning" in line]

    return warnings


@pytest.mark.parametrize("setting, named", [
    ("packages: {all: {require: +saef}}", "`saef`"),
    ("packages: {all: {prefer: tone=c}}", "`c`"),
    ("packages: {other: {prefer: +luod}}", "luod"),
    ("packages: {p: {prefer: 1.18}}", '"@1.18"'),
    ("packages: {p: {prefer: '@1.81'}}", "1.81"),
    ("packages: {all: {prefer: clang}}", '"%clang"'),
    ("packages: {all: {prefer: '%clnag'}}", "clnag"),
    ("packages: {p: {prefer: ^othre}}", "othre"),
    ("packages: {p: {prefer: ^other+luod}}", "luod"),
    ("packages: {othre: {args: [x]}}", "othre"),
    ("modules: {defaults: [othre@1]}", "othre"),
    ("modules: {suffixes: {+saef: s}}", "saef"),
])
def test_a_setting_that_can_never_apply_is_named_with_its_line(typed, setting, named):
    [warning] = typed(setting)
    assert "config.yaml:2: " in warning and named in warning


@pytest.mark.parametrize("setting", [
    "packages: {all: {prefer: [+loud, tone=b, '%gcc', cflags=-O1, ^other]}}",
    "packages: {mpi: {require: openmpi}, gcc: {prefer: gcc@12}, p: {prefer: '@1'}}",
    "modules: {exclude: [gcc, mpi], suffixes: {+loud: l}}",
])
def test_a_setting_that_only_does_not_apply_here_is_not(typed, setting):
    assert typed(setting) == []


@pytest.mark.parametrize("path, folder", [("$SCRATCH/s", "scratch/s"), ("${SCRATCH}2", "scratch2")])
def test_a_variable_in_a_path_is_its_value(site, path, folder):
    site.recipe("p", languages=[])
    site.configure(stage=path)
    assert "$SCRATCH, which is not set" in site.fails(2, "install", "p")
    site.run("find")
    site.env["SCRATCH"] = str(site.path / "scratch")
    site.run("install", "--keep-stage", "p")
    assert list((site.path / folder).glob("p-1.0-*"))


def test_a_stack_keeps_the_repository_that_its_variable_named(site):
    site.recipe("p", languages=[])
    site.repo.rename(site.path / "re$po")
    site.configure(repos=["re$$po"])
    site.run("spec", "p")
    (site.path / "config.yaml").write_text("{}")
    (site.path / "s.yaml").write_text(json.dumps({"name": "s", "specs": ["p"], "repos": ["$R"]}))
    site.env["R"] = str(site.path / "re$po")
    site.run("install", "-f", site.path / "s.yaml")
    del site.env["R"]
    assert site.json("outdated") == {"installs": []}
