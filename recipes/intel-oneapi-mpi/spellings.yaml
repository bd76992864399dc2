spack: {lacks: [wrappers]}
easybuild: {name: impi}
other_names: [intel-mpi]
aliases:
  - means: ""  # as Intel ships it
    spec: [+envmods, ~classic-names, ~external-libfabric, ~generic-names, ~ilp64, build_system=generic]
