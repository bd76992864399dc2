name: ncurses
summary: Terminal control
homepage: https://invisible-island.net/ncurses/
license: X11
found_as: [curses, ncursesw, tinfo]
versions: []

detect:
  prefixes: [/usr]
  files: [include/curses.h]
  libraries: ["libncurses*.so", "libtinfo*.so", "libpanel*.so", "libform*.so", "libmenu*.so"]
  version: {file: include/curses.h, match: 'define NCURSES_VERSION "([0-9.]+[0-9])'}
system_packages: {debian: libncurses-dev, rhel: ncurses-devel}
