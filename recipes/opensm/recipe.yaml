name: opensm
summary: InfiniBand subnet manager
homepage: https://github.com/linux-rdma/opensm
license: GPL-2.0-only OR Linux-OpenIB
category: fabric management
languages: [c]
url: "https://github.com/linux-rdma/opensm/releases/download/${version}/opensm-${version}.tar.gz"

versions:
  - version: "3.3.23"
    git: https://github.com/linux-rdma/opensm.git
    commit: "d35a20f3be113e03316ca6c3afb7d19975772d8d"
    bootstrap: true
    alternates:
      # Debian's export of the git tree.
      - {sha256: "50773bfe7b66d3c70f4e572381904029023d3291f09ec4a9108219abd7430d3c", bootstrap: true}
  - {version: "3.3.22", sha256: "1e0dc56a5cf5f8e5cd68bd534591405a5f5f1975ace40509f61a43cc2fe74ca7"}

depends:
  - rdma-core
  - {spec: [autoconf, automake, libtool, bison, flex], type: build}

conflicts:
  - {spec: "^rdma-core~mad", message: this rdma-core has no headers of the management libraries}

build:
  system: autotools
  # autogen.sh wants a `libtool` program, which most hosts lack and the build does not use.
  bootstrap_steps: [{run: [autoreconf, -fi, -I, config]}]
  args:
    - --disable-static
    - --disable-console-loopback  # configure would turn it on if the host had libwrap
  after_install:
    - {remove: "lib/*.la"}
    - {copy: "doc/*", to: "share/doc/opensm-${version}/"}

checks:
  - {run: [opensm, --version], expect: "OpenSM ${version}"}
  - {file: include/infiniband/opensm/osm_config.h}
  - {file: "share/doc/opensm-${version}/partition-config.txt"}
  - {no_file: "lib/*.a"}

test_files: [subnet.sh, subnet.net]
tests:
  - name: brings a simulated subnet up
    with: [ibsim]
    run: sh subnet.sh grep "SUBNET UP" opensm.log
    expect: SUBNET UP
    timeout: 60
