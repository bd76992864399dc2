name: gcc
summary: The GNU compilers for C, C++ and Fortran
homepage: https://gcc.gnu.org
license: GPL-3.0-or-later
category: compiler
versions: []

detect:
  programs: [gcc]
  version: {run: [gcc, -dumpfullversion, -dumpversion], match: '^([0-9][0-9.]*)$'}
  compilers: {c: gcc, cxx: g++, fortran: gfortran}
  native: {run: [-Q, --help=target], match: '^ +-m[archpu]+=[[:space:]]+([a-z][a-z0-9_.+-]+)'}
system_packages: {debian: gcc g++ gfortran, rhel: gcc gcc-c++ gcc-gfortran}
