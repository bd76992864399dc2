/* What a package of Python's or Perl's says of itself. */
#include "draft/survey.h"
#include "util/fs.h"

#include <stdlib.h>

enum { MOST_KEYWORDS = 100 };
#define QUOTED "[\"']([^\"']*)[\"']"

/* The text in the quotes at `*at`, which is left after them. TOML's and Python's are alike. */
static const char *next_text(struct arena *a, const char **at)
{
    const char *c = *at, *quote = str_ndup(a, c, c[1] == *c && c[2] == *c ? 3 : 1);
    struct buf text = {.arena = a};
    for (c += strlen(quote); *c && !str_starts(c, quote); c++) {
        c += *c == '\\' && *quote == '"' && c[1];
        buf_char(&text, *c);
    }
    *at = *c ? c + strlen(quote) : c;
    return buf_text(&text);
}

/* The texts of the value at `*at`, which ends with its line or with its last bracket. */
static strs next_value(struct arena *a, const char **at)
{
    strs texts = {0};
    int depth = 0;
    while (**at && (depth > 0 || !strchr("\n,", **at))) {
        if (strchr("\"'", **at)) {
            PUSH(a, texts, next_text(a, at));
            continue;
        }
        depth += !!strchr("[{(", **at) - !!strchr("]})", **at);
        *at = **at == '#' ? strchrnul(*at, '\n') : *at + 1;
    }
    return texts;
}

static void put(struct arena *a, struct map *keys, const char *table, const char *key, strs texts)
{
    strs *kept = NEW(a, strs);
    *kept = texts;
    map_put(a, keys,
            str_lower(a, str_replace_chars(a, str_fmt(a, "%s%s", table, key), " \t\"'", "")), kept);
}

/* Adds each `table.key` of pyproject.toml or setup.cfg. The latter's values are bare lines. */
static void read_keys_of(struct survey *s, const char *file, struct map *keys)
{
    struct arena *a = s->arena;
    const char *table = "";
    for (const char *at = survey_read(s, file); *(at += strspn(at, " \t\n"));) {
        const char *key = str_ndup(a, at, strcspn(at, *at == '[' ? "]\n" : "=#\n"));
        at += strlen(key);
        if (*key == '[') {
            table = str_fmt(a, "%s.", key + strspn(key, "["));
        } else if (*at == '=' && str_ends(file, ".toml")) {
            put(a, keys, table, key, next_value(a, &at));
        } else if (*at == '=') {
            const char *start = at + 1;
            do
                at = strchrnul(at + 1, '\n');
            while (*at && at[1] && strchr(" \t", at[1]));
            put(a, keys, table, key, str_split(a, str_ndup(a, start, (size_t)(at - start)), "\n"));
        }
        at = strchrnul(at, '\n');
    }
}

/* Adds, as `setup.KEY`, each literal value that setup.py gives its call. */
static void read_setup(struct survey *s, const char *text, struct map *keys)
{
    struct arena *a = s->arena;
    const char *line = pattern_find(a, "^[ \t]*[a-z.]*setup\\(.*", text);
    const char *call = line ? strstr(text, line) : text;
    strs starts = pattern_find_all(a, "[ \t(,][a-z_]+ ?= ?[\"'[]|^[a-z_]+ ?= ?[\"'[]", call);
    /* The first counts, since a later `name` is an extension's. */
    for (size_t i = starts.n < MOST_KEYWORDS ? starts.n : MOST_KEYWORDS; i-- > 0;) {
        const char *at = strstr(call, starts.at[i]) + strlen(starts.at[i]) - 1;
        put(a, keys, "setup.", pattern_find(a, "[a-z_]+", starts.at[i]), next_value(a, &at));
    }
}

/* The texts of the first of some keys that is there. */
static strs value_of(struct survey *s, const struct map *keys, const char *names)
{
    strs list = str_split(s->arena, names, " ");
    EACH (name, list)
        if (map_get(keys, *name))
            return *(strs *)map_get(keys, *name);
    return (strs){0};
}

static const char *text_of(struct survey *s, const struct map *keys, const char *names)
{
    strs texts = value_of(s, keys, names);
    return texts.n ? strs_join(s->arena, texts, "") : NULL;
}

/* The last series before a version: 3 for 4.0, and 3.0 for 3.1. NULL if that cannot be said. */
static const char *series_before(struct arena *a, const char *version)
{
    const char *bare = str_or(pattern_replace(a, "(\\.0)+$", "", version), version);
    const char *last = pattern_find(a, "[0-9]+$", bare);
    unsigned long number = last ? strtoul(last, NULL, 10) : 0;
    return number ? str_fmt(a, "%.*s%lu", (int)(strlen(bare) - strlen(last)), bare, number - 1)
                  : NULL;
}

/* ">=1.2,<2" as a spec has it, or NULL if it sets no bound. */
static const char *range_of(struct arena *a, const char *bounds)
{
    const char *low =
        pattern_find(a, "[>~=]=? *([0-9][0-9.]*[0-9]|[0-9])",
                     str_or(pattern_replace(a, "(!=|<=?) *[^,]*", "", bounds), bounds));
    const char *below = pattern_find(a, "< *([0-9][0-9.]*[0-9]|[0-9])", bounds);
    const char *high =
        below ? series_before(a, below) : pattern_find(a, "[<=]= *([0-9.]*[0-9])", bounds);
    low = low ? str_or(pattern_replace(a, "(\\.0)+$", "", low), low) : NULL;
    return low || high ? str_fmt(a, "%s:%s", str_or(low, ""), str_or(high, "")) : NULL;
}

/* One with a marker is for another system, an older Python or an extra, as a rule. */
static void add_requirements(struct survey *s, strs requirements, enum need_kind kind)
{
    EACH (each, requirements) {
        const char *name = pattern_find(s->arena, "^" SP "([A-Za-z0-9][A-Za-z0-9._-]*)", *each);
        if (name)
            PUSH(s->arena, s->needs,
                 {name, range_of(s->arena, str_ndup(s->arena, *each, strcspn(*each, ";#"))),
                  strchr(*each, ';') ? DEMAND_NONE : DEMAND_REQUIRED, kind});
    }
}

static void read_metadata(struct survey *s, const struct map *keys)
{
    struct arena *a = s->arena;
    const char *info = survey_read(s, "PKG-INFO"), *end = strstr(info, "\n\n");
    info = end ? str_ndup(a, info, (size_t)(end - info)) : info;
    const struct {
        const char **field, *header, *key;
    } stated[] = {{&s->name, "Name", "name"},
                  {&s->version, "Version", "version"},
                  {&s->summary, "Summary", "description"}};
    for (size_t i = 0; i < COUNT(stated); i++) {
        const char *key = stated[i].key;
        survey_learn(s, stated[i].field,
                     pattern_find(a, str_fmt(a, "^%s: (.*)", stated[i].header), info));
        survey_learn(s, stated[i].field,
                     text_of(s, keys,
                             str_fmt(a, "project.%s tool.poetry.%s metadata.%s setup.%s", key, key,
                                     key, key)));
    }
    survey_learn(s, &s->homepage,
                 text_of(s, keys,
                         "project.urls.homepage project.urls.home metadata.url setup.url "
                         "project.urls.documentation project.urls.source"));
    survey_learn_license(s, text_of(s, keys, "project.license metadata.license setup.license"));
    strs needed = pattern_find_all(a, "^Requires-Dist: ([^;]*)$", info);
    add_requirements(s,
                     needed.n ? needed
                              : value_of(s, keys,
                                         "project.dependencies options.install_requires "
                                         "setup.install_requires"),
                     NEED_TO_RUN);
    const char *bounds =
        text_of(s, keys, "project.requires-python options.python_requires setup.python_requires");
    if (bounds && range_of(a, bounds))
        PUSH(a, s->needs, {s->system, range_of(a, bounds), DEMAND_REQUIRED, NEED_TO_RUN});
}

static void read_extensions(struct survey *s, const char *setup)
{
    struct arena *a = s->arena;
    s->languages = survey_languages(s, *setup ? setup : NULL) | 1U << LANG_C;
    if (survey_files(s, "\\.pyx$").n)
        add_requirements(s, STRS(a, "cython"), NEED_TO_BUILD);
    const char *list = pattern_find(a, "libraries" SP "=" SP "\\[([^]]*)\\]", setup);
    strs libraries = pattern_find_all(a, QUOTED, str_or(list, ""));
    EACH (library, libraries)
        survey_need(s, *library, DEMAND_OPTIONAL);
    /* A build file beside it names the libraries, even where the backend does not use that file. */
    struct survey native = {.arena = a, .top = s->top, .files = s->files, .dir = s->dir};
    (survey_has(s, "CMakeLists.txt") ? read_cmake : read_meson)(&native);
    PUSH_ALL(a, s->needs, native.needs);
    /* Where it would go on without an extension, only an import shows that it was built. */
    if (pattern_find(a, "optional" SP "=" SP "True|CCompilerError", setup))
        s->imports = pattern_find_all(
            a, "Extension\\(" SP "[\"']([A-Za-z0-9_]+\\.[A-Za-z0-9_.]+)[\"']", setup);
}

void read_python(struct survey *s)
{
    struct arena *a = s->arena;
    struct map keys = {0};
    const char *setup = survey_read(s, "setup.py");
    s->system = "python";
    read_keys_of(s, "pyproject.toml", &keys);
    read_keys_of(s, "setup.cfg", &keys);
    read_setup(s, setup, &keys);
    read_metadata(s, &keys);
    strs tools = map_get(&keys, "build-system.requires")
                     ? value_of(s, &keys, "build-system.requires")
                     : STRS(a, "setuptools");
    /* Projects ask for these out of habit, and a build does not insist on them. */
    EACH (tool, tools)
        if (!pattern_find(a, "^(wheel|build|pip)($|[ <>=])", *tool) ||
            (**tool == 'w' && pattern_find(a, "(from|import) wheel", setup)))
            add_requirements(s, STRS(a, *tool), NEED_TO_BUILD);
    add_requirements(s, value_of(s, &keys, "options.setup_requires setup.setup_requires"),
                     NEED_TO_BUILD);
    const char *all = str_fmt(a, "%s%s", setup, survey_read(s, "pyproject.toml"));
    if (pattern_find(a, "Extension\\(|ext[_-]modules|cffi_modules|cythonize|mesonpy|scikit.build",
                     all))
        read_extensions(s, setup);
}

void read_perl(struct survey *s)
{
    struct arena *a = s->arena;
    const char *meta = survey_read(s, "META.yml"), *script = survey_read(s, "Makefile.PL");
    const char *module =
        pattern_find(a, "[^_A-Z]NAME[\"']?" SP "=>" SP "[\"']([A-Za-z0-9_:]+)[\"']", script);
    s->system = "perl";
    s->languages = survey_files(s, "\\.xs$").n ? survey_languages(s, NULL) : 0;
    survey_learn(s, &s->name, pattern_find(a, "^name: *'?([^']*)", meta));
    survey_learn(s, &s->version, pattern_find(a, "^version: *'?v?([^']*)", meta));
    survey_learn(s, &s->summary, pattern_find(a, "^abstract: *'?([^']*)", meta));
    if (pattern_find(a, "^license: *'?perl", meta))
        survey_learn_license(s, "Artistic-1.0-Perl OR GPL-1.0-or-later");
    /* Most of these come with Perl, so none is missed if it has no recipe. */
    strs lines = str_split(a, str_or(strstr(meta, "\nrequires:"), ""), "\n");
    for (size_t i = 1; i < lines.n && *lines.at[i] == ' '; i++)
        PUSH(a, s->needs,
             {str_or(pattern_find(a, "([A-Za-z0-9_:]+):", lines.at[i]), ""), NULL, DEMAND_OPTIONAL,
              NEED_TO_RUN});
    if (module)
        s->check = STRS(a, "perl", str_fmt(a, "-M%s", module), "-e1");
}
