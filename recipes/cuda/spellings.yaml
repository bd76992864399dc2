spack: {lacks: [nvml]}
easybuild: {name: CUDA}
