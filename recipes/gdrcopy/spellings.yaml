easybuild: {name: GDRCopy}
