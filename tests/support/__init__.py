"""Driving the real program."""

import hashlib
import http.server
import io
import json
import os
import signal
import subprocess
import tarfile
import threading
import time
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
HPCPKG = os.environ.get("HPCPKG", str(TOP / "build/hpcpkg"))
SYSTEM_PATH = "/usr/bin:/bin"


def tarball(files, top="src-1.0/", mode="w:gz"):
    """`files` maps names to text; one that starts with `#!` is executable."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=mode) as tar:
        for name, text in files.items():
            info = tarfile.TarInfo(top + name)
            info.size, info.mtime = len(text.encode()), 1_600_000_000
            info.mode = 0o755 if text.startswith("#!") else 0o644
            tar.addfile(info, io.BytesIO(text.encode()))
    return out.getvalue()


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def script(*steps, **more):
    return {"system": "script", "steps": [{"run": step} for step in steps], **more}


def write_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("#!/bin/sh\n" + text + "\n")
    path.chmod(0o755)


def compile_tool(folder, name, *flags):
    source = TOP / f"tests/support/tools/{name}.c"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-o", folder / name, source, *flags], check=True)
    (folder / name).chmod(0o755)
    return str(folder / name)


def output(*argv):
    return subprocess.run(argv, env={}, capture_output=True, text=True, check=True).stdout


def snapshot(root):
    return {path: path.lstat().st_ctime_ns for path in [root, *root.rglob("*")]}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def let_clock_tick():
    """A file that has only just changed is not cached."""
    time.sleep(0.05)


TOUCH = script('touch "$PREFIX/file"')
LIBRARY = "echo 'int f(void) {{ return 1; }}' | $CC -xc -shared -fPIC -Wl,-soname,{0} -o {1}/{0} -"
USER = "echo 'int f(void); int main(void) {{ return !f(); }}' | $CC -xc -o {0} - -xnone {1}"


def library(site, name="libf.so"):
    site.recipe("dep", build=script('mkdir "$PREFIX/lib"', LIBRARY.format(name, "$PREFIX/lib")))


def gated(site, name, notes, **keys):
    """A build that notes its process in `pids`, then waits for the file `gate`."""
    site.recipe(name, build=script(
        f'touch "$PREFIX/file"; echo $$ >> {notes}/pids; '
        f"until [ -e {notes}/gate ]; do sleep 0.01; done; echo $$ >> {notes}/ended",
    ), **keys)


def default_signals():
    for each in (signal.SIGINT, signal.SIGHUP):
        signal.signal(each, signal.SIG_DFL)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        reply = self.server.routes.get(self.path)
        if callable(reply):
            reply(self)
        elif reply is None:
            self.send_error(404)
        else:
            self.answer(200, reply)

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


class Server(http.server.ThreadingHTTPServer):
    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes, self.requests, self.scheme = {}, [], "https" if tls else "http"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        super().__exit__(*exception)

    def url(self, path, reply=None):
        if reply is not None:
            self.routes[path] = reply
        return f"{self.scheme}://127.0.0.1:{self.server_port}{path}"


class Site:
    def __init__(self, path):
        self.path, self.repo, self.root = path, path / "repo", path / "root"
        self.repo.mkdir(parents=True)
        self.env = {
            "PATH": SYSTEM_PATH,
            "HOME": str(path),
            "ASAN_OPTIONS": "exitcode=99",
            "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1",
        }
        self.program = [HPCPKG]
        self.configure()

    def configure(self, **config):
        (self.path / "config.yaml").write_text(json.dumps({"repos": ["repo"], **config}))

    def notes(self, **config):
        """A folder that builds may write to."""
        folder = self.path / "notes"
        folder.mkdir(exist_ok=True)
        folder.chmod(0o777)
        self.configure(sandbox={"writable": ["notes"]}, **config)
        return folder

    def write(self, name, text, file="recipe.yaml"):
        path = self.repo / name / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def recipe(self, name, **keys):
        """By default it has one version and no source, and installs one empty file."""
        recipe = {"name": name, "versions": ["1.0"], "build": TOUCH, **keys}
        self.write(name, json.dumps(recipe, indent=1, ensure_ascii=False))

    def source(self, name, data, server=None, version="1.0"):
        """An entry of `versions` for an archive, or for a dict of files."""
        data = tarball(data) if isinstance(data, dict) else data
        path = self.path / f"{name}-{version}.archive"
        path.write_bytes(data)
        url = server.url(f"/{path.name}", data) if server else path.as_uri()
        return {"version": version, "sha256": sha256(data), "url": url}

    def package(self, name, files, server=None, **keys):
        self.recipe(name, versions=[self.source(name, files, server)], **keys)

    def argv(self, *words):
        config = self.path / "config.yaml"
        return [*self.program, "--root", str(self.root), "--config", str(config), *map(str, words)]

    def start(self, *words, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(self.argv(*words), env=self.env, **{**pipes, **options})

    def run(self, *words, status=0, stdin="", **options):
        result = subprocess.run(
            self.argv(*words), env=self.env, input=stdin, capture_output=True, text=True,
            timeout=300, **options,
        )
        assert status is None or result.returncode == status, result.stdout + result.stderr
        return result

    def fails(self, status, *words):
        return self.run(*words, status=status).stderr

    def json(self, *words):
        return json.loads(self.run(*words, "--json").stdout)

    def nodes(self, *words):
        return {node["name"]: node for node in self.json("spec", *words)["nodes"]}

    def built(self, *words):
        """Installs, and returns the names of what had to be built."""
        result = self.json("install", *words)
        return sorted(n["name"] for n in result["nodes"] if n["hash"] in result["built"])

    def installed(self, *words):
        result = self.json("find", *words)
        return sorted(n["name"] for n in result["nodes"] if n["hash"] in result["roots"])

    def prefix(self, *words):
        return Path(self.run("location", *words).stdout.strip())

    def assert_absent(self, name):
        assert self.installed(name) == []
        assert list(self.root.glob(f"opt/{name}-*")) == []
        assert not (self.root / "modules/tcl" / name).exists()

    def shell(self, text):
        """Runs bash with the real Environment Modules and this root's modulefiles."""
        places = ("/usr/share/modules/init/bash", "/usr/share/Modules/init/bash")
        init = next(place for place in places if os.path.exists(place))
        setup = f". {init}; module use {self.root}/modules/tcl; set -e; "
        env = {"PATH": SYSTEM_PATH, "HOME": str(self.path), "LANG": "C.UTF-8"}
        result = subprocess.run(["bash", "-c", setup + text], env=env, capture_output=True)
        assert result.returncode == 0, result.stderr.decode()
        return result.stdout.decode()
