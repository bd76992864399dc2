name: ucx
summary: Communication framework for InfiniBand, RoCE, shared memory and GPUs
homepage: https://openucx.org
license: BSD-3-Clause
found_as: [ucp, ucs]
category: runtime library
languages: [c, cxx]
url: "https://github.com/openucx/ucx/releases/download/v${version}/ucx-${version}.tar.gz"
git: https://github.com/openucx/ucx.git

versions:
  - {version: "1.20.1", sha256: "545c419a7b5e04643cb8bff5a19b3b5071a8f8f0605f1e8efb36f8f3d7bfb9d3"}
  - {version: "1.20.0", sha256: "7c8a6093cada179aa1d851b83625e3b25ed5658966e309de5118c27a038c7ef9"}
  - {version: "1.19.1", sha256: "dea5d821fce05b6ffe175a74e6e148386dd85791409fc71242f3d1369100fd8a"}
  - {version: "1.19.0", sha256: "9af07d55281059542f20c5b411db668643543174e51ac71f53f7ac839164f285"}
  - version: "1.18.1"
    sha256: "8018dd75f11b5e8d6e57dcdb5b798d2c1f000982c353efde1f3170025c6c3b4c"
    preferred: true
    alternates:
      # Debian's repack, in which `debian` is renamed and autogen.sh is missing.
      - sha256: "82e4e8a7ed2055422f2437dac84b38d7eb36947baec8b8bd1159d6b301f9d8e1"
        depends: [{spec: [autoconf, automake, libtool], type: build}]
        prepare: [{move: debian.upstream, to: debian}, {run: [autoreconf, -fi]}]
  - version: "1.18.0"
    sha256: "fa75070f5fa7442731b4ef5fc9549391e147ed3d859afeb1dad2d4513b39dc33"
    alternates:
      - {tag: "v${version}", bootstrap: true, depends: [{spec: [autoconf, automake, libtool], type: build}]}
  - {version: "1.17.0", sha256: "34658e282f99f89ce7a991c542e9727552734ac6ad408c52f22b4c2653b04276"}
  - {version: "1.16.0", sha256: "f73770d3b583c91aba5fb07557e655ead0786e057018bfe42f0ebe8716e9d28c"}
  - {version: "1.15.0", sha256: "4b202087076bc1c98f9249144f0c277a8ea88ad4ca6f404f94baa9cb3aebda6d"}
  - {version: "1.14.1", sha256: "baa0634cafb269a3112f626eb226bcd2ca8c9fcf0fec3b8e2a3553baad5f77aa"}
  - {version: "1.14.0", sha256: "9bd95e2059de5dece9dddd049aacfca3d21bfca025748a6a0b1be4486e28afdd"}
  - version: "1.13.1"
    sha256: "efc37829b68e131d2acc82a3fd4334bfd611156a756837ffeb650ab9a9dd3828"
    alternates:
      # Debian's export of the git tree, in which `debian` is renamed.
      - sha256: "1a88e09ca1b406c046a469c2ae271d2c330050b5664c0bcd9890e26c6ef09f3c"
        bootstrap: true
        depends: [{spec: [autoconf, automake, libtool], type: build}]
        prepare: [{move: debian.upstream, to: debian}]
  - {version: "1.13.0", sha256: "8a3881f21fe2788113789f5bae1c8174e931f7542de0a934322a96ef354e5e3d"}
  - {version: "1.12.1", sha256: "40b447c8e7da94a253f2828001b2d76021eb4ad39647107d433d62d61e18ae8e"}
  - {version: "1.12.0", sha256: "93e994de2d1a4df32381ea92ba4c98a249010d1720eb0f6110dc72c9a7d25db6"}
  - {version: "1.11.2", sha256: "deebf86a5344fc2bd9e55449f88c650c4514928592807c9bc6fe4190e516c6df"}
  - {version: "1.11.1", sha256: "29338cad18858517f96b46ff83bdd259a5899e274792cebd269717c660aa86fd"}
  - {version: "1.11.0", sha256: "b7189b69fe0e16e3c03784ef674e45687a9c520750bd74a45125c460ede37647"}
  - {version: "1.10.1", sha256: "ae9a108af6842ca135e7ec9b6131469adf9f1e50f899349fafcc69a215368bc9"}
  - {version: "1.10.0", sha256: "b885e24b1b94724c03cb213c355381e98df1e2d1fd7f633cf8055b6dd05db92d"}
  - {version: "1.9.0", sha256: "a7a2c8841dc0d5444088a4373dc9b9cc68dbffcd917c1eba92ca8ed8e5e635fb"}
  - {version: "1.8.1", sha256: "a48820cb8d0761b5ccf3e7ba03a7c8c1dde6276017657178829e07ffc35b556a"}
  - {version: "1.8.0", sha256: "e400f7aa5354971c8f5ac6b881dc2846143851df868088c37d432c076445628d"}
  - {version: "1.7.0", sha256: "6ab81ee187bfd554fe7e549da93a11bfac420df87d99ee61ffab7bb19bdd3371"}
  - version: "1.6.1"
    sha256: "1425648aa03f5fa40e4bc5c4a5a83fe0292e2fe44f6054352fbebbf6d8f342a1"
    deprecated: true  # other packagers patch its TCP interface ioctl, and this recipe does not
    alternates:
      - {tag: "v${version}", bootstrap: true, depends: [{spec: [autoconf, automake, libtool], type: build}]}
  - {version: master, branch: master, bootstrap: true, depends: [{spec: [autoconf, automake, libtool], type: build}]}

variants:
  # InfiniBand and RoCE
  verbs: {default: true, sticky: true, description: InfiniBand and RoCE transports}
  rdmacm: {default: true, description: Connection set-up through librdmacm}
  rc: {default: true, description: The reliable connected transport}
  ud: {default: true, description: "The datagram transport, through which the others connect"}
  dc: {default: true, description: "The dynamically connected transport, for large jobs"}
  mlx5_dv: {default: true, description: The fast path of ConnectX adapters}
  dm: {default: true, description: Small messages through the adapter's own memory}
  ib_hw_tm: {default: true, description: Tag matching in the adapter}
  # GPUs
  cuda: {default: false, description: NVIDIA GPU memory}
  gdrcopy: {default: false, description: Low-latency copies to and from GPU memory}
  rocm: {default: false, description: AMD GPU memory}
  # Shared memory
  cma: {default: true, description: Shared memory by cross-memory attach}
  knem: {default: false, description: Shared memory through the KNEM kernel module}
  xpmem: {default: false, description: Shared memory through the XPMEM kernel module}
  # The rest
  optimizations: {default: true, description: "SSE 4 and AVX, as far as the target has them"}
  thread_multiple: {default: false, description: Calls from several threads at once}
  ugni: {default: false, description: Cray Gemini and Aries transport}
  java: {default: false, description: Java bindings}

depends:
  - numactl
  - {spec: pkgconf, type: build}
  - {spec: rdma-core, when: "+verbs"}
  - {spec: cuda, when: "+cuda"}
  - {spec: gdrcopy, when: "+gdrcopy"}
  - {spec: hsa-rocr-dev, when: "+rocm"}
  - {spec: knem, when: "+knem"}
  - {spec: xpmem, when: "+xpmem"}
  - {spec: maven, type: build, when: "+java"}

conflicts:
  - when: "~verbs"
    group:
      - {spec: "+rdmacm", message: the connection manager is part of the verbs transport}
      - {spec: "+rc", message: it is part of the verbs transport}
      - {spec: "+ud", message: it is part of the verbs transport}
      - {spec: "+mlx5_dv", message: it is part of the verbs transport}
      - {spec: "+dm", message: it is part of the verbs transport}
  - when: "~mlx5_dv"
    group:
      - {spec: "+dc", message: only the mlx5 driver has it}
      - {spec: "+ib_hw_tm", message: only the mlx5 driver has it}
  - {spec: "+gdrcopy", when: "~cuda", message: GDRCopy needs CUDA}
  - {spec: "^cuda~nvml", message: "this CUDA toolkit has no nvml.h, which UCX needs"}
  - {spec: "^cuda@13:", when: "@:1.18", message: these releases use names that CUDA 13 dropped}
  - {spec: "%gcc@15:", when: "@:1.18", message: these releases do not compile with it}

requires:
  - any_of: ["target=x86_64:", "target=aarch64:", "target=ppc64le:"]
    message: UCX runs on no other architecture

build:
  system: autotools
  out_of_tree: true
  network: {when: "+java"}  # Maven downloads its plugins
  bootstrap_steps: [{run: [./autogen.sh]}]
  minutes: 2
  shortcuts: {posix_shell: true, fast_libtool: true}
  before_configure:
    # The C++ library of GCC 13 no longer brings this header in by itself.
    - edit: test/apps/sockaddr/sa_util.h
      when: "@:1.14 %gcc@13:"
      match: "^#include <vector>$"
      replace: "#include <cstdint>\n#include <vector>"
    # configure's tests need -Werror, but with it each new compiler or glibc can break the build.
    - {edit: "**/Makefile.in", match: "^(BASE_C(XX)?FLAGS = @.*@)$", replace: '\1 -Wno-error'}
  args:
    - "--libdir=${prefix}/lib"
    - --disable-static
    - --disable-optimizations  # that would tune for the CPU of the build's host
    - {group: [--with-sse41, --with-sse42], when: "+optimizations target=x86_64_v2:"}
    - {arg: --with-avx, when: "+optimizations target=x86_64_v3:"}
    - --disable-logging
    - --disable-debug
    - --disable-assertions
    - --disable-params-check
    - {enable: cma}
    - {enable: mt, if: "+thread_multiple"}
    # InfiniBand and RoCE
    - {with: verbs, value: "${deps.rdma-core.prefix}"}
    - {with: rdmacm, value: "${deps.rdma-core.prefix}"}
    - {with: rc}
    - {with: ud}
    - {with: dc}
    - {with: dm}
    - {with: ib-hw-tm, if: "+ib_hw_tm"}
    - {with: mlx5-dv, if: "+mlx5_dv", when: "@:1.17"}
    - {with: mlx5, if: "+mlx5_dv", when: "@1.17:"}
    # GPUs
    - {with: cuda, value: "${deps.cuda.prefix}"}
    - {with: gdrcopy, value: "${deps.gdrcopy.prefix}"}
    - {with: rocm, value: "${deps.hsa-rocr-dev.prefix}"}
    # Shared memory
    - {with: knem, value: "${deps.knem.prefix}"}
    - {with: xpmem, value: "${deps.xpmem.prefix}"}
    # The rest
    - {with: ugni}
    - {with: java}
    # configure would turn these on if the host had them.
    - {arg: --without-fuse3, when: "@1.11:"}
    - {group: [--without-go, --without-bfd], when: "@1.12:"}
    - {arg: --without-mad, when: "@1.16:"}
    - {arg: --without-ze, when: "@1.17:"}
  make_args: [V=1]
  after_install:
    - {remove: "lib/**/*.la"}
    - {remove: "lib/**/*.a"}

audit:
  opens_by_path: true  # its transports, from lib/ucx
  loaded_at_run_time: ["libcuda.so.*", "libnvidia-ml.so.*"]  # they come with the GPU driver

checks:
  - {run: [ucx_info, -v], expect: "(version=|Version |version: )${version.major_minor}", unless: "@master"}
  - {no_file: "lib/**/*.la"}
  # InfiniBand and RoCE
  - {when: "+verbs", file: "lib/ucx/libuct_ib.so*"}
  - {when: "+verbs", run: [ucx_info, -b], expect: "HAVE_IB +1"}
  - {when: "~verbs", no_file: "lib/ucx/libuct_ib.so*"}
  - {when: "+rdmacm", file: "lib/ucx/libuct_rdmacm.so*"}
  - {when: "+rc", run: [ucx_info, -b], expect: "HAVE_TL_RC +1"}
  - {when: "+ud", run: [ucx_info, -b], expect: "HAVE_TL_UD +1"}
  - {when: "+dc", run: [ucx_info, -b], expect: "HAVE_TL_DC +1"}
  - {when: "+mlx5_dv", run: [ucx_info, -b], expect: "HAVE_MLX5_HW(_UD)? +1"}
  - {when: "+dm", run: [ucx_info, -b], expect: "HAVE_IBV_(EXP_)?DM +1"}
  - {when: "+ib_hw_tm", run: [ucx_info, -b], expect: "IBV_(EXP_)?HW_TM +1"}
  # GPUs
  - {when: "+cuda", file: "lib/ucx/libuct_cuda.so*"}
  - {when: "+cuda", file: "lib/ucx/libucm_cuda.so*"}
  - {when: "+gdrcopy", file: "lib/ucx/libuct_cuda_gdrcopy.so*"}
  - {when: "+rocm", file: "lib/ucx/libuct_rocm.so*"}
  - {when: "+rocm", file: "lib/ucx/libucm_rocm.so*"}
  - {when: "+rocm+gdrcopy @:1.13", file: "lib/ucx/libuct_rocm_gdr.so*"}
  # Shared memory
  - {when: "+cma", file: "lib/ucx/libuct_cma.so*"}
  - {when: "+knem", file: "lib/ucx/libuct_knem.so*"}
  - {when: "+xpmem", file: "lib/ucx/libuct_xpmem.so*"}
  # The rest. libucs names the instructions that it was built for, to test the CPU when it starts.
  - {when: "+optimizations target=x86_64_v2:", file: lib/libucs.so, expect: '^\|(avx|sse41)'}
  - {when: "+thread_multiple", run: [ucx_info, -b], expect: "ENABLE_MT +1"}
  - {when: "+ugni", file: "lib/ucx/libuct_ugni.so*"}
  - {when: "+java", file: "lib/jucx*.jar"}

test_files: [gpu.sh, two-nodes.sh]
tests:
  # ucx_perftest's two-process mode listens on every interface, so on one node it talks to itself.
  - when: "@1.12:"
    group:
      - name: tagged messages
        run: UCX_TLS=self,posix ucx_perftest -l -t tag_lat -n 10000
        expect: "^Final: +10000 "
        timeout: 60
      - name: cross-memory attach
        when: "+cma"
        run: ucx_perftest -l -t put_bw -x cma -d memory -D zcopy -s 65536 -n 1000
        expect: "^(Final:)? +1000 "
        timeout: 60
      - name: buffers in GPU memory
        when: "+cuda"
        run: . ./gpu.sh; ucx_perftest -l -t tag_bw -m cuda -s 1048576 -n 1000
        expect: "^Final: +1000 "
        skip: "^skipped: (.*)"
  - {name: shared memory is offered, run: ucx_info -d, expect: "Transport: (posix|mm)"}
  - {name: verbs is built in, run: ucx_info -b, expect: "HAVE_IB +1", when: "+verbs"}
  - name: tagged messages between two nodes
    when: "@1.12:+verbs"
    nodes: 2
    packets: 100
    run: sh perftest.sh
    expect: "^transport:( (rc|dc|ud|srd)[^ ]*)+$"
    inherit: ["UCX_*"]
    measure: {latency_us: "^latency: ([0-9.]+) us", bandwidth_mb_s: "^bandwidth: ([0-9.]+) MB/s"}

env:
  run: [{set: UCX_WARN_UNUSED_ENV_VARS, value: "N"}]

fabric:
  needs: "+verbs"
  settings:
    - variable: UCX_TLS
      files: [ucx.conf, ~/ucx.conf, "${prefix}/etc/ucx/ucx.conf"]
      ways:
        - all ib rc rc_v rc_verbs
        - all ib rc rc_x rc_mlx5
        - all ib ud ud_v ud_verbs
        - all ib ud ud_x ud_mlx5
        - all ib dc dc_x dc_mlx5
    - variable: UCX_NET_DEVICES
      files: [ucx.conf, ~/ucx.conf, "${prefix}/etc/ucx/ucx.conf"]
      ways: [all PORT]

hardware:
  - {device: InfiniBand or RoCE, sysfs: "class/infiniband/*", spec: "+verbs"}
  - {device: NVIDIA GPU, sysfs: module/nvidia, spec: "+cuda"}
  - {device: GDRCopy, sysfs: module/gdrdrv, spec: "+gdrcopy"}
  - {device: AMD GPU, sysfs: class/kfd/kfd, spec: "+rocm"}
  - {device: KNEM, sysfs: module/knem, spec: "+knem"}
  - {device: XPMEM, sysfs: module/xpmem, spec: "+xpmem"}

advisories:
  - id: ucx-10477
    when: "@:1.18"
    summary: A sender that was idle for 2^31 messages can overwrite others in shared memory
    url: https://github.com/openucx/ucx/issues/10477
  - id: ucx-10761
    when: "@1.19.0"
    summary: A sender can take a queue in shared memory for full, and hang
    url: https://github.com/openucx/ucx/issues/10761
  - id: ucx-roce-ipv4
    when: "@1.13:1.18 +ud"
    summary: Connecting over RoCE and IPv4 hangs on adapters other than NVIDIA's
  - id: ucx-remote-flush
    when: "@1.18 +rc"
    summary: A fence between one-sided calls aborts the job on adapters other than NVIDIA's
  - id: ucx-9420
    when: "@:1.15 target=aarch64:"
    summary: The queue in shared memory lacks a write barrier, so jobs can hang
    url: https://github.com/openucx/ucx/issues/9420
  - id: ucx-9392
    when: "@1.11:1.14 +verbs"
    summary: Releasing memory that uses on-demand paging can crash
    url: https://github.com/openucx/ucx/issues/9392
  - id: ucx-10868
    when: "@1.13:1.18 +cuda ^cuda@12.9:"
    summary: The hooks on CUDA's allocations fail, so GPU memory has no registration cache
    url: https://github.com/openucx/ucx/issues/10868
  - id: ucx-tcp-with-shm
    when: "@1.8.0"
    summary: TCP together with shared memory can corrupt messages

patches:
  - when: ["@1.13.1", "@1.18.1"]
    group:
      - {file: idle-sender.patch, fixes: ucx-10477}
      - {file: roce-ipv4.patch, fixes: ucx-roce-ipv4}
  - {file: remote-flush.patch, when: "@1.18.1", fixes: ucx-remote-flush}
