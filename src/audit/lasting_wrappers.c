/* A wrapper such as mpicc writes prefixes into users' programs, where an upgrade cannot reach them.
 * So a script goes in front of it, and hands out the paths of store/lasting.h in their place. */
#include "audit/passes.h"

#include "graph/prefix.h"
#include "util/embedded.h"
#include "util/fs.h"

#include <stdio.h>
#include <unistd.h>

#define HEADING "#!/bin/sh\n# hpcpkg has put this script in front of the wrapper.\n"
#define BEHIND "libexec/hpcpkg"

EMBEDDED(lasting_wrappers_sh);

static const char *script_for(struct arena *a, const struct node *node, const char *wrapper)
{
    nodes linked = node_closure(a, node, DEP_LINK, DEP_LINK);
    strs prefixes = STRS(a, node->install.prefix);
    EACH (dep, linked)
        if (!(*dep)->external)
            PUSH(a, prefixes, (*dep)->install.prefix);
    return str_fmt(a, HEADING "wrapper=%s\nprefixes='%s'\n%s\n%s\n", str_shell_word(a, wrapper),
                   strs_join(a, prefixes, " "), lasting_wrappers_sh,
                   node->today.recipe->wrapper_call);
}

/* A wrapper may tell its language by its name, and so keeps that. */
static bool move_behind(struct arena *a, const char *prefix, const char *path, const char *behind,
                        struct diag *d)
{
    const char *real = path_real(a, path), *within = str_after(real, path_real(a, prefix));
    if (!fs_link_target(a, path))
        return fs_make_dirs(path_dir(a, behind), d) &&
               (rename(path, behind) == 0 || diag_errno(d, "cannot move %s", path));
    return fs_replace_link(behind, within ? str_fmt(a, "../..%s", within) : real, d);
}

/* A link to another of the programs gets that one's script. */
static strs programs_of(struct arena *a, const struct node *node)
{
    strs all = {0}, files = {0}, chosen = {0};
    EACH (glob, node->today.recipe->wrappers)
        strs_extend(a, &all, prefix_glob(a, node->install.prefix, *glob));
    EACH (path, all)
        if (!fs_link_target(a, *path))
            PUSH(a, files, path_real(a, *path));
    EACH (path, all)
        if (fs_is_program(*path) &&
            path_within(path_absolute(a, NULL, *path), node->install.prefix) &&
            !(fs_link_target(a, *path) && strs_has(files, path_real(a, *path))))
            strs_add_once(a, &chosen, *path);
    return chosen;
}

bool mend_lasting_wrappers(struct audit *au)
{
    struct arena *a = au->arena;
    struct diag *d = au->diag;
    const struct node *node = au->node;
    const char *prefix = node->install.prefix;
    strs programs = programs_of(a, node);
    EACH (path, programs) {
        const char *behind = str_fmt(a, "%s/" BEHIND "/%s", prefix, path_base(*path)),
                   *script = script_for(a, node, behind);
        bool is_ours = str_starts(str_or(fs_read_or_null(a, *path), ""), HEADING);
        struct stat st;
        if (stat(*path, &st) != 0)
            return diag_errno(d, "cannot read %s", *path);
        if (!(is_ours || move_behind(a, prefix, *path, behind, d)) ||
            !fs_replace(*path, script, strlen(script), d))
            return false;
        if (chmod(*path, st.st_mode & ACCESSPERMS) != 0)
            return diag_errno(d, "cannot make %s a program", *path);
    }
    return !programs.n || tree_list(a, prefix, &au->entries, d);
}
