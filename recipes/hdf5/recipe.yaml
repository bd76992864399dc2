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

# Where a record names only 1.14.6, earlier releases are taken to have the fault too.
advisories:
  - id: CVE-2025-2153
    when: &old "@:1.14.6"
    summary: A crafted file overflows the heap when a shared message is deleted
    url: https://www.cve.org/CVERecord?id=CVE-2025-2153
  - id: CVE-2025-2310
    when: *old
    summary: A crafted file overflows the heap when an attribute is decoded
    url: https://www.cve.org/CVERecord?id=CVE-2025-2310
  - id: CVE-2025-2914
    when: *old
    summary: A crafted file overflows the heap when a section of free space is written
    url: https://www.cve.org/CVERecord?id=CVE-2025-2914
  - id: CVE-2025-2915
    when: *old
    summary: A crafted file overflows the heap in the metadata accumulator
    url: https://www.cve.org/CVERecord?id=CVE-2025-2915
  - id: CVE-2025-2924
    when: *old
    summary: A crafted file overflows the heap when a local heap's free list is read
    url: https://www.cve.org/CVERecord?id=CVE-2025-2924
  - id: CVE-2025-2925
    when: *old
    summary: A crafted file makes it free memory twice
    url: https://www.cve.org/CVERecord?id=CVE-2025-2925
  - id: CVE-2025-2926
    when: *old
    summary: A crafted file crashes it when part of an object header is written
    url: https://www.cve.org/CVERecord?id=CVE-2025-2926
  - id: CVE-2025-6269
    when: *old
    summary: A crafted file overflows the heap when a cache image is loaded
    url: https://www.cve.org/CVERecord?id=CVE-2025-6269
  - id: CVE-2025-6750
    when: *old
    summary: A crafted file overflows the heap when a time of modification is written
    url: https://www.cve.org/CVERecord?id=CVE-2025-6750
  - id: CVE-2025-6816
    when: *old
    summary: A crafted file overflows the heap when the message on file space is written
    url: https://www.cve.org/CVERecord?id=CVE-2025-6816
  - id: CVE-2025-6857
    when: *old
    summary: A crafted file overflows the stack when a group's names are compared
    url: https://www.cve.org/CVERecord?id=CVE-2025-6857
  - id: CVE-2025-6858
    when: *old
    summary: A crafted file crashes it when a cache entry is flushed
    url: https://www.cve.org/CVERecord?id=CVE-2025-6858
  - id: CVE-2025-7067
    when: *old
    summary: A crafted file overflows the heap when a node of free space is written
    url: https://www.cve.org/CVERecord?id=CVE-2025-7067
  - id: CVE-2025-7068
    when: *old
    summary: A crafted file makes it leak memory
    url: https://www.cve.org/CVERecord?id=CVE-2025-7068
  - id: CVE-2025-44905
    when: *old
    summary: A crafted file overflows the heap in the scale-offset filter
    url: https://www.cve.org/CVERecord?id=CVE-2025-44905
  - id: CVE-2026-19025
    when: "@:2.3.0"
    summary: A dataset whose chunks have the wrong rank makes it divide by zero
    url: https://www.cve.org/CVERecord?id=CVE-2026-19025

depends:
  - zlib
  - {spec: mpi, type: [build, link, run], when: "+mpi"}
  - {spec: perl, type: build}

conflicts:
  - {spec: "^mpich~romio", message: parallel HDF5 needs MPI-IO}
  - {spec: "^mpich@4.0 netmod=ofi", message: "HDF5's parallel tests fail with this MPICH over libfabric; 4.1 mends that"}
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
