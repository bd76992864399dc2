"""A real registry and a real S3 server on loopback, from what scripts/test has unpacked.

The tests use them too.
"""

import json
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"
REGISTRY, MINIO = BUILD / "registry/usr/bin/docker-registry", BUILD / "minio/bin/minio"
USER, PASSWORD, BUCKET = "builder", "made-up-secret", "binaries"
BCRYPT_OF_PASSWORD = "$2b$04$EIhTh.FvfAV9vUF3RgkpPuRZF3MwDPsnSu.jQ2tUlkX1ydei6teGe"
REGISTRY_LOGIN = {"HPCPKG_REGISTRY_USER": USER, "HPCPKG_REGISTRY_PASSWORD": PASSWORD}
S3_LOGIN = {"AWS_ACCESS_KEY_ID": USER, "AWS_SECRET_ACCESS_KEY": PASSWORD}
RESERVED: list[socket.socket] = []


def reserve_port() -> int:
    """While a socket is bound to it, the kernel offers the port to nobody, such as a test that
    runs beside this one. A server that asks for it by number gets it, since nothing listens."""
    RESERVED.append(socket.socket())
    RESERVED[-1].setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    RESERVED[-1].bind(("127.0.0.1", 0))
    return int(RESERVED[-1].getsockname()[1])


def answers(port: int, path: str) -> bool:
    connection = HTTPConnection("127.0.0.1", port, timeout=10)
    try:
        connection.request("GET", path)
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


@contextmanager
def serving(argv: list[str], env: dict[str, str], folder: Path, port: int,
            health: str) -> Iterator[int]:
    with open(folder / "log", "w") as log:
        server = subprocess.Popen(argv, env={"HOME": str(folder), "PATH": "/usr/bin:/bin", **env},
                                  cwd=folder, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 120
        while not answers(port, health):
            assert server.poll() is None and time.monotonic() < deadline, \
                (folder / "log").read_text()
            time.sleep(0.02)
        yield port
    finally:
        server.kill()
        server.wait()


@contextmanager
def registry(folder: Path, auth: object = None) -> Iterator[int]:
    """Gives its port. Unless `auth` says otherwise it wants the password itself."""
    port = reserve_port()
    (folder / "htpasswd").write_text(f"{USER}:{BCRYPT_OF_PASSWORD}\n")
    (folder / "config.yml").write_text(json.dumps({
        "version": "0.1",
        "log": {"level": "error", "accesslog": {"disabled": True}},
        "storage": {"filesystem": {"rootdirectory": str(folder / "data")},
                    "delete": {"enabled": True}},
        "http": {"addr": f"127.0.0.1:{port}"},
        "auth": auth or {"htpasswd": {"realm": "test", "path": str(folder / "htpasswd")}}}))
    with serving([str(REGISTRY), "serve", "config.yml"], {}, folder, port, "/"):
        yield port


@contextmanager
def minio(folder: Path) -> Iterator[int]:
    """Gives its port. It has one empty bucket."""
    port = reserve_port()
    (folder / "data" / BUCKET).mkdir(parents=True)
    env = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off",
           "MINIO_ROOT_USER": USER, "MINIO_ROOT_PASSWORD": PASSWORD}
    argv = [str(MINIO), "server", "--address", f"127.0.0.1:{port}", "--certs-dir", "certs", "data"]
    with serving(argv, env, folder, port, "/minio/health/cluster"):
        yield port
