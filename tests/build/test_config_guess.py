"""A config.guess or config.sub that is older than the machine."""

import platform

import pytest

from support import script

OLD = "#!/bin/sh\necho 'unable to guess system type' >&2; exit 1\n"
OWN = "#!/bin/sh\necho own-pc-linux-gnu\n"
CONFIGURE = """#!/bin/sh -e
aux/config.sub "$(aux/config.guess)" > "$PREFIX/host"
sub/config.guess > "$PREFIX/own"
printf 'all install:\\n' > Makefile
"""


@pytest.mark.parametrize("build", [{"system": "autotools"}, script("./configure")])
def test_only_a_copy_that_does_not_know_the_machine_is_replaced(site, build):
    site.package("p", {"configure": CONFIGURE, "aux/config.guess": OLD, "aux/config.sub": OLD,
                       "sub/config.guess": OWN}, build=build)
    site.run("install", "p")
    assert (site.prefix("p") / "host").read_text().startswith(platform.machine())
    assert (site.prefix("p") / "own").read_text() == "own-pc-linux-gnu\n"
    assert "aux/config.guess does not know this machine" in site.run("log", "p").stdout
