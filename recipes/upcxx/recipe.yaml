name: upcxx
summary: C++ library for partitioned global address space programs
homepage: https://upcxx.lbl.gov
license: BSD-3-Clause-LBNL
category: runtime library
languages: [c, cxx]
url: "https://github.com/BerkeleyLab/upcxx/releases/download/upcxx-${version}/upcxx-${version}.tar.gz"
git: https://github.com/BerkeleyLab/upcxx.git
include: [cuda, rocm]

versions:
  - {version: "2025.10.0", sha256: "bb43348d351777b7462e6bbadda358b426cd150e138ac08ee74649b91bba32ec"}
  - {version: "2023.9.0", sha256: "6bad2976b4bfc0263b497daa967f448159c3c2259827c8376bc96c9bf9171a83"}
  - {version: "2023.3.0", sha256: "382af3c093decdb51f0533e19efb4cc7536b6617067b2dd89431e323704a1009", deprecated: true}
  - {version: "2022.9.0", sha256: "dbf15fd9ba38bfe2491f556b55640343d6303048a117c4e84877ceddb64e4c7c", deprecated: true}
  - {version: "2022.3.0", sha256: "72bccfc9dfab5c2351ee964232b3754957ecfdbe6b4de640e1b1387d45019496", deprecated: true}
  - version: "2021.9.0"
    deprecated: true
    sha256: "9299e17602bcc8c05542cdc339897a9c2dba5b5c3838d6ef2df7a02250f42177"
    url: "https://bitbucket.org/berkeleylab/upcxx/downloads/upcxx-${version}.tar.gz"
  - version: "2021.3.0"
    deprecated: true
    sha256: "3433714cd4162ffd8aad9a727c12dbf1c207b7d6664879fc41259a4b351595b7"
    url: "https://bitbucket.org/berkeleylab/upcxx/downloads/upcxx-${version}.tar.gz"
  - version: "2020.11.0"
    deprecated: true
    sha256: "f6f212760a485a9f346ca11bb4751e7095bbe748b8e5b2389ff9238e9e321317"
    url: "https://bitbucket.org/berkeleylab/upcxx/downloads/upcxx-2020.11.0-memory_kinds_prototype.tar.gz"
  - version: "2020.10.0"
    deprecated: true
    sha256: "623e074b512bf8cad770a04040272e1cc660d2749760398b311f9bcc9d381a37"
    url: "https://bitbucket.org/berkeleylab/upcxx/downloads/upcxx-${version}.tar.gz"
  - version: "2020.3.2"
    deprecated: true
    sha256: "978adc315d21089c739d5efda764b77fc9a2a7c5860f169fe5cd2ca1d840620f"
    url: "https://bitbucket.org/berkeleylab/upcxx/downloads/upcxx-${version}.tar.gz"
  - version: "2020.3.0"
    deprecated: true
    sha256: "01be35bef4c0cfd24e9b3d50c88866521b9cac3ad4cbb5b1fc97aea55078810f"
    url: "https://bitbucket.org/berkeleylab/upcxx/downloads/upcxx-${version}.tar.gz"
  - {version: develop, branch: develop}
  - {version: master, branch: master}

# host.cray_network is aries on a Cray XC, and ofi, ucx or cxi on a Cray EX: see repo.yaml.
variants:
  network:
    - values: [smp, udp, ibv, ofi, ucx, mpi, aries]
      default: ibv
      sticky: true
      description: The default network; smp and udp are always built
    - {when: "host.cray_network=aries", values: [smp, aries], default: aries, sticky: true}
    - {when: "host.cray_network=ofi,ucx,cxi", values: [smp, udp, ofi, mpi], default: ofi, sticky: true}
  mpi: {default: false, description: "Start jobs through MPI, and build the MPI network"}
  # Without this or +mpi, a job's processes can only be started through ssh. A Cray has its own PMI.
  pmi:
    unless: "host.cray_network=aries,ofi,ucx,cxi"
    group:
      - {default: false, description: "upcxx-run starts jobs with srun, through Slurm's PMI"}
      - {default: true, when: "host.pmi=slurm", description: "upcxx-run starts jobs with srun, through Slurm's PMI"}
  cross:
    - {values: any, default: none, sticky: true, description: The target to cross-compile for}
    - when: "host.cray_network=aries"
      group:
        - {when: "host.launcher=slurm", values: any, default: cray-aries-slurm, sticky: true}
        - {when: "host.launcher=alps", values: any, default: cray-aries-alps, sticky: true}
  rocm: {default: false, when: "@2022.3.0:", description: AMD GPU memory}
  level_zero: {default: false, when: "@2023.3.0:", description: Intel GPU memory}
  gasnet: {default: false, description: The gasnet package's sources in place of the bundled ones}

depends:
  - {spec: ["python@2.7.5:", perl], type: [build, run]}
  - {spec: mpi, when: "+mpi"}
  - {spec: "slurm+pmi", type: [build, link, run], when: "+pmi"}
  - {spec: rdma-core, when: "network=ibv"}
  - {spec: libfabric, when: ["network=ofi", "host.cray_network=ofi,ucx,cxi"]}
  - {spec: ucx, when: "network=ucx"}
  - {spec: "hip@4.4.1:", when: "+rocm"}
  - {spec: "oneapi-level-zero@1.8.0:", when: "+level_zero"}
  - {spec: gasnet, type: build, when: "+gasnet"}

conflicts:
  - when: "host.cray_network=aries"
    group:
      - {spec: "cross=none", message: a Cray XC needs cross=cray-aries-slurm or cross=cray-aries-alps}
      - {spec: "@2025.10.0:", message: this release no longer supports the Cray XC}
  - {spec: "network=aries", when: "cross=none", message: the Aries network is cross-compiled for a Cray XC}
  - {spec: "network=mpi", when: "~mpi", message: the MPI network needs +mpi}
  - {spec: "~gasnet", when: ["@develop", "@master"], message: a checkout would download GASNet with no checksum}

# configure hands every option that it does not know to GASNet's, which runs during `make`.
build:
  system: autotools
  env: [{set: GASNET_CONFIGURE_ARGS, value: --enable-rpath}]
  before_configure:
    # Two probes link a program without LDFLAGS and run it, so it finds no library by our RPATHs.
    - when: "@2022.3.0:2023.9.0"
      group:
        - edit: utils/system-checks.sh
          match: ' (-o conftest\.o conftest-cc\.o )'
          replace: ' $LDFLAGS \1'
        - edit: configure
          match: ' (conftest\.cpp -o conftest\.exe )'
          replace: ' $LDFLAGS \1'
    - when: "@:2021"  # these may lack a probe
      group:
        - edit: utils/system-checks.sh
          match: ' (-o conftest\.o conftest-cc\.o )'
          replace: ' $LDFLAGS \1'
          optional: true
        - edit: configure
          match: ' (conftest\.cpp -o conftest\.exe )'
          replace: ' $LDFLAGS \1'
          optional: true
  args:
    - {with: cross}
    - {arg: "--with-python=${deps.python.bin}/python3", when: "^python@3:"}
    - {arg: "--with-python=${deps.python.bin}/python2", when: "^python@:2"}
    - "--with-default-network=${variants.network}"
    - {arg: "--with-gasnet=${deps.gasnet.prefix}/src", when: "+gasnet"}

    # The installed `upcxx` runs the compilers, so they are named by path. A Cray has drivers.
    - when: "host.cray_network=aries,ofi,ucx,cxi"
      unless: "host.craype_dir=none"
      group:
        - "--with-cc=${host.craype_dir}/bin/cc"
        - "--with-cxx=${host.craype_dir}/bin/CC"
        - {arg: "--with-mpi-cc=${host.craype_dir}/bin/cc", when: "+mpi"}
    - unless: "host.cray_network=aries,ofi,ucx,cxi"
      group: &own_compilers
        - "--with-cc=${compiler.cc}"
        - {arg: "--with-cxx=${compiler.cxx}", when: "~mpi"}
        - {arg: "--with-cxx=${deps.mpi.bin}/mpicxx", when: "+mpi"}
        - {arg: "--with-mpi-cc=${deps.mpi.bin}/mpicc", when: "+mpi"}
    - when: "host.cray_network=aries,ofi,ucx,cxi host.craype_dir=none"  # no drivers are loaded
      group: *own_compilers

    # Networks
    - {enable: mpi}
    - {enable: mpi-compat, if: "+mpi"}
    - {arg: --without-mpicc, when: "~mpi"}
    - {enable: ibv, if: "network=ibv"}
    - {arg: "--with-ibv-home=${deps.rdma-core.prefix}", when: "network=ibv"}
    - {enable: ucx, if: "network=ucx"}
    - {arg: "--with-ucx-home=${deps.ucx.prefix}", when: "network=ucx"}
    - {enable: ofi, if: ["network=ofi", "host.cray_network=ofi,ucx,cxi"]}
    - {arg: "--with-ofi-home=${deps.libfabric.prefix}", when: ["network=ofi", "host.cray_network=ofi,ucx,cxi"]}

    # Starting jobs
    - {enable: pmi}
    - when: "+pmi"
      group:
        - "--with-pmi-home=${deps.slurm.prefix}"
        - --with-pmi-version=2
        - "--with-pmirun-cmd=${deps.slurm.bin}/srun --mpi=pmi2 -n %N -- %C"
        - {arg: "--with-${variants.network}-spawner=pmi", when: ["network=ibv", "network=ofi", "network=ucx"]}

    # A Cray EX
    - when: "host.cray_network=ofi,ucx,cxi"
      group:
        - {arg: --with-ofi-provider=cxi, when: "host.ofi_provider=cxi"}
        - {arg: "--with-ofi-provider=verbs;ofi_rxm", unless: "host.ofi_provider=cxi"}
        - --with-ofi-spawner=pmi
        - --with-pmi-version=cray
        - {arg: "--with-pmi-runcmd=srun -n %N -- %C", when: "host.launcher=slurm"}
        - {arg: "--with-pmi-runcmd=aprun -n %N %C", when: "host.launcher=alps"}

    # GPUs. Their libraries' RPATHs reach GASNet's configure in LDFLAGS.
    - {enable: cuda}
    - {arg: "--with-nvcc=${deps.cuda.bin}/nvcc", when: "+cuda"}
    - {enable: hip, if: "+rocm", when: "@2022.3.0:"}
    - {arg: "--with-hip-home=${deps.hip.prefix}", when: "+rocm"}
    - {enable: ze, if: "+level_zero", when: "@2023.3.0:"}
    - {arg: "--with-ze-home=${deps.oneapi-level-zero.prefix}", when: "+level_zero"}
  test_steps:
    - {run: [make, install]}  # test_install tries the installed copy
    - {run: [make, test_install, "NETWORKS=$(CONDUITS)"]}
    - {run: [make, tests-clean]}
    - {run: [make, tests, "NETWORKS=$(CONDUITS)"]}
    - {run: [make, run-tests, NETWORKS=smp], when: "cross=none"}
    - {run: [make, tests-clean]}
  after_install:
    - {copy: example, to: example}

checks:
  - {run: [upcxx, --version], expect: 'UPC\+\+ version'}
  - {file: example}
  - {run: [env, "UPCXX_NETWORK=${variants.network}", upcxx-meta, LIBS], expect: "-lgasnet-${variants.network}-"}
  - {run: [env, UPCXX_NETWORK=mpi, upcxx-meta, LIBS], expect: -lgasnet-mpi-, when: "+mpi"}
  - {run: [upcxx-meta, CPPFLAGS], expect: "-DUPCXXI?_CUDA_ENABLED=1", when: "+cuda"}
  - {run: [upcxx-meta, CPPFLAGS], expect: -DUPCXXI_HIP_ENABLED=1, when: "+rocm"}
  - {run: [upcxx-meta, CPPFLAGS], expect: -DUPCXXI_ZE_ENABLED=1, when: "+level_zero"}

tests:
  - {name: compiles and links for every network, run: test-upcxx-install.sh, expect: SUCCESS}

env:
  run:
    - {set: UPCXX_INSTALL, value: "${prefix}"}
    - {set: UPCXX, value: "${prefix}/bin/upcxx"}
    - {set: UPCXX_NETWORK, value: "${variants.network}", when: "host.cray_network=aries,ofi,ucx,cxi"}
    - {set: GASNET_SPAWN_CONTROL, value: pmi, when: "host.cray_network=ofi,ucx,cxi"}

detect:
  programs: [upcxx]
  prefixes: [$UPCXX_INSTALL]
  version:
    run: [upcxx, --version]
    match: 'UPC\+\+ version [^ ]+ +upcxx-([0-9.]*[0-9])|UPC\+\+ version ([0-9]+\.[0-9.]*[0-9])'
  variants:
    - {spec: "+cuda", run: [upcxx-meta, CPPFLAGS], match: "-DUPCXXI?_CUDA_ENABLED=1"}
    - {spec: "+rocm", run: [upcxx-meta, CPPFLAGS], match: -DUPCXXI_HIP_ENABLED=1}
    - {spec: "+level_zero", run: [upcxx-meta, CPPFLAGS], match: -DUPCXXI_ZE_ENABLED=1}
