"""Downloads over a bad network: web pages, cut and stalled transfers, proxies and private CAs."""

import base64
import gzip
import resource
import signal
import ssl
import subprocess
import time
from email.utils import formatdate

import pytest

from support import Handler, Server, sha256, tarball
from support.sources import DATA, busy, cached, in_turn, offer

PAGE = b"\n<!-- " + b"x" * 900 + b" -->\n<HTML><body>Sign in</body></HTML>"
LOGIN = "me:s3cret@"


def whole(handler):
    assert "Range" not in handler.headers
    handler.answer(200, DATA)


def cut(handler):
    handler.answer(200, DATA[:40], Content_Length=len(DATA), Accept_Ranges="bytes")


def cut_with_no_length(handler):
    handler.send_response(200)
    handler.end_headers()
    handler.wfile.write(DATA[:40])


def stall(handler):
    cut(handler)
    handler.rfile.read(1)


def hang_up(handler):
    handler.close_connection = True


@pytest.mark.parametrize("page", [PAGE, gzip.compress(PAGE)], ids=["plain", "gzipped"])
def test_a_web_page_with_status_200_is_reported_and_passed_over(site, server, page):
    login = server.url("/login", page)
    moved = server.url("/moved", lambda h: h.answer(302, Location=login))
    said = [f"its {len(page)} bytes look like an HTML page", f"redirected to {login}"]
    offer(site, moved)
    error = site.fails(1, "fetch", "a")
    assert all(part in error for part in said) and cached(site) == []
    assert "it is an HTML page" in site.fails(1, "create", moved, "b@1")
    offer(site, [moved, server.url("/a.tgz", DATA)])
    site.run("fetch", "a")
    assert cached(site) == [sha256(DATA)]


def test_an_archive_of_web_pages_is_not_taken_for_one(site, server):
    offer(site, server.url("/a.tgz", tarball({"index.html": "<html></html>"})))
    error = site.fails(1, "fetch", "a")
    assert "wrong checksum" in error and "HTML" not in error


def test_a_regenerated_archive_is_refused_and_the_good_copy_is_kept(site, server):
    again = gzip.compress(gzip.decompress(DATA), 1, mtime=1)
    offer(site, server.url("/a.tgz", again))
    error = site.fails(1, "fetch", "a")
    assert sha256(DATA) in error and sha256(again) in error and cached(site) == []
    server.url("/a.tgz", DATA)
    site.run("fetch", "a")
    server.url("/a.tgz", again)
    site.run("install", "a")
    assert (site.root / "downloads" / sha256(DATA)).read_bytes() == DATA


@pytest.mark.parametrize("mishap", [cut, cut_with_no_length, stall, hang_up, busy])
def test_a_transfer_that_breaks_starts_again_from_zero(site, server, mishap):
    site.env["HPCPKG_STALL_SECONDS"] = "1"
    offer(site, server.url("/a.tgz", in_turn(mishap, whole)))
    site.run("fetch", "a")
    assert len(server.requests) == 2 and cached(site) == [sha256(DATA)]


@pytest.mark.parametrize("second, message", [
    (cut, "bytes remaining"),
    (lambda h: h.answer(416), "HTTP status 416"),
    (lambda h: h.answer(200, DATA + b"changed"), "wrong checksum"),
    (lambda h: h.answer(302, DATA), "HTTP status 302"),
], ids=["cut", "416", "changed", "nowhere"])
def test_a_second_failure_ends_it_and_blocks_no_later_run(site, server, second, message):
    offer(site, server.url("/a.tgz", in_turn(cut, second, whole)))
    assert message in site.fails(1, "fetch", "a")
    assert len(server.requests) == 2 and cached(site) == []
    site.run("fetch", "a")
    assert cached(site) == [sha256(DATA)]


@pytest.mark.parametrize("status, when", [
    (429, lambda: 1), (503, lambda: formatdate(time.time() + 2, usegmt=True))], ids=["in", "at"])
def test_a_server_that_says_when_to_come_back_is_heeded(site, server, status, when):
    asked = []

    def reply(handler):
        asked.append(time.monotonic())
        whole(handler) if len(asked) == 3 else handler.answer(status, Retry_After=when())

    offer(site, server.url("/a.tgz", reply))
    site.run("fetch", "a")
    assert min(asked[1] - asked[0], asked[2] - asked[1]) >= 0.99


def test_a_server_that_asks_for_too_long_a_wait_is_left_alone(site, server):
    later = server.url("/later", lambda h: h.answer(503, Retry_After=3600))
    offer(site, later)
    assert "come back in 3600 s" in site.fails(1, "fetch", "a")
    offer(site, [later, server.url("/a.tgz", in_turn(busy, whole))])
    site.run("fetch", "a")
    assert server.requests == ["/later", "/later", "/a.tgz", "/a.tgz"]


def test_a_mirror_that_stalls_is_waited_for_once(site, server):
    site.env["HPCPKG_STALL_SECONDS"] = "1"
    server.url(f"/m/{sha256(DATA)}", stall)
    site.configure(mirrors=[server.url("/m")])
    offer(site, server.url("/a.tgz", DATA))
    site.run("fetch", "a")
    assert server.requests == [f"/m/{sha256(DATA)}", "/a.tgz"]


def test_a_redirect_keeps_its_cookie_and_cannot_lead_to_a_local_file(site, server):
    def gate(handler):
        if handler.headers["Cookie"] == "seen=1":
            return whole(handler)
        handler.answer(302, Location="/gate", Set_Cookie="seen=1")

    (site.path / "local").write_bytes(DATA)
    offer(site, server.url("/out", lambda h: h.answer(302, Location=f"file://{site.path}/local")))
    assert "file" in site.fails(1, "fetch", "a") and cached(site) == []
    offer(site, server.url("/gate", gate))
    site.run("fetch", "a")


def test_a_download_that_is_too_large_or_cannot_be_written_says_so(site, server):
    def small_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    offer(site, server.url("/huge", lambda h: h.answer(200, Content_Length=1 << 40)))
    assert "larger than the limit of 16 GiB" in site.fails(1, "fetch", "a")
    offer(site, server.url("/a.tgz", bytes((1 << 20) + 1)))
    assert "File too large" in site.run("fetch", "a", status=1, preexec_fn=small_files).stderr
    assert cached(site) == []


class Proxy(Handler):
    """Answers by itself, and opens no tunnel."""

    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Proxy-Authorization"]))
        self.answer(self.server.status, DATA)

    do_CONNECT = do_GET


@pytest.fixture
def proxy():
    with Server() as running:
        running.RequestHandlerClass, running.status = Proxy, 200
        running.address = f"127.0.0.1:{running.server_port}"
        yield running


def test_the_proxy_variables_are_honoured(site, server, proxy):
    site.env.update(http_proxy=f"http://{LOGIN}{proxy.address}", no_proxy="localhost, 127.0.0.1")
    offer(site, server.url("/missing"))
    assert "proxy" not in site.fails(1, "fetch", "a").replace(str(site.path), "")
    del site.env["no_proxy"]
    site.run("fetch", "a")
    login = "Basic " + base64.b64encode(LOGIN[:-1].encode()).decode()
    assert proxy.requests == [(server.url("/missing"), login)] and len(server.requests) == 1


@pytest.mark.parametrize("exempt", ["127.0.0.0/8", "10.0.0.0/8", "*", "a.org,*", "0.0.1"])
def test_a_proxy_is_named_only_if_it_was_used(site, server, proxy, exempt):
    proxy.status = 403
    site.env.update(http_proxy=f"http://{proxy.address}", no_proxy=exempt)
    offer(site, server.url("/missing"))
    site.recipe("g", git=server.url("/g"), versions=[{"version": "1", "commit": "1" * 40}])
    for name in "ag":
        assert ("the proxy is" in site.fails(1, "fetch", name)) == bool(proxy.requests)
        assert bool(server.requests) != bool(proxy.requests)
        proxy.requests.clear()


@pytest.mark.parametrize("status", [403, 407])
@pytest.mark.parametrize("scheme, variable", [
    ("http", "http_proxy"), ("https", "HTTPS_PROXY"), ("https", "all_proxy")])
def test_a_proxy_that_refuses_is_named_without_its_password(
        site, server, proxy, scheme, variable, status):
    proxy.status = status
    site.env[variable] = f"http://{LOGIN}{proxy.address}"
    url = server.url("/a").replace("http", scheme)
    offer(site, url)
    site.recipe("g", git=url, versions=[{"version": "1", "commit": "1" * 40}])
    for name in "ag":
        error = site.fails(1, "fetch", name)
        assert f"the proxy is http://{proxy.address}, from ${variable}" in error
        assert f" {status}" in error and "s3cret" not in error
    assert server.requests == []


def test_a_password_that_breaks_the_syntax_is_not_shown_either(site, server, proxy):
    offer(site, server.url("/missing"))
    site.configure(mirrors=[server.url("/m").replace("://", "://127.0.0.1:s3/cret@")])
    assert "cret" not in site.fails(1, "fetch", "a")
    site.env["http_proxy"] = f"http://127.0.0.1:s3/cret@{proxy.address}"
    error = site.fails(1, "fetch", "a")
    assert f"the proxy is http://{proxy.address}" in error and "cret" not in error


def test_an_upper_case_http_proxy_gets_a_hint(site, server, proxy):
    site.env["HTTP_PROXY"] = proxy.address
    offer(site, server.url("/missing"))
    assert "set http_proxy, in lower case" in site.fails(1, "fetch", "a")


def test_a_private_ca_is_trusted_once_it_is_named(site):
    def certify(name, *more):
        subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
             "-nodes", "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem",
             *more], cwd=site.path, check=True, capture_output=True)

    certify("ca")
    certify("host", "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(site.path / "host.pem", site.path / "host.key")
    copy = site.root / "downloads" / sha256(DATA)
    with Server(tls) as server:
        offer(site, server.url("/a.tgz", DATA))
        error = site.fails(1, "fetch", "a")
        assert "certificate" in error and "`ca_file`" in error
        for variable in ("SSL_CERT_FILE", "CURL_CA_BUNDLE"):
            site.env[variable] = str(site.path / "ca.pem")
            site.run("fetch", "a")
            copy.unlink()
            site.env[variable] = str(site.path / "absent.pem")
        assert "absent.pem" in site.fails(1, "fetch", "a")
        site.configure(ca_file="ca.pem")
        site.run("fetch", "a")
    assert copy.read_bytes() == DATA
