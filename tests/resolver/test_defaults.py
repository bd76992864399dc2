"""A preferred version that is older than the newest, and mended where the newer are not."""

import os

import pytest

from support import tarball
from support.compilers import on_path, site_gcc

PREFERRED = {"version": "1.18", "preferred": True}
VERSIONS = ["1.20", "1.19", PREFERRED, "1.17"]
FIX = "--- a/flaw\n+++ b/flaw\n@@ -1 +1 @@\n-open\n+shut\n"


def fault(when, number=1):
    return {"id": f"net-{number}", "when": when, "summary": "A sum is wrong"}


def version(site, *spec):
    return site.nodes(*spec)["net"]["version"]


def with_cuda(site, cuda, default=False, **keys):
    site.recipe("cuda", versions=[])
    site.configure(packages={"cuda": {"externals": [{"spec": f"cuda@{cuda}", "prefix": "/usr"}]}})
    site.recipe("net", versions=VERSIONS, variants={"cuda": {"default": default}},
                depends=[{"spec": "cuda", "when": "+cuda"}], **keys)
    site.recipe("app", depends=["net"])


@pytest.mark.parametrize("spec", ["net", "app", "net%gcc@15", "app%gcc@15", "app%gcc"])
@pytest.mark.parametrize("advisories, chosen", [([], "1.20"), ([fault("@1.20")], "1.19"),
                                                ([fault("@1.19:")], "1.20")])
def test_a_compiler_that_needs_a_newer_version_gets_it(site, spec, advisories, chosen):
    """The system's own compiler, which could build the preferred version, is there too."""
    on_path(site, site_gcc(site, "15.1.0").parent)
    site.recipe("net", versions=VERSIONS, languages=["c"], advisories=advisories,
                conflicts=[{"spec": "%gcc@15:", "when": "@:1.18"}])
    site.recipe("app", depends=["net"], languages=["c"])
    net = site.nodes(spec)["net"]
    assert (net["version"], net["compiler"]["version"]) == (chosen, "15.1.0")
    assert "conflicts with %gcc@15:" in site.run("why", "net", spec).stdout
    assert version(site, "net%gcc@:14") == version(site, "net@1.18") == "1.18"


@pytest.mark.parametrize("default, spec", [(True, "net"), (True, "app"), (False, "net+cuda"),
                                           (False, "app ^net+cuda")])
@pytest.mark.parametrize("cuda, chosen", [("12.8", "1.18"), ("13.0", "1.20")])
def test_a_toolkit_that_needs_a_newer_version_gets_it(site, default, spec, cuda, chosen):
    with_cuda(site, cuda, default, conflicts=[{"spec": "^cuda@13:", "when": "@:1.18"}])
    net = site.nodes(spec)["net"]
    assert (net["version"], net["variants"]["cuda"]) == (chosen, True)
    assert version(site, "net~cuda") == "1.18"


def test_the_preferred_version_outweighs_any_other_default(site):
    site.recipe("net", versions=VERSIONS, variants={"x": {"default": True}},
                depends=[{"spec": "lib", "when": "+x"}, {"spec": "dep@1", "when": "@:1.18"}, "dep"],
                conflicts=[{"spec": "+x", "when": "@:1.18"}])
    site.recipe("lib")
    site.recipe("dep", versions=["2", "1"])
    assert version(site, "net") == "1.18"


@pytest.mark.parametrize("when, cuda, spec, chosen", [
    ("+cuda ^cuda@12.9:", "12.9", "net+cuda", "1.20"),
    ("+cuda ^cuda@12.9:", "12.8", "net+cuda", "1.18"),
    ("+cuda ^cuda@12.9:", "12.9", "net", "1.18"),
    ("^cuda@12.9:", "12.9", "late", "1.20"),
    ("+cuda", "12.9", "late", "1.20"),
    ("~cuda", "12.9", "late", "1.18"),
    ("~cuda", "12.9", "app", "1.20"),
    (f"target={os.uname().machine}:", "12.9", "app", "1.20"),
    ("target=s390x:", "12.9", "app", "1.18"),
])
def test_an_advisory_is_avoided_just_where_it_holds(site, when, cuda, spec, chosen):
    """Under `late`, what turns the variant on is met only after the version is chosen."""
    with_cuda(site, cuda, advisories=[fault(f"@:1.18 {when}")])
    site.recipe("gpu", depends=["net+cuda"])
    site.recipe("late", depends=["net", "gpu"])
    assert version(site, spec) == chosen and site.run("spec", spec).stderr == ""
    assert ("is affected by net-1" in site.run("why", "net", spec).stdout) == (chosen != "1.18")


def test_an_advisory_may_name_an_inherited_compiler_or_a_provider(site):
    on_path(site, site_gcc(site, "15.1.0").parent)
    site.recipe("impl", versions=["2", "1"], provides=["mpi"])
    site.recipe("net", versions=VERSIONS, languages=["c"], depends=["mpi"],
                advisories=[fault(["@1.18 %gcc@:14", "@1.18 ^impl@1"])])
    site.recipe("app", depends=["net"], languages=["c"])
    assert [version(site, spec) for spec in ("app", "app%gcc@:14", "app ^impl@1")] == [
        "1.18", "1.20", "1.20"]


@pytest.mark.parametrize("spec, chosen", [
    ("net", "5.0.7"), ("net@:5.0.6", "5.0.6"), ("net@4", "4.1.7"), ("net@:4", "4.1.7"),
    ("old", "4.1.7"), ("new", "5.0.9"), ("net@:4.0", "3.1.6"), ("net@:3.0", "3.0.5")])
def test_fewest_advisories_win_but_not_by_being_forgotten(site, spec, chosen):
    site.write("net", FIX, "fix.patch")
    site.recipe(
        "net", patches=[{"file": "fix.patch", "when": "@5.0.7", "fixes": "net-1"}],
        versions=["5.0.10", "5.0.9", {"version": "5.0.7", "preferred": True}, "5.0.6", "4.1.8",
                  "4.1.7", "4.0.7", "3.1.6", "3.0.5", "1.10.7"],
        advisories=[fault(["@4:", "@3.0"]), fault("@4.1.7"), fault(["@4.1.8", "@5.0.10"], 2)])
    site.recipe("old", depends=["net@:4"])
    site.recipe("new", depends=["net@5.0.8:"])
    assert version(site, spec) == chosen


@pytest.fixture
def mended(site):
    """Writes a recipe whose fault is in every version, and is mended in the preferred one."""
    source = site.source("net", tarball({"flaw": "open\n"}))
    site.write("net", FIX, "fix.patch")

    def write(*more, **keys):
        versions = [{**source, **(v if v is PREFERRED else {"version": v})} for v in VERSIONS]
        site.recipe("net", versions=versions, advisories=[fault("@1:"), *more], **keys,
                    patches=[{"file": "fix.patch", "when": "@1.18", "fixes": "net-1"}])

    write()
    return write


def reasons(site):
    return [(reason["kind"], reason.get("version"))
            for each in site.json("outdated", "net")["installs"] for reason in each["reasons"]]


def upgraded(site):
    return {each["name"]: each["version"] for each in site.json("upgrade", "-y", "net")["built"]}


def test_the_preferred_version_is_left_in_peace_until_another_is_better(site, mended):
    site.run("install", "net")
    assert reasons(site) == [] and "1.20" not in site.run("upgrade", "-y", "net").stderr
    mended(fault("@1:", 2))
    assert reasons(site) == [("advisory", None)] and upgraded(site) == {}
    mended(fault("@1:1.18,1.20", 2), fault("@1.18", 3))
    assert reasons(site)[2:] == [("newer", "1.19")] and upgraded(site) == {"net": "1.19"}


@pytest.mark.parametrize("old, listed", [
    ("1.17", [("advisory", None), ("newer", "1.18")]),
    ("1.19", [("advisory", "1.18")]), ("1.20", [("advisory", "1.18")])])
def test_an_affected_install_goes_to_the_mended_version(site, mended, old, listed):
    site.recipe("app", depends=["net"])
    assert "is affected by net-1: A sum is wrong" in site.run("install", f"app ^net@{old}").stderr
    assert reasons(site) == listed and "1.18" in site.run("outdated", "net").stdout
    assert upgraded(site) == {"net": "1.18", "app": "1.0"}
    site.run("outdated", "--check")


def test_an_install_that_cannot_go_back_says_why(site, mended):
    site.recipe("app", depends=["net@1.19:"])
    site.run("install", "app ^net@1.19")
    assert "does not go back to 1.18, because of app@1.0" in site.run(
        "upgrade", "--dry-run", "net").stderr
    assert upgraded(site) == {"net": "1.20", "app": "1.0"}
    site.run("uninstall", "-y", "--all", "app")
    mended(conflicts=[{"spec": "platform=linux", "when": "@1.18", "message": "it is too old"}])
    assert "net@1.18 is not taken" in site.run("upgrade", "-y", "net").stderr
    assert "it is too old" in site.fails(3, "upgrade", "-y", "net@1.18")


def test_going_back_loses_no_variant_that_was_asked_for(site, mended):
    mended(variants={"x": {"default": False, "when": "@1.20:"}})
    site.run("install", "net+x")
    assert upgraded(site) == {}


def test_a_fault_that_is_no_cve_has_its_id_and_summary_everywhere(site, mended):
    site.run("install", "net@1.20")
    assert "net-1: A sum is wrong" in site.run("outdated").stdout
    assert "net-1 affects this package: A sum is wrong" in site.run("sbom", "net").stdout
    [row] = [line for line in site.run("info", "net").stdout.splitlines() if "A sum" in line]
    assert row.split()[0] == "net-1"
