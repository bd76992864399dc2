name: cuda
summary: NVIDIA's GPU toolkit
homepage: https://developer.nvidia.com/cuda-toolkit
license: LicenseRef-NVIDIA-CUDA-EULA
found_as: [CUDAToolkit, cudart]
cpe: "cpe:2.3:a:nvidia:cuda_toolkit"
versions: []

variants:
  nvml: {default: true, description: "Has nvml.h, the header of the management library"}

detect:
  programs: [nvcc]
  prefixes: [$CUDA_HOME, $CUDA_PATH, /usr/local/cuda]
  files: [include/cuda_runtime.h]
  version: {run: [nvcc, --version], match: 'release [0-9.]+, V([0-9.]+)'}
  run_time_files: ["lib/libcudart.so*"]  # and not the whole toolkit
  variants:
    - {spec: "+nvml", file: include/nvml.h}
system_packages: {debian: nvidia-cuda-toolkit, rhel: cuda-toolkit}
