#include "host/facts.h"

#include "util/fs.h"
#include "util/tree.h"

#include <stdlib.h>

/* What the rule sees, or NULL. */
static const char *observe(struct host *host, const struct host_rule *rule)
{
    struct arena *a = host->arena;
    if (rule->kind == HOST_RULE_ENV) {
        const char *value = getenv(rule->words.at[0]);
        return value && *value ? value : NULL;
    }
    if (rule->kind == HOST_RULE_FILE) {
        strs files = tree_glob(a, "/", rule->words.at[0]);
        return files.n ? files.at[0] : NULL;
    }
    strs argv = {0};
    strs_extend(a, &argv, rule->words);
    argv.at[0] = path_search(a, host->path, argv.at[0]);
    if (!argv.at[0] || rule->kind == HOST_RULE_PROGRAM)
        return argv.at[0];
    return memo_ask(&host->memo, (struct question){argv, rule->match, .context = fs_host_name()})
        .found;
}

static void set_fact(struct host *host, const char *name, const char *value)
{
    if (!choice_find(host->facts, name))
        PUSH(host->arena, host->facts, {name, VARIANT_SINGLE, STRS(host->arena, value)});
}

static void gather(struct host *host, const struct repo *repo)
{
    EACH (fact, repo->host_facts) {
        EACH (rule, fact->rules) {
            const char *seen = choice_find(host->facts, fact->name) ? NULL : observe(host, rule);
            if (seen)
                set_fact(host, fact->name, str_or(rule->value, seen));
        }
        set_fact(host, fact->name, "none");
    }
}

choices host_facts(struct host *host)
{
    if (host->facts.n)
        return host->facts;
    for (size_t i = host->config->host.n; i-- > 0;)
        set_fact(host, host->config->host.at[i].name, host->config->host.at[i].value);
    EACH (repo, host->repos->list)
        gather(host, repo);
    gather(host, &host->repos->builtin);
    choices_sort(host->facts);
    return host->facts;
}
