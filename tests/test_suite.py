"""The rules of the suite itself."""

import os
import re
import subprocess
import sys

import pytest

from support import TOP

FILES = sorted(TOP.glob("tests/*/test_*.py"))
SKIPS = {
    "in the test": "def test_it(): pytest.skip({!r})",
    "by a mark": "@pytest.mark.skipif(True, reason={!r})\ndef test_it(): pass",
    "in a fixture": "@pytest.fixture\ndef tool(): pytest.skip({!r})\ndef test_it(tool): pass",
    "of the file": "pytest.skip({!r}, allow_module_level=True)",
}


def run_skips(folder, reason, *options, **env):
    """Gives the exit status, and how many of SKIPS were skipped and how many refused."""
    for number, text in enumerate(SKIPS.values()):
        (folder / f"test_{number}.py").write_text("import pytest\n" + text.format(reason))
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "support.skips", "--continue-on-collection-errors",
         "-rN", f"--basetemp={folder}/tmp", *options],
        env={"PATH": os.environ["PATH"], "PYTHONPATH": str(TOP / "tests"), **env},
        cwd=folder, capture_output=True, text=True)
    skipped = re.findall(r"(\d+) skipped", done.stdout) or [0]
    return done.returncode, int(skipped[-1]), done.stdout.count(f"lacks: {reason}")


@pytest.mark.parametrize("options", [[], ["-n1"]], ids=["alone", "in a worker"])
def test_in_ci_a_skip_that_is_not_listed_fails_the_run(tmp_path, options):
    assert run_skips(tmp_path, "needs meson", *options, CI="true") == (1, 0, len(SKIPS))


@pytest.mark.parametrize("reason, env", [("needs root", {"CI": "true"}), ("needs meson", {})])
def test_a_skip_stands_if_it_is_listed_or_outside_ci(tmp_path, reason, env):
    assert run_skips(tmp_path, reason, **env) == (0, len(SKIPS), 0)


def test_the_quick_tier_has_files_of_every_subject():
    lines = (TOP / "tests/quick.txt").read_text().splitlines()
    quick = {TOP / "tests" / line for line in lines if not line.startswith("#")}
    assert quick <= set(FILES)
    assert {file.parent for file in quick} == {file.parent for file in FILES}


def test_no_file_of_tests_imports_another():
    assert [file for file in FILES
            if re.search(r"^(from|import) (\w+\.)?test_", file.read_text(), re.M)] == []
