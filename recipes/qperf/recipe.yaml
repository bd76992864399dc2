name: qperf
summary: Latency and bandwidth between two nodes, over TCP and RDMA
homepage: https://github.com/linux-rdma/qperf
license: GPL-2.0-only OR Linux-OpenIB
category: benchmark
languages: [c]
url: "https://github.com/linux-rdma/qperf/archive/v${version}.tar.gz"

versions:
  - {version: "0.4.11", sha256: "b0ef2ffe050607566d06102b4ef6268aad08fdc52898620d429096e7b0767e75"}

depends:
  - rdma-core
  - {spec: [autoconf, automake, perl], type: build}

build:
  system: autotools
  bootstrap: true
  bootstrap_steps: [{run: [./autogen.sh]}]

# configure leaves RDMA out in silence.
checks:
  - {run: [qperf, --version], expect: "qperf ${version}"}
  - {run: [qperf, --help, tests], expect: rc_rdma_write_bw}

test_files: [two-nodes.sh]
tests:
  - name: TCP on loopback
    run: port=$((20000 + $$ % 10000)); qperf -lp $port & qperf -lp $port -t 1 127.0.0.1 tcp_lat quit
    expect: "latency += +[0-9.]+ [mun]s"
    timeout: 60
  - name: messages between two nodes
    nodes: 2
    packets: 20
    run: sh messages.sh
    expect: "^rc_bw:"
    measure: {latency_us: "^latency: ([0-9.]+) us", bandwidth_mb_s: "^bandwidth: ([0-9.]+) MB/s"}
