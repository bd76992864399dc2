/* The commands that remove installs: uninstall and gc. */
#include "cli/lookup.h"
#include "cli/output.h"
#include "cli/session.h"
#include "manage/remove.h"
#include "modules/publish.h"
#include "profile/stack_settings.h"
#include "util/fs.h"

static bool confirm(nodes all, struct diag *d)
{
    EACH (node, all)
        fprintf(stderr, "%.*s  %s\n", SHORT_HASH, (*node)->hash, node_text(d->arena, *node));
    print_warnings(d);
    if (ask(all.n > 1 ? "Remove these?" : "Remove this?", "removed", d))
        return true;
    EACH (hint, d->hints)
        *hint = "-y removes without asking";
    return false;
}

static const char *removed(const struct session *s)
{
    return given(s, OPT_DRY_RUN) ? "Would remove" : "Removed";
}

/* Only the request for a copy of the host's goes, and with it the module unless an install needs
 * it. */
static bool withdraw(struct session *s, struct publisher *pub, const struct remover *r,
                     nodes copies)
{
    if (r->confirm && !confirm(copies, s->diag))
        return false;
    if (!r->dry_run && !publish_host_copies(pub, copies, false, s->diag))
        return false;
    EACH (copy, copies)
        print_status(s->arena, removed(s), "the request for the host's %s, which stays in %s",
                     node_id(s->arena, *copy), (*copy)->external);
    return true;
}

/* Takes the host's copies out of those that are named, and with --dependents names their users. */
static nodes take_host_copies(struct session *s, struct removal *removal)
{
    nodes named = removal->named, copies = {0};
    if (removal->kind != REMOVE_NAMED)
        return copies;
    removal->named = (nodes){0};
    EACH (node, named)
        PUSH(s->arena, *((*node)->external ? &copies : &removal->named), *node);
    struct map is_copy = nodes_by_hash(s->arena, copies);
    nodes all =
        copies.n && removal->dependents ? store_installs(&s->store, NULL, true) : (nodes){0};
    EACH (install, all)
        EACH (edge, (*install)->deps)
            if (map_get(&is_copy, edge->node->hash))
                PUSH(s->arena, removal->named, *install);
    return copies;
}

static bool remove_all(struct session *s, struct removal removal)
{
    nodes copies = take_host_copies(s, &removal);
    struct publisher pub = session_publisher(s);
    struct remover r = {.removal = removal,
                        .dry_run = given(s, OPT_DRY_RUN),
                        .confirm = given(s, OPT_YES) || given(s, OPT_DRY_RUN) ? NULL : confirm};
    if (!remove_installs(&pub, &r, s->diag))
        return false;
    EACH (node, r.removed)
        print_status(s->arena, removed(s), "%s", node_id(s->arena, *node));
    if (copies.n && !withdraw(s, &pub, &r, copies))
        return false;
    if (!r.removed.n && !copies.n)
        print_status(s->arena, removed(s), "nothing");
    return !given(s, OPT_JSON) ||
           print_json(s->arena, json_pack("{s:o}", "removed", hashes_to_json(r.removed)));
}

static bool uninstall_stack(struct session *s)
{
    struct removal removal = {.kind = REMOVE_STACK};
    const char *path =
        given(s, OPT_FILE) ? path_absolute(s->arena, NULL, s->call.options[OPT_FILE]) : NULL;
    const struct profile *stack;
    if (given(s, OPT_DEPENDENTS) || given(s, OPT_ALL))
        return diag_input(s->diag, "--dependents and --all are for specs, and not for a stack");
    /* A stack can be retired after its file was deleted. */
    if (path && fs_is_absent(path)) {
        s->call.options[OPT_FILE] = NULL;
        s->stack.path = path;
    }
    if (!session_open(s, NEEDS_STORE) || !lookup_stack_roots(s, &stack, &removal.named))
        return false;
    removal.stack = stack ? stack->owner : stack_owner(s->arena, &s->config);
    return remove_all(s, removal);
}

static bool uninstall(struct session *s)
{
    struct removal removal = {.kind = REMOVE_NAMED, .dependents = given(s, OPT_DEPENDENTS)};
    if (names_a_stack(s))
        return uninstall_stack(s);
    return session_open(s, NEEDS_STORE) && lookup_to_change(s, false, &removal.named) &&
           remove_all(s, removal);
}

const struct command CMD_UNINSTALL = {
    .name = "uninstall",
    .arguments = "SPEC...",
    .summary = "Remove installs and their modules",
    .details =
        "It refuses while another install needs one at run time, or a view links to it. Dependencies stay. Of an MPI of the host's only the module goes, once no install needs it. With -f or --stack it removes a stack's installs and their dependencies, but for what something else wants or needs.",
    .examples =
        "uninstall ucx@1.18\nuninstall -y --dependents numactl\nuninstall --dry-run -f stack.yaml\nuninstall --stack 2026a",
    .options = OPT(JSON) | OPT(YES) | OPT(DEPENDENTS) | OPT(ALL) | STACK_OPTIONS | OPT(STACK) |
               OPT(DRY_RUN),
    .least = 1,
    .of_installs = true,
    .of_host_copies = true,
    .run = uninstall,
};

static bool gc(struct session *s)
{
    return remove_all(
        s, (struct removal){.kind = REMOVE_UNWANTED, .replaced = given(s, OPT_REPLACED)});
}

const struct command CMD_GC = {
    .name = "gc",
    .arguments = "",
    .summary = "Remove the installs that nothing needs",
    .details =
        "It keeps each install that was asked for by name or that a stack or a view wants, and all that those need in order to run. Build tools go. What an upgrade replaced or a stack dropped stays until --replaced.",
    .examples = "gc -y\ngc --replaced --dry-run",
    .options = OPT(JSON) | OPT(YES) | OPT(REPLACED) | OPT(DRY_RUN),
    .needs = NEEDS_STORE,
    .run = gc,
};
