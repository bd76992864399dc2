name: openblas
summary: A fast BLAS and LAPACK, which picks its kernels by the CPU that it runs on
homepage: https://www.openblas.net
license: BSD-3-Clause
cpe: "cpe:2.3:a:openblas_project:openblas"
category: runtime library
languages: [c, fortran]
url: "https://github.com/OpenMathLib/OpenBLAS/releases/download/v${version}/OpenBLAS-${version}.tar.gz"

versions:
  - version: "0.3.29"
    sha256: "38240eee1b29e2bde47ebb5d61160207dc68668a54cac62c076bb5032013b1eb"
    alternates:
      # Debian's repack has no LAPACK. The reference one must not replace the routines that OpenBLAS has tuned.
      - sha256: "eb691e2cff83799400da22aa6ab93ebaa346ad317fea578b7ae119e226ce1b01"
        resources:
          - url: "https://github.com/Reference-LAPACK/lapack/archive/refs/tags/v3.12.1.tar.gz"
            sha256: "2ca6407a001a474d4d4d35f3a61550156050c48016d949f0da0529c0aa052422"
            into: lapack-netlib
        prepare:
          - edit: lapack-netlib/SRC/Makefile
            match: '^LAPACKLIB_DEPS := .*$'
            replace: |-
              TUNED := $(shell $(AR) t $(LAPACKLIB))
              LAPACKLIB_DEPS := $(foreach o,$(ALLOBJ),$(if $(filter $(notdir $o),$(TUNED)),,$o))
          - {edit: exports/gensymbol, match: "[sd]combssq", replace: ""}  # it has dropped these

variants:
  threads: {values: [none, pthreads, openmp], default: none, description: "How one call uses several cores; none suits an MPI rank on each"}
  kernels: {values: any, default: all, description: "The CPUs to have kernels for, beside the oldest, by their names in TargetList.txt"}
  lapacke: {default: false, description: The C interface to LAPACK}

provides: [blas, lapack]

build:
  system: make
  minutes: 40
  args:
    # Unless it is told, it takes its CPU, its most threads and its jobs from the host that builds it.
    - group: [DYNAMIC_ARCH=1, NUM_THREADS=512, MAKE_NB_JOBS=0, USE_LOCKING=1, NO_STATIC=1]
    - {arg: TARGET=GENERIC, when: "target=x86_64:"}
    - {arg: TARGET=ARMV8, when: "target=aarch64:"}
    - {arg: TARGET=POWER8, when: "target=ppc64le:"}
    - {arg: "DYNAMIC_LIST=${variants.kernels}", unless: kernels=all}
    - {arg: USE_THREAD=0, when: threads=none}
    - {arg: USE_THREAD=1, unless: threads=none}
    - {arg: USE_OPENMP=1, when: threads=openmp}
    - {arg: NO_LAPACKE=1, when: "~lapacke"}
  before_build:
    - {edit: Makefile, match: "^all :: tests$", replace: "all :: shared\ncheck : tests"}
  # Without these, -lblas and -llapack would find the host's.
  after_install:
    - {run: [ln, -s, libopenblas.so, "${prefix}/lib/libblas.so"]}
    - {run: [ln, -s, libopenblas.so, "${prefix}/lib/liblapack.so"]}

audit:
  dispatch: ["lib/libopenblas*"]

checks:
  - group: [{file: lib/libblas.so, expect: cblas_dgemm}, {file: lib/liblapack.so, expect: dsyev_}]
  - {file: lib/libopenblas.so, expect: LAPACKE_dgesv, when: "+lapacke"}

tests:
  - name: multiplies, solves and finds eigenvalues
    run: $FC answers.f90 -o answers $LDFLAGS $LAPACK_LIBS && OPENBLAS_VERBOSE=2 ./answers
    expect: "^right: T T T$"

env:
  dependents:
    - {set: BLAS_LIBS, value: "-L${prefix}/lib -lopenblas"}
    - {set: LAPACK_LIBS, value: "-L${prefix}/lib -lopenblas"}
