"""Input beyond the stated limits is refused by name, within a cap on memory, CPU and file size."""

import gzip
import json
import tarfile

import pytest

from support.hardship import caps, refusal

HEAD = "name: a\nversions: ['1']\n"


def many(pattern, count, separator=", "):
    return separator.join(pattern.replace("#", str(i)) for i in range(count))


def chain(pattern, count):
    """Anchors k1 to kCOUNT, each made of the one before it."""
    lines = (f"k{i}: &k{i} " + pattern.replace("#", f"*k{i - 1}") for i in range(1, count + 1))
    return "k0: &k0 x\n" + "\n".join(lines)


def expect(pattern):
    return HEAD + f"checks: [{{run: x, expect: '{pattern}'}}]"


WAYS = f"[{many('+v#', 16)}]"
RECIPES = {
    "bytes": (lambda: HEAD + "#" * (5 << 20), "limit of 4 MiB"),
    "flow depth": (lambda: "a: " + "[" * 1_000_000, "limit of 32 levels"),
    "block depth": (lambda: "- " * 1_000_000, "limit of 32 levels"),
    "alias depth": (lambda: chain("[#]", 40), "limit of 32 levels"),
    "values": (lambda: "[" + "a," * 2_000_000 + "]", "limit of 100000 values"),
    "values at each level": (lambda: ("[" + "a," * 60_000) * 30, "limit of 100000 values"),
    "alias values": (lambda: chain("[" + "#, " * 10 + "]", 12), "limit of 100000 values"),
    "alias bytes": (lambda: f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 50_000}]", "limit of 4 MiB"),
    "variants": (lambda: HEAD + f"variants: {{{many('v#: {}', 90_000)}}}", "1000 variants"),
    "variant values": (lambda: HEAD + f"variants: {{v: {{values: [{many('v#', 90_000)}]}}}}",
                       "1000 values"),
    "alternatives": (lambda: HEAD + f"depends: {{spec: b, when: [{many('+v#', 300)}]}}",
                     "limit of 256 alternatives"),
    "conditions": (lambda: HEAD + f"depends: {{when: {WAYS}, group: {{when: {WAYS}, group: ["
                   + "{spec: b, when: +x}, " * 30_000 + "]}}", "limit of 64 MiB"),
    "specs": (lambda: HEAD + "conflicts:\n" + f"- {'b ' * 30_000}\n" * 60, "limit of 64 MiB"),
    "urls": (lambda: f"name: a\nurl: 'file:///{'${name}' * 100_000}'\n"
             f"versions: [{many('v#', 50_000)}]", "limit of 64 MiB"),
    "repeats": (lambda: expect("(((a{200}){200}){200}){200}"), "limit of 1000 parts"),
    "anchors": (lambda: expect(r"(\b){60}"), "limit of 1000 parts"),
    "empty loops": (lambda: expect("^(()*){20}"), "limit of 1000 parts"),
    "empty choices": (lambda: expect("^(a?|b?){100}"), "limit of 1000 parts"),
    "pluses": (lambda: expect("a" + "+" * 40), "limit of 1000 parts"),
    "brackets": (lambda: expect("(" * 1_000_000), "limit of 1000 parts"),
}


@pytest.mark.parametrize("case", RECIPES)
def test_a_recipe_over_a_limit_is_refused(site, case):
    text, message = RECIPES[case]
    path = site.write("a", text())
    error = refusal(site, 2, "spec", "a")
    assert str(path) in error and message in error


def test_a_file_that_never_ends_is_refused(site):
    (site.path / "config.yaml").unlink()
    (site.path / "config.yaml").symlink_to("/dev/zero")
    assert "limit of 4 MiB" in refusal(site, 2, "list")


def test_a_recipe_far_larger_than_any_real_one_loads(site):
    site.recipe("b")
    site.write("_include", "depends: [b]", "part.yaml")
    site.write("a", f"""name: a
url: "file:///a-${{version}}.tgz"
versions: [{many(f"{{version: '1.#', sha256: '{'1' * 64}'}}", 2000)}]
variants: {{{many("v#: {default: false}", 500)}}}
depends: [{many("{spec: b, when: '@1.#'}", 2000)}]
checks: [{{run: x, expect: '^({many("word#", 50, "|")}) [0-9a-f]{{64}}( .*)*$'}}]
include: [{"part, " * 50_000}]
""")
    assert "a@1.1999" in site.run("spec", "a", preexec_fn=caps).stdout


@pytest.mark.parametrize("spec, message", [
    ("a" * 100_000, "limit of 65536 bytes"),
    ("a" + many("+v#", 9000, ""), "1000 settings"),
    ("a@" + many("#", 9000, ","), "1000 versions"),
    ("a v=" + many("#", 9000, ","), "1000 values"),
    ("a" + many("^d#", 9000, ""), "1000 dependencies"),
    ("a" + many("^d+v#", 6000, ""), "1000 settings"),
], ids=lambda value: value[:12])
def test_a_spec_over_a_limit_is_refused(site, spec, message):
    site.recipe("a")
    assert message in refusal(site, 2, "spec", spec)


def header(name, size=0, kind=tarfile.REGTYPE):
    info = tarfile.TarInfo(name)
    info.size, info.type = size, kind
    return info.tobuf()


def folders(names, times):
    """gzip files can be joined, so a huge archive costs little to make."""
    return gzip.compress(b"".join(header(name, kind=tarfile.DIRTYPE) for name in names)) * times


ARCHIVES = {
    "entries": (lambda: folders(["d"] * 1000, 1001), "limit of 1000000 entries"),
    "implied folders": (lambda: folders(["a/" * 100, "b/" * 100], 5001), "1000000 entries"),
    "size": (lambda: header("f", 17 << 30), "limit of 16 GiB"),
    "growth": (lambda: gzip.compress(header("f", 2 << 30)), "200 times its size"),
    "growth in parts": (lambda: (gzip.compress(header("f", 300 << 20))
                                 + gzip.compress(bytes(10 << 20)) * 30) * 4, "200 times its size"),
    "name": (lambda: header("x" * 3000), "limit of 2048 bytes"),
    "depth": (lambda: header("d/" * 200 + "f"), "limit of 128 folders"),
}


@pytest.mark.parametrize("case", ARCHIVES)
def test_an_archive_over_a_limit_is_refused(site, case):
    data, message = ARCHIVES[case]
    site.package("a", data())
    assert message in refusal(site, 1, "install", "a")
    site.assert_absent("a")
    assert list(site.root.glob("stage/*/*.unpacked")) == []


def test_an_archive_that_is_large_but_within_the_limits_unpacks_whole(site):
    data = folders(["top/d"] * 1000, 11) + gzip.compress(header("top/last") + bytes(1024))
    site.package("a", data, build={"system": "script", "steps": ['cp last "$PREFIX"']})
    site.run("install", "a", preexec_fn=caps)
    assert (site.prefix("a") / "last").exists()


SWITCHES = [[f"+v{i}", f"~v{i}"] for i in range(12)]


@pytest.mark.parametrize("spack, said", [
    ({"specs": [{"matrix": [["a"], *SWITCHES, *[["+v12"]] * 3000]}]}, "limit of 1 MiB"),
    ({"specs": [{"matrix": [["a"], *SWITCHES, [many("+w#", 500, " ")]]}]}, "limit of 1 MiB"),
    ({"specs": [{"matrix": [["a"], *SWITCHES * 2]}]}, "more than 50000 parts"),
    ({"specs": [{"matrix": [["a"], *SWITCHES], "exclude": [f"@{i}" for i in range(9000)]}]},
     "limit of 16 MiB"),
    ({"specs": [{"matrix": [["a"], *SWITCHES[:8], [many("+w#", 600, " ")]]}]}, "and left out 616"),
    ({"definitions": [{"long": ["a " + many("+w#", 500, " ")]}],
      "specs": [{"matrix": [[], ["$long"] * 20000]}]}, "limit of 1 MiB"),
])
def test_an_imported_matrix(site, spack, said):
    site.recipe("a")
    (site.path / "spack.yaml").write_text(json.dumps({"spack": spack}))
    assert said in refusal(site, 0, "import", "spack", site.path / "spack.yaml")


def test_a_chain_of_extends(site):
    site.recipe("p0")
    for i in range(1, 2000):
        site.write(f"p{i}", f"name: p{i}\nextends: p{i - 1}\n")
    refusal(site, 0, "spec", "p15")
    for name in ("p16", "p1999"):
        assert "more than the limit of 16 recipes" in refusal(site, 2, "spec", name)


def test_a_root_may_be_as_long_as_its_limit_and_no_longer(site):
    site.recipe("p")
    folder = site.path / ("x" * 150) / ("x" * 150)
    site.root = folder / ("y" * (479 - len(str(folder))))
    assert site.built("p") == ["p"] and site.installed() == ["p"]
    site.root = site.root.with_name(site.root.name + "y")
    assert "480 bytes at most" in site.fails(2, "install", "p") and not site.root.exists()
