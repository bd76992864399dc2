spack: {name: py-mpi4py}
