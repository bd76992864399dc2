#include "export/launchers.h"

#include "export/python.h"
#include "store/record.h"
#include "util/fs.h"
#include "util/pattern.h"

/* It is Python too, for those who write `python3 SCRIPT`. Perl obeys the first line by itself. */
#define LAUNCHER                                                                                   \
    "#!/bin/sh\n''':'\n%sexec %s \"$@\"\n'''\nimport os, sys\nos.execv(sys.argv[0], sys.argv)\n"

struct writer {
    struct arena *arena;
    const char *view;
    struct map records; /* by hash */
};

/* An install whose record cannot be read is for `verify` to report. */
static env_changes env_of(struct writer *w, const struct node *node)
{
    struct arena *a = w->arena;
    struct record *record = map_get(&w->records, node->hash);
    if (!record) {
        map_put(a, &w->records, node->hash, record = NEW(a, struct record));
        if (node->external ||
            !record_read(a, node->install.prefix, record, &(struct diag){.arena = a}))
            *record = (struct record){0};
    }
    return record->usage.env;
}

/* What the installs put in the variable, with the view in the place of their prefixes. */
static strs folders_in(struct writer *w, nodes installs, const char *variable)
{
    struct arena *a = w->arena;
    strs folders = {0};
    EACH (node, installs) {
        const char *prefix = (*node)->install.prefix;
        env_changes env = env_of(w, *node);
        EACH (change, env) {
            strs items = str_split(a, str_eq(change->name, variable) ? change->value : "", ":");
            EACH (item, items)
                strs_add_once(a, &folders,
                              path_within(*item, prefix)
                                  ? str_fmt(a, "%s%s", w->view, *item + strlen(prefix))
                                  : *item);
        }
    }
    return folders;
}

static const char *exports_for(struct writer *w, const struct node *owner)
{
    struct arena *a = w->arena;
    struct buf lines = {.arena = a};
    nodes installs = {0}, below = node_closure(a, owner, DEP_LINK | DEP_RUN, DEP_LINK | DEP_RUN);
    strs variables = build_system_search_variables(a);
    PUSH(a, installs, owner);
    PUSH_ALL(a, installs, below);
    EACH (name, variables) {
        strs folders = folders_in(w, installs, *name);
        if (folders.n)
            buf_fmt(&lines, "export %s=%s\"${%s:+:$%s}\"\n", *name,
                    str_shell_word(a, strs_join(a, folders, ":")), *name, *name);
    }
    return buf_text(&lines);
}

/* One with a name such as vars.sh may be for a shell to read, which `exec` would end. */
static bool is_script_to_run(struct arena *a, const struct link *link)
{
    const char *name = str_or(str_after(link->path, "bin/"), str_after(link->path, "sbin/"));
    return name && link->target && !pattern_find(a, "\\.[a-z]*sh$", name) &&
           fs_is_program(link->target) && fs_is_script(link->target);
}

static nodes owners_of(struct arena *a, links plan)
{
    struct map seen = {0};
    nodes owners = {0};
    EACH (link, plan)
        if (map_add(a, &seen, link->owner->hash))
            PUSH(a, owners, link->owner);
    return owners;
}

bool launchers_add(struct arena *a, links plan, const char *view, const char *dir, struct diag *d)
{
    struct writer w = {.arena = a, .view = view};
    EACH (link, plan) {
        if (str_eq(path_base(link->path), PYTHON_DEPENDENCIES)) {
            strs folders = folders_in(&w, owners_of(a, plan), "PYTHONPATH");
            const char *text = str_fmt(a, "%s\n", strs_join(a, folders, "\n"));
            if (!link_to_own_file(a, link, dir, text, strlen(text), false, d))
                return false;
        }
        if (!is_script_to_run(a, link) || python_is_environment(a, link->owner))
            continue;
        const char *exports = exports_for(&w, link->owner);
        const char *text = str_fmt(a, LAUNCHER, exports, str_shell_word(a, link->target));
        if (*exports && !link_to_own_file(a, link, dir, text, strlen(text), true, d))
            return false;
    }
    return true;
}
