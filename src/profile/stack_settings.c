/* The settings are the JSON of an object: `config` has the stack file's keys, but for its name and
 * specs, and `copies` has for each of its repositories the digest that names the copy. After a
 * rollback, `dropped` has that digest for the folder of each repository that it took away. */
#include "profile/stack_settings.h"

#include "recipe/copy.h"
#include "util/crypto.h"
#include "util/fs.h"
#include "util/tree.h"
#include "util/url.h"

#include <errno.h>
#include <stdio.h>

#define BUILTIN "builtin"

/* Links are followed, since what they lead to may go with the checkout. */
static bool list_files(struct arena *a, const char *top, const char *name, unsigned depth,
                       strs *out, struct diag *d)
{
    enum { DEEPEST = 16 };
    const char *path = path_join(a, top, name);
    struct stat st;
    strs names = {0};
    if (stat(path, &st) != 0 || depth > DEEPEST)
        return true;
    if (S_ISREG(st.st_mode))
        PUSH(a, *out, name);
    bool ok = !S_ISDIR(st.st_mode) || fs_list(a, path, &names, d);
    EACH (each, names)
        ok = ok && (str_eq(*each, ".git") ||
                    list_files(a, top, path_join(a, name, *each), depth + 1, out, d));
    return ok;
}

/* A repository may be the top of a checkout, with much in it that is no recipe. */
static bool list_repo(struct arena *a, const char *dir, strs *files, struct diag *d)
{
    strs names = repo_names(a, &(struct repo){.dir = dir});
    strs_add_once(a, &names, "repo.yaml");
    strs_add_once(a, &names, INCLUDE_DIR);
    EACH (name, names)
        if (!list_files(a, dir, *name, 0, files, d))
            return false;
    return true;
}

/* Of the files as a copy has them, which is without logins. */
static bool digest_repo(struct arena *a, const char *dir, const char **out, struct diag *d)
{
    struct arena scratch = {0};
    struct buf text = {.arena = &scratch};
    strs files = {0};
    bool ok = list_repo(&scratch, dir, &files, d);
    EACH (file, files) {
        const char *digest = "";
        const char *path = path_join(&scratch, dir, *file),
                   *public = recipe_public_text(&scratch, path);
        if (public)
            digest = sha256_hex(&scratch, public, strlen(public));
        ok = ok && (public || sha256_file(&scratch, path, &digest, d));
        buf_fmt(&text, "%s %s\n", digest, *file);
    }
    *out = sha256_base32(a, buf_text(&text), text.n);
    arena_free(&scratch);
    return ok;
}

/* Absolute folders, and the word `builtin`. */
static strs repos_of(struct arena *a, const char *stack_path, const json_t *config)
{
    const json_t *value = json_object_get(config, "repos");
    strs dirs = {0};
    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *text = str_or(json_string_value(json_array_get(value, i)), "");
        PUSH(a, dirs,
             str_eq(text, BUILTIN) ? BUILTIN : path_absolute(a, path_dir(a, stack_path), text));
    }
    return dirs;
}

/* Of a URL, or of all in a list or a map. Whoever may use the root can read what it keeps. */
static void drop_logins(struct arena *a, json_t *value)
{
    const char *text = json_string_value(value);
    if (text && config_is_url(text))
        json_string_set(value, url_for_display(a, text));
    for (size_t i = 0; i < json_array_size(value); i++)
        drop_logins(a, json_array_get(value, i));
    for (void *i = json_object_iter(value); i; i = json_object_iter_next(value, i))
        drop_logins(a, json_object_iter_value(i));
}

static json_t *config_of(struct arena *a, const struct yaml *document)
{
    json_t *config = read_as_json(document, read_text_as_json);
    json_object_del(config, "name");
    json_object_del(config, "specs");
    drop_logins(a, json_object_get(config, "mirrors"));
    drop_logins(a, json_object_get(config, "caches"));
    struct reader r = {.arena = a, .diag = &(struct diag){.arena = a}};
    yaml_nodes items = read_list(&r, read_key(document, "repos"));
    strs repos = {0};
    EACH (item, items)
        PUSH(a, repos, str_or(read_typed_path(&r, *item), str_or((*item)->text, "")));
    if (read_key(document, "repos"))
        json_object_set_new(config, "repos", json_texts(repos));
    return config;
}

/* Frees `value`. */
static const char *settings_text(struct arena *a, json_t *value)
{
    bool is_empty = !json_object_size(json_object_get(value, "config")) &&
                    !json_object_size(json_object_get(value, "dropped"));
    const char *text = json_compact(a, value);
    return is_empty ? NULL : text;
}

static json_t *new_settings(json_t *config, strs digests)
{
    return json_pack("{s:o, s:o}", "config", config, "copies", json_texts(digests));
}

struct owner stack_owner(struct arena *a, const struct config *config)
{
    return (struct owner){
        .kind = OWNER_STACK, .name = config->stack.name, .path = owner_path(a, config->stack.path)};
}

bool stack_settings_describe(struct arena *a, const struct config *config, const char **out,
                             struct diag *d)
{
    json_t *own = config_of(a, config->stack.document);
    strs dirs = repos_of(a, stack_owner(a, config).path, own), digests = {0};
    bool ok = true;
    EACH (dir, dirs) {
        const char *digest = "";
        ok = ok && (str_eq(*dir, BUILTIN) || digest_repo(a, *dir, &digest, d));
        PUSH(a, digests, digest);
    }
    *out = settings_text(a, new_settings(own, digests));
    return ok;
}

bool stack_settings_recover(struct arena *a, struct owner *owner)
{
    const struct yaml *document;
    if (!yaml_load(a, owner->path, &document, &(struct diag){.arena = a}) ||
        !read_key(document, "specs"))
        return false;
    owner->settings = settings_text(a, new_settings(config_of(a, document), (strs){0}));
    return true;
}

static json_t *load(const struct owner *owner)
{
    json_t *value = owner->settings ? json_loads(owner->settings, 0, NULL) : NULL;
    return value ? value : new_settings(json_object(), (strs){0});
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

static const char *copy_path(struct arena *a, const char *folder, const char *digest)
{
    return str_fmt(a, "%s/repos/%s", folder, digest);
}

static bool has_digest(struct arena *a, const char *dir, const char *digest)
{
    const char *found;
    return fs_is_dir(dir) && digest_repo(a, dir, &found, &(struct diag){.arena = a}) &&
           str_eq(found, digest);
}

static bool copy_repo(struct arena *a, const char *from, const char *to, struct diag *d)
{
    const char *temp = fs_temp_name(a, to);
    strs files = {0};
    bool ok = list_repo(a, from, &files, d) && tree_remove(temp, d) && fs_make_dirs(temp, d);
    EACH (file, files) {
        const char *source = path_join(a, from, *file), *copy = path_join(a, temp, *file),
                   *public = recipe_public_text(a, source);
        ok = ok && fs_make_dirs(path_dir(a, copy), d) &&
             (public ? fs_replace(copy, public, strlen(public), d)
                     : fs_copy(source, copy, fs_is_program(source) ? 0777 : 0666, d));
    }
    if (ok && !has_digest(a, temp, path_base(to)))
        ok = diag_fail(d, "%s has just changed; run this command again", from);
    ok = ok && tree_flush(temp, d) &&
         (rename(temp, to) == 0 || errno == ENOTEMPTY || errno == EEXIST ||
          diag_errno(d, "cannot write %s", to));
    tree_remove(temp, &(struct diag){.arena = a});
    return ok;
}

bool stack_settings_copy_repos(struct arena *a, const char *folder, const struct owner *owner,
                               struct diag *d)
{
    json_t *value = load(owner);
    strs dirs = repos_of(a, owner->path, json_object_get(value, "config")),
         digests = json_strs(a, json_object_get(value, "copies"));
    json_decref(value);
    for (size_t i = 0; i < dirs.n && i < digests.n; i++) {
        const char *copy = copy_path(a, folder, digests.at[i]);
        if (*digests.at[i] && !has_digest(a, copy, digests.at[i]) &&
            !(tree_discard(copy, d) && copy_repo(a, dirs.at[i], copy, d)))
            return false;
    }
    return true;
}

/* Whether `dir` still holds the stack's recipes. A CI runner may since have checked out something
 * else in the same place. */
static bool is_still_its_own(struct arena *a, const struct owner *owner, const char *dir)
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

/* Gives the copy of its repository number `i` another digest. */
static void set_copy(json_t *value, size_t i, const char *digest)
{
    json_t *copies = json_object_get(value, "copies");
    while (json_array_size(copies) <= i)
        json_array_append_new(copies, json_text(""));
    json_array_set_new(copies, i, json_text(digest));
}

bool stack_settings_renew(struct arena *a, struct owner *owner, struct diag *d)
{
    json_t *value = load(owner);
    strs dirs = repos_of(a, owner->path, json_object_get(value, "config"));
    bool ok = true;
    for (size_t i = 0; ok && i < dirs.n; i++) {
        const char *digest;
        if (!str_eq(dirs.at[i], BUILTIN) && is_still_its_own(a, owner, dirs.at[i]) &&
            (ok = digest_repo(a, dirs.at[i], &digest, d)))
            set_copy(value, i, digest);
    }
    owner->settings = settings_text(a, value);
    return ok;
}

void stack_settings_keep_recipes(struct arena *a, struct owner *earlier, const struct owner *later)
{
    json_t *value = load(earlier), *newer = load(later);
    strs dirs = repos_of(a, later->path, json_object_get(value, "config")),
         kept = repos_of(a, later->path, json_object_get(newer, "config")),
         digests = json_strs(a, json_object_get(newer, "copies"));
    json_t *dropped = json_object();
    json_object_update(dropped, json_object_get(newer, "dropped"));
    for (size_t k = 0; k < kept.n && k < digests.n; k++)
        json_put(dropped, kept.at[k], *digests.at[k] ? digests.at[k] : NULL);
    for (size_t i = 0; i < dirs.n; i++)
        if (json_object_get(dropped, dirs.at[i])) {
            set_copy(value, i, json_get(a, dropped, dirs.at[i]));
            json_object_del(dropped, dirs.at[i]);
            earlier->path = later->path;
        }
    json_object_del(value, "dropped");
    if (json_object_size(dropped))
        json_object_set(value, "dropped", dropped);
    json_decref(dropped);
    json_decref(newer);
    earlier->settings = settings_text(a, value);
}

bool stack_settings_put_back_dropped(struct arena *a, struct owner *owner)
{
    json_t *value = load(owner), *dropped = json_object_get(value, "dropped"),
           *config = json_object_get(value, "config");
    strs dirs = {0}, digests = {0};
    for (void *i = json_object_iter(dropped); i; i = json_object_iter_next(dropped, i)) {
        PUSH(a, dirs, str_dup(a, json_object_iter_key(i)));
        PUSH(a, digests, json_get(a, dropped, json_object_iter_key(i)));
    }
    bool any = dirs.n;
    strs_extend(a, &dirs, repos_of(a, owner->path, config));
    strs_extend(a, &digests, json_strs(a, json_object_get(value, "copies")));
    json_object_set_new(config, "repos", json_texts(dirs));
    json_object_set_new(value, "copies", json_texts(digests));
    const char *settings = settings_text(a, value);
    owner->settings = any ? settings : owner->settings;
    return any;
}

static bool choose_repos(struct arena *a, const char *folder, const struct owner *owner,
                         json_t *value, struct diag *d)
{
    json_t *config = json_object_get(value, "config");
    strs dirs = repos_of(a, owner->path, config),
         digests = json_strs(a, json_object_get(value, "copies"));
    for (size_t i = 0; i < dirs.n; i++) {
        const char *dir = dirs.at[i], *digest = i < digests.n ? digests.at[i] : "",
                   *copy = copy_path(a, folder, digest);
        if (str_eq(dir, BUILTIN) || is_still_its_own(a, owner, dir) ||
            (*digest && has_digest(a, dir, digest)))
            continue;
        if (!*digest || !has_digest(a, copy, digest))
            return diag_fail(
                d, "the recipes of %s are gone from %s, and %s", owner_text(a, owner), dir,
                *digest ? str_fmt(a, "their copy %s is damaged", copy) : "the root has no copy");
        diag_warn(d, "the checkout of %s is gone, so the recipes of %s are as they were deployed",
                  owner_text(a, owner), dir);
        dirs.at[i] = copy;
    }
    EACH (dir, dirs) /* they are read as typed paths again */
        *dir = str_replace_chars(a, *dir, "$", "$$");
    if (dirs.n)
        json_object_set_new(config, "repos", json_texts(dirs));
    return true;
}

/* The kept configuration as YAML, whose relative paths start from where the stack file was. */
static bool parse(struct arena *a, const struct owner *owner, json_t *value,
                  const struct yaml **out, struct diag *d)
{
    const char *text = json_compact(a, json_incref(json_object_get(value, "config")));
    return yaml_parse(a, owner->path, text, strlen(text), out, d);
}

bool stack_settings_config(struct arena *a, const char *folder, const struct owner *owner,
                           const struct config *base, struct config *out, struct diag *d)
{
    struct stack_layer layer = {.name = owner->name, .path = owner->path};
    json_t *value = load(owner);
    if (owner->settings_are_lost)
        diag_fail(d, "the configuration of %s is not known, since its file is gone",
                  owner_text(a, owner));
    bool ok = !owner->settings_are_lost && choose_repos(a, folder, owner, value, d) &&
              parse(a, owner, value, &layer.document, d) &&
              config_with_stack(a, base, layer, out, d);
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
    json_t *value = owner->settings ? load(owner) : NULL;
    bool has = json_object_get(json_object_get(value, "config"), "modules") &&
               parse(a, owner, value, &document, &(struct diag){.arena = a});
    json_decref(value);
    return has ? read_key(document, "modules") : NULL;
}
