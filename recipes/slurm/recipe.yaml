name: slurm
summary: Job scheduler
homepage: https://slurm.schedmd.com
license: GPL-2.0-or-later
cpe: "cpe:2.3:a:schedmd:slurm"
versions: []  # it has to match the cluster's daemons, so it comes from the host

variants:
  pmi: {default: true, description: Has the headers of its PMI libraries}

detect:
  programs: [srun]
  prefixes: [$SLURM_ROOT, /opt/slurm]
  version: {run: [srun, --version], match: '^slurm[a-z-]* ([0-9][0-9.]*[0-9])'}
  variants:
    - {spec: "+pmi", file: include/slurm/pmi2.h}
system_packages: {debian: slurm-client libpmi2-0-dev, rhel: slurm slurm-devel}
