# `make rpm` builds this from the tarball of `make dist`, which fills in the version.
Name:           hpcpkg
Version:        @VERSION@
Release:        1%{?dist}
Summary:        Builds HPC packages from source, and writes their modules
License:        LicenseRef-Unstated
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc make
BuildRequires:  pkgconfig(jansson) pkgconfig(libarchive) pkgconfig(libcrypto)
BuildRequires:  pkgconfig(libcurl) pkgconfig(sqlite3) pkgconfig(yaml-0.1)
# libcurl is loaded at the first download, so rpm cannot see the need.
Requires:       libcurl%{?_isa} make patch
Recommends:     gcc gcc-c++ gcc-gfortran git-core perl-interpreter pkgconf-pkg-config
Recommends:     environment(modules)

%description
hpcpkg resolves a request such as ucx+verbs~cuda, builds each package into a
prefix of its own, and writes modulefiles for Environment Modules and Lmod.
It comes with recipes for UCX, Open MPI and the InfiniBand tools.

%prep
%setup -q

%build
%make_build CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}"

%install
%make_install PREFIX=%{_prefix}

%files
%{_bindir}/hpcpkg
%{_datadir}/hpcpkg
%{_datadir}/bash-completion
%{_datadir}/zsh
%{_mandir}/man1/hpcpkg*.1*
%doc %{_datadir}/doc/hpcpkg
