#include "recipe/draft.h"

#include "spec/spec.h"
#include "util/fs.h"
#include "util/json.h"
#include "util/pattern.h"
#include "util/tree.h"

#include <ctype.h>

bool draft_identify(struct arena *a, struct draft_source *source, struct diag *d)
{
    const char *url = str_ndup(a, source->url, strcspn(source->url, "?#"));
    const char *stem = path_base(url);
    stem =
        str_or(pattern_replace(a, "([._-](orig|src|source))?\\.(tar(\\.[a-z0-9]+)?|t[gbx]z2?|zip)$",
                               "", stem),
               stem);
    /* NAME-1.2.tar.gz, or .../NAME/archive/v1.2.tar.gz as forges write it. */
    const char *bare = pattern_find(a, "^v?([0-9]+\\.[0-9A-Za-z._-]+)$", stem);
    const char *version =
        str_or(bare, pattern_find(a, "[-_]v?([0-9]+\\.[0-9A-Za-z._-]+|[0-9]+)$", stem));
    const char *name = bare      ? str_or(pattern_find(a, "/([^/]+)/-/archive/", url),
                                          pattern_find(a, "/([^/]+)/archive/", url))
                       : version ? str_ndup(a, stem, strlen(stem) - strlen(version))
                                 : stem;
    char *tidy = str_dup(a, name ? str_or(pattern_replace(a, "[-_]v?$", "", name), name) : "");
    for (char *c = tidy; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    source->name = str_or(source->name, tidy);
    source->version = str_or(source->version, version);
    if (spec_is_name(source->name) && source->version && version_is_valid(source->version))
        return true;
    diag_input(d, "cannot tell the package's name and version from %s", path_base(url));
    return diag_hint(d, "give them after the URL, as NAME@VERSION");
}

/* JSON's strings are YAML's too. */
static const char *quoted(struct arena *a, const char *text)
{
    return json_compact(a, json_text(text));
}

static const char *url_template(struct arena *a, const struct draft_source *source)
{
    struct buf b = {.arena = a};
    const char *path =
        strchrnul(strstr(source->url, "://") ? strstr(source->url, "://") + 3 : source->url, '/');
    size_t length = strlen(source->version);
    for (const char *c = source->url; *c; c++) {
        bool whole = c > path && str_starts(c, source->version) && !isdigit((unsigned char)c[-1]) &&
                     !isdigit((unsigned char)c[length]);
        if (whole)
            buf_add(&b, "${version}");
        else
            buf_char(&b, *c);
        c += whole ? length - 1 : 0;
    }
    return buf_text(&b);
}

static strs languages_in(struct arena *a, tree_entries entries)
{
    static const char *const endings[][2] = {
        {"c", "c"}, {"cxx", "cc cpp cxx C"}, {"fortran", "f F f90 F90 f08"}};
    strs found = {0};
    for (size_t i = 0; i < COUNT(endings); i++) {
        strs known = str_split(a, endings[i][1], " ");
        EACH (entry, entries)
            if (strrchr(entry->path, '.') && strs_has(known, strrchr(entry->path, '.') + 1))
                strs_add_once(a, &found, endings[i][0]);
    }
    return found;
}

static const char *build_section(struct arena *a, const char *dir)
{
    bool cmake = tree_glob(a, dir, "CMakeLists.txt").n;
    if (tree_glob(a, dir, "configure").n)
        return cmake ? "  system: autotools  # it has CMakeLists.txt too\n"
                     : "  system: autotools\n";
    if (cmake)
        return "  system: cmake\n";
    if (tree_glob(a, dir, "meson.build").n)
        return "  system: meson\n";
    if (tree_glob(a, dir, "configure.[ai][cn]").n)
        return "  system: autotools\n  bootstrap: true\n";
    if (tree_glob(a, dir, "*[mM]akefile").n)
        return "  system: make\n";
    return "  system: script\n  steps:\n    - run: cp -R . \"$PREFIX\"  # no build system was found\n";
}

bool draft_recipe(struct arena *a, const struct draft_source *source, const char *dir,
                  const char **out, struct diag *d)
{
    struct buf b = {.arena = a};
    tree_entries entries;
    if (!tree_list(a, dir, &entries, d))
        return false;
    buf_fmt(&b, "name: %s\nsummary:\nhomepage:\nlicense:\n", source->name);
    buf_fmt(&b, "languages: [%s]\n", strs_join(a, languages_in(a, entries), ", "));
    buf_fmt(&b, "url: %s\n\n", quoted(a, url_template(a, source)));
    buf_fmt(&b, "versions:\n  - {version: \"%s\", sha256: \"%s\"}\n\n", source->version,
            source->sha256);
    buf_fmt(&b, "depends:\n\nbuild:\n%s\n", build_section(a, dir));
    buf_add(
        &b,
        "# Evidence that the build has what was asked for, such as {file: \"lib/*.so\"}.\nchecks:\n");
    *out = buf_text(&b);
    return true;
}
