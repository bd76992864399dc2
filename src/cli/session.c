#include "cli/session.h"

#include "cli/module_names.h"
#include "config/config.h"
#include "host/platform.h"
#include "manage/checkouts.h"
#include "profile/stack_settings.h"
#include "recipe/aliases.h"
#include "store/paths.h"
#include "store/permissions.h"
#include "store/profiles.h"
#include "util/fs.h"
#include "util/user_cache.h"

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
    enum { LONGEST_ROOT = 480 }; /* SQLite opens no longer path than 512 bytes */
    const char *root = s->call.options[OPT_ROOT], *home = getenv("HOME");
    if (!root)
        root = getenv("HPCPKG_ROOT");
    if ((!root || !*root) && (!home || !*home))
        return diag_input(s->diag, "HOME is not set, so give a root with --root or HPCPKG_ROOT");
    s->root = path_absolute(s->arena, NULL, root && *root ? root : "~/.local/share/hpcpkg");
    if (strlen(str_or(path_real(s->arena, s->root), s->root)) > LONGEST_ROOT)
        return diag_input(s->diag, "a root's path may have %d bytes at most", LONGEST_ROOT);
    s->imported = NEW(s->arena, struct advisory_db);
    *s->imported = (struct advisory_db){.arena = s->arena,
                                        .path = root_path(s->arena, s->root, ROOT_ADVISORIES)};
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
           config_merge_last(a, &s->config, path_absolute(a, NULL, s->call.options[OPT_CONFIG]),
                             s->diag);
}

static bool open_as_configured(struct session *s, enum command_needs needs)
{
    struct arena *a = s->arena;
    s->needs = needs;
    if (!s->call.command->takes_command) /* the user's own command keeps the user's umask */
        permissions_set_umask(&s->config.store.permissions);
    if (!repos_open(a, s->config.repos, find_builtin_recipes(a),
                    user_cache_dir(a, root_path(a, s->root, ROOT_CACHE)), &s->repos, s->diag))
        return false;
    host_open(a, &s->repos, &s->config, &s->host);
    s->host.kept_env = root_path(a, s->root, ROOT_MODULE_ENV);
    if (needs != NEEDS_RECIPES && !store_open(a, s->root, needs == NEEDS_STORE ? s->host.os : NULL,
                                              &s->config.store, &s->store, s->diag))
        return false;

    /* The upstreams' advisories have to be known before the first recipe is loaded. */
    struct upstreams upstreams = needs != NEEDS_RECIPES
                                     ? s->store.upstreams
                                     : upstreams_find(a, s->root, NULL, s->config.store.upstreams,
                                                      &(struct diag){.arena = a});
    EACH (each, upstreams.found)
        advisory_db_add(s->imported, root_path(a, each->root, ROOT_ADVISORIES));
    s->repos.amend = advisory_db_amend;
    s->repos.context = s->imported;
    config_apply_aliases(a, &s->repos, &s->config);
    config_list_declared_providers(a, &s->repos, &s->config);
    s->stack.specs = aliases_apply_to_each(a, &s->repos, s->stack.specs);
    s->sources = (struct sources){.arena = a,
                                  .cache = root_path(a, s->root, ROOT_DOWNLOADS),
                                  .mirrors = s->config.mirrors,
                                  .ca_file = s->config.ca_file,
                                  .offline = given(s, OPT_OFFLINE)};
    return true;
}

static bool read_kept_config(struct session *s, const struct profile *stack, struct config *out)
{
    return stack_settings_config(s->arena, root_path(s->arena, s->root, ROOT_GENERATIONS), stack,
                                 &s->config, out, s->diag);
}

/* A stack whose recipes are lost can still be listed, used and retired. Whatever judges or builds
 * its installs goes through session_for_stack, and is refused there. */
static bool enter_named_stack(struct session *s)
{
    const struct profiles *p;
    struct profile *stack;
    struct config config;
    if (!store_need_profiles(&s->store, &p, s->diag) ||
        !profiles_need_stack(p, s->call.options[OPT_STACK], &stack, s->diag))
        return false;
    s->named = stack;
    if (!(s->call.command->options & OPT(FILE)))
        return true;
    if (!read_kept_config(s, stack, &config)) {
        diag_warn(s->diag, "%s", diag_line(s->diag));
        diag_clear(s->diag);
        return true;
    }
    session_close(s);
    s->config = config;
    return open_as_configured(s, s->needs);
}

bool session_open(struct session *s, enum command_needs needs)
{
    if (needs == NEEDS_NOTHING)
        return true;
    if (!find_root(s) || !read_config(s) || !open_as_configured(s, needs))
        return false;
    return !given(s, OPT_STACK) || enter_named_stack(s);
}

static struct session *add_part(struct session *s, const struct profile *stack)
{
    struct session *part = NEW(s->arena, struct session);
    *part = (struct session){.arena = s->arena,
                             .diag = s->diag,
                             .call = s->call,
                             .root = s->root,
                             .imported = s->imported,
                             .named = stack,
                             .refusals = s->refusals};
    PUSH(s->arena, s->parts, part);
    return part;
}

bool session_for_repos(struct session *s, strs repos, struct session **out)
{
    struct session *part = *out = add_part(s, NULL);
    part->config = s->config;
    part->config.repos = repos;
    return open_as_configured(part, s->needs);
}

bool session_for_stack(struct session *s, const struct profile *stack, struct session **out)
{
    struct session *part = *out = add_part(s, stack);
    if (!given(s, OPT_DRY_RUN))
        checkouts_refresh(&s->store, stack, s->diag);
    return read_kept_config(s, stack, &part->config) && open_as_configured(part, s->needs);
}

const struct profile *session_profile(struct session *s)
{
    if (s->named || !s->stack.path)
        return s->named;
    const struct profiles *p = store_profiles(&s->store);
    struct owner owner = {.kind = OWNER_STACK,
                          .name = s->config.stack.name,
                          .path = owner_path(s->arena, s->stack.path)};
    const struct profile *found = profiles_find(p, owner);
    profile_list stacks = profiles_configured(s->arena, p);
    unsigned id = 0;
    if (s->config.stack.document || (found && profile_is_live(found)))
        return found;
    EACH (each, stacks) { /* its file is gone, and so cannot say its name */
        if (!(*each)->owner.name || !str_eq((*each)->owner.path, owner.path))
            continue;
        if (id && id != (*each)->id)
            return NULL;
        id = (*each)->id;
    }
    return id ? p->all.at[id - 1] : found;
}

void session_close(struct session *s)
{
    EACH (part, s->parts)
        session_close(*part);
    if (s->imported)
        advisory_db_close(s->imported);
    host_close(&s->host);
    caches_close(&s->caches);
    store_close(&s->store);
}

bool session_spec(struct session *s, struct spec *out)
{
    size_t skipped = s->call.command->before_specs;
    strs words = {.at = s->call.words.at + skipped, .n = s->call.words.n - skipped};
    if (!spec_parse(s->arena, spec_join_words(s->arena, module_names_as_specs(s, words)), out,
                    s->diag))
        return false;
    *out = aliases_apply(s->arena, &s->repos, out, NULL);
    return true;
}

struct publisher session_publisher(struct session *s)
{
    s->progress.arena = s->arena;
    return (struct publisher){.arena = s->arena,
                              .store = &s->store,
                              .host = &s->host,
                              .observer = progress_observer(&s->progress),
                              .command = strs_shell_line(s->arena, s->call.argv)};
}

bool session_installer(struct session *s, struct installer *out)
{
    const char *text = s->call.options[OPT_JOBS];
    char *end = NULL;
    long jobs = text ? strtol(text, &end, 10) : (long)platform_cpu_count(s->arena);
    if (text && (*end || jobs < 1 || jobs > CONFIG_MOST_JOBS))
        return diag_input(s->diag, "-j takes a number from 1 to %d, not `%s`", CONFIG_MOST_JOBS,
                          text);
    if (!s->refusals)
        s->refusals = NEW(s->arena, struct refusals);
    *out = (struct installer){
        .refusals = s->refusals,
        .arena = s->arena,
        .store = &s->store,
        .host = &s->host,
        .sources = &s->sources,
        .caches = &s->caches,
        .publisher = session_publisher(s),
        .observer = progress_observer(&s->progress),
        .options = {.jobs = (unsigned)jobs,
                    .may_join_make = !text,
                    .keep_going = given(s, OPT_KEEP_GOING),
                    .tests = given(s, OPT_TEST),
                    .resume = given(s, OPT_RESUME),
                    .cache_only = given(s, OPT_CACHE_ONLY),
                    .keep_stage = given(s, OPT_KEEP_STAGE),
                    .sandboxed = !given(s, OPT_NO_SANDBOX) && !s->config.store.sandbox.off}};
    return true;
}

void session_end_work(struct session *s, const struct installer *in)
{
    progress_end(&s->progress);
    s->interrupted_by = in->interrupted_by;
}

bool session_builds_instead(struct session *s)
{
    if (!s->refusals || !s->refusals->call_for_builds)
        return false;
    s->refusals->call_for_builds = false;
    diag_clear(s->diag);
    caches_close(&s->caches);
    store_forget(&s->store);
    return true;
}

recipe_list session_recipes(struct session *s)
{
    strs names = repos_names(s->arena, &s->repos), known = host_compiler_names(&s->host);
    recipe_list all = {0};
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
