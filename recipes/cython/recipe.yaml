name: cython
summary: Translates a typed Python to C
homepage: https://cython.org
license: Apache-2.0
languages: []

versions:
  - version: "3.0.11"
    git: "https://github.com/cython/cython.git"
    tag: "${version}"
    alternates: [{sha256: "035baea0a04f381d1566728dd8be8c2c4f0371da58daa267084a7f53245cf349"}]  # as Debian has it

depends:
  - {spec: setuptools, type: [build, run]}

build:
  system: python
  # Compiling itself would take minutes, to save a dependent seconds.
  env: [{set: NO_CYTHON_COMPILE, value: "true"}]

checks:
  - {run: "echo 'cdef int n = 1' >demo.pyx && cython -3 demo.pyx && cat demo.c", expect: PyInit_demo}
