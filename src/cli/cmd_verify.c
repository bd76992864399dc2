/* The commands that check and tidy a store: verify, clean and reindex. */
#include "cli/lookup.h"
#include "cli/output.h"
#include "cli/session.h"
#include "install/scratch_build.h"
#include "manage/clean.h"
#include "manage/upkeep.h"

/* An install that cannot be built again has that for a fault. */
static bool rebuild(struct session *s, const struct node *install, strs *faults)
{
    struct arena *a = s->arena;
    struct installer in;
    const char *copy;
    if (!session_installer(s, &in) || !repos_open_index(&s->repos, s->diag))
        return false;
    bool ok = scratch_build_compare(&in, install, faults, &copy, s->diag);
    session_end_work(s, &in);
    if (faults->n) {
        print_status(a, "Kept", "the new build's files in %s", copy);
        diag_warn(s->diag,
                  "%s differs also if it was built in a root with another path, or with another "
                  "`stage`, `compile_cache` or SOURCE_DATE_EPOCH",
                  node_id(a, install));
    }
    if (ok || s->diag->kind != DIAG_FAILED)
        return ok;
    print_diag(s->diag, node_id(a, install));
    PUSH(a, *faults, str_fmt(a, "it cannot be built again: %s", s->diag->message));
    diag_clear(s->diag);
    return true;
}

static bool verify(struct session *s)
{
    enum { MOST_SHOWN = 20 };
    struct spec query;
    if (!session_spec(s, &query))
        return false;
    if (given(s, OPT_REBUILD) && !query.terms.n)
        return diag_input(s->diag, "--rebuild needs a spec, since it builds all that fits");
    damages damaged = query.terms.n ? (damages){0} : upkeep_verify_store(&s->store);
    nodes matches = {0};
    if (!lookup_to_examine(s, &query, &matches))
        return false;
    json_t *list = json_array(), *of_store = json_array();
    EACH (damage, damaged) {
        json_array_append_new(of_store, json_text(damage->message));
        if (!given(s, OPT_JSON))
            print_diag(damage, NULL);
    }
    size_t faulty = 0;
    EACH (node, matches) {
        struct arena scratch = {0};
        strs differences = {0};
        if (given(s, OPT_REBUILD) && !rebuild(s, *node, &differences)) {
            json_decref(of_store);
            json_decref(list);
            return false;
        }
        strs faults = upkeep_verify(&scratch, &s->host, &s->store, *node);
        strs_extend(&scratch, &faults, differences);
        json_array_append_new(list, json_pack("{s:s, s:s, s:o}", "name", (*node)->name, "hash",
                                              (*node)->hash, "faults", json_texts(faults)));
        struct diag d = {.arena = &scratch, .notes = faults};
        d.message = str_fmt(&scratch, "%zu fault%s", faults.n, plural(faults.n));
        d.notes.n = faults.n > MOST_SHOWN ? MOST_SHOWN : faults.n;
        if (faults.n && !given(s, OPT_JSON))
            print_diag(&d, node_id(&scratch, *node));
        faulty += faults.n > 0;
        arena_free(&scratch);
    }
    if (given(s, OPT_JSON))
        print_json(s->arena, json_pack("{s:O, s:O}", "installs", list, "faults", of_store));
    json_decref(of_store);
    json_decref(list);
    print_status(s->arena, "Verified", "%zu install%s: %zu with faults", matches.n,
                 plural(matches.n), faulty);
    return !faulty && !damaged.n;
}

const struct command CMD_VERIFY = {
    .name = "verify",
    .arguments = "[SPEC...]",
    .summary = "Check installs against their records",
    .details =
        "It finds changed, missing and stray files and damaged records, and runs the link audit again. With no spec, it checks the index too.",
    .examples = "verify\nverify ucx\nverify --rebuild ucx",
    .options = OPT(JSON) | OPT(REBUILD) | OPT(JOBS) | OPT(NO_SANDBOX),
    .of_installs = true,
    .needs = NEEDS_STORE,
    .run = verify,
};

static bool clean(struct session *s)
{
    struct publisher pub = session_publisher(s);
    strs removed = {0};
    const char *verb = given(s, OPT_DRY_RUN) ? "Would remove" : "Removed";
    bool ok = (given(s, OPT_DRY_RUN) ? clean_preview : clean_store)(&pub, given(s, OPT_DOWNLOADS),
                                                                    &removed, s->diag);
    EACH (path, removed)
        print_status(s->arena, verb, "%s", *path);
    if (ok && !removed.n)
        print_status(s->arena, verb, "nothing");
    return ok && (!given(s, OPT_JSON) ||
                  print_json(s->arena, json_pack("{s:o}", "removed", json_texts(removed))));
}

const struct command CMD_CLEAN = {
    .name = "clean",
    .arguments = "",
    .summary = "Remove what failed and killed builds have left",
    .details =
        "That is their build folders, logs and half-made prefixes. It waits until no install runs; --dry-run does not, and lists those of running builds too.",
    .examples = "clean",
    .options = OPT(JSON) | OPT(DOWNLOADS) | OPT(DRY_RUN),
    .needs = NEEDS_STORE,
    .run = clean,
};

static bool reindex(struct session *s)
{
    struct publisher pub = session_publisher(s);
    size_t count = 0;
    if (!upkeep_reindex(&pub, &count, s->diag))
        return false;
    print_status(s->arena, "Indexed", "%zu install%s", count, plural(count));
    return true;
}

const struct command CMD_REINDEX = {
    .name = "reindex",
    .arguments = "",
    .summary = "Make the store's index anew from its prefixes",
    .details =
        "Installs whose prefix is gone are forgotten, and the modulefiles are written again. It stops at a record that cannot be read.",
    .examples = "reindex",
    .options = OPT(FILE),
    .needs = NEEDS_STORE,
    .run = reindex,
};
