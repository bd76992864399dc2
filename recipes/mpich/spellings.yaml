easybuild: {name: MPICH}

aliases:
  - {spec: [pmi=pmi, +hydra], means: pmi=default}
  - {spec: "~hydra", means: pmi=pmix}
  - means: ""  # it is always built so; in Spack, neither setting of pci reaches configure
    spec: [device=ch4, datatype-engine=auto, +hwloc, +pci, ~pci, +wrapperrpath, ~argobots, ~hcoll,
           ~level_zero, ~libxml2, ~rocm, ~slurm, ~vci, ~verbs, ~xpmem, build_system=autotools]
  - {spec: pmi=pmi2, message: "use `pmi=default`, or `pmi=pmix` for a launcher that speaks PMIx"}
  - {spec: pmi=cray, message: "on a Cray, use its own MPICH"}
  - {spec: "+slurm", message: "no library of Slurm's is linked, so leave this out; mpiexec still uses an allocation"}
  - {spec: [netmod=tcp, device=ch3, "device=ch3:sock"], message: "for TCP, use `netmod=ofi ^libfabric fabrics=tcp`"}
  - {spec: [+verbs, netmod=mxm], message: "`netmod=ucx ^ucx+verbs` uses InfiniBand"}
  - {spec: "+libxml2", message: "hwloc reads XML with its own parser, so leave this out"}
