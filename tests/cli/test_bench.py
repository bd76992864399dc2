"""The benchmark of every command. Nothing is timed here."""

import re
import sys
from pathlib import Path

from support import HPCPKG, TOP

sys.path.append(str(TOP / "bench"))
import wide  # noqa: E402


def test_every_command_is_in_the_wide_benchmark_and_succeeds(site, monkeypatch):
    monkeypatch.setattr("os.environ", site.env)
    commands = re.findall(r"^#+ (.+)\n+`hpcpkg \1\b", site.run("help", "--markdown").stdout, re.M)
    lines = wide.measure(Path(HPCPKG), site.path / "bench", installs=20, most_runs=1)
    timed = {max((name for name in commands if f"{line} ".startswith(f"{name} ")), key=len)
             for line in lines}
    assert timed == set(commands)
