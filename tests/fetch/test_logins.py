"""Logins for sources, mirrors and caches on web servers."""

import base64
import subprocess

import pytest

from support import Server, sha256, tarball

DATA = tarball({"file": "text"})
PASSWORD = 'a "b" #c'
NETRC = r"""# machine 127.0.0.1 login commented password out
macdef init
machine 127.0.0.1 login in password macro

machine elsewhere.invalid login other password machine
machine 127.0.0.1
    account none login me
    password "a \"b\" #c"
default login anyone password anywhere
"""
RIGHT = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()


def guarded(seen, data=DATA):
    def reply(handler):
        seen.append(handler.headers["Authorization"])
        if seen[-1] == RIGHT:
            return handler.answer(200, data)
        handler.answer(401, WWW_Authenticate='Basic realm="test"')
    return reply


def offer(site, url):
    site.recipe("a", versions=[{"version": "1.0", "sha256": sha256(DATA), "url": url}])


@pytest.mark.parametrize("file", [".netrc", "named"])
@pytest.mark.parametrize("place", ["upstream", "mirror"])
def test_netrc_has_the_login(site, server, place, file):
    seen = []
    (site.path / file).write_text(NETRC)
    site.env["NETRC"] = "" if file == ".netrc" else str(site.path / file)
    offer(site, server.url("/a", guarded(seen) if place == "upstream" else None))
    if place == "mirror":
        server.url(f"/m/{sha256(DATA)}", guarded(seen))
        site.configure(mirrors=[server.url("/m")])
    site.run("fetch", "a")
    assert seen == [RIGHT]


def test_a_refusal_says_which_login_was_given_or_why_none(site, server):
    seen, netrc, host = [], site.path / ".netrc", f"127.0.0.1:{server.server_port}"
    offer(site, server.url("/a", guarded(seen)))
    assert f"{host} was given no login, as there is no {netrc}" in site.fails(1, "fetch", "a")
    netrc.write_text("default login anyone password anywhere")
    assert "has none for `machine 127.0.0.1`" in site.fails(1, "fetch", "a")
    assert seen == [None, None]
    netrc.write_text("machine 127.0.0.1 login me password mistyped")
    said = site.fails(1, "fetch", "a")
    assert f"{host} refused the login from {netrc}" in said and "mistyped" not in said
    offer(site, f"http://me:a%20%22b%22%20%23c@{host}/a")
    site.run("fetch", "a")


@pytest.mark.parametrize("login", ["", "me:a%20%22b%22%20%23c@"])
def test_a_login_follows_a_redirect_only_on_its_own_server(site, server, login):
    def redirect_to(url):
        first = server.url("/a", lambda h: h.answer(302, Location=url))
        offer(site, first.replace("//", "//" + login))

    seen = []
    (site.path / ".netrc").write_text("" if login else NETRC)
    with Server() as other:
        for url in (other.url("/b", guarded(seen)),
                    server.url("/b", guarded(seen)).replace("127.0.0.1", "localhost")):
            redirect_to(url)
            assert "follows no redirect" in site.fails(1, "fetch", "a")
    redirect_to(server.url("/b"))
    site.run("fetch", "a")
    assert seen == [None, None, RIGHT]


def test_redirects_in_a_circle_end(site, server):
    offer(site, server.url("/a", lambda h: h.answer(302, Location="/a")))
    assert "limit of 10 redirects" in site.fails(1, "fetch", "a") and len(server.requests) == 11


def test_a_password_crosses_no_network_in_the_clear(site, server):
    """The server stands in as the proxy."""
    seen, url = [], "http://elsewhere.invalid/a"
    (site.path / ".netrc").write_text(NETRC)
    site.env["http_proxy"] = server.url("")
    server.routes[url] = guarded(seen)
    offer(site, url)
    assert "sent only over HTTPS" in site.fails(1, "fetch", "a") and seen == [None]


def test_git_gets_the_login_too(site, server):
    seen = []
    refs = subprocess.run(["git", "hash-object", "--stdin"], input=b"", capture_output=True).stdout
    server.url("/r/info/refs?service=git-upload-pack",
               guarded(seen, refs.strip() + b"\trefs/heads/main\n"))
    site.recipe("a", versions=[{"version": "1.0", "git": server.url("/r"), "branch": "main"}])
    site.fails(1, "spec", "a")
    (site.path / "named").write_text(NETRC)
    site.env["NETRC"] = str(site.path / "named")
    assert refs.decode().strip() in site.run("spec", "--json", "a").stdout and RIGHT in seen
