"""What a test may ask of the machine. In CI, only a skip that allowed-skips.txt lists is one."""

import os
import platform
import subprocess

import pytest

from support import TOP

LISTING = TOP / "tests/allowed-skips.txt"
ALLOWED = [line for line in LISTING.read_text().splitlines() if line and line[0] != "#"]
NOT_X86, NOT_ROOT, NO_NAMESPACES = "needs x86-64", "needs root", "needs namespaces"


def can_unshare(*flags):
    return subprocess.run(["unshare", "-r", *flags, "true"], capture_output=True).returncode == 0


def needs_namespaces(*flags):
    return pytest.mark.skipif(not can_unshare(*flags), reason=NO_NAMESPACES)


needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason=NOT_X86)
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason=NOT_ROOT)
needs_two_cpus = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].replace("Skipped: ", "", 1)
        if reason not in ALLOWED:
            report.outcome = "failed"
            report.longrepr = f"skipped for a reason that {LISTING.name} lacks: {reason}"


# A whole file may be skipped as it is collected.
pytest_make_collect_report = pytest_runtest_makereport
