easybuild: {name: NCCL}
