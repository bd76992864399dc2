# shellcheck shell=bash
# What the set-up scripts share. Source it from bash, with `set -euo pipefail`.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
hpcpkg=$top/build/hpcpkg
root=${HPCPKG_ROOT:-$HOME/.local/share/hpcpkg}

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

debian_names() {
    case $1 in
    build) echo gcc make pkg-config libc6-dev libcurl4 libcurl4-openssl-dev libarchive-dev \
        libssl-dev libjansson-dev libyaml-dev libsqlite3-dev ca-certificates ;;
    tools) echo g++ gfortran perl autoconf automake libtool bison flex cmake patch python3 git \
        environment-modules ;;
    test) echo libcmocka-dev python3-pytest python3-pytest-xdist python3-yaml zsh tcsh fish \
        openssl man-db libncurses-dev libreadline-dev \
        lua5.3 lua-filesystem lua-json lua-posix lua-term procps hostname util-linux mount zstd \
        ccache skopeo umoci meson ninja-build clang ;;
    shipping) echo build-essential debhelper rpm cpio man-db ;;
    lint) echo clang-format clang-tidy shellcheck flake8 mypy ;;
    *) echo "$1" ;;
    esac
}

rhel_names() {
    case $1 in
    build) echo gcc make pkgconf-pkg-config libcurl-devel libarchive-devel openssl-devel \
        jansson-devel libyaml-devel sqlite-devel ;;
    tools) echo gcc-c++ gcc-gfortran perl autoconf automake libtool bison flex cmake patch python3 git diffutils \
        environment-modules ;;
    test) echo libcmocka-devel python3-pytest python3-pytest-xdist python3-pyyaml zsh tcsh fish \
        openssl zstd libasan libubsan ncurses-devel readline-devel \
        man-db procps-ng hostname util-linux skopeo clang ;;
    shipping) echo rpm-build cpio man-db ;;
    lint) echo clang-tools-extra ShellCheck python3-flake8 python3-mypy ;;
    *) echo "$1" ;;
    esac
}

# Whether a package is there, or something that stands in for it.
have_debian() {
    local status
    case $1 in
    libcurl4) have_debian libcurl4t64 && return ;;
    libcurl4-*) pkg-config --exists libcurl 2>/dev/null && return ;;
    pkg-config) command -v pkg-config >/dev/null && return ;;
    environment-modules) have_debian lmod && return ;;
    esac
    status=$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) && [ "$status" = installed ]
}

# Environment Modules beside a site's Lmod would take over every user's `module`.
have_rhel() {
    if [ "$1" = environment-modules ]; then
        have_rhel 'environment(modules)' || [ -n "${MODULESHOME:-}" ]
        return
    fi
    rpm -q --whatprovides "$1" >/dev/null 2>&1
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_debian() {
    as_root apt-get update -qq || say "some package lists could not be updated"
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

# On RHEL and its rebuilds, some -devel packages are in a repository that is off by default.
# Without strict=0, one name that the system lacks would keep out all the others.
install_rhel() {
    local repo extra=()
    for repo in $(dnf repolist --disabled 2>/dev/null |
        awk 'tolower($1) ~ /^(crb|powertools|.*codeready.builder.*)$/ && $1 !~ /debug|source|eus|beta/ {print $1}'); do
        extra+=("--enablerepo=$repo")
    done
    as_root dnf install -y --setopt=strict=0 "${extra[@]}" "$@"
}

# install_system_packages NAME...: each is a group (build, tools, test, lint, shipping) or a package.
# Without the right to install, it says what is missing and goes on: the host may have it elsewhere.
install_system_packages() {
    local family group name missing=()
    if command -v apt-get >/dev/null; then
        family=debian
    elif command -v dnf >/dev/null; then
        family=rhel
    else
        say "neither apt-get nor dnf is here; docs/guides/installing.md lists what is needed"
        return
    fi
    for group in "$@"; do
        for name in $("${family}_names" "$group"); do
            "have_$family" "$name" || missing+=("$name")
        done
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    say "installing system packages: ${missing[*]}"
    "install_$family" "${missing[@]}" ||
        say "could not install them; going on without (see docs/guides/installing.md)"
}

# Debian's lmod cannot be installed beside environment-modules, so the tests get it in build/lmod.
unpack_lmod() {
    local dir=$top/build/lmod
    if [ -e /usr/share/lmod/lmod/init/bash ] || [ -e "$dir/ready" ] ||
        ! command -v apt-get >/dev/null; then
        return 0
    fi
    say "unpacking Lmod"
    rm -rf "$dir"
    mkdir -p "$dir"
    (cd "$dir" && { apt-get download -qq lmod || { as_root apt-get update -qq && apt-get download -qq lmod; }; })
    dpkg -x "$dir"/lmod_*.deb "$dir"
    grep -rlIZ /usr/share/lmod "$dir/usr/share/lmod" |
        xargs -0 sed -i "s|/usr/share/lmod|$dir&|g"
    touch "$dir/ready"
}

# The packages, and whatever they need that this machine lacks.
download_debian() {
    {
        printf '%s\n' "$@"
        apt-get install -s --no-install-recommends "$@" | awk '$1 == "Inst" {print $2}'
    } | sort -u | xargs apt-get download -qq
}

# unpack_debian NAME PACKAGE...: puts them in build/NAME. Installed, they would start daemons, or be
# found by the recipes.
unpack_debian() (
    name=$1 dir=$top/build/$1
    shift
    if [ "$(cat "$dir/ready" 2>/dev/null)" = "$*" ] || ! command -v apt-get >/dev/null; then
        return 0
    fi
    say "unpacking $name"
    rm -rf "$dir"
    mkdir -p "$dir"
    cd "$dir" || exit
    download_debian "$@" || { as_root apt-get update -qq && download_debian "$@"; }
    for package in ./*.deb; do
        dpkg -x "$package" .
    done
    echo "$*" >ready
)

# The address of Debian's main archive as this machine knows it.
archive_address() {
    # shellcheck disable=SC2016 # these are apt's variables
    apt-get "$@" indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}

# read_debian_lists DIR deb|deb-src SUITE...: sets `private` to the options by which apt uses them.
# The system's own lists and configuration are left alone.
read_debian_lists() {
    local work=$1 type=$2 address suite keyring=/usr/share/keyrings/debian-archive-keyring.gpg
    shift 2
    chmod 755 "$work"
    mkdir -p "$work/lists/partial" "$work/cache" "$work/parts"
    private=(-o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)")
    address=$(archive_address)
    if [ -z "$address" ]; then # the system's lists have never been fetched
        apt-get -qq "${private[@]}" update || true
        address=$(archive_address "${private[@]}")
    fi
    [ -n "$address" ] || die "none of this machine's apt sources is Debian's archive"
    for suite; do
        echo "$type [signed-by=$keyring] $address $suite main"
    done >"$work/sources.list"
    private+=(-o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/parts")
    apt-get -qq "${private[@]}" update
}

# Puts the Lmod and the Environment Modules of Debian's unstable suite in build/newest. Both are
# scripts, and so run on an older system too.
unpack_newest_modules() (
    dir=$top/build/newest
    [ ! -e "$dir/ready" ] || return 0
    command -v apt-get >/dev/null || return 1
    say "unpacking the newest Lmod and Environment Modules"
    rm -rf "$dir"
    mkdir -p "$dir/apt"
    cd "$dir" && read_debian_lists "$dir/apt" deb sid &&
        apt-get -qq "${private[@]}" download lmod environment-modules &&
        dpkg -x lmod_*.deb . && dpkg -x environment-modules_*.deb . || return 1
    rm -rf apt
    grep -rlIZ -e /usr/share/ -e /usr/lib/ usr/share/lmod usr/share/modules/init usr/lib | xargs -0 sed -i -E \
        "s#/usr/share/(lmod|modules)|/etc/environment-modules|/usr/lib/[a-z0-9_]+-linux-gnu(/modulecmd|\})#$dir&#g"
    touch ready
)

# Debian has no S3 server. Without micromamba or conda-forge, the tests that need one are skipped.
unpack_minio() {
    local dir=$top/build/minio
    if [ -x "$dir/bin/minio" ]; then
        return 0
    elif ! command -v micromamba >/dev/null; then
        say "micromamba is not here, so there is no MinIO for the tests of s3:// caches"
        return 0
    fi
    say "unpacking MinIO"
    rm -rf "$dir"
    micromamba create -y -q -p "$dir" --override-channels -c conda-forge minio-server ||
        say "conda-forge is out of reach, so there is no MinIO for the tests of s3:// caches"
}

build_hpcpkg() {
    say "building hpcpkg"
    make -s -C "$top" -j "$(nproc)"
}

# The recipes that a request needs a source for, when the host's copies are used. A version that is
# a git tag cannot be resolved without upstream or a mirror, so then any recipe may be needed.
recipes_to_mirror() {
    local graph status=0
    graph=$("$hpcpkg" spec "$@" 2>/dev/null) || status=$?
    case $status in
    0) sed -nE 's/^build +[a-z0-9]+ +[|` -]*([A-Za-z0-9_-]+)@.*/\1/p' <<<"$graph" ;;
    1) awk '/^[a-z]/ {print $1}' "$top/scripts/debian-sources.txt" ;;
    esac
}

# choose_sources SPEC...: sets `sources` to the options by which hpcpkg gets them, from upstream if
# it can be reached, else from Debian's source packages. HPCPKG_OFFLINE=1 leaves upstream alone.
choose_sources() {
    local mirror=$root/debian-mirror log=$root/upstream-fetch.log names status=0
    sources=()
    if [ -z "${HPCPKG_OFFLINE:-}" ]; then
        say "fetching the sources from upstream"
        mkdir -p "$root"
        "$hpcpkg" fetch "$@" 2>"$log" || status=$?
        case $status in
        0) rm "$log" && return ;;
        1) say "upstream did not serve every source; $log says why" ;;
        *) cat "$log" >&2 && exit "$status" ;;
        esac
    fi
    say "using Debian's source packages in place of upstream's"
    mapfile -t names < <(recipes_to_mirror "$@")
    if [ ${#names[@]} -gt 0 ]; then
        "$top/scripts/debian-mirror" "$mirror" "${names[@]}"
    fi
    mkdir -p "$mirror"
    echo 'mirrors: [.]' >"$mirror/config.yaml"
    sources=(--config "$mirror/config.yaml" --offline)
}

hpcpkg_install() {
    choose_sources "$@"
    "$hpcpkg" "${sources[@]}" install "$@"
}
