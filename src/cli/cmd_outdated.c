#include "cli/judging.h"
#include "cli/output.h"
#include "manage/outdated.h"

static json_t *concern_to_json(const struct concern *concern)
{
    const struct advisory *advisory = concern->finding.advisory;
    json_t *object = json_object();
    json_put(object, "kind", concern_kind_name(concern->kind));
    if (advisory) {
        json_put(object, "id", advisory->id);
        json_put(object, "summary", advisory->summary);
        json_put(object, "url", advisory->url);
        json_put(object, "severity", advisory->severity);
        json_put(object, "patch", concern->finding.patch);
    }
    if (acceptance_holds(concern->acceptance))
        json_put(object, "accepted_until", concern->acceptance->until);
    if (concern->about) {
        json_put(object, "name", concern->about->name);
        json_put(object, "hash", concern->about->hash);
    }
    json_put(object, "version", concern->about ? concern->about->version.text : concern->version);
    if (concern->broken)
        json_object_set_new(object, "broken", json_true());
    json_put(object, "text", concern->text);
    return object;
}

static json_t *entry_to_json(const struct outdated *entry)
{
    json_t *object = json_object(), *list = json_array();
    EACH (concern, entry->concerns)
        json_array_append_new(list, concern_to_json(concern));
    json_put(object, "name", entry->install->name);
    json_put(object, "version", entry->install->version.text);
    json_put(object, "hash", entry->install->hash);
    json_put(object, "replaced_by", entry->successor ? entry->successor->hash : NULL);
    json_object_set_new(object, "reasons", list);
    return object;
}

static void print_entry(struct arena *a, const struct outdated *entry)
{
    printf("%s%s\n", styled(a, stdout, STYLE_BOLD, node_id(a, entry->install)),
           entry->successor ? str_fmt(a, ", replaced by %s", node_id(a, entry->successor)) : "");
    EACH (concern, entry->concerns) {
        bool urgent = outdated_is_urgent(entry) && concern_is_urgent(concern);
        printf("  %s %s%s%s\n",
               styled(a, stdout, urgent ? STYLE_RED : STYLE_DIM,
                      str_fmt(a, "%-11s", concern_kind_name(concern->kind))),
               concern->text,
               concern->broken && concern->kind == CONCERN_HOST ? ", so it no longer works" : "",
               concern->acceptance ? str_fmt(a, " (%s)", acceptance_text(a, concern->acceptance))
                                   : "");
    }
}

static bool run(struct session *s)
{
    struct arena *a = s->arena;
    struct judging j;
    outdated_list list;
    size_t urgent = 0;
    if (!judging_open(s, false, &j))
        return false;
    outdated_among(a, j.judges, &list, judging_diag(&j));
    bool whole = judging_end(s, &j);
    json_t *entries = json_array();
    EACH (entry, list) {
        entry->is_pinned = judging_is_pinned(&j, entry->install, entry->successor);
        urgent += outdated_is_urgent(entry);
        if (given(s, OPT_JSON))
            json_array_append_new(entries, entry_to_json(entry));
        else
            print_entry(a, entry);
    }
    if (given(s, OPT_JSON))
        print_json(a, json_pack("{s:O}", "installs", entries));
    else if (whole && !list.n)
        print_status(a, "Checked", "%zu install%s, and none is outdated", j.installs.n,
                     plural(j.installs.n));
    else if (whole && !urgent && given(s, OPT_CHECK))
        print_status(a, "Checked", "%zu install%s, and nothing above fails the check", j.installs.n,
                     plural(j.installs.n));
    json_decref(entries);
    if (!whole)
        return false;
    return !given(s, OPT_CHECK) || !urgent ||
           diag_fail(s->diag, "%zu install%s in force %s", urgent, plural(urgent),
                     urgent > 1 ? "have an advisory or no longer work"
                                : "has an advisory or no longer works");
}

const struct command CMD_OUTDATED = {
    .name = "outdated",
    .arguments = "[SPEC...]",
    .summary = "List the installs that want attention",
    .details =
        "An install is listed for an advisory, a newer release, a deprecated version, a changed recipe or a changed host, and if it needs "
        "one that has an advisory or no longer works. A stack's installs are judged by that stack's recipes and settings, and by any advisory that the other recipes of the root or its upstreams have. What has been replaced for every owner does not count for --check, nor does an advisory that is accepted.",
    .examples = "outdated\noutdated --check --json openmpi",
    .options = OPT(JSON) | OPT(CHECK) | OPT(STACK),
    .of_installs = true,
    .needs = NEEDS_TO_READ_STORE,
    .run = run,
};
