"""Runs the tests in C, which `make check` builds beside the program."""

import re
import subprocess
from pathlib import Path

import pytest

from support import HPCPKG, TOP


@pytest.fixture(scope="module")
def run():
    return subprocess.run([Path(HPCPKG).with_name("unit-tests")], cwd=TOP, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def test_they_pass(run):
    assert run.returncode == 0, run.stdout


def test_they_all_ran(run):
    skipped = sorted(set(re.findall(r"^\[ +SKIPPED +\] (\w+)$", run.stdout, re.M)))
    if skipped:
        pytest.skip("unit tests skipped: " + ", ".join(skipped))
    assert run.stdout.count("[ RUN ") == run.stdout.count(" OK ]") > 0
