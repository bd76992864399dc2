/* Reads `versions` and `resources`: the releases of a package and where their sources are. */
#include "recipe/load.h"
#include "recipe/template.h"
#include "util/fs.h"
#include "util/url.h"

#define SOURCE_KEYS "sha256 url unpack file git commit tag branch submodules"
#define ARCHIVE_KEYS SOURCE_KEYS " bootstrap resources patches prepare depends"

struct source_reader {
    struct reader *r;
    const struct recipe *recipe;
    const struct yaml *document;
    const char *version; /* NULL for a resource, whose texts are checked and left as they are */
};

/* `${name}` in a URL is that of the recipe which wrote it, and not of one that extends this. */
static const char *writer_of(struct arena *a, struct loc loc)
{
    return path_base(path_dir(a, loc.file));
}

static const char *load_digest(struct reader *r, const struct yaml *node, size_t length)
{
    const char *text = read_text(r, node);
    if (!node || !text)
        return NULL;
    const char *digest = str_lower(r->arena, str_trim(r->arena, text));
    if (!str_is_hex(digest, length))
        read_fail(r, node, "`%s` takes %zu hexadecimal digits, and this has %zu characters",
                  node->key->text, length, strlen(digest));

    return digest;
}

static const char *load_expanded(const struct source_reader *s, const struct yaml *node)
{
    const char *text = s->r->failed ? NULL : read_text(s->r, node), *expanded = text;
    /* Each version gets its own copy, and `${version}` may be ten times as long as its name. */
    if (text && read_spend(s->r, node, 32 * strlen(text) + 64) &&
        !template_expand_release(s->r->arena, text, writer_of(s->r->arena, node->loc),
                                 str_or(s->version, "0"), &expanded, s->r->diag))
        read_blame(s->r, node);
    if (expanded && *expanded == '-')
        read_fail(s->r, node, "this cannot start with `-`");
    return s->version ? expanded : text;
}

static strs load_urls(const struct source_reader *s, const struct yaml *list)
{
    strs urls = {0};
    yaml_nodes nodes = read_list(s->r, list);
    EACH (node, nodes) {
        const char *url = str_or(load_expanded(s, *node), "");
        if (!str_starts(url, "https://") && !str_starts(url, "http://") &&
            !str_starts(url, "file:/"))
            read_fail(s->r, *node, "a URL starts with https://, http:// or file:///");
        PUSH(s->r->arena, urls, url);
    }
    return urls;
}

static struct archive load_preparation(const struct source_reader *s, const struct yaml *map)
{
    return (struct archive){.bootstrap = read_bool(s->r, read_key(map, "bootstrap"), false),
                            .resources =
                                load_resources(s->r, s->recipe, read_key(map, "resources")),
                            .patches = load_patches(s->r, read_key(map, "patches")),
                            .prepare = load_steps(s->r, s->recipe, read_key(map, "prepare")),
                            .depends = load_depends(s->r, read_key(map, "depends")),
                            .loc = map->loc};
}

static void add_git(const struct source_reader *s, const struct yaml *map, struct release *release)
{
    const struct yaml *commit = read_key(map, "commit"), *tag = read_key(map, "tag");
    const struct yaml *branch = read_key(map, "branch"), *git = read_key(map, "git");
    if (!commit && !tag && !branch) {
        const struct yaml *stray = git ? git : read_key(map, "submodules");
        if (stray)
            read_fail(s->r, stray, "`%s` needs a `commit`, `tag` or `branch` beside it",
                      stray->key->text);
        return;
    }
    struct archive archive = load_preparation(s, map);
    git = git ? git : read_key(s->document, "git");
    archive.git = load_expanded(s, git);
    archive.submodules = read_bool(s->r, read_key(map, "submodules"), false);
    archive.commit = load_digest(s->r, commit, 40);
    archive.tag = load_expanded(s, tag);
    archive.branch = load_expanded(s, branch);
    if (!archive.git)
        read_fail(s->r, map, "`git` is missing");
    else if (*archive.git == '.')
        archive.git = path_absolute(s->r->arena, path_dir(s->r->arena, git->loc.file), archive.git);
    if (tag && branch)
        read_fail(s->r, branch, "give a `tag` or a `branch`, not both");
    PUSH(s->r->arena, release->archives, archive);
}

static const char *name_in_url(struct arena *a, const char *url)
{
    return percent_decode(a, path_base(str_ndup(a, url, strcspn(url, "?#"))));
}

/* The file's name, for a source with `unpack: false`; else NULL. */
static const char *load_kept_name(const struct source_reader *s, const struct yaml *map, strs urls)
{
    const struct yaml *unpack = read_key(map, "unpack"), *file = read_key(map, "file");
    if (read_bool(s->r, unpack, true)) {
        if (file)
            read_fail(s->r, file, "`file` goes with `unpack: false`");
        return NULL;
    }
    const char *name = file     ? str_or(load_expanded(s, file), "")
                       : urls.n ? name_in_url(s->r->arena, urls.at[0])
                                : "";
    if ((!*name || strchr(name, '/') || str_eq(name, ".") || str_eq(name, "..") ||
         !str_is_utf8(name)) &&
        read_fail(s->r, file ? file : unpack,
                  "a source that is not unpacked needs a file's name, and `%s` is none", name))
        diag_hint(s->r->diag, "give it one with `file`, with no folder before it");
    return name;
}

/* An alternate never takes the recipe's own `url`, which leads to a different file. */
static void add_archives(const struct source_reader *s, const struct yaml *map, bool alternate,
                         struct release *release)
{
    const struct yaml *sha256 = read_key(map, "sha256"), *url = read_key(map, "url");
    const struct yaml *shared_url = alternate ? NULL : read_key(s->document, "url");
    size_t before = release->archives.n;
    bool from_git = read_key(map, "commit") || read_key(map, "tag") || read_key(map, "branch");
    if (sha256 || url || (shared_url && !from_git && !read_key(map, "alternates"))) {
        struct archive archive = load_preparation(s, map);
        archive.sha256 = load_digest(s->r, sha256, 64);
        archive.urls = load_urls(s, url ? url : shared_url);
        archive.file = load_kept_name(s, map, archive.urls);
        archive.file_as_written = read_key(map, "file") ? read_key(map, "file")->text : NULL;
        PUSH(s->r->arena, release->archives, archive);
    } else if (!read_bool(s->r, read_key(map, "unpack"), true)) {
        read_fail(s->r, read_key(map, "unpack"), "`unpack: false` needs a `sha256` beside it");
    }
    add_git(s, map, release);
    if (alternate && release->archives.n == before)
        read_fail(s->r, map, "an alternate needs a `sha256`, or a git `commit`, `tag` or `branch`");
}

static bool follows_a_branch(const struct release *release)
{
    bool pinned = false;
    EACH (archive, release->archives) {
        if (archive->branch && !archive->commit)
            return true;
        pinned |= archive->sha256 || archive->commit || archive->tag;
    }
    /* 2.1.12-stable is a release if it has a checksum. */
    return pinned ? version_starts_with_branch(release->version)
                  : version_has_branch(release->version);
}

static struct release load_release(struct source_reader s, const struct yaml *node)
{
    struct reader *r = s.r;
    struct release release = {.loc = node->loc};
    if (node->kind != YAML_TEXT)
        read_keys(r, node, "version preferred deprecated source alternates " ARCHIVE_KEYS);
    const struct yaml *version = node->kind == YAML_TEXT ? node : read_needed(r, node, "version");
    s.version = str_or(read_text(r, version), "");
    if (!version_is_valid(s.version))
        read_fail(r, version, "`%s` is not a version: use letters, digits, `.`, `-` and `_`",
                  s.version);
    release.version = version_make(r->arena, s.version);
    release.preferred = read_bool(r, read_key(node, "preferred"), false);
    release.deprecated = read_bool(r, read_key(node, "deprecated"), false);
    read_choice(r, read_key(node, "source"), "none");
    release.needs_no_source = read_key(node, "source");
    if (!release.needs_no_source || read_key(node, "sha256"))
        add_archives(&s, node, false, &release);
    yaml_nodes alternates = read_list(r, read_key(node, "alternates"));
    EACH (alternate, alternates) {
        read_keys(r, *alternate, ARCHIVE_KEYS);
        add_archives(&s, *alternate, true, &release);
    }
    if (release.needs_no_source && release.archives.n)
        read_fail(r, node, "this version has both a source and `source: none`");
    release.branch = follows_a_branch(&release);
    return release;
}

static int compare_releases(const void *x, const void *y)
{
    const struct release *p = x, *q = y;
    int order = version_compare(p->version, q->version);
    order = order ? order : strcmp(p->version.text, q->version.text);
    return order ? order : (int)p->loc.line - (int)q->loc.line;
}

void load_releases(struct reader *r, struct recipe *recipe, const struct yaml *document)
{
    struct source_reader s = {r, recipe, document, NULL};
    const struct yaml *url = read_key(document, "url");
    recipe->urls = read_texts(r, url);
    recipe->url_name = url ? writer_of(r->arena, url->loc) : NULL;
    yaml_nodes nodes = read_list(r, read_needed(r, document, "versions"));
    EACH (node, nodes)
        PUSH(r->arena, recipe->releases, load_release(s, *node));
    bool any_source = false;
    EACH (release, recipe->releases)
        any_source |= release->archives.n > 0;
    EACH (release, recipe->releases)
        release->needs_no_source |= !any_source;
    SORT(recipe->releases, compare_releases);
    for (size_t i = 1; i < recipe->releases.n; i++) {
        const struct release *first = &recipe->releases.at[i - 1], *second = first + 1;
        if (str_eq(first->version.text, second->version.text))
            read_fail(r, &(struct yaml){.loc = second->loc}, "version %s is also on line %u",
                      first->version.text, first->loc.line);
    }
}

static const char *load_into(const struct source_reader *s, const struct yaml *node)
{
    const char *into = str_or(load_expanded(s, node), ".");
    strs parts = str_split(s->r->arena, into, "/");
    if ((*into == '/' || strs_has(parts, "..")) &&
        read_fail(s->r, node, "`%s` would put the resource outside the source folder", into))
        diag_hint(s->r->diag, "`into` is a path from the top of the source, with no `..`");
    return parts.n ? strs_join(s->r->arena, parts, "/") : ".";
}

resource_list load_resources(struct reader *r, const struct recipe *recipe, const struct yaml *list)
{
    resource_list result = {0};
    const struct source_reader s = {r, recipe, NULL, NULL};
    items found = load_items(r, list, SOURCE_KEYS " into");
    EACH (item, found) {
        struct release forms = {0};
        add_archives(&s, item->node, false, &forms);
        if (forms.archives.n != 1 || (!forms.archives.at->sha256 && !forms.archives.at->git)) {
            read_fail(r, item->node,
                      "a resource has a `url` and its `sha256`, or else `git` with a "
                      "`commit`, `tag` or `branch`");
            break;
        }
        PUSH(r->arena, result,
             {forms.archives.at[0], load_into(&s, read_key(item->node, "into")), item->when,
              item->node->loc});
    }
    return result;
}

static void expand_in(struct arena *a, const char **text, struct loc loc, const char *version)
{
    if (*text)
        template_expand_release(a, *text, writer_of(a, loc), version, text,
                                &(struct diag){.arena = a});
}

struct resource resource_at_version(struct arena *a, const struct resource *resource,
                                    const char *version)
{
    struct resource own = *resource;
    struct archive *archive = &own.archive;
    const char **const texts[] = {&archive->git, &archive->tag, &archive->branch, &archive->file,
                                  &own.into};
    for (size_t i = 0; i < COUNT(texts); i++)
        expand_in(a, texts[i], own.loc, version);
    archive->urls = (strs){0};
    strs_extend(a, &archive->urls, resource->archive.urls);
    EACH (url, archive->urls)
        expand_in(a, url, own.loc, version);
    return own;
}
