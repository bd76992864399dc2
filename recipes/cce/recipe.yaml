name: cce
summary: The Cray Compiling Environment, for C, C++ and Fortran
homepage: https://cpe.ext.hpe.com/docs/latest/cce/index.html
license: LicenseRef-HPE-Cray-Programming-Environment
category: compiler
versions: []

detect:
  # cc, CC and ftn run the compilers of whichever PrgEnv module is loaded.
  programs: [cc, craycc]
  version: {run: [cc, --version], match: '^Cray [A-Za-z+ :]+ [Vv]ersion ([0-9][0-9.]*[0-9])'}
  compilers: {c: [cc, craycc], cxx: [CC, crayCC], fortran: [ftn, crayftn]}
  variables: ["CRAY*", "PE_*", "CC_X86_64", "CC_AARCH64", "FTN_*", "GCC_X86_64", "GCC_AARCH64"]
  native: {run: ["-###", -x, c, -c, /dev/null], match: '"-target-cpu" "([^"]+)"'}
  # The drivers add flags for $CRAY_CPU_TARGET, so the baseline needs its own too.
  targets:
    - {target: [haswell, broadwell], flags: "-march=${cpu}", fortran: "-hcpu=${cpu}"}
    - {target: skylake_avx512, flags: "-march=${cpu}", fortran: -hcpu=x86-skylake}
    - {target: cascadelake, flags: "-march=${cpu}", fortran: -hcpu=x86-cascadelake}
    - {target: znver2, flags: "-march=${cpu}", fortran: -hcpu=x86-rome}
    - {target: znver3, flags: "-march=${cpu}", fortran: -hcpu=x86-milan}
    - {target: znver4, flags: "-march=${cpu}", fortran: -hcpu=x86-genoa}
    - {target: znver5, flags: "-march=${cpu}", fortran: -hcpu=x86-turin}
    - {target: "x86_64:", flags: "-march=${cpu}", fortran: -hcpu=x86-64}
    - {target: aarch64, flags: []}
    - {flags: "-mcpu=${cpu}", fortran: []}
