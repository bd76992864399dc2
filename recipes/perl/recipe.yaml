name: perl
summary: The Perl interpreter
homepage: https://www.perl.org
license: Artistic-1.0-Perl
cpe: "cpe:2.3:a:perl:perl"
category: build tool
versions: []

detect:
  programs: [perl]
  companions: ["pod*", prove, xsubpp]
  version: {run: [perl, --version], match: '\(v([0-9][0-9.]*[0-9])'}
system_packages: {debian: perl, rhel: perl}
