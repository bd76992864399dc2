name: rdma-core
summary: User-space RDMA libraries, hardware providers and InfiniBand diagnostics
homepage: https://github.com/linux-rdma/rdma-core
license: GPL-2.0-only OR Linux-OpenIB
found_as: [ibverbs, rdmacm, ibumad, ibmad]
category: runtime library
languages: [c]
url: "https://github.com/linux-rdma/rdma-core/releases/download/v${version}/rdma-core-${version}.tar.gz"
git: https://github.com/linux-rdma/rdma-core.git

versions:
  - version: "65.0"
    commit: "58e40801bfed5a8befc0881594820fa0a0baa4a1"
    alternates:
      - sha256: "f6ba3d8b2c4aa334c5c883c1ad0772de339011123cff4fb1db32ae7a443fb7ca"  # Debian's export
  - {version: "60.1", sha256: "3c83b75d952e96461338ed6320360580660ff897c62c773bc52c36c481ed8304"}
  - {version: "59.1", sha256: "4491a89a721f016fac54bbfdead68cef60f1f18f5711a6844a9e2c804cd4cad6"}
  - {version: "59.0", sha256: "e2c169b13b318cdc3b5ff957cd8b6dcc8bdf96dd9c5d42324129c163bb057ce5"}
  - {version: "58.1", sha256: "b3be2cfa89fa0a0f0af8bf25efb9ba53fc0823f05a8d4262434a93823e6a8d91"}
  - {version: "58.0", sha256: "88d67897b793f42d2004eec2629ab8464e425e058f22afabd29faac0a2f54ce4"}
  - {version: "57.1", sha256: "34ae4e915c8869f42e12896fbf033f9e8d3e7eaa30436c0d011b34ca919f2fbd"}
  - {version: "57.0", sha256: "5f94c463c931e4a9273f366ca7cb446b54d8bd4732288ade04679886be06862d"}
  - {version: "56.1", sha256: "63ce7f2baa7242c2dbc76375dac957c420187dd27f8c5e148efc07971ee522a8"}

# A build has both. Distributions split them off, so the host's copy may lack either.
variants:
  mad: {default: true, description: Has the headers of the management libraries}
  diags: {default: true, description: Has the InfiniBand diagnostics}

depends:
  - libnl
  - {spec: [cmake, pkgconf, python], type: build}

# The host's copy matches its kernel and knows its vendor's providers, so it comes first.
detect:
  prefixes: [/usr]
  files: [include/infiniband/verbs.h, include/rdma/rdma_cma.h, lib/libibverbs.so, lib/librdmacm.so]
  version: {name: lib/libibverbs.so, match: '\.so\.[0-9]+\.[0-9]+\.([0-9]+\.[0-9]+)'}
  libraries: ["libib*.so", "libmlx[45].so", libefa.so, libmana.so, libhns.so]
  run_time_files: ["lib/libibverbs/*", "etc/libibverbs.d/*", "/etc/libibverbs.d/*"]
  variants:
    - {spec: "+mad", file: include/infiniband/mad.h}
    - {spec: "+diags", file: sbin/ibnetdiscover}
system_packages: {debian: libibverbs-dev librdmacm-dev, rhel: rdma-core-devel}

build:
  system: cmake
  args:
    - -DNO_MAN_PAGES=1
    - -DNO_PYVERBS=1
    # Where the system's ibacm listens. Under a long prefix, its socket's path would not compile.
    - -DCMAKE_INSTALL_RUNDIR=/run
    # Later releases would install a file under /usr.
    - {arg: "-DSYSUSERS_DIR=${prefix}/lib/sysusers.d", when: "@57:"}
    # CMake would use these if the host had them.
    - -DCMAKE_DISABLE_FIND_PACKAGE_Systemd=ON
    - -DCMAKE_DISABLE_FIND_PACKAGE_UDev=ON

audit:
  opens_by_path: true  # its providers, from lib/libibverbs

checks:
  - {file: include/infiniband/verbs.h}
  - {file: "lib/libibverbs.so.1*"}
  - {file: "lib/librdmacm.so.1*"}
  - {file: "lib/libibverbs/libmlx5-rdmav*.so"}
  - {file: include/infiniband/mad.h, when: "+mad"}
  - {run: [ibstat, -V], expect: "BUILD VERSION: ${version}", when: "+diags"}
