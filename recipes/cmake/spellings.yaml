easybuild: {name: CMake}

aliases:
  - {spec: [+ownlibs, ~doc, ~ncurses, ~qtgui], means: ""}
