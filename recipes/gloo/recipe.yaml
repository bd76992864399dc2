name: gloo
summary: Collective communication library for machine learning
homepage: https://github.com/pytorch/gloo
license: BSD-3-Clause
category: runtime library
languages: [c, cxx]
git: https://github.com/facebookincubator/gloo.git
include: [cuda, rocm]

# Gloo makes no releases: a version is a commit, named by its date.
versions:
  - {version: "2025-12-02", commit: "3135b0b41b67dde590eef0938a0bf3d6238df5f7"}
  - version: "2025-09-12"
    preferred: true
    commit: "d97133adbf6f9987b03c051c8f97e8df6e8adb6b"
    alternates:
      - sha256: "43d930375720059ac67b1619c7d020d5d2cee79757caf4e75a1bfedb8eeb2b42"  # Debian's export
  - {version: "2025-08-21", commit: "54cbae0d3a67fa890b4c3d9ee162b7860315e341"}
  - {version: "2025-06-04", commit: "c7b7b022c124d9643957d9bd55f57ac59fce8fa2"}
  - {version: "2024-11-26", commit: "accd654da3dbe0074096b503a64e7dca997f0805"}
  - version: "2023-12-03"
    commit: "5354032ea08eadd7fc4456477f7f7c6308818509"
    alternates:
      - sha256: "66d6fadb7b07cfcff08f74ae2acfab504e780d6b7536ee74d2011718cda25030"  # Debian's export

variants:
  verbs: {default: true, description: InfiniBand transport}
  libuv: {default: true, description: TCP transport on libuv}
  redis: {default: true, description: Rendezvous through Redis}
  mpi: {default: false, description: Rendezvous through MPI}
  avx: {default: true, when: "target=x86_64:", description: Half-precision arithmetic with AVX and F16C}
  nccl: {default: false, description: Collectives between NVIDIA GPUs through NCCL}
  rccl: {default: false, description: Collectives between AMD GPUs through RCCL}

depends:
  - {spec: ["cmake@3.21:", pkgconf], type: build}
  - {spec: rdma-core, when: "+verbs"}
  - {spec: libuv, when: "+libuv"}
  - {spec: hiredis, when: "+redis"}
  - {spec: mpi, when: "+mpi"}
  - {spec: nccl, when: "+nccl"}
  - {spec: rccl, when: "+rccl"}
  - {spec: python, type: build, when: "+rocm"}

conflicts:
  - {spec: "+nccl", when: "~cuda", message: NCCL needs CUDA}
  - {spec: "+rccl", when: "~rocm", message: RCCL needs ROCm}
  - {spec: "+cuda+rocm", message: Gloo is built for one kind of GPU}
  - {spec: "amdgpu_target=none", message: "name the GPUs, as in amdgpu_target=gfx90a"}

build:
  system: cmake
  before_configure:
    - {edit: CMakeLists.txt, match: '-std=c\+\+1[14] ', replace: "", optional: true}
    # The C++ library of GCC 15 no longer brings this header in by itself.
    - {edit: gloo/types.h, match: "^#pragma once$", replace: "#pragma once\n#include <cstdint>", when: "@:2025-06-04 %gcc@15:"}
    # A versioned SONAME for each library.
    - edit: gloo/CMakeLists.txt
      match: 'install\(TARGETS (gloo[a-z_]*) '
      replace: "set_target_properties(\\1 PROPERTIES VERSION $${GLOO_VERSION} SOVERSION 0)\ninstall(TARGETS \\1 "
    # USE_AVX alone does nothing: math.cc is left out of the library, and math.h never sees the setting.
    - when: "+avx"
      group:
        - {edit: gloo/CMakeLists.txt, match: '^(add_library\(gloo .*)\)$', replace: '\1 math.cc)'}
        - {edit: gloo/math.h, match: "^#pragma once$", replace: "#pragma once\n#include \"gloo/config.h\""}
    - when: "+cuda"
      group:
        # Gloo's own list of GPUs would be added to cuda_arch.
        - {edit: cmake/Cuda.cmake, match: '(gloo_known_gpu_archs) "[0-9 ]+"', replace: '\1 ""', optional: true}
        - edit: cmake/GlooConfig.cmake.in
          match: "^# import targets$"
          replace: "find_package(CUDAToolkit QUIET)  # gloo_cuda links CUDA::cudart"
    # Hip.cmake overwrites a GLOO_ROCM_ARCH given to CMake.
    - {edit: cmake/Hip.cmake, match: '^ *SET\(GLOO_ROCM_ARCH .*$', replace: "", optional: true, when: "+rocm"}
  env:
    - {append: CXXFLAGS, value: -mf16c, separator: " ", when: "+avx"}
    - {append: LDFLAGS, value: "-Wl,--exclude-libs,ALL", separator: " "}  # keeps libuv's symbols private
    - {set: ROCM_PATH, value: "${deps.hip.prefix}", when: "+rocm"}
  args:
    - -DCMAKE_BUILD_TYPE=RelWithDebInfo
    - -DCMAKE_CXX_STANDARD=17
    - -DBUILD_SHARED_LIBS=ON
    - -DBUILD_TEST=OFF
    - -DBUILD_EXAMPLES=OFF
    - -DBUILD_BENCHMARK=OFF
    - -DSCCACHE_EXECUTABLE=OFF
    - {arg: -DCMAKE_POLICY_VERSION_MINIMUM=3.5, when: "^cmake@4:"}
    - {define: USE_IBVERBS, if: "+verbs"}
    - {define: USE_LIBUV, if: "+libuv"}
    - {define: USE_REDIS, if: "+redis"}
    - {define: USE_MPI, if: "+mpi"}
    - {define: USE_AVX, if: "+avx"}
    - {define: USE_CUDA, if: "+cuda"}
    - {define: USE_NCCL, if: "+nccl"}
    - {define: USE_ROCM, if: "+rocm"}
    - {define: USE_RCCL, if: "+rccl"}
    - when: "+cuda"
      group:
        - -DGLOO_USE_CUDA_TOOLKIT=ON
        - "-DCUDAToolkit_ROOT=${deps.cuda.prefix}"
        - "-DCMAKE_CUDA_COMPILER=${deps.cuda.bin}/nvcc"
        - "-DCMAKE_CUDA_HOST_COMPILER=${compiler.cxx}"
        - -DCMAKE_CUDA_STANDARD=17
        - {define: CMAKE_CUDA_ARCHITECTURES, value: "${variants.cuda_arch}", unless: "cuda_arch=none"}
    - {arg: "-DNCCL_ROOT_DIR=${deps.nccl.prefix}", when: "+nccl"}
    - {define: GLOO_ROCM_ARCH, value: "${variants.amdgpu_target}", when: "+rocm"}

# CMake only warns when it drops a feature, so config.h is the evidence.
checks:
  - {file: lib/libgloo.so.0}
  - {file: share/cmake/Gloo/GlooConfig.cmake}
  - {file: include/gloo/config.h, expect: GLOO_USE_IBVERBS 1, when: "+verbs"}
  - {file: include/gloo/config.h, expect: GLOO_USE_LIBUV 1, when: "+libuv"}
  - {file: include/gloo/config.h, expect: GLOO_USE_REDIS 1, when: "+redis"}
  - {file: include/gloo/config.h, expect: GLOO_USE_MPI 1, when: "+mpi"}
  - {run: 'nm -DC "$PREFIX/lib/libgloo.so" | grep float16', expect: " T void gloo::sum<gloo::float16>", when: "+avx"}
  - {file: include/gloo/config.h, expect: GLOO_USE_NCCL 1, when: "+nccl"}
  - {file: include/gloo/config.h, expect: GLOO_USE_RCCL 1, when: "+rccl"}
  - {file: lib/libgloo_cuda.so.0, when: "+cuda"}
  - {file: lib/libgloo_hip.so.0, when: "+rocm"}

test_files: [gpu.sh, two-nodes.sh]
tests:
  - {name: allreduce over TCP, run: sh allreduce.sh tcp, expect: "^tcp, 2 processes: sum=3$", timeout: 300}
  - {name: allreduce over libuv, run: sh allreduce.sh uv, expect: "^uv, 2 processes: sum=3$", timeout: 300, when: "+libuv"}
  - {name: buffers in GPU memory, when: "+cuda", run: sh on-gpu.sh, expect: "^GPU buffers: 0 wrong$", skip: "^skipped: (.*)"}
  - name: allreduce between two nodes
    when: "+verbs"
    nodes: 2
    packets: 100
    run: sh verbs.sh
    expect: "^transport: ibverbs"
    measure: {latency_us: "^latency: ([0-9.]+) us", bandwidth_mb_s: "^bandwidth: ([0-9.]+) MB/s"}
