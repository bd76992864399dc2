"""Binary caches on an OCI registry and on S3."""

import json
import re
import time
from collections import Counter
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from support import TOP, Server, script
from support.remotes import BASIC, Issuer, Pause, Relay, Remote, need, servers

LARGE = 2 << 20
only_oci = pytest.mark.parametrize("remote", ["oci"], indirect=True)
only_s3 = pytest.mark.parametrize("remote", ["s3"], indirect=True)


@pytest.fixture(params=["oci", "s3"])
def remote(request, site):
    with Relay(request.getfixturevalue(request.param)) as relay:
        yield Remote(site, request.param, relay)


def install(site, *names, on=(), **keys):
    for name in names:
        site.recipe(name, languages=[], depends=list(on), **keys)
    site.run("install", *names)


def noise(size):
    return script(f'head -c {size} /dev/urandom > "$PREFIX/noise"')


def finish(process):
    error = process.communicate(timeout=120)[1]
    assert process.returncode == 0, error
    return error


def writes_index(request):
    return request.command == "PUT" and "/index-" in request.path


def deletes(request):
    return request.command == "DELETE"


def methods(remote):
    return {method for method, _, _ in remote.relay.requests}


def test_what_is_pushed_is_listed_and_restored_and_not_pushed_again(site, remote):
    assert remote.listed() == []
    install(site, "lib", build=noise(LARGE))
    name = "a-name-that-is-too-long-for-the-tag-of-a-registry-" + "x" * 30
    install(site, name, on=["lib"])
    assert len(remote.push(name)["pushed"]) == 2
    assert remote.listed() == [name, "lib"]
    remote.restore(name)
    remote.relay.requests.clear()
    assert len(remote.push(name)["present"]) == 2 and methods(remote) <= {"GET", "HEAD"}
    remote.relay.requests.clear()
    assert "--offline" in site.fails(2, "--offline", *remote.words("push", name))
    assert "--offline" in remote.restore("--offline", name, status=1).stderr
    assert remote.relay.requests == []


def test_eight_racing_pushes_lose_nothing(site, remote):
    """All have read the index before any writes it."""
    names, arrived = [f"p{i}" for i in range(8)], []
    install(site, "base")
    install(site, *names, on=["base"])

    def line_up(request):
        if writes_index(request):
            arrived.append(request)
            deadline = time.monotonic() + 60
            while len(arrived) < len(names) and time.monotonic() < deadline:
                time.sleep(0.01)

    remote.relay.meddle = line_up
    for push in [site.start(*remote.words("push", name)) for name in names]:
        finish(push)
    assert remote.listed() == ["base", *names]
    remote.restore(*names)


def test_pushes_that_follow_each_other_leave_one_index_to_read(site, remote):
    names = [f"p{i}" for i in range(5)]
    install(site, *names)
    for name in names:
        remote.push(name)
    remote.relay.requests.clear()
    assert remote.listed() == names
    assert len([path for _, path, _ in remote.relay.requests if "/index-" in path]) == 1


def test_a_killed_push_is_run_again_and_sends_nothing_twice(site, remote):
    site.env["TMPDIR"] = str(site.path / "tmp")
    (site.path / "tmp").mkdir()
    install(site, "a", "b", "c", build=noise(LARGE))

    def large():
        return [size for _, _, size in remote.relay.requests if size > LARGE]

    def push():
        return site.start(*remote.words("push", "a", "b", "c"))

    for fits in (lambda r: len(large()) == 1 and len(r.body) < LARGE,
                 lambda r: len(large()) == 3 and writes_index(r)):
        with Pause(remote.relay, fits, push) as process:
            process.kill()
            process.communicate()
    finish(push())
    assert len(large()) == 3 and list((site.path / "tmp").iterdir()) == []
    remote.restore("a", "b", "c")


def test_keys_share_a_cache_and_nothing_altered_is_trusted(site, remote):
    def alter(old, new):
        def meddle(request):
            status, body, headers = request.forward()
            return request.pass_back(status, body.replace(old, new, 1), headers)
        remote.relay.meddle = meddle

    install(site, "a", "b")
    site.run("cache", "keygen", site.path / "other")
    remote.push("a", "b")
    remote.push("b", key=site.path / "other")
    listed = site.run("cache", "list", remote.url)
    assert listed.stdout.count("(not verified)") == 3 and "--key KEY.pub" in listed.stderr
    [node] = site.json(*remote.words("list", key=site.path / "other.pub"))["nodes"]
    assert node["name"] == "b" and node["verified"]
    remote.restore("a", keys="other.pub", status=1)
    site.run(*remote.words("prune", remote.lock_of("a")))
    remote.restore("b", keys="other.pub")
    alter(b'"name":"a"', b'"name":"z"')
    assert "does not match its signature" in remote.restore("a", status=1).stderr
    assert "does not match its signature" in site.fails(1, *remote.words("push", "b"))
    alter(b"\x28\xb5\x2f\xfd", b"junk")
    assert "wrong checksum" in remote.restore("a", status=1).stderr


def test_a_server_that_stumbles_is_tried_again(site, remote):
    seen, complaints = Counter(), [b"DIGEST_INVALID", b"MANIFEST_BLOB_UNKNOWN"]

    def stumble(request):
        seen[request.command] += 1
        if seen[request.command] == 2 and request.command != "POST":
            return request.pass_back(503, b"", {})
        if "/manifests/" in request.path and request.command == "PUT" and complaints:
            return request.pass_back(400, b'{"errors":[{"code":"%s"}]}' % complaints.pop(), {})

    install(site, "a")
    remote.relay.meddle = stumble
    remote.push("a")
    assert seen["PUT"] > 2
    remote.restore("a")


@pytest.fixture
def lock(site, remote):
    """The cache holds `new` and `old`, which both need `lib`. `top` needs `old`."""
    install(site, "lib")
    install(site, "new", "old", on=["lib"])
    install(site, "top", on=["old"])
    remote.push("new", "old")
    return remote.lock_of("new")


def test_a_prune_keeps_what_the_locks_name(site, remote, lock):
    remote.relay.requests.clear()
    told = site.json(*remote.words("prune", "--dry-run", lock))
    assert methods(remote) <= {"GET", "HEAD"}
    assert site.json(*remote.words("prune", lock)) == told and told["bytes"] > 0
    assert [file.split("-")[0] for file in told["files"]] == ["old"]
    assert site.json(*remote.words("prune", lock))["files"] == []
    assert remote.listed() == ["lib", "new"]
    remote.restore("new")
    remote.restore("old", status=1)
    assert len(remote.push("old")["pushed"]) == 1
    remote.restore("old")


@pytest.mark.parametrize("paused, at", [("push", writes_index), ("prune", writes_index),
                                        ("prune", deletes)])
def test_a_push_that_races_a_prune_can_be_restored(site, remote, lock, paused, at):
    commands = {"push": remote.words("push", "top"), "prune": remote.words("prune", lock)}
    first = commands.pop(paused)
    with Pause(remote.relay, at, lambda: site.start(*first)) as process:
        site.run(*commands.popitem()[1])
    said = finish(process)
    assert ("had to stay" in said) == ((paused, at) == ("prune", writes_index))
    assert remote.listed() == ["lib", "new", "old", "top"]
    remote.restore("top", "new")


def test_a_push_of_something_else_does_not_bring_back_what_a_prune_deleted(site, remote, lock):
    install(site, "other")
    words = remote.words("push", "other")
    with Pause(remote.relay, writes_index, lambda: site.start(*words)) as push:
        site.run(*remote.words("prune", lock))
    finish(push)
    assert remote.listed() == ["lib", "new", "other"]


def test_a_prune_that_may_not_delete_says_so_and_another_finishes(site, remote, lock):
    remote.relay.meddle = lambda r: deletes(r) and r.pass_back(405, b"", {})
    assert "the index is pruned" in site.fails(1, *remote.words("prune", lock))
    assert remote.listed() == ["lib", "new"]
    install(site, "other")
    remote.push("other")
    remote.relay.meddle = lambda r: False
    files = site.json(*remote.words("prune", lock))["files"]
    assert [file.split("-")[0] for file in files] == ["old", "other"]


def test_only_an_old_archive_goes_for_being_unlisted(site, remote, lock):
    def age(request):
        status, body, headers = request.forward()
        headers["Last-Modified"] = "Mon, 01 Jan 2001 00:00:00 GMT"
        if request.command == "GET" and "/manifests/top" in request.path:
            headers.pop("Docker-Content-Digest")
            body = re.sub(rb'created":"\d{4}', b'created":"2001', body)
        return request.pass_back(status, body, headers)

    remote.relay.meddle = lambda r: writes_index(r) and r.pass_back(400, b"", {})
    site.fails(1, *remote.words("push", "top"))
    prune = remote.words("prune", "--dry-run", remote.lock_of("new", "old"))
    assert site.json(*prune)["files"] == []
    remote.relay.meddle = age
    assert [file.split("-")[0] for file in site.json(*prune)["files"]] == ["top"]


def test_a_list_in_pages_is_read_to_its_end(site, remote, lock):
    """The relay cuts the server's list into pages of one name."""
    def page(request):
        address = urlsplit(request.path)
        query = parse_qs(address.query)
        if not query or "Authorization" not in request.headers:
            return False
        at = int(query.get("last", query.get("continuation-token", ["0="]))[0][:-1])
        status, body, _ = request.forward()
        assert status != 403  # the signature is right, though the token is not the server's
        if at == 0:
            names[:] = re.findall(r'[\w.-]+\.zst|index-\w+-[\w-]+', body.decode())
        headers, is_last = {}, at + 1 == len(names)
        if remote.kind == "oci":
            text = json.dumps({"tags": [names[at]]})
            if not is_last:
                headers["Link"] = f'<{address.path}?n=1&last={at + 1}%3D>; rel="next"'
        else:
            more = "" if is_last else ("<IsTruncated>true</IsTruncated><NextContinuationToken>"
                                       f"{at + 1}=</NextContinuationToken>")
            text = f"<ListBucketResult>{more}<Key>{names[at]}</Key></ListBucketResult>"
        return request.pass_back(200, text.encode(), headers)

    names, prune = [], remote.words("prune", "--dry-run", lock)
    whole = site.json(*prune)
    remote.relay.meddle = page
    assert site.json(*prune) == whole and whole["files"] and len(names) == 4


def test_a_wrong_login_is_named_by_its_host_and_origin_and_not_shown(site, remote):
    def said():
        texts = [site.fails(1, *remote.words("push", "a")), site.fails(1, *remote.words("list")),
                 remote.restore("a", status=1).stderr]
        assert not any("mistyped" in text for text in texts)
        return texts

    install(site, "a")
    remote.push("a")
    user, password = remote.login
    site.env[password] = "mistyped"
    assert all(f"{remote.server} refused the login from ${user} and ${password}" in text
               for text in said())
    del site.env[password]
    assert all(f"only one of ${user} and ${password} is set" in text for text in said())
    del site.env[user]
    assert all(f"{remote.server} was given no login" in text for text in said())
    netrc = site.path / ".netrc"
    netrc.write_text(f"machine 127.0.0.1 login {servers.USER} password mistyped")
    assert all(f"{remote.server} refused the login from {netrc}" in text for text in said())
    netrc.write_text(f"machine 127.0.0.1 login {servers.USER} password {servers.PASSWORD}")
    remote.restore("a")


@only_s3
def test_a_session_token_is_signed_and_sent_and_not_shown(site, remote):
    tokens = []
    remote.relay.meddle = lambda r: tokens.append(r.headers["x-amz-security-token"])
    site.env["AWS_SESSION_TOKEN"] = "out-of-date"
    said = site.fails(1, "cache", "list", remote.url)
    assert tokens == ["out-of-date"] and "out-of-date" not in said
    assert "Token" in said and "refused the login from $AWS_ACCESS_KEY_ID" in said


def test_a_login_follows_no_redirect_to_another_port(site, remote, server):
    arrived = []

    def redirect(request):
        status, body, headers = request.forward()
        if request.command != "GET" or not body.startswith((b"\x28\xb5", b"hpcpkg-cache")):
            return request.pass_back(status, body, headers)
        url = server.url(f"/{len(arrived)}?signed", lambda h: (arrived.append(str(h.headers)),
                                                               h.answer(200, body)))
        return request.pass_back(307, b"", {"Location": url})

    install(site, "a")
    remote.push("a")
    remote.relay.meddle = redirect
    remote.restore("a")
    assert len(arrived) == 2 and not re.search("(?i)authorization|x-amz", "".join(arrived))


@only_oci
def test_a_login_does_not_go_where_a_registry_sends_an_upload(site, remote):
    logins = []
    install(site, "a")
    with Relay(remote.relay.target) as elsewhere:
        elsewhere.meddle = lambda r: logins.append(r.headers["Authorization"])
        remote.relay.meddle = lambda r: r.command == "POST" and r.pass_back(
            202, b"", {"Location": elsewhere.url("/v2/x/blobs/uploads/1")})
        assert "its login does not go" in site.fails(1, *remote.words("push", "a"))
    assert logins == [None]


def test_tokens_that_expire_during_a_push_are_renewed(site, tmp_path_factory):
    def expire(request):
        token = request.headers["Authorization"]
        uses[token] += 1
        assert token != BASIC
        if uses[token] > 4:
            del request.headers["Authorization"]

    need(servers.REGISTRY)
    folder, uses = tmp_path_factory.mktemp("tokens"), Counter()
    with Relay(None) as seller:
        issuer = Issuer(folder, seller)
        seller.meddle = issuer.sell
        with servers.registry(folder, issuer.auth) as port, Relay(port) as relay:
            remote, relay.meddle = Remote(site, "oci", relay), expire
            install(site, "a", "b", build=noise(LARGE))
            remote.push("a", "b")
            assert len(issuer.sold) > 3
            assert len(site.json(*remote.words("prune", remote.lock_of("a")))["files"]) == 1
            site.env["HPCPKG_REGISTRY_PASSWORD"] = "mistyped"
            said = site.fails(1, *remote.words("push", "b"))
            assert f"{remote.server} refused the login from $HPCPKG_REGISTRY_USER" in said
            for name in remote.login:
                del site.env[name]
            remote.restore("a")
            assert "was given no login" in site.fails(1, *remote.words("push", "b"))


def test_the_variables_go_to_no_registry_among_several(site, server):
    def challenge(request):
        logins.append(request.headers.get("Authorization"))
        request.answer(401, WWW_Authenticate='Basic realm="test"')

    def install_with(*servers):
        logins.clear()
        site.configure(caches=[{"url": each.url("/c").replace("http:", "oci:"), "key": "key.pub"}
                               for each in servers])
        return site.run("spec", "a").stderr

    logins = []
    site.recipe("a")
    site.run("cache", "keygen", site.path / "key")
    site.env.update(HPCPKG_REGISTRY_USER="me", HPCPKG_REGISTRY_PASSWORD="mine")
    with Server() as other:
        server.routes = other.routes = SimpleNamespace(get=lambda path: challenge)
        assert "refused the login" in install_with(server) and any(logins)
        assert "takes its own from .netrc" in install_with(server, other)
        assert logins and not any(logins)


@only_oci
def test_a_password_goes_to_no_seller_of_tokens_in_the_clear(site, remote, server):
    site.env["http_proxy"], site.env["no_proxy"] = server.url(""), "127.0.0.1"
    remote.relay.meddle = lambda r: r.pass_back(
        401, b"", {"WWW-Authenticate": 'Bearer realm="http://tokens.invalid/"'})
    assert "not HTTPS" in site.fails(1, "cache", "list", remote.url) and server.requests == []


@only_oci
@pytest.mark.parametrize("file", ["github-actions.yml", "gitlab-ci.yml"])
def test_the_ci_examples_push_to_their_platforms_registry(site, remote, file):
    text = (TOP / "examples" / file).read_text()
    for theirs, ours in {
        "ghcr.io": remote.server, "$CI_REGISTRY_IMAGE": f"{remote.server}/group/project",
        "${{ github.actor }}": servers.USER, "${{ secrets.GITHUB_TOKEN }}": servers.PASSWORD,
        "$CI_REGISTRY_USER": servers.USER, "$CI_REGISTRY_PASSWORD": servers.PASSWORD,
    }.items():
        text = text.replace(theirs, ours)
    variables = dict(re.findall(r"^  ([A-Z_]+): (.+)", text, re.M))
    remote.url = variables["CACHE"]
    site.env.update({name: variables[name] for name in remote.login})
    install(site, "a")
    assert len(remote.push("a")["pushed"]) == 1 and remote.url.startswith("oci://")


@pytest.mark.parametrize("url", [
    "oci://127.0.0.1:1", "oci://127.0.0.1:1/Upper", "oci://127.0.0.1:1/a:tag", "oci:///a",
    "oci://me:hidden@127.0.0.1:1/a", "s3://", "s3://me:hidden@bucket/a", "s3://bucket/../a",
    "ftp://127.0.0.1:1/a"])
def test_a_bad_address_is_refused(site, url):
    site.env["AWS_ENDPOINT_URL"] = "http://127.0.0.1:1"
    site.recipe("a")
    site.run("cache", "keygen", site.path / "key")
    said = site.fails(2, "cache", "list", url)
    site.configure(caches=[{"url": url, "key": "key.pub"}])
    configured = site.fails(2, "spec", "a")
    assert "config.yaml" in configured and "hidden" not in said + configured


def test_a_folder_and_a_web_server_are_listed_too(site, server):
    key, folder = site.path / "key", site.path / "cache"
    install(site, "b", "a")
    site.run("cache", "keygen", key)
    site.run("cache", "push", "--key", key, folder.as_uri(), "a", "b")
    lines = site.run("cache", "list", folder).stdout.splitlines()
    assert [line[:6] for line in lines] == ["a@1.0/", "b@1.0/"] and "(not verified)" in lines[0]
    for path in folder.glob("index-*"):
        server.url(f"/c/{path.name}", path.read_bytes())
    assert "--key" in site.fails(2, "cache", "list", server.url("/c"))
    assert "only be read" in site.fails(2, "cache", "push", "--key", key, server.url("/c"), "a")
    site.configure(caches=[{"url": url, "key": "key.pub"} for url in ("cache", server.url("/c"))])
    for url in (folder, server.url("/c/")):
        assert [node["verified"] for node in site.json("cache", "list", url)["nodes"]] == [True] * 2
