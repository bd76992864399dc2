name: libfabric
summary: The OpenFabrics interfaces (OFI) to fast networks
homepage: https://ofiwg.github.io/libfabric/
license: BSD-2-Clause OR GPL-2.0-only
category: runtime library
languages: [c]
url: "https://github.com/ofiwg/libfabric/releases/download/v${version}/libfabric-${version}.tar.bz2"

versions:
  - {version: "2.5.1", sha256: "ac34788a52b3e4a3a1ef712ec29bc4261c63dfbd9e5e4d6e202a0c3687be368d"}
  - {version: "2.5.0", sha256: "276019edca708dc0569cf3064a412e395ba7b1883299781caed120594f850995"}
  - {version: "2.4.0", sha256: "13f508e1d770c44f872c4117d9bcbfc102dc9d7532d3292455e0e0e5ef7b3bba"}
  - {version: "2.3.1", sha256: "2e939f17ce4d30a999d0445f741d3055b19dfd894eff70450e23470fe774f35a"}
  - {version: "2.3.0", sha256: "1d18fce868f8fef68b42fccd1f5df2555369739e8cb7c148532a0529a308eb09"}
  - {version: "2.2.0", sha256: "ff6d05240b4a9753bb3d1eaf962f5a06205038df5142374a6ef40f931bb55ecc"}
  - version: "2.1.0"
    preferred: true
    sha256: "97df312779e2d937246d2f46385b700e0958ed796d6fed7aae77e2d18923e19f"
    alternates:
      # Debian's export of the git tree.
      - sha256: "1a66369772d5bb151737214af1c478993e969cf298e8f9ed369e7a2ab8d8c6df"
        bootstrap: true
        depends: [{spec: [autoconf, automake, libtool], type: build}]
  - {version: "2.0.0", sha256: "1a8e40f1f331d6ee2e9ace518c0088a78c8a838968f8601c2b77fd012a7bf0f5"}

variants:
  fabrics:
    values: [verbs, rxm, rxd, shm, tcp, udp, sockets]
    multi: true
    default: [verbs, rxm, shm, tcp, udp]
    description: The providers to build
  cuda: {default: false, description: Buffers in NVIDIA GPU memory}

depends:
  - {spec: pkgconf, type: build}
  - {spec: rdma-core, when: "fabrics=verbs"}
  - {spec: "cuda+nvml", when: "+cuda"}

fabric:
  needs: fabrics=verbs
  settings:
    - {variable: FI_PROVIDER, ways: ["verbs verbs;*"]}

# Only a Cray's own copy has the provider for its Slingshot network.
detect:
  prefixes: ["/opt/cray/libfabric/*"]
  files: [include/rdma/fabric.h, lib/libfabric.so]
  version: {file: lib/pkgconfig/libfabric.pc, match: '^Version: ([0-9.]+[0-9])'}

build:
  system: autotools
  shortcuts: {posix_shell: true, fast_libtool: true}
  args:
    - --disable-static
    - --disable-dependency-tracking
    - {enable: verbs, if: "fabrics=verbs"}
    - {enable: rxm, if: "fabrics=rxm"}
    - {enable: rxd, if: "fabrics=rxd"}
    - {enable: shm, if: "fabrics=shm"}
    - {enable: tcp, if: "fabrics=tcp"}
    - {enable: udp, if: "fabrics=udp"}
    - {enable: sockets, if: "fabrics=sockets"}
    - {with: cuda, value: "${deps.cuda.prefix}"}
    - {arg: --enable-cuda-dlopen, when: "+cuda"}  # so that it also starts on a node with no driver
    # configure would turn these on if the host had what they need.
    - group: [--disable-cxi, --disable-efa, --disable-lnx, --disable-lpp, --disable-mrail, --disable-opx]
    - group: [--disable-psm2, --disable-psm3, --disable-sm2, --disable-ucx, --disable-usnic, --disable-xpmem]
    - group: [--without-gdrcopy, --without-neuron, --without-rocr, --without-synapseai]
    - group: [--without-lttng, --without-uring, --without-ze, --disable-kdreg2]
  after_install:
    - {remove: "lib/**/*.la"}

# `fi_info -e` lists the settings of each provider that is built in, with or without its hardware.
checks:
  - {run: [fi_info, --version], expect: "libfabric: ${version}"}
  - {run: [fi_info, -e], expect: FI_VERBS_, when: "fabrics=verbs"}
  - {run: [fi_info, -l], expect: "^ofi_rxm:", when: "fabrics=rxm"}
  - {run: [fi_info, -l], expect: "^ofi_rxd:", when: "fabrics=rxd"}
  - {run: [fi_info, -l], expect: "^shm:", when: "fabrics=shm"}
  - {run: [fi_info, -l], expect: "^tcp:", when: "fabrics=tcp"}
  - {run: [fi_info, -l], expect: "^udp:", when: "fabrics=udp"}
  - {run: [fi_info, -l], expect: "^sockets:", when: "fabrics=sockets"}
  - {file: lib/libfabric.so, expect: cudaIpcGetMemHandle, when: "+cuda"}

test_files: [two-nodes.sh]
tests:
  - {name: offers shared memory, run: fi_info -p shm, expect: "^provider: shm$", when: "fabrics=shm"}
  - name: messages between two nodes
    when: "fabrics=verbs"
    nodes: 2
    packets: 100
    run: sh pingpong.sh
    expect: "^transport: verbs "
    inherit: ["FI_*"]
    measure: {latency_us: "^latency: ([0-9.]+) us", bandwidth_mb_s: "^bandwidth: ([0-9.]+) MB/s"}
