name: perftest
summary: Latency and bandwidth of InfiniBand and RoCE verbs, as ib_write_bw and the like
homepage: https://github.com/linux-rdma/perftest
license: GPL-2.0-only OR Linux-OpenIB
category: benchmark
languages: [c, cxx]

versions:
  - version: "25.01.0-0.80"
    sha256: "54e86b131f0b06862b8b9cd692739737295463cfef467bdda5f5aa3dae8c5b05"
    url: "https://github.com/linux-rdma/perftest/releases/download/${version}/perftest-${version}.g6730e97.tar.gz"

depends:
  - "rdma-core+mad"
  - pciutils
  - {spec: [autoconf, automake, libtool], type: build}

build:
  system: autotools
  bootstrap: true
  args: [--disable-dependency-tracking]

# It prints the version of its protocol, and then fails.
checks:
  - {run: ib_write_bw --version || true, expect: "^Version: [0-9]"}
  - {run: ib_write_bw --help || true, expect: "RC/XRC/UC/DC"}
  - {file: bin/ib_write_bw, expect: libmlx5.so}
  - group: [{file: bin/ib_send_lat}, {file: bin/ib_read_bw}, {file: bin/ib_atomic_lat}, {file: bin/raw_ethernet_bw}]

test_files: [two-nodes.sh]
tests:
  - name: RDMA writes between two nodes
    nodes: 2
    packets: 100
    run: sh writes.sh
    expect: "^transport: RC "
    measure: {latency_us: "^latency: ([0-9.]+) us", bandwidth_mb_s: "^bandwidth: ([0-9.]+) MB/s"}
