#include "recipe/add_version.h"

#include "recipe/load.h"
#include "util/fs.h"
#include "util/json.h"

bool add_version_choose_repo(const struct repos *repos, const char *name, const struct repo **out,
                             struct diag *d)
{
    *out = repos_holder(repos, name);
    if (*out && str_eq((*out)->dir, repos->builtin.dir))
        *out = repos->list.at;
    if (*out && !str_eq((*out)->dir, repos->builtin.dir))
        return true;
    diag_input(d, "the recipe for %s is built in, and no repository of the site's comes before it",
               name);
    return diag_hint(
        d, "make a folder, and list it in the configuration as `repos: [FOLDER, builtin]`");
}

const char *add_version_entry(struct arena *a, const struct recipe *recipe, const char *version,
                              const char *sha256, const char *quote)
{
    const struct archive *newest = NULL;
    struct buf entry = {.arena = a};
    EACH (release, recipe->releases)
        if (release->archives.n && release->archives.at[0].sha256)
            newest = release->archives.at;
    buf_fmt(&entry, "{%sversion%s: \"%s\", %ssha256%s: \"%s\"", quote, quote, version, quote, quote,
            sha256);
    if (newest && newest->file)
        buf_fmt(&entry, ", %sunpack%s: false", quote, quote);
    if (newest && newest->file_as_written)
        buf_fmt(&entry, ", %sfile%s: %s", quote, quote, json_quoted(a, newest->file_as_written));
    buf_add(&entry, "}");
    return buf_text(&entry);
}

struct editor {
    struct arena *arena;
    const struct recipe *recipe;
    const char *text, *newline;
};

/* Where `loc` is in the text. A column counts characters, and not bytes. */
static const char *find_place(const char *text, struct loc loc)
{
    const char *at = str_or(str_after(text, BYTE_ORDER_MARK), text);
    for (unsigned line = 1; *at && line < loc.line; at++)
        line += *at == '\n';
    for (unsigned column = 1; *at && column < loc.column; column++)
        for (at++; ((unsigned char)*at & 0xc0) == 0x80;)
            at++;
    return at;
}

static bool is_bracketed(const struct editor *e, const struct yaml *node)
{
    const char *at = find_place(e->text, node->loc);
    return *at == '[' || *at == '{';
}

/* Makes `item` the first of a list or a map. */
static const char *prepend(const struct editor *e, const struct yaml *node, const char *item)
{
    const char *at = find_place(e->text, node->loc);
    int before = (int)(at - e->text);
    if (is_bracketed(e, node))
        return str_fmt(e->arena, "%.*s%s%s%s", before + 1, e->text, item, node->items.n ? ", " : "",
                       at + 1);
    return str_fmt(e->arena, "%.*s%s%s%s%*s%s", before, e->text,
                   node->kind == YAML_LIST ? "- " : "", item, e->newline, (int)node->loc.column - 1,
                   "", at);
}

/* A file that is JSON stays JSON. */
static const char *edit(const struct editor *e, const struct yaml *doc, const char *version,
                        const char *sha256)
{
    struct arena *a = e->arena;
    const char *quote = is_bracketed(e, doc) ? "\"" : "";
    const char *sum = str_fmt(a, "%ssha256%s: \"%s\"", quote, quote, sha256);
    const char *entry = add_version_entry(a, e->recipe, version, sha256, quote);
    const struct yaml *list = read_key(doc, "versions");
    if (!list && *quote)
        return prepend(e, doc, str_fmt(a, "\"versions\": [%s]", entry));
    if (!list)
        return str_fmt(a, "%s%sversions:%s  - %s%s", e->text,
                       str_ends(e->text, "\n") ? "" : e->newline, e->newline, entry, e->newline);
    EACH (item, list->items)
        if (read_key(*item, "version") && str_eq(read_key(*item, "version")->text, version))
            return prepend(e, *item, sum);
    return prepend(e, list, entry);
}

static bool loads_with(struct arena *a, const struct repo *repo, const char *path, const char *text,
                       const char *version, const char *sha256, struct diag *d)
{
    const struct yaml *doc;
    const struct recipe *recipe;
    if (!yaml_parse(a, path, text, strlen(text), &doc, d) ||
        !recipe_from_yaml(a, doc, &(struct recipe_search){.later = repo->later}, &recipe, d))
        return false;
    const struct release *release = recipe_release(recipe, version);
    return release && release->archives.n && str_eq(release->archives.at[0].sha256, sha256);
}

bool add_version(struct arena *a, const struct repo *repo, const struct recipe *recipe,
                 const char *version, const char *sha256, const char **path, struct diag *d)
{
    const char *name = recipe->name;
    *path = recipe_path(a, repo->dir, name);
    struct buf old = {.arena = a};
    const struct yaml *doc;
    struct stat st;
    bool is_new = fs_is_absent(*path);
    if (is_new)
        buf_fmt(&old, "name: %s\nextends: %s\n", name, name);
    if ((!is_new && !fs_read(*path, YAML_MAX_BYTES, &old, d)) ||
        !yaml_parse(a, *path, buf_text(&old), old.n, &doc, d))
        return false;
    const struct editor e = {a, recipe, old.bytes, strstr(old.bytes, "\r\n") ? "\r\n" : "\n"};
    const char *text = edit(&e, doc, version, sha256);
    if (!loads_with(a, repo, *path, text, version, sha256, &(struct diag){.arena = a})) {
        diag_fail(d, "%s is laid out so that %s cannot be added to it, and is unchanged", *path,
                  version);
        return diag_hint(d, "put its entry under `versions` by hand");
    }
    const char *real = path_real_or_same(a, *path);
    bool had_mode = stat(real, &st) == 0;
    if (!fs_replace(real, text, strlen(text), d))
        return false;
    if (had_mode && chmod(real, st.st_mode) != 0)
        return diag_errno(d, "cannot write %s", real);
    return true;
}
