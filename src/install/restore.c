#include "install/restore.h"

#include "cache/relocate.h"
#include "fetch/unpack.h"
#include "host/place.h"
#include "store/manifest.h"
#include "store/paths.h"
#include "util/fs.h"

bool restore_fetch(const struct sources *sources, const struct binary **binary, const char **path,
                   struct diag *d)
{
    strs failures = {0};
    for (const struct binary *each = *binary; each; each = each->next) {
        if (caches_fetch(sources, each, path, d)) {
            strs_extend(d->arena, &d->warnings, failures);
            *binary = each;
            return true;
        }
        strs_extend(d->arena, &failures, d->notes.n ? d->notes : STRS(d->arena, d->message));
    }
    diag_fail(d, "cannot get the archive that the cache's signed index lists");
    d->notes = failures;
    return diag_hint(d, "push it again, or build from source with --no-cache");
}

static void warn_of(struct diag *d, strs files, const char *what)
{
    enum { MOST_NAMED = 10 };
    if (files.n)
        diag_warn(d, "%s: %s", what, strs_phrase(d->arena, files, "and", MOST_NAMED));
}

/* A dependency may have been in an upstream where it was built, and may be in one here. The index
 * does not say which was in which, so with any upstream there, all count as moved. */
static struct relocation relocation_for(const struct installer *in, const struct node *node,
                                        const struct binary *binary)
{
    struct arena *a = in->arena;
    struct relocation how = {.to = in->store->opt, .own = path_base(node->install.prefix)};
    nodes deps = node_closure(a, node, DEP_RUNTIME, DEP_RUNTIME);
    EACH (dep, deps)
        if ((*dep)->install.upstream)
            map_put(a, &how.places, (*dep)->hash, (*dep)->install.prefix);
    bool stays =
        str_eq(binary->opt.at[0], how.to) &&
        (binary->opt.n == 1 || (!how.places.n && str_eq(binary->opt.at[1], path_real(a, how.to))));
    strs_extend(a, &how.from, stays ? STRS(a, how.to) : binary->opt);
    strs_extend(a, &how.from, binary->borrowed_opts);
    if (!stays)
        PUSH(a, how.moved, how.own);
    EACH (tool, node->built_with)
        PUSH(a, deps, tool->node);
    EACH (dep, deps)
        if (!(*dep)->external && (!stays || binary->borrowed_opts.n || (*dep)->install.upstream))
            PUSH(a, how.moved, path_base(str_or((*dep)->install.prefix, "")));
    return how;
}

static bool put_files(const struct installer *in, const struct node *node,
                      const struct binary *binary, const char *archive, bool *is_unfit,
                      struct diag *d)
{
    struct arena *a = in->arena;
    const char *prefix = node->install.prefix;
    struct relocation how = relocation_for(in, node, binary);
    struct unpacking seen = {.reserved = STRS(a, meta_path(a, prefix, META_RECORD),
                                              meta_path(a, prefix, META_UNFINISHED)),
                             .is_plain = relocation_passes_over,
                             .context = relocation_sieve(a, how)};
    struct unpacked files;
    tree_entries to_move = {0};
    strs checksummed = {0}, by_umask = {0}, set_id = {0};
    if (!unpack_install(a, archive, prefix, &seen, d) ||
        !manifest_check_unpacked(prefix, &seen.digests, &files, d))
        return false;
    EACH (entry, files.entries)
        if (!map_get(&seen.plain, entry->path))
            PUSH(a, to_move, *entry);
    how.entries = &to_move;
    *is_unfit = !relocate(prefix, how, &checksummed, d);
    if (*is_unfit || !manifest_restore_modes(a, prefix, &files, &by_umask, &set_id, d))
        return false;
    warn_of(d, checksummed,
            str_fmt(a, "the old path %s stays in files that have a checksum", binary->opt.at[0]));
    warn_of(d, set_id, "the set-user-ID and set-group-ID bits are not restored");
    if (!in->host->config->store.permissions.given)
        warn_of(d, by_umask, "modes follow this umask, and not the builder's");
    return true;
}

/* The node that is restored has the recipe that it came with, and so has any that lacks today's. */
static const struct node *with_kept_recipe(struct remake *r, const struct node *node,
                                           const struct node *was)
{
    if (was != r->context && (node->today.recipe || node->external))
        return node;
    struct node *copy = node_copy(r->arena, node);
    copy->today.archive = NULL;
    copy->today.recipe = place_kept_recipe(r->arena, node);
    return copy;
}

bool restore_files(const struct installer *in, const struct node *node, const struct binary *binary,
                   const char *archive, const struct node **out, bool *is_unfit, struct diag *d)
{
    struct arena *a = in->arena;
    if (!put_files(in, node, binary, archive, is_unfit, d))
        return false;
    struct node *own = node_copy(a, node);
    *out = remake_node(&(struct remake){.arena = a, .edit = with_kept_recipe, .context = own}, own);
    if (place_shows_false_label(in->host, *out))
        return diag_fail(d, "the cache's description of it does not match its hash");
    return (*out)->today.recipe ||
           diag_fail(d, "the archive holds no recipe that this hpcpkg can read");
}
