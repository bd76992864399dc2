spack: {name: intel-oneapi-compilers}
