"""A host made of stand-ins, and what the built-in recipes plan to run on it."""

import json
import re
import shlex
import subprocess

from support import HPCPKG, TOP

PACKAGES = [path.parent.name for path in TOP.glob("recipes/*/recipe.yaml")]
TOOLS = ("gcc@13.2.0 gmake@4.3 python@3.11.2 perl@5.36.0 pkgconf@1.8.1 cmake@3.25.1 autoconf@2.71 "
         "automake@1.16.5 libtool@2.4.7 bison@3.8.2 flex@2.6.4")


def request_in(example):
    """The words from the first that names a package, as far as they are parts of specs."""
    words = shlex.split(example)
    for at, word in enumerate(words):
        if re.split(r"[@+~]", word)[0] in PACKAGES:
            return re.split(r"\n(?:-|>|\d)", "\n".join(words[at:]))[0].split("\n")
    return []


class Machine:
    """A host that has only what a test gives it. Package NAME is in the folder HOST/NAME."""

    def __init__(self, path):
        self.path = path
        self.host = path / "host"
        self.config = {"packages": {"all": {"detect": False}}, "host": {"pmi": "none"}}
        self.env = {"PATH": str(self.host / "bin"), "HOME": str(path),
                    "XDG_CACHE_HOME": str(path / "cache")}
        for name in ("gcc", "g++", "gfortran"):
            self.program(f"gcc/bin/{name}", "echo 13.2.0")
        self.has(*TOOLS.split())

    def file(self, name, text=""):
        path = self.host / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def program(self, name, text="true"):
        self.file(name, f"#!/bin/sh\n{text}\n").chmod(0o755)

    def has(self, *specs):
        for spec in specs:
            name = spec.split("@")[0]
            for folder in ("bin", "include", "lib"):
                (self.host / name / folder).mkdir(parents=True, exist_ok=True)
            self.config["packages"][name] = {
                "externals": [{"spec": spec, "prefix": str(self.host / name)}]}

    def detects(self, name):
        self.config["packages"][name] = {"detect": True}

    def run(self, *args):
        config = self.path / "config.yaml"
        config.write_text(json.dumps(self.config))
        return subprocess.run(
            [HPCPKG, "--root", self.path / "root", "--config", config, *args],
            env=self.env, cwd=self.path, capture_output=True, text=True, timeout=60)

    def plan(self, spec, *options):
        done = self.run("install", "--dry-run", "--json", *options, spec)
        assert done.returncode == 0, done.stderr
        return Plan(self, json.loads(done.stdout))

    def refusal(self, spec):
        done = self.run("install", "--dry-run", spec)
        assert done.returncode != 0 and not done.stdout, done.stdout
        return done.stderr


class Plan:
    """The requested package's plan, with HOST and PREFIX in place of the folders."""

    def __init__(self, machine, answer):
        root = next(n for n in answer["nodes"] if n["hash"] == answer["roots"][0])
        plan = next((p for p in answer["plans"] if p["hash"] == root["hash"]), {})
        text = json.dumps([answer["nodes"], plan])
        if plan:
            text = text.replace(root["prefix"], "PREFIX")
            text = text.replace(plan["env"]["HPCPKG_SOURCE"], "SOURCE")
        nodes, plan = json.loads(text.replace(str(machine.host), "HOST"))
        self.nodes = {node["name"]: node for node in nodes}
        self.node = self.nodes[root["name"]]
        self.env, self.steps, self.checks = (plan.get(key) for key in ("env", "steps", "checks"))

    def commands(self, phase):
        return [s["argv"] for s in self.steps if s["phase"] == phase and s["kind"] == "run"]

    @property
    def args(self):
        return self.commands("configure")[-1][1:]


def make_cray(machine, target, launcher, providers=None):
    machine.env["CRAYPE_DIR"] = str(machine.host / "craype")
    if target:
        machine.env["CRAYPE_NETWORK_TARGET"] = target
    if launcher:
        machine.program(f"bin/{launcher}")
    if providers:
        machine.program("bin/fi_info", "; ".join(f"echo {name}:" for name in providers))
