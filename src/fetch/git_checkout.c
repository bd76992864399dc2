#include "fetch/git_checkout.h"

#include "fetch/git.h"
#include "fetch/git_run.h"
#include "fetch/limits.h"
#include "util/fs.h"
#include "util/tree.h"
#include "util/url.h"

#include <stdlib.h>

/* The lines are those of `git config --list`. `section` is `submodule.NAME`. */
static const char *value_of(struct arena *a, strs lines, const char *section, const char *key)
{
    const char *start = str_fmt(a, "%s.%s=", section, key), *value = NULL;
    EACH (line, lines)
        value = str_or(str_after(*line, start), value);
    return value;
}

static const char *section_for(struct arena *a, strs lines, const char *path)
{
    const char *end = str_fmt(a, ".path=%s", path);
    EACH (line, lines)
        if (str_starts(*line, "submodule.") && str_ends(*line, end))
            return str_ndup(a, *line, strlen(*line) - strlen(end));
    return NULL;
}

static bool is_relative(const char *url)
{
    return str_starts(url, "./") || str_starts(url, "../");
}

/* As git reads it: the parent's address counts as a folder. NULL if it climbs above the host. */
static const char *from_parent(struct arena *a, const char *parent, const char *url)
{
    size_t length = strlen(parent);
    const size_t least = (size_t)(url_after_scheme(parent) - parent);
    char joint = '/';
    while (length && parent[length - 1] == '/')
        length--;
    for (; is_relative(url); url = strchr(url, '/') + 1) {
        if (url[1] != '.')
            continue;
        while (length > least && parent[length - 1] != '/' && (least || parent[length - 1] != ':'))
            length--;
        if (length <= least)
            return NULL;
        joint = parent[--length];
    }
    return str_fmt(a, "%.*s%c%s", (int)length, parent, joint, url);
}

/* The address is the repository's own word, so it may not name an option or this host's files. */
static bool is_acceptable(struct arena *a, const char *parent, const char *url)
{
    bool remote = !url_local_path(a, url) && url[strcspn(url, ":/")] == ':';
    return *url != '-' && (remote || (url_local_path(a, url) && url_local_path(a, parent)));
}

/* `paths` are where the commit, which is in the repository of `g`, has submodules. Each source's
 * `into` is its path. Those that git itself would leave out are left out. */
static bool read_submodules(struct git *g, const struct source *parent, strs paths,
                            source_list *out)
{
    struct arena *a = g->arena;
    struct git probe = *g;
    probe.diag = &(struct diag){.arena = a};
    const char *blob = str_fmt(a, "%s:.gitmodules", parent->commit);
    if (!paths.n || !GIT(&probe, "cat-file", "-e", blob))
        return true;
    if (!GIT(g, "config", "--no-includes", "--blob", blob, "--list"))
        return false;
    strs lines = str_split(a, g->output, "\n");
    EACH (path, paths) {
        const char *section = section_for(a, lines, *path);
        const char *written = section ? value_of(a, lines, section, "url") : NULL;
        if (!written || str_eq(value_of(a, lines, section, "update"), "none"))
            continue;
        const char *url = is_relative(written) ? from_parent(a, parent->git, written) : written;
        if (!url || !is_acceptable(a, parent->git, url))
            return diag_fail(g->diag,
                             "the submodule `%s` is at `%s`, which is no address that %s may name",
                             *path, url_for_display(a, written), url_for_display(a, parent->git));
        if (!GIT(g, "rev-parse", str_fmt(a, "%s:%s", parent->commit, *path)))
            return false;
        PUSH(a, *out,
             {.git = url, .commit = str_trim(a, g->output), .submodules = true, .into = *path});
    }
    return true;
}

enum { LISTED_BYTES_AN_ENTRY = 256, MOST_SHOWN = 3 };

/* A line is MODE TYPE ID SIZE, a tab and the name. The size of a folder is `-`. */
static bool count_entry(struct tally *tally, const char *line, strs *submodules, struct diag *d)
{
    const char *tab = strchr(line, '\t'),
               *space = tab ? memrchr(line, ' ', (size_t)(tab - line)) : NULL;
    if (!space)
        return diag_fail(d, "git ls-tree: %s", line);
    if (str_starts(line, "160000 "))
        PUSH(d->arena, *submodules, str_dup(d->arena, tab + 1));
    return tally_name(tally, tab + 1, d) && tally_bytes(tally, strtoll(space, NULL, 10), d);
}

/* A few small trees that name each other can stand for billions of files, so even the list of them
 * has a limit. */
static bool check_size_and_find_submodules(struct git g, const char *pack, const char *commit,
                                           strs *submodules)
{
    struct stat st;
    struct tally tally = {.noun = "commit", .packed = stat(pack, &st) == 0 ? st.st_size : 0};
    g.most_bytes = (int64_t)SOURCE_MOST_ENTRIES * LISTED_BYTES_AN_ENTRY;
    FILE *listing = git_run_long(&g, STRS(g.arena, "ls-tree", "-r", "-t", "-l", "-z", commit));
    if (!listing)
        return diag_note(g.diag, "a commit's list of files has a limit of %d entries",
                         SOURCE_MOST_ENTRIES);
    char *line = NULL;
    bool ok = true;
    for (size_t size = 0; ok && getdelim(&line, &size, '\0', listing) > 0;)
        ok = count_entry(&tally, line, submodules, g.diag);
    free(line);
    fclose(listing);
    return ok;
}

/* The pack may be older than the tag that the recipe names. */
static bool add_own_tag(struct git *g, const struct source *source)
{
    struct git probe = *g;
    probe.diag = &(struct diag){.arena = g->arena};
    if (!source->ref || !str_starts(source->ref, "refs/tags/"))
        return true;
    bool is_there = GIT(&probe, "rev-parse", str_fmt(g->arena, "%s^{}", source->ref)) &&
                    str_starts(probe.output, source->commit);
    return is_there || GIT(g, "update-ref", source->ref, source->commit);
}

static bool warn_of_gaps(struct git *g, const struct source *source, strs submodules)
{
    struct arena *a = g->arena;
    if (!GIT(g, "ls-files", "-z", "--", ":(attr:filter=lfs)"))
        return false;
    strs pointers = str_split(a, g->output, "\n");
    if (submodules.n && !source->submodules)
        diag_warn(
            g->diag,
            "git submodules are not fetched, so the source has nothing in %s; `submodules: true` fetches them",
            strs_phrase(a, submodules, "and", MOST_SHOWN));
    if (pointers.n)
        diag_warn(g->diag,
                  "files in Git LFS are not fetched, so the source has only a pointer for %s",
                  strs_phrase(a, pointers, "and", MOST_SHOWN));
    return true;
}

bool git_check_out(struct arena *a, const char *pack, const struct source *source, const char *dir,
                   source_list *wanted, struct diag *d)
{
    struct git g = {.arena = a, .dir = dir, .diag = d};
    const char *branch = source->ref ? str_after(source->ref, "refs/heads/") : NULL;
    strs submodules = {0};
    strs checkout = branch ? STRS(a, "checkout", "-q", "-B", branch, source->commit)
                           : STRS(a, "checkout", "-q", "--detach", source->commit);
    if (!git_load_pack(&g, pack, source->commit) ||
        !check_size_and_find_submodules(g, pack, source->commit, &submodules) ||
        !add_own_tag(&g, source) ||
        !GIT(&g, "remote", "add", "--", "origin", url_for_display(a, source->git)) ||
        !git_run(&g, checkout) || !warn_of_gaps(&g, source, submodules))
        return false;
    return !source->submodules || read_submodules(&g, source, submodules, wanted);
}

bool git_list_submodules(struct arena *a, const char *pack, const struct source *source,
                         source_list *wanted, struct diag *d)
{
    struct git g = {.arena = a, .dir = str_fmt(a, "%s.check", fs_temp_name(a, pack)), .diag = d};
    strs paths = {0};
    bool ok = git_load_pack(&g, pack, source->commit) &&
              check_size_and_find_submodules(g, pack, source->commit, &paths) &&
              read_submodules(&g, source, paths, wanted);
    tree_remove(g.dir, &(struct diag){.arena = a});
    return ok;
}
