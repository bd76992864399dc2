name: netlib-blas
summary: The reference BLAS, which is correct and slow
homepage: https://www.netlib.org/blas/
license: BSD-3-Clause-Open-MPI
category: runtime library
languages: [fortran]
url: "https://github.com/Reference-LAPACK/lapack/archive/refs/tags/v${version}.tar.gz"

versions:
  - {version: "3.12.1", sha256: "2ca6407a001a474d4d4d35f3a61550156050c48016d949f0da0529c0aa052422"}

provides: [blas]

# LAPACK's own builds make a static BLAS, or all of LAPACK with it.
build:
  system: script
  steps:
    - {run: "$FC $FFLAGS $LDFLAGS -fPIC -shared -Wl,-soname,libblas.so.3 -o libblas.so.3 BLAS/SRC/*.f BLAS/SRC/*.f90"}
  install_steps:
    - {copy: libblas.so.3, to: "${prefix}/lib/"}
    - {run: [ln, -s, libblas.so.3, "${prefix}/lib/libblas.so"]}

checks:
  - group: [{file: lib/libblas.so, expect: dgemm_}, {file: lib/libblas.so, expect: dznrm2_}]

tests:
  - {name: multiplies matrices, run: $FC product.f90 -o product $LDFLAGS $BLAS_LIBS && ./product, expect: "^23 34 31 46$"}

# Each provider of blas says in this variable how to link it.
env:
  dependents: [{set: BLAS_LIBS, value: "-L${prefix}/lib -lblas"}]
