"""Stores of any size, made by writing records and not by building."""

import base64
import hashlib
import json
import os
from pathlib import Path
from typing import Any, Iterator

from common import Program

Node = dict[str, Any]
FAMILY = 5
PACKAGES = 500


def facts(node: Node) -> Iterator[tuple[str, str | None]]:
    """What goes into a build's hash; see src/graph/identity.c."""
    def choices(label: str, key: str) -> Iterator[tuple[str, str]]:
        for name, value in sorted(node[key].items()):
            yield label, name
            for each in value if isinstance(value, list) else [value]:
                yield "value", str(each).lower() if isinstance(each, bool) else each

    def env(label: str, key: str) -> Iterator[tuple[str, str | None]]:
        for change in node["env"].get(key, []):
            yield from [(label, change["name"]), (change["action"], change.get("value")),
                        ("separator", change.get("separator"))]

    source, compiler = node["source"] or {}, node["compiler"] or {}
    yield from [("name", node["name"]), ("version", node["version"])]
    yield from choices("variant", "variants")
    yield from [("os", node["os"]), ("target", node["target"]),
                ("sha256", source.get("sha256")), ("commit", source.get("commit"))]
    yield from choices("flag", "flags")
    yield from [("compiler", compiler.get("name")), ("compiler_version", compiler.get("version"))]
    yield from env("compiler_env", "compiler")
    yield "recipe", node["recipe_digest"]
    yield from env("export", "exports")
    for dep in node["deps"]:
        yield from [("dep", dep["hash"]), *(("type", each) for each in dep["type"])]


def hash_of(node: Node) -> str:
    text = "".join(f"{label} {len(value.encode())}:{value}\n"
                   for label, value in facts(node) if value is not None)
    return base64.b32encode(hashlib.sha256(text.encode()).digest()).decode().lower()[:32]


def checksum_of(record: Node) -> str:
    """See src/store/record.c."""
    own = {key: value for key, value in record["nodes"][0].items() if key != "requested"}
    text = json.dumps({**record, "nodes": [own, *record["nodes"][1:]]}, separators=(",", ":"),
                      ensure_ascii=False)
    state = 0xcbf29ce484222325
    for byte in text.encode():
        state = (state ^ byte) * 0x100000001b3 & 0xffffffffffffffff
    return f"{state ^ state >> 32:016x}"


def write_copy(root: Path, graph: Node, copy: int) -> Iterator[Node]:
    """Records a graph as installed. The copies differ in a variable of the build's environment."""
    made: dict[str, Node] = {}
    closures: dict[str, dict[str, Node]] = {}
    for node in reversed(graph["nodes"]):
        old = node["hash"]
        kept = [dep for dep in node["deps"] if {"link", "run"} & set(dep["type"])]
        if node["status"] != "external":
            mark = {"action": "set", "name": "COPY", "value": str(copy), "separator": ":"}
            node = {**node, "env": {**node["env"], "exports": [mark]}, "status": "installed",
                    "deps": [{**dep, "hash": made[dep["hash"]]["hash"],
                              "type": [each for each in dep["type"] if each != "test"]}
                             for dep in kept]}
            node["hash"] = hash_of(node)
            node["prefix"] = f"{root}/opt/{node['name']}-{node['version']}-{node['hash']}"
        below = {key: each for dep in kept for key, each in closures[dep["hash"]].items()}
        made[old], closures[old] = node, {**below, old: node}
        if node["status"] == "external":
            continue
        own = {**node, "requested": old in graph["roots"], "installed_at": copy + 1.5}
        record = {"format": 1, "roots": [node["hash"]], "nodes": [own, *reversed(below.values())],
                  "usage": {}}
        meta = Path(node["prefix"], ".hpcpkg")
        meta.mkdir(parents=True)
        # It has about as many spaces as a real record. With `indent`, Python is ten times as slow.
        text = json.dumps({**record, "checksum": checksum_of(record)},
                          separators=(",\n" + " " * 9, ": "))
        (meta / "record.json").write_text(text)
        yield node


def graph_of(program: Program, *words: str) -> Node:
    run = program.run(*words, "--json")
    assert run.status == 0, run.err
    graph: Node = json.loads(run.out)
    return graph


def reindex(program: Program) -> None:
    run = program.run("reindex")
    assert run.status == 0, run.err


def fill_store(program: Program, request: str, count: int) -> None:
    """At least `count` records, in copies of the request's graph. The prefixes have no files."""
    graph, made, copy = graph_of(program, "spec", request), 0, 0
    while made < count:
        made += len(list(write_copy(program.root, graph, copy)))
        copy += 1
    reindex(program)


def add_recipe(repo: Path, name: str, **keys: Any) -> None:
    """It installs one small file."""
    step = f'mkdir "$PREFIX/bin"; echo {name} > "$PREFIX/bin/{name}"'
    recipe = {"name": name, "versions": ["1.0"],
              "build": {"system": "script", "steps": [{"run": step}]}, **keys}
    (repo / name).mkdir(parents=True, exist_ok=True)
    (repo / name / "recipe.yaml").write_text(json.dumps(recipe))


def link_files(original: str, prefix: str) -> None:
    for folder, _, names in os.walk(original):
        os.makedirs(prefix + folder[len(original):], exist_ok=True)
        for name in set(names) - {"record.json"}:
            os.link(f"{folder}/{name}", f"{prefix}{folder[len(original):]}/{name}")


def add_copies(program: Program, built: Node, copies: int, asked: list[str]) -> None:
    """Of a graph that is installed, with its files. All that fits a spec in `asked` is wanted."""
    originals = {node["name"]: node["prefix"] for node in built["nodes"]}
    for copy in range(copies):
        for node in write_copy(program.root, built, copy + 1):
            link_files(originals[node["name"]], node["prefix"])
    reindex(program)
    run = program.run("mark", "--asked", "--all", *asked)
    assert run.status == 0, run.err


def make_store(program: Program, repo: Path, count: int) -> list[str]:
    """Fills an empty root with `count` whole installs of up to 500 packages, in chains of five
    whose tops were asked for and are returned. Each is built once, and the rest are copies."""
    for i in range(PACKAGES):
        add_recipe(repo, f"p{i}", depends=[f"p{i - 1}"] if i % FAMILY else [])
    tops = [f"p{i}" for i in range(FAMILY - 1, min(count, PACKAGES), FAMILY)]
    add_copies(program, graph_of(program, "install", *tops), count // PACKAGES - 1, tops)
    return tops
