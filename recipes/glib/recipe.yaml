name: glib
summary: GNOME's C utility library
homepage: https://docs.gtk.org/glib/
license: LGPL-2.1-or-later
cpe: "cpe:2.3:a:gnome:glib"
versions: []

detect:
  prefixes: [/usr]
  files: [include/glib-2.0/glib.h]
  version: {file: lib/pkgconfig/glib-2.0.pc, match: '^Version: ([0-9.]+[0-9])'}
system_packages: {debian: libglib2.0-dev, rhel: glib2-devel}
