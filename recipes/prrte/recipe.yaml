name: prrte
summary: Starts parallel jobs through PMIx; the launcher behind Open MPI 5's mpirun
homepage: https://docs.prrte.org
license: BSD-3-Clause-Open-MPI
category: runtime library
languages: [c]
url: "https://github.com/pmix/prrte/releases/download/v${version}/prrte-${version}.tar.bz2"

versions:
  - {version: "4.1.0", sha256: "285ad62b670075708b9fcfe14c54baa599733bc274d10502a82e8eebba0b7c70"}
  - {version: "4.0.0", sha256: "3c2ec961e0ba0c99128c7bf3545f4789d55a85a70ce958e868ae5e3db6ed4de4"}
  - {version: "3.0.13", sha256: "635a546b3d3cfa587f4122bfaa0038df07b56381ffd649e57b089893712fa231"}
  - {version: "3.0.12", sha256: "5ee344c1ef915e48d93c5c7bb77f0a7d47f3e4aec9bc5069e67d1dccadd91968"}
  - {version: "3.0.11", sha256: "37af5a82d333a54c0bac358f06c194427b7dbfa7b8b85f2ddd1145acf71cfdd4"}
  - {version: "3.0.10", sha256: "f5525d88937a5664ab5248a7c05e9ee51389937cd0993398e8270ed5cf53d638"}
  - {version: "3.0.9", sha256: "29766b5c81faa6320625ab0670a0b24b2b75f5cf1abe4aa7f3bad56487a6a7e1"}
  - version: "3.0.8"
    sha256: "e798192fa0ab38172818a109a6c89bcc37e4b1123ca150d8c115dee5231750de"
    preferred: true
    alternates:
      # The copy in Debian's Open MPI 5.0.7.
      - sha256: "97f10c04e9b9a1771db3fd005009e4c07afa3ce739f940e41eb0fc7397cb9473"
        prepare: [{move: 3rd-party/prrte, to: .prrte}, rm -r ./* && mv .prrte/* .]

advisories:
  - id: prrte-2417
    when: "@4.1.0"
    summary: Launches fail on some Apple processors, and on nodes that differ from each other
    url: https://github.com/openpmix/prrte/issues/2417

variants:
  slurm: {default: true, description: Uses a Slurm allocation}
  lsf: {default: false, description: Uses an LSF allocation}
  sge: {default: false, description: Uses a Grid Engine allocation}
  tm: {default: false, description: Uses a PBS or Torque allocation}

depends:
  - hwloc
  - libevent
  - {spec: "pmix@4.2.4:5", when: "@3"}
  - {spec: "pmix@6:", when: "@4:"}
  - {spec: "pmix@6.1:", when: "@4.1:"}
  - {spec: [perl, pkgconf], type: build}
  - {spec: python, type: build, when: "@4:"}
  - {spec: lsf, when: "+lsf"}
  - {spec: pbs, when: "+tm"}

build:
  system: autotools
  args:
    - --disable-static
    - --disable-sphinx
    - --enable-prte-prefix-by-default
    - "--with-hwloc=${deps.hwloc.prefix}"
    - "--with-libevent=${deps.libevent.prefix}"
    - "--with-pmix=${deps.pmix.prefix}"
    - {with: slurm}
    - {with: sge}
    - {with: lsf, value: "${deps.lsf.prefix}/.."}
    - {arg: "--with-lsf-libdir=${deps.lsf.lib}", when: "+lsf"}
    - {with: tm, value: "${deps.pbs.prefix}"}
    # configure would turn these on if the host had them.
    - --without-libev
    - --enable-mca-no-build=prtereachable-netlink
    - {arg: --without-alps, when: "@3"}
  after_install:
    - {remove: "lib/**/*.la"}

audit:
  opens_by_path: true  # its components

checks:
  - {file: bin/prterun}
  - {run: [prte_info], expect: "PRR?TE: ${version}"}
  # From version 4, prte_info may list no components.
  - {run: [prte_info], expect: "MCA plm: slurm", when: "@:3+slurm"}
  - {run: [prte_info], expect: "MCA plm: tm", when: "@:3+tm"}
  - {run: [prte_info], expect: "MCA plm: lsf", when: "@:3+lsf"}
  - {run: [prte_info], expect: "MCA ras: gridengine", when: "@:3+sge"}
  - {file: "lib/libprrte.so", expect: prte_mca_plm_slurm_component, when: "@4:+slurm"}
  - {file: "lib/libprrte.so", expect: prte_mca_plm_tm_component, when: "@4:+tm"}
  - {file: "lib/libprrte.so", expect: prte_mca_plm_lsf_component, when: "@4:+lsf"}
  - {file: "lib/libprrte.so", expect: prte_mca_ras_gridengine_component, when: "@4:+sge"}
