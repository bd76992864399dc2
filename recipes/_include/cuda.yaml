variants:
  cuda: {default: false, description: NVIDIA GPUs}
  cuda_arch:
    values: ["50", "52", "53", "60", "61", "62", "70", "72", "75", "80", "86", "87", "89", "90", "90a",
             "100", "103", "110", "120", "121"]
    multi: true
    default: []
    sticky: true
    when: "+cuda"
    description: "Compute capabilities to compile for; with none, nvcc chooses"

depends:
  - {spec: cuda, when: "+cuda"}
  - {spec: "cuda@:12", when: ["cuda_arch=50", "cuda_arch=52", "cuda_arch=53", "cuda_arch=60", "cuda_arch=61",
                              "cuda_arch=62", "cuda_arch=70", "cuda_arch=72"]}
  - {spec: "cuda@11:", when: "cuda_arch=80"}
  - {spec: "cuda@11.1:", when: "cuda_arch=86"}
  - {spec: "cuda@11.4:", when: "cuda_arch=87"}
  - {spec: "cuda@11.8:", when: ["cuda_arch=89", "cuda_arch=90"]}
  - {spec: "cuda@12:", when: "cuda_arch=90a"}
  - {spec: "cuda@12.8:", when: ["cuda_arch=100", "cuda_arch=120"]}
  - {spec: "cuda@12.9:", when: ["cuda_arch=103", "cuda_arch=121"]}
  - {spec: "cuda@13:", when: "cuda_arch=110"}
