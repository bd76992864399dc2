"""Caches on a real registry and a real S3 server, behind a relay that can watch and meddle."""

import base64
import http.client
import itertools
import json
import subprocess
import sys
import threading
import time
from urllib.parse import parse_qs, urlsplit

import pytest

from support import TOP, Handler, Server

sys.path.append(str(TOP / "bench"))
import servers  # noqa: E402

BASIC = "Basic " + base64.b64encode(f"{servers.USER}:{servers.PASSWORD}".encode()).decode()
NUMBERS = itertools.count()


class Relayed(Handler):
    """The server's `meddle` gets each request first, and returns True if it has answered."""
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path, len(self.body)))
        if not self.server.meddle(self):
            self.pass_back(*self.forward())

    do_HEAD = do_PUT = do_POST = do_DELETE = do_GET

    def forward(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.server.target)
        headers = {name: value for name, value in self.headers.items() if name != "Expect"}
        connection.request(self.command, self.path, self.body, headers)
        reply = connection.getresponse()
        result = reply.status, reply.read(), dict(reply.headers)
        connection.close()
        return result

    def pass_back(self, status, body, headers):
        headers.pop("Transfer-Encoding", None)
        length = headers.pop("Content-Length", 0)
        self.answer(status, body, **headers,
                    Content_Length=length if self.command == "HEAD" else len(body))
        return True


class Relay(Server):
    request_queue_size = 64

    def __init__(self, target):
        self.target, self.meddle = target, lambda request: False
        super().__init__()
        self.RequestHandlerClass = Relayed

    def handle_error(self, request, address):
        if not isinstance(sys.exc_info()[1], ConnectionError):  # a client that was killed
            super().handle_error(request, address)


class Pause:
    """Holds the first request that `fits` until the `with` block ends."""

    def __init__(self, relay, fits, start):
        self.relay, self.fits, self.start = relay, fits, start
        self.reached, self.released = threading.Event(), threading.Event()

    def meddle(self, request):
        if not self.reached.is_set() and self.fits(request):
            self.reached.set()
            self.released.wait(120)

    def __enter__(self):
        self.relay.meddle = self.meddle
        process = self.start()
        assert self.reached.wait(60)
        return process

    def __exit__(self, *exception):
        self.released.set()


class Issuer:
    """Sells the tokens that a registry with `auth` accepts."""

    def __init__(self, folder, server):
        self.key, certificate, self.sold = folder / "issuer.key", folder / "issuer.pem", []
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj",
                        "/CN=t", "-keyout", self.key, "-out", certificate],
                       check=True, capture_output=True)
        self.certificate = "".join(certificate.read_text().splitlines()[1:-1])
        self.auth = {"token": {"realm": server.url("/token"), "service": "the registry",
                               "issuer": "tests", "rootcertbundle": str(certificate)}}

    def sell(self, request):
        def encode(data):
            return base64.urlsafe_b64encode(data).rstrip(b"=")

        login, query = request.headers["Authorization"], parse_qs(urlsplit(request.path).query)
        if login not in (None, BASIC):
            request.answer(401)
            return True
        _, name, actions = query["scope"][0].split(":")
        claims = {"iss": "tests", "aud": query["service"][0], "exp": int(time.time()) + 300,
                  "jti": str(len(self.sold)), "access": [{
                      "type": "repository", "name": name,
                      "actions": actions.split(",") if login else ["pull"]}]}
        text = b".".join(encode(json.dumps(part).encode())
                         for part in ({"alg": "RS256", "x5c": [self.certificate]}, claims))
        signature = subprocess.run(["openssl", "dgst", "-sha256", "-sign", self.key], input=text,
                                   check=True, capture_output=True).stdout
        self.sold.append((text + b"." + encode(signature)).decode())
        request.answer(200, json.dumps({"token": self.sold[-1], "expires_in": 300}).encode())
        return True


def need(program):
    if not program.exists():
        pytest.skip(f"needs {program.name}")


@pytest.fixture(scope="module")
def oci(tmp_path_factory):
    need(servers.REGISTRY)
    with servers.registry(tmp_path_factory.mktemp("registry")) as port:
        yield port


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    need(servers.MINIO)
    with servers.minio(tmp_path_factory.mktemp("minio")) as port:
        yield port


class Remote:
    """A new cache on one of those, and a site that has its login and a key."""

    def __init__(self, site, kind, relay):
        self.site, self.kind, self.relay, self.key = site, kind, relay, site.path / "key"
        self.server = f"127.0.0.1:{relay.server_port}"
        if kind == "oci":
            self.url = f"oci://{self.server}/site/cache{next(NUMBERS)}"
            self.login = servers.REGISTRY_LOGIN
        else:
            self.url = f"s3://{servers.BUCKET}/a b+c&d/cache{next(NUMBERS)}"
            self.login = servers.S3_LOGIN
            site.env["AWS_ENDPOINT_URL"] = relay.url("")
        site.env.update(self.login)
        site.run("cache", "keygen", self.key)

    def words(self, command, *more, key=None):
        return ["cache", command, "--key", key or self.key, self.url, *more]

    def push(self, *specs, key=None):
        return self.site.json(*self.words("push", *specs, key=key))

    def listed(self):
        return [node["name"] for node in self.site.json("cache", "list", self.url)["nodes"]]

    def restore(self, *specs, keys="key.pub", status=0):
        """Into a new root."""
        site, own = self.site, self.site.root
        site.root = site.path / f"root{next(NUMBERS)}"
        site.configure(caches=[{"url": self.url, "key": keys}])
        result = site.run("install", "--cache-only", *specs, status=status)
        if status == 0:
            site.run("verify")
        site.root = own
        site.configure()
        return result

    def lock_of(self, *specs):
        file = self.site.path / "stack.yaml"
        file.write_text(json.dumps({"specs": specs}))
        self.site.run("lock", "-f", file)
        return file.with_suffix(".lock")
