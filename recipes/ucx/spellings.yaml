spack: {lacks: [ugni]}
easybuild: {name: UCX}

aliases:
  - {spec: "+mlx5-dv", means: "+mlx5_dv", export: false}  # as Spack once spelt these two
  - {spec: "~mlx5-dv", means: "~mlx5_dv", export: false}
  - {spec: "+ib-hw-tm", means: "+ib_hw_tm", export: false}
  - {spec: "~ib-hw-tm", means: "~ib_hw_tm", export: false}
  - {spec: simd=auto, means: "+optimizations"}
  - {spec: simd=none, means: "~optimizations"}
  - {spec: "cuda_arch=*", means: "+cuda"}  # Spack does not pass the value on either
  - {spec: cuda_arch=none, means: "", export: false}
  - means: ""  # it is always built so
    spec: [+examples, +numa, +openmp, +pic, libs=shared, opt=3, ~assertions, ~backtrace_detail, ~debug,
           ~gtest, ~logging, ~parameter_checking, ~ucg, ~vfs, build_system=autotools]
  - {spec: "~cm", means: "", export: false}
  - {spec: [simd=avx, simd=sse41, simd=sse42], message: "`+optimizations` uses what the target has, as in `target=x86_64_v3`"}
  - {spec: "+cm", message: "UCX has dropped the IB connection manager; there is `+rdmacm`"}
  - {spec: libs=static, message: "only the shared library is built, so write `libs=shared`"}
