"""Compilers, tools, libraries and facts of the host."""

import shutil

from support import let_clock_tick, script, write_program

DETECT = {"programs": ["tool"], "version": {"run": ["tool", "-V"], "match": "tool ([0-9.]+)"}}


def only_programs(site, *names):
    """A PATH with nothing but these."""
    folder = site.path / "only/bin"
    folder.mkdir(parents=True)
    for name in names:
        (folder / name).symlink_to(shutil.which(name, path=site.env["PATH"]))
    site.env["PATH"] = str(folder)
    return folder


def test_a_tool_is_found_once_and_again_only_when_it_changes(site):
    tool, calls = site.path / "host/bin/tool", site.path / "calls"
    site.env["PATH"] += f":{tool.parent}"
    site.recipe("tool", versions=["9"], detect=DETECT)
    site.recipe("a", depends=[{"spec": "tool", "type": "build"}],
                build=script('tool > "$PREFIX/said"'))
    for version, count in (("1.5", 1), ("1.6", 2)):
        write_program(tool, f"echo x >> {calls}; echo tool {version}")
        let_clock_tick()
        for _ in range(2):
            node = site.nodes("a")["tool"]
            assert (node["version"], node["status"]) == (version, "external")
        assert len(calls.read_text().split()) == count
    assert site.built("a") == ["a"] and (site.prefix("a") / "said").read_text() == "tool 1.6\n"
    assert site.nodes("tool@2:")["tool"]["status"] == "to-build"
    site.configure(packages={"tool": {"detect": False}})
    assert site.nodes("tool")["tool"]["version"] == "9"


def test_a_library_is_found_by_its_files_with_its_variants(site):
    prefix = site.path / "vendor"
    (prefix / "lib64").mkdir(parents=True)
    (prefix / "lib64/libv.so.1.44.0").touch()
    (prefix / "lib64/libv.so").symlink_to("libv.so.1.44.0")
    site.env["VENDOR_HOME"] = str(prefix)
    site.recipe("v", variants={"gpu": {"default": True}, "mad": {"default": False}}, detect={
        "prefixes": ["$VENDOR_HOME"], "files": ["v.h", "lib/libv.so"],
        "version": {"name": "lib/libv.so", "match": r"so\.1\.(.*)"},
        "variants": [{"spec": "+gpu", "file": "gpu.h"},
                     {"spec": "+mad", "file": "v.h", "match": "MAD 1"}],
    })
    site.recipe("a", depends=["v"])
    assert site.nodes("v")["v"]["status"] == "to-build"
    (prefix / "v.h").write_text("#define MAD 1")
    node = site.nodes("v")["v"]
    assert (node["version"], node["variants"]) == ("44.0", {"gpu": False, "mad": True})
    assert f"Using the host's v@44.0 in {prefix}" in site.run("install", "a").stderr


def test_our_own_install_on_path_is_not_taken_for_the_hosts(site):
    site.recipe("tool", detect=DETECT, build=script(
        r'cd "$PREFIX"; mkdir bin; printf "#!/bin/sh\necho tool 5" > bin/tool; chmod +x bin/tool'))
    site.run("install", "tool")
    site.env["PATH"] += f":{site.prefix('tool')}/bin"
    assert site.nodes("--fresh", "tool")["tool"]["version"] == "1.0"


def test_a_missing_tool_is_named_with_its_packages_before_any_build(site):
    site.recipe("first")
    site.recipe("tool", versions=[], detect=DETECT,
                system_packages={"debian": "tool-bin", "rhel": "tool-devel"})
    site.recipe("a", depends=["first", {"spec": "tool", "type": "build"}])
    error = site.fails(3, "install", "a")
    assert "apt-get install tool-bin" in error and "dnf install tool-devel" in error
    assert not site.root.exists()


def test_a_program_that_the_build_system_needs_is_named_before_any_build(site):
    site.recipe("first")
    site.recipe("a", depends=["first"], build={
        "system": "cmake", "env": [{"set": "PATH", "value": "/nowhere"}]})
    error = site.fails(1, "install", "a")
    assert "needs `cmake`" in error and "apt-get install cmake" in error
    assert not site.root.exists()


def test_compilers_are_chosen_by_language_and_inherited(site):
    folder = only_programs(site)
    for name, version in (("gcc", "12.1.0"), ("gcc-9", "9.4.0"), ("gfortran-9", "")):
        write_program(folder / name, f"echo {version}")
    site.recipe("b", languages=["c"])
    site.recipe("a", depends=["b"], variants={"fortran": {"default": True}},
                languages=["c", {"language": "fortran", "when": "+fortran"}])

    def chosen(*spec):
        nodes = site.nodes(*spec)
        versions = [nodes[name]["compiler"]["version"] for name in "ab"]
        return versions + [nodes["a"]["variants"]["fortran"]]

    assert chosen("a") == ["12.1.0", "12.1.0", False]
    assert chosen("a+fortran") == chosen("a", "%gcc@9") == ["9.4.0", "9.4.0", True]
    assert chosen("a", "%gcc@9", "^b", "%gcc@12") == ["9.4.0", "12.1.0", True]
    assert site.nodes("a+fortran")["a"]["compiler"]["fortran"] == str(folder / "gfortran-9")
    assert "needs a Fortran compiler: %gcc@9.4.0" in site.fails(3, "spec", "a+fortran%gcc@12")
    assert "did you mean `gcc`" in site.fails(2, "spec", "a%gxc")
    site.configure(packages={"all": {"prefer": "%gcc@9"}})
    assert chosen("a") == ["9.4.0", "9.4.0", True]


def test_no_compiler_is_an_error_only_for_what_needs_one(site):
    only_programs(site)
    site.recipe("plain")
    site.recipe("a", languages=["c"])
    assert site.nodes("plain")["plain"]["compiler"] is None
    error = site.fails(3, "spec", "a")
    assert "needs a C compiler, and this host has none" in error and "dnf install gcc" in error


def test_a_declared_compiler_brings_its_environment(site):
    write_program(site.path / "gcc13/bin/gcc", "echo 13.2.0")
    site.configure(packages={"gcc": {"externals": [{
        "spec": "gcc@13.2.0", "prefix": "gcc13", "env": [{"set": "LICENCE", "value": "here"}],
    }]}})
    site.recipe("a", languages=["c"])
    env = site.json("build-env", "a")
    assert (env["CC"], env["LICENCE"]) == (f"{site.path}/gcc13/bin/gcc", "here")


def test_host_facts_steer_recipes_and_can_be_overridden(site):
    (site.repo / "repo.yaml").write_text(
        "host: {net: [{env: NET}, {run: [probe, -l], match: '^cxi', value: ofi}]}")
    site.recipe("a", variants={"cross": [
        {"default": False}, {"default": True, "when": "host.net=aries,ofi"},
    ]}, build=script("true", env=[{"set": "NET", "value": "${host.net}"}]))

    def seen():
        result = site.json("install", "--dry-run", "a")
        return result["plans"][0]["env"]["NET"], result["nodes"][0]["variants"]["cross"]

    assert seen() == ("none", False)
    write_program(site.path / "bin/probe", "echo cxi:")
    site.env["PATH"] += f":{site.path}/bin"
    assert seen() == ("ofi", True)
    site.env["NET"] = "aries"
    assert seen() == ("aries", True)
    site.configure(host={"net": "ib"})
    assert seen() == ("ib", False)


def test_a_build_runs_the_planned_copy_of_a_tool(site):
    write_program(site.path / "a/bin/first", "echo first 1")
    write_program(site.path / "a/bin/tool", "echo tool 1")
    write_program(site.path / "b/bin/tool", "echo tool 2")
    site.env["PATH"] += f":{site.path}/a/bin:{site.path}/b/bin"
    site.recipe("first", detect={"programs": ["first"], "version": {"run": "first", "match": "1"}})
    site.recipe("tool", detect=DETECT)
    site.recipe("a", depends=[{"spec": ["first", "tool@2"], "type": "build"}],
                build=script('tool > "$PREFIX/said"'))
    site.run("install", "a")
    assert (site.prefix("a") / "said").read_text() == "tool 2\n"


def test_a_folder_of_wrappers_hides_no_language(site):
    for name in ("ccache/gcc", "real/gcc", "real/gfortran"):
        write_program(site.path / name, "echo 12.1.0")
    site.env["PATH"] = f"{site.path}/ccache:{site.path}/real"
    site.recipe("a", languages=["c", "fortran"])
    compiler = site.nodes("a")["a"]["compiler"]
    assert compiler["c"].endswith("ccache/gcc") and compiler["fortran"].endswith("real/gfortran")
