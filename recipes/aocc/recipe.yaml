name: aocc
summary: AMD's optimizing compilers for C, C++ and Fortran
homepage: https://www.amd.com/en/developer/aocc.html
license: LicenseRef-AMD-AOCC-EULA
category: compiler
versions: []

detect:
  programs: [clang]
  companions: ["llvm-*", "lld*"]
  prefixes: ["/opt/AMD/aocc-compiler-*"]
  # The first number that it prints is LLVM's.
  version: {run: [clang, --version], match: 'AOCC[_.][A-Z.]*([0-9]+)[_.]([0-9]+)[_.]([0-9]+)'}
  compilers: {c: clang, cxx: clang++, fortran: flang}
  runtime: {c: libomp.so, cxx: libstdc++.so, fortran: libflang.so}
  native: {run: ["-###", -x, c, -c, /dev/null], match: '"-target-cpu" "([^"]+)"'}
  targets:
    - {flags: "-march=${cpu}"}
