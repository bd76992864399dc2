name: mpi4py
summary: MPI for Python
homepage: https://mpi4py.github.io
license: BSD-3-Clause
languages: [c]
url: "https://github.com/mpi4py/mpi4py/releases/download/${version}/mpi4py-${version}.tar.gz"
versions:
  - version: "4.0.3"
    sha256: "de2710d73e25e115865a3ab63d34a54b2d8608b724f761c567b6ad58dd475609"
    alternates: [{sha256: "0a1ccd6aa5d2edcd18a7037b208f241964192b7ca7c005cc2dc2399d3c66b3c7"}]  # as Debian has it
depends:
  - {spec: mpi, type: [build, link, run]}
  - {spec: ["cython@3:", "setuptools@42:"], type: build}
build: {system: python, minutes: 3}
test_files: [ranks.sh]
tests:
  - {name: allreduce on two ranks, run: sh ranks.sh 2 python3 allreduce.py, expect: "^2 ranks agree"}
