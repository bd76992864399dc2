spack: {lacks: [ucx, libfabric, verbs, psm, psm2, ucc, xpmem, knem, slurm, lsf, sge, tm, platform]}
easybuild: {name: OpenMPI}

aliases:
  # Naming a fabric or a scheduler replaces the default one.
  - {spec: fabrics=ucx, means: "+ucx"}
  - {spec: fabrics=ucc, means: "+ucc+ucx"}
  - {spec: fabrics=ofi, means: "+libfabric", replaces: ucx}
  - {spec: fabrics=verbs, means: "+verbs", replaces: ucx}
  - {spec: fabrics=psm, means: "+psm", replaces: ucx}
  - {spec: fabrics=psm2, means: "+psm2", replaces: ucx}
  - {spec: fabrics=xpmem, means: "+xpmem", replaces: ucx}
  - {spec: fabrics=knem, means: "+knem", replaces: ucx}
  - {spec: fabrics=cma, means: "@4:", replaces: ucx}
  - {spec: fabrics=none, means: "~ucx~libfabric~psm2~xpmem~knem"}
  - {spec: schedulers=slurm, means: "+slurm"}
  - {spec: schedulers=lsf, means: "+lsf", replaces: slurm}
  - {spec: schedulers=sge, means: "+sge", replaces: slurm}
  - {spec: schedulers=tm, means: "+tm", replaces: slurm}
  - {spec: schedulers=none, means: "~slurm~lsf~sge~tm"}
  - {spec: [fabrics=auto, schedulers=auto], means: "", export: false}  # the defaults
  - {spec: "cuda_arch=*", means: "+cuda"}  # one build serves every GPU
  - {spec: cuda_arch=none, means: "", export: false}
  - {spec: "+openshmem", means: "+ucx"}
  - {spec: "~openshmem", means: ""}  # as in Spack, OpenSHMEM is built wherever UCX is
  - means: "@4:"  # it is built so from 4 on; Spack's +vt does nothing after 1.10
    spec: [+atomics, +orterunprefix, +thread_multiple, +vt, ~cxx, ~internal-hwloc, ~internal-libevent]
  - means: ""  # it is always built so
    spec: [+legacylaunchers, +rsh, +romio, romio-filesystem=none, romio-filesystem=nfs, romio-filesystem=testfs,
           romio-filesystem=ufs, +wrapper-rpath, ~debug, ~ipv6, ~java, ~memchecker, ~rocm, ~two_level_namespace, ~vt,
           build_system=autotools]
  - {spec: [~cray-xpmem, ~cxx_exceptions, ~singularity, ~sqlite3], means: "", export: false}  # few of Spack's builds have them
  - {spec: [fabrics=hcoll, fabrics=fca], message: "for offloaded collectives there is `+ucc`"}
  - {spec: fabrics=mxm, message: "`+ucx` has taken the place of MXM"}
  - {spec: romio-filesystem=lustre, message: "ROMIO has only its plain drivers; `+lustre` gives OMPIO one for Lustre"}
  - {spec: romio-filesystem=gpfs, message: "ROMIO has only its plain drivers; `+gpfs` gives OMPIO one for GPFS"}
  - {spec: "~romio", message: "ROMIO is always built beside OMPIO, so leave this out"}
  - {spec: "~orterunprefix", message: "mpirun always passes its prefix to other nodes, so leave this out"}
  - {spec: "~legacylaunchers", message: "mpirun is always installed, so leave this out; srun works beside it"}
