spack: {lacks: [mad, diags]}

aliases:
  - {spec: [~ipo, ~man_pages, ~pyverbs, ~static, build_type=Release, "generator=*", build_system=cmake], means: ""}
  - {spec: [+man_pages, +pyverbs, +static], message: "that part is not built, so leave this out"}
