name: tcl
summary: The Tcl interpreter and library
homepage: https://www.tcl-lang.org
license: TCL
versions: []

detect:
  programs: [tclsh]
  files: [lib/tclConfig.sh]
  libraries: ["libtclstub*.a"]
  version: {file: lib/pkgconfig/tcl.pc, match: '^Version: ([0-9.]+[0-9])'}
system_packages: {debian: tcl-dev, rhel: tcl-devel}
