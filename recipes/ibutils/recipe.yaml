name: ibutils
summary: Checks the topology and routing of an InfiniBand fabric (ibdiagnet, ibdmchk)
homepage: https://www.openfabrics.org/downloads/ibutils/
license: GPL-2.0-only OR Linux-OpenIB
category: fabric management
languages: [c, cxx]
url: "https://www.openfabrics.org/downloads/ibutils/ibutils-${version}.tar.gz"

versions:
  - {version: "1.5.7-0.2.gbd7e502", sha256: "67a3b417c8d0820400045dd7143674824086c6793a40ded333be50e498d9a703"}

depends:
  - opensm
  - rdma-core
  - "tcl@8"
  - {spec: ["tk@8", graphviz, perl, infiniband-diags], type: [build, run]}
  - {spec: swig, type: build}

build:
  system: autotools
  parallel: false  # ibis is linked with an archive that make does not know it needs
  env: [{append: CFLAGS, value: -fcommon, separator: " "}]  # a header defines IbisObj
  before_configure:
    - {edit: "ib*/configure", match: '/tmp/tcl\.conf', replace: '$TMPDIR/tcl.conf'}
    # Keep Tcl's folder, which is usually /usr/lib, and the build folder out of the RPATH.
    - {edit: ibdm/ibdm/Makefile.in, match: '-Wl,-rpath -Wl,\$\(TCL_PREFIX\)/lib', replace: ""}
    - {edit: ibdm/ibdm/Makefile.in, match: "^(ibdmsh_LDADD =) -libdmcom", replace: '\1 libibdmcom.la'}
    - {edit: ibdm/ibdm/Makefile.in, match: "^(ibdmsh_LDFLAGS =) -static", replace: '\1'}
    # These return nothing although declared to, which crashes once optimised.
    - edit: "ibdm/ibdm/*.cpp"
      match: "int\n(CrdLoopCleanup|cleanUpNodeMarkings|cleanupFdbForwardPortLidTables|TopoMatchSpecNodesByAdjacentNode)"
      replace: "void\n\\1"
    # GCC would copy this path in pieces, and the install could then be neither restored nor relinked.
    - edit: ibdm/ibdm/SysDef.cpp
      match: 'dirs\.push_back\(string\((IBDM_IBNL_DIR "/ibnl")\)\);'
      replace: 'const char *volatile whole = \1; dirs.push_back(string(whole));'
  args:
    - --disable-static
    - "--with-osm=${deps.opensm.prefix}"
    - "--with-tclsh=${deps.tcl.bin}/tclsh"
    - "--with-tk-lib=${deps.tk.lib}"
    - "--with-graphviz-lib=${deps.graphviz.lib}"
    # Without these, the scripts search a relative folder named `none`.
    - "--with-ibis=${prefix}/bin"
    - "--with-ibdm-lib=${prefix}/lib"
  after_install:
    - {remove: "lib/**/*.la"}

checks:
  - {file: bin/ibdmchk}
  - {run: 'readelf -d "$PREFIX/bin/ibdmsh"', expect: NEEDED, reject: '/\.libs'}
  - {file: "bin/ibdiag*", reject: none}
  - {run: "echo 'puts [info commands ibis_init]' | ibis", expect: ibis_init}

test_files: [subnet.sh, subnet.net]
tests:
  - name: ibdmchk checks a simulated subnet
    with: [ibsim]
    run: sh subnet.sh ibdmchk -s opensm-subnet.lst -f opensm.fdbs -m opensm.mcfdbs
    expect: "Scanned:2 CA to CA paths"
    reject: "^-E-"
    timeout: 60
