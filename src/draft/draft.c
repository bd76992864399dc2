#include "draft/draft.h"

#include "draft/survey.h"
#include "util/fs.h"
#include "util/url.h"

#include <ctype.h>
#include <strings.h>

enum { MOST_OPTIONS = 40 };

static const char *without(struct arena *a, const char *pattern, const char *text)
{
    return text ? str_or(pattern_replace(a, pattern, "", text), text) : NULL;
}

/* In a recipe's spelling, or NULL. `lua5.4` has its series in its name. */
static const char *tidy_name(struct arena *a, const char *name)
{
    name = name ? str_lower(a, without(a, "[-_]?[0-9]+\\.[0-9.]+$|[-_]v?$", name)) : "";
    name = str_replace_chars(a, str_replace_chars(a, name, ". ", "-"), "+", "x");
    return spec_is_name(name) ? name : NULL;
}

/* Without what a distribution adds to the version of an archive that it has packed again. */
static const char *tidy_version(struct arena *a, const char *version)
{
    version = without(a, "[+~.](dfsg|ds|repack).*", without(a, "^.*\\+really", version));
    version = version ? str_replace_chars(a, version, "+~", "-") : "";
    return version_is_valid(version) ? version : NULL;
}

void draft_identify(struct arena *a, struct draft_source *source)
{
    const char *url = percent_decode(a, str_ndup(a, source->url, strcspn(source->url, "?#")));
    const char *stem = without(a, "([._-](orig|src|source))?\\.(tar(\\.[a-z0-9]+)?|t[gbx]z2?|zip)$",
                               path_base(url));
    /* NAME-1.2.tar.gz, NAME_1.2.orig.tar.gz, or .../NAME/archive/v1.2.tar.gz as forges write it. */
    const char *bare = pattern_find(a, "^v?([0-9]+\\.[0-9A-Za-z._-]+)$", stem);
    const char *ending = strstr(path_base(url), ".orig.")
                             ? "_([0-9][^_]*)$"
                             : "[-_][vr]?([0-9]+\\.[0-9A-Za-z._+~-]+|[0-9]+)$";
    const char *version = str_or(bare, pattern_find(a, ending, stem));
    const char *name = version && !bare ? without(a, ending, stem)
                                        : str_or(pattern_find(a, "/([^/]+)/-/archive/", url),
                                                 pattern_find(a, "/([^/]+)/archive/", url));
    source->name = str_or(source->name, tidy_name(a, name));
    source->version = str_or(source->version, tidy_version(a, version));
}

/* A project may have a pyproject.toml only for its linters' sake, or a setup.py for its bindings.
 */
static bool is_python(struct survey *s, const char *name)
{
    struct arena *a = s->arena;
    if (!survey_has(s, "setup.py") &&
        !pattern_find(a, "^" SP "(\\[(build-system|project)\\]|build-system\\.)",
                      survey_read(s, "pyproject.toml")))
        return false;
    bool has_autotools = survey_has(s, "configure") || survey_has(s, "configure.ac");
    bool has_other = has_autotools || survey_has(s, "CMakeLists.txt") ||
                     survey_has(s, "meson.build") ||
                     (survey_has(s, "Makefile") && survey_languages(s, NULL));
    if (survey_has(s, "PKG-INFO") || !has_other)
        return true;
    struct survey as_python = *s;
    read_python(&as_python);
    const char *own = without(a, "[-_]", tidy_name(a, as_python.name));
    bool is_namesake = !own || !name || strstr(without(a, "[-_]", name), own);
    return is_namesake && !has_autotools &&
           !survey_files(s, "\\.pc\\.in$|[cC]onfig\\.cmake\\.in$").n;
}

static bool cmake_installs(struct survey *s)
{
    strs files = survey_files(s, "/CMakeLists\\.txt$|\\.cmake$");
    EACH (file, files)
        if (pattern_find(s->arena, "^" SP "(install|INSTALL)", survey_read(s, *file)))
            return true;
    return false;
}

/* False if the survey's folder holds no build that installs. */
static bool read_build(struct survey *s, const char *name)
{
    bool has_cmake = survey_has(s, "CMakeLists.txt"),
         has_configure_ac = survey_has(s, "configure.ac") || survey_has(s, "configure.in");
    /* A `configure` that was written by hand may only call CMake, with options of its own. */
    bool is_front = has_cmake && !has_configure_ac &&
                    pattern_find(s->arena, "^[^#]*(cmake|CMAKE)", survey_read(s, "configure"));
    const struct {
        bool fits;
        void (*read)(struct survey *);
    } systems[] = {{is_python(s, name), read_python},
                   {survey_has(s, "configure") && !is_front, read_autotools},
                   {has_cmake && cmake_installs(s), read_cmake},
                   {survey_has(s, "meson.build"), read_meson},
                   {has_configure_ac, read_autotools},
                   {survey_has(s, "Makefile.PL"), read_perl},
                   {make_installs(s), read_make},
                   {has_cmake, read_cmake}};
    size_t first = 0;
    while (first < COUNT(systems) && !systems[first].fits)
        first++;
    if (first == COUNT(systems))
        return false;
    s->reads = 0;
    systems[first].read(s);
    if (has_cmake && !str_eq(s->system, "cmake") && s->system)
        PUSH(s->arena, s->notes, "it has CMakeLists.txt too");
    return true;
}

static void find_build(struct survey *s, const char *name)
{
    strs dirs = STRS(s->arena, "", "src", "source", "build/cmake", "cmake");
    EACH (dir, dirs) {
        s->dir = *dir;
        if (read_build(s, name))
            return;
    }
    s->dir = "";
    s->languages = survey_languages(s, NULL);
    PUSH(s->arena, s->notes,
         survey_files(s, "^/(GNUm|m|M)akefile$").n
             ? "its Makefile has no `install`: if `make` builds it, write `system: make`, and "
               "`install_steps` such as {copy: PROGRAM, to: \"${prefix}/bin/\"}"
             : "no build system was found: name one, with `dir` if it is in a subfolder, or write "
               "`system: script` and the `steps` that build it and copy it to $PREFIX");
}

static const char *scalar(struct arena *a, const char *text)
{
    bool is_plain = pattern_find(a, "^-{0,2}[A-Za-z][A-Za-z0-9 ./_=+-]*$", text) &&
                    strcasecmp(text, "null") != 0;
    return is_plain ? text : json_quoted(a, text);
}

static void write_value(struct buf *b, const char *key, const char *value)
{
    buf_fmt(b, "%s:%s%s\n", key, value ? " " : "", value ? scalar(b->arena, value) : "");
}

static const char *list_text(struct arena *a, strs list)
{
    strs words = {0};
    EACH (item, list)
        PUSH(a, words, scalar(a, *item));
    return str_fmt(a, "[%s]", strs_join(a, words, ", "));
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

static void write_heading(struct buf *b, const struct survey *s, const struct draft_source *source)
{
    struct arena *a = b->arena;
    strs all = str_split(a, LANGUAGE_NAMES, " "), languages = {0};
    for (unsigned i = 0; i < all.n; i++)
        if (s->languages & 1U << i)
            PUSH(a, languages, all.at[i]);
    buf_fmt(b, "name: %s\n", source->name);
    write_value(b, "summary", s->summary);
    write_value(b, "homepage", s->homepage);
    if (s->licenses.n > 1)
        buf_fmt(b, "license: %s\n", list_text(a, s->licenses));
    else
        write_value(b, "license", s->licenses.n ? s->licenses.at[0] : NULL);
    buf_fmt(b, "languages: %s\n", list_text(a, languages));
    buf_fmt(b, "url: %s\n\n", json_quoted(a, url_template(a, source)));
    buf_fmt(b, "versions:\n  - {version: \"%s\", sha256: \"%s\"}\n\n", source->version,
            source->sha256);
}

static void write_options(struct buf *b, const struct survey *s)
{
    struct arena *a = b->arena;
    if (s->options.n)
        buf_add(
            b,
            "  # Options that could be variants. Each is an item of `args`, once `variants` has its name.\n");
    for (size_t i = 0; i < s->options.n && i < MOST_OPTIONS; i++) {
        const struct option_found *option = &s->options.at[i];
        const char *variant =
            without(a, "^(.*[_-])?(with|enable|use|build)[_-]", str_lower(a, option->name));
        buf_fmt(b, "  #   - {%s: %s, if: \"+%s\"}", option->kind, option->name, variant);
        strs remarks =
            option->usual ? STRS(a, str_fmt(a, "%s by default", option->usual)) : (strs){0};
        if (option->description)
            PUSH(a, remarks, json_quoted(a, option->description));
        buf_fmt(b, "%s%s\n", remarks.n ? "  # " : "", strs_join(a, remarks, ": "));
    }
    if (s->options.n > MOST_OPTIONS)
        buf_fmt(b, "  #   and %zu more\n", s->options.n - MOST_OPTIONS);
}

static void write_build(struct buf *b, const struct survey *s)
{
    struct arena *a = b->arena;
    buf_add(b, "build:\n");
    EACH (note, s->notes)
        buf_fmt(b, "  # %c%s.\n", toupper((unsigned char)**note), *note + 1);
    buf_fmt(b, "  system: %s\n", str_or(s->system, UNKNOWN_SYSTEM));
    if (*s->dir)
        buf_fmt(b, "  dir: %s\n", s->dir);
    if (s->bootstrap)
        buf_add(b, "  bootstrap: true\n");
    if (s->imports.n)
        buf_fmt(b, "  imports: %s\n", list_text(a, s->imports));
    if (s->args.n)
        buf_add(b, "  args:\n");
    EACH (arg, s->args)
        buf_fmt(b, "    - %s\n", scalar(a, *arg));
    write_options(b, s);
    if (s->folders.n)
        buf_add(b, "  before_install:\n");
    EACH (folder, s->folders)
        buf_fmt(b, "    - {mkdir: \"${prefix}/%s\"}\n", *folder);
    buf_add(
        b,
        "\n# Evidence that the build has what was asked for, such as {file: \"lib/*.so\"}.\nchecks:\n");
    if (s->check.n)
        buf_fmt(b, "  - {run: %s}\n", list_text(a, s->check));
}

bool draft_recipe(struct arena *a, struct repos *repos, struct draft_source *source,
                  const char *dir, const char **out, struct diag *d)
{
    struct survey s = {.arena = a, .top = path_real_or_same(a, dir)};
    struct buf b = {.arena = a};
    if (!tree_list(a, dir, &s.files, d))
        return false;
    find_build(&s, source->name);
    s.reads = 0;
    read_about(&s);
    survey_learn(&s, &s.version,
                 pattern_find(a, "^v?([0-9]+\\.[0-9A-Za-z._-]+)$", survey_read(&s, "/VERSION")));
    source->name = str_or(source->name, tidy_name(a, s.name));
    source->version = str_or(source->version, tidy_version(a, s.version));
    if (!source->name || !source->version) {
        diag_input(d, "cannot tell the package's %s from %s, or from what it holds",
                   source->name      ? "version"
                   : source->version ? "name"
                                     : "name and version",
                   path_base(source->url));
        return diag_hint(d, "give them after the URL, as NAME@VERSION");
    }
    write_heading(&b, &s, source);
    buf_fmt(&b, "depends:\n%s\n", depends_text(&s, repos, source->name, d));
    write_build(&b, &s);
    if (!s.system)
        diag_warn(d, "the draft cannot be installed yet, since %s", s.notes.at[0]);
    *out = buf_text(&b);
    return true;
}
