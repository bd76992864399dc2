"""A scratch site for each test, and a loopback web server for those that want one."""

import pytest

from support import Server, Site


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.fixture
def server():
    with Server() as running:
        yield running
