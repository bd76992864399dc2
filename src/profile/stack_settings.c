/* The settings are the JSON of an object. `config` has the stack file's keys, but for its name and
 * specs, with its paths as they were meant when it was deployed. `typed` has those of WORK_PLACES
 * that were written otherwise. `dropped` lists the repositories that a rollback took away. */
#include "profile/stack_settings.h"

#include "profile/repo_copy.h"
#include "util/fs.h"
#include "util/url.h"

/* Where builds work, which is each user's own affair as long as the variables are set. */
static const char *const WORK_PLACES[] = {"stage", "compile_cache", "sandbox"};

#define BUILTIN "builtin"

/* Absolute folders, and the word `builtin`. */
static strs repos_of(struct arena *a, const char *stack_path, const json_t *config)
{
    const json_t *value = json_object_get(config, "repos");
    strs dirs = {0};
    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *text = str_or(json_string_value(json_array_get(value, i)), "");
        PUSH(a, dirs,
             str_eq(text, BUILTIN)
                 ? BUILTIN
                 : path_absolute(a, path_dir(a, stack_path), str_replace(a, text, "$$", "$")));
    }
    return dirs;
}

static json_t *repo_to_json(struct arena *a, const char *dir)
{
    return json_text(str_replace(a, dir, "$", "$$"));
}

static void set_repos(struct arena *a, json_t *config, strs dirs)
{
    json_t *list = json_array();
    EACH (dir, dirs)
        json_array_append_new(list, repo_to_json(a, *dir));
    json_object_set_new(config, "repos", list);
}

/* Of a URL, or of all in a list or a map. Whoever may use the root can read what it keeps. */
static void drop_logins(struct arena *a, json_t *value)
{
    const char *text = json_string_value(value);
    if (text && strstr(text, "://"))
        json_string_set(value, url_for_display(a, text));
    for (size_t i = 0; i < json_array_size(value); i++)
        drop_logins(a, json_array_get(value, i));
    for (void *i = json_object_iter(value); i; i = json_object_iter_next(value, i))
        drop_logins(a, json_object_iter_value(i));
}

/* Frees `value`. */
static const char *settings_text(struct arena *a, json_t *value)
{
    bool is_empty = !json_object_size(json_object_get(value, "config")) &&
                    !json_array_size(json_object_get(value, "dropped"));
    const char *text = json_compact(a, value);
    return is_empty ? NULL : text;
}

struct owner stack_owner(struct arena *a, const struct config *config)
{
    return (struct owner){
        .kind = OWNER_STACK, .name = config->stack.name, .path = owner_path(a, config->stack.path)};
}

const char *stack_settings_describe(struct arena *a, const struct yaml *document)
{
    struct reader r = {.arena = a, .diag = &(struct diag){.arena = a}};
    const struct yaml *expanded = config_expand_stack(a, document),
                      *repos = read_key(expanded, "repos");
    json_t *config = read_as_json(expanded, read_text_as_json),
           *written = read_as_json(document, read_text_as_json), *typed = json_object();
    json_object_del(config, "name");
    json_object_del(config, "specs");
    drop_logins(a, json_object_get(config, "mirrors"));
    drop_logins(a, json_object_get(config, "caches"));
    if (repos) /* as a list, however it is written */
        json_object_set_new(config, "repos", json_texts(read_texts(&r, repos)));
    for (size_t i = 0; i < COUNT(WORK_PLACES); i++) {
        json_t *value = json_object_get(written, WORK_PLACES[i]);
        if (value && !json_equal(value, json_object_get(config, WORK_PLACES[i])))
            json_object_set(typed, WORK_PLACES[i], value);
    }
    json_decref(written);
    return settings_text(a, json_pack("{s:o, s:o}", "config", config, "typed", typed));
}

bool stack_settings_recover(struct arena *a, struct owner *owner)
{
    const struct yaml *document;
    if (!yaml_load(a, owner->path, &document, &(struct diag){.arena = a}) ||
        !read_key(document, "specs"))
        return false;
    owner->settings = stack_settings_describe(a, document);
    return true;
}

static json_t *load(const struct owner *owner)
{
    json_t *value = owner->settings ? json_loads(owner->settings, 0, NULL) : NULL;
    return value ? value : json_pack("{s:{}, s:{}}", "config", "typed");
}

const char *stack_settings_with_modules(struct arena *a, const struct owner *owner,
                                        const struct config *config)
{
    const struct yaml *section = read_key(config->stack.document, "modules");
    json_t *value = load(owner), *own = json_object_get(value, "config");
    if (section)
        json_object_set_new(own, "modules", read_as_json(section, read_text_as_json));
    else
        json_object_del(own, "modules");
    return settings_text(a, value);
}

bool stack_still_has_repo(struct arena *a, const struct owner *owner, const char *dir)
{
    const struct yaml *document;
    if (!repo_names(a, &(struct repo){.dir = dir}).n)
        return false;
    if (!path_within(dir, path_dir(a, owner->path)))
        return true;
    if (!yaml_load(a, owner->path, &document, &(struct diag){.arena = a}))
        return false;
    const struct yaml *name = read_key(document, "name");
    return !owner->name || (name && str_eq(name->text, owner->name));
}

static strs dropped_of(struct arena *a, const json_t *value)
{
    return json_strs(a, json_object_get(value, "dropped"));
}

strs stack_settings_repos(struct arena *a, const struct owner *owner)
{
    json_t *value = load(owner);
    strs dirs = dropped_of(a, value),
         listed = repos_of(a, owner->path, json_object_get(value, "config"));
    json_decref(value);
    EACH (dir, listed)
        if (!str_eq(*dir, BUILTIN))
            strs_add_once(a, &dirs, *dir);
    return dirs;
}

void stack_settings_keep_recipes(struct arena *a, struct owner *earlier, const struct owner *later)
{
    json_t *value = load(earlier), *config = json_object_get(value, "config");
    strs stayed = repos_of(a, earlier->path, config), moved = repos_of(a, later->path, config),
         known = stack_settings_repos(a, later), dropped = {0};
    EACH (dir, known)
        if (!strs_has(moved, *dir))
            PUSH(a, dropped, *dir);
    if (dropped.n < known.n) {
        earlier->path = later->path;
        for (size_t i = 0; i < moved.n; i++) /* what the later one lacks stays where it was */
            if (!strs_has(known, moved.at[i]) && !str_eq(moved.at[i], stayed.at[i]))
                json_array_set_new(json_object_get(config, "repos"), i,
                                   repo_to_json(a, stayed.at[i]));
    }
    json_object_del(value, "dropped");
    if (dropped.n)
        json_object_set_new(value, "dropped", json_texts(dropped));
    earlier->settings = settings_text(a, value);
}

bool stack_settings_put_back_dropped(struct arena *a, struct owner *owner)
{
    json_t *value = load(owner), *config = json_object_get(value, "config");
    strs dirs = dropped_of(a, value);
    bool any = dirs.n;
    strs_extend(a, &dirs, repos_of(a, owner->path, config));
    set_repos(a, config, dirs);
    const char *settings = settings_text(a, value);
    owner->settings = any ? settings : owner->settings;
    return any;
}

static bool choose_repos(struct arena *a, const char *folder, const struct profile *stack,
                         json_t *config, struct diag *d)
{
    const struct owner *owner = &stack->owner;
    strs dirs = repos_of(a, owner->path, config);
    EACH (dir, dirs) {
        if (str_eq(*dir, BUILTIN) || stack_still_has_repo(a, owner, *dir))
            continue;
        const char *copy = repo_copy_at(a, repo_copy_link(a, folder, stack->id, *dir));
        if (copy && repo_copy_matches(a, copy, *dir))
            continue;
        if (!copy || !repo_copy_matches(a, copy, copy))
            return diag_fail(
                d, "the recipes of %s are gone from %s, and %s", owner_text(a, owner), *dir,
                copy ? str_fmt(a, "their copy %s is damaged", copy) : "the root has no copy");
        diag_warn(d,
                  "the checkout of %s is gone, so the recipes of %s are as the root last saw them",
                  owner_text(a, owner), *dir);
        *dir = copy;
    }
    if (dirs.n)
        set_repos(a, config, dirs);
    return true;
}

/* The kept configuration as YAML, whose relative paths start from where the stack file was. */
static bool parse(struct arena *a, const struct owner *owner, json_t *config,
                  const struct yaml **out, struct diag *d)
{
    return yaml_parse_kept(a, owner->path, json_compact(a, json_incref(config)), out, d);
}

static bool read_over(struct arena *a, const struct owner *owner, json_t *config,
                      const struct config *base, struct config *out, struct diag *d)
{
    struct stack_layer layer = {.name = owner->name, .path = owner->path};
    return parse(a, owner, config, &layer.document, d) && config_with_stack(a, base, layer, out, d);
}

bool stack_settings_config(struct arena *a, const char *folder, const struct profile *stack,
                           const struct config *base, struct config *out, struct diag *d)
{
    const struct owner *owner = &stack->owner;
    json_t *value = load(owner), *deployed = json_object_get(value, "config");
    if (owner->settings_are_lost)
        diag_fail(d, "the configuration of %s is not known, since its file is gone",
                  owner_text(a, owner));
    bool ok = !owner->settings_are_lost && choose_repos(a, folder, stack, deployed, d);
    json_t *typed = json_copy(deployed);
    json_object_update(typed, json_object_get(value, "typed"));
    ok = ok && read_over(a, owner, typed, base, out, d) &&
         (!out->store.path_problem || read_over(a, owner, deployed, base, out, d));
    json_decref(typed);
    json_decref(value);
    if (!ok)
        diag_hint(d, "install the stack again from its file, or uninstall it");
    return ok;
}

bool stack_settings_alters_builds(const struct owner *owner)
{
    json_t *value = load(owner), *config = json_object_get(value, "config");
    bool alters = json_object_get(config, "repos") || json_object_get(config, "packages");
    json_decref(value);
    return alters || owner->settings_are_lost;
}

const struct yaml *stack_settings_modules(struct arena *a, const struct owner *owner)
{
    const struct yaml *document = NULL;
    json_t *value = owner->settings ? load(owner) : NULL,
           *config = json_object_get(value, "config");
    bool has = json_object_get(config, "modules") &&
               parse(a, owner, config, &document, &(struct diag){.arena = a});
    json_decref(value);
    return has ? read_key(document, "modules") : NULL;
}
