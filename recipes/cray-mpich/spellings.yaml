aliases:
  - {spec: [+wrappers, ~wrappers, ~cuda, ~rocm, build_system=generic], means: ""}
  - spec: [+cuda, +rocm]
    message: for GPU buffers, give a program Cray's GTL library through `ldflags` and `ldlibs`
