spack: {name: llvm}
