#include "modules/init.h"

#include "graph/target.h"
#include "modules/module.h"
#include "modules/procedures.h"
#include "modules/shell.h"
#include "store/paths.h"
#include "util/embedded.h"
#include "util/fs.h"

#define INIT_SH "init.sh"
#define INIT_CSH "init.csh"
#define CPU_SH "cpu.sh"

EMBEDDED(cpu_sh);

static const char CPU_OTHERWISE[] =
    "'' | native) detect ;;\n"
    "*)\n"
    "    printf 'hpcpkg: HPCPKG_TARGET is %s, which is not a known CPU, so this node is asked what else it runs\\n' \"$HPCPKG_TARGET\" >&2\n"
    "    case $HPCPKG_TARGET in *[!a-zA-Z0-9._]*) ;; *) runs=:$HPCPKG_TARGET: ;; esac\n"
    "    detect\n"
    "    ;;\n"
    "esac\n"
    "\n";

static const char *file_of(struct arena *a, const char *root, const char *name)
{
    return path_join(a, root_path(a, root, ROOT_MODULES), name);
}

static const char *cpu_script(struct arena *a)
{
    struct buf b = {.arena = a};
    cpus known = cpus_known();
    buf_fmt(&b, "#!/bin/sh\n#" MODULE_SIGNATURE "%s\nhas=%s\ncase ${HPCPKG_TARGET:-} in\n", cpu_sh,
            str_shell_word(a, target_host_arch()));
    EACH (cpu, known) {
        const char *names = strs_join(a, target_spellings(a, cpu->name), " | ");
        buf_fmt(&b, "%s) has='%s' ;;\n", str_replace_chars(a, names, "_", "[-_]"),
                strs_join(a, cpu_flags(a, cpu), " "));
    }
    buf_add(&b, CPU_OTHERWISE);
    EACH (cpu, known)
        buf_fmt(&b, "cpu %s %s%s%s\n", cpu->name, str_or(cpu->base, "''"), *cpu->adds ? " " : "",
                cpu->adds);
    buf_add(&b, "echo \"$runs\"\n");
    return buf_text(&b);
}

/* The folders of modules, as words for a shell, with the first in line last. */
static const char *folders(struct arena *a, const char *root, strs upstreams,
                           const char *(*word)(struct arena *, const char *))
{
    strs words = {0};
    for (size_t i = upstreams.n; i-- > 0;)
        PUSH(a, words, word(a, root_path(a, upstreams.at[i], ROOT_MODULES)));
    PUSH(a, words, word(a, root_path(a, root, ROOT_MODULES)));
    return strs_join(a, words, " ");
}

#define INIT_HEADER                                                                                \
    "#" MODULE_SIGNATURE                                                                           \
    "# Source it after the module system's own start, to put this root's modules in view.\n"

/* A root goes in front again if one that it is built on has just been put there. */
static const char *sh_script(struct arena *a, const char *root, strs upstreams)
{
    return str_fmt(
        a,
        "# shellcheck shell=sh disable=SC2043\n" INIT_HEADER CPU_VARIABLE
        "=$(HPCPKG_TARGET=${HPCPKG_TARGET:-} /bin/sh %s) || true\n"
        "__hpcpkg_add=\n"
        "for __hpcpkg in %s; do\n"
        "    if [ -n \"${LMOD_CMD:-}\" ]; then __hpcpkg=$__hpcpkg/lua; else __hpcpkg=$__hpcpkg/tcl; fi\n"
        "    case \":${MODULEPATH:-}:\" in *\":$__hpcpkg:\"*) ;; *) __hpcpkg_add=yes ;; esac\n"
        "    if [ -n \"$__hpcpkg_add\" ]; then MODULEPATH=$__hpcpkg${MODULEPATH:+:$MODULEPATH}; fi\n"
        "done\n"
        "export " CPU_VARIABLE " MODULEPATH\n"
        "unset __hpcpkg __hpcpkg_add\n",
        str_shell_word(a, file_of(a, root, CPU_SH)), folders(a, root, upstreams, str_shell_word));
}

static const char *csh_script(struct arena *a, const char *root, strs upstreams)
{
    return str_fmt(a,
                   INIT_HEADER
                   "set __hpcpkg = %s\n"
                   "setenv " CPU_VARIABLE " `/bin/sh $__hpcpkg:q`\n"
                   "if (! $?MODULEPATH) setenv MODULEPATH\n"
                   "set __hpcpkg_add = 0 __hpcpkg_system = tcl\n"
                   "if ($?LMOD_CMD) set __hpcpkg_system = lua\n"
                   "foreach __hpcpkg (%s)\n"
                   "    set __hpcpkg = \"$__hpcpkg/$__hpcpkg_system\"\n"
                   "    if (\":${MODULEPATH}:\" !~ *\":${__hpcpkg}:\"*) set __hpcpkg_add = 1\n"
                   "    if (\":$MODULEPATH\" != \":\") set __hpcpkg = \"${__hpcpkg}:$MODULEPATH\"\n"
                   "    if ($__hpcpkg_add) setenv MODULEPATH \"$__hpcpkg\"\n"
                   "end\n"
                   "unset __hpcpkg __hpcpkg_add __hpcpkg_system\n",
                   shell_csh_word(a, file_of(a, root, CPU_SH)),
                   folders(a, root, upstreams, shell_csh_word));
}

new_files init_scripts(struct arena *a, const char *root, strs upstreams)
{
    new_files files = {0};
    PUSH(a, files, {file_of(a, root, CPU_SH), cpu_script(a)});
    PUSH(a, files, {file_of(a, root, INIT_CSH), csh_script(a, root, upstreams)});
    PUSH(a, files, {file_of(a, root, INIT_SH), sh_script(a, root, upstreams)});
    return files;
}

static strs init_paths(struct arena *a, const char *root)
{
    return STRS(a, file_of(a, root, INIT_SH), file_of(a, root, INIT_CSH), file_of(a, root, CPU_SH),
                procedures_refusal_path(a, root, TCL_MODULES.name),
                procedures_refusal_path(a, root, LUA_MODULES.name));
}

enum init_state init_look(struct arena *a, const char *root)
{
    strs paths = init_paths(a, root);
    size_t found = 0;
    EACH (path, paths)
        found += fs_exists(*path);
    return found == paths.n ? INIT_WHOLE : found ? INIT_PARTIAL : INIT_ABSENT;
}
