name: netpipe
summary: Latency and bandwidth of TCP and MPI over a range of message sizes (NetPIPE)
homepage: https://netpipe.cs.ksu.edu
license: GPL-1.0-or-later
category: benchmark
languages: [c]
url: "http://bitspjoule.org/netpipe/code/NetPIPE-${version}.tar.gz"

versions:
  - {version: "3.7.2", sha256: "13dac884ff52951636f651c421f5ff4a853218a95aa28a4a852402ee385a2ab8"}

variants:
  mpi: {default: true, description: NPmpi beside NPtcp}

depends:
  - {spec: mpi, type: [build, link, run], when: "+mpi"}

build:
  system: make
  args: [tcp, memcpy, {arg: mpi, when: "+mpi"}, "CFLAGS=-O2 -std=gnu89 $(LDFLAGS)"]
  install_steps:
    - {copy: "NP*", to: "${prefix}/bin/"}
    - {copy: dox/netpipe.1, to: "${prefix}/share/man/man1/"}

checks:
  - {file: bin/NPtcp}
  - {file: bin/NPmpi, expect: MPI_Send, when: "+mpi"}

test_files: [ranks.sh]
tests:
  - {name: copies memory, run: NPmemcpy -n 10 -l 64 -u 64 -p 0, expect: " 64 bytes .* Mbps", timeout: 60}
  - name: messages arrive whole over MPI
    when: "+mpi"
    run: sh ranks.sh 2 NPmpi -i -n 3 -u 65536
    expect: "49153 bytes .*Integrity check passed"
    timeout: 120
