#include "cli/session.h"

#include "config/aliases.h"
#include "host/platform.h"
#include "recipe/aliases.h"
#include "store/paths.h"
#include "store/permissions.h"
#include "util/cache.h"
#include "util/fs.h"

#include <stdlib.h>

/* Beside an installed program, or at the top of the checkout that it was built in. */
static const char *find_builtin_recipes(struct arena *a)
{
    static const char *const places[] = {"../share/hpcpkg/recipes", "../recipes", "../../recipes"};
    const char *self = path_real(a, "/proc/self/exe");
    for (size_t i = 0; self && i < COUNT(places); i++) {
        const char *dir = path_absolute(a, path_dir(a, self), places[i]);
        if (fs_exists(path_join(a, dir, "repo.yaml")))
            return dir;
    }
    return NULL;
}

static bool find_root(struct session *s)
{
    const char *root = s->call.options[OPT_ROOT], *home = getenv("HOME");
    if (!root)
        root = getenv("HPCPKG_ROOT");
    if ((!root || !*root) && (!home || !*home))
        return diag_input(s->diag, "HOME is not set, so give a root with --root or HPCPKG_ROOT");
    s->root = path_absolute(s->arena, NULL, root && *root ? root : "~/.local/share/hpcpkg");
    return true;
}

static bool read_config(struct session *s)
{
    struct arena *a = s->arena;
    const char *const optional[] = {"/etc/hpcpkg/config.yaml", root_path(a, s->root, ROOT_CONFIG)};
    config_init(a, &s->config);
    for (size_t i = 0; i < COUNT(optional); i++)
        if (fs_exists(optional[i]) && !config_merge_file(a, &s->config, optional[i], s->diag))
            return false;
    if (given(s, OPT_FILE) && !stack_file_read(a, path_absolute(a, NULL, s->call.options[OPT_FILE]),
                                               &s->config, &s->stack, s->diag))
        return false;
    return !given(s, OPT_CONFIG) ||
           config_merge_file(a, &s->config, path_absolute(a, NULL, s->call.options[OPT_CONFIG]),
                             s->diag);
}

bool session_open(struct session *s, enum command_needs needs)
{
    struct arena *a = s->arena;
    if (needs == NEEDS_NOTHING)
        return true;
    if (!find_root(s) || !read_config(s))
        return false;
    if (!s->call.command->takes_command) /* the user's own command keeps the user's umask */
        permissions_set_umask(&s->config.store.permissions);
    if (!repos_open(a, s->config.repos, find_builtin_recipes(a),
                    cache_dir(a, root_path(a, s->root, ROOT_CACHE)), &s->repos, s->diag))
        return false;
    config_apply_aliases(a, &s->repos, &s->config);
    config_list_declared_providers(a, &s->repos, &s->config);
    s->stack.specs = aliases_apply_to_each(a, &s->repos, s->stack.specs);
    host_open(a, &s->repos, &s->config, &s->host);
    s->sources = (struct sources){.arena = a,
                                  .cache = root_path(a, s->root, ROOT_DOWNLOADS),
                                  .mirrors = s->config.mirrors,
                                  .ca_file = s->config.ca_file,
                                  .offline = given(s, OPT_OFFLINE)};
    return needs == NEEDS_RECIPES ||
           store_open(a, s->root, s->host.os, &s->config.store, &s->store, s->diag);
}

void session_close(struct session *s)
{
    host_close(&s->host);
    caches_close(&s->caches);
    store_close(&s->store);
}

bool session_spec(struct session *s, struct spec *out)
{
    size_t skipped = s->call.command->before_specs;
    strs words = {.at = s->call.words.at + skipped, .n = s->call.words.n - skipped};
    if (!spec_parse(s->arena, spec_join_words(s->arena, words), out, s->diag))
        return false;
    *out = aliases_apply(s->arena, &s->repos, out, NULL);
    return true;
}

bool session_installer(struct session *s, struct installer *out)
{
    const char *text = s->call.options[OPT_JOBS];
    char *end = NULL;
    long jobs = text ? strtol(text, &end, 10) : (long)platform_cpu_count(s->arena);
    if (text && (*end || jobs < 1 || jobs > CONFIG_MOST_JOBS))
        return diag_input(s->diag, "-j takes a number from 1 to %d, not `%s`", CONFIG_MOST_JOBS,
                          text);
    s->progress.arena = s->arena;
    *out =
        (struct installer){.arena = s->arena,
                           .store = &s->store,
                           .sources = &s->sources,
                           .host = &s->host,
                           .caches = &s->caches,
                           .config = &s->config,
                           .observer = progress_observer(&s->progress),
                           .jobs = (unsigned)jobs,
                           .keep_going = given(s, OPT_KEEP_GOING),
                           .tests = given(s, OPT_TEST),
                           .resume = given(s, OPT_RESUME),
                           .contained = !given(s, OPT_NO_SANDBOX) && !s->config.store.sandbox.off,
                           .may_join_make = !text};
    return true;
}

void session_end_work(struct session *s, const struct installer *in)
{
    progress_end(&s->progress);
    s->interrupted_by = in->interrupted_by;
}

recipes session_recipes(struct session *s)
{
    strs names = repos_names(s->arena, &s->repos), known = host_compiler_names(&s->host);
    recipes all = {0};
    EACH (name, known)
        strs_add_once(s->arena, &names, *name);
    strs_sort(names);
    EACH (name, names) {
        struct diag d = {.arena = s->arena};
        const struct recipe *recipe = host_compiler_recipe(&s->host, *name);
        if (!recipe && !repos_find(&s->repos, *name, &recipe, &d))
            diag_warn(s->diag, "the recipe for %s is left out: %s", *name, diag_line(&d));
        else if (recipe)
            PUSH(s->arena, all, recipe);
    }
    return all;
}
