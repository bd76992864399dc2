#include "cli/output.h"
#include "cli/session.h"
#include "util/diag.h"

#include <fnmatch.h>

enum { MARGIN = 21 };

static bool fits(const char *name, const char *pattern)
{
    return strpbrk(pattern, "*?[") ? fnmatch(pattern, name, FNM_CASEFOLD) == 0
                                   : strcasestr(name, pattern) != NULL;
}

/* The summary of a recipe that does not load is left out: `lint` tells why. */
static const char *summary_of(struct session *s, const char *name)
{
    struct arena scratch = {0};
    const struct repo *repo = repos_holder(&s->repos, name);
    const struct recipe *recipe;
    const char *summary = "";
    if (repo && repo_load(&scratch, repo, name, &recipe, &(struct diag){.arena = &scratch}))
        summary = str_trim(s->arena, str_or(recipe->summary, ""));
    arena_free(&scratch);
    return summary;
}

static bool run(struct session *s)
{
    struct arena *a = s->arena;
    strs names = repos_names(a, &s->repos);
    json_t *list = json_array();
    size_t width = terminal_width(stdout), shown = 0;
    EACH (name, names) {
        if (s->call.words.n && !fits(*name, s->call.words.at[0]))
            continue;
        shown++;
        const char *summary = summary_of(s, *name);
        if (given(s, OPT_JSON))
            json_array_append_new(list, json_pack("{s:o, s:o}", "name", json_text(*name), "summary",
                                                  json_text(summary)));
        else if (*summary)
            printf("%-*s %s\n", MARGIN - 1, *name,
                   wrapped(a, str_replace_chars(a, summary, "\n", " "), MARGIN, MARGIN, width));
        else
            puts(*name);
    }
    if (given(s, OPT_JSON))
        return print_json(a, json_pack("{s:o}", "packages", list));
    json_decref(list);
    if (!shown && s->call.words.n && is_terminal(stderr)) {
        strs near = suggest_nearest(a, s->call.words.at[0], names);
        fprintf(stderr, "no recipe fits%s%s\n", near.n ? "; the nearest name is " : "",
                near.n ? near.at[0] : "");
    }
    return true;
}

const struct command CMD_LIST = {
    .name = "list",
    .arguments = "[PATTERN]",
    .summary = "List the packages that have a recipe",
    .details = "PATTERN is a part of a name, or a glob.",
    .examples = "list\nlist 'lib*'",
    .options = OPT(JSON),
    .most = 1,
    .needs = NEEDS_RECIPES,
    .run = run,
};
