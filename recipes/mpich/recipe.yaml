name: mpich
summary: MPI library, over UCX or libfabric
homepage: https://www.mpich.org
license: mpich2
category: runtime library
languages: [c, cxx, {language: fortran, when: "+fortran"}]
url: "https://www.mpich.org/static/downloads/${version}/mpich-${version}.tar.gz"
include: [cuda, mpi]

versions:
  - {version: "5.0.1", sha256: "8c1832a13ddacf071685069f5fadfd1f2877a29e1a628652892c65211b1f3327"}
  - {version: "5.0.0", sha256: "e9350e32224283e95311f22134f36c98e3cd1c665d17fae20a6cc92ed3cffe11"}
  - {version: "4.3.2", sha256: "47d774587a7156a53752218c811c852e70ac44db9c502dc3f399b4cb817e3818"}
  - {version: "4.3.1", sha256: "acc11cb2bdc69678dc8bba747c24a28233c58596f81f03785bf2b7bb7a0ef7dc"}
  - {version: "4.3.0", sha256: "5e04132984ad83cab9cc53f76072d2b5ef5a6d24b0a9ff9047a8ff96121bcc63"}
  - {version: "4.2.3", sha256: "7a019180c51d1738ad9c5d8d452314de65e828ee240bcb2d1f80de9a65be88a8"}
  - version: "4.2.1"
    sha256: "23331b2299f287c3419727edc2df8922d7e7abbb9fd0ac74e03b9966f9ad42d7"
    preferred: true
    alternates:
      - sha256: "336c6609d6f9f5b6a668d9d8654f26eb381552de08ff853f41e6af27f5a99b9f"  # Debian's repack
  - version: "4.0.2"
    sha256: "5a42f1a889d4a2d996c26e48cbf9c595cbf4316c6814f7c181e3320d21dedd42"
    alternates:
      - sha256: "b27039f964afeb6b8a3e009c56b441cbe368c26d6d6476ad3bb7190996875860"  # Debian's repack

# Those named mpi-... are the ones that _include/answers knows.
advisories:
  - id: mpi-neighbor-order
    when: "@:5.0.1"
    summary: Neighbor all-to-alls mix their blocks if one rank is a neighbor more than once, as on a small periodic grid
    url: https://github.com/pmodels/mpich/issues/7945
  - id: mpi-unsigned-order
    when: "@4.0 netmod=ofi"
    summary: MPI_MAX and MPI_MIN take unsigned integers for signed
    url: https://github.com/pmodels/mpich/issues/6083
  - {id: mpich-in-place-reduce, when: "@4.0", summary: MPI_Reduce of more than 2 KiB in place crashes at most roots}
  - id: mpi-strided-requests
    when: "@:5.0.1 netmod=ucx"
    summary: The request of an MPI_Rput or MPI_Rget that is not contiguous is complete before the transfer is
  - id: mpich-finalize
    when: "@4.2 netmod=ucx"
    summary: Between nodes, MPI_Finalize now and then waits for a rank that has already left
    url: https://github.com/pmodels/mpich/pull/6596
  - {id: mpich-ofi-threads, when: "@5.0.0:5.0.1 netmod=ofi", summary: Threads race in MPI_Put and MPI_Get}

# Each is for the versions in which it was shown to work.
patches:
  - {file: neighbor-order-4.2.1.patch, when: "@4.2.1", fixes: mpi-neighbor-order}
  - {file: neighbor-order-4.0.2.patch, when: "@4.0.2", fixes: mpi-neighbor-order}
  - {file: strided-requests.patch, when: ["@4.0.2 netmod=ucx", "@4.2.1 netmod=ucx"], fixes: mpi-strided-requests}
  - {file: finalize.patch, when: "@4.2.1 netmod=ucx", fixes: mpich-finalize}
  - {file: in-place-reduce.patch, when: "@4.0.2", fixes: mpich-in-place-reduce}
  - {file: unsigned-order.patch, when: "@4.0.2 netmod=ofi", fixes: mpi-unsigned-order}

variants:
  netmod: {values: [ucx, ofi], default: ucx, sticky: true, description: "The network layer, UCX or libfabric"}
  fortran: {default: true, description: Fortran bindings}
  romio: {default: true, description: MPI-IO}
  pmi:
    values: [default, pmix]
    default: default
    sticky: true
    description: "How ranks meet: through MPICH's own PMI, as under Hydra and `srun --mpi=pmi2`, or through PMIx"

provides:
  - {spec: "mpi@:4.0", when: "@:4.1"}
  - {spec: "mpi@:4.1", when: "@4.2:4"}
  - {spec: "mpi@:5.0", when: "@5:"}

depends:
  - hwloc
  - {spec: [perl, pkgconf, python], type: build}
  - {spec: "ucx@1.7:", when: "netmod=ucx"}
  - {spec: libfabric, when: "netmod=ofi"}
  - {spec: "ucx+cuda", when: "+cuda netmod=ucx"}
  - {spec: "libfabric+cuda", when: "+cuda netmod=ofi"}
  - {spec: pmix, when: "pmi=pmix"}
  - {spec: prrte, type: [build, run], when: "pmi=pmix"}

conflicts:
  - {spec: "+cuda", when: "@:4.1", message: this recipe builds it for GPUs from 4.2 on}
  - {spec: "pmi=pmix", when: "@:4.1", message: this recipe builds it on PMIx from 4.2 on}
  - {spec: "^cuda@13:", when: "@:4.3.1", message: these releases use names that CUDA 13 dropped}

build:
  system: autotools
  minutes: 6
  shortcuts: {posix_shell: true, fast_libtool: true}
  out_of_tree: true
  env:
    # configure refuses a Fortran compiler that checks argument types across calls.
    - when: "@:4.0+fortran %gcc@10:"
      group:
        - {append: FFLAGS, value: -fallow-argument-mismatch, separator: " "}
        - {append: FCFLAGS, value: -fallow-argument-mismatch, separator: " "}
  args:
    - --disable-static
    - --disable-maintainer-mode
    - "--with-device=ch4:${variants.netmod}"
    - {arg: "--with-ucx=${deps.ucx.prefix}", when: "netmod=ucx"}
    - {arg: "--with-libfabric=${deps.libfabric.prefix}", when: "netmod=ofi"}
    - "--with-hwloc=${deps.hwloc.prefix}"
    - {arg: --with-pm=hydra, when: "pmi=default"}
    - {group: ["--with-pmix=${deps.pmix.prefix}", --with-pmi=pmix, --with-pm=no], when: "pmi=pmix"}
    - {with: cuda, value: "${deps.cuda.prefix}"}
    # Without this, it would compile for the GPUs of the build's host.
    - {arg: --with-cuda-sm=all-major, when: "+cuda cuda_arch=none ^cuda@:12"}
    - {arg: "--with-cuda-sm=80,90,100,120", when: "+cuda cuda_arch=none ^cuda@13:"}
    - {arg: "--with-cuda-sm=${variants.cuda_arch}", when: "+cuda", unless: "cuda_arch=none"}
    # Upstream's default, Yaksa, is for GPU buffers and slow to compile; but dataloop may not link with libfabric.
    - {arg: --with-datatype-engine=dataloop, when: "@:4.2 ~cuda netmod=ucx"}
    - {enable: fortran}
    - {enable: romio}
    # configure would turn these on if the host had them.
    - group: [--without-hip, --without-ze, --without-hcoll, --without-xpmem]
    - group: [--without-netloc, --without-pbs, --without-slurm]
  after_install:
    - {remove: "lib/**/*.la"}
    # Hydra does not speak PMIx, so PRRTE's launcher takes its place.
    - when: "pmi=pmix"
      run: |
        printf '#!/bin/sh\nexec "%s/bin/prterun" "$@"\n' "$HPCPKG_DEP_PRRTE" >"$PREFIX/bin/mpiexec"
        chmod 755 "$PREFIX/bin/mpiexec"
        ln -sf mpiexec "$PREFIX/bin/mpirun"

audit:
  loaded_at_run_time: ["libcuda.so.*"]  # it comes with the GPU driver

wrappers:
  programs: [bin/mpicc, bin/mpicxx, bin/mpifort]
  run: exec bash -c "$(lasting "$@" <"$wrapper")" "$0" "$@"

checks:
  - {run: [mpichversion], expect: "MPICH Version:[[:space:]]+${version}"}
  - {run: [mpichversion], expect: "MPICH Device:[[:space:]]+ch4:${variants.netmod}"}
  - {file: bin/mpiexec}
  - {run: 'env -u MPICH_CC mpicc -show', expect: "^${compiler.cc} "}
  - {file: include/mpi.mod, when: "+fortran"}
  - {file: include/mpio.h, when: "@:4.2+romio"}
  - {file: lib/libmpi.so, expect: ROMIO_HINTS, when: "@4.3:+romio"}
  - {file: lib/libmpi.so, expect: PMIx_Init, when: "pmi=pmix"}
  - {file: lib/libmpi.so, expect: cudaIpcGetMemHandle, when: "+cuda"}

test_files: [allreduce.f90, gpu.sh, mpi-gpu.c]
tests:
  - name: allreduce in Fortran
    when: "+fortran"
    run: mpif90 allreduce.f90 -o allreduce && sh ranks.sh 2 ./allreduce
    expect: "^2 ranks: sum=3$"
  - {name: buffers in GPU memory, when: "+cuda", run: sh mpi.sh gpu, expect: "^GPU buffers: 0 wrong$", skip: "^skipped: (.*)"}
  - name: allreduce between two nodes, by mpiexec
    when: "netmod=ucx"
    nodes: 2
    packets: 100
    run: sh mpi.sh timed mpiexec
    expect: &rdma "^transport:( (rc|dc|ud|srd)[^ ]*)+$"
    inherit: &settings ["UCX_*", "MPIR_CVAR_*", "HYDRA_*"]
    measure: &figures {latency_us: "^latency: ([0-9.]+) us", bandwidth_mb_s: "^bandwidth: ([0-9.]+) MB/s"}
  - name: allreduce between two nodes, by srun
    when: "netmod=ucx"
    nodes: 2
    packets: 100
    run: sh mpi.sh timed srun
    expect: *rdma
    skip: "^skipped: (.*)"
    inherit: *settings
    measure: *figures

env:
  run:
    - {set: MPICC, value: "${prefix}/bin/mpicc"}
    - {set: MPICXX, value: "${prefix}/bin/mpic++"}
    - {set: MPIF77, value: "${prefix}/bin/mpif77", when: "+fortran"}
    - {set: MPIF90, value: "${prefix}/bin/mpif90", when: "+fortran"}
  dependents:
    - {set: MPICH_CC, value: "${compiler.cc}"}
    - {set: MPICH_CXX, value: "${compiler.cxx}"}
    - {set: MPICH_FC, value: "${compiler.fc}", when: "+fortran"}
    - {set: MPICH_F77, value: "${compiler.fc}", when: "+fortran"}
