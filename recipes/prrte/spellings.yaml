spack: {lacks: [slurm, lsf, sge, tm]}
easybuild: {name: PRRTE}

aliases:
  - {spec: schedulers=slurm, means: "+slurm"}
  - {spec: schedulers=lsf, means: "+lsf", replaces: slurm}
  - {spec: schedulers=sge, means: "+sge", replaces: slurm}
  - {spec: schedulers=tm, means: "+tm", replaces: slurm}
  - {spec: schedulers=none, means: "~slurm~lsf~sge~tm"}
  - {spec: build_system=autotools, means: ""}
