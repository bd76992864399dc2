"""`export --oci`: images that skopeo and umoci accept, and in which programs run."""

import io
import json
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from support import LIBRARY, USER, library, script, write_program
from support.skips import NO_NAMESPACES, can_unshare

pytestmark = pytest.mark.skipif(not (shutil.which("skopeo") and shutil.which("umoci")),
                                reason="skopeo and umoci are not both installed")
AS_ROOT = [] if os.geteuid() == 0 else ["unshare", "-r"]
# It needs libm, which neither the shell nor anything else brings along.
APP = ("printf '#include <math.h>\\n#include <stdio.h>\\nint f(void); int main(int n, char **v) "
       "{ printf(\"%%g\", cbrt(27 * n * f())); }' | $CC -xc -o $PREFIX/bin/app - $LDFLAGS -lf -lm")


def tool(*words):
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def application(site, **keys):
    library(site)
    site.recipe("tool")
    site.recipe("app", depends=["dep", {"spec": "tool", "type": "build"}],
                build=script('mkdir "$PREFIX/bin"', APP, *keys.pop("steps", [])), **keys)
    site.run("install", "app")


class Image:
    def __init__(self, archive):
        layout, bundle = f"{archive}.layout", archive.with_suffix(".bundle")
        tool("skopeo", "--insecure-policy", "copy", f"oci-archive:{archive}", f"oci:{layout}:t")
        tool("umoci", "unpack", "--rootless", "--image", f"{layout}:t", bundle)
        self.config = json.loads(tool("skopeo", "inspect", "--config", f"oci-archive:{archive}"))
        self.env = dict(line.split("=", 1) for line in self.config["config"]["Env"])
        self.root = bundle / "rootfs"
        self.layers = self.config["rootfs"]["diff_ids"]

    def has(self, path):
        return os.path.lexists(f"{self.root}{path}")

    def run(self, command):
        if AS_ROOT and not can_unshare():
            pytest.skip(NO_NAMESPACES)
        return tool("env", "-i", *self.config["config"]["Env"], *AS_ROOT, "/usr/sbin/chroot",
                    self.root, "/bin/sh", "-c", command)


def export(site, *words, name="image.tar"):
    site.run("export", "--oci", site.path / name, *words)
    return Image(site.path / name)


def base_layout(site):
    """The bottom layer of another image, with a file and settings of its own."""
    site.recipe("seed", build=script('mkdir "$PREFIX/bin"', APP.replace("-lf", "").replace(
        "int f(void);", "int f(void) { return 1; }")))
    site.run("install", "seed")
    image = export(site, "seed", name="seed.tar")
    layout = site.path / "base"
    (image.root / "mark").write_text("of the base\n")
    tool("umoci", "init", "--layout", layout)
    tool("umoci", "new", "--image", f"{layout}:one")
    tool("umoci", "insert", "--rootless", "--image", f"{layout}:one", image.root, "/")
    tool("umoci", "config", "--image", f"{layout}:one", "--config.env", "PATH=/base/bin:/bin",
         "--config.env", "SITE=kept", "--config.cmd", "/start")
    return layout


def test_a_program_runs_in_the_image_with_its_modules_environment(site):
    application(site, env={"run": [{"set": "GREETING", "value": "a \"b\" $c"}]}, steps=[
        "printf '#!/usr/bin/env bash\\necho ${BASH_VERSION:+bash}' > $PREFIX/bin/wrapper",
        "printf '#!/usr/bin/perl\\n' > $PREFIX/bin/report; chmod +x $PREFIX/bin/*"])
    result = site.run("export", "--json", "--oci", site.path / "image.tar", "app")
    image, summary = Image(site.path / "image.tar"), json.loads(result.stdout)
    assert image.run('app; echo " $GREETING"; wrapper') == '3 a "b" $c\nbash\n'
    assert "lacks /usr/bin/perl" in result.stderr and not image.has("/usr/bin/perl")
    assert len(image.layers) == 3 and len(summary["installs"]) == 2
    assert "libm.so.6" in summary["host_libraries"]
    assert summary["digest"] == json.loads(
        tool("skopeo", "inspect", f"oci-archive:{site.path}/image.tar"))["Digest"]
    assert image.env["APP_DIR"] == str(site.prefix("app")) and image.env["HOME"] == "/tmp"
    assert not image.has(site.prefix("tool")) and not image.has(site.prefix("app") / ".hpcpkg")
    assert (image.root / "tmp").stat().st_mode & 0o1777 == 0o1777


def test_the_same_installs_give_the_same_bytes_and_share_their_layers(site):
    application(site)
    first = export(site, "app", "tool", name="first.tar")
    site.run("uninstall", "-y", "tool")
    site.run("install", "tool", preexec_fn=lambda: os.umask(0o077))
    os.utime(site.prefix("app") / "bin/app", (5, 5))
    site.env.update(TZ="Asia/Tokyo", LD_LIBRARY_PATH="/elsewhere")
    (site.path / "stack.yaml").write_text("specs: [tool, app]")
    for words in (["tool", "app", "app"], ["-f", site.path / "stack.yaml"]):
        site.run("export", "--oci", "again.tar", *words, cwd=site.path)
        assert (site.path / "again.tar").read_bytes() == (site.path / "first.tar").read_bytes()
    assert export(site, "dep").layers[-1] in first.layers
    assert not list(site.path.glob(".*.tmp"))


def test_a_root_that_is_reached_through_a_link_works_by_both_names(site):
    (site.path / "real place").mkdir()
    (site.path / "link").symlink_to("real place")
    site.root = site.path / "link/root"
    application(site)
    real = os.path.realpath(site.prefix("app"))
    assert export(site, "app").run(f"app; '{real}/bin/app'") == "33"


@pytest.mark.parametrize("listed", [False, True])
def test_an_external_brings_its_usual_folders_or_what_its_recipe_lists(site, listed):
    prefix = site.path / "vendor"
    for folder in ("lib/plugins", "share"):
        (prefix / folder).mkdir(parents=True)
    (prefix / "share/manual").touch()
    (site.path / "helpers").mkdir()
    subprocess.run(["sh", "-ec", "; ".join([
        LIBRARY.format("libf.so", prefix / "lib"), LIBRARY.format("libhelp.so", "helpers"),
        USER.format(prefix / "lib/plugins/one", f"-Lhelpers -lhelp -Wl,-rpath,{site.path}/helpers")
    ])], env={**site.env, "CC": "cc"}, cwd=site.path, check=True)
    detect = {"programs": ["absent"], "version": {"run": ["absent"]}}
    site.recipe("vendor", detect={**detect, "run_time_files": ["lib/plugins/*"] * listed})
    site.configure(packages={"vendor": {"externals": [{"spec": "vendor@1", "prefix": "vendor"}]}})
    site.recipe("app", depends=["vendor"], build=script('mkdir "$PREFIX/bin"', APP))
    site.run("install", "app")
    image = export(site, "app")
    assert image.run(f"app && {prefix}/lib/plugins/one") == "3"
    assert image.has(prefix / "share/manual") != listed and len(image.layers) == 2


def test_a_drivers_library_is_left_to_the_machine_that_runs_the_image(site):
    (site.path / "driver").mkdir()
    subprocess.run(LIBRARY.format("libgpu.so", "driver"), shell=True, cwd=site.path, check=True,
                   env={**site.env, "CC": "cc"})
    site.recipe("app", audit={"loaded_at_run_time": ["libgpu.so"]}, build=script(USER.format(
        "$PREFIX/app", f"-L{site.path}/driver -lgpu -Wl,-rpath,{site.path}/driver")))
    site.run("install", "app")
    assert not export(site, "app").has(site.path / "driver/libgpu.so")


def test_a_base_keeps_its_layers_and_settings_and_supplies_the_libraries(site):
    application(site)
    layout = base_layout(site)
    tool("skopeo", "--insecure-policy", "copy", f"oci:{layout}:one",
         f"oci-archive:{site.path}/base.tar")
    image = export(site, "--base", site.path / "base.tar", "app")
    assert image.run("app; read line < /mark; echo $line $SITE") == "3of the base kept\n"
    assert image.env["PATH"] == f"{site.prefix('app')}/bin:/base/bin:/bin"
    assert len(image.layers) == 3 and image.config["config"]["Cmd"] == ["/start"]
    assert sum(not each.get("empty_layer") for each in image.config["history"]) == 3

    tool("umoci", "new", "--image", f"{layout}:empty")
    out = site.path / "out.tar"
    assert "its tags are" in site.fails(2, "export", "--oci", out, "--base", layout, "app")
    said = site.fails(1, "export", "--oci", out, "--base", f"{layout}:empty", "app")
    assert f"no libm.so.6, which {site.prefix('app')}/bin/app needs" in said
    assert not out.exists()
    site.run("export", "--oci", out, "--base", f"{layout}:empty", "tool")
    assert sorted(os.listdir(Image(out).root)) == [site.path.parts[1]]


def add_layer(site, layout, tag, files):
    """`files` maps names to bytes, or to the text of a symbolic link."""
    with tarfile.open(site.path / "layer.tar", "w") as tar:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname = tarfile.SYMTYPE, content
            else:
                info.size, info.mode = len(content), 0o755
            tar.addfile(info, None if info.issym() else io.BytesIO(content))
    tool("umoci", "raw", "add-layer", "--image", f"{layout}:one", "--tag", tag,
         site.path / "layer.tar")


def test_a_base_is_read_as_its_loader_would_see_it(site):
    application(site)
    layout = base_layout(site)
    [libm] = [str(path).split("rootfs/")[1]
              for path in site.path.glob("seed.bundle/rootfs/**/libm.so.6")]
    folder, real = os.path.dirname(libm), Path("/", libm).read_bytes()
    subprocess.run(LIBRARY.format("libm.so.6", site.path), shell=True, check=True,
                   env={**site.env, "CC": "cc"})
    gone = {f"{folder}/.wh.libm.so.6": b""}
    moved = {**gone, "opt/m/libm-2.so": real, "opt/m/libm.so.6": "libm-2.so"}
    for files, said in [
        (gone, "no libm.so.6"), ({f"{folder}/.wh..wh..opq": b""}, "no libc.so.6"),
        ({libm: "libm.so.6"}, "no libm.so.6"), ({libm: b"text"}, "no libm.so.6"),
        ({libm: (site.path / "libm.so.6").read_bytes()}, "cbrt"), (moved, "no libm.so.6"),
        ({**moved, "etc/ld.so.cache": b"\0/opt/m/libm.so.6\0"}, None),
        ({**moved, f"./{libm}": "../../../../opt/m/libm.so.6"}, None),
    ]:
        add_layer(site, layout, "two", files)
        done = site.run("export", "--oci", site.path / "out.tar", "--base", f"{layout}:two", "app",
                        status=1 if said else 0)
        assert not said or said in done.stderr


def use_tool(site, prefix, **declared):
    write_program(prefix / "bin/tool", "echo 1.0")
    site.recipe("tool", versions=[],
                detect={"programs": ["tool"], "version": {"run": ["tool"], "match": "[0-9.]+"}})
    site.recipe("app", depends=[{"spec": "tool", "type": "run"}])
    site.env["PATH"] += f":{prefix}/bin"
    if declared:
        site.configure(packages={"tool": {"externals": [
            {"spec": "tool@1.0", "prefix": str(prefix), **declared}]}})
    site.run("install", "app")


def test_no_file_that_others_cannot_read_and_no_settings_are_taken(site):
    prefix = site.path / "vendor"
    for name in ("share/data", "share/key", "share/shut/key", "share/.netrc", "etc/site.conf",
                 "notes"):
        write_program(prefix / name, "")
    (prefix / "share/key").chmod(0o640)
    (prefix / "share/shut").chmod(0o750)
    (prefix / "share/link").symlink_to("shut/key")
    use_tool(site, prefix)
    said = site.run("export", "--oci", site.path / "image.tar", "app").stderr
    image = Image(site.path / "image.tar")
    taken = Path(f"{image.root}{prefix}")
    assert sorted(str(path.relative_to(taken)) for path in taken.rglob("*")) == [
        "bin", "bin/tool", "share", "share/data"]
    assert f"what others cannot read: {prefix}/share/key" in said and image.run("tool") == "1.0\n"
    (prefix / "bin/tool").chmod(0o750)
    assert f"needs {prefix}/bin/tool, which others cannot read" in site.fails(
        1, "export", "--oci", site.path / "image.tar", "app")


@pytest.mark.parametrize("how", ["HOME", "another's", ".local"])
def test_a_tool_in_a_home_folder_comes_alone(site, how):
    prefix = site.path / ("home/.local" if how == ".local" else "home")
    for name in ("bin/other", "share/diary", "lib/mine", *[".profile"] * (how == "another's")):
        write_program(prefix / name, "")
    site.env["HOME"] = str(site.path / ("home" if how == "HOME" else "elsewhere"))
    use_tool(site, prefix)
    said = site.run("export", "--oci", site.path / "image.tar", "app").stderr
    taken = Path(f"{Image(site.path / 'image.tar').root}{prefix}")
    assert sorted(path.name for path in taken.rglob("*")) == ["bin", "tool"]
    assert "lacks the host's tool@1.0" in said and ("Apptainer" in said) == (how == "HOME")


def test_of_a_declared_env_only_paths_in_the_image_are_set(site):
    prefix = site.path / "vendor"
    write_program(prefix / "lib/plugins/one", "")
    use_tool(site, prefix, env=[{"set": "KEY", "value": "private"},
                                {"prepend": "PLUGINS", "value": "${prefix}/lib/plugins:/private"}])
    said = site.run("export", "--oci", site.path / "image.tar", "app").stderr
    env = Image(site.path / "image.tar").env
    assert "KEY" not in env and env["PLUGINS"] == f"{prefix}/lib/plugins"
    assert "value of KEY and PLUGINS" in said and f"{site.root}/opt is under the home" in said


def test_bad_input_leaves_the_old_image_as_it_was(site):
    site.recipe("a", versions=["1", "2"])
    site.run("install", "a@1")
    out, layout = site.path / "out.tar", site.path / "base"
    out.write_text("old")
    write_program(site.path / "text", "")
    tool("umoci", "init", "--layout", layout)
    for tag in ("other", "damaged"):
        tool("umoci", "new", "--image", f"{layout}:{tag}")
    tool("umoci", "config", "--image", f"{layout}:other", "--architecture", "s390x")
    digest = json.loads(tool("skopeo", "inspect", f"oci:{layout}:damaged"))["Digest"]
    with open(layout / "blobs" / digest.replace(":", "/"), "a") as blob:
        blob.write(" ")
    with tarfile.open(site.path / "plain.tar", "w") as tar:
        tar.add(site.path / "text", "text")
    for base, said in [("rocky:9", "does not exist"), (site.path / "text", "cannot be read"),
                       (site.path / "plain.tar", "not in the OCI format"),
                       (f"{layout}:absent", "no such image"), (f"{layout}:damaged", "is damaged"),
                       (f"{layout}:other", "not an image for")]:
        assert said in site.fails(2, "export", "--oci", out, "--base", base, "a")
    assert "--oci FILE" in site.fails(2, "export", "a")
    assert "is none" in site.fails(2, "export", "--oci", site.path, "a")
    assert "no install fits" in site.fails(1, "export", "--oci", out, "a@2")
    site.run("install", "a@2")
    assert "fits 2 installs" in site.fails(2, "export", "--oci", out, "a")
    assert "only one a" in site.fails(2, "export", "--oci", out, "a@1", "a@2")
    assert out.read_text() == "old" and not list(site.path.glob(".*.tmp"))


@pytest.mark.parametrize("name, program, code", [
    ("python", "python3", "import decimal, ssl; print(decimal.Decimal(42))"),
    ("perl", "perl", "use strict; use POSIX; use File::Temp; print floor(42.5), qq(\\n)")])
def test_the_hosts_interpreter_comes_with_its_library(site, name, program, code):
    site.configure(repos=["repo", "builtin"])
    site.package("app", {"code": code}, depends=[{"spec": name, "type": "run"}], build=script(
        f"mkdir $PREFIX/bin; ln -s /usr/bin/{program} $PREFIX/bin/own",
        f'for i in $PREFIX/bin/own /usr/bin/{program}; do f=$PREFIX/bin/by-${{i##*/}}; '
        'echo "#!$i" | cat - code >$f; chmod +x $f; done'))
    site.run("install", "app")
    said = site.run("export", "--oci", site.path / "image.tar", "app").stderr
    assert "lacks" not in said
    assert Image(site.path / "image.tar").run(f"by-own; by-{program}") == "42\n42\n"


def test_a_base_has_to_have_the_very_interpreter_that_a_link_leads_to(site):
    layout = base_layout(site)
    site.configure(repos=["repo", "builtin"])
    real = os.path.realpath("/usr/bin/python3")
    site.recipe("app", depends=[{"spec": "python", "type": "run"}],
                build=script(f"ln -s {real} $PREFIX/own"))
    site.run("install", "app")
    said = site.run("export", "--oci", site.path / "image.tar", "--base", layout, "app").stderr
    assert f"the base lacks {real}, which {site.prefix('app')}/own leads to" in said
