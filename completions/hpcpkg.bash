# shellcheck shell=bash
# Completion for hpcpkg. The program itself knows what may come next.

_hpcpkg() {
    local line=${COMP_LINE:0:COMP_POINT} words answers
    # bash's own words are cut at the `@`, `=` and `:` of a spec.
    read -ra words <<<"$line"
    [[ $line != *[[:space:]] ]] || words+=('')
    mapfile -t answers < <("${1/#\~\//$HOME/}" complete -- "${words[@]:1}" 2>/dev/null)
    case ${answers[0]-} in
    :files) compopt -o default ;;
    :command) mapfile -t COMPREPLY < <(compgen -c -- "$2") ;;
    *)
        COMPREPLY=("${answers[@]#"${words[-1]%"$2"}"}")
        [[ ${answers[0]-} != *= ]] || compopt -o nospace
        ;;
    esac
}

complete -F _hpcpkg hpcpkg
