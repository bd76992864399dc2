other_names: [pkg-config]
spack: {provides: pkgconfig}
