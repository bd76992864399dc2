"""The file VERSION is the one place that gives the version."""

import re
import subprocess
import tarfile

from support import SYSTEM_PATH, TOP

VERSION = (TOP / "VERSION").read_text().strip()


def test_the_program_states_it(site):
    assert site.run("--version").stdout == f"hpcpkg {VERSION}\n"


def test_the_tarball_and_its_packages_state_it(tmp_path):
    subprocess.run(["make", "-s", "-C", TOP, "dist", f"BUILD={tmp_path}"], check=True,
                   env={"PATH": SYSTEM_PATH})
    with tarfile.open(tmp_path / f"hpcpkg-{VERSION}.tar.gz") as tar:
        def text(name):
            return tar.extractfile(f"hpcpkg-{VERSION}/{name}").read().decode()

        assert text("VERSION").strip() == VERSION
        assert text("debian/changelog").startswith(f"hpcpkg ({VERSION})")
        assert re.search(r"^Version: +(.+)", text("hpcpkg.spec"), re.M)[1] == VERSION
        for page in TOP.glob("*.md"):
            assert text(page.name) == page.read_text()
