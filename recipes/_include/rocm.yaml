variants:
  rocm: {default: false, description: AMD GPUs}
  amdgpu_target:
    values: [gfx900, gfx906, gfx908, gfx90a, gfx942, gfx950, gfx1030, gfx1100, gfx1101, gfx1102, gfx1200, gfx1201]
    multi: true
    default: []
    sticky: true
    when: "+rocm"
    description: GPUs to compile for

depends:
  - {spec: hip, when: "+rocm"}
