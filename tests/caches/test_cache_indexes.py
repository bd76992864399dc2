"""A binary cache whose index is missing, damaged or slow to come."""

import shutil

import pytest

from support.caches import Cache, restored
from support.sources import busy, in_turn


@pytest.fixture
def cache(site):
    made = Cache(site)
    site.recipe("a")
    made.push("a")
    made.deploy()
    return made


def serve(cache, server, keys="key.pub"):
    for path in cache.dir.glob("*-*"):
        server.url(f"/c/{path.name}", path.read_bytes())
    cache.deploy(caches=[{"url": server.url("/c"), "key": keys}])


def warnings(site):
    result = site.run("spec", "a")
    return [line for line in result.stderr.splitlines() if line.startswith("warning")]


def test_a_cache_that_is_damaged_or_missing_is_named_but_an_empty_one_is_not(site, cache):
    index = cache.index()
    for length in (300, 40, 0):
        index.write_bytes(index.read_bytes()[:length])
        [warning] = warnings(site)
        assert f"{cache.dir} is not used: {index.name}" in warning
    index.unlink()
    [warning] = warnings(site)
    assert f"{cache.dir} holds nothing" in warning and index.name in warning
    shutil.rmtree(cache.dir)
    [warning] = warnings(site)
    assert f"{cache.dir} is not used" in warning and "No such file" in warning
    cache.dir.mkdir()
    assert warnings(site) == [] and site.built("a") == ["a"]


def test_a_server_without_the_index_is_named(site, cache, server):
    cache.index().unlink()
    serve(cache, server)
    [warning] = warnings(site)
    assert server.url("/c") in warning and len(server.requests) == 1


@pytest.mark.parametrize("file", ["index-*", "*.tar.zst"])
def test_a_cache_is_tried_again_as_a_source_is(site, cache, server, file):
    def cut_with_no_length(handler):
        handler.send_response(200)
        handler.end_headers()
        handler.wfile.write(path.read_bytes()[:200])

    def later(handler):
        handler.answer(429, Retry_After=1)

    path = next(cache.dir.glob(file))
    for mishaps in ([cut_with_no_length], [busy, later]):
        serve(cache, server)
        server.url(f"/c/{path.name}", in_turn(*mishaps, lambda h: h.answer(200, path.read_bytes())))
        assert restored(site, "--cache-only", "a") == ["a"]


@pytest.mark.parametrize("status, said", [(403, []), (401, ["used only in part"])])
def test_a_second_key_without_an_index_discredits_no_cache(site, cache, server, status, said):
    site.run("cache", "keygen", site.path / "old")
    serve(cache, server, ["old.pub", "key.pub"])
    site.run("spec", "a")
    server.url(server.requests[0], lambda h: h.answer(status))
    found = warnings(site)
    assert len(found) == len(said) and all(part in line for part, line in zip(said, found))
    assert restored(site, "--cache-only", "a") == ["a"]


@pytest.mark.parametrize("change", [{"version": "1.1"}, {"hash": "a" * 32}, {"os": "plan9"}])
def test_an_entry_that_does_not_match_its_hash_gives_way_to_a_later_cache(site, cache, change):
    shutil.copytree(cache.dir, site.path / "sound")
    cache.forge(**change)
    [warning] = warnings(site)
    assert f"{cache.dir} is passed over: its description does not match its hash" in warning
    assert site.nodes("--fresh", "a")["a"]["status"] == "to-build"
    cache.deploy(caches=[{"url": url, "key": "key.pub"} for url in ("cache", "sound")])
    node = site.nodes("a")["a"]
    assert node["version"] == "1.0" and restored(site, f"/{node['hash'][:7]}") == ["a"]
