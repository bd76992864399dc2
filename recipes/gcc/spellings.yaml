spack: {lacks: [sanitizers]}
easybuild: {name: GCC}

aliases:
  - {spec: "+libsanitizer", means: "+sanitizers"}
  - {spec: "~libsanitizer", means: "~sanitizers"}
  - means: ""  # it is always built so
    spec: [languages=c, languages=c++, languages=fortran, ~binutils, ~graphite, ~mold, ~nvptx, ~piclibs, ~profiled,
           ~strip, build_system=autotools]
  - {spec: "+binutils", message: "it uses the host's assembler and linker, so leave this out"}
  - {spec: "build_type=*", message: "it is always optimised and has no debugging information, so leave this out"}
