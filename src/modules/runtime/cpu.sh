# shellcheck shell=sh
# Prints the targets that this node's CPU runs, or that the one named by $HPCPKG_TARGET would.
set -f
runs=:

# Sets `has` to the architecture and the features of the first processor.
detect() {
    while read -r key rest; do
        case "$key $rest" in
        'flags '*) has="x86_64 $rest" ;;
        'Features '*) has="aarch64 $rest" ;;
        'cpu '*POWER8*) has=ppc64le ;;
        'cpu '*POWER9*) has='ppc64le power9' ;;
        'cpu '*P[Oo][Ww][Ee][Rr]1[0-9]*) has='ppc64le power9 power10' ;;
        *) continue ;;
        esac
        return
    done </proc/cpuinfo
}

# cpu NAME BASE FEATURE... adds a target if its base runs, and the features are there.
cpu() {
    name=$1
    case $runs in *:$2:*) ;; *) [ -z "$2" ] || return 0 ;; esac
    shift 2
    for feature; do
        case " $has " in *" $feature "*) ;; *) return 0 ;; esac
    done
    runs=$runs$name:
}
