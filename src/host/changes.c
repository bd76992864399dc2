#include "host/changes.h"

#include "graph/toolchain.h"
#include "host/compilers.h"
#include "util/fs.h"

static struct host_change external_change(struct host *host, const struct node *was)
{
    struct host_change change = {.was = was, .path = was->external};
    nodes found = {0};
    host_externals_named(host, was->name, &found, &(struct diag){.arena = host->arena});
    bool prefix_is_gone = !fs_is_dir(was->external);
    EACH (each, found) {
        if (str_eq((*each)->hash, was->hash) && !prefix_is_gone)
            return (struct host_change){0};
        if (fs_is_dir((*each)->external) &&
            (!change.now || str_eq((*each)->external, was->external)))
            change.now = *each;
    }
    change.gone = prefix_is_gone || (was->here->program && fs_is_absent(was->here->program));
    return change;
}

static struct host_change compiler_change(struct host *host, const struct node *was)
{
    struct host_change change = {.was = was};
    nodes found = {0};
    host_compilers(host, &found, &(struct diag){.arena = host->arena});
    for (size_t i = LANG_COUNT; i-- > 0;)
        change.path = str_or(was->here->programs[i], change.path);
    change.gone = change.path && fs_is_absent(change.path);
    EACH (each, found) {
        if (compiler_same(*each, was) && !change.gone)
            return (struct host_change){0};
        if (!change.now && str_eq((*each)->name, was->name))
            change.now = *each;
    }
    /* One that was found through another PATH or configuration is as good as it was. */
    return change.gone || host_compiler_says_otherwise(host, was) ? change
                                                                  : (struct host_change){0};
}

struct host_change host_change_of(struct host *host, const struct node *was)
{
    const char *key = was->hash ? was->hash
                                : str_fmt(host->arena, "%s %s", node_label(host->arena, was),
                                          str_or(was->here->programs[LANG_C], ""));
    struct host_change *known = map_get(&host->changes, key);
    if (!known) {
        known = NEW(host->arena, struct host_change);
        *known = was->external ? external_change(host, was) : compiler_change(host, was);
        map_put(host->arena, &host->changes, key, known);
    }
    return *known;
}

const char *host_change_text(struct arena *a, const struct host_change *change)
{
    const struct node *was = change->was, *now = change->now;
    const char *instead = "";
    if (now)
        instead =
            str_fmt(a, "; now there is %s in %s",
                    now->external ? node_text(a, now) : node_label(a, now), now->here->prefix);
    if (now && now->external && str_eq(now->external, was->external) &&
        str_eq(node_text(a, now), node_text(a, was)))
        instead = "; it is declared with another `env`";
    return str_fmt(a, "the %s %s in %s %s%s", was->external ? "host's" : "compiler",
                   node_label(a, was), change->path,
                   change->gone            ? "is gone"
                   : now || !was->external ? "has changed"
                                           : "is no longer found or declared",
                   instead);
}
