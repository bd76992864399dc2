#include "cli/named_installs.h"

#include "cli/how_to_use.h"
#include "store/tenure.h"

bool named_install(struct session *s, const struct spec *query, const struct node **out)
{
    nodes matches = session_all_matches(s, query);
    struct layout layout = matches.n > 1 ? written_layout(s) : (struct layout){0};
    if (layout.history && layout.history->is_stored)
        matches = module_in_force(&layout, matches);
    matches = tenure_in_force(&s->store, matches);
    if (!session_need_one(s, query, matches) || !matches.n)
        return false;
    *out = matches.at[0];
    return true;
}

bool named_installs(struct session *s, nodes *out)
{
    struct spec all;
    if (given(s, OPT_FILE))
        return session_installs(s, out) &&
               (out->n || diag_input(s->diag, "the stack has only externals, and no install"));
    if (!session_spec(s, &all))
        return false;
    if (!all.terms.n)
        return diag_input(s->diag, "`%s` needs the name of a package", s->call.command->name);
    spec_list queries = spec_roots(s->arena, &all);
    EACH (query, queries) {
        const struct node *install;
        if (!named_install(s, query, &install))
            return false;
        PUSH(s->arena, *out, install);
    }
    return true;
}
