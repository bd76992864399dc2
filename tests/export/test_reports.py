"""What CI keeps of a run: JUnit, a summary, logs and a bill of materials."""

import json
import os
import re
import subprocess

import pytest

from support import HPCPKG, LIBRARY, TOP, USER, script, sha256
from support.junit import cases, verdicts


def test_a_failed_install_is_reported_case_by_case(site):
    for name in ("old", "good"):
        site.recipe(name)
    site.recipe("bad", build=script(r"printf 'error: <a & \42b\42> ]]> \033[1m \377 é\n'; false"))
    site.recipe("after", depends=["bad"])
    site.package("flaky", {"Makefile": "all:\ncheck:\n\tfalse\n"}, build={"system": "make"})
    site.run("install", "old")
    out = site.path / "out"
    site.fails(1, "install", "--keep-going", "--test", "--junit", out / "r.xml", "--summary",
               out / "s.json", "--logs", out / "logs", "old", "good", "after", "flaky")
    assert verdicts(out / "r.xml") == {
        ("build", "old"): "passed", ("build", "good"): "passed", ("build", "bad"): "failure",
        ("build", "after"): "skipped", ("build", "flaky"): "passed", ("test", "flaky"): "failure"}
    assert '| error: <a & "b"> ]]>' in cases(out / "r.xml")["build", "bad"].find("failure").text
    summary = json.loads((out / "s.json").read_text())
    assert not summary["ok"] and summary["counts"] == {
        "reused": 1, "built": 1, "restored": 0, "failed": 2, "skipped": 1}
    logs = {p["name"]: p["log"] for p in summary["packages"] if "log" in p}
    assert sorted(logs) == ["bad", "flaky", "good"]
    assert sorted(logs.values()) == sorted(map(str, (out / "logs").iterdir()))
    assert b"error: <a" in open(logs["bad"], "rb").read()


def test_a_request_that_does_not_resolve_still_leaves_a_report(site):
    site.recipe("a")
    site.fails(3, "install", "--junit", site.path / "r.xml", "a@9")
    assert verdicts(site.path / "r.xml") == {("hpcpkg", "install"): "failure"}
    (site.path / "bad.yaml").write_text("specs: [")
    summary = site.run("install", "--summary", "-", "-f", site.path / "bad.yaml", status=2).stdout
    assert "bad.yaml" in json.loads(summary)["error"]


def test_a_stacks_smoke_tests_are_cases_too(site):
    site.recipe("a", tests=[{"name": "works", "run": "echo yes", "expect": "yes"}])
    site.recipe("b", tests=[{"name": "breaks", "run": "echo no", "expect": "yes"}])
    stack = site.path / "stack.yaml"
    stack.write_text("specs: [b, a]")
    assert "is not installed" in site.fails(1, "test", "-f", stack)
    site.run("install", "-f", stack)
    site.fails(1, "test", "-f", stack, "--junit", site.path / "r.xml")
    assert verdicts(site.path / "r.xml") == {("a", "works"): "passed", ("b", "breaks"): "failure"}
    site.fails(1, "test", "--junit", site.path / "named.xml", "a", "b")
    assert verdicts(site.path / "named.xml") == verdicts(site.path / "r.xml")


def test_the_bill_of_materials_lists_packages_licences_sources_and_relations(site):
    site.recipe("my_tool", license="The Site's own licence")
    licenses = ["(MIT OR Zlib) AND ISC", "Apache-2.0 WITH LLVM-exception"]
    site.recipe("dep", license=licenses, versions=[
        {"version": "2", "sha256": "1" * 64, "url": "https://me:secret@example.org/dep.tgz"}])
    site.recipe("a", depends=["dep", {"spec": "my_tool", "type": "build"}], versions=[
        {"version": "1", "git": "https://example.org/a.git", "commit": "2" * 40}])
    site.env["SOURCE_DATE_EPOCH"] = "86400"
    bill = site.json("sbom", "a")
    assert bill == site.json("sbom", "a") and "secret" not in json.dumps(bill)
    assert (bill["spdxVersion"], bill["creationInfo"]["created"]) == (
        "SPDX-2.3", "1970-01-02T00:00:00Z")
    packages = {p["name"]: p for p in bill["packages"]}
    names = {p["SPDXID"]: p["name"] for p in bill["packages"]} | {"SPDXRef-DOCUMENT": "document"}
    assert all(re.fullmatch("SPDXRef-[A-Za-z0-9.-]+", each) for each in names)
    assert packages["dep"]["checksums"] == [{"algorithm": "SHA256", "checksumValue": "1" * 64}]
    assert packages["dep"]["licenseDeclared"] == (
        "((MIT OR Zlib) AND ISC) AND (Apache-2.0 WITH LLVM-exception)")
    assert packages["a"]["downloadLocation"] == "git+https://example.org/a.git@" + "2" * 40
    assert [packages["my_tool"]["licenseDeclared"]] == [
        each["licenseId"] for each in bill["hasExtractedLicensingInfos"]]
    assert sorted((names[r["spdxElementId"]], r["relationshipType"], names[r["relatedSpdxElement"]])
                  for r in bill["relationships"]) == [
        ("a", "DEPENDS_ON", "dep"), ("document", "DESCRIBES", "a"),
        ("my_tool", "BUILD_DEPENDENCY_OF", "a")]


def test_an_installs_bill_keeps_the_tools_that_built_it(site):
    site.recipe("tool")
    site.recipe("a", depends=[{"spec": "tool", "type": "build"}])
    site.run("install", "a")
    site.run("gc", "-y")
    assert [p["name"] for p in site.json("sbom", "a")["packages"]] == ["a", "tool"]


@pytest.mark.parametrize("name", ["gitlab-ci.yml", "github-actions.yml"])
def test_the_commands_of_the_ci_examples_work(site, name):
    commands = re.findall(r"hpcpkg (?:diff|install|test|sbom|cache|outdated|history) [^;\n]*",
                          (TOP / "examples" / name).read_text())
    site.recipe("a", tests=[{"name": "works", "run": "true"}])
    (site.path / "stack.yaml").write_text(
        "name: 2027a\nspecs: [a]\nrepos: [repo]\ncaches: [{url: cache, key: key.pub}]")
    set_up = ["hpcpkg cache keygen key", "hpcpkg lock -f stack.yaml", "cp stack.lock before.lock"]
    env = {**site.env, "PATH": f"{os.path.dirname(HPCPKG)}:{site.env['PATH']}", "CACHE": "cache",
           "HPCPKG_KEY": "key", "STACK": "2027a", "RUNNER_TEMP": "."}
    for root, outcome in (("one", "built"), ("two", "restored")):
        subprocess.run(["sh", "-ec", "\n".join(set_up + commands)], cwd=site.path, check=True,
                       env={**env, "HPCPKG_ROOT": root})
        assert json.loads((site.path / "out/summary.json").read_text())["counts"][outcome] == 1
        set_up = []
    assert verdicts(site.path / "out/tests.xml") == {("a", "works"): "passed"}


def references(package):
    return {each["referenceType"]: each["referenceLocator"] for each in package["externalRefs"]}


@pytest.mark.parametrize("keys, purl, cpe", [
    ({}, "pkg:generic/a@1.2-rc1", None),
    ({"cpe": "cpe:2.3:a:acme:a", "purl": "pkg:github/acme/a?arch=x#sub"},
     "pkg:github/acme/a@1.2-rc1?arch=x#sub", "cpe:2.3:a:acme:a:1.2-rc1:*:*:*:*:*:*:*"),
    ({"cpe": "cpe:2.3:a:acme:a:*:*:*:*:*:linux:*:*"},
     "pkg:generic/a@1.2-rc1", "cpe:2.3:a:acme:a:1.2-rc1:*:*:*:*:linux:*:*"),
])
def test_the_bill_names_a_package_as_scanners_know_it(site, keys, purl, cpe):
    site.recipe("a", versions=["1.2-rc1"], **keys)
    found = references(site.json("sbom", "a")["packages"][0])
    assert (found["purl"], found.get("cpe23Type")) == (purl, cpe)


def test_the_bill_has_the_compiler_and_the_patches_and_advisories_of_the_install_as_built(site):
    patch = "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-old\n+new\n"
    advisories = [{"id": f"CVE-{n}", "when": "@1", "summary": "Bad", "url": f"https://x.test/{n}"}
                  for n in (1, 2)] + [{"id": "CVE-3", "when": "@0", "summary": "Old"}]
    keys = {"languages": ["c"], "advisories": advisories}
    site.write("a", patch, "one.patch")
    site.package("a", {"f": "old\n"}, patches=[{"file": "one.patch", "fixes": "CVE-1"}], **keys)
    site.run("install", "a")
    site.write("a", "--- /dev/null\n+++ b/g\n@@ -0,0 +1 @@\n+new\n", "two.patch")
    site.package("a", {"f": "old\n"}, **keys, patches=[
        {"file": "one.patch", "fixes": "CVE-1"}, {"file": "two.patch", "fixes": "CVE-2"}])
    bill = site.json("sbom", "a")
    packages = {p["name"]: p for p in bill["packages"]}
    names = {p["SPDXID"]: p["name"] for p in bill["packages"]}
    compiler = site.nodes("a")["a"]["compiler"]
    assert {(names[r["spdxElementId"]], r["relationshipType"]) for r in bill["relationships"][1:]} \
        == {(compiler["name"], "BUILD_TOOL_OF"), ("one.patch", "PATCH_APPLIED")}
    assert packages[compiler["name"]]["versionInfo"] == compiler["version"]
    assert packages["one.patch"]["checksums"][0]["checksumValue"] == sha256(patch.encode())
    assert references(packages["a"]) == {
        "purl": "pkg:generic/a@1.0", "fix": "https://x.test/1", "advisory": "https://x.test/2"}
    fresh = {p["name"]: p for p in site.json("sbom", "--fresh", "a")["packages"]}
    assert "two.patch" in fresh and "advisory" not in references(fresh["a"])


def test_the_bill_lists_resources(site):
    site.recipe("a", resources=[
        {"url": "https://x.test/tool.jar", "sha256": "3" * 64, "into": "lib", "unpack": False}])
    bill = site.json("sbom", "a")
    top, resource = bill["packages"]
    assert (resource["name"], resource["checksums"][0]["checksumValue"]) == (
        "a/lib/tool.jar", "3" * 64)
    assert list(bill["relationships"][1].values()) == [
        top["SPDXID"], "CONTAINS", resource["SPDXID"]]


def test_the_bill_says_what_was_not_built_from_its_release(site):
    def described(*spec):
        return site.json("sbom", *spec)["packages"][0]

    build = script('mkdir -p "$PREFIX/lib"', LIBRARY.format("libf.so", "$PREFIX/lib"))
    versions = [site.source("dep", {"v": v}, version=v) for v in ("1.0", "1.1")]
    site.recipe("dep", versions=versions, build=build)
    site.recipe("app", depends=["dep"], build=script(USER.format("$PREFIX/app", "$LDFLAGS -lf")))
    first = site.json("install", "app", "^dep@1.0")["roots"][0]
    assert "sourceInfo" not in described("app")
    site.run("upgrade", "-y", "--relink", "dep")
    assert f"relinked from the binaries of the install {first}" in described("app")["sourceInfo"]
    (site.path / "tree").mkdir()
    (site.path / "tree/v").write_text("mine")
    made = site.json("install", "--source", f"dep={site.path}/tree", "dep")["roots"][0]
    assert "working tree" in described(f"/{made}")["sourceInfo"]
    assert "checksums" not in described(f"/{made}") and "checksums" in described("dep")
