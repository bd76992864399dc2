easybuild: {name: HDF5}

aliases:
  - {spec: [+hl, +shared, +tools, ~cxx, ~java, ~map, ~subfiling, ~szip, ~threadsafe, api=default], means: ""}
  - {spec: [api=v114, ~ipo, build_type=Release, build_system=autotools], means: "", export: false}
  - {spec: "~hl", message: "the high-level library is always built, so leave this out"}
  - {spec: [build_system=cmake, "generator=*"], message: "it is built with Autotools and has no CMake package files, so leave this out"}
