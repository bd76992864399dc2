"""doctor, on sample sysfs trees, and external find."""

import json
import resource
import subprocess

import pytest

from support import LIBRARY, TOP, USER, script, write_program

PORT = "class/infiniband/mlx5_0/ports/"
COMPUTE_NODE = {
    "class/infiniband/mlx5_0/hca_type": "MT4123",
    "class/infiniband/mlx5_0/fw_ver": "20.39.1002",
    "class/infiniband/mlx5_0/device/driver": "-> ../drivers/mlx5_core",
    PORT + "1/state": "4: ACTIVE",
    PORT + "1/phys_state": "5: LinkUp",
    PORT + "1/rate": "200 Gb/sec (4X HDR)",
    PORT + "1/link_layer": "InfiniBand",
    PORT + "2/state": "2: INIT",
    "class/infiniband_verbs/uverbs0/ibdev": "mlx5_0",
    "bus/pci/devices/0000:17:00.0/class": "0x030200",
    "bus/pci/devices/0000:17:00.0/vendor": "0x10de",
    "bus/pci/devices/0000:17:00.0/driver": "-> ../../drivers/nvidia",
    "bus/pci/devices/0000:03:00.0/class": "0x030000",
    "bus/pci/devices/0000:03:00.0/vendor": "0x1a03",
    "module/nvidia/version": "550",
}
NO_DRIVER = {
    "bus/pci/devices/0000:5e:00.0/class": "0x020700",
    "bus/pci/devices/0000:5e:00.0/vendor": "0x15b3",
}


def sysfs(site, name, files):
    (site.path / name).mkdir()
    for relative, text in files.items():
        path = site.path / name / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(text[3:]) if text.startswith("-> ") else path.write_text(text + "\n")
    return ["doctor", "--sysfs", site.path / name]


@pytest.fixture
def net(site):
    site.recipe("kit", versions=[])
    site.recipe(
        "net", variants={"verbs": {"default": False}, "cuda": {"default": False}},
        depends=[{"spec": "kit", "when": "+cuda"}],
        hardware=[{"device": "InfiniBand", "sysfs": "class/infiniband/*", "spec": "+verbs"},
                  {"device": "NVIDIA GPU", "sysfs": "module/nvidia", "spec": "+cuda"}],
    )
    return site


def test_it_reads_the_fabric_and_suggests_what_fits_and_resolves(net):
    doctor = sysfs(net, "sys", COMPUTE_NODE)
    report = net.json(*doctor)
    assert report["adapters"][0]["driver"] == "mlx5_core"
    assert [port["state"] for port in report["adapters"][0]["ports"]] == ["ACTIVE", "INIT"]
    assert report["gpus"] == [{"vendor": "NVIDIA", "address": "0000:17:00.0", "driver": "nvidia"}]
    assert report["suggested"] == ["net+verbs"]
    advice = "\n".join(report["advice"])
    assert "port 2 has a link, but no subnet manager" in advice and "ib_uverbs" not in advice
    assert "NVIDIA GPU is here, but `net+verbs+cuda` does not resolve" in advice
    net.recipe("kit")
    text = net.run(*doctor, preexec_fn=lambda: resource.setrlimit(
        resource.RLIMIT_MEMLOCK, (65536, 65536))).stdout
    assert "port 1: ACTIVE (LinkUp), InfiniBand, 200 Gb/sec (4X HDR)" in text
    assert "hpcpkg install net+verbs+cuda" in text and "limited to 64 KiB" in text


def test_what_does_not_resolve_is_not_suggested(net):
    net.configure(packages={"net": {"buildable": False}})
    report = net.json(*sysfs(net, "sys", COMPUTE_NODE))
    assert report["suggested"] == []
    assert [each for each in report["advice"] if "resolve" in each] == [
        "`net` does not resolve; `hpcpkg spec` tells why"]


def test_built_in_is_kept_apart_from_present(net):
    net.run("install", "net+verbs")

    def support(name, files):
        installs = net.json(*sysfs(net, name, files))["installs"]
        return [(each["device"], each["built_in"], each["device_present"]) for each in installs]

    assert support("login", {}) == [("InfiniBand", True, False)]
    assert support("node", COMPUTE_NODE) == [
        ("InfiniBand", True, True), ("NVIDIA GPU", False, True)]


def test_it_says_what_keeps_an_adapter_from_working(net):
    assert "0000:5e:00.0 has no driver" in net.run(*sysfs(net, "a", NO_DRIVER)).stdout
    files = {path: text for path, text in COMPUTE_NODE.items() if "uverbs" not in path}
    assert "load the kernel module ib_uverbs" in net.run(*sysfs(net, "b", files)).stdout


def test_it_knows_soft_roce(net):
    doctor = sysfs(net, "sys", {"class/infiniband/rxe0/parent": "eth0"})
    report = net.run(*doctor).stdout
    assert "rxe0: Soft-RoCE, in software over eth0" in report
    assert "checking-the-fabric.md" in report
    assert net.json(*doctor)["adapters"][0]["emulated_over"] == "eth0"


@pytest.fixture
def linked(site):
    """`hello` links an MPI, which needs a library that reads the variables of UCX."""
    ucx = (TOP / "recipes/ucx/recipe.yaml").read_text()
    site.write("net", "name: net\nversions: ['2', '1']\nvariants: {verbs: {default: true}}\n"
               "build: {system: script, steps: [{run: touch $PREFIX/file}]}\n"
               + ucx[ucx.index("\nfabric:"):ucx.index("\nhardware:")])
    site.recipe(
        "one", provides=["mpi"], depends=["net"], languages=["c"],
        build=script('mkdir "$PREFIX/lib" "$PREFIX/bin"', LIBRARY.format("libf.so", "$PREFIX/lib")),
        fabric={"settings": {"variable": "MCA_pml", "key": "pml", "files": "~/mca", "ways": "ucx"}})
    site.run("install", "one", "^net@1")
    lib = site.prefix("one") / "lib"
    subprocess.run(USER.format("hello", f"-L{lib} -lf -Wl,--enable-new-dtags,-rpath,{lib}"),
                   shell=True, check=True, cwd=site.path, env={**site.env, "CC": "cc"})
    sysfs(site, "sys", {**COMPUTE_NODE, PORT + "2/state": "1: DOWN"})
    return site


def advice(site, sys="sys", **env):
    result = subprocess.run(site.argv("doctor", "--json", "--sysfs", sys, "./hello"), check=True,
                            env={**site.env, **env}, cwd=site.path, capture_output=True)
    return [each for each in json.loads(result.stdout)["advice"] if "locked memory" not in each]


def test_it_names_the_settings_that_keep_a_program_off_the_fabric(linked):
    for name, value in [("UCX_TLS", "tcp"), ("UCX_TLS", "sm,self,ud:aux"), ("UCX_TLS", "^ib"),
                        ("UCX_TLS", "^rc,ud,dc"), ("UCX_NET_DEVICES", "eth0"),
                        ("UCX_NET_DEVICES", "mlx5_0:2"), ("UCX_NET_DEVICES", "^mlx5_0:1")]:
        assert advice(linked, **{name: value}) == [f"{name}={value} keeps net off the fabric"]
    for value in ("", "all", "rc_x,sm", "^tcp", "^rc"):
        assert advice(linked, UCX_TLS=value, UCX_NET_DEVICES="eth0,mlx5_0:1") == []
    (linked.path / "mca").write_text("pml = ucx\r\npml = ob1  # for now\r\n# pml = ucx\r\n")
    assert advice(linked) == [f"pml=ob1 in {linked.path}/mca keeps one off the fabric"]
    assert advice(linked, MCA_pml="^ob1") == []


def test_it_names_a_slow_link_and_a_node_with_none(linked):
    slow = {**COMPUTE_NODE, PORT + "1/rate": "50 Gb/sec (1X HDR)", PORT + "2/state": "1: DOWN"}
    for name, files, wanted in [
        ("slow", slow, "mlx5_0 port 1 runs at 50 Gb/sec (1X HDR)"),
        ("down", {**slow, PORT + "1/state": "1: DOWN"}, "no port is active"),
        ("login", {}, "no RDMA adapter"),
        ("roce", {**slow, PORT + "1/link_layer": "Ethernet"}, None),
    ]:
        sysfs(linked, name, files)
        found = advice(linked, name, UCX_NET_DEVICES="mlx5_0:1")
        assert [wanted in each for each in found] == ([True] if wanted else [])


def test_it_names_what_a_program_links_and_what_became_of_that(linked):
    old = linked.json("find", "one")["roots"][0]
    linked.run("upgrade", "-y", "net")
    new = linked.json("module", "name", "one")["hash"]
    installs = linked.json("doctor", linked.path / "hello")["installs"]
    assert [(each["name"], each["linked"]) for each in installs] == [("one", True), ("net", False)]
    assert (installs[0]["hash"], installs[0]["replaced_by"]) == (old, new)
    assert "net@1/" in linked.run("doctor", linked.path / "hello").stdout
    assert f"PATH has the programs of one@1.0/{new[:7]}" in "".join(
        advice(linked, PATH=f"{linked.prefix('one')}/bin"))
    linked.run("install", "one", "^net~verbs")
    other = linked.prefix("one", "^net~verbs") / "lib"
    diverted, unfit = advice(linked, LD_LIBRARY_PATH=other)
    assert f"gives it {other}/libf.so" in diverted and "built without `+verbs`" in unfit
    linked.run("gc", "-y", "--replaced")
    assert advice(linked) == ["it cannot start, since libf.so is not found"]
    assert "there is no program" in linked.fails(2, "doctor", "nothing")
    assert "for a script" in linked.fails(2, "doctor", linked.path / "config.yaml")


def test_it_reports_tools_services_and_the_store(site):
    write_program(site.path / "bin/sbatch", "")
    site.env.update(PATH=f"{site.path}/bin:/usr/bin", LMOD_CMD="lmod", LMOD_VERSION="8.7")
    site.configure(repos=["builtin"])
    report = site.json("--offline", *sysfs(site, "sys", {}))
    assert (report["scheduler"], report["modules"]) == ("Slurm", "Lmod 8.7")
    assert report["compilers"][0]["name"] == "gcc" and report["store"]["writable"]
    assert next(tool for tool in report["tools"] if tool["name"] == "cmake")["version"]
    assert not site.root.exists()


def test_external_find_lists_versions_and_variants(site):
    write_program(site.path / "opt/bin/tool", "echo tool 2.5 with gpu")
    site.env["PATH"] = f"{site.path}/opt/bin"
    site.recipe("tool", variants={"gpu": {"default": False}}, detect={
        "programs": ["tool"], "version": {"run": ["tool"], "match": "[0-9.]+"},
        "variants": [{"spec": "+gpu", "run": ["tool"], "match": "with gpu"}],
    })
    assert site.run("external", "find").stdout.split() == [
        "tool@2.5+gpu", f"{site.path}/opt/bin/tool"]
    assert site.json("external", "find", "tool")["nodes"][0]["prefix"] == f"{site.path}/opt"
    assert "gcc was not found; get it with" in site.run("external", "find", "gcc").stderr
