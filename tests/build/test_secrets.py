"""Logins, tokens and the values of an `env` reach builds and modules, and nothing else."""

import base64
import hashlib
import json
import re
import shutil
import subprocess
import tarfile

import pytest

from support import LIBRARY, TOP, USER, script, sha256, tarball, write_program
from support.caches import Cache
from support.freeze import REQUEST, thaw
from support.sources import Upstream
from support.stacks import Stack

MARK = "Zq7secret"
GCC = subprocess.check_output(["/usr/bin/gcc", "-dumpfullversion"], text=True).strip()
LOUD = 'env; echo "key $LICENCE, $TOKEN"; printf %s "$SITE_KEY"'
COMPILE = 'mkdir "$PREFIX/bin"; echo "int main(void) {}" | $CC -xc -o "$PREFIX/bin/app" -'


def secret(place):
    return f"{MARK}-{place}"


def setting(**values):
    return [{"set": name, "value": value} for name, value in values.items()]


def contents(path):
    """A file's bytes, and those of each file in it if it is an archive."""
    data = path.read_bytes()
    if data.startswith(b"\x28\xb5\x2f\xfd"):
        return subprocess.run(["zstd", "-dc", path], capture_output=True, check=True).stdout
    if data.startswith(b"\x1f\x8b") and tarfile.is_tarfile(path):
        with tarfile.open(path) as tar:
            return b"".join(tar.extractfile(each).read() for each in tar if each.isfile())
    return data


def marks_in(data):
    return set(re.findall(MARK + r"-([a-z]+)", data if isinstance(data, str) else
                          data.decode("latin-1")))


def behind_login(server, path, data, login):
    def reply(handler):
        wanted = "Basic " + base64.b64encode(login.encode()).decode()
        if handler.headers.get("Authorization") == wanted:
            handler.answer(200, data)
        else:
            handler.answer(401, WWW_Authenticate='Basic realm="test"')

    return server.url(path, reply).replace("://", f"://{login}@")


def repository(site, server):
    upstream = Upstream(site.path / "given/upstream")
    upstream.commit("one")
    upstream.git("update-server-info")
    top, login = upstream.path / ".git", f"ci:{secret('git')}"
    for file in filter(lambda each: each.is_file(), top.rglob("*")):
        name = str(file.relative_to(top))
        query = "?service=git-upload-pack" * (name == "info/refs")
        behind_login(server, f"/repo/{name}{query}", file.read_bytes(), login)
    return server.url("/repo").replace("://", f"://{login}@")


def plant(site, server):
    """A secret in each place where one can be. The builds fail unless they get theirs."""
    given = site.path / "given"
    write_program(given / "cc/bin/gcc", 'exec /usr/bin/gcc "$@"')
    write_program(given / "front/gcc", '[ "$SITE_KEY" ] || exit 1\n'
                  'case $1 in -dump*version) echo 98.1.0; exit; esac; exec /usr/bin/gcc "$@"')
    write_program(given / "sdk/bin/sdk", "true")
    site.env.update(PATH=f"{given}/front:{site.env['PATH']}", SITE_KEY=secret("wrapper"))
    source, data = tarball({"a": "a"}), tarball({"b": "b"})
    url = behind_login(server, f"/app-1.0.tar.gz?token={secret('query')}", source,
                       f"ci:{secret('login')}")
    resource = {"sha256": sha256(data), "into": "data",
                "url": [server.url(f"/gone?token={secret('gone')}"),
                        server.url(f"/data?token={secret('resource')}", data)]}
    site.recipe("sdk", versions=[])
    site.recipe("lib", git=repository(site, server), languages=["c"],
                versions=[{"version": "1.0", "branch": "main"}],
                build=script(LOUD, '[ "$SITE_KEY" ] && touch "$PREFIX/file"'))
    site.recipe("app", url=url, versions=[{"version": "1.0", "sha256": sha256(source)}],
                resources=[resource], depends=["sdk", "lib"], languages=["c"],
                build=script(LOUD, '[ "$LICENCE" ] && [ "$TOKEN" ]', COMPILE),
                checks=[{"run": LOUD, "expect": f"TOKEN={MARK[:4]}"}],
                tests=[{"name": "loud", "run": f"{LOUD}; false"}])
    site.recipe("broken", depends=["sdk"], languages=["c"],
                build=script('echo "error: $TOKEN is refused"; false'))
    site.recipe("lost", git=server.url(f"/lost?token={secret('lost')}"),
                versions=[{"version": "1", "commit": "1" * 40}])
    (given / "netrc").write_text(f"machine 127.0.0.1 login me password {secret('netrc')}\n")
    (given / "netrc").chmod(0o600)
    site.env.update(
        NETRC=str(given / "netrc"), HPCPKG_REGISTRY_USER="me", AWS_ACCESS_KEY_ID="me",
        HPCPKG_REGISTRY_PASSWORD=secret("registry"), AWS_SECRET_ACCESS_KEY=secret("bucket"),
        AWS_SESSION_TOKEN=secret("session"), AWS_ENDPOINT_URL=server.url(""),
        https_proxy=server.url("").replace("://", f"://me:{secret('proxy')}@"))
    away = server.url("/").replace("://", "://ci:{}@")
    site.configure(
        mirrors=[away.format(secret("mirror")), server.url(f"/m?token={secret('signature')}")],
        caches=[{"url": each, "key": "key.pub"} for each in (
            away.format(secret("cache")), server.url("/c").replace("http:", "oci:"), "s3://b/c")],
        packages={
            "gcc": {"externals": [{"spec": f"gcc@{GCC}", "prefix": "given/cc",
                                   "env": setting(LICENCE=secret("compiler"))}]},
            "sdk": {"externals": [{"spec": "sdk@1", "prefix": "given/sdk", "env": [
                *setting(TOKEN=secret("external")),
                {"prepend": "SERVERS", "value": f"/{secret('path')}"}]}]}})
    (site.path / "s.yaml").write_text(json.dumps({
        "name": "s", "specs": ["app ^lib %gcc@98"], "repos": ["repo"],
        "mirrors": [away.format(secret("stack"))],
        "caches": [{"url": away.format(secret("stack")), "key": "key.pub"}]}))
    (given / "spack.yaml").write_text("spack: {specs: [app]}")
    (given / "nvd.json").write_text('{"vulnerabilities": []}')
    return behind_login(server, f"/new-1.0.tar.gz?t={secret('typed')}", source,
                        f"me:{secret('typed')}")


# In the order that they are run. `!` marks those that fail. Each is run with --json too.
RUNS = [
    "cache keygen key", "lock -f s.yaml", "spec -f s.yaml", "why lib app", "graph app", "list",
    "info app", "info lib", "lint", "config", "config packages.sdk", "config -f s.yaml", "doctor",
    "external find", "fetch -f s.yaml", "!fetch lost", "install --dry-run -f s.yaml",
    "install -f s.yaml --locked --verbose --keep-stage --logs out/logs --junit out/junit.xml "
    "--summary out/summary.json",
    "!install broken --verbose --logs out/failed --junit out/failed.xml --summary out/failed.json",
    "log app", "log broken", "find", "location app", "!test app --junit out/tests.xml",
    "!check --prefix given/sdk --tests app@1.0", "verify", "verify --rebuild app", "outdated",
    "advisories import given/nvd.json", "advisories",
    "checksum app", "create URL", "diff s.lock lib", "sbom -f s.yaml",
    "sbom --stack s", "mirror create out/mirror -f s.yaml", "mirror add out/mirror s.lock",
    "cache push --key key out/cache app", "cache prune --key key out/cache s.lock",
    "cache list out/cache",
    "view out/view app", "export --oci out/image.tar app", "import spack given/spack.yaml",
    "export --spack app", "export --easybuild app",
    "module name app", "module refresh", "run app -- app", "build-env app -- true", "env lib",
    "complete install ''", "help", "stack list", "stack default s", "upgrade -y app", "history",
    "reindex", "mark --dependency lib", "gc -y", "!rollback -y --stack s", "view --remove out/view",
    "clean --dry-run", "uninstall --dry-run --stack s",
]


def test_no_command_writes_or_prints_a_secret(site, server):
    url = plant(site, server)
    listed = site.run("--help").stdout.split("Options:")[0]
    commands = re.findall(r"^  ([a-z-]+(?: [a-z-]+)?) +[A-Z]", listed, re.MULTILINE)
    assert len(commands) > 40
    assert [name for name in commands
            if not any(f"{line} ".lstrip("!").startswith(f"{name} ") for line in RUNS)] == []
    found = {}
    for line in RUNS:
        words = [word.strip("'").replace("URL", url) for word in line.lstrip("!").split()]
        name = max((each for each in commands if " ".join(words).startswith(each)), key=len)
        done = site.run(*words, cwd=site.path, status=int(line[0] == "!"))
        said = done.stdout + done.stderr
        if "--json" in site.run(*name.split(), "--help").stdout and "--" not in words:
            done = site.run(*words, "--json", cwd=site.path, status=None)
            said += done.stdout + done.stderr
        found[line] = marks_in(said)
    for file in site.path.rglob("*"):
        name = str(file.relative_to(site.path))
        is_given = re.match("config.yaml|s.yaml|given/|repo/", name)
        if file.is_file() and not is_given:
            for_users = {"external", "path"} if name.startswith("root/modules/") else set()
            found[name] = marks_in(contents(file)) - for_users
    assert {where: marks for where, marks in found.items() if marks} == {}
    assert "key <hidden>, <hidden>" in site.run("log", "app").stdout
    assert site.shell('module load app; echo "$TOKEN"') == secret("external") + "\n"
    assert site.json("build-env", "app")["LICENCE"] == secret("compiler")


@pytest.mark.parametrize("scheme", ["oci", "s3"])
def test_the_root_keeps_no_login_of_a_cache_that_was_never_opened(site, scheme):
    site.recipe("app", languages=[])
    stack = Stack(site)
    stack.write("app", caches=[{"url": f"{scheme}://me:{secret('cache')}@127.0.0.1/c", "key": "k"}])
    site.run("install", "-f", stack.file, "--no-cache")
    assert not [file for file in site.root.rglob("*.json") if marks_in(contents(file))]


def declare(site, value="first-licence", token="first-token", **config):
    """`app` has a declared compiler and an external, and notes what its build was given."""
    write_program(site.path / "cc/bin/gcc", 'exec /usr/bin/gcc "$@"')
    write_program(site.path / "sdk/bin/sdk", "true")
    site.recipe("sdk", versions=[])
    site.recipe("app", depends=["sdk"], languages=["c"], variants={"x": {"default": False}},
                build=script('echo "$LICENCE $TOKEN" | rev > "$PREFIX/seen"'))
    packages = {"gcc": {"externals": [{"spec": f"gcc@{GCC}", "prefix": "cc",
                                       "env": setting(LICENCE=value)}]},
                "sdk": {"externals": [{"spec": "sdk@1", "prefix": "sdk",
                                       "env": setting(TOKEN=token) if token else []}]}}
    site.configure(packages=packages, **config)
    return packages


def test_a_lock_has_names_and_a_build_takes_the_values_that_its_hash_proves(site):
    declare(site)
    stack = Stack(site)
    stack.write("app")
    stack.lock()
    assert stack.node("app")["env"]["compiler"] == [
        {"action": "set", "name": "LICENCE", "separator": ":"}]
    text = stack.lock_file.read_text()
    declare(site, "another-licence")
    assert "would get another hash" in stack.refusal()
    declare(site)
    site.run("install", "-f", stack.file, "--locked")
    assert (site.prefix("app") / "seen").read_text()[-2::-1] == "first-licence first-token"
    stack.lock()
    assert stack.lock_file.read_text() == text


def test_an_edit_to_a_node_whose_values_are_withheld_is_seen(site):
    declare(site)
    stack = Stack(site)
    stack.write("app")
    stack.lock()
    text = stack.lock_file.read_text()
    site.run("install", "-f", stack.file, "--locked")
    for old, new in [('"x": false', '"x": true'), ("LICENCE", "OTHER"), ('"digest"', '"other"')]:
        stack.lock_file.write_text(text.replace(old, new))
        assert "has been edited" in stack.refusal()


def test_a_digest_that_is_made_to_fit_an_edit_does_not_pass_for_the_install(site):
    def digest(node, public):
        text = f"{node['hash']} {public}".encode()
        return base64.b32encode(hashlib.sha256(text).digest()[:20]).decode().lower()

    def public(node):
        facts = [("name", "sdk"), ("version", node["version"]), ("os", node["os"]),
                 ("target", node["target"]), ("external", node["prefix"]), ("env", "TOKEN"),
                 ("set", "${}"), ("separator", ":")]
        text = "".join(f"{label} {len(value)}:{value}\n" for label, value in facts).encode()
        return base64.b32encode(hashlib.sha256(text).digest()[:20]).decode().lower()

    declare(site)
    stack = Stack(site)
    stack.write("app")
    stack.lock()
    lock = stack.read()
    [sdk] = [node for node in lock["nodes"] if node["name"] == "sdk"]
    assert sdk["env"]["digest"] == digest(sdk, public(sdk))  # no value goes into it
    sdk["version"] = "2"
    sdk["env"]["digest"] = digest(sdk, public(sdk))
    stack.lock_file.write_text(json.dumps(lock))
    assert "has been edited" in stack.refusal()


@pytest.mark.parametrize("locked", [False, True])
def test_a_restore_gives_modules_the_values_of_its_own_site(site, locked):
    cache, stack = Cache(site), Stack(site)
    declare(site)
    stack.write("app")
    stack.lock()
    cache.push("app")
    words = ["install", "--cache-only", *(["-f", stack.file, "--locked"] if locked else ["app"])]
    cache.deploy(packages={"sdk": declare(site, token="their-token")["sdk"]})
    assert "modules now lack" not in site.run(*words).stderr
    assert site.shell('module load app; echo "$TOKEN"') == "their-token\n"
    cache.deploy("bare")
    assert "sdk@1 had TOKEN set, which modules now lack" in site.run(*words).stderr


def test_modules_keep_the_values_of_a_stack_and_of_a_wrapper_while_they_are_used(site):
    packages = declare(site)
    site.configure(modules={"layout": "hierarchical"})
    write_program(site.path / "front/gcc", '[ "$SITE_KEY" ] || exit 1\n'
                  'case $1 in -dump*version) echo 98.1.0; exit; esac; exec /usr/bin/gcc "$@"')
    stack, plain = Stack(site), dict(site.env)
    stack.write("app", packages={"sdk": packages["sdk"]})
    site.env.update(PATH=f"{site.path}/front:{plain['PATH']}", SITE_KEY="from-my-shell")
    site.run("install", "-f", stack.file)
    site.env = plain
    assert "warning" not in site.run("reindex").stderr
    assert site.shell('module load gcc/98.1.0 app; echo "$SITE_KEY $TOKEN"') == (
        "from-my-shell first-token\n")
    assert site.json("env", "app")["TOKEN"] == "first-token"
    site.run("uninstall", "-y", "-f", stack.file)
    site.run("module", "refresh")
    assert not (site.root / "modules/env").exists()


@pytest.mark.parametrize("licence, relinked", [("first-licence", True), ("another", False)])
def test_a_relink_needs_the_compiler_to_have_the_same_values(site, licence, relinked):
    def offer(*versions):
        site.recipe("dep", versions=versions, build=script(
            'mkdir "$PREFIX/lib"', LIBRARY.format("libf.so", "$PREFIX/lib")))
        site.recipe("app", depends=["dep"], build=script(USER.format("$PREFIX/a", "$LDFLAGS -lf")))

    declare(site)
    offer("1.0")
    site.run("install", "app")
    declare(site, licence)
    offer("1.0", "1.1")
    site.run("upgrade", "-y", "--relink", "dep")
    assert ("relinked_from" in site.nodes("app")["app"]) == relinked


def test_an_install_with_a_value_in_a_file_does_not_leave(site):
    cache = Cache(site)
    packages = declare(site, value=secret("compiler"))
    site.recipe("app", languages=["c"], build=script('echo "$LICENCE" > "$PREFIX/settings"'))
    site.run("install", "app")
    ways = (["cache", "push", "--key", cache.key, cache.dir, "app"],
            ["export", "--oci", site.path / "image.tar", "app"])
    for known in packages, {}:
        site.configure(packages=known)
        for words in ways:
            assert "the value of LICENCE to settings" in site.fails(1, *words)
    assert not (site.path / "image.tar").exists() and not list(cache.dir.glob("*.zst"))
    site.configure(public_env=["LIC*"])
    for words in ways:
        site.run(*words)


def test_a_value_that_a_shell_rewrites_stays_out_of_the_log(site):
    declare(site, value=r"Qa1x\tQb2y\nQc3z", token="Qd4long-one   Qe5long-one")
    site.recipe("app", depends=["sdk"], languages=["c"], build=script(
        'echo "$LICENCE"; eval echo "$LICENCE"; echo $TOKEN; touch "$PREFIX/file"'))
    site.run("install", "app")
    assert not re.findall(r"Q[a-e]\d", site.run("log", "app").stdout)


@pytest.mark.parametrize("public", [[], ["TOKEN"]])
def test_a_log_that_may_hold_a_value_goes_to_no_cache_and_allows_no_relink(site, public):
    def offer(*versions):
        site.recipe("dep", versions=versions, build=script(
            'mkdir "$PREFIX/lib"', LIBRARY.format("libf.so", "$PREFIX/lib")))

    cache = Cache(site)
    packages = {"sdk": declare(site)["sdk"]}
    site.configure(packages=packages, public_env=public)
    offer("1.0")
    site.recipe("app", depends=["dep", "sdk"], build=script(
        'echo "$TOKEN" | rev', USER.format("$PREFIX/a", "$LDFLAGS -lf")))
    cache.push("app")
    cache.deploy(packages=packages)
    site.run("install", "--cache-only", "app")
    assert ("nekot-tsrif" in site.run("log", "app").stdout) == bool(public)
    offer("1.0", "1.1")
    site.run("upgrade", "-y", "--relink", "dep")
    assert ("relinked_from" in site.nodes("app")["app"]) == bool(public)


def test_a_value_that_comes_in_two_pieces_or_has_two_lines_stays_out_of_the_log(site):
    declare(site, value="abc", token=f"{secret('one')}\n{secret('two')}")
    site.recipe("app", depends=["sdk"], languages=["c"], build=script(
        'printf %.5s "$TOKEN"; sleep 0.1; echo "${TOKEN#?????}"',
        'echo "LICENCE is $LICENCE"; echo "a""bc is a word"; touch "$PREFIX/file"'))
    site.run("install", "app")
    log = (site.prefix("app") / ".hpcpkg/build.log").read_text()
    assert not marks_in(log)
    assert "\nLICENCE=<hidden>\n" in log and "\nLICENCE is <hidden>\nabc is a word\n" in log


def test_what_an_earlier_release_stored_goes_on_without_its_values(site):
    thaw(TOP / "tests/frozen/0.4.txt", site)
    app = site.prefix("app")
    assert "STANDIN_MODE=strict" in (app / ".hpcpkg/build.log").read_text()
    assert "STANDIN_MODE=<hidden>" in site.run("log", "app").stdout
    kept = app / ".hpcpkg/recipe/app/recipe.yaml"
    kept.write_text(kept.read_text().replace("file://", f"https://ci:{secret('old')}@example.org"))
    config = json.loads((site.path / "config.yaml").read_text())
    site.configure()
    site.run("reindex")
    assert b"strict" not in (site.root / "index.db").read_bytes()
    assert site.shell('module load app; echo "$DRIVER_MODE"') == "fast\n"
    site.run("cache", "keygen", site.path / "new")
    site.run("cache", "push", "--key", site.path / "new", site.path / "pushed", "app")
    pushed = b"".join(contents(file) for file in (site.path / "pushed").iterdir() if file.is_file())
    assert b"may hold the value of" in pushed and b"STANDIN_MODE=strict" not in pushed
    assert b"https://example.org/" in pushed and not marks_in(pushed)
    shutil.rmtree(site.root)
    site.configure(caches=[{"url": "pushed", "key": "new.pub"}], **config)
    site.run("install", "--cache-only", *REQUEST.split())
    assert site.prefix("app") == app


@pytest.mark.parametrize("written, shown", [
    ("https://u:p@h.org:8/a@b", "https://<hidden>@h.org:8/a@b"),
    ("https://token@h.org/m?sig=a@b#c", "https://<hidden>@h.org/m?<hidden>"),
    ("https://u:p/w?x@h.org/m", "https://<hidden>@h.org/m"),
    ("https://h.org?t=a@b", "https://h.org?<hidden>"),
    ("https://[::1]:8/m", "https://[::1]:8/m"), ("file:///a@b/c?d", "file:///a@b/c?d"),
])
def test_config_hides_only_what_may_be_private_in_a_url(site, written, shown):
    site.configure(mirrors=[written])
    assert site.json("config", "mirrors")["settings"][0]["value"] == [shown]
