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
  # Debian's folders, RHEL's, and those of a Perl in a prefix of its own.
  run_time_files: [lib/perl-base, "lib/perl/${version.major_minor}*", "share/perl/${version.major_minor}*", lib/perl5, share/perl5,
                   "lib/${version}", "lib/site_perl/${version}"]
system_packages: {debian: perl, rhel: perl}
