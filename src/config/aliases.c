#include "config/aliases.h"

#include "recipe/aliases.h"

static void apply_to_specs(struct arena *a, struct repos *repos, config_specs specs,
                           const char *subject)
{
    EACH (entry, specs)
        entry->spec = aliases_apply(a, repos, &entry->spec, subject);
}

void config_apply_aliases(struct arena *a, struct repos *repos, struct config *config)
{
    EACH (package, config->packages) {
        const char *subject = str_eq(package->name, CONFIG_ALL) ? NULL : package->name;
        apply_to_specs(a, repos, package->require, subject);
        apply_to_specs(a, repos, package->prefer, subject);
        EACH (external, package->externals) {
            struct spec spec = {.terms = {&external->term, 1, 1}};
            external->term = aliases_apply(a, repos, &spec, subject).terms.at[0];
        }
    }
    const struct module_settings *modules = &config->modules;
    const module_rules lists[] = {modules->defaults, modules->exclude, modules->core,
                                  modules->suffixes, modules->env,     modules->notices};
    for (size_t i = 0; i < COUNT(lists); i++)
        EACH (rule, lists[i])
            rule->spec = aliases_apply(a, repos, &rule->spec, NULL);
}
