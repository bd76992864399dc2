name: pmix
summary: Interface between parallel programs and their launcher (OpenPMIx)
homepage: https://openpmix.github.io
license: BSD-3-Clause-Open-MPI
cpe: "cpe:2.3:a:openpmix:openpmix"
category: runtime library
languages: [c]
url: "https://github.com/openpmix/openpmix/releases/download/v${version}/pmix-${version}.tar.bz2"

versions:
  - {version: "6.1.0", sha256: "bb9021c8e100a376f5070ecca727f83a29b5f652dfe381793b88daa79a3b98a2"}
  - {version: "6.0.0", sha256: "bfe969966d0ce82e032739cac286239bd5ad74a831d7adae013284919f125318"}
  - {version: "5.0.10", sha256: "78663f6b932589d68e24feaf7f8a948d60be68d91965f3effbacb4cd88cf9a95"}
  - {version: "5.0.9", sha256: "38d0667636e35a092e61f97be2dd84481f4cf566bfca11bb73c6b3d5da993b7a"}
  - {version: "5.0.8", sha256: "bf5f0a341d0ec7f465627a7570f4dcda3b931bc859256428a35f6c72f13462d0"}
  - version: "5.0.7"
    sha256: "b9e6ad482fcdcb58c9b9553ae56956b6d7df875d5605b6ecb96adaff16b2b07a"
    preferred: true
    alternates:
      # Debian's export of the git tree. It lacks a submodule, which Debian's Open MPI 5.0.7 has.
      - sha256: "4316344abd106d56a4c04d9291fb305c609f31965af0f3b1bc6b784b114e8ba1"
        bootstrap: true
        depends: &autotools [{spec: [autoconf, automake, libtool, flex], type: build}]
        resources: [{sha256: "97f10c04e9b9a1771db3fd005009e4c07afa3ce739f940e41eb0fc7397cb9473", into: openmpi}]
        prepare: [{copy: "openmpi/3rd-party/openpmix/config/oac/*", to: config/oac/}, {remove: openmpi}]
  - {version: "5.0.6", sha256: "ea51baa0fdee688d54bc9f2c11937671381f00de966233eec6fd88807fb46f83"}
  - {version: "5.0.5", sha256: "a12e148c8ec4b032593a2c465a762e93c43ad715f3ceb9fbc038525613b0c70d"}
  - version: "4.2.2"
    sha256: "935b2f492e4bc409017f1425a83366aa72a7039605ea187c9fac7bb1371cd73c"
    alternates:
      # Debian's export of the git tree, which lacks one include.
      - sha256: "4a534a8f87220c6f0d1b4b3195820f585ffaf3ceb8e21e40460d58439b81d47b"
        bootstrap: true
        depends: *autotools
        prepare:
          - edit: src/mca/base/pmix_mca_base_var.c
            match: '^(#include "src/util/pmix_show_help.h")$'
            replace: "\\1\n#include \"src/mca/base/pmix_mca_base_vari.h\""

advisories:
  - id: CVE-2023-41915
    when: ["@:4.2.5", "@5.0.0"]
    summary: A race in code that runs as root lets a user take over any file
    url: https://www.cve.org/CVERecord?id=CVE-2023-41915

patches:
  - {file: lchown.patch, when: "@4.2.2", fixes: CVE-2023-41915}

variants:
  munge: {default: false, description: Checks who connects through MUNGE}

depends:
  - {spec: munge, when: "+munge"}
  - hwloc
  - libevent
  - zlib
  - {spec: [perl, pkgconf], type: build}
  - {spec: python, type: build, when: "@6:"}

build:
  system: autotools
  shortcuts: {posix_shell: true, fast_libtool: true}
  bootstrap_steps: [{run: [./autogen.pl]}]
  args:
    - --disable-static
    - "--with-hwloc=${deps.hwloc.prefix}"
    - "--with-libevent=${deps.libevent.prefix}"
    - "--with-zlib=${deps.zlib.prefix}"
    - {with: munge, value: "${deps.munge.prefix}"}
    - --disable-python-bindings
    # configure would turn these on if the host had them.
    - --without-curl
    - --without-jansson
    - --without-libev
    - --without-lustre
    - {arg: --disable-sphinx, when: "@5:"}
  after_install:
    - {remove: "lib/**/*.la"}

audit:
  opens_by_path: true  # its components

checks:
  - {file: "lib/libpmix.so.*"}
  - {run: [pmix_info], expect: "PMI[Xx]: ${version}"}
  - {run: [pmix_info], expect: "MCA psec: munge", when: "@:5+munge"}
  - {file: "lib/**/*.so", expect: pmix_mca_psec_munge_component, when: "@6:+munge"}

env:
  # Slurm's PMIx offers MUNGE, and each rank that lacks it would complain.
  run: [{set: PMIX_MCA_psec, value: ^munge, when: "~munge"}]
