"""`system: python` and `system: perl`, and views of Python packages."""

import json
import os
import subprocess
import sys

import pytest

from support import SYSTEM_PATH, Site, script, write_program

# The least that PEP 517 asks of a backend: it packs the folder `files`.
BACKEND = '''
import json, os, pathlib, zipfile

def get_requires_for_build_wheel(config_settings=None):
    return (config_settings or {}).get("wants", "").split()

def build_wheel(folder, config_settings=None):
    exec(pathlib.Path("hook.py").read_text(), {"settings": config_settings})
    with zipfile.ZipFile(os.path.join(folder, "x-1.0-py3-none-any.whl"), "w") as wheel:
        for path in pathlib.Path("files").rglob("*"):
            wheel.write(path, path.relative_to("files"))
    return "x-1.0-py3-none-any.whl"
'''
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
RUN = ["build", "run"]


def project(site, name, files=None, hook="", needs=(), pyproject=PYPROJECT, build=(), python="",
            **keys):
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\nRequires-Python: {python}\n"
    files = {f"{name}-1.0.dist-info/METADATA":
             metadata + "".join(f"Requires-Dist: {each}\n" for each in needs),
             **({f"{name}/__init__.py": f"NAME = '{name}'"} if files is None else files)}
    source = {"pyproject.toml": pyproject, "backend.py": BACKEND, "hook.py": hook,
              **{f"files/{path}": text for path, text in files.items()}}
    site.package(name, source, build={"system": "python", **dict(build)},
                 **{"languages": [], **keys})


def tool(site, name="tool", body="import base; print(base.NAME)", **keys):
    project(site, name, {
        f"{name}.py": f"def main():\n    {body}\n",
        f"{name}-1.0.dist-info/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
        f"{name}-1.0.data/scripts/{name}-old": f"#!python\nimport {name}\n{name}.main()\n",
        f"{name}-1.0.data/data/share/{name}.txt": "data",
    }, **keys)


def output(*argv):
    return subprocess.run(argv, env={"PATH": "/nowhere"}, capture_output=True, text=True).stdout


@pytest.fixture
def site(site):
    site.configure(repos=["repo", "builtin"])
    return site


def test_a_wheel_gets_one_layout_and_its_programs_need_no_module(site):
    project(site, "base")
    tool(site, depends=[{"spec": "base", "type": RUN}], needs=["Base>=1", "gone; extra == 'x'"])
    assert site.built("tool") == ["base", "tool"]
    prefix = site.prefix("tool")
    assert sorted(os.listdir(prefix)) == [".hpcpkg", "bin", "lib", "pyvenv.cfg", "share"]
    assert list(prefix.glob("lib/python3.*/site-packages/__pycache__/tool.*.pyc"))
    assert output(prefix / "bin/tool") == output(prefix / "bin/tool-old") == "base\n"
    assert "Version: 1.0" in output(
        prefix / "bin/python3", "-c", "import importlib.metadata as m; print(m.metadata('base'))")
    site.run("verify")
    site.run("verify", "--rebuild", "tool")
    site.run("test", "tool")


def test_a_module_selects_the_interpreter_and_no_library_folder(site):
    project(site, "one")
    project(site, "two")
    site.run("install", "one", "two")
    write_program(site.path / "other/python3", "echo the wrong one")
    said = site.shell(f"PATH={site.path}/other:$PATH; module load one two; "
                      "python3 -c 'import one, two; print(one.NAME, two.NAME)'; "
                      "echo ${LD_LIBRARY_PATH-unset}")
    assert said == "one two\nunset\n"


@pytest.mark.parametrize("hook", [
    "import pytest", "import subprocess; subprocess.run(['python3', '-c', 'import pytest'], "
    "check=True)"])
def test_a_build_sees_none_of_the_hosts_packages(site, hook):
    assert subprocess.run(["/usr/bin/python3", "-c", "import pytest"]).returncode == 0
    project(site, "a", hook=hook)
    site.fails(1, "install", "a")
    assert "No module named 'pytest'" in site.run("log", "a").stdout


def test_a_dependencys_program_sees_the_hosts_packages_only_outside_a_build(site):
    project(site, "base")
    tool(site, body="import base, importlib.util as u; print(bool(u.find_spec('pytest')))",
         depends=[{"spec": "base", "type": RUN}])
    site.recipe("a", depends=[{"spec": "tool", "type": "build"}], build=script("tool >$PREFIX/f"))
    site.run("install", "a")
    assert (site.prefix("a") / "f").read_text() == "False\n"
    assert output(site.prefix("tool") / "bin/tool") == "True\n"


def test_a_build_does_not_go_on_without_what_the_project_asks_for(site):
    pyproject = PYPROJECT.replace("[]", """["wheel", "A.Plugin >= 3", "old; os_name == 'nt'"]""")
    project(site, "a", pyproject=pyproject)
    assert "asks for A.Plugin >= 3 to build" in site.fails(1, "install", "a")
    site.recipe("a-plugin")
    project(site, "a", pyproject=pyproject, depends=[{"spec": "a-plugin", "type": "build"}])
    assert site.built("a") == ["a", "a-plugin"]
    project(site, "b", build={"args": ["wants=late"]})
    assert "asks for late to build" in site.fails(1, "install", "b")


def test_a_build_tool_is_there_for_the_build_and_not_for_the_import_check(site):
    project(site, "base")
    depends = [{"spec": "base", "type": "build"}]
    project(site, "a", hook="import base", depends=depends)
    assert site.built("a") == ["a", "base"]
    for name in "base", "pytest":
        project(site, "b", {"space/b/__init__.py": f"import {name}"}, depends=depends)
        assert f"import space.b: No module named '{name}'" in site.fails(1, "install", "b")
    project(site, "b", needs=["base"], depends=depends)
    assert "it needs base to run" in site.fails(1, "install", "b")
    site.assert_absent("b")


def test_imports_names_what_has_to_load(site):
    project(site, "a", build={"imports": ["a.fast"]})
    assert "No module named 'a.fast'" in site.fails(1, "install", "a")
    project(site, "a", {"a.py": "raise SystemExit(0)", "b.py": "import absent"})
    assert "import a: 0" in site.fails(1, "install", "a")
    project(site, "a", {})
    assert "no module and no program" in site.fails(1, "install", "a")
    project(site, "a", {"a.py": "import absent_driver"}, build={"imports": []})
    assert site.built("a") == ["a"]
    site.recipe("b", build={"system": "make", "imports": ["b"]})
    assert "`imports` goes with `system: python`" in site.fails(2, "lint", "b")


@pytest.mark.parametrize("pyproject", [
    "\ufeff" + PYPROJECT.replace("\n", "\r\n"),
    "build-system.build-backend = 'backend'\nbuild-system.'backend-path' = [\n '.', # ]\n]",
    PYPROJECT + '[tool.x]\ntext = """\n[build-system]\nbuild-backend = "no"\n"""\n'
    'build-backend = "no"\nlist = [\n["build-system"]\n]\n',
])
def test_the_backend_is_found_and_gets_the_args(site, pyproject):
    project(site, "a", pyproject=pyproject, build={"args": ["x=1=2", "y=a", "y=b"]},
            hook="assert settings == {'x': '1=2', 'y': ['a', 'b']}")
    assert site.built("a") == ["a"]


def test_an_extension_is_built_for_the_interpreter_behind_a_shim(site):
    write_program(site.path / "manager/shims/python3", f'exec {sys.executable} "$@"')
    site.env["PATH"] = f"{site.path}/manager/shims:{SYSTEM_PATH}"
    code = ("void *PyModuleDef_Init(void *); long d[16] = {1, 0, 0, 0, 0, (long)\"ext\"}; "
            "void *PyInit_ext(void) { return PyModuleDef_Init(d); }")
    project(site, "ext", {}, languages=["c"], hook="import subprocess; subprocess.run("
            f"'$CC $LDFLAGS -shared -fPIC -xc - -o files/ext.so', shell=True, input=b{code!r})")
    site.run("install", "ext")
    python = site.prefix("ext") / "bin/python3"
    assert os.path.samefile(python, sys.executable)
    assert output(python, "-c", "import ext; print(ext.__name__)") == "ext\n"


def test_a_restored_package_finds_its_dependency_in_the_new_root(site, tmp_path):
    project(site, "base")
    tool(site, body="import base, where; print(base.__file__)",
         depends=[{"spec": "base", "type": RUN}],
         hook="import os; open('files/where.py', 'w').write('P = %r' % os.environ['PREFIX'])")
    site.run("install", "tool")
    site.run("cache", "keygen", tmp_path / "key")
    site.run("cache", "push", "--key", tmp_path / "key", tmp_path / "cache", "tool")
    other = Site(tmp_path / "a-longer-name")
    other.configure(repos=[str(site.repo), "builtin"],
                    caches=[{"url": str(tmp_path / "cache"), "key": str(tmp_path / "key.pub")}])
    assert other.built("tool") == []
    assert output(other.prefix("tool") / "bin/tool").startswith(str(other.prefix("base")))
    other.run("verify")
    other.run("cache", "push", "--key", tmp_path / "key", tmp_path / "again", "tool")


def test_a_module_that_names_the_compiler_keeps_no_stale_bytecode(site):
    site.recipe("a", languages=["c"], build=script(
        "cd $PREFIX; echo \"CC = '$(command -v gcc)'\" >a.py; python3 -m compileall ."))
    site.run("install", "a")
    code = f"import sys; sys.path[0] = '{site.prefix('a')}'; import a; print(a.CC)"
    assert output("/usr/bin/python3", "-c", code) == "/usr/bin/gcc\n"
    site.run("verify")


def test_what_pip_would_install_is_installed(site):
    site.recipe("program")
    project(site, "a", {
        "a.py": "def main(): print(1)", "a.libs/folder.py/file": "",
        "a-1.0.dist-info/entry_points.txt": "[console_scripts]\ntwice = a:main\n",
        "a-1.0.data/scripts/twice": "#!python\n",
        "a-1.0.data/scripts/by-env": "#!/usr/bin/env python3\nimport a; a.main()",
    }, needs=["program"], depends=[{"spec": "program", "type": RUN}],
        hook="import sys; open('files/a-1.0.data/scripts/by-path', 'w')"
             ".write(f'#!{sys.executable}\\nimport a; a.main()')")
    site.run("install", "a")
    for name in "twice", "by-env", "by-path":
        assert output(site.prefix("a") / "bin" / name) == "1\n"


def test_a_view_joins_a_namespace_whose_parts_each_have_an_init(site):
    extend = "__path__ = __import__('pkgutil').extend_path(__path__, __name__)"
    for name, text in ("a", extend), ("b", f"# b\n{extend}"), ("c", "X = 1"):
        project(site, name, {f"space/{name}.py": "", "space/__init__.py": text})
    site.run("install", "a", "b", "c")
    view = site.path / "view"
    site.run("view", view, "a", "b")
    assert output(view / "bin/python3", "-c", "import space.a, space.b; print(1)") == "1\n"
    assert "space/__init__.py" in site.fails(1, "view", view, "a", "c")


@pytest.mark.parametrize("name", ["view", "v" * 130])
def test_a_view_is_one_environment(site, name):
    project(site, "base")
    project(site, "plugin")
    tool(site, body="import base, plugin, sys, json; print(json.dumps(sys.path))",
         depends=[{"spec": "base", "type": RUN}])
    site.run("install", "tool", "plugin")
    view = site.path / name
    for _ in range(3):
        assert "warning" not in site.run("view", view, "tool", "plugin").stderr
    assert output(view / "bin/python3", "-c", "import base, plugin; print(plugin.NAME)") \
        == "plugin\n"
    for program in "tool", "tool-old":
        path = json.loads(output(view / "bin" / program))
        assert not [folder for folder in path if folder.startswith(str(site.root))]
    assert len(list(site.path.glob(f".{name}.*/*.own"))) == 2
    assert "has a space" in site.fails(2, "view", site.path / "a view", "tool")
    site.run("view", "--remove", view)
    assert not list(site.path.glob(f"*{name}")) + list(site.path.glob(f".{name}.*"))


def test_a_perl_package_is_found_through_its_module(site):
    site.package("demo", {
        "Makefile.PL": "use ExtUtils::MakeMaker; WriteMakefile(NAME => 'Demo', VERSION => 1);",
        "lib/Demo.pm": "package Demo; sub answer { 42 } 1;",
    }, languages=[], build={"system": "perl"})
    site.run("install", "demo")
    assert site.shell("module load demo; perl -MDemo -e 'print Demo::answer'") == "42"
    site.run("verify", "--rebuild", "demo")


def test_a_perl_packages_program_works_in_a_view(site):
    site.package("demo", {
        "Makefile.PL": "use ExtUtils::MakeMaker; "
                       "WriteMakefile(NAME => 'Demo', VERSION => 1, EXE_FILES => ['demo']);",
        "lib/Demo.pm": "package Demo; sub answer { 42 } 1;",
        "demo": "#!/usr/bin/perl -w\nuse Demo; print Demo::answer, @ARGV;",
    }, languages=[], build={"system": "perl"})
    site.run("install", "demo")
    view = site.path / "it's a view"
    site.run("view", view, "demo")
    for start in [], ["/usr/bin/perl"]:
        assert output(*start, view / "bin/demo", " a b") == "42 a b"
    site.run("view", "--remove", view)
    assert not list(site.path.glob(".it's*"))


def test_the_declared_python_is_found_first_and_its_scripts_work_in_a_view(site):
    project(site, "base")
    lists = """
        cmake_minimum_required(VERSION 3.15)
        project(bound NONE)
        find_package(Python3 REQUIRED COMPONENTS Interpreter)
        file(WRITE ${CMAKE_BINARY_DIR}/one "#!${Python3_EXECUTABLE}\\nimport bound; print(1)")
        install(PROGRAMS ${CMAKE_BINARY_DIR}/one DESTINATION bin)
        install(FILES bound.py DESTINATION lib/odd)
    """
    site.package(
        "bound", {"bound.py": "", "CMakeLists.txt": lists},
        languages=[], depends=[{"spec": "python", "type": RUN}, {"spec": "base", "type": "build"}],
        env={"run": [{"prepend": "PYTHONPATH", "value": "${prefix}/lib/odd"}]},
        build={"system": "cmake", "after_install": [
            'python -c "import base"; sed "1c#!$(command -v python)" $PREFIX/bin/one '
            ">$PREFIX/bin/two; chmod +x $PREFIX/bin/two"]})
    project(site, "top", {"top.py": "import bound"}, depends=[{"spec": "bound", "type": RUN}])
    site.run("install", "top")
    view = site.path / "view"
    for root in "bound", "top":
        site.run("view", view, root)
        for name in "one", "two":
            assert "#!/usr/bin/python3" in (site.prefix("bound") / "bin" / name).read_text()
            assert output(view / "bin" / name) == "1\n"
    assert output("/usr/bin/python3", view / "bin/one") == "1\n"
    assert output(view / "bin/python3", "-c", "import top; print(2)") == "2\n"


def test_a_dependencys_pth_files_run_however_python_starts(site):
    project(site, "base", {"base.py": "", "base.pth": "more", "more/hidden.py": "NAME = 'found'"})
    project(site, "mid", depends=[{"spec": "base", "type": RUN}])
    project(site, "top", {"top.py": "from hidden import NAME", "a.pth": "import mid"},
            depends=[{"spec": "mid", "type": RUN}])
    project(site, "other")
    site.recipe("user", depends=[{"spec": ["top", "python"], "type": "build"}],
                build=script("python3 -c 'import top' >$PREFIX/out"))
    site.run("install", "top", "other", "user")
    code = "import top; print(top.NAME)"
    assert output(site.prefix("top") / "bin/python3", "-c", code) == "found\n"
    assert site.shell(f"module load top other; python3 -c '{code}' 2>&1; "
                      f"/usr/bin/python3 -c '{code}' 2>&1") == "found\n" * 2


def test_a_module_hides_no_sitecustomize(site):
    project(site, "a")
    site.run("install", "a")
    (site.path / "mine").mkdir()
    (site.path / "mine/sitecustomize.py").write_text("print('mine')")
    assert site.shell(f"export PYTHONPATH={site.path}/mine; module load a; "
                      "python3 -c pass 2>&1") == "mine\n"


def test_a_module_leaves_python3_to_an_active_venv_and_a_program_to_its_install(site):
    tool(site, body="import sys; print(sys.prefix)")
    site.run("install", "tool")
    venv = site.path / "mine"
    said = site.shell(f"python3 -m venv --without-pip {venv}; . {venv}/bin/activate; "
                      "module load tool; echo 'import tool; tool.main()' | python3; tool; "
                      f"rm -r {venv}/lib; python3 -c 'import tool; tool.main()'")
    assert said.split() == [str(venv), *[str(site.prefix("tool"))] * 2]


def test_a_new_venv_can_have_the_packages_of_the_python3_that_made_it(site):
    project(site, "base")
    project(site, "top", {"top.py": "from base import NAME"},
            depends=[{"spec": "base", "type": RUN}])
    site.run("install", "top")
    site.run("view", site.path / "view", "top")
    venv = site.path / "mine"
    for top in site.prefix("top"), site.path / "view":
        for flags, said in (["--system-site-packages"], "base\n"), ([], ""):
            output(top / "bin/python3", "-m", "venv", "--clear", "--without-pip", *flags, venv)
            assert output(venv / "bin/python3", "-c", "import top; print(top.NAME)") == said


def test_what_wheels_hold_by_mistake_does_not_keep_them_from_one_view(site):
    for name in "a", "b":
        project(site, name, {f"{name}.py": "", "tests/__init__.py": f"#{name}", "README.md": name,
                             "setup.py": f"#{name}"})
    project(site, "c", {"a.py": "#"})
    site.run("install", "a", "b", "c")
    said = site.run("view", site.path / "view", "a", "b").stderr
    assert "site-packages/tests; the view has the first's" in said
    assert output(site.path / "view/bin/python3", "-c", "import a, b; print(1)") == "1\n"
    assert "site-packages/a.py" in site.fails(1, "view", site.path / "view", "a", "c")


@pytest.mark.parametrize("wanted, fits", [
    (">=3.99", False), (">=3.6, <3.7", False), ("!=3.*", False), ("~=2.7", False), ("==3", False),
    (">=2.7, !=3.0.*, !=3.1, >3, <4, <=3.99, ~=3.6, ==3.*, odd", True)])
def test_the_interpreter_has_to_be_one_that_the_project_takes(site, wanted, fits):
    project(site, "a", python=wanted)
    said = site.run("install", "a", status=0 if fits else 1).stderr
    assert fits or f"it needs Python {wanted}, and this is 3." in said


def test_bytecode_that_an_import_leaves_is_no_damage(site):
    project(site, "a")
    site.run("install", "a")
    output(site.prefix("a") / "bin/python3", "-O", "-c", "import a")
    [made] = site.prefix("a").glob("lib/**/a/*/*.opt-1.pyc")
    site.run("verify", "--rebuild", "a")
    made.rename(made.with_name("other.cpython-311.pyc"))
    assert "other.cpython-311.pyc is stray" in site.fails(1, "verify")


@pytest.mark.parametrize("name, libraries", [
    ("openssl", "-lssl -lcrypto"), ("ncurses", "-lncursesw -lpanelw -ltinfo"),
    ("readline", "-lreadline"), ("sqlite", "-lsqlite3")])
def test_what_cpython_links_of_the_hosts_counts_as_declared(site, name, libraries):
    if site.run("spec", name, status=None).returncode:
        pytest.skip(f"the host has no {name}")
    site.recipe("a", languages=["c"], depends=[name], build=script(
        f"echo 'int main(void) {{ }}' | $CC -xc - -Wl,--no-as-needed {libraries} -o $PREFIX/a"))
    site.run("install", "a")
    [node] = [each for each in site.json("find", "a")["nodes"] if each["name"] == "a"]
    assert node["host_libraries"] == []


def test_neither_a_venv_nor_a_view_on_path_is_taken_for_the_hosts_python(site):
    project(site, "base")
    site.run("install", "base")
    usual = site.nodes("python")["python"]["prefix"]
    site.run("view", site.path / "view", "base")
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", site.path / "venv"],
                   check=True)
    for folder in ("venv", "view"):
        site.env["PATH"] = f"{site.path}/{folder}/bin:{SYSTEM_PATH}"
        assert site.nodes("--fresh", "python")["python"]["prefix"] == usual
