"""What both parts of the lab start from."""

import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("guests")


@pytest.fixture(scope="session", autouse=True)
def guests_see_the_host() -> None:
    from guests import HPCPKG, NODE1, NODE2

    if "HPCPKG_LAB" not in os.environ:
        pytest.exit("these tests need the guests that scripts/lab boots")
    for node in (NODE1, NODE2):
        node.see_host(Path(HPCPKG).parent, Path(os.environ["HPCPKG_LAB_ROOT"] or "/"))
