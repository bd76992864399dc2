name: clang
summary: The LLVM compilers for C and C++
homepage: https://clang.llvm.org
license: Apache-2.0 WITH LLVM-exception
category: compiler
versions: []

detect:
  programs: [clang]
  companions: ["llvm-*", "lld*", "clang-scan-deps*"]
  version: {run: [clang, --version], match: 'clang version ([0-9][0-9.]*[0-9])'}
  unless: {run: [clang, --version], match: 'AOCC[_.]|Intel\(R\) oneAPI|^Cray clang'}
  compilers: {c: clang, cxx: clang++, fortran: [flang, flang-new, gfortran]}
  runtime: {c: [libgcc_s.so.1, libomp.so], cxx: [libstdc++.so, libc++.so.1], fortran: libgfortran.so}
  native: {run: ["-###", -x, c, -c, /dev/null], match: '"-target-cpu" "([^"]+)"'}
system_packages: {debian: clang, rhel: clang}
