spack: {lacks: [kernels, lapacke]}
easybuild: {name: OpenBLAS}

aliases:
  - {spec: [+dynamic_dispatch, +fortran, ~ilp64, +locking, +pic, +shared, build_system=makefile], means: ""}
