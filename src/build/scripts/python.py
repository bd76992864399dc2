"""Builds a PEP 517 project, installs its wheel, and tries its imports.

This runs under the interpreter that a package depends on, which may be as old as 3.6 and may have
no pip, so it uses only the standard library.
"""
import ast
import configparser
import csv
import email
import importlib
import importlib.machinery
import os
import py_compile
import re
import shutil
import site
import subprocess
import sys
import traceback
import zipfile
from pathlib import Path, PurePosixPath
from typing import Any, Dict, Iterator, List, Optional, Sequence

STAGE = Path(__file__).parent
WHEELS = STAGE / "wheels"
SERIES = "python{}.{}".format(*sys.version_info)
SITE = Path("lib", SERIES, "site-packages")
# export/python.c knows these names too, and python_site.py says what they are for.
DEPENDENCIES = "hpcpkg-dependencies.pth"
STARTERS = {
    "00-hpcpkg.pth": ["import _hpcpkg_site"],
    "sitecustomize/__init__.py": [
        "import os, sys",
        "if sys.version_info >= (3, 6):",
        "    import _hpcpkg_site",
        "    _hpcpkg_site.pass_on(os.path.dirname(os.path.dirname(__file__)))"],
}
INTERPRETERS = "python", "python3"
# Only setuptools makes this `#!python`. Other backends leave it, or name the build's own.
ANY_PYTHON = rb"\A#! *(\S*/env +|\S*/)?python\S*"
LEGACY = {"requires": ["setuptools"], "build-backend": "setuptools.build_meta:__legacy__"}
# Projects ask for these out of habit; one that does import them fails by itself.
FRONT_ENDS = ["build", "pip", "wheel"]
NOT_FOR_USERS = {"__pycache__", "test", "tests", "doc", "docs", "examples", "benchmarks", "setup",
                 "sitecustomize", "_hpcpkg_site"}
LAUNCHER = """import sys
from {module} import {first}

if __name__ == "__main__":
    sys.exit({function}())
"""


def write(path: Path, data: bytes, executable: bool = False) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if os.path.lexists(path):  # as with pip, the later of two files of one name counts
        path.unlink()
    mode = 0o777 if executable else 0o666
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        file.write(data)


def write_lines(path: Path, lines: List[str]) -> None:
    write(path, b"".join(os.fsencode(line) + b"\n" for line in lines))


def folders_in(variable: str) -> List[str]:
    return list(dict.fromkeys(filter(None, os.environ.get(variable, "").split(":"))))


def interpreter() -> str:
    """The program behind any shim or environment. Its folders keep the names that the record
    has for them, so that a restore in another root can replace those."""
    path = sys.executable
    while os.path.islink(path):
        path = os.path.normpath(os.path.join(os.path.dirname(path), os.readlink(path)))
    return path if os.path.exists(path) else os.path.realpath(sys.executable)


def make_environment(top: Path, sees_host: bool) -> None:
    program = interpreter()
    write_lines(top / "pyvenv.cfg", ["home = " + os.path.dirname(program),
                                     "include-system-site-packages = " + str(sees_host).lower()])
    (top / "bin").mkdir(exist_ok=True)
    for name in INTERPRETERS:
        (top / "bin" / name).symlink_to(program)


def prepare() -> None:
    recorded = os.environ["HPCPKG_PYTHON_VERSION"]
    if sys.version_info[:2] != tuple(map(int, re.findall(r"\d+", recorded)[:2])):
        sys.exit(f"error: {sys.executable} is {SERIES}, but the record says python@{recorded}")
    top = STAGE / "venv"
    shutil.rmtree(top, ignore_errors=True)
    make_environment(top, sees_host=False)
    # PYTHONPATH alone would leave the dependencies' own .pth files unread.
    write_lines(top / SITE / DEPENDENCIES, [f"import site; site.addsitedir({folder!a})"
                                            for folder in folders_in("PYTHONPATH")])


def build_system() -> Dict[str, Any]:
    """Python has no TOML before 3.11, but the texts and lists of this table are Python's too."""
    path = Path("pyproject.toml")
    if not path.exists() and not Path("setup.py").exists():
        sys.exit("error: the source has no pyproject.toml or setup.py; `dir` names a subfolder")
    text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
    token = r"""'''.*?'''|\"\"\".*?\"\"\"|'[^'\n]*'|"(?:\\.|[^"\\\n])*"|#[^\n]*|[\w.-]+|\S|\n"""
    found: Dict[str, Any] = {}
    table, depth = "", 0
    words: List[str] = []
    for word in re.findall(token, text + "\n", re.DOTALL):
        depth += (word in ("[", "{")) - (word in ("]", "}"))
        if word != "\n" and not word.startswith("#"):
            words.append(word)
        if word != "\n" or depth or not words:
            continue
        if words[0] == "[":
            table = "".join(words[1:-1]) + "."
        elif "=" in words:
            equals = words.index("=")
            key = re.sub("['\"]", "", table + "".join(words[:equals]))
            if key.startswith("build-system."):
                found[key.partition(".")[2]] = ast.literal_eval("".join(words[equals + 1:]))
        words = []
    return found if "build-backend" in found else {**LEGACY, **found}


def plain(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def absent(requirements: List[str], folders: List[str], others: Sequence[str] = ()) -> List[str]:
    """Those that no folder has. Any with a marker is taken not to apply."""
    names = [name for folder in folders if os.path.isdir(folder) for name in os.listdir(folder)]
    there = {plain(re.split(r"-|\.py$", name)[0]) for name in [*names, *others]}
    return [each for each in requirements
            if ";" not in each and plain(re.split(r"[^\w.-]", each.strip())[0]) not in there]


def is_met(clause: str) -> bool:
    """Whether this Python fits a clause such as `>=3.9`. One that cannot be read is taken to."""
    match = re.match(r"\s*([<>]=?|[!=~]=)=?\s*v?(\d+(?:\.\d+)*)(\.\*)?", clause)
    if not match:
        return True
    own, given = list(sys.version_info[:3]), list(map(int, match[2].split(".")))
    whole = given + [0] * (3 - len(given))
    same = own[:len(given)] == given if match[3] else own == whole
    return {"==": same, "!=": not same, "<": own < whole, "<=": own <= whole, ">": own > whole,
            ">=": own >= whole, "~=": own >= whole and own[:len(given) - 1] == given[:-1]}[match[1]]


def require(requirements: List[str]) -> None:
    """A backend that lacks a plugin may well go on, and make another package than was meant."""
    folders = folders_in("PYTHONPATH")
    tools = FRONT_ENDS + [name[len("HPCPKG_DEP_"):] for name in os.environ
                          if name.startswith("HPCPKG_DEP_")]
    lacking = absent(requirements, folders, tools)
    if lacking:
        sys.exit(f"error: the project asks for {', '.join(lacking)} to build; list each under "
                 "`depends`, with `type: build`")


def backend() -> Any:
    system = build_system()
    require(system.get("requires", []))
    sys.path[:0] = map(os.path.abspath, system.get("backend-path", []))
    module, _, inner = system["build-backend"].partition(":")
    found = importlib.import_module(module)
    for name in inner.split(".") if inner else []:
        found = getattr(found, name)
    return found


def config_settings(words: Sequence[str]) -> Optional[Dict[str, Any]]:
    lists: Dict[str, List[str]] = {}
    for key, _, value in (word.partition("=") for word in words):
        lists.setdefault(key, []).append(value)
    return {key: values if values[1:] else values[0] for key, values in lists.items()} or None


def ask_backend(*words: str) -> None:
    hook = getattr(backend(), "get_requires_for_build_wheel", None)
    require(hook(config_settings(words)) if hook else [])


def build(*words: str) -> None:
    shutil.rmtree(WHEELS, ignore_errors=True)
    WHEELS.mkdir()
    # A forge's archive has neither the history nor the metadata that would tell the version.
    if not os.path.exists("PKG-INFO") and not os.path.exists(".git"):
        os.environ.setdefault("SETUPTOOLS_SCM_PRETEND_VERSION", os.environ["HPCPKG_VERSION"])
    # PEP 517 gives each hook a process of its own.
    if subprocess.call([sys.executable, __file__, "ask", *words]):
        sys.exit(1)
    backend().build_wheel(str(WHEELS), config_settings(words))


def unpack(wheel: zipfile.ZipFile, prefix: Path, shebang: bytes) -> Iterator[Path]:
    for member in wheel.infolist():
        parts = PurePosixPath(member.filename).parts
        if member.is_dir():
            continue
        if parts[0] == "/" or ".." in parts:
            sys.exit(f"error: the wheel's {member.filename} is outside the prefix")
        data, executable = wheel.read(member), bool(member.external_attr >> 16 & 0o100)
        folder = SITE
        if parts[0].endswith(".data") and parts[2:]:
            headers = Path("include", SERIES, parts[0].partition("-")[0])
            folder = {"purelib": SITE, "platlib": SITE, "scripts": Path("bin"), "data": Path(),
                      "headers": headers}[parts[1]]
            if parts[1] == "scripts":
                data, executable = re.sub(ANY_PYTHON, lambda _: shebang, data), True
            parts = parts[2:]
        write(prefix.joinpath(folder, *parts), data, executable)
        yield prefix.joinpath(folder, *parts)


def write_launchers(info: Path, prefix: Path, shebang: bytes) -> Iterator[Path]:
    points = configparser.RawConfigParser(delimiters="=")
    setattr(points, "optionxform", str)
    points.read(info / "entry_points.txt", encoding="utf-8")
    for section in filter(points.has_section, ("console_scripts", "gui_scripts")):
        for name, target in points.items(section):
            match = re.match(r"([\w.]+)\s*:\s*([\w.]+)", target)
            if not match or "/" in name:
                sys.exit(f"error: `{name} = {target}` is no program's name and function")
            text = LAUNCHER.format(module=match[1], first=match[2].split(".")[0], function=match[2])
            write(prefix / "bin" / name, shebang + b"\n" + text.encode(), executable=True)
            yield prefix / "bin" / name


def compile_modules(top: Path) -> Iterator[Path]:
    """Python puts the real path in as it loads one, so bytecode need not name the prefix. A module
    that names an install gets none, since a restore may change it where bytecode has no room."""
    for path in sorted(top.rglob("*.py")):
        if path.is_dir() or re.search(rb"-[a-z2-7]{32}\b", path.read_bytes()):
            continue
        try:
            made = py_compile.compile(str(path), dfile=str(path.relative_to(top)), doraise=True)
            yield Path(str(made))
        except py_compile.PyCompileError:
            print(f"{path} is not for this Python, and stays as it is")


def install() -> None:
    prefix, folders = Path(os.environ["PREFIX"]), folders_in("HPCPKG_RUN_PYTHONPATH")
    top, shebang = prefix / SITE, b"#!" + os.fsencode(prefix / "bin/python3")
    wheels = list(WHEELS.glob("*.whl"))
    if len(wheels) != 1:
        sys.exit(f"error: the build left {len(wheels)} wheels in {WHEELS}, and not one")
    make_environment(prefix, sees_host=True)
    with zipfile.ZipFile(wheels[0]) as wheel:
        files = list(unpack(wheel, prefix, shebang))
    [info] = top.glob("*.dist-info")
    metadata = email.message_from_bytes((info / "METADATA").read_bytes())
    # PyPI has programs too, such as ninja, which here are no Python packages.
    lacking = absent(metadata.get_all("Requires-Dist", []), folders,
                     os.environ["HPCPKG_RUN_NAMES"].split())
    if lacking:
        sys.exit(f"error: it needs {', '.join(lacking)} to run; list each under `depends`, "
                 "with `type: [build, run]`")
    wanted = metadata.get("Requires-Python", "")
    if not all(map(is_met, wanted.split(","))):
        sys.exit(f"error: it needs Python {wanted}, and this is {sys.version.split()[0]}; list "
                 "`python` under `depends`, with the versions that it takes")
    write(top / "_hpcpkg_site.py", (STAGE / "hpcpkg-python-site.py").read_bytes())
    for name, lines in {**STARTERS, DEPENDENCIES: folders}.items():
        if not (top / name).exists():
            write_lines(top / name, lines)
    write_lines(info / "INSTALLER", ["hpcpkg"])
    files += [info / "INSTALLER", *write_launchers(info, prefix, shebang), *compile_modules(top)]
    with open(info / "RECORD", "w", encoding="utf-8", newline="") as record:
        csv.writer(record).writerows(sorted({(os.path.relpath(f, top), "", "") for f in files}))


def modules_in(folder: Path) -> Iterator[str]:
    """The modules and packages at its top. A namespace stands for those within it."""
    for path in sorted(folder.iterdir()):
        name, dot, ending = path.name.partition(".")
        if not name.isidentifier() or name in NOT_FOR_USERS or name.startswith("__"):
            continue
        if dot + ending in importlib.machinery.all_suffixes() or any(path.glob("__init__.*")):
            yield name
        elif path.is_dir() and not dot:
            yield from (name + "." + inner for inner in modules_in(path))


def try_imports(*names: str) -> None:
    """This runs under -I and -S, and so sees only the install and what that needs at run time."""
    sys.prefix = sys.exec_prefix = os.environ["PREFIX"]
    top = sys.prefix / SITE
    site.addsitedir(str(top))
    found = names or list(modules_in(top))
    programs = set(os.listdir(Path(sys.prefix, "bin"))) - set(INTERPRETERS)
    if not found and not programs:
        sys.exit("error: the wheel has no module and no program; `imports: []` allows that")
    for name in found:
        try:
            importlib.import_module(name)
        except (Exception, SystemExit) as problem:
            print(f"error: import {name}: {problem}", flush=True)
            traceback.print_exc()
            sys.exit(1)
        print("imported", name)


if __name__ == "__main__":
    # This script's own folder is the stage, where `src` or `tmp` would pass for a package.
    sys.path[:] = [folder for folder in sys.path if folder != os.path.realpath(STAGE)]
    steps: Dict[str, Any] = {"prepare": prepare, "ask": ask_backend, "build": build,
                             "install": install, "import": try_imports}
    steps[sys.argv[1]](*sys.argv[2:])
