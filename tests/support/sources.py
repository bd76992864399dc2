"""Sources to fetch: an archive, a git repository, and the replies of a bad server."""

import subprocess

from support import script, sha256, tarball

COPY = script('cp -R . "$PREFIX/tree"')
DATA = tarball({"hello": "one"})


def offer(site, url, digest=sha256(DATA), **keys):
    site.recipe("a", url=url, versions=[{"version": "1.0", "sha256": digest}], build=COPY, **keys)


def cached(site):
    return sorted(p.name for p in (site.root / "downloads").iterdir() if p.name != "FORMAT")


class Upstream:
    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.git("init", "-q")
        self.git("symbolic-ref", "HEAD", "refs/heads/main")

    def git(self, *words):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *words]
        return subprocess.check_output(command, cwd=self.path, text=True).strip()

    def commit(self, text):
        (self.path / "hello").write_text(text)
        self.git("add", ".")
        self.git("commit", "-qm", text)
        return self.git("rev-parse", "HEAD")


def in_turn(*replies):
    """Answers each request in the next way, and all later ones in the last."""
    left = list(replies)
    return lambda handler: (left.pop(0) if len(left) > 1 else left[0])(handler)


def busy(handler):
    handler.answer(503)
