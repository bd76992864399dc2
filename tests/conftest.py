"""The fixtures that more than one file of tests uses. The helpers are in support/."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from support import HPCPKG, Server, Site, compile_tool
from support.caches import Cache
from support.skips import NOT_ROOT

pytest_plugins = ["support.compilers", "support.remotes", "support.skips"]


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def cache(site):
    return Cache(site)


@pytest.fixture(scope="session")
def open_folder():
    """A folder that other users can enter, unlike pytest's own."""
    with tempfile.TemporaryDirectory() as path:
        os.chmod(path, 0o755)
        yield Path(path)


@pytest.fixture(scope="session")
def without(open_folder):
    """Gives the words that run a command without some system calls; see support/tools/without.c."""
    tool = compile_tool(open_folder, "without")
    return lambda **calls: [tool, *(f"{name}={error}" for name, error in calls.items()), "--"]


@pytest.fixture(scope="session")
def trip(open_folder):
    return compile_tool(open_folder, "trip", "-shared", "-fPIC", "-ldl")


@pytest.fixture
def open_site(open_folder):
    """A site that any user can run hpcpkg in, and whose folder all may write to."""
    if os.geteuid() != 0:
        pytest.skip(NOT_ROOT)
    if not (open_folder / "hpcpkg").exists():
        shutil.copy(HPCPKG, open_folder / "hpcpkg")
    site = Site(Path(tempfile.mkdtemp(dir=open_folder)))
    site.path.chmod(0o777)
    site.program = [str(open_folder / "hpcpkg")]
    return site
