name: gcc
summary: The GNU compilers for C, C++ and Fortran
homepage: https://gcc.gnu.org
license: GPL-3.0-or-later
cpe: "cpe:2.3:a:gnu:gcc"
category: compiler
languages: [c, cxx]
url: "https://ftp.gnu.org/gnu/gcc/gcc-${version}/gcc-${version}.tar.xz"

versions:
  - {version: "15.2.0", sha256: "438fd996826b0c82485a29da03a72d71d6e3541a83ec702df4271f6fe025d24e"}
  - {version: "14.3.0", sha256: "e0dc77297625631ac8e50fa92fffefe899a4eb702592da5c32ef04e2293aca3a"}
  - {version: "14.2.0", sha256: "a7b39bc69cbf9e25826c5a60ab26477001f7c08d85cec04bc0e29cabed6f3cc9"}
  - {version: "13.4.0", sha256: "9c4ce6dbb040568fdc545588ac03c5cbc95a8dbf0c7aa490170843afb59ca8f5"}
  - {version: "13.2.0", sha256: "e275e76442a6067341a27f04c5c6b83d8613144004c0413528863dc6b5c743da"}
  - {version: "12.5.0", sha256: "71cd373d0f04615e66c5b5b14d49c1a4c1a08efa7b30625cd240b11bab4062b3"}
  - version: "12.2.0"
    sha256: "e549cf9cf3594a00e27b6589d4322d70e0720cdd213f39beb4181e06926230ff"
    preferred: true
    alternates:
      - sha256: "b8298be16aeeb96a889c6afed0a8e2241b47452e89cc81fe65ea849d5c740fcb"  # Debian's, without the manuals
        prepare:
          - {run: [tar, -xf, gcc-12.2.0-dfsg.tar.xz, --strip-components=1]}
          - {remove: "*.tar.xz"}
          - {edit: gcc/Makefile.in, match: "install-cpp install-man install-info ", replace: "install-cpp "}
  - {version: "11.5.0", sha256: "a6e21868ead545cf87f0c01f84276e4b5281d672098591c1c896241f09363478"}

variants:
  bootstrap: {default: false, description: "Build it three times, the last two with itself, and compare"}
  sanitizers: {default: false, description: The libraries for -fsanitize}

depends: ["gmp@4.3.2:", "mpfr@3.1:", "mpc@1.0.1:"]

build:
  system: autotools
  out_of_tree: true
  env:
    # Debugging information would add a gigabyte. The request's own flags come after these.
    - {prepend: CFLAGS, value: -O2 -g0, separator: " "}
    - {prepend: CXXFLAGS, value: -O2 -g0, separator: " "}
  args:
    - --enable-languages=c,c++,fortran
    - {enable: bootstrap}
    - {enable: libsanitizer, if: "+sanitizers"}
    - "--with-gmp=${deps.gmp.prefix}"
    - "--with-mpfr=${deps.mpfr.prefix}"
    - "--with-mpc=${deps.mpc.prefix}"
    - --disable-multilib
    - --disable-nls
    - --disable-plugin
    - --disable-libcc1
    - --disable-libitm
    - --disable-libssp
    - --disable-libvtv
    - --disable-libstdcxx-pch
    # configure would use these if the host had them.
    - --without-isl
    - --without-zstd
    - MAKEINFO=true
    # LDFLAGS reaches neither the runtime libraries nor the later stages.
    - "LDFLAGS_FOR_TARGET=-Wl,--disable-new-dtags -Wl,-rpath,${prefix}/lib64 -Wl,-rpath,${prefix}/lib"
    - arg: "--with-boot-ldflags=-static-libstdc++ -static-libgcc -Wl,--disable-new-dtags \
        -Wl,-rpath,${deps.gmp.lib} -Wl,-rpath,${deps.mpfr.lib} -Wl,-rpath,${deps.mpc.lib}"
      when: "+bootstrap"
  make_args:
    - {arg: BOOT_CFLAGS=-O2, when: "+bootstrap"}
  after_install:
    - {remove: "lib*/**/*.la"}
    - {script: finish.sh}

checks:
  - {run: [gcc, -dumpfullversion], expect: "^${version}$"}
  # Each program uses a runtime library, which it has to find in the prefix. A host that restores GCC
  # only for those libraries may have no headers or linker.
  - run: |
      [ -e /usr/include/stdio.h ] && command -v ld || { echo cannot link here; exit; }
      cd "$TMPDIR"
      printf '%s\n' 'int main(void) { int n = 0;
      #pragma omp parallel num_threads(2) reduction(+: n)
      n++; return __builtin_printf("C %d\n", n) < 0; }' >check.c
      gcc -O2 -flto -fopenmp check.c -o check && ./check && ldd check | grep -F "$PREFIX" | grep libgomp
    expect: "^(C 2|cannot link here)$"
  - run: |
      [ -e /usr/include/stdio.h ] && command -v ld || { echo cannot link here; exit; }
      cd "$TMPDIR"
      printf '%s\n' '#include <iostream>
      int main() { try { throw 42; } catch (int n) { std::cout << "C++ " << n << "\n"; } }' >check.cc
      g++ check.cc -o check && ./check && ldd check | grep -F "$PREFIX" | grep libstdc++
    expect: '^(C\+\+ 42|cannot link here)$'
  - run: |
      [ -e /usr/include/stdio.h ] && command -v ld || { echo cannot link here; exit; }
      cd "$TMPDIR"
      echo 'use omp_lib; print "(a, i0)", "Fortran ", sum([40, 2]) + omp_get_thread_num(); end' >check.f90
      gfortran -fopenmp check.f90 -o check && ./check && ldd check | grep -F "$PREFIX" | grep libgfortran
    expect: "^(Fortran 42|cannot link here)$"
  - {file: "lib*/libasan.so", when: "+sanitizers"}

env:
  run:
    - {set: CC, value: "${prefix}/bin/gcc"}
    - {set: CXX, value: "${prefix}/bin/g++"}
    - {set: FC, value: "${prefix}/bin/gfortran"}
    - {set: F77, value: "${prefix}/bin/gfortran"}

detect:
  programs: [gcc]
  companions: ["gcc-ar*", "gcc-nm*", "gcc-ranlib*", "cpp*"]
  version: {run: [gcc, -dumpfullversion, -dumpversion], match: '^([0-9][0-9.]*)$'}
  unless: {run: [gcc, --version], match: 'clang version|oneAPI|NVIDIA Compilers'}
  compilers: {c: gcc, cxx: g++, fortran: gfortran}
  runtime: {c: [libgcc_s.so.1, libgomp.so], cxx: libstdc++.so, fortran: libgfortran.so}
  native: {run: [-Q, --help=target], match: '^ +-m[archpu]+=[[:space:]]+([a-z][a-z0-9_.+-]+)'}
system_packages: {debian: gcc g++ gfortran, rhel: gcc gcc-c++ gcc-gfortran}
