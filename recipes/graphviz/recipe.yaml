name: graphviz
summary: Draws graphs
homepage: https://graphviz.org
license: EPL-1.0
versions: []

detect:
  programs: [dot]
  companions: [neato, fdp, circo, twopi]
  version: {run: [dot, -V], match: 'graphviz version ([0-9][0-9.]*[0-9])'}
system_packages: {debian: graphviz, rhel: graphviz}
