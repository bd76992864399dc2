name: hwloc
summary: Describes a machine's cores, caches and memory, and binds processes to them
homepage: https://www.open-mpi.org/projects/hwloc/
license: BSD-3-Clause
cpe: "cpe:2.3:a:open-mpi:hwloc"
category: runtime library
languages: [c]
url: "https://download.open-mpi.org/release/hwloc/v${version.major_minor}/hwloc-${version}.tar.gz"

versions:
  - {version: "2.13.0", sha256: "1514a5253f0a5c23bc006d3bdd30a6f6125c9a8dc9b5fa4984913d1fff45315d"}
  - {version: "2.12.2", sha256: "ff7d309fdff7ceddfe15c1e79eaff25f3126a134f29f44d4e85571f187a6bab8"}
  - version: "2.12.0"
    preferred: true
    sha256: "06a0a2bdc0a5714e839164683846a0e936a896213758e9d37e49e232b89c58d4"
    url: "https://download.open-mpi.org/release/hwloc/v2.12/hwloc-2.12.0.tar.bz2"
  - {version: "2.11.1", sha256: "9f320925cfd0daeaf3a3d724c93e127ecac63750c623654dca0298504aac4c2c"}
  - {version: "2.10.0", sha256: "c7fd8a1404a9719c76aadc642864b9f77aed1dc1fc8882d6af861a9260ba240d"}
  - {version: "2.9.3", sha256: "5985db3a30bbe51234c2cd26ebe4ae9b4c3352ab788b1a464c40c0483bf4de59"}
  - {version: "2.9.2", sha256: "ffb554d5735e0e0a19d1fd4b2b86e771d3b58b2d97f257eedacae67ade5054b3"}
  - {version: "2.9.1", sha256: "a440e2299f7451dc10a57ddbfa3f116c2a6c4be1bb97c663edd3b9c7b3b3b4cf"}
  - version: "2.9.0"
    sha256: "9d7d3450e0a5fea4cb80ca07dc8db939abb7ab62e2a7bb27f9376447658738ec"
    alternates:
      - sha256: "b3fb1a43a14d8fbcd8e976de5ede2ea7ce1d768ed173adb33c7ceaaf098dc970"  # Debian's repack

advisories:
  - id: CVE-2022-47022
    when: "@2.1.0:2.9.2"
    summary: A flaw in the handling of glibc CPU sets can crash a program
    url: https://www.cve.org/CVERecord?id=CVE-2022-47022

variants:
  cuda: {default: false, description: Shows NVIDIA GPUs as CUDA numbers them}

depends:
  - {spec: pkgconf, type: build}
  - {spec: cuda, when: "+cuda"}

build:
  system: autotools
  shortcuts: {posix_shell: true, fast_libtool: true}
  before_configure:
    # No flag keeps lstopo from linking the host's terminal library.
    - {edit: configure, match: "for curses in ncurses curses", replace: for curses in none, optional: true}
    # --disable-pci would drop Linux's own discovery of adapters along with libpciaccess.
    - {edit: configure, match: hwloc_pciaccess_happy=yes, replace: hwloc_pciaccess_happy=no}
  args:
    - --disable-static
    - {enable: cuda}
    - {arg: "--with-cuda=${deps.cuda.prefix}", when: "+cuda"}
    # configure would turn these on if the host had them.
    - --disable-cairo
    - --disable-gl
    - --disable-levelzero
    - --disable-libudev
    - --disable-libxml2
    - --disable-nvml
    - --disable-opencl
    - --disable-rsmi
  after_install:
    - {remove: "lib/**/*.la"}

audit:
  opens_by_path: true  # its plugins

checks:
  - {file: "lib/libhwloc.so.*"}
  - {file: lib/libhwloc.so, expect: /sys/bus/pci/slots}
  - {run: [hwloc-info, --version], expect: "hwloc-info ${version}"}
  - {file: lib/libhwloc.so, expect: cudaGetDeviceCount, when: "+cuda"}

test_files: [gpu.sh]
tests:
  - {name: finds the GPU, when: "+cuda", run: . ./gpu.sh; lstopo-no-graphics, expect: '"cuda0"', skip: "^skipped: (.*)"}
  - {name: counts the cores, run: hwloc-calc -N core all, expect: "^[1-9][0-9]*$"}
