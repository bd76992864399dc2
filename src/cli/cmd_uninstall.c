/* The commands that remove installs: uninstall and gc. */
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "install/upkeep.h"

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

static bool refuse_for_dependents(struct session *s, nodes victims, nodes all)
{
    struct map named = {0};
    strs names = {0};
    EACH (node, victims) {
        map_add(s->arena, &named, (*node)->hash);
        PUSH(s->arena, names, node_label(s->arena, *node));
    }
    diag_fail(s->diag, "other installs need %s", strs_phrase(s->arena, names, "or", 4));
    EACH (node, all)
        if (!map_get(&named, (*node)->hash))
            diag_note(s->diag, "%s", node_id(s->arena, *node));
    return diag_hint(s->diag, "--dependents removes them too");
}

static bool confirm(struct session *s, nodes all)
{
    char answer[16] = "";
    EACH (node, all)
        fprintf(stderr, "%.*s  %s\n", SHORT_HASH, (*node)->hash, node_text(s->arena, *node));
    fprintf(stderr, "Remove %s? [y/N] ", all.n > 1 ? "these" : "this");
    bool answered = fgets(answer, sizeof answer, stdin);
    if (!answered || !isatty(STDIN_FILENO))
        fputc('\n', stderr);
    if (!answered) {
        diag_input(s->diag, "there was no answer, so nothing was removed");
        return diag_hint(s->diag, "-y removes without asking");
    }
    return tolower((unsigned char)*answer) == 'y' || diag_fail(s->diag, "nothing was removed");
}

static bool remove_all(struct session *s, nodes all)
{
    struct progress progress = {.arena = s->arena};
    struct installer in;
    strs hashes = {0};
    if (all.n && (!session_installer(s, progress_observer(&progress), &in) ||
                  (!given(s, OPT_YES) && !confirm(s, all)) || !upkeep_uninstall(&in, all, s->diag)))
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
    if (!find_victims(s, &victims))
        return false;
    nodes all = upkeep_closure(&s->store, victims);
    if (all.n > victims.n && !given(s, OPT_DEPENDENTS))
        return refuse_for_dependents(s, victims, all);
    return remove_all(s, all);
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
    return remove_all(s, upkeep_garbage(&s->store));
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
