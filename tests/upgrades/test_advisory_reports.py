"""`advisories import`, the report, and `accept`. The records are our own, in NVD's form."""

import csv
import datetime
import gzip
import io
import json
import shutil
import sqlite3
import zipfile

import pytest

from support import script, tarball
from support.stacks import deploy

VERSIONS = ["1.9", "1.10", "2.0rc1", "2.0.0", "2.0.1", "2.1"]
CPE = "cpe:2.3:a:acme_project:lib"


def match(version="*", update="*", product=CPE, vulnerable=True, **ends):
    return {"vulnerable": vulnerable, "criteria": f"{product}:{version}:{update}:*:*:*:*:*:*",
            **{"version" + key: value for key, value in ends.items()}}


def record(*matches, id="CVE-2099-1", text="It is open", modified="2099-01-01T00:00:00", **more):
    scores = [{"type": kind, "cvssData": {"baseSeverity": word}}
              for kind, word in (("Secondary", "LOW"), ("Primary", "HIGH"))]
    return {"id": id, "lastModified": modified, "metrics": {"cvssMetricV31": scores},
            "descriptions": [{"lang": "es", "value": "Abierto"}, {"lang": "en", "value": text}],
            **({"configurations": [{"nodes": [{"cpeMatch": list(matches)}]}]} if matches else {}),
            **more}


def reported(*versions, product="Lib", **keys):
    versions = [{"status": "affected", **({"version": each} if isinstance(each, str) else each)}
                for each in versions]
    return record(affected=[{"affectedData": [{"product": product, "versions": versions}]}], **keys)


def feed(*records):
    return json.dumps({"format": "NVD_CVE", "vulnerabilities": [{"cve": each} for each in records],
                       "timestamp": "now"}, indent=2)


def take(site, *records):
    (site.path / "feed.json").write_text(feed(*records))
    return site.json("advisories", "import", site.path / "feed.json")


def rows(site, *words, keys=("id", "name", "version", "state")):
    return [tuple(each.get(key) for key in keys)
            for each in site.json("advisories", *words)["advisories"]]


def check(site, *words):
    return site.run("outdated", "--check", *words, status=None).returncode


@pytest.fixture
def lib(site):
    site.recipe("lib", versions=VERSIONS, cpe=CPE, languages=[])
    site.recipe("app", depends=["lib"], languages=[])
    site.run("install", "app", "^lib@=2.0.0")
    return site


def test_each_form_of_a_range_gives_its_versions(lib):
    system = match(product="cpe:2.3:o:some:linux", version="9")
    forms = [
        (record(match(EndExcluding="2.0")), "1.9 1.10 2.0rc1"),
        (record(system, match(EndIncluding="1.10")), "1.9 1.10"),
        (record(match(StartIncluding="1.10", EndExcluding="2.0.1")), "1.10 2.0rc1 2.0.0"),
        (record(match(StartExcluding="2.0")), "2.0.1 2.1"),
        (record(match("2.0", "-"), match(EndExcluding="1.10")), "1.9 2.0.0"),
        (record(match("2.0", "rc1")), "2.0rc1"),
        (record(match()), " ".join(VERSIONS)),
        (record(match(vulnerable=False), match(product="cpe:2.3:a:other:lib")), ""),
        (record(match(), vulnStatus="Rejected"), ""),
        (reported(">= 2.0.0-alpha, < 2.0.1", "< 1.10"), "1.9 2.0rc1 2.0.0"),
        (reported("<= v1.10", "= 2.1"), "1.9 1.10 2.1"),
        (reported({"version": "0", "lessThan": "1.10"}, {"version": "2.1", "status": "unaffected"},
                  {"version": "2.0", "lessThanOrEqual": "2.0.1"}), "1.9 2.0.0 2.0.1"),
    ]
    for version in VERSIONS:
        lib.run("install", f"lib@={version}")
    take(lib, *({**each, "id": f"CVE-2099-{i}"} for i, (each, _) in enumerate(forms)))
    found = rows(lib, keys=("id", "version"))
    assert [" ".join(version for id, version in found if id == f"CVE-2099-{i}")
            for i in range(len(forms))] == [versions for _, versions in forms]


@pytest.mark.parametrize("versions, forms", [
    ("2.0rc1 2.0 2.0p1 2.0-3 2.0a 2.0.1", [
        (record(match("2.0")), "2.0rc1 2.0 2.0p1 2.0-3"),
        (record(match("2.0", "-")), "2.0"),
        (record(match("2.0", "p1")), "2.0p1"),
        (record(match(StartIncluding="2.0", EndIncluding="2.0")), "2.0rc1 2.0 2.0p1 2.0-3"),
        (record(match(EndExcluding="2.0")), "2.0rc1")]),
    ("1.9 2.0a2 2.0RC1 2.0 v2.1 2_2", [
        (reported({"version": "2.0.0a1", "lessThan": "2.1.0b1"}), "2.0a2 2.0RC1 2.0"),
        (reported(">= 2.0-pre1, < 2.1-stable"), "2.0RC1 2.0"),
        (reported("= 2.0-stable", "=< 1.10"), "1.9 2.0"),
        (record(match("2.0", "alpha2"), match("2.0", "rc1")), "2.0a2 2.0RC1"),
        (record(match(StartIncluding="2.1", EndIncluding="2.2")), "v2.1 2_2")])],
    ids=["updates", "spellings"])
def test_a_version_counts_however_it_is_spelt(site, versions, forms):
    site.recipe("lib", versions=versions.split(), cpe=CPE, languages=[])
    for version in versions.split():
        site.run("install", f"lib@={version}")
    take(site, *({**each, "id": f"CVE-2099-{i}"} for i, (each, _) in enumerate(forms)))
    found = rows(site, keys=("id", "version"))
    assert [{version for id, version in found if id == f"CVE-2099-{i}"}
            for i in range(len(forms))] == [set(affected.split()) for _, affected in forms]


def test_what_is_imported_counts_everywhere(lib):
    assert (check(lib), lib.json("advisories")["no_data"]) == (0, ["app", "lib"])
    assert take(lib, record(match(EndExcluding="2.0.1"), match("2.1")))["placed"] == ["CVE-2099-1"]
    report = lib.json("advisories")
    assert report["no_data"] == ["app"] and check(lib) == 1
    assert rows(lib, keys=("severity", "fix", "needed_by", "wanted_by", "summary")) == [
        ("high", "version 2.0.1", ["app"], ["a direct request"], "It is open")]
    assert "is affected by CVE-2099-1" in lib.run("install", "app").stderr
    assert lib.nodes("--fresh", "lib")["lib"]["version"] == "2.0.1"
    assert "before 2.0.1, 2.1" in lib.run("info", "lib").stdout
    assert "CVE-2099-1 affects this package: It is open (severity high)" in lib.run(
        "sbom", "app").stdout
    lib.run("upgrade", "-y", "lib")
    assert (rows(lib), check(lib)) == ([], 0)


def test_what_an_upstream_has_imported_counts_in_the_roots_on_top(lib):
    affected = record(match(EndExcluding="2.0.1"))
    take(lib, affected)
    for name in ("group", "user"):
        upstream, lib.root = lib.root, lib.path / name
        lib.configure(upstreams=[str(upstream)])
        assert "is affected by CVE-2099-1" in lib.run("install", "app").stderr
        assert check(lib) == 1 and "CVE-2099-1" in lib.run("sbom", "app").stdout
    take(lib, affected, record(match("2.0.0"), id="CVE-2099-2"))
    assert rows(lib, keys=("id",)) == [("CVE-2099-1",), ("CVE-2099-2",)]


@pytest.mark.parametrize("holder", ["root", "stack", "stack whose checkout is gone"])
def test_the_recipes_of_an_upstream_count_in_the_roots_on_top(lib, holder):
    own = lib.path / "checkout/recipes"
    (own / "lib").mkdir(parents=True)
    (own / "lib/recipe.yaml").write_text(json.dumps({
        "name": "lib", "extends": "lib",
        "advisories": [{"id": "site-1", "when": "@:2.0.0", "summary": "It is open"}]}))
    repos = [str(own), str(lib.repo), "builtin"]
    if holder == "root":
        (lib.root / "config.yaml").write_text(json.dumps({"repos": repos}))
    else:
        deploy(lib, "year", "app ^lib@2.0.0", repos=repos)
    if "gone" in holder:
        shutil.rmtree(own.parent)
    upstream, lib.root = lib.root, lib.path / "user"
    lib.configure(upstreams=[str(upstream)])
    lib.run("install", "app ^lib@2.0.0")
    assert (check(lib), rows(lib, keys=("id",))) == (1, [("site-1",)])
    lib.run("upgrade", "-y", "lib")
    assert "nothing above fails" in lib.run("outdated", "--check").stderr
    if holder == "root":
        shutil.rmtree(own)
        assert "advisories are unknown" in lib.run("outdated", "--check").stderr


def test_a_record_counts_for_a_recipe_that_comes_later_and_one_that_has_gone(site):
    assert take(site, record(match()))["placed"] == []
    site.recipe("lib", cpe=CPE, languages=[])
    site.run("install", "lib")
    assert check(site) == 1
    (site.repo / "lib/recipe.yaml").unlink()
    assert rows(site) == [("CVE-2099-1", "lib", "1.0", "open")]


def test_imports_add_up_and_the_latest_revision_stands(lib):
    take(lib, record(match(), modified="2099-02-01"), record(match(), id="CVE-2099-2"))
    take(lib, record(match("1.9"), modified="2099-01-01"))
    assert [id for id, in rows(lib, keys=["id"])] == ["CVE-2099-1", "CVE-2099-2"]
    take(lib, record(match("1.9"), modified="2099-03-01"))
    assert [id for id, in rows(lib, keys=["id"])] == ["CVE-2099-2"]


def test_a_record_that_cannot_be_placed_is_listed(lib):
    records = [record(id="CVE-2099-1", text="A fault in LIB, before some release"),
               record(id="CVE-2099-2", text="A fault in a library"),
               {**reported("all before the one of May"), "id": "CVE-2099-3"},
               record(match("-"), id="CVE-2099-4"),
               {**reported("< 9", product="app"), "id": "CVE-2099-5"}]
    assert take(lib, *records)["unplaced"] == [f"CVE-2099-{i}" for i in (1, 2, 3, 4)]
    assert "CVE-2099-2" in lib.run("advisories", "import", lib.path / "feed.json").stdout
    assert [(each["id"][-1], each["name"]) for each in lib.json("advisories")["unplaced"]] == [
        ("1", "lib"), ("3", "lib"), ("4", "lib"), ("5", "app")]


def unplaced(site):
    return [(each["id"], each["name"]) for each in site.json("advisories")["unplaced"]]


def test_versions_that_cannot_be_read_do_not_pass_for_others(lib):
    records = [reported("1.9-2.1"), record(match(StartIncluding="2.1", EndExcluding="1.9")),
               reported({"version": "2.1", "status": "unaffected"}),
               reported("1.9", {"version": "1.10", "lessThan": "3", "status": "unaffected",
                                "changes": [{"at": "2.0", "status": "affected"}]})]
    take(lib, *({**each, "id": f"CVE-2099-{i}"} for i, each in enumerate(records)))
    assert unplaced(lib) == [(f"CVE-2099-{i}", "lib") for i in range(len(records))]


def test_a_record_that_names_a_package_in_another_way_is_not_lost(site):
    site.recipe("lib", cpe="acme:open_lib", languages=[], other_names=["old-name"])
    site.recipe("app", depends=["lib"], languages=[])
    site.run("install", "app")
    records = [reported("< 9", product="Lib"), reported("< 9", product="Acme Open Lib Toolkit"),
               reported("< 9", product="acme/old-name"),
               record(match(product="cpe:2.3:a:new_owner:open_lib")),
               record(match(product="cpe:2.3:a:acme:app")),
               reported("< 9", product="Library"), record(match(product="cpe:2.3:a:x:app_server")),
               record(*(match("9", product=f"cpe:2.3:a:{by}:open_lib") for by in ("acme", "x")))]
    take(site, *({**each, "id": f"CVE-2099-{i}"} for i, each in enumerate(records)))
    assert rows(site, keys=("id", "name")) == [("CVE-2099-0", "lib")]
    assert unplaced(site) == [(f"CVE-2099-{i}", "lib") for i in (1, 2, 3)] + [("CVE-2099-4", "app")]


def test_files_come_in_every_wrapping(lib, server):
    def one(i):
        return record(match(), id=f"CVE-2099-{i}", text='Braces } ] and a \\" quote [ {')

    folder = lib.path / "nvd"
    (folder / "deep").mkdir(parents=True)
    (folder / "README.md").write_text("no record")
    (folder / "deep/bare.json").write_text(json.dumps(one(1)))
    (folder / "list.json").write_text(json.dumps([one(2), {"cve": one(3)}]))
    (folder / "saved.json").write_bytes(feed(one(4)).replace("\n", "\r\n").encode("utf-8-sig"))
    (folder / "items.json.gz").write_bytes(
        gzip.compress(json.dumps({"cve_items": [one(5)]}).encode()))
    with zipfile.ZipFile(folder / "year.json.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("year.json", feed(one(6)))
    url = server.url("/feed.json.gz", gzip.compress(feed(one(7)).encode()))
    (folder / "LOUD.JSON").write_text(feed(one(8)))
    with zipfile.ZipFile(folder / "Archive.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("years/", "")
        archive.writestr("years/a.json", feed(one(9)))
        archive.writestr("__MACOSX/years/._a.json", b"\0\5\26\7")
        archive.writestr("years/b.json", feed(one(10)))
    (folder / "parts.gz").write_bytes(
        b"".join(gzip.compress(part) for part in feed(one(11)).encode().partition(b"CVE")))
    assert lib.json("advisories", "import", folder, url)["records"] == 11
    assert len(rows(lib)) == 11


GOOD = feed(record(match(), id="CVE-2099-2"), record(match(), id="CVE-2099-3"))
SECOND = GOOD[:GOOD.index("CVE-2099-3")].count("\n") + 1


@pytest.mark.parametrize("data, line", [
    (GOOD.replace('"CVE-2099-3"', "CVE").encode(), SECOND),
    (GOOD[:GOOD.index("CVE-2099-3")].encode(), SECOND),
    (GOOD.replace('"id": "CVE-2099-3",', "").encode(), SECOND - 2),
    (GOOD.replace('"now"', "now").encode(), GOOD.count("\n")),
    (GOOD[:-1].encode(), GOOD.count("\n") + 1),
    (gzip.compress(GOOD.encode())[:-30], None),
    (gzip.compress(GOOD.encode(), 0).replace(b":lib:", b":lip:"), None),
    (b"<html>Try again later</html>", 1), (b"", 1), (b'{"CVE_Items": []}', 1),
    (b'{"vulnerabilities": [1]}', 1), (b"[" * 100000, 1)], ids=range(12))
def test_a_damaged_feed_is_refused_with_its_place_and_the_last_import_stays(lib, data, line):
    take(lib, record(match()))
    (lib.path / "bad.json").write_bytes(data)
    error = lib.fails(2, "advisories", "import", lib.path / "feed.json", lib.path / "bad.json")
    assert f"bad.json:{line or ''}" in error
    assert [id for id, in rows(lib, keys=["id"])] == ["CVE-2099-1"]


@pytest.mark.parametrize("damage", [lambda data: data[:len(data) // 2],
                                    lambda data: data.replace(b"It is open", b"It is shut")])
def test_damaged_imports_do_not_pass_for_none(lib, damage):
    take(lib, record(match()))
    file = lib.root / "advisories.db"
    file.write_bytes(damage(file.read_bytes()))
    assert "imported advisories are unknown" in lib.fails(1, "outdated")
    assert "imported advisories are unknown" in lib.run("install", "app").stderr


def day(offset):
    return str(datetime.date.today() + datetime.timedelta(offset))


def accept(offset=1, id="CVE-2099-1", reason="Nothing calls it"):
    return [{"id": id, "until": day(offset), "reason": reason}]


def test_an_acceptance_waives_one_advisory_until_its_day(lib):
    take(lib, record(match()))
    lib.configure(accept=accept())
    assert rows(lib, keys=("state", "until", "reason")) == [
        ("accepted", day(1), "Nothing calls it")]
    assert check(lib) == 0 and "CVE" not in lib.run("install", "app").stderr
    assert f"accepted until {day(1)}: Nothing calls it" in lib.run("sbom", "app").stdout
    lib.configure(accept=accept(-1))
    assert (rows(lib, keys=["state"]), check(lib)) == ([("open",)], 1)
    assert f"it was accepted until {day(-1)}" in lib.run("outdated").stdout
    lib.configure(accept=accept(id="CVE-2099-11"))
    assert check(lib) == 1 and "affects nothing in force" in lib.run("advisories").stderr


@pytest.mark.parametrize("change", [{"until": "2027-02-30"}, {"until": "30/06/2027"},
                                    {"until": "2027-6-3"}, {"until": None}, {"reason": " "}])
def test_an_acceptance_needs_a_day_and_a_reason(lib, change):
    lib.configure(accept=[{**accept()[0], **change}])
    assert f"`{next(iter(change))}`" in lib.fails(2, "outdated")


def test_a_stack_accepts_only_for_itself_and_adds_to_the_roots(site):
    site.recipe("lib", languages=[], advisories=[{"id": "A-1", "severity": "low"}, {"id": "A-2"}])
    site.configure(accept=accept(id="A-2"))
    for name, keys in {"waives": {"accept": accept(id="A-1")}, "strict": {}}.items():
        (site.path / "s.yaml").write_text(json.dumps({"name": name, "specs": ["lib"], **keys}))
        site.run("install", "-f", site.path / "s.yaml")
        assert check(site) == (name == "strict")
    assert (check(site, "--stack", "waives"), check(site, "--stack", "strict")) == (0, 1)
    assert rows(site, keys=("id", "severity", "state", "wanted_by"))[0] == (
        "A-1", "low", "open", ["the stack strict", "the stack waives"])
    assert rows(site, "--stack", "waives", keys=("state", "wanted_by")) == [
        ("accepted", ["the stack waives"])] * 2


@pytest.mark.parametrize("way", ["run", "build"])
@pytest.mark.parametrize("index", ["", "CREATE TABLE filler AS SELECT zeroblob(2000000)",
                                   "DROP TABLE tools"], ids=["indexed", "backlog", "older"])
def test_a_query_about_one_install_knows_all_who_have_it(site, way, index):
    """The direct request has `lib` only through others, and does not accept its fault."""
    def change_index():
        with sqlite3.connect(site.root / "index.db") as db:
            db.execute(index)

    site.recipe("lib", languages=[], advisories=[{"id": "A-1"}])
    site.recipe("tool", languages=[], depends=["lib"])
    site.recipe("app", languages=[], depends=[{"spec": "tool", "type": way}])
    (site.path / "s.yaml").write_text(
        json.dumps({"name": "waives", "specs": ["lib"], "accept": accept(id="A-1")}))
    site.run("install", "-f", site.path / "s.yaml")
    assert check(site, "lib") == 0
    if "filler" in index:
        change_index()
    site.run("install", "app")
    if "DROP" in index:
        change_index()
    keys = ("state", "needed_by", "wanted_by")
    assert rows(site, "lib", keys=keys) == rows(site, keys=keys)
    assert rows(site, "lib", keys=["state"]) == [("open",)] and check(site, "lib") == 1


def test_a_recipes_patch_fixes_an_imported_record(site):
    def lib(**keys):
        site.package("lib", source, cpe=CPE, languages=[], build=script('cp f "$PREFIX"'),
                     advisories=[{"id": "CVE-2099-1"}], **keys)

    source = tarball({"f": "open\n"})
    site.write("lib", "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-open\n+shut\n", "fix.patch")
    lib()
    site.run("install", "lib")
    take(site, record(match(EndExcluding="3")))
    keys = ("severity", "state", "fix")
    assert rows(site, keys=keys) == [("high", "open", "version 3, which the recipe lacks")]
    lib(patches=[{"file": "fix.patch", "fixes": "CVE-2099-1"}])
    assert rows(site, keys=keys) == [("high", "open", "the patch fix.patch")]
    site.run("upgrade", "-y", "lib")
    assert rows(site, keys=keys) == [("high", "fixed", "built with fix.patch")]


def test_text_in_the_csv_stays_text(lib):
    texts = ['=HYPERLINK("x","y")', "+1", "-1", "@SUM(A1)", "\t=1", 'a, "b"\nc \x1b[2J é']
    take(lib, *(record(match(), id=f"CVE-2099-{i}", text=text) for i, text in enumerate(texts)))
    lib.configure(accept=accept(reason="=1+1"))
    table = list(csv.DictReader(io.StringIO(lib.run("advisories", "--csv").stdout)))
    assert not [cell for row in table for cell in row.values() if cell.startswith(tuple("=+-@\t"))]
    by_id = {row["id"]: row for row in table}
    assert by_id["CVE-2099-0"]["summary"] == "'" + texts[0]
    assert by_id["CVE-2099-5"]["summary"] == 'a, "b" c  [2J é'
    assert (by_id["CVE-2099-1"]["package"], by_id["CVE-2099-1"]["reason"]) == ("lib@2.0.0", "'=1+1")
    assert (by_id[""]["state"], by_id[""]["package"]) == ("no data", "app")
