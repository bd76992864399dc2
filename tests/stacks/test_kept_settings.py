"""What a root keeps of a stack file and its checkout, by whichever way its builds came in."""

import csv
import io
import json
import shutil

import pytest

from support import script, tarball

ADVISORY = {"advisories": [{"id": "CVE-2099-1", "when": "@1"}]}
FIX = {**ADVISORY, "patches": [{"file": "fix.patch", "fixes": "CVE-2099-1"}]}


class Checkout:
    """A stack whose recipes the root has no other way to know."""

    def __init__(self, site, folder="checkout"):
        self.site, self.path = site, site.path / folder
        self.file = self.path / "s.yaml"
        (site.path / "config.yaml").write_text("{}")  # its `repos` would override the stack's
        site.package("lib", tarball({"f": "open\n"}), languages=[], cpe="cpe:2.3:a:acme:lib",
                     build=script('cp f "$PREFIX"'))
        site.write("lib", "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-open\n+shut\n", "fix.patch")
        site.recipe("app", depends=["lib"], languages=[])
        site.recipe("bad", depends=["lib"], languages=[], build=script("false"))
        shutil.copytree(site.repo, self.path / "own")

    def edit(self, name="lib", **keys):
        file = self.path / "own" / name / "recipe.yaml"
        file.write_text(json.dumps({**json.loads(file.read_text()), **keys}))

    def install(self, *words, status=0, **keys):
        self.file.write_text(json.dumps({"name": "s", "specs": ["app"], "repos": ["own"], **keys}))
        self.site.run("install", "-f", self.file, *words, status=status)
        return self

    def delete(self):
        shutil.rmtree(self.path)


def rows(site, *words, keys=("state", "fix")):
    return [tuple(row[key] for key in keys)
            for row in site.json("advisories", *words)["advisories"]]


def copies(site):
    return [path for path in site.root.glob("generations/repos/*") if not path.is_symlink()]


@pytest.mark.parametrize("name", ["s", None])
@pytest.mark.parametrize("words, spec, status", [
    (["--select", "app"], "app", 0), (["--only", "dependencies"], "app", 0),
    (["--until", "patch"], "app", 0), ([], "bad", 1)], ids=["select", "only", "until", "failed"])
def test_builds_that_came_with_no_generation_are_judged_by_their_stack(
        site, name, words, spec, status):
    checkout = Checkout(site).install(*words, name=name, specs=[spec], status=status)
    assert site.json("outdated", "--check")["installs"] == []
    assert "unfinished upgrade" not in site.run("find").stdout
    checkout.edit(**ADVISORY)
    for _ in range(2):
        assert "CVE-2099-1" in site.run("outdated", "--check", status=1).stdout
        shutil.rmtree(checkout.path, ignore_errors=True)
    assert site.json("history")["generations"] == []
    site.run("uninstall", "-y", "-f", checkout.file)
    assert site.installed() == [] and copies(site) == []


def test_so_are_those_of_a_killed_install_and_those_restored_from_a_cache(site):
    checkout, secret = Checkout(site), site.path / "key"
    checkout.edit("bad", build=script("sleep 60"))
    checkout.install("--dry-run", specs=["bad"])
    with site.start("install", "-f", checkout.file) as process:
        assert any("Installed lib" in line for line in process.stderr)
        process.kill()
    site.run("cache", "keygen", secret)
    site.run("cache", "push", "--key", secret, site.path / "cache", "lib")
    killed, site.root = site.root, site.path / "runner"
    checkout.install("--cache-only", "--select", "lib", specs=["bad", "lib"],
                     caches=[{"url": "../cache", "key": "../key.pub"}])
    checkout.edit(**ADVISORY)
    for site.root in (killed, site.root):
        assert "CVE-2099-1" in site.run("outdated", "--check", status=1).stdout


def test_a_runner_answers_for_its_part_and_gives_up_that_of_an_earlier_lock(site):
    checkout = Checkout(site)
    checkout.edit(**ADVISORY)
    checkout.install("--select", "app")
    site.run("outdated", "--check", "--stack", "s", status=1)
    assert rows(site, keys=("needed_by", "wanted_by")) == [(["app"], ["the stack s"])]
    assert "not wholly installed" in site.fails(1, "sbom", "--stack", "s")
    checkout.edit(**FIX)
    checkout.install("--select", "app")
    site.run("gc", "-y", "--replaced")
    assert rows(site) == [("fixed", "built with fix.patch")]
    assert site.installed("--stack", "s") == site.installed() == ["app", "lib"]


def test_a_failed_deployment_is_judged_by_its_own_recipes_and_changes_no_others(site):
    Checkout(site).install()
    later = Checkout(site, "later")
    later.edit("app", versions=["2.0"], advisories=[{"id": "CVE-2099-2", "when": "@2"}])
    later.install("--keep-going", specs=["app@2", "bad"], status=1)
    assert [[reason.get("id") for reason in each["reasons"]]
            for each in site.json("outdated")["installs"]] == [["CVE-2099-2"]]
    site.run("outdated", "--check", "--stack", "s")
    assert site.json("upgrade", "-y", "app")["built"] == []


def test_paths_mean_what_they_meant_at_deployment(site):
    checkout = Checkout(site)
    checkout.edit("app", depends=["lib", "lic"], build=script('pwd > "$PREFIX/where"'))
    (checkout.path / "own/lic").mkdir()
    (checkout.path / "own/lic/recipe.yaml").write_text("{name: lic, versions: []}")
    for folder in ("lic", "mirror", "ada", "bob", "elsewhere"):
        (site.path / folder).mkdir()
    site.env.update(TOP=str(site.path), HOME=str(site.path), WORK=str(site.path / "ada"))
    checkout.install(repos=["~/checkout/own"], mirrors=["${TOP}/mirror"], stage="$WORK/stage",
                     packages={"lic": {"externals": [{"spec": "lic@3", "prefix": "$TOP/lic"}]}})
    del site.env["TOP"], site.env["WORK"]
    site.env["HOME"] = str(site.path / "elsewhere")
    checkout.edit(**FIX)
    assert rows(site) == [("open", "the patch fix.patch")]
    assert "not set" not in site.run("sbom", "--stack", "s").stderr
    site.run("upgrade", "-y", "lib")
    assert "/ada/stage/" in (site.prefix("app") / "where").read_text()
    checkout.edit("app", versions=["2.0"])
    site.env.update(TOP="/nowhere", WORK=str(site.path / "bob"))  # builds work in one's own place
    site.run("upgrade", "-y", "app")
    assert "/bob/stage/" in (site.prefix("app") / "where").read_text()


def test_a_report_with_a_gap_says_so_in_every_form(site):
    Checkout(site).install().delete()
    shutil.rmtree(site.root / "generations/repos")
    text, table, data = (site.run("advisories", *form, status=1).stdout
                         for form in ([], ["--csv"], ["--json"]))
    first = next(csv.DictReader(io.StringIO(table)))
    assert first["state"] == "incomplete" and "the root has no copy" in first["summary"]
    assert json.loads(data)["incomplete"] == first["summary"] and first["summary"] in text


def test_an_import_counts_the_recipes_of_stacks(site):
    Checkout(site).install()
    (site.path / "feed.json").write_text(json.dumps([
        {"id": id, "configurations": [{"nodes": [{"cpeMatch": [
            {"vulnerable": True, "criteria": f"cpe:2.3:a:acme:lib:{version}:*:*:*:*:*:*:*"}]}]}]}
        for id, version in (("CVE-2099-1", "1.0"), ("CVE-2099-2", "-"))]))
    result = site.json("advisories", "import", site.path / "feed.json")
    assert (result["placed"], result["unplaced"]) == (["CVE-2099-1"], ["CVE-2099-2"])


def test_the_fix_of_a_working_tree_is_a_build_without_it(site):
    checkout = Checkout(site)
    checkout.edit(**FIX)
    site.configure(repos=[str(checkout.path / "own")])
    (site.path / "tree").mkdir()
    (site.path / "tree/f").write_text("mine\n")
    site.run("install", "--source", f"lib={site.path / 'tree'}", "app")
    assert rows(site) == [("open", "the patch fix.patch, in a build without --source")]


def test_a_fix_that_only_another_stack_has_is_named_as_such(site):
    first, second = Checkout(site).install(), Checkout(site, "other").install(name="t")
    first.edit(**FIX)
    second.delete()
    expected = [("open", "the patch fix.patch, which the recipes of the stack t lack")]
    assert rows(site) == rows(site, "--stack", "t") == expected
    assert rows(site, "--stack", "s") == [("open", "the patch fix.patch")]


def test_deleting_a_checkout_takes_back_nothing_that_was_read_in_it(site):
    checkout = Checkout(site).install()
    checkout.file = checkout.path / "t.yaml"
    checkout.install(name="t")
    checkout.edit(**FIX)
    site.run("outdated")
    checkout.delete()
    assert rows(site, "--stack", "t") == [("open", "the patch fix.patch")]
    assert "CVE-2099-1" in site.run("sbom", "--stack", "t").stdout
    site.run("upgrade", "-y", "lib")
    assert rows(site) == [("fixed", "built with fix.patch")] and len(copies(site)) == 1


def test_gc_keeps_only_the_copies_that_a_stack_or_its_rollbacks_would_read(site):
    for number in range(1, 4):
        checkout = Checkout(site, f"job{number}")
        checkout.edit("app", versions=[str(number)])
        if number == 2:
            shutil.copytree(checkout.path / "own/app", checkout.path / "extra/app")
        checkout.install(specs=[f"app@{number}"], repos=["extra", "own"][number != 2:])
        checkout.delete()
    assert len(copies(site)) == 4
    site.run("gc", "-y")
    assert len(copies(site)) == 2
    site.run("rollback", "-y", "--stack", "s")
    assert site.json("outdated")["installs"][0]["version"] == "1"
    assert "job2/extra are as the root last saw" in site.run("outdated", "--check").stderr
