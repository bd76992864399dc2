"""Each file in cases/ is one behaviour of the resolver, with its exact output.

A file has sections that start with `--- recipe NAME`, `--- repo`, `--- config` or `--- $ COMMAND`;
the last holds what the command prints, without hashes. UPDATE_CASES=1 writes that anew.
"""

import os
import re
from pathlib import Path

import pytest

CASES = sorted((Path(__file__).parent / "cases").glob("*.txt"))


def outcome(site, command):
    result = site.run(*command.split(), status=None)
    text = re.sub(r"^(\w+ +)[a-z2-7]{7}  ", r"\1", result.stdout, flags=re.M) + result.stderr
    return text.replace(f"{site.path}/", "") + f"exit {result.returncode}\n"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(site, case):
    site.env["PATH"] = "/nowhere"
    title, *parts = re.split(r"^--- (.*)\n", case.read_text(), flags=re.M)
    actual = title
    for heading, body in zip(parts[::2], parts[1::2]):
        kind, _, rest = heading.partition(" ")
        if kind == "recipe":
            site.write(rest, f"{body}name: {rest}\n")
        elif kind == "repo":
            (site.repo / "repo.yaml").write_text(body)
        elif kind == "config":
            (site.path / "config.yaml").write_text(f"{body}repos: [repo]\n")
        else:
            body = outcome(site, rest)
        actual += f"--- {heading}\n{body}"
    if os.environ.get("UPDATE_CASES"):
        case.write_text(actual)
    assert actual == case.read_text()
