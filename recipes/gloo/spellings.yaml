spack: {lacks: [verbs, redis, mpi, avx, nccl, rccl, rocm, amdgpu_target]}

aliases:
  - {spec: [~ipo, build_type=RelWithDebInfo, generator=make, "generator=*", build_system=cmake], means: ""}
  - {spec: build_type=Release, message: "it is always built as RelWithDebInfo, so leave this out"}
