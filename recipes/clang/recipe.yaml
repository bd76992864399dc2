name: clang
summary: The LLVM compilers for C and C++
homepage: https://clang.llvm.org
license: Apache-2.0 WITH LLVM-exception
category: compiler
versions: []

detect:
  programs: [clang]
  version: {run: [clang, --version], match: 'clang version ([0-9][0-9.]*[0-9])'}
  compilers: {c: clang, cxx: clang++, fortran: [flang, flang-new, gfortran]}
  native: {run: ["-###", -x, c, -c, /dev/null], match: '"-target-cpu" "([^"]+)"'}
system_packages: {debian: clang, rhel: clang}
