/* The commands for those who write recipes: create, checksum and build-env. */
#include "build/environment.h"
#include "build/wrappers.h"
#include "cli/output.h"
#include "cli/session.h"
#include "draft/draft.h"
#include "recipe/add_version.h"
#include "recipe/template.h"
#include "store/permissions.h"
#include "util/fs.h"
#include "util/proc.h"
#include "util/tree.h"
#include "util/url.h"

#include <stdlib.h>

static bool download_unknown(struct session *s, const char *url, const char **sha256,
                             const char **path)
{
    return permissions_adopt(&s->config.store.permissions, s->root, s->diag) &&
           sources_fetch_unknown(&s->sources, url, sha256, path, s->diag);
}

static bool draft_from_archive(struct session *s, struct draft_source *source, const char **text)
{
    struct arena *a = s->arena;
    const char *path;
    if (!download_unknown(s, source->url, &source->sha256, &path))
        return false;
    const char *dir = fs_temp_name(a, path);
    bool ok = sources_unpack(a, &(struct source){0}, path, dir, s->diag) &&
              repos_refresh(&s->repos, &(bool){false}, s->diag) &&
              draft_recipe(a, &s->repos, source, dir, text, s->diag);
    tree_remove(dir, &(struct diag){.arena = a});
    return ok;
}

/* Where to save the draft; NULL if there is no repository but the built-in one. */
static bool find_free_path(struct session *s, const struct draft_source *source, const char **path)
{
    *path = NULL;
    EACH (repo, s->repos.list)
        if (!*path && !str_eq(repo->dir, s->repos.builtin.dir))
            *path = recipe_path(s->arena, repo->dir, source->name);
    if (!*path || !fs_exists(*path))
        return true;
    diag_input(s->diag, "%s exists already", *path);
    return diag_hint(
        s->diag, "`hpcpkg checksum %s %s` gives the entry for a new version, and --add writes it",
        source->name, str_or(source->version, "VERSION"));
}

static void warn_of_namesakes(struct session *s, const char *name, const char *path)
{
    struct arena *a = s->arena;
    strs dirs = {0}, providers = repos_providers(a, &s->repos, name);
    EACH (repo, s->repos.list)
        PUSH(a, dirs, repo->dir);
    if (s->repos.builtin.dir)
        strs_add_once(a, &dirs, s->repos.builtin.dir);
    bool is_later = false;
    EACH (dir, dirs) {
        const char *other = recipe_path(a, *dir, name);
        const char *which = str_eq(*dir, s->repos.builtin.dir)
                                ? str_fmt(a, "the built-in recipe of %s", name)
                                : str_fmt(a, "the recipe of %s in %s", name, *dir);
        if (str_eq(other, path))
            is_later = true;
        else if (fs_exists(other) && is_later)
            diag_warn(s->diag, "the draft hides %s; to change that one, write `extends: %s`", which,
                      name);
        else if (fs_exists(other))
            diag_warn(s->diag, "%s hides the draft, since it comes first in `repos`", which);
    }
    if (providers.n)
        diag_warn(s->diag, "the draft hides the virtual %s, which stands for %s", name,
                  strs_phrase(a, providers, "or", 4));
}

static bool create(struct session *s)
{
    struct arena *a = s->arena;
    struct draft_source source = {.url = s->call.words.at[0]};
    const char *text, *path = NULL;
    if (!strstr(source.url, "://"))
        source.url = str_fmt(a, "file://%s", path_absolute(a, NULL, source.url));
    if (s->call.words.n > 1) {
        const char *word = s->call.words.at[1], *at = strchrnul(word, '@');
        source.name = at > word ? str_ndup(a, word, (size_t)(at - word)) : NULL;
        source.version = *at ? at + 1 : NULL;
    }
    if ((source.name && !spec_is_name(source.name)) ||
        (source.version && !version_is_valid(source.version)))
        return diag_input(s->diag, "`%s` is not of the form NAME@VERSION", s->call.words.at[1]);
    draft_identify(a, &source);
    /* The name may be known only once the archive is read. */
    if (source.name && !find_free_path(s, &source, &path))
        return false;
    if (!draft_from_archive(s, &source, &text) || !find_free_path(s, &source, &path))
        return false;
    if (path && !fs_replace(path, text, strlen(text), s->diag))
        return false;
    fputs(path ? url_hide_in(a, source.url, text) : text, stdout);
    fflush(stdout);
    if (path)
        warn_of_namesakes(s, source.name, path);
    if (path)
        print_status(a, "Wrote", "%s", path);
    else
        print_status(a, "Drafted",
                     "%s; save it as REPO/%s/" RECIPE_FILE ", and list REPO under `repos`",
                     source.name, source.name);
    return true;
}

const struct command CMD_CREATE = {
    .name = "create",
    .arguments = "URL [NAME@VERSION]",
    .summary = "Draft a recipe from a source archive",
    .details =
        "It reads the name, version, licence, languages, build system, dependencies and options from the source, and runs none of it. The draft is printed, and saved in the "
        "first repository that is not the built-in one, if there is such a one.",
    .examples = "create https://example.org/hello-1.0.tar.gz",
    .least = 1,
    .most = 2,
    .before_specs = 1,
    .needs = NEEDS_RECIPES,
    .run = create,
};

/* A listed version has its own URLs; any other takes the recipe's. */
static bool urls_for(struct session *s, const struct recipe *recipe, const char *version,
                     strs *urls, const char **listed)
{
    const struct release *release = recipe_release(recipe, version);
    const struct archive *archive = release && release->archives.n ? release->archives.at : NULL;
    if (archive && archive->urls.n) {
        *urls = archive->urls;
        *listed = archive->sha256;
        return true;
    }
    if (archive && given(s, OPT_ADD))
        return diag_input(s->diag, "the recipe has %s already, from a source with no URL", version);
    if (!version_is_valid(version))
        return diag_input(s->diag, "`%s` is not a version", version);
    EACH (template, recipe->urls) {
        const char *url;
        if (!template_expand_release(s->arena, *template, recipe->url_name, version, &url, s->diag))
            return false;
        PUSH(s->arena, *urls, url);
    }
    return urls->n || diag_input(s->diag, "%s has no `url` for version %s", recipe->name, version);
}

/* `repo` is where to add it, or NULL. */
static bool checksum_one(struct session *s, const struct recipe *recipe, const char *version,
                         const struct repo *repo, json_t *list)
{
    strs urls = {0};
    const char *listed = NULL, *sha256 = NULL, *path;
    if (!urls_for(s, recipe, version, &urls, &listed))
        return false;
    bool got = false;
    for (size_t i = 0; !got && i < urls.n; i++)
        got = download_unknown(s, urls.at[i], &sha256, &path);
    if (!got)
        return false;
    json_array_append_new(list, json_pack("{s:s, s:s}", "version", version, "sha256", sha256));
    if (!given(s, OPT_JSON))
        printf("  - %s\n", add_version_entry(s->arena, recipe, version, sha256, ""));
    if (listed && !str_eq(listed, sha256))
        return diag_fail(s->diag, "the recipe has another sha256 for %s: %s", version, listed);
    if (repo && listed)
        print_status(s->arena, "Unchanged", "the recipe has %s@%s already", recipe->name, version);
    if (!repo || listed)
        return true;
    if (!add_version(s->arena, repo, recipe, version, sha256, &path, s->diag))
        return false;
    print_status(s->arena, "Added", "%s@%s to %s", recipe->name, version, path);
    json_put(json_array_get(list, json_array_size(list) - 1), "added_to", path);
    return true;
}

static bool checksum(struct session *s)
{
    const struct recipe *recipe;
    if (!repos_need(&s->repos, s->call.words.at[0], &recipe, s->diag))
        return false;
    strs versions = {.at = s->call.words.at + 1, .n = s->call.words.n - 1};
    bool named = versions.n;
    const struct repo *repo = NULL;
    if (given(s, OPT_ADD) && !named)
        return diag_input(s->diag, "--add needs a version, as in `checksum --add %s 1.2`",
                          recipe->name);
    if (given(s, OPT_ADD) && !add_version_choose_repo(&s->repos, recipe->name, &repo, s->diag))
        return false;
    for (size_t i = named ? 0 : recipe->releases.n; i-- > 0;) {
        const struct release *release = &recipe->releases.at[i];
        if (release->archives.n && release->archives.at[0].urls.n)
            PUSH(s->arena, versions, release->version.text);
    }
    json_t *list = json_array();
    enum diag_kind worst = DIAG_NONE;
    EACH (version, versions) {
        if (!checksum_one(s, recipe, *version, repo, list)) {
            print_diag(s->diag, NULL);
            worst = s->diag->kind > worst ? s->diag->kind : worst;
        }
        diag_clear(s->diag);
    }
    if (given(s, OPT_JSON))
        print_json(s->arena, json_pack("{s:s, s:O}", "name", recipe->name, "versions", list));
    json_decref(list);
    s->diag->kind = worst;
    return !worst;
}

const struct command CMD_CHECKSUM = {
    .name = "checksum",
    .arguments = "NAME [VERSION...]",
    .summary = "Download versions, and print their entries for a recipe",
    .details =
        "With no version it takes all that the recipe lists, and fails if a checksum differs. "
        "With --add, a built-in recipe gets the version through one that extends it, in the first repository.",
    .examples = "checksum ucx 1.20.1\nchecksum --add ucx 1.20.1",
    .options = OPT(JSON) | OPT(ADD),
    .least = 1,
    .needs = NEEDS_RECIPES,
    .run = checksum,
};

static bool run_in(struct session *s, struct plan *plan)
{
    struct arena *a = s->arena;
    struct wrappers wrappers;
    if (!environment_prepare(a, plan, s->diag) || !wrappers_make(a, plan, &wrappers, s->diag))
        return false;
    if (getenv("TERM"))
        env_set(a, &plan->env, "TERM", getenv("TERM"));
    print_warnings(s->diag);
    session_close(s);
    return proc_replace(a, s->call.command_words, wrappers_in_env(a, &wrappers, plan->env),
                        fs_is_dir(plan->build_dir) ? plan->build_dir : NULL, s->diag);
}

static bool build_env(struct session *s)
{
    struct arena *a = s->arena;
    struct graph graph;
    struct plan plan;
    if (!session_resolve(s, &graph))
        return false;
    const struct node *node = graph.roots.at[0];
    if (graph.roots.n > 1 || node->install.state == NODE_EXTERNAL || !node->today.recipe)
        return diag_input(s->diag, "`build-env` takes one package that is built from a recipe");
    if (!plan_make(s->arena, &s->host, node,
                   &(struct plan_options){.root = s->root, .settings = &s->config.store}, &plan,
                   s->diag))
        return false;
    EACH (edge, node->deps)
        if (edge->node->install.state == NODE_TO_BUILD)
            diag_warn(s->diag, "%s is not installed yet", node_label(a, edge->node));
    if (s->call.command_words.n)
        return run_in(s, &plan);
    if (given(s, OPT_JSON))
        return print_json(a, variables_to_json(a, plan.env));
    EACH (line, plan.env)
        printf("export %s\n", env_assignment(a, *line));
    return true;
}

const struct command CMD_BUILD_ENV = {
    .name = "build-env",
    .arguments = "SPEC [-- COMMAND...]",
    .summary = "Print a build's environment, or run a command in it",
    .details = "The command runs in the build folder, if a failed build has left one.",
    .examples = "build-env ucx\nbuild-env ucx -- make V=1",
    .options = OPT(JSON) | OPT(FRESH),
    .least = 1,
    .takes_command = true,
    .needs = NEEDS_STORE,
    .run = build_env,
};
