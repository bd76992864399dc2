other_names: [cpython]
easybuild: {name: Python}

aliases:
  - {spec: [+shared, ~static, +zlib, +bz2, +lzma, +ctypes, ~dbm, ~libxml2, ~tkinter, ~uuid], means: ""}
