name: infiniband-diags
summary: InfiniBand diagnostics (ibstat, ibnetdiscover, perfquery and others)
homepage: https://github.com/linux-rdma/infiniband-diags
license: GPL-2.0-only OR Linux-OpenIB
category: fabric management
languages: [{language: c, when: "@2"}]

versions:
  # The tools moved into rdma-core. This version has no source, and links to the ones there.
  - {version: rdma-core, source: none, preferred: true}
  - version: "2.0.0"
    url: "https://github.com/linux-rdma/infiniband-diags/archive/${version}.tar.gz"
    sha256: "8ad7bb1d7f2757dc792fc40b338a3b36ccd627ea659a76488474dabeb9d449db"

depends:
  - {spec: rdma-core, type: [build, link, run]}
  - when: "@2"
    group:
      - {spec: [opensm, glib]}
      - {spec: perl, type: [build, run]}
      - {spec: [autoconf, automake, libtool, pkgconf], type: build}

conflicts:
  - {spec: "^rdma-core~diags", when: "@rdma-core", message: this rdma-core has no diagnostics}

build:
  system: script
  env:
    - when: "@2"
      group:
        - {append: CPPFLAGS, value: "-I${deps.opensm.include}/infiniband", separator: " "}
        - {append: CFLAGS, value: -fcommon, separator: " "}
  steps:
    - {script: link-tools.sh, when: "@rdma-core"}
    - when: "@2"
      group:
        - {mkdir: config}
        - {run: [autoreconf, -fi, -I, config]}
        - run: [./configure, "--prefix=${prefix}", --disable-static, "--with-perl-installdir=${prefix}/lib/perl5"]
        - {run: [make]}
        - {run: [make, install]}
  after_install:
    - when: "@2"
      group:
        - {remove: "lib/*.la"}
        - {copy: COPYING, to: "share/doc/infiniband-diags-${version}/"}

checks:
  - {file: sbin/ibnetdiscover}
  - {run: ["${prefix}/sbin/ibstat", -V], expect: "BUILD VERSION: "}
  - {file: "share/doc/infiniband-diags-${version}/COPYING", when: "@2"}

test_files: [subnet.sh, subnet.net]
tests:
  - name: ibnetdiscover sees the far side of a simulated subnet
    with: [ibsim, opensm]
    run: sh subnet.sh ibnetdiscover
    expect: '# "second" lid [1-9]'
    timeout: 60
  - {name: the port is active, with: [ibsim, opensm], run: sh subnet.sh ibstat, expect: "State: Active", timeout: 60}

env:
  run: [{prepend: PERL5LIB, value: "${prefix}/lib/perl5", when: "@2"}]
