name: hpcc
summary: The HPC Challenge benchmarks, HPL, STREAM, RandomAccess, PTRANS, FFT, DGEMM and the network's
homepage: https://hpcchallenge.org/hpcc/
license: BSD-3-Clause AND BSD-4-Clause
category: benchmark
languages: [c]
url: "https://icl.cs.utk.edu/projectsfiles/hpcc/download/hpcc-${version}.tar.gz"

versions:
  - {version: "1.5.0", sha256: "0a6fef7ab9f3347e549fed65ebb98234feea9ee18aea0c8f59baefbe3cf7ffb8"}

depends:
  - {spec: mpi, type: [build, link, run]}
  - blas

build:
  system: make
  before_build:
    - {copy: hpl/setup/Make.Linux_PII_FBLAS, to: hpl/Make.Linux}
    # MPI 3 has dropped the old names.
    - {edit: hpl/src/comm/HPL_packL.c, match: MPI_Address, replace: MPI_Get_address}
    - {edit: hpl/src/comm/HPL_packL.c, match: MPI_Type_struct, replace: MPI_Type_create_struct}
  args:
    - group: [arch=Linux, CC=mpicc, LINKER=mpicc, MPinc=, MPlib=, "LAlib=$(BLAS_LIBS)", "LINKFLAGS=$(LDFLAGS)"]
    - "CCFLAGS=$(HPL_DEFS) -O3 -std=gnu99 -DLONG_IS_64BITS"
  install_steps:
    - {copy: hpcc, to: "${prefix}/bin/"}
    - {copy: _hpccinf.txt, to: "${prefix}/share/hpcc/hpccinf.txt"}

checks:
  - group: [{file: bin/hpcc, expect: dgemm_}, {file: bin/hpcc, expect: MPI_Init}]

test_files: [ranks.sh]
tests:
  - name: passes a small problem on two ranks
    run: sh small.sh
    expect: "^Success=1$"
    reject: "FAILED|\\(failed\\)|_Errors=[1-9]|[1-9][0-9]* tests completed and failed"
    measure: {hpl_tflops: "^HPL_Tflops=([0-9.]+)"}
