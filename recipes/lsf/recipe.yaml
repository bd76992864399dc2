name: lsf
summary: Job scheduler (IBM Spectrum LSF)
homepage: https://www.ibm.com/products/hpc-workload-management
versions: []  # it has to match the cluster's daemons, so it comes from the host

# Its programs and libraries are in VERSION/PLATFORM, and its headers in VERSION.
detect:
  programs: [bsub]
  files: [../include/lsf/lsbatch.h, lib/libbat.so]
  version: {name: .., match: '^([0-9.]*[0-9])$'}
