/* The commands that remove installs: uninstall and gc. */
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "install/remove.h"

#include <ctype.h>
#include <unistd.h>

/* Each root of the query has to fit one install, or with --all at least one. */
static bool find_victims(struct session *s, nodes *victims)
{
    struct spec query;
    struct map seen = {0};
    if (!session_spec(s, &query))
        return false;
    if (!query.terms.n)
        return diag_input(s->diag, "no package was named");
    spec_list roots = spec_roots(s->arena, &query);
    EACH (one, roots) {
        nodes matches = session_matches(s, one, true);
        if (!(matches.n && given(s, OPT_ALL)) && !session_need_one(s, one, matches))
            return matches.n ? diag_hint(s->diag, "or remove them all, with --all") : false;
        EACH (node, matches)
            if (map_add(s->arena, &seen, (*node)->hash))
                PUSH(s->arena, *victims, *node);
    }
    return true;
}

static bool confirm(nodes all, struct diag *d)
{
    char answer[16] = "";
    EACH (node, all)
        fprintf(stderr, "%.*s  %s\n", SHORT_HASH, (*node)->hash, node_text(d->arena, *node));
    fprintf(stderr, "Remove %s? [y/N] ", all.n > 1 ? "these" : "this");
    bool answered = fgets(answer, sizeof answer, stdin);
    if (!answered || !isatty(STDIN_FILENO))
        fputc('\n', stderr);
    if (!answered) {
        diag_input(d, "there was no answer, so nothing was removed");
        return diag_hint(d, "-y removes without asking");
    }
    return tolower((unsigned char)*answer) == 'y' || diag_fail(d, "nothing was removed");
}

static bool remove_all(struct session *s, nodes named)
{
    struct progress progress = {.arena = s->arena};
    struct installer in;
    strs hashes = {0};
    nodes all;
    struct removal removal = {named, given(s, OPT_DEPENDENTS), given(s, OPT_YES) ? NULL : confirm};
    if (!session_installer(s, progress_observer(&progress), &in) ||
        !remove_installs(&in, removal, &all, s->diag))
        return false;
    EACH (node, all) {
        print_status(s->arena, "Removed", "%s", node_id(s->arena, *node));
        PUSH(s->arena, hashes, (*node)->hash);
    }
    if (!all.n)
        print_status(s->arena, "Removed", "nothing");
    return !given(s, OPT_JSON) ||
           print_json(s->arena, json_pack("{s:o}", "removed", json_texts(hashes)));
}

static bool run(struct session *s)
{
    nodes victims = {0};
    return find_victims(s, &victims) && remove_all(s, victims);
}

const struct command CMD_UNINSTALL = {
    .name = "uninstall",
    .arguments = "SPEC...",
    .summary = "Remove installs and their modules",
    .details = "It refuses while another install needs one at run time. Dependencies stay.",
    .examples = "uninstall ucx@1.18\nuninstall -y --dependents numactl",
    .options = OPT(JSON) | OPT(YES) | OPT(DEPENDENTS) | OPT(ALL),
    .least = 1,
    .of_installs = true,
    .needs = NEEDS_STORE,
    .run = run,
};

static bool gc(struct session *s)
{
    return remove_all(s, (nodes){0});
}

const struct command CMD_GC = {
    .name = "gc",
    .arguments = "",
    .summary = "Remove the installs that nothing needs",
    .details =
        "It keeps each install that was asked for by name, and all that those need in order to run. Build tools go.",
    .examples = "gc -y",
    .options = OPT(JSON) | OPT(YES),
    .needs = NEEDS_STORE,
    .run = gc,
};
