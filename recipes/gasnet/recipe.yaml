name: gasnet
summary: Communication layer under UPC++ and other global address space languages (GASNet-EX)
homepage: https://gasnet.lbl.gov
license: BSD-3-Clause-LBNL
category: runtime library
languages: [c, cxx]
url: "https://gasnet.lbl.gov/EX/GASNet-${version}.tar.gz"

versions:
  - {version: "2025.8.0", sha256: "bd5919099477d1d2f59c247d006e9d1ac017c9190c974f5e069667418e5bf48d"}
  - {version: "2024.5.0", sha256: "f945e80f71d340664766b66290496d230e021df5e5cd88f404d101258446daa9"}
  - {version: "2023.9.0", sha256: "2d9f15a794e10683579ce494cd458b0dd97e2d3327c4d17e1fea79bd95576ce6"}
  - {version: "2023.3.0", sha256: "e1fa783d38a503cf2efa7662be591ca5c2bb98d19ac72a9bc6da457329a9a14f", deprecated: true}

# Its clients usually configure and build it themselves, from the sources installed in src/.
variants:
  conduits: {values: [smp, udp, ibv, ofi, ucx, mpi], multi: true, default: [smp], description: The networks to build}
  pmi: {default: false, description: "Its launchers start jobs with srun, through Slurm's PMI"}

depends:
  - {spec: perl, type: [build, run]}
  - {spec: rdma-core, when: "conduits=ibv"}
  - {spec: libfabric, when: "conduits=ofi"}
  - {spec: ucx, when: "conduits=ucx"}
  - {spec: mpi, when: "conduits=mpi"}
  - {spec: "slurm+pmi", type: [build, link, run], when: "+pmi"}

build:
  system: autotools
  out_of_tree: true
  args:
    - --enable-rpath
    - --disable-auto-conduit-detect
    - {enable: pmi}
    - when: "+pmi"
      group:
        - "--with-pmi-home=${deps.slurm.prefix}"
        - --with-pmi-version=2
        - "--with-pmirun-cmd=${deps.slurm.bin}/srun --mpi=pmi2 -n %N -- %C"
        - group: [--with-ibv-spawner=pmi, --with-ofi-spawner=pmi, --with-ucx-spawner=pmi]
    - {enable: smp, if: "conduits=smp"}
    - {enable: udp, if: "conduits=udp"}
    - {enable: ibv, if: "conduits=ibv"}
    - {enable: ofi, if: "conduits=ofi"}
    - {enable: ucx, if: "conduits=ucx"}
    - {enable: mpi, if: "conduits=mpi"}
    - {enable: mpi-compat, if: "conduits=mpi"}
    - {arg: "--with-ibv-home=${deps.rdma-core.prefix}", when: "conduits=ibv"}
    - {arg: "--with-ofi-home=${deps.libfabric.prefix}", when: "conduits=ofi"}
    - {arg: "--with-ucx-home=${deps.ucx.prefix}", when: "conduits=ucx"}
    - {arg: "--with-mpi-cc=${deps.mpi.bin}/mpicc", when: "conduits=mpi"}
  after_install:
    - {run: [cp, -pR, "${source}", "${prefix}/src"]}  # -p, or make would regenerate configure

checks:
  - {file: include/gasnetex.h}
  - {file: src/gasnet_config.h.in}
  - {file: lib/libgasnet-smp-seq.a, when: "conduits=smp"}
  - {file: lib/libgasnet-udp-seq.a, when: "conduits=udp"}
  - {file: lib/libgasnet-ibv-seq.a, when: "conduits=ibv"}
  - {file: lib/libgasnet-ofi-seq.a, when: "conduits=ofi"}
  - {file: lib/libgasnet-ucx-seq.a, when: "conduits=ucx"}
  - {file: lib/libgasnet-mpi-seq.a, when: "conduits=mpi"}
