easybuild: {name: PSM2}
spack: {name: opa-psm2}
aliases:
  - {spec: "+avx2", means: "target=x86_64_v3:"}
  - {spec: "~avx2", means: "target=:x86_64_v2"}
