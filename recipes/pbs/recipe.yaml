name: pbs
summary: A PBS job scheduler (OpenPBS, PBS Professional or Torque), with its task manager library
homepage: https://www.openpbs.org
versions: []  # it has to match the cluster's daemons, so it comes from the host

detect:
  programs: [qstat]
  prefixes: [$PBS_EXEC, /opt/pbs]
  files: [include/tm.h]
  version: {run: [qstat, --version], match: '[Vv]ersion *[:=] *([0-9][0-9.]*[0-9])'}
system_packages: {rhel: torque-devel}
