"""A signed binary cache in a folder."""

import json
import shutil
import subprocess


class Cache:
    def __init__(self, site):
        self.site, self.dir, self.key = site, site.path / "cache", site.path / "key"
        site.root = site.path / "the-build-root"
        site.run("cache", "keygen", self.key)

    def push(self, *specs):
        self.site.run("install", *specs)
        return self.site.json("cache", "push", "--key", self.key, self.dir, *specs)

    def deploy(self, root="new", **config):
        """Deletes the root, and moves to another that uses the cache."""
        shutil.rmtree(self.site.root, ignore_errors=True)
        self.site.root = self.site.path / root
        self.site.configure(**{"caches": [{"url": "cache", "key": "key.pub"}], **config})

    def index(self):
        return next(self.dir.glob("index-*"))

    def forge(self, **changes):
        """Changes every entry and signs the index again, with OpenSSL's own program."""
        body = json.loads(self.index().read_text().split("\n", 1)[1])
        for entry in body["nodes"].values():
            entry.update(changes)
        text = self.site.path / "body"
        text.write_text(json.dumps(body))
        signature = subprocess.run(
            ["openssl", "pkeyutl", "-sign", "-rawin", "-inkey", self.key, "-in", text],
            capture_output=True, check=True).stdout
        self.index().write_text(f"hpcpkg-cache-signature {signature.hex()}\n{text.read_text()}")


def restored(site, *words):
    result = site.json("install", *words)
    assert result["built"] == []
    return sorted(n["name"] for n in result["nodes"] if n["hash"] in result["restored"])


def flip(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)
