"""Joins hpcpkg's Python packages to the interpreter that starts with any of them on its path.

Each such install has a copy as _hpcpkg_site.py. Its own python3 imports that through a .pth file,
and any other through sitecustomize. Every start pays for what is imported here, and the interpreter
may be as old as 3.6.
"""
import os
import site
import sys

SITE = "lib/python{}.{}/site-packages".format(*sys.version_info)
DEPENDENCIES = "hpcpkg-dependencies.pth"
OWN = os.path.join(sys.prefix, SITE)
has_passed_on = False


def is_ours(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, "_hpcpkg_site.py"))


def items(path: str, ending: bytes) -> "list[str]":
    try:
        with open(path, "rb") as file:
            return [os.fsdecode(item) for item in file.read().split(ending)[:-1]]
    except OSError:
        return []


def add_dependencies() -> None:
    """Python runs no .pth file of a folder that PYTHONPATH or another .pth file names."""
    tops = [folder for folder in sys.path if folder.endswith(SITE) and is_ours(folder)]
    needed = [folder for top in tops for folder in items(os.path.join(top, DEPENDENCIES), b"\n")
              if folder.startswith("/")]
    folders = dict.fromkeys(tops + needed)
    sys.path += [folder for folder in folders if folder not in sys.path]
    known = set(sys.path)
    for folder in folders:
        if folder != OWN:
            site.addsitedir(folder, known)


def yield_to_active_venv(words: "list[str]") -> None:
    """A module puts this python3 ahead of the venv's, which finds the packages just as well by
    PYTHONPATH. The install's programs stay with their own."""
    venv = os.environ.get("VIRTUAL_ENV", "")
    program, packages = os.path.join(venv, "bin/python3"), os.path.join(venv, SITE)
    if not venv or not words or sys.flags.ignore_environment or is_ours(packages):
        return
    programs = os.path.realpath(os.path.join(sys.prefix, "bin"))
    if (OWN in os.environ.get("PYTHONPATH", "").split(":")
            and os.path.dirname(program) in os.get_exec_path()
            and os.path.isdir(packages) and os.path.exists(program)
            and not any(os.path.dirname(os.path.realpath(word)) == programs
                        for word in words[1:3])):
        os.execv(program, [program, *words[1:]])


def lend_to_new_venvs() -> None:
    """To `venv`, the system's packages are only those of the interpreter behind this one."""
    import types
    import venv
    configure = venv.EnvBuilder.create_configuration

    def configure_and_lend(builder: venv.EnvBuilder, context: types.SimpleNamespace) -> None:
        configure(builder, context)
        if builder.system_site_packages:
            with open(os.path.join(context.env_dir, SITE, "hpcpkg-base.pth"), "w") as file:
                file.write(f"import site; site.addsitedir({OWN!a})\n")

    setattr(venv.EnvBuilder, "create_configuration", configure_and_lend)


def pass_on(own_folder: str) -> None:
    """Runs the sitecustomize that ours hides, which may itself pass on to ours."""
    global has_passed_on
    if has_passed_on or own_folder not in sys.path:
        return
    has_passed_on = True
    for folder in sys.path[sys.path.index(own_folder):]:
        for name in ["sitecustomize/__init__.py", "sitecustomize.py"][is_ours(folder):]:
            path = os.path.join(folder, name)
            if os.path.isfile(path):
                import importlib.util
                spec = importlib.util.spec_from_file_location("sitecustomize", path)
                assert spec and spec.loader
                sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
                spec.loader.exec_module(module)
                return


if is_ours(OWN):
    command = items("/proc/self/cmdline", b"\0")
    yield_to_active_venv(command)
    if "venv" in command or "-mvenv" in command:
        lend_to_new_venvs()
    # In a build, an install's own python3 and programs leave out the host's packages too.
    if "HPCPKG_SOURCE" in os.environ:
        site.PREFIXES.clear()
add_dependencies()
