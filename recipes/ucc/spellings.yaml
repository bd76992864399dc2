easybuild: {name: UCC}
