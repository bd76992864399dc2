#include "cache/prune.h"
#include "cli/output.h"
#include "cli/session.h"
#include "stack/lockfile.h"

static bool read_locks(struct session *s, strs *hashes)
{
    for (size_t i = 1; i < s->call.words.n; i++) {
        const char *path = s->call.words.at[i];
        struct locked_stack stack;
        if (str_ends(path, ".yaml") || str_ends(path, ".yml"))
            return diag_input(s->diag, "%s is a stack file; `cache prune` takes its lock", path);
        if (!lockfile_read(s->arena, path, &stack, s->diag))
            return false;
        EACH (node, stack.graph.all)
            PUSH(s->arena, *hashes, (*node)->hash);
    }
    return true;
}

static bool run(struct session *s)
{
    struct arena *a = s->arena;
    struct storage storage;
    struct prune_request request = {.storage = &storage,
                                    .secret_path = s->call.options[OPT_KEY],
                                    .dry_run = given(s, OPT_DRY_RUN)};
    struct pruned pruned;
    if (!given(s, OPT_KEY))
        return diag_input(s->diag, "`cache prune` needs --key KEY, the one that pushed");
    if (!storage_open(a, &s->sources, s->call.words.at[0], true, &storage, s->diag) ||
        !read_locks(s, &request.kept) || !prune_cache(a, &request, &pruned, s->diag))
        return false;
    EACH (id, pruned.ids)
        print_status(a, request.dry_run ? "Would remove" : "Removed", "%s", *id);
    print_status(a, request.dry_run ? "Would keep" : "Kept", "%zu install%s, and %s %s",
                 pruned.kept, plural(pruned.kept), request.dry_run ? "free" : "freed",
                 bytes_text(a, pruned.bytes));
    return !given(s, OPT_JSON) ||
           print_json(a, json_pack("{s:o, s:o, s:I}", "removed", json_texts(pruned.hashes), "files",
                                   json_texts(pruned.files), "bytes", (json_int_t)pruned.bytes));
}

const struct command CMD_CACHE_PRUNE = {
    .name = "cache prune",
    .arguments = "URL LOCK...",
    .summary = "Remove from a binary cache what no lock names",
    .details =
        "It changes only the index of this key, and keeps each archive that another key's index lists. It may run beside pushes and restores.",
    .examples =
        "cache prune --key ci --dry-run ./cache stack.lock\ncache prune --key ci s3://bucket/cache stack.lock last-year.lock",
    .options = OPT(JSON) | OPT(KEY) | OPT(DRY_RUN),
    .least = 2,
    .before_specs = 1,
    .needs = NEEDS_RECIPES,
    .run = run,
};
