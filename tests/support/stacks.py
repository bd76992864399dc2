"""Stack files and their locks."""

import json


class Stack:
    def __init__(self, site):
        self.site, self.file, self.lock_file = site, site.path / "s.yaml", site.path / "s.lock"

    def write(self, *specs, **config):
        self.file.write_text(json.dumps({"specs": specs, **config}))

    def lock(self, *words):
        """The locked nodes, as `name@version`."""
        self.site.run("lock", "-f", self.file, *words)
        return sorted(f"{n['name']}@{n['version']}" for n in self.read()["nodes"])

    def read(self):
        return json.loads(self.lock_file.read_text())

    def node(self, name):
        return next(n for n in self.read()["nodes"] if n["name"] == name)

    def refusal(self):
        return self.site.fails(2, "install", "-f", self.file, "--locked")


def deploy(site, name, *specs, checkout="checkout", status=0, **keys):
    file = site.path / checkout / f"{name}.yaml"
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps({"name": name, "specs": specs, **keys}))
    site.run("lock", "-f", file, "--update", "all")
    return site.run("install", "-f", file, "--locked", status=status)
