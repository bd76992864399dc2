spack: {lacks: [simd]}
easybuild: {name: FFTW}

aliases:
  - {spec: [+shared, ~openmp, ~pfft_patches, build_system=autotools], means: ""}
  - {spec: "+openmp", message: "its threaded libraries use POSIX threads; leave this out, and link with -lfftw3_threads"}
