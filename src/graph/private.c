#include "graph/private.h"

#include "elf/elf.h"
#include "graph/apply.h"
#include "graph/prefix.h"
#include "graph/toolchain.h"
#include "util/fs.h"
#include "util/pattern.h"
#include "util/tree.h"
#include "util/url.h"

enum { SHORTEST_DISTINCT = 8, SHORTEST_PIECE = 4 };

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

static bool is_paths(struct arena *a, const char *value)
{
    strs items = str_split(a, value, ":");
    EACH (item, items)
        if (**item != '/' || !fs_exists(*item))
            return false;
    return true;
}

static void add_text(struct arena *a, const char *name, const char *text, size_t shortest,
                     private_texts *out)
{
    bool paths = is_paths(a, text);
    PUSH(a, *out, {name, text, paths, !paths && strlen(text) >= shortest});
}

/* A shell or make takes a value apart at its spaces, and rewrites its quotes, escapes and `$`.
 * Settings that are no secret often have the first, and seldom the others. */
static void add_pieces(struct arena *a, const char *name, const char *line, private_texts *out)
{
    size_t shortest = strpbrk(line, "\\\"'`$") ? SHORTEST_PIECE : SHORTEST_DISTINCT;
    const char *plain =
        pattern_replace(a, "\\\\[0-7]{1,4}|\\\\x[[:xdigit:]]{1,2}|[\\$%].", " ", line);
    strs pieces = str_split(a, str_or(plain, line), " \t\"'`");
    EACH (piece, pieces)
        if (strlen(*piece) >= shortest && !str_eq(*piece, line))
            add_text(a, name, *piece, shortest, out);
}

/* Text is searched by the line, so each line of a value is one by itself. */
static void add_values(struct arena *a, const struct node *holder, const struct node *applied_to,
                       private_texts *out)
{
    const env_changes lists[] = {holder->env, holder->today.env};
    struct applier ap = applier_for(a, applied_to, &(struct diag){.arena = a});
    for (size_t i = 0; i < COUNT(lists); i++)
        EACH (change, lists[i]) {
            const char *value = change->is_private ? apply_text(&ap, change->value, NO_LOC) : NULL;
            strs lines = str_split(a, str_or(value, ""), "\r\n");
            EACH (line, lines) {
                add_text(a, change->name, *line, SHORTEST_DISTINCT, out);
                if (!is_paths(a, *line))
                    add_pieces(a, change->name, *line, out);
            }
        }
}

static int longest_first(const void *x, const void *y)
{
    const struct private_text *p = x, *q = y;
    size_t m = strlen(p->text), n = strlen(q->text);
    return m != n ? (m < n) - (m > n) : strcmp(p->name, q->name);
}

private_texts private_values(struct arena *a, const struct node *node)
{
    nodes below = node_closure(a, node, DEP_ANY, DEP_ANY),
          compilers = toolchain_members(a, node->toolchain);
    private_texts values = {0};
    EACH (compiler, compilers)
        add_values(a, *compiler, node, &values);
    EACH (dep, below)
        if ((*dep)->external)
            add_values(a, *dep, *dep, &values);
    SORT(values, longest_first);
    return values;
}

static const char *hide_after_name(struct arena *a, const struct private_text *secret,
                                   const char *text)
{
    struct buf b = {.arena = a};
    for (const char *name; (name = strstr(text, secret->name));) {
        const char *rest = name + strlen(secret->name), *end = strchrnul(rest, '\n');
        buf_add_n(&b, text, (size_t)(rest - text));
        buf_add(&b, str_replace(a, str_ndup(a, rest, (size_t)(end - rest)), secret->text, HIDDEN));
        text = end;
    }
    buf_add(&b, text);
    return buf_text(&b);
}

const char *private_hide(struct arena *a, private_texts values, const char *text)
{
    EACH (secret, values)
        if (text && strstr(text, secret->text))
            text = secret->is_distinct ? str_replace(a, text, secret->text, HIDDEN)
                                       : hide_after_name(a, secret, text);
    return text;
}

strs private_traces(struct arena *a, private_texts values, const char *prefix)
{
    private_texts sought = {0};
    tree_entries entries = {0};
    strs traces = {0};
    EACH (secret, values) {
        if (!secret->is_paths)
            strs_add_once(a, &traces, secret->name);
        if (secret->is_distinct && strlen(secret->text) >= SHORTEST_DISTINCT)
            PUSH(a, sought, *secret);
    }
    if (sought.n)
        tree_list(a, prefix, &entries, &(struct diag){.arena = a});
    EACH (entry, entries) {
        if (!S_ISREG(entry->mode) || path_within(entry->path, PREFIX_META))
            continue;
        struct elf_span file = elf_map(path_join(a, prefix, entry->path));
        EACH (secret, sought)
            if (file.size && memmem(file.bytes, file.size, secret->text, strlen(secret->text)))
                PUSH(a, traces, str_fmt(a, "%s %s", secret->name, entry->path));
        elf_unmap(file);
    }
    return traces;
}
