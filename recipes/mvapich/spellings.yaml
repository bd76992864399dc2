easybuild: {name: MVAPICH}
other_names: [mvapich2, mvapich2-gdr, mvapich2x, mvapich-plus]
aliases:
  - means: ""  # the copy is as its owner built it
    spec: [+wrapperrpath, ~wrapperrpath, +regcache, ~regcache, +alloca, ~alloca, +debug, ~debug, +hwloc_graphics,
           ~hwloc_graphics, +hwlocv2, ~hwlocv2, "ch3_rank_bits=*", "fabrics=*", "file_systems=*", "netmod=*",
           "pmi_version=*", "process_managers=*", "threads=*", "build_system=*"]
