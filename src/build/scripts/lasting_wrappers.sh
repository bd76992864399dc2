# shellcheck shell=sh disable=SC2154
# It has the wrapper hand out lasting paths, which lead to an install's successor after an upgrade.
# Above are $wrapper and the $prefixes that it may name, and below is the recipe's way to call it.

# What hpcpkg builds itself is bound to the very installs that its record names.
[ -z "${HPCPKG_EXACT_PATHS-}" ] || exec "$wrapper" "$@"
for word; do
    [ "$word" != -c ] || exec "$wrapper" "$@"
done

# The folders of lasting paths that the user has chosen: by the way here, or by a stack's module.
called='' loaded=''
case $0 in /*/lasting/*/*/*) called=${0%/*/*/*} ;; esac
case ${__HPCPKG_STACK-} in
    /*) loaded=${__HPCPKG_STACK%/modules/stacks/*}/lasting/stacks/${__HPCPKG_STACK##*/} ;;
esac

# Whether these words of a link may take a library from the prefix that comes before them.
may_link() {
    from=$1/lib
    shift
    for word; do
        case $word in
            -l | -l:* | -Wl,*-l* | -Xlinker | @* | *.so | *.so.* | -*static* | -*show* | -*info) return 0 ;;
            -l*) [ ! -e "$from/lib${word#-l}.so" ] || return 0 ;;
        esac
    done
    return 1
}

# Each folder of a RUNPATH costs every start of the program some twenty look-ups. A shared library
# finds its own dependencies, so theirs are left out unless the words of the link name them.
spare_rpaths() {
    for library in "${prefixes%% *}"/lib/*.so; do [ -e "$library" ] || return 0; break; done
    for exact in $prefixes; do
        find_pattern
        option="-Wl,-rpath[ ,]\\(-Wl,\\)*$pattern"
        [ -d "$exact/lib64" ] || spared="${spared}s|$option/lib64\\([ \"]\\)|\\2|g;"
        [ "$exact" = "${prefixes%% *}" ] || may_link "$exact" "$@" ||
            spared="${spared}s|$option/lib\\([ \"]\\)|\\2|g;"
    done
}

# In a binary that came from a cache, the prefix $exact is padded with slashes.
find_pattern() {
    rest=$exact pattern=''
    while [ -n "$rest" ]; do pattern="//*${rest##*/}$pattern" rest=${rest%/*}; done
}

edits=''
for exact in $prefixes; do
    root=$exact name=${exact##*/} default='' chosen=''
    while [ -n "$root" ] && [ ! -f "$root/store.json" ]; do root=${root%/*}; done
    [ ! -r "$root/lasting/default-stack" ] || read -r default <"$root/lasting/default-stack"
    [ ! -e "$root/lasting/$name" ] || chosen=$root/lasting/$name
    for folder in "$root/lasting/stacks/$default" "$loaded" "$called"; do
        # shellcheck disable=SC3013 # every sh of Linux has -ef
        if [ -L "$folder/$name" ] && [ "$folder/$name" -ef "$exact" ]; then chosen=$folder/$name; fi
    done
    find_pattern
    [ -z "$chosen" ] || edits="${edits}s|$pattern|$chosen|g;"
done
[ -n "$edits" ] || exec "$wrapper" "$@"

# A filter for what the wrapper would pass on. It may be given the words of the link.
lasting() {
    spared=''
    [ $# -eq 0 ] || spare_rpaths "$@"
    sed "$spared$edits"
}
