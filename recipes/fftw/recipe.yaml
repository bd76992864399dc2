name: fftw
summary: Fast Fourier transforms, serial, threaded and over MPI
homepage: https://www.fftw.org
license: GPL-2.0-or-later
category: runtime library
languages: [c]
url: "https://www.fftw.org/fftw-${version}.tar.gz"

versions:
  - {version: "3.3.10", sha256: "56c932549852cddcfafdab3820b0200c7742675be92179e59e6215b340e26467"}

variants:
  mpi: {default: true, description: Transforms over many ranks}
  precision: {values: [double, float], multi: true, default: [double, float], description: The libraries to build}
  simd:
    values: [sse2, avx, avx2, avx512]
    multi: true
    default: [sse2, avx, avx2]
    when: "target=x86_64:"
    description: Vector code, each kind used only where the CPU has it

depends:
  - {spec: mpi, type: [build, link, run], when: "+mpi"}

requires:
  - {any_of: ["precision=double", "precision=float"], message: there would be nothing to build}

# Each precision is a build of its own.
build:
  system: script
  args:
    - group: [--enable-shared, --disable-static, --disable-dependency-tracking, --disable-doc, --enable-threads]
    - {enable: mpi}
    - {enable: sse2, if: "simd=sse2"}
    - {enable: avx, if: "simd=avx"}
    - {enable: avx2, if: "simd=avx2"}
    - {enable: avx512, if: "simd=avx512"}
  configure_steps:
    - {run: 'mkdir -p by-precision/double; cd by-precision/double; ../../configure --prefix="$PREFIX" "$@"', when: "precision=double"}
    - {run: 'mkdir -p by-precision/float; cd by-precision/float; ../../configure --prefix="$PREFIX" --enable-float "$@"', when: "precision=float"}
  steps: [{run: 'for each in by-precision/*; do make -C "$each"; done'}]
  test_steps: [{run: 'for each in by-precision/*; do make -C "$each/tests" check; done'}]
  install_steps: [{run: 'for each in by-precision/*; do make -C "$each" install; done'}]
  after_install: [{remove: "lib/*.la"}]

checks:
  - when: "precision=double"
    group:
      - {file: lib/libfftw3_threads.so}
      - {file: lib/libfftw3_mpi.so, when: "+mpi"}
  - when: "precision=float"
    group:
      - {file: lib/libfftw3f_threads.so}
      - {file: lib/libfftw3f_mpi.so, when: "+mpi"}
  - {run: 'for each in "$PREFIX"/bin/fftw*-wisdom; do "$each" --version; done', expect: "version ${version}"}
  - {run: &symbols 'nm -D "$PREFIX"/lib/libfftw3*.so | grep solvtab_dft', expect: "_sse2$", when: "simd=sse2"}
  - {run: *symbols, expect: "_avx$", when: "simd=avx"}
  - {run: *symbols, expect: "_avx2$", when: "simd=avx2"}
  - {run: *symbols, expect: "_avx512$", when: "simd=avx512"}

test_files: [ranks.sh]
tests:
  - {name: plans a transform, run: fftw-wisdom -n -e cof64, expect: "^\\(fftw-${version} fftw_wisdom", when: "precision=double"}
  - name: finds a wave on two ranks
    when: "+mpi precision=double"
    run: mpicc $CPPFLAGS wave.c -o wave $LDFLAGS -lfftw3_mpi -lfftw3 -lm && sh ranks.sh 2 ./wave
    expect: &wave "^rank 1: 1024 at \\(19, 5\\)$"
    reject: &noise "^rank 0"
    timeout: 120
  - name: finds a wave on two ranks, in single precision
    when: "+mpi precision=float"
    run: mpicc -DSINGLE $CPPFLAGS wave.c -o wave $LDFLAGS -lfftw3f_mpi -lfftw3f -lm && sh ranks.sh 2 ./wave
    expect: *wave
    reject: *noise
    timeout: 120
