"""The manual: its examples run, and its links lead somewhere. docs/contributing/tests.md says how
to write an example."""

import ast
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from support import HPCPKG, TOP, Site, script
from support.machine import Machine, request_in
from support.module_systems import MODULES

PAGES = sorted(str(path.relative_to(TOP))
               for glob in ("*.md", "docs/**/*.md") for path in TOP.glob(glob))
BLOCK = re.compile(r"^```(.*?)\n(.*?)^```$", re.S | re.M)
RUN = ("sh", "console", "yaml")

# The packages that examples install, with what each links.
TINY = {"pmix": [], "ucx": [], "openmpi": ["ucx", "pmix"], "mpich": ["ucx"], "gloo": ["mpi"]}
SOURCE = {
    "lib.c": "int NAME(void) { return 0; }\n",
    "mpicc": '#!/bin/sh\nexec cc "$@" -L@LIB@ -Wl,-rpath,@LIB@ -lopenmpi\n',
}
PATCH = r"""printf '%s\n' '--- a/lib.c' '+++ b/lib.c' '@@ -1 +1 @@' \
    '-int NAME(void) { return 0; }' '+int NAME(void) { return 1; }' >"""

# What a page expects its reader to have or to do, before the example that has these words.
GIVEN = {
    "name: pmix": f"mkdir -p {{site-,}}recipes/pmix; {PATCH}fix.patch; "
                  "cp fix.patch site-recipes/pmix; cp fix.patch recipes/pmix",
    "name: demo": "mkdir -p recipes/demo; touch recipes/demo/fix.patch",
    "export --spack": "hpcpkg --root /opt/hpcpkg install openmpi ^pmix@5.0.6",
    "upgrade --dry-run pmix": "hpcpkg install openmpi ^pmix@5.0.6",
    "-o hello hello.c": "echo 'int openmpi(void); int main(void) { return openmpi(); }' >hello.c",
    "--source ucx": "tar xf ucx-any.archive; mv src-1.0 ucx",
    "tar xf mirror.tar": "rm -rf .local mirror *.archive",
    "advisories import": """echo '{"vulnerabilities": []}' | gzip >nvdcve-2.0-2026.json.gz""",
    "upstreams:": "hpcpkg --root /opt/hpcpkg install pmix",
}


def blocks(page, *kinds):
    return [(kind, text) for kind, text in BLOCK.findall((TOP / page).read_text()) if kind in kinds]


def tiny_recipe(site, name):
    """It has the versions, variants and conflicts of the real one, and builds one small library."""
    def read(path):
        return yaml.load((TOP / "recipes" / path).read_text(), yaml.BaseLoader)

    real, archive = read(f"{name}/recipe.yaml"), site.source(name, SOURCE, version="any")
    for part in real.get("include", []):
        real["variants"] = {**read(f"_include/{part}.yaml").get("variants", {}), **real["variants"]}
    links = " ".join(f"-l{each}" for each in TINY[name] if each in TINY)
    steps = ['mkdir "$PREFIX/lib" "$PREFIX/bin"',
             f"$CC -shared -fPIC -DNAME={name} -Wl,-soname,lib{name}.so,--no-as-needed "
             f'-o "$PREFIX/lib/lib{name}.so" lib.c {links}']
    keys = {key: real[key] for key in ("variants", "conflicts", "provides", "cpe") if key in real}
    if name == "openmpi":
        steps.append('sed -i "s,@LIB@,$PREFIX/lib,g" mpicc; cp mpicc "$PREFIX/bin"')
        keys["wrappers"] = read("mpich/recipe.yaml")["wrappers"]
    site.recipe(name, **keys, depends=TINY[name], build=script(*steps),
                versions=[{**archive, "version": each["version"],
                           "preferred": each.get("preferred", False)} for each in real["versions"]],
                tests=[{"name": "has its library", "run": f'test -f "$PREFIX/lib/lib{name}.so"'}])


@pytest.fixture
def reader(tmp_path):
    """A home folder, and a copy of hpcpkg whose built-in recipes are partly tiny ones."""
    site, copy = Site(tmp_path / "home"), tmp_path / "hpcpkg"
    site.repo = shutil.copytree(TOP / "recipes", copy / "recipes")
    for name in TINY:
        tiny_recipe(site, name)
    (copy / "build").mkdir()
    shutil.copy(HPCPKG, copy / "build/hpcpkg")
    site.env["PATH"] = f"{copy}/build:{site.env['PATH']}"
    return site


def session(page):
    """The shell text for each example, and at the end for the check of the page's recipes."""
    path, repos = None, set()
    for kind, text in blocks(page, *RUN):
        given = "".join(f"{{ {what}\n}} >given.log 2>&1 || {{ cat given.log; false; }}\n"
                        for words, what in GIVEN.items() if words in text)
        if kind == "console":
            text = "".join(re.findall(r"^\$ (.*\n)", text, re.M))
        elif kind == "yaml":
            named = re.match(r"# (\S+\.yaml)\n", text)
            path = Path(named[1]) if named else path
            option = "-f" if re.search("^specs:", text, re.M) else "--config"
            text = (f"mkdir -p {path.parent}; cat {'>' if named else '>>'}{path} <<'END'\n"
                    f"{text.replace('SHA256', '0' * 64)}END\n")
            if path.name in ("recipe.yaml", "repo.yaml"):
                repos.add(path.parts[0])
            else:
                text += f"hpcpkg config {option} {path} 2>&1 >/dev/null | diff /dev/null -\n"
        yield given + text
    yield "".join(f"echo 'repos: [{repo}, builtin]' >lint.yaml\n"
                  f"hpcpkg --config lint.yaml lint $(cd {repo}; ls -d */ | tr -d /)\n"
                  for repo in repos)


def pattern_for(line):
    """Any hash fits one that is shown, and `...` fits any text."""
    text = r"\s+".join(map(re.escape, line.split()))
    return re.sub(r"HASH|\b(?=[a-z]*\d)[a-z2-7]{7}\b", r"\\w+", text).replace(r"\.\.\.", ".*")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, *RUN)])
def test_a_page_runs_as_one_session(reader, page):
    def local(text):
        return re.sub(r"(?<![\w.~}/])/(opt|data|local)/", rf"{reader.path}/\1/", text)

    init = next(place for place in MODULES if os.path.isdir(place))
    text = f". {init}/bash; set -eo pipefail\n" + "echo @NEXT@\n".join(session(page))
    done = subprocess.run(["bash", "-c", local(text)], env=reader.env, cwd=reader.path, text=True,
                          input="", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    print(done.stdout)
    assert done.returncode == 0
    for (kind, example), output in zip(blocks(page, *RUN), done.stdout.split("@NEXT@\n")):
        if kind == "console":
            shown = [line for line in local(example).splitlines() if not line.startswith("$ ")]
            assert re.search(r"(?s:.*?)".join(map(pattern_for, shown)), output), example


@pytest.mark.parametrize("line", [
    line for page in PAGES for _, text in blocks(page, "sh norun") for line in text.splitlines()])
def test_what_needs_a_real_build_or_a_cluster_is_understood(tmp_path, line):
    subprocess.run(["bash", "-nc", line], check=True)
    words = shlex.split(line, comments=True)
    if "hpcpkg" in words:
        machine, words = Machine(tmp_path), words[words.index("hpcpkg") + 1:]
        machine.has("cray-mpich@8.1.30")
        machine.run(*words, "--help").check_returncode()
        if request := request_in(shlex.join(words)):
            done = machine.run("spec", *request)
            assert done.returncode == 0, done.stderr
    elif words[0] == "make":
        targets = re.search(r"^\.PHONY:(.*)", (TOP / "Makefile").read_text(), re.M)[1].split()
        assert {word for word in words[1:] if "=" not in word} <= set(targets)
    elif words[0].startswith(("scripts/", ".ci/")):
        assert os.access(TOP / words[0], os.X_OK)


@pytest.mark.parametrize("page", sorted(set(PAGES) - {"docs/commands.md"}))
def test_no_example_escapes_the_tests(page):
    """test_help.py runs those of the command reference. `text` is for diagrams."""
    text = (TOP / page).read_text()
    assert {kind for kind, _ in BLOCK.findall(text)} <= {*RUN, "sh norun", "python", "text"}
    assert not re.findall(r"\n\n    +\S.*", BLOCK.sub("", text))
    for _, code in blocks(page, "python"):
        ast.parse(code)


def prose(path):
    return BLOCK.sub("", path.read_text())


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    assert page == "README.md" or f"({page})" in prose(TOP / "README.md")
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose(TOP / page)):
        target = (TOP / page).parent / (file or Path(page).name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", prose(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-").lower()
                              for text in headings]


def test_the_pages_that_the_code_names_exist():
    found = subprocess.run(["grep", "-rhoIE", r"\bdocs/[a-z/-]+\.md", "src", "recipes", "scripts",
                            "examples", "tests"], cwd=TOP, capture_output=True, text=True).stdout
    assert found and set(found.split()) <= set(PAGES)


def test_the_command_reference_is_current(site):
    assert site.run("help", "--markdown").stdout == (TOP / "docs/commands.md").read_text()
