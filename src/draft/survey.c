#include "draft/survey.h"

#include "util/fs.h"

#include <ctype.h>
#include <strings.h>

enum { LARGEST_FILE = 2 << 20, MOST_READS = 1000, DEEPEST = 32, LONGEST_VALUE = 200 };

static const char *real_path(struct survey *s, const char *path)
{
    const char *real = path_real(
        s->arena, str_fmt(s->arena, "%s/%s/%s", s->top, *path == '/' ? "" : s->dir, path));
    return real && path_within(real, s->top) && !fs_is_dir(real) ? real : NULL;
}

bool survey_has(struct survey *s, const char *path)
{
    return real_path(s, path);
}

const char *survey_read(struct survey *s, const char *path)
{
    struct buf text = {.arena = s->arena};
    const char *real = real_path(s, path);
    if (!real || ++s->reads > MOST_READS ||
        !fs_read(real, LARGEST_FILE, &text, &(struct diag){.arena = s->arena}))
        return "";
    const char *lines = str_replace_chars(s->arena, buf_lines(&text), "\r", "");
    return str_or(str_after(lines, BYTE_ORDER_MARK), lines);
}

const char *survey_enter(struct survey *s, const char *path)
{
    const char *real = real_path(s, path);
    bool is_loop = strs_has(s->entered, real) || s->entered.n >= DEEPEST;
    PUSH(s->arena, s->entered, real);
    return is_loop ? "" : survey_read(s, path);
}

void survey_leave(struct survey *s)
{
    s->entered.n--;
}

bool survey_is_extra(struct arena *a, const char *name)
{
    static const char extras[] =
        " test tests testing testsuite unittest unittests example examples demo demos sample samples"
        " bench benchmark benchmarks doc docs documentation fuzz fuzzing fuzzers ossfuzz ";
    return strcasestr(extras, str_fmt(a, " %s ", name));
}

static size_t depth_of(const char *path)
{
    size_t depth = 0;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

static int shallow_first(const void *x, const void *y)
{
    const char *p = *(const char *const *)x, *q = *(const char *const *)y;
    return depth_of(p) != depth_of(q) ? (int)depth_of(p) - (int)depth_of(q) : strcmp(p, q);
}

strs survey_files(struct survey *s, const char *pattern)
{
    struct arena *a = s->arena;
    struct buf all = {.arena = a};
    const char *skipped = NULL;
    EACH (entry, s->files) {
        if (skipped && path_within(entry->path, skipped))
            continue;
        if (S_ISDIR(entry->mode) &&
            (survey_is_extra(a, path_base(entry->path)) || str_eq(entry->path, "contrib") ||
             *path_base(entry->path) == '.'))
            skipped = entry->path;
        else if (!S_ISDIR(entry->mode))
            buf_fmt(&all, "/%s\n", entry->path);
    }
    strs found = pattern_lines(a, pattern, buf_text(&all));
    SORT(found, shallow_first);
    return found;
}

unsigned survey_languages(struct survey *s, const char *build)
{
    static const char *const endings[LANG_COUNT] = {"\\.(c|pyx|xs)$", "\\.(cc|cpp|cxx|C)$",
                                                    "\\.[fF](90|95|03|08)?$"};
    static const char *const signs[LANG_COUNT] = {"", "CXX|[cg]\\+\\+|\\.(cc|cpp|cxx)",
                                                  "FC|F77|F90|[fF]ortran|\\.[fF]90"};
    unsigned found = 0;
    for (unsigned i = 0; i < LANG_COUNT; i++)
        if ((!build || !found || pattern_find(s->arena, signs[i], build)) &&
            survey_files(s, endings[i]).n)
            found |= 1U << i;
    return found;
}

unsigned survey_language(const char *word)
{
    return strcasecmp(word, "c") == 0                                     ? 1U << LANG_C
           : strcasecmp(word, "cxx") == 0 || strcasecmp(word, "cpp") == 0 ? 1U << LANG_CXX
           : strcasecmp(word, "fortran") == 0                             ? 1U << LANG_FORTRAN
                                                                          : 0;
}

/* As one line, or NULL. */
static const char *plain_text(struct arena *a, const char *value)
{
    if (!value || !str_is_utf8(value))
        return NULL;
    char *text = strs_join(a, str_split(a, value, " \t\n"), " ");
    for (const char *c = text; *c; c++)
        if (iscntrl((unsigned char)*c))
            return NULL;
    return *text && strlen(text) <= LONGEST_VALUE ? text : NULL;
}

void survey_learn(struct survey *s, const char **field, const char *value)
{
    value = plain_text(s->arena, value);
    if (!*field && value &&
        !pattern_find(s->arena, "[$@][A-Za-z{(]|%\\{|^(attr|file):|^UNKNOWN$", value))
        *field = value;
}

void survey_learn_license(struct survey *s, const char *value)
{
    /* Words such as "BSD" or "GPL" do not say which; the licence's own text may. */
    const char *id =
        "(MIT|ISC|Zlib|0BSD|Unlicense|[A-Za-z0-9]+-[A-Za-z0-9.+-]*[0-9][A-Za-z0-9.+-]*)";
    value = plain_text(s->arena, value);
    if (value && pattern_find(s->arena, str_fmt(s->arena, "^%s( (AND|OR) %s)*$", id, id), value))
        strs_add_once(s->arena, &s->licenses, value);
}

void survey_need(struct survey *s, const char *name, enum demand demand)
{
    PUSH(s->arena, s->needs, {.name = name, .demand = demand});
}

void survey_option(struct survey *s, struct option_found option)
{
    EACH (known, s->options)
        if (str_eq(known->name, option.name))
            return;
    option.description = plain_text(s->arena, option.description);
    if (spec_is_name(option.name))
        PUSH(s->arena, s->options, option);
}
