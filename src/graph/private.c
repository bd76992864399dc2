#include "graph/private.h"

#include "elf/elf.h"
#include "graph/apply.h"
#include "graph/prefix.h"
#include "graph/toolchain.h"
#include "util/fs.h"
#include "util/tree.h"
#include "util/url.h"

enum { SHORTEST_DISTINCT = 8, MOST_NAMED = 5 };

env_changes private_withhold(struct arena *a, env_changes changes)
{
    env_changes left = {0};
    EACH (change, changes) {
        PUSH(a, left, *change);
        if (change->action != ENV_UNSET)
            left.at[left.n - 1].value = NULL;
    }
    return left;
}

bool private_is_withheld(env_changes changes)
{
    EACH (change, changes)
        if (!change->value)
            return true;
    return false;
}

bool node_has_withheld(const struct node *node)
{
    struct toolchain t = node->toolchain;
    return private_is_withheld(node->env) || (t.compiler && private_is_withheld(t.compiler->env)) ||
           (t.fortran && private_is_withheld(t.fortran->env));
}

/* Text is searched by the line, so each line of a value is one by itself. */
static void add_values(struct arena *a, const struct node *holder, const struct node *applied_to,
                       env_changes *out)
{
    const env_changes lists[] = {holder->env, holder->today.env};
    struct applier ap = applier_for(a, applied_to, &(struct diag){.arena = a});
    for (size_t i = 0; i < COUNT(lists); i++)
        EACH (change, lists[i]) {
            const char *value = change->is_private ? apply_text(&ap, change->value, NO_LOC) : NULL;
            strs lines = str_split(a, str_or(value, ""), "\r\n");
            EACH (line, lines)
                PUSH(a, *out, {.name = change->name, .value = *line, .is_private = true});
        }
}

static int longest_first(const void *x, const void *y)
{
    const struct env_change *p = x, *q = y;
    size_t m = strlen(p->value), n = strlen(q->value);
    return m != n ? (m < n) - (m > n) : strcmp(p->name, q->name);
}

env_changes private_values(struct arena *a, const struct node *node)
{
    nodes below = node_closure(a, node, DEP_ANY, DEP_ANY),
          compilers = toolchain_members(a, node->toolchain);
    env_changes values = {0};
    EACH (compiler, compilers)
        add_values(a, *compiler, node, &values);
    EACH (dep, below)
        if ((*dep)->external)
            add_values(a, *dep, *dep, &values);
    SORT(values, longest_first);
    return values;
}

bool private_is_distinct(struct arena *a, const char *value)
{
    strs items = strlen(value) >= SHORTEST_DISTINCT ? str_split(a, value, ":") : (strs){0};
    EACH (item, items)
        if (**item != '/' || !fs_exists(*item))
            return true;
    return false;
}

static const char *hide_after_name(struct arena *a, const struct env_change *secret,
                                   const char *text)
{
    struct buf b = {.arena = a};
    for (const char *name; (name = strstr(text, secret->name));) {
        const char *rest = name + strlen(secret->name), *end = strchrnul(rest, '\n');
        buf_add_n(&b, text, (size_t)(rest - text));
        buf_add(&b, str_replace(a, str_ndup(a, rest, (size_t)(end - rest)), secret->value, HIDDEN));
        text = end;
    }
    buf_add(&b, text);
    return buf_text(&b);
}

const char *private_hide(struct arena *a, env_changes values, const char *text)
{
    EACH (secret, values)
        if (text && strstr(text, secret->value))
            text = private_is_distinct(a, secret->value)
                       ? str_replace(a, text, secret->value, HIDDEN)
                       : hide_after_name(a, secret, text);
    return text;
}

void private_warn_of_files(const struct node *install, struct diag *d)
{
    struct arena scratch = {0}, *a = &scratch;
    env_changes values = private_values(a, install), sought = {0};
    tree_entries entries = {0};
    strs names = {0}, files = {0};
    EACH (secret, values)
        if (private_is_distinct(a, secret->value))
            PUSH(a, sought, *secret);
    if (sought.n)
        tree_list(a, install->install.prefix, &entries, &(struct diag){.arena = a});
    EACH (entry, entries) {
        if (!S_ISREG(entry->mode) || path_within(entry->path, PREFIX_META))
            continue;
        struct elf_span file = elf_map(path_join(a, install->install.prefix, entry->path));
        EACH (secret, sought)
            if (file.size && memmem(file.bytes, file.size, secret->value, strlen(secret->value))) {
                strs_add_once(a, &names, secret->name);
                strs_add_once(a, &files, entry->path);
            }
        elf_unmap(file);
    }
    if (files.n)
        diag_warn(d, "the build of %s has written the value of %s to %s, so the copy holds it too",
                  node_label(a, install), strs_phrase(a, names, "and", MOST_NAMED),
                  strs_phrase(a, files, "and", MOST_NAMED));
    arena_free(&scratch);
}
