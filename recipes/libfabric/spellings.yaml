aliases:
  - {spec: "cuda_arch=*", means: "+cuda"}  # one build serves every GPU
  - {spec: cuda_arch=none, means: "", export: false}
  - {spec: "+cuda_dlopen", means: "+cuda"}
  - {spec: "~cuda_dlopen", means: "~cuda"}
  - means: ""  # it is always built so
    spec: [~asan, ~debug, ~gdrcopy, ~kdreg, ~level_zero, ~lsan, ~rocm, ~tsan, ~ubsan, ~uring,
           build_system=autotools]
  - {spec: fabrics=cxi, message: "only a Cray's own libfabric has it; leave this out, and use that copy"}
  - {spec: fabrics=psm2, message: "for Omni-Path there is `openmpi+psm2`"}
  - {spec: [fabrics=mlx, fabrics=ucx], message: "for InfiniBand and RoCE, use `fabrics=verbs,rxm`"}
