#include "fetch/submodules.h"

#include "util/url.h"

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

bool submodules_read(struct git *g, const struct source *parent, strs paths, source_list *out)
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
