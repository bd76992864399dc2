name: hdf5
summary: Library and file format for large arrays, with parallel I/O
homepage: https://www.hdfgroup.org/solutions/hdf5/
license: BSD-3-Clause
cpe: "cpe:2.3:a:hdfgroup:hdf5"
category: runtime library
languages: [c, {language: fortran, when: "+fortran"}]
url: "https://support.hdfgroup.org/releases/hdf5/v${version.major}_${version.minor}/v${version.underscored}/downloads/hdf5-${version}.tar.gz"

versions:
  - version: "1.14.6"
    sha256: "e4defbac30f50d64e1556374aa49e574417c9e72c6b1de7a4ff88c4b1bea6e9b"
    alternates:
      - sha256: "c18bc47d07f76a5c2cfb70773bfe4152857e48ca4c96e7aef2684c96fa0e6a7c"  # Debian's repack
  - version: "1.14.5"
    sha256: "ec2e13c52e60f9a01491bb3158cb3778c985697131fc6a342262d32a26e58e44"
    alternates:
      - sha256: "71cdb04c151ef4e8a7f88907adfc4f3b75afd44e96fbd55775e1c9d7c4e7c112"  # Debian's repack

variants:
  mpi: {default: true, description: Many ranks write one file}
  fortran: {default: false, description: Fortran bindings}

aliases:  # Spack's spellings
  - {spec: [+hl, +shared, +tools, ~cxx, ~java, ~map, ~subfiling, ~szip, ~threadsafe, api=default, api=v114], means: ""}
  - {spec: [~ipo, build_type=Release, build_system=autotools], means: ""}
  - {spec: "~hl", message: "the high-level library is always built, so leave this out"}
  - {spec: [build_system=cmake, "generator=*"], message: "it is built with Autotools and has no CMake package files, so leave this out"}

depends:
  - zlib
  - {spec: mpi, type: [build, link, run], when: "+mpi"}
  - {spec: perl, type: build}

conflicts:
  - {spec: "^mpich~romio", message: parallel HDF5 needs MPI-IO}
  - {spec: "+fortran", when: ["^mpich~fortran", "^openmpi~fortran"], message: the MPI needs Fortran bindings too}

build:
  system: autotools
  out_of_tree: true
  args:
    - group: [--disable-static, --disable-dependency-tracking, --disable-tests, --enable-build-mode=production]
    - "--with-zlib=${deps.zlib.prefix}"
    - --without-szlib  # configure would turn it on if the host had it
    - {enable: fortran}
    - {enable: parallel, if: "+mpi"}
    - {arg: "CC=${deps.mpi.bin}/mpicc", when: "+mpi"}
    - {arg: "FC=${deps.mpi.bin}/mpif90", when: "+mpi+fortran"}
  after_install: [{remove: "lib/*.la"}]

checks:
  - {file: lib/libhdf5.settings, expect: "HDF5 Version: ${version}"}
  - {file: lib/libhdf5_hl.so}
  - {file: include/H5pubconf.h, expect: "^#define H5_HAVE_FILTER_DEFLATE 1"}
  - {file: include/H5pubconf.h, expect: "^#define H5_HAVE_PARALLEL 1", when: "+mpi"}
  - {file: lib/libhdf5_fortran.so, when: "+fortran"}

test_files: [ranks.sh]
tests:
  - name: two ranks write one file
    when: "+mpi"
    run: h5pcc rows.c -o rows && sh ranks.sh 2 ./rows && h5dump -y -w 0 -d rows rows.h5 | tr -d '\n' | tr -s ' '
    expect: "DATA \\{ 0, 1, 2, 3, 10, 11, 12, 13 \\}"
    timeout: 120
  - name: compresses a file
    run: seq 1000 >numbers && h5import numbers -d 1000 -t TEXTIN -o plain.h5 && h5repack -f GZIP=6 plain.h5 small.h5 && h5diff plain.h5 small.h5 && h5dump -pH small.h5
    expect: COMPRESSION DEFLATE
