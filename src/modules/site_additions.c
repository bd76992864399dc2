#include "modules/site_additions.h"

#include "graph/apply.h"

static void add_change(struct layout *layout, const struct node *node, struct env_change *written,
                       struct site_additions *out)
{
    struct arena *a = layout->arena;
    struct diag d = {.arena = a};
    struct applier ap = applier_for(a, node, &d);
    env_changes applied = apply_env(&ap, (env_changes){.at = written, .n = 1});
    if (ap.failed)
        PUSH(a, layout->warnings,
             str_fmt(a, "%s: %s, so its module leaves %s alone", loc_text(a, written->loc),
                     d.message, written->name));
    else if (applied.n)
        PUSH(a, out->env, applied.at[0]);
}

static void add_rules(struct layout *layout, const struct module_entry *entry,
                      const struct module_settings *settings, struct site_additions *out)
{
    struct arena *a = layout->arena;
    EACH (rule, settings->env)
        if (entry_fits(a, entry, &rule->spec))
            EACH (change, rule->env)
                add_change(layout, entry->node, change, out);
    EACH (rule, settings->notices)
        if (*rule->text && entry_fits(a, entry, &rule->spec))
            strs_add_once(a, &out->notices,
                          str_fmt(a, "%s: %s", entry_name(a, entry, true), rule->text));
}

const struct site_additions *site_additions(struct layout *layout, struct module_entry *entry)
{
    static const struct site_additions none;
    if (entry->site || layout->leaves_the_site)
        return entry->site ? entry->site : &none;
    struct site_additions *found = NEW(layout->arena, struct site_additions);
    const char *upstream = entry->node->install.upstream;
    if (upstream)
        add_rules(layout, entry, layout_upstream_settings(layout, upstream), found);
    add_rules(layout, entry, layout->settings, found);
    return entry->site = found;
}
