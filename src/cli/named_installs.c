#include "cli/named_installs.h"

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
        nodes matches = session_matches(s, query, false);
        if (!session_need_one(s, query, matches) || !matches.n)
            return false;
        PUSH(s->arena, *out, matches.at[0]);
    }
    return true;
}
