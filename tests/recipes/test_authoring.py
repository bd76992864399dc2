"""create, checksum and build-env."""

from support import script, sha256, tarball

MAKE = {"Makefile": "all:\n\t: $(FC)\ninstall:\n\ttouch $(PREFIX)/f\n", "a.c": "", "b.F90": ""}


def test_a_drafted_recipe_lints_and_installs(site, server):
    data = tarball(MAKE)
    url = server.url("/v1.10/Hello-1.10.tar.gz", data)
    text = site.run("create", url).stdout
    assert text == (site.repo / "hello/recipe.yaml").read_text()
    assert "/v${version}/Hello-${version}.tar.gz" in text and "languages: [c, fortran]" in text
    site.run("lint")
    assert site.built("--offline", "hello@=1.10") == ["hello"]
    assert "exists already" in site.fails(2, "create", url)


def test_create_asks_when_it_cannot_guess_and_refuses_a_web_page(site, server):
    url = server.url("/download", tarball(MAKE))
    assert "NAME@VERSION" in site.fails(2, "create", url)
    site.run("create", url, "thing@3")
    assert "HTML page" in site.fails(1, "create", server.url("/a-1.tgz", b"<html>log in"))
    assert [p.name for p in site.repo.iterdir()] == ["thing"]


def test_checksum_gives_new_entries_and_notices_a_changed_archive(site, server):
    old, new = tarball({"f": "1"}), tarball({"f": "2"})
    server.url("/a-1.tgz", old)
    server.url("/a-2.tgz", new)
    site.recipe("a", url=[server.url("/gone"), server.url("/a-${version}.tgz")],
                versions=[{"version": "1", "sha256": sha256(old)}])
    entry = f'  - {{version: "2", sha256: "{sha256(new)}"}}\n'
    assert site.run("checksum", "a", "2").stdout == entry
    assert site.json("checksum", "a")["versions"] == [{"version": "1", "sha256": sha256(old)}]
    assert "404" in site.fails(1, "checksum", "a", "3")
    server.url("/a-1.tgz", new)
    assert "the recipe has another sha256" in site.fails(1, "checksum", "a")


def test_build_env_enters_a_failed_build(site):
    site.recipe("dep")
    site.package("a", {"f": "source"}, depends=["dep"], build=script("false"))
    assert "dep@1.0 is not installed yet" in site.run("build-env", "a").stderr
    assert "hpcpkg build-env" in site.fails(1, "install", "a")
    command = ["sh", "-c", "cat f; echo $HPCPKG_DEP_DEP; exit 7"]
    result = site.run("build-env", "a", "--", *command, status=7)
    assert result.stdout == f"source{site.prefix('dep')}\n"
    assert f"export HPCPKG_DEP_DEP={site.prefix('dep')}\n" in site.run("build-env", "a").stdout


def test_a_declared_external_needs_no_recipe_for_lint_or_info(site):
    site.recipe("a", depends=["vendor@2:"])
    assert "vendor" in site.fails(2, "lint", "a")
    site.configure(packages={"vendor": {"externals": [{"spec": "vendor@2.0", "prefix": "/opt/v"}]}})
    site.run("lint", "a")
    assert site.json("info", "vendor")["externals"] == [{"spec": "vendor@2.0", "prefix": "/opt/v"}]
    assert "/opt/v" in site.run("info", "vendor").stdout


def test_lint_knows_advisories(site):
    advisories = [{"id": "CVE-2023-1", "when": "@5.0.0"}]
    site.write("a", "", "fix.patch")
    site.recipe("a", advisories=advisories, patches=[{"file": "fix.patch", "fixes": "CVE-2023-1"}])
    site.run("lint")
    site.recipe("a", advisories=advisories, patches=[{"file": "fix.patch", "fixes": "CVE-2023-2"}])
    assert "did you mean `CVE-2023-1`" in site.fails(2, "lint")


def test_an_install_that_ignores_its_prefix_is_told_so(site):
    (site.path / "system").mkdir()
    site.package("a", {"Makefile": f"TOP = {site.path}/system\nall:\ninstall:\n\tmkdir $(TOP)/bin"},
                 build={"system": "make"})
    said = site.fails(1, "install", "a")
    assert "ignores its prefix" in said and "--no-sandbox" not in said


def test_a_cmake_project_need_not_have_tests(site):
    lists = "cmake_minimum_required(VERSION 3.10)\nproject(a NONE)\n" \
            "install(FILES CMakeLists.txt DESTINATION share)\n"
    site.package("a", {"CMakeLists.txt": lists}, build={"system": "cmake"})
    site.run("install", "--test", "a")
    site.package("b", {"CMakeLists.txt": lists + "enable_testing()\nadd_test(no false)\n"},
                 build={"system": "cmake"})
    assert "test failed" in site.fails(1, "install", "--test", "b")
