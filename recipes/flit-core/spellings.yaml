spack: {name: py-flit-core}
