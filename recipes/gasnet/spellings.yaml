spack: {lacks: [pmi]}
easybuild: {name: GASNet}

aliases:
  - {spec: pmi=none, means: "~pmi"}
  - {spec: pmi=2, means: "+pmi"}
  - means: ""  # it is always built so, or the choice is left to the recipe
    spec: [pshm=auto, pthreads=auto, threadmode=auto, ibv_spawner=auto, ofi_spawner=auto, ucx_spawner=auto,
           ofi_provider=auto, ibv_max_hcas=1, segment=fast, ~cuda, ~debug, ~level_zero, ~pic, ~rocm, build_system=generic]
  - {spec: "+mpi_compat", means: "conduits=mpi"}
  - {spec: "~mpi_compat", message: "it is on exactly when `conduits` has mpi, so leave this out"}
  - {spec: pmi=auto, means: "", export: false}
