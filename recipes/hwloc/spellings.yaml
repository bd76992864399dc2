aliases:
  - {spec: "cuda_arch=*", means: "+cuda"}  # one build serves every GPU
  - {spec: cuda_arch=none, means: "", export: false}
  - means: ""  # it is always built so; it finds PCI devices through Linux, without libpciaccess
    spec: [+pci, libs=shared, ~cairo, ~gl, ~level_zero, ~libudev, ~libxml2, ~netloc, ~nvml, ~opencl, ~rocm,
           build_system=autotools]
  - {spec: "~oneapi-level-zero", means: "", export: false}
  - {spec: "+libxml2", message: "it reads and writes XML with its own parser, so leave this out"}
  - {spec: libs=static, message: "only the shared library is built, so write `libs=shared`"}
