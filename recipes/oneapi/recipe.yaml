name: oneapi
summary: Intel's oneAPI compilers for C, C++ and Fortran
homepage: https://www.intel.com/content/www/us/en/developer/tools/oneapi/overview.html
license: LicenseRef-Intel-End-User-License-Agreement
category: compiler
versions: []

detect:
  # Fortran is a product of its own, which a host may have without the others.
  programs: [icx, ifx]
  companions: [xiar, xild]
  prefixes: [$CMPLR_ROOT, /opt/intel/oneapi/compiler/latest]
  version:
    run: [icx, --version]
    match: '^Intel\(R\) oneAPI .*Compiler ([0-9.]+)|^ifx \(IF[A-Z]+\) ([0-9.]+)'
  compilers: {c: icx, cxx: icpx, fortran: ifx}
  runtime: {c: [libimf.so, libiomp5.so], cxx: libstdc++.so, fortran: libifcore.so}
  native: {run: ["-###", -x, c, -c, /dev/null], match: '"-target-cpu" "([^"]+)"'}
  # What Intel's own -x builds refuses to start on other makers' CPUs.
  targets:
    - {target: x86_64, flags: []}
    - {flags: "-march=${cpu}"}
