name: openmpi
summary: MPI library, over UCX by default
homepage: https://www.open-mpi.org
license: BSD-3-Clause-Open-MPI
category: runtime library
languages: [c, cxx, {language: fortran, when: "+fortran"}]
url: "https://download.open-mpi.org/release/open-mpi/v${version.major_minor}/openmpi-${version}.tar.bz2"
include: [mpi]

versions:
  - {version: "5.0.10", sha256: "0acecc4fc218e5debdbcb8a41d182c6b0f1d29393015ed763b2a91d5d7374cc6"}
  - {version: "5.0.9", sha256: "dfb72762531170847af3e4a0f21d77d7b23cf36f67ce7ce9033659273677d80b"}
  - {version: "5.0.8", sha256: "53131e1a57e7270f645707f8b0b65ba56048f5b5ac3f68faabed3eb0d710e449"}
  - version: "5.0.7"
    sha256: "119f2009936a403334d0df3c0d74d5595a32d99497f9b1d41e90019fee2fc2dd"
    preferred: true
    alternates:
      - sha256: "97f10c04e9b9a1771db3fd005009e4c07afa3ce739f940e41eb0fc7397cb9473"  # Debian's repack
  - {version: "5.0.6", sha256: "bd4183fcbc43477c254799b429df1a6e576c042e74a2d2f8b37d537b2ff98157"}
  - {version: "5.0.5", sha256: "6588d57c0a4bd299a24103f4e196051b29e8b55fbda49e11d5b3d32030a32776"}
  - {version: "5.0.4", sha256: "64526852cdd88b2d30e022087c16ab3e03806c451b10cd691d5c1ac887d8ef9d"}
  - {version: "5.0.3", sha256: "990582f206b3ab32e938aa31bbf07c639368e4405dca196fabe7f0f76eeda90b"}
  - {version: "5.0.2", sha256: "ee46ad8eeee2c3ff70772160bff877cbf38c330a0bc3b3ddc811648b3396698f"}
  - {version: "5.0.1", sha256: "e357043e65fd1b956a47d0dae6156a90cf0e378df759364936c1781f1a25ef80"}
  - version: "5.0.0"
    sha256: "9d845ca94bc1aeb445f83d98d238cd08f6ec7ad0f73b0f79ec1668dbfdacd613"
    deprecated: true  # its configure mishandles dlopen
  - {version: "4.1.8", sha256: "466f68e3132a1dc02710cc2011fafced8336d98359fa2dae4dddcfd5719f12a9"}
  - {version: "4.1.7", sha256: "54a33cb7ad81ff0976f15a6cc8003c3922f0f3d8ceed14e1813ef3603f22cd34"}
  - {version: "4.1.6", sha256: "f740994485516deb63b5311af122c265179f5328a0d857a567b85db00b11e415"}
  - {version: "4.1.5", sha256: "a640986bc257389dd379886fdae6264c8cfa56bc98b71ce3ae3dfbd8ce61dbe3"}
  - version: "4.1.4"
    sha256: "92912e175fd1234368c8730c03f4996fe5942e7479bb1d10059405e7f2b3930d"
    alternates:
      - sha256: "ddaee7dbdb01eb4fab1fda5b5e03e8bbff026711806c095c1f39bb410f99f263"  # Debian's repack
  - {version: "4.1.3", sha256: "3d81d04c54efb55d3871a465ffb098d8d72c1f48ff1cbaf2580eb058567c0a3b"}
  - {version: "4.1.2", sha256: "9b78c7cf7fc32131c5cf43dd2ab9740149d9d87cadb2e2189f02685749a6b527"}
  - {version: "4.1.1", sha256: "e24f7a778bd11a71ad0c14587a7f5b00e68a71aa5623e2157bafee3d44c07cda"}
  - {version: "4.1.0", sha256: "73866fb77090819b6a8c85cb8539638d37d6877455825b74e289d647a39fd5b5"}
  - {version: "4.0.7", sha256: "7d3ecc8389161eb721982c855f89c25dca289001577a01a439ae97ce872be997"}
  - {version: "4.0.6", sha256: "94b7b59ae9860f3bd7b5f378a698713e7b957070fdff2c43453b6cbf8edb410c"}
  - {version: "4.0.5", sha256: "c58f3863b61d944231077f344fe6b4b8fbb83f3d1bc93ab74640bf3e5acac009"}
  - {version: "4.0.4", sha256: "47e24eb2223fe5d24438658958a313b6b7a55bb281563542e1afc9dec4a31ac4"}
  - {version: "4.0.3", sha256: "1402feced8c3847b3ab8252165b90f7d1fa28c23b6b2ca4632b6e4971267fd03"}
  - {version: "4.0.2", sha256: "900bf751be72eccf06de9d186f7b1c4b5c2fa9fa66458e53b77778dffdfe4057"}
  - {version: "4.0.1", sha256: "cce7b6d20522849301727f81282201d609553103ac0b09162cf28d102efb9709"}
  - {version: "4.0.0", sha256: "2f0b8a36cfeb7354b45dda3c5425ef8393c9b04115570b615213faaa3f97366b"}
  - {version: "1.10.2", sha256: "8846e7e69a203db8f50af90fa037f0ba47e3f32e4c9ccdae2db22898fd4d1f59"}
  - {version: "1.8.8", sha256: "a28382d1e6a36f4073412dc00836ff2524e42b674da9caf6ca7377baad790b94"}
  # Other packagers patch these three, and this recipe does not.
  - {version: "1.10.1", sha256: "7919ecde15962bab2e26d01d5f5f4ead6696bbcacb504b8560f2e3a152bfe492", deprecated: true}
  - {version: "1.10.0", sha256: "26b432ce8dcbad250a9787402f2c999ecb6c25695b00c9c6ee05a306c78b6490", deprecated: true}
  - {version: "1.6.5", sha256: "fe37bab89b5ef234e0ac82dc798282c2ab08900bf564a1ec27239d3f1ad1fc85", deprecated: true}

variants:
  # Networks
  ucx: {default: true, sticky: true, when: "@4:", description: InfiniBand and RoCE through UCX}
  ucc: {default: false, when: "@4.1.4:", description: Collectives through UCC}
  libfabric: {default: false, when: "@4:", description: Networks through libfabric}
  verbs: {default: false, when: "@:4", description: "The old InfiniBand transport, openib"}
  psm: {default: false, when: "@:4", description: Intel True Scale adapters}
  psm2: {default: false, when: "@4:", description: Omni-Path adapters}
  # GPUs and shared memory
  cuda: {default: false, when: "@4:", description: Buffers in NVIDIA GPU memory}
  xpmem: {default: false, when: "@4:", description: Shared memory through the XPMEM kernel module}
  knem: {default: false, when: "@4:", description: Shared memory through the KNEM kernel module}
  # File systems
  lustre: {default: false, when: "@4:", description: MPI-IO that knows Lustre's stripes}
  gpfs: {default: false, when: "@4.1:", description: MPI-IO for GPFS (Storage Scale)}
  # Starting jobs
  slurm: {default: true, when: "@4:", description: mpirun uses a Slurm allocation}
  pmi:
    - {default: false, when: "@:4", description: srun starts ranks through Slurm's PMI}
    - {default: true, when: "@:4 host.pmi=slurm", description: srun starts ranks through Slurm's PMI}
  lsf: {default: false, when: "@4:", description: mpirun uses an LSF allocation}
  sge: {default: false, when: "@4:", description: mpirun uses a Grid Engine allocation}
  tm: {default: false, description: mpirun uses a PBS or Torque allocation}
  internal-pmix: {default: false, when: "@4:", description: "The bundled PMIx and, from 5, PRRTE"}
  # The rest
  fortran: {default: true, description: Fortran bindings}
  static: {default: true, description: Static libraries beside the shared ones}
  platform: {values: any, default: none, description: A file under contrib/platform}

provides:
  - {spec: "mpi@:2.2", when: "@:1.7.4"}
  - {spec: "mpi@:3.0", when: "@1.7.5:1"}
  - {spec: "mpi@:3.1", when: "@2:"}

depends:
  - {spec: [perl, pkgconf], type: build}
  - {spec: [hwloc, libevent, zlib], when: "@4:"}
  # Networks
  - {spec: "ucx@1.9: +thread_multiple", when: "+ucx"}
  - {spec: "ucx+cuda", when: "+ucx+cuda"}
  - {spec: ucc, when: "+ucc"}
  - {spec: libfabric, when: "+libfabric"}
  - {spec: rdma-core, when: "+verbs"}
  - {spec: psm, when: "+psm"}
  - {spec: libpsm2, when: "+psm2"}
  # GPUs and shared memory
  - {spec: cuda, when: "+cuda"}
  - {spec: xpmem, when: "+xpmem"}
  - {spec: knem, when: "+knem"}
  # File systems
  - {spec: lustre, when: "+lustre"}
  - {spec: gpfs, when: "+gpfs"}
  # Starting jobs. From 5 on, mpirun is PRRTE's, which then has to know the scheduler.
  - {spec: "slurm+pmi", when: "+pmi"}
  - {spec: lsf, when: "+lsf"}
  - {spec: pbs, when: "+tm"}
  - {spec: "pmix@:4", when: "@4.0:4.1.5~internal-pmix"}
  - {spec: "pmix@:5", when: "@4.1.6:5~internal-pmix"}
  - when: "@5:~internal-pmix"
    group:
      - {spec: "prrte@3", type: [build, link, run]}
      - {spec: "prrte+slurm", when: "+slurm"}
      - {spec: "prrte~slurm", when: "~slurm"}
      - {spec: "prrte+tm", when: "+tm"}
      - {spec: "prrte+lsf", when: "+lsf"}
      - {spec: "prrte+sge", when: "+sge"}

conflicts:
  - {spec: "+ucc", when: "~ucx", message: UCC runs over UCX}
  - {spec: "+libfabric", when: "@4.0", message: "these releases need libfabric 1, which has no recipe"}
  - {spec: "^gpfs@5.2.3:", when: "@:5.0.8", message: GPFS has renamed a field that these releases use}

build:
  system: autotools
  out_of_tree: true
  minutes: 10
  shortcuts: {posix_shell: true, fast_libtool: true}
  before_configure:
    # What GCC 14, and then GCC 16, refuse.
    - when: "@4:"
      group:
        - edit: oshmem/mca/sshmem/base/sshmem_base_open.c
          match: "= UINTPTR_MAX;"
          replace: "= (void *)UINTPTR_MAX;"
          optional: true
        - edit: oshmem/mca/memheap/base/memheap_base_frame.c
          match: '= \{\{+0\}+;'
          replace: "= {0};"
          optional: true
        - edit: ompi/mca/part/persist/part_persist.h
          match: "__opal_attribute_always_inline__ (static inline int\nmca_part_persist_start)"
          replace: '\1'
          optional: true
  args:
    - --enable-shared
    - {enable: static}
    - {arg: --with-pic, when: "@4:+static"}
    - {arg: "--with-platform=${source}/contrib/platform/${variants.platform}", unless: "platform=none"}
    - {arg: --with-hwloc=internal, when: "@:1"}  # these releases do not compile with hwloc 2
    - when: "@4:"
      group:
        - "--with-hwloc=${deps.hwloc.prefix}"
        - "--with-libevent=${deps.libevent.prefix}"
        - "--with-zlib=${deps.zlib.prefix}"
        - {arg: "--with-pmix=${deps.pmix.prefix}", when: "~internal-pmix"}
        - {arg: --with-pmix=internal, when: "+internal-pmix"}
        - {arg: "--with-prrte=${deps.prrte.prefix}", when: "@5:~internal-pmix"}
        - {arg: --with-prrte=internal, when: "@5:+internal-pmix"}
        - --enable-mpirun-prefix-by-default
        - --with-cma
        # btl-uct uses UCX's unstable inner interface; the UCX layer proper does not need it.
        # The other two would be built if the host had libnl.
        - --enable-mca-no-build=btl-uct,reachable-netlink,prtereachable-netlink
    # Networks, GPUs, file systems and shared memory
    - {with: ucx, value: "${deps.ucx.prefix}"}
    - {with: ofi, if: "+libfabric", value: "${deps.libfabric.prefix}", when: "@4:"}
    - {with: openib, if: "+verbs", value: "${deps.rdma-core.prefix}", when: "@:1.6"}
    - {with: verbs, value: "${deps.rdma-core.prefix}", when: "@1.7:"}
    - {with: psm, value: "${deps.psm.prefix}"}
    - {with: cuda, value: "${deps.cuda.prefix}"}
    - {arg: "--with-cuda-libdir=${deps.cuda.lib}/stubs", when: "@5:+cuda"}
    - {with: lustre, value: "${deps.lustre.prefix}"}
    - {with: gpfs, value: "${deps.gpfs.prefix}"}
    - {with: psm2, value: "${deps.libpsm2.prefix}"}
    - {with: ucc, value: "${deps.ucc.prefix}"}
    - {with: xpmem, value: "${deps.xpmem.prefix}"}
    - {with: knem, value: "${deps.knem.prefix}"}
    # Starting jobs
    - {with: slurm}
    - {with: sge}
    - {with: lsf, value: "${deps.lsf.prefix}/.."}
    - {arg: "--with-lsf-libdir=${deps.lsf.lib}", when: "+lsf"}
    - {with: pmi, value: "${deps.slurm.prefix}"}
    - {with: tm, value: "${deps.pbs.prefix}"}
    # Fortran
    - {enable: mpi-fortran, if: "+fortran", when: "@1.7:"}
    - {group: [{enable: mpi-f77, if: "+fortran"}, {enable: mpi-f90, if: "+fortran"}], when: "@:1.6"}
    # configure would turn these on if the host had them.
    - group: [--without-alps, --without-pvfs2]
    - {group: [--without-knem, --without-lsf, --without-sge], when: "@:1"}
    - {group: [--without-fca, --without-mxm], when: "@:4"}
    - {group: [--without-hcoll, --without-portals4, --without-ugni], when: "@1.7:"}
    - {group: [--without-lustre, --without-xpmem], when: "@1.7:1"}
    - {group: [--without-cray-xpmem, --without-ime, --without-memkind], when: "@4:"}
    - {group: [--without-munge, --without-rocm, --without-zlibng, --disable-sphinx], when: "@5:"}
    - {arg: --disable-vt, when: "@:1"}
  after_install:
    - {remove: "lib/**/*.la"}
    # On any adapter but NVIDIA's, it would turn from UCX to TCP without a word. The other layers have
    # adapters of their own, which UCX must not take.
    - run: echo 'pml_ucx_devices = any' >>"$PREFIX/etc/openmpi-mca-params.conf"
      when: "+ucx"
      unless: ["+libfabric", "+psm", "+psm2"]

wrappers:
  programs: ["bin/mpi[cCf]*", "bin/osh[cCf]*", "bin/shmem[cCf]*"]
  run: |
    link=$(OMPI_LIBS='' OSHMEM_LIBS='' "$wrapper" -showme:link | lasting "$@" ${OMPI_LIBS-} ${OMPI_LDFLAGS-})
    export OMPI_LDFLAGS="$link" OSHMEM_LDFLAGS="$link"
    # Each call of the wrapper is slow, and the headers' folders outlast a link only if they are shown.
    case " $*" in *" "-show* | *" "--show*)
        compile=$("$wrapper" -showme:compile | lasting)
        for project in OMPI OSHMEM; do
            export "$project"_CPPFLAGS="$compile" "$project"_CFLAGS='' "$project"_CXXFLAGS='' "$project"_FCFLAGS=''
        done
    esac
    exec "$wrapper" "$@"

audit:
  opens_by_path: true  # its components
  loaded_at_run_time: ["libcuda.so.*"]  # it comes with the GPU driver

checks:
  - {run: [ompi_info], expect: "Open MPI: ${version}"}
  - {file: lib/libmpi.so}
  - {file: bin/mpirun}
  - {file: bin/mpic++}
  - {file: share/openmpi/mpicc-wrapper-data.txt, expect: "^compiler=${compiler.cc}"}
  - {file: share/openmpi/mpic++-wrapper-data.txt, expect: "^compiler=${compiler.cxx}"}
  # Networks
  - {when: "+ucx", run: [ompi_info], expect: "MCA pml: ucx"}
  - {when: "~ucx", run: [ompi_info], reject: "MCA pml: ucx"}
  - {when: "+ucc", run: [ompi_info], expect: "MCA coll: ucc"}
  - {when: "+libfabric", run: [ompi_info], expect: "MCA mtl: ofi"}
  - {when: "+verbs", run: [ompi_info], expect: "MCA btl: openib"}
  - {when: "+psm", run: [ompi_info], expect: "MCA mtl: psm "}
  - {when: "+psm2", run: [ompi_info], expect: "MCA mtl: psm2"}
  # GPUs and shared memory
  - {when: "+cuda", run: [ompi_info, --parsable, --all], expect: "mpi_built_with_cuda_support:value:true"}
  - {when: "+xpmem", run: [ompi_info, --all], expect: "MCA smsc: xpmem|[0-9]:.xpmem."}
  - {when: "+knem", run: [ompi_info, --all], expect: "MCA smsc: knem|[0-9]:.knem."}
  # File systems
  - {when: "+lustre", run: [ompi_info], expect: "MCA fs: lustre"}
  - {when: "+gpfs", run: [ompi_info], expect: "MCA fs: gpfs"}
  # Starting jobs
  - when: "@:4"
    group:
      - {when: "+slurm", run: [ompi_info], expect: "MCA plm: slurm"}
      - {when: "+pmi", run: [ompi_info], expect: "MCA (pmix: s[12]|ess: pmi)"}
      - {when: "+lsf", run: [ompi_info], expect: "MCA plm: lsf"}
      - {when: "+sge", run: [ompi_info], expect: "MCA ras: gridengine"}
      - {when: "+tm", run: [ompi_info], expect: "MCA plm: tm"}
  - when: "@5:"
    group:
      - {when: "+slurm", run: [prte_info], expect: "MCA plm: slurm"}
      - {when: "+lsf", run: [prte_info], expect: "MCA plm: lsf"}
      - {when: "+sge", run: [prte_info], expect: "MCA ras: gridengine"}
      - {when: "+tm", run: [prte_info], expect: "MCA plm: tm"}
  # The rest
  - when: "+fortran"
    group:
      - {file: bin/mpif77}
      - {file: share/openmpi/mpif90-wrapper-data.txt, expect: "^compiler=${compiler.fc}"}
      - {file: lib/mpi.mod}
  - {when: "+static", file: lib/libmpi.a}

test_files: [allreduce.f90, gpu.sh, mpi-gpu.c]
tests:
  - name: allreduce in Fortran
    when: "+fortran"
    run: mpif90 allreduce.f90 -o allreduce && sh ranks.sh 2 ./allreduce
    expect: "^2 ranks: sum=3$"
  - name: buffers in GPU memory
    when: "+cuda"
    run: sh mpi.sh gpu
    expect: "^GPU buffers: 0 wrong$"
    skip: "^skipped: (.*)"
  - name: allreduce between two nodes, by mpirun
    when: "+ucx"
    nodes: 2
    packets: 100
    run: sh mpi.sh timed mpiexec
    expect: "^transport: ucx( (rc|dc|ud|srd)[^ ]*)+$"
    inherit: ["UCX_*", "OMPI_MCA_*", "PRTE_MCA_*", "PMIX_MCA_*"]
    measure: {latency_us: "^latency: ([0-9.]+) us", bandwidth_mb_s: "^bandwidth: ([0-9.]+) MB/s"}
  - name: allreduce between two nodes, by srun
    when: "+ucx"
    nodes: 2
    packets: 100
    run: sh mpi.sh timed srun
    expect: "^transport: ucx( (rc|dc|ud|srd)[^ ]*)+$"
    skip: "^skipped: (.*)"
    inherit: ["UCX_*", "OMPI_MCA_*", "PRTE_MCA_*", "PMIX_MCA_*"]
    measure: {latency_us: "^latency: ([0-9.]+) us", bandwidth_mb_s: "^bandwidth: ([0-9.]+) MB/s"}

env:
  run:
    - {set: MPICC, value: "${prefix}/bin/mpicc"}
    - {set: MPICXX, value: "${prefix}/bin/mpic++"}
    - {set: MPIF77, value: "${prefix}/bin/mpif77", when: "+fortran"}
    - {set: MPIF90, value: "${prefix}/bin/mpif90", when: "+fortran"}
    # Slurm's PMIx offers MUNGE, and each rank that lacks it would complain.
    - {set: PMIX_MCA_psec, value: ^munge, when: "+internal-pmix"}
    # Slurm's usual barrier can let a rank end while another still needs it, and the job then hangs.
    - {set: SLURM_PMIX_FENCE, value: ring, when: "@4:"}
  dependents:
    - {set: OMPI_CC, value: "${compiler.cc}"}
    - {set: OMPI_CXX, value: "${compiler.cxx}"}
    - {set: OMPI_FC, value: "${compiler.fc}", when: "+fortran"}
    - {set: OMPI_F77, value: "${compiler.fc}", when: "+fortran"}

fabric:
  needs: ["+ucx", "+libfabric", "+verbs", "+psm2", "+psm"]
  settings:
    - variable: OMPI_MCA_pml
      key: pml
      files: [~/.openmpi/mca-params.conf, "${prefix}/etc/openmpi-mca-params.conf"]
      ways: [ucx]
      unless: ["+libfabric", "+psm2", "+psm", "+verbs"]
    - variable: OMPI_MCA_pml
      key: pml
      files: [~/.openmpi/mca-params.conf, "${prefix}/etc/openmpi-mca-params.conf"]
      ways: [ucx, cm]
      when: ["+libfabric", "+psm2", "+psm"]
      unless: "+verbs"

hardware:
  - {device: InfiniBand or RoCE, sysfs: "class/infiniband/*", spec: "+ucx"}
  - {device: NVIDIA GPU, sysfs: module/nvidia, spec: "+cuda"}
  - {device: Omni-Path, sysfs: module/hfi1, spec: "+psm2"}
  - {device: Lustre, sysfs: module/lustre, spec: "+lustre"}
  - {device: GPFS, sysfs: module/mmfs26, spec: "+gpfs"}
  - {device: XPMEM, sysfs: module/xpmem, spec: "+xpmem"}
  - {device: KNEM, sysfs: module/knem, spec: "+knem"}
  - {device: An adapter that offloads collectives, sysfs: "class/infiniband/mlx5_*", spec: "+ucc"}

# Those named mpi-... are the ones that _include/answers knows.
advisories:
  - id: mpi-unsigned-order
    when: ["@4.0.7", "@4.1.2:4.1.4"]
    summary: MPI_MAX and MPI_MIN take MPI_UNSIGNED_LONG for signed
    url: https://github.com/open-mpi/ompi/issues/10648
  - id: mpi-offset-order
    when: "@:5.0.10"
    summary: MPI_MAX and MPI_MIN take MPI_OFFSET for unsigned
  - id: mpi-small-sums
    when: "@4.1:5.0.10 target=x86_64:"
    summary: Unsigned sums of 8 and 16 bits wrap in one part of a buffer, and stop at their limit in another
  - id: mpi-neighbor-order
    when: "@:5.0.10"
    summary: Non-blocking neighbor all-to-alls swap blocks in a periodic dimension of one or two ranks
    url: https://github.com/open-mpi/ompi/issues/14416
  - id: mpi-in-place-alltoall
    when: "@:5.0.10"
    summary: MPI_Ialltoallv and MPI_Ialltoallw in place deliver wrong data if some blocks are empty
  - id: mpi-interleaved-writes
    when: ["@4.1.0:4.1.6", "@5.0.0:5.0.5", "@4.1:5.0.10 +lustre"]
    summary: Collective writes overwrite other ranks' data in a file
    url: https://github.com/open-mpi/ompi/issues/12718
  - id: mpi-long-strided-writes
    when: "@5.0.0:5.0.10"
    summary: A collective write of small pieces across more than 64 MiB destroys what lies between them
  - id: mpi-strided-fetch
    when: "@4.1.0:4.1.4"
    summary: MPI_Get_accumulate of a derived type fetches wrong data
  - id: openmpi-dynamic-requests
    when: "@4.1 +ucx"
    summary: "Over UCX, MPI_Rput and MPI_Rget fail on a dynamic window"
  - id: openmpi-local-swap
    when: "@4.1.0:4.1.5"
    summary: MPI_Compare_and_swap of 64 bits crashes between ranks of one node
  - id: openmpi-ucx-accumulate
    when: "@4:5.0.10 +ucx"
    summary: Between nodes, MPI_Fetch_and_op adds some floating-point types as integers, and MPI_Accumulate overruns a buffer
  - id: openmpi-10685
    when: ["@4.0", "@4.1.0:4.1.4"]
    summary: MPI_Alltoall in place overflows beyond 2^31 elements
    url: https://github.com/open-mpi/ompi/issues/10685
  - id: openmpi-12270
    when: ["@4:4.1.6 +cuda target=aarch64:", "@5.0.0:5.0.2 +cuda target=aarch64:"]
    summary: Shared memory with CUDA lacks a write barrier, so jobs can crash or hang
    url: https://github.com/open-mpi/ompi/issues/12270
  - id: openmpi-6285
    when: "@4.0.0"
    summary: Faults in datatypes and MPI-IO corrupt files
    url: https://github.com/open-mpi/ompi/issues/6285
  - id: openmpi-9018
    when: "@4.1.1 +libfabric"
    summary: The libfabric layer writes beyond an array
    url: https://github.com/open-mpi/ompi/issues/9018
  - id: openmpi-ucx-leak
    when: ["@4.0.5:4.0.6 +ucx", "@4.1.0:4.1.1 +ucx"]
    summary: UCX's datatypes are never freed

# Each is for the versions in which it was shown to work.
patches:
  - when: ["@4.1.4", "@5.0.7"]
    group:
      - {file: offset-order.patch, fixes: mpi-offset-order}
      - {file: small-sums.patch, fixes: mpi-small-sums}
      - {file: neighbor-order.patch, fixes: mpi-neighbor-order}
      - {file: in-place-alltoall.patch, fixes: mpi-in-place-alltoall}
      - {file: interleaved-writes.patch, fixes: mpi-interleaved-writes}
  - when: "@4.1.4"
    group:
      - {file: unsigned-order.patch, fixes: mpi-unsigned-order}
      - {file: strided-fetch.patch, fixes: mpi-strided-fetch}
      - {file: dynamic-requests.patch, fixes: openmpi-dynamic-requests}
      - {file: ucx-accumulate-4.1.4.patch, fixes: openmpi-ucx-accumulate}
      - {file: local-swap.patch, fixes: openmpi-local-swap}
      - {file: large-alltoall.patch, fixes: openmpi-10685}
  - when: "@5.0.7"
    group:
      - {file: long-strided-writes.patch, fixes: mpi-long-strided-writes}
      - {file: ucx-accumulate-5.0.7.patch, fixes: openmpi-ucx-accumulate}
