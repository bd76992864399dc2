name: tk
summary: Tcl's graphical toolkit
homepage: https://www.tcl-lang.org
license: TCL
versions: []

detect:
  programs: [wish]
  files: [lib/tkConfig.sh]
  libraries: ["libtkstub*.a"]
  version: {file: lib/pkgconfig/tk.pc, match: '^Version: ([0-9.]+[0-9])'}
system_packages: {debian: tk-dev, rhel: tk-devel}
