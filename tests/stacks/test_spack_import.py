"""`import spack`: a stack file that resolves, and a line for all that is left out of it."""

import json
import os
import random
import re
import textwrap

import pytest

from support import write_program

SWITCH = {"default": False}


@pytest.fixture
def site(site):
    def versions(name, *numbers):
        return [site.source(name, {"v": number}, version=number) for number in numbers]

    site.recipe("net", versions=versions("net", "1.0", "1.1", "2.0"), other_names=["spack-net"],
                variants={"verbs": SWITCH, "debug": SWITCH},
                aliases=[{"spec": "fabrics=verbs", "means": "+verbs"}])
    for name in ("mpia", "mpib"):
        site.recipe(name, provides=["mpi"], depends=["net"])
    site.recipe("app", versions=versions("app", "1", "2"), depends=["mpi"], languages=["c"],
                variants={"fast": SWITCH})
    site.recipe("solo")
    return site


class Import:
    def __init__(self, site, *names, **files):
        for name, text in files.items():
            (site.path / f"{name}.yaml").write_text(textwrap.dedent(text).lstrip("\n"))
        result = site.run("import", "spack", *(f"{name}.yaml" for name in names or files),
                          cwd=site.path)
        self.site, self.stack, self.said = site, site.path / "out.yaml", result.stderr
        self.stack.write_text(result.stdout)
        self.specs = [json.loads(line[4:]) for line in re.findall(
            r"^  - .*", re.split(r"\n(?:mirrors|providers|packages):", result.stdout)[0], re.M)]
        self.left = {(os.path.basename(file), int(line), what) for file, line, what in re.findall(
            r"^(\S+):(\d+): left out `(.*?)`: ", result.stderr, re.M)}
        self.lines = sorted({line for _, line, _ in self.left})
        if not self.specs:
            self.stack.write_text(result.stdout + "specs: [solo]\n")
        shown = site.run("config", "--json", "-f", self.stack)
        assert shown.stderr == ""
        self.settings = {s["key"]: s["value"] for s in json.loads(shown.stdout)["settings"]}

    def nodes(self):
        return self.site.nodes("--offline", "-f", self.stack)


def test_definitions_and_matrices_are_written_out(site):
    done = Import(site, spack="""
        spack:
          definitions:
          - mpis: [mpia]
          - mpis: [mpib]
            when: 'True'
          - mpis: [other]
            when: arch.satisfies('ppc64le:')
          - compilers: [gcc, intel@19]
          - apps: [app@1, app@2 +fast]
          - all: [$apps, solo]
          - idle: [net]
          - loop: [$loop]
          specs:
          - builtin.spack-net@1.1 fabrics=verbs
          - matrix:
            - [$^mpis]
            - [$all]
            - [$%compilers]
            exclude: ['%intel', 'app@:1 ^mpib']
          - $loop
          - $nothing
        """)
    assert done.specs == ["net@1.1+verbs", "app@1 %gcc ^mpia", "app@2+fast %gcc ^mpia", "solo %gcc",
                          "app@2+fast %gcc ^mpib"]
    assert done.lines == [6, 10, 11, 12, 21] and ("spack.yaml", 10, "^mpia") in done.left
    assert len(site.json("spec", "-f", done.stack)["roots"]) == 5


@pytest.mark.parametrize("written, ours, lost", [
    ("app %c=gcc %cxx=gcc %fortran=gcc", "app %gcc", []),
    ("app %c,cxx=llvm@14 %fortran=gcc", "app %clang@14 %fortran=gcc", []),
    ("app %[virtuals=c,cxx] gcc@12 %[when=%fortran] fortran=gcc@12", "app %gcc@12", []),
    ("app %mine", "app+fast %gcc", []),
    ("app %mpi=mpib %%gcc", "app %gcc ^[virtuals=mpi] mpib", []),
    ("app %gcc +fast ^net fabrics:=verbs", "app+fast %gcc ^net+verbs", []),
    ("app cflags='-D^ -O2 %x' %ninja %gcc", "app cflags='-D^ -O2 %x' %gcc", ["%ninja"]),
    ("app %intel@19 +fast", "app+fast", ["%intel@19"]),
    ("app arch=cray-None-zen2", "app target=zen2", ["app platform=cray"]),
    ("app@git.main=2 ^net@9 +vt", "app ^net", ["@git.main=2", "net +vt", "net@9"]),
    ("net fabrics=verbs,psm /abcdef", "net+verbs", ["/abcdef", "net fabrics=psm"]),
    ("solo ^net ^absent", "solo", ["^absent", "^net"]),
    ("absent +x", None, ["absent+x"]),
    ("llvm@0.1", None, ["clang@0.1"]),
    ("app@@", None, ["app@@"]),
])
def test_a_spec_keeps_what_the_recipes_can_meet(site, written, ours, lost):
    done = Import(site, spack=f"spack:\n  specs: [{json.dumps(written)}, solo]\n",
                  toolchains="toolchains: {mine: [{spec: '%c=gcc', when: '%c'}, {spec: +fast}]}")
    assert done.specs[0] == (ours or "solo")
    assert sorted(what for file, _, what in done.left if file == "spack.yaml") == lost
    assert ("no spec uses this toolchain" in done.said) != ("%mine" in written)


def test_requirements_preferences_and_providers_decide_as_they_did(site):
    done = Import(site, spack="spack: {specs: [app]}", packages="""
        packages:
          all:
            compiler: [pgi, gcc]
            providers: {mpi: [cray-mpi, mpib, mpia], blas: [mkl], c: [gcc], fortran: [gcc]}
            variants: [+debug]
          app:
            require:
            - '@1'
            - one_of: [+fast]
            - spec: ~fast
              when: '@2'
            conflict: ['@2']
          spack-net:
            version: [0.9, 1.0]
            require: [{any_of: [+verbs, ~verbs]}]
          absent: {version: [1]}
          cxx: {require: gcc}
        """)
    nodes = done.nodes()
    assert sorted(nodes) == ["app", "mpib", "net"]
    assert (nodes["app"]["version"], nodes["app"]["variants"]) == ("1", {"fast": True})
    assert (nodes["net"]["version"], nodes["net"]["variants"]) == (
        "1.0", {"verbs": True, "debug": True})
    assert done.settings["packages.all.prefer"] == ["+debug", "%gcc"]
    assert done.settings["packages.all.require"] == ["%gcc"]
    assert done.lines == [3, 4, 10, 12, 14, 15, 16]


@pytest.mark.parametrize("text", [
    "net: {buildable: False, externals: [{spec: 'net@0.5+verbs+vt %gcc', prefix: $env/net}]}",
    "net: {buildable: False, paths: {'net@0.5+verbs arch=linux-rhel7-None': '${SITE}/net'}}",
    "mpi: {externals: [{spec: net@=0.5 +verbs, prefix: net, modules: [net]}]}",
])
def test_an_external_is_used_in_each_of_its_forms(site, text):
    site.env["SITE"] = str(site.path)
    done = Import(site, spack=f"spack:\n  specs: [mpia]\n  packages:\n    {text}\n")
    net = done.nodes()["net"]
    assert (net["prefix"], net["version"], net["variants"]["verbs"]) == (
        str(site.path / "net"), "0.5", True)
    assert done.lines == [4]


def test_an_external_that_cannot_be_declared_is_named(site):
    done = Import(site, packages="""
        packages:
          net:
            externals:
            - {spec: net@1.0, modules: [net]}
            - {spec: net, prefix: /opt}
            - {spec: net@1.0, prefix: $UNSET/net}
            - {prefix: /opt}
            - {spec: net@1.0 target=aarch64, prefix: /arm}
            - {spec: net@1.0 target=x86_64, prefix: /x86}
            modules: {net@1.0: net}
          openssl:
            externals: [{spec: openssl@3, prefix: /usr}]
        """)
    assert done.lines == [4, 5, 6, 7, 8, 9, 10] and "use it with --config" in done.said
    assert len(re.findall('prefix: "/(arm|x86)"', done.stack.read_text())) == 1
    assert "openssl@3" in done.stack.read_text()


@pytest.mark.parametrize("text, lines", [("""
    compilers:
    - compiler:
        spec: gcc@=77.1
        paths: {cc: DIR/bin/gcc, cxx: /elsewhere/g++, f77: null, fc: null}
        flags: {cflags: -O3}
        modules: []
        environment: {set: {KEY: 'a "b": c'}, prepend_path: {PATH: DIR/bin}, remove_path: {A: b}}
    - compiler: {spec: pgi@20, paths: {cc: /opt/bin/pgcc}}
    - compiler: {spec: cce@15, paths: {cc: cc}}
    """, [4, 5, 7, 8, 9]), ("""
    packages:
      gcc:
        externals:
        - spec: gcc@77.1 languages:='c,c++'
          prefix: /suite
          extra_attributes:
            compilers: {c: DIR/bin/gcc}
            environment: {set: {KEY: 'a "b": c'}}
            extra_rpaths: [/lib]
    """, [4, 9])])
def test_a_compiler_builds_with_its_environment(site, text, lines):
    write_program(site.path / "cc/bin/gcc",
                  'case $1 in -dumpfull*) echo 77.1;; *) exec /usr/bin/gcc "$@";; esac')
    done = Import(site, compilers=text.replace("DIR", str(site.path / "cc")),
                  spack="spack: {specs: ['app %gcc@77']}")
    assert done.nodes()["app"]["compiler"]["c"] == str(site.path / "cc/bin/gcc")
    (site.path / "config.yaml").write_text(
        "repos: [repo]\npackages:" + done.stack.read_text().split("\npackages:")[1])
    assert site.json("build-env", "app", "%gcc@77")["KEY"] == 'a "b": c'
    assert done.lines == lines


def test_files_merge_as_spacks_scopes_do(site):
    (site.path / "more").mkdir()
    (site.path / "more/mirrors.yaml").write_text(
        "mirrors:\n  near: ../mirror\n  far: s3://bucket\n  bin: {url: /cache, source: false}\n"
        "  web: {fetch: {url: 'http://127.0.0.1:1/m'}, push: /up}\n")
    done = Import(site, "spack", "low", spack="""
        spack:
          include: [more, absent.yaml, spack.yaml]
          specs: [app,solo]
          view: true
          packages:
            net: {version: [1.1], variants: +debug}
            app:: {require: '@1'}
        """, low="""
        packages:
          mpia: &fixed {buildable: false, prefer: ['@1']}
          mpib:
            <<: *fixed
            buildable: true
          net: {version: [2.0]}
          net: {version: [1.0], variants: +verbs}
          app: {require: ['@2']}
        """)
    assert done.specs == ["app", "solo"]
    assert {key[9:]: value for key, value in done.settings.items() if key[:9] == "packages."} == {
        "mpia.prefer": ["@1"], "mpia.buildable": "false", "mpib.prefer": ["@1"],
        "mpib.buildable": "true", "net.prefer": ["@1.1", "@1.0", "+debug"], "app.require": ["@1"]}
    assert done.settings["mirrors"] == [str(site.path / "mirror"), "http://127.0.0.1:1/m"]
    assert sorted(each[:2] for each in done.left) == [
        ("low.yaml", 6), ("low.yaml", 7), ("low.yaml", 8), ("mirrors.yaml", 3), ("mirrors.yaml", 4),
        ("mirrors.yaml", 5), ("spack.yaml", 2), ("spack.yaml", 4)]
    result = site.json("import", "spack", site.path / "low.yaml")
    assert result["stack"].startswith("format: 1") and result["left_out"][0]["line"] == 6


@pytest.mark.parametrize("text, said", [
    (None, "cannot read"), ("spack: [", "in.yaml:"), ("- a", "none of Spack's"),
    ("services: {}", "none of Spack's"), ("spack: text", "none of Spack's")])
def test_a_file_that_is_not_spacks_is_refused_with_no_output(site, text, said):
    if text:
        (site.path / "in.yaml").write_text(text)
    result = site.run("import", "spack", site.path / "in.yaml", status=2)
    assert said in result.stderr and result.stdout == ""


def test_a_matrix_that_would_never_end_is_left_out(site):
    done = Import(site, spack=json.dumps({"spack": {"specs": [
        "solo", {"matrix": [["app"]] + [["+fast", "~fast"]] * 70}]}}))
    assert done.specs == ["solo"] and "more than" in done.said


def test_values_of_the_wrong_kind_never_spoil_the_result(site):
    chance = random.Random(15)
    keys = ("specs definitions packages compilers compiler mirrors toolchains all net mpi c gcc "
            "externals spec prefix paths modules require prefer one_of when version variants "
            "providers buildable target matrix exclude extra_attributes environment set unset "
            "url fetch << net: x").split()
    texts = [None, "", "net@1.0", "gcc@12", "%", "^", "$x", "$%x", "%x", "+verbs", "/usr/bin/gcc",
             "mpia", "true", "a b\n\"", "@", "target=", "%gcc ^net", "\u00a0", "all"]

    def value(depth):
        kind = chance.randrange(6 if depth else 1)
        return chance.choice(texts) if kind == 0 else [
            value(depth - 1) for _ in range(chance.randrange(3))] if kind == 1 else {
            chance.choice(keys): value(depth - 1) for _ in range(chance.randrange(6))}

    for _ in range(25):
        done = Import(site, spack=json.dumps({"spack": {
            **{key: value(3) for key in keys[:7]},
            "packages": {name: {key: value(chance.randrange(3)) for key in chance.sample(keys, 12)}
                         for name in ("all", "net", "mpi", "c", "gcc")}}}))
        assert done.left


@pytest.mark.parametrize("written, carried", [
    ("[:1.1]", ["@:1.1"]), ("[1.1:]", ["@1.1:"]),
    ("[ :1.0, 1.1:,\n      :2.0]", ["@:1.0", "@1.1:", "@:2.0"]),
    ("['1.0:', \":1.1\"]", ["@1.0:", "@:1.1"]), ("[!!python/unicode '1.1']", ["@1.1"]),
    ("!!python/tuple [!!python/str 1.1, !!float 1.0]", ["@1.1", "@1.0"]),
])
def test_versions_as_spacks_yaml_has_them(site, written, carried):
    done = Import(site, packages=f"!!python/unicode packages:\n  net:\n    version: {written}\n")
    assert (done.settings["packages.net.prefer"], done.left) == (carried, set())


def test_a_tag_that_makes_an_object_is_refused(site):
    (site.path / "p.yaml").write_text("packages: !!python/object:os.x {}")
    assert "as a tag" in site.fails(2, "import", "spack", site.path / "p.yaml")


@pytest.mark.parametrize("written", ["%intel", "%c=intel", "%[virtuals=fortran] solo"])
def test_a_required_compiler_that_we_lack_is_named(site, written):
    done = Import(site, packages=json.dumps({"packages": {
        "all": {"require": written},
        "intel": {"externals": [{"spec": "intel@2021.6.0", "prefix": str(site.path)}]}}}))
    assert "packages.all.require" not in done.settings and "no compiler" in done.said
