/* Follows CMakeLists.txt as CMake would with no option set, as far as that can be told by reading.
 */
#include "draft/survey.h"
#include "util/fs.h"

#include <ctype.h>
#include <strings.h>

enum truth3 { NO, MAYBE, YES };
enum { DEEPEST = 32 };
/* The value of a variable that only running CMake would tell. */
#define UNKNOWN "${?}"

struct command_read {
    const char *name; /* in lower case */
    strs words;
};

struct branch {
    enum truth3 outer, taken; /* whether the `if` is reached, and an earlier branch of it ran */
};

struct reading {
    struct survey *s;
    struct map variables;
    bool has_project;
};

static enum truth3 both(enum truth3 x, enum truth3 y)
{
    return x < y ? x : y;
}

static enum truth3 either(enum truth3 x, enum truth3 y)
{
    return x > y ? x : y;
}

static const char *skip_blanks(const char *c)
{
    for (;; c++) {
        if (str_starts(c, "#[["))
            c = str_or(strstr(c, "]]"), c + strlen(c) - 1);
        else if (*c == '#')
            c = strchrnul(c, '\n') - 1;
        else if (!isspace((unsigned char)*c))
            return c;
    }
}

/* A word, a quoted text without its quotes, or a parenthesis. NULL at the end. */
static const char *next_word(struct arena *a, const char **at)
{
    const char *start = skip_blanks(*at), *end = start + 1;
    if (!*start)
        return NULL;
    if (*start == '"') {
        while (*end && *end != '"')
            end += *end == '\\' && end[1] ? 2 : 1;
        *at = end + (*end != 0);
        return str_ndup(a, start + 1, (size_t)(end - start - 1));
    }
    while (!strchr("()", *start) && !strchr("()\" \t\n", *end))
        end += *end == '\\' && end[1] ? 2 : 1;
    *at = end;
    return str_ndup(a, start, (size_t)(end - start));
}

static bool next_command(struct arena *a, const char **at, struct command_read *out)
{
    const char *name = "", *word;
    while ((word = next_word(a, at)) && !str_eq(word, "("))
        name = word;
    *out = (struct command_read){.name = str_lower(a, name)};
    for (int depth = 1; (word = next_word(a, at));) {
        depth += str_eq(word, "(") - str_eq(word, ")");
        if (!depth)
            return true;
        PUSH(a, out->words, word);
    }
    return false;
}

/* NULL if it is not set. */
static const char *variable(struct reading *r, const char *name)
{
    const char *value = map_get(&r->variables, name);
    if (value)
        return value;
    if (str_eq(name, "UNIX") || str_eq(name, "PROJECT_IS_TOP_LEVEL"))
        return "ON";
    if (pattern_find(r->s->arena, "^(CMAKE_(CURRENT_)?|PROJECT_)(SOURCE|LIST)_DIR$", name))
        return "";
    return pattern_find(r->s->arena, "^CMAKE_|^HAVE_|^PROJECT_|_FOUND$|[$]", name) ? UNKNOWN : NULL;
}

static const char *expanded(struct reading *r, const char *word)
{
    struct arena *a = r->s->arena;
    const char *open = strstr(word, "${"), *close = open ? strchr(open, '}') : NULL;
    if (!close)
        return word;
    const char *value = variable(r, str_ndup(a, open + 2, (size_t)(close - open - 2)));
    return str_fmt(a, "%.*s%.200s%s", (int)(open - word), word, str_or(value, UNKNOWN), close + 1);
}

static enum truth3 truth_of(const char *value)
{
    static const char *const noes[] = {"", "0", "OFF", "NO", "FALSE", "N"};
    for (size_t i = 0; i < COUNT(noes); i++)
        if (!value || strcasecmp(value, noes[i]) == 0)
            return NO;
    return strstr(value, "${") ? MAYBE : YES;
}

static const char *operand(struct reading *r, const char *word, const char *if_unset)
{
    return strstr(word, "${") ? expanded(r, word) : str_or(variable(r, word), if_unset);
}

/* One test, such as `X`, `DEFINED X` or `X STREQUAL Y`. */
static enum truth3 test(struct reading *r, strs words)
{
    if (words.n == 1)
        return truth_of(
            operand(r, words.at[0],
                    strs_has(STRS(r->s->arena, "1", "ON", "TRUE"), words.at[0]) ? "1" : ""));
    if (words.n == 2 && str_eq(words.at[0], "DEFINED"))
        return !variable(r, words.at[1]) ? NO : MAYBE;
    if (words.n != 3 || !str_eq(words.at[1], "STREQUAL"))
        return MAYBE;
    const char *x = operand(r, words.at[0], words.at[0]), *y = operand(r, words.at[2], words.at[2]);
    return strstr(x, "${") || strstr(y, "${") ? MAYBE : str_eq(x, y) ? YES : NO;
}

/* From `*at` to the end or to a closing parenthesis. AND and OR bind alike, as in CMake. */
static enum truth3 condition(struct reading *r, strs words, size_t *at, unsigned depth)
{
    enum truth3 result = YES;
    for (bool is_and = true; *at < words.n && depth < DEEPEST;) {
        bool negated = str_eq(words.at[*at], "NOT");
        size_t start = *at += negated;
        bool is_group = *at < words.n && str_eq(words.at[*at], "(");
        *at += is_group;
        enum truth3 one = is_group ? condition(r, words, at, depth + 1) : MAYBE;
        while (*at < words.n && !strs_has(STRS(r->s->arena, "AND", "OR", ")"), words.at[*at]))
            ++*at;
        if (!is_group)
            one = test(r, (strs){words.at + start, *at - start, 0});
        one = negated ? YES - one : one;
        result = is_and ? both(result, one) : either(result, one);
        const char *joint = *at < words.n ? words.at[(*at)++] : ")";
        if (str_eq(joint, ")"))
            break;
        is_and = str_eq(joint, "AND");
    }
    return result;
}

static const char *after(struct reading *r, strs words, const char *keyword)
{
    for (size_t i = 0; i + 1 < words.n; i++)
        if (str_eq(words.at[i], keyword))
            return expanded(r, words.at[i + 1]);
    return NULL;
}

static void read_project(struct reading *r, strs words)
{
    struct survey *s = r->s;
    unsigned languages = 0;
    for (size_t i = 1; i < words.n; i++)
        languages |= survey_language(words.at[i]);
    s->languages |=
        languages || strs_has(words, "NONE") ? languages : 1U << LANG_C | 1U << LANG_CXX;
    if (r->has_project)
        return;
    r->has_project = true;
    map_put(s->arena, &r->variables, "PROJECT_NAME", expanded(r, words.at[0]));
    survey_learn(s, &s->name, expanded(r, words.at[0]));
    survey_learn(s, &s->version, after(r, words, "VERSION"));
    survey_learn(s, &s->summary, after(r, words, "DESCRIPTION"));
    survey_learn(s, &s->homepage, after(r, words, "HOMEPAGE_URL"));
}

/* Tests and documents often need downloads or tools that the package itself does not. */
static bool is_better_off(struct arena *a, const char *name)
{
    strs parts = str_split(a, name, "_");
    const char *last = parts.n ? parts.at[parts.n - 1] : "";
    return (survey_is_extra(a, last) || strcasecmp(last, "WERROR") == 0) &&
           !pattern_find(a, "(^|_)(no|not|disable|skip|without|split)_", str_lower(a, name));
}

static void read_option(struct reading *r, const char *name, const char *help, const char *usual)
{
    struct survey *s = r->s;
    enum truth3 on = truth_of(usual);
    if (map_get(&r->variables, name) || !spec_is_name(name))
        return;
    if (!is_better_off(s->arena, name))
        survey_option(s, (struct option_found){"define", name, help,
                                               on == MAYBE ? NULL
                                               : on        ? "on"
                                                           : "off"});
    else if (on != NO)
        PUSH(s->arena, s->args, str_fmt(s->arena, "-D%s=%s", name, usual = "OFF"));
    map_put(s->arena, &r->variables, name, usual);
}

static void read_set(struct reading *r, strs words, enum truth3 reached)
{
    struct survey *s = r->s;
    const char *name = expanded(r, words.at[0]), *type = after(r, words, "CACHE");
    const char *value = words.n > 1 ? expanded(r, words.at[1]) : "";
    if (str_eq(type, "BOOL") && words.n == 5) {
        read_option(r, name, words.at[4], value);
        return;
    }
    /* Such a default holds only for a build within the source, and ours is beside it. */
    if (str_eq(type, "PATH") && spec_is_name(name) && spec_is_name(value) &&
        !strcasestr(name, "INSTALL") && !strcasestr(name, "DIR") &&
        survey_has(s, path_join(s->arena, value, "CMakeLists.txt")))
        PUSH(s->arena, s->args, str_fmt(s->arena, "-D%s=${source}/%s", name, value));
    map_put(s->arena, &r->variables, name, reached == YES ? value : UNKNOWN);
}

static void read_search(struct reading *r, struct command_read c, enum truth3 reached)
{
    struct survey *s = r->s;
    bool required = strs_has(c.words, "REQUIRED");
    enum demand demand = reached == NO ? DEMAND_NONE : required ? DEMAND_REQUIRED : DEMAND_OPTIONAL;
    size_t first = !str_eq(c.name, "find_package"), end = first ? c.words.n : 1;
    for (size_t i = first; i < end; i++) {
        const char *word = c.words.at[i];
        if (pattern_find(s->arena, "^(HINTS|PATHS|PATH_SUFFIXES|DOC)$", word))
            break;
        if (!first || !str_eq(word, str_env_name(s->arena, word)))
            survey_need(s, str_ndup(s->arena, word, strcspn(word, "<>=")), demand);
    }
}

static void read_file(struct reading *r, const char *dir, const char *path, enum truth3 reached);

static void read_include(struct reading *r, const char *dir, const char *name, enum truth3 reached)
{
    struct arena *a = r->s->arena;
    if (str_eq(name, "CTest"))
        read_option(r, "BUILD_TESTING", "", "ON");
    name += *name == '/';
    strs places = STRS(a, path_join(a, dir, name), name, str_fmt(a, "cmake/%s.cmake", name));
    EACH (place, places)
        if (survey_has(r->s, *place)) {
            read_file(r, dir, *place, reached);
            return;
        }
}

static void obey(struct reading *r, const char *dir, struct command_read c, enum truth3 reached)
{
    struct arena *a = r->s->arena;
    const char *first = expanded(r, c.words.at[0]);
    if (pattern_find(a, "^(find_(package|library)|pkg_(check_modules|search_module))$", c.name))
        read_search(r, c, reached);
    if (reached == NO)
        return;
    if (str_eq(c.name, "project"))
        read_project(r, c.words);
    else if (str_eq(c.name, "enable_language") && (reached == YES || !r->s->languages))
        r->s->languages |= survey_language(first);
    else if (str_eq(c.name, "option") || str_eq(c.name, "cmake_dependent_option"))
        read_option(r, first, c.words.n > 1 ? c.words.at[1] : "",
                    c.words.n > 2 ? expanded(r, c.words.at[2]) : "OFF");
    else if (str_eq(c.name, "set"))
        read_set(r, c.words, reached);
    else if (str_eq(c.name, "include"))
        read_include(r, dir, first, reached);
    else if (str_eq(c.name, "add_subdirectory") && !strs_has(c.words, "EXCLUDE_FROM_ALL")) {
        const char *below = path_join(a, dir, first + (*first == '/'));
        read_file(r, below, path_join(a, below, "CMakeLists.txt"), reached);
    }
}

static void read_file(struct reading *r, const char *dir, const char *path, enum truth3 reached)
{
    struct arena *a = r->s->arena;
    const char *at = survey_enter(r->s, path);
    VEC(struct branch) open = {0};
    for (struct command_read c; next_command(a, &at, &c);) {
        /* What a function holds runs only if something calls it. */
        bool defines = str_eq(c.name, "function") || str_eq(c.name, "macro");
        if (defines || str_eq(c.name, "if"))
            PUSH(a, open, {reached, defines ? YES : NO});
        struct branch *last = open.n ? &open.at[open.n - 1] : NULL;
        if (last && (defines || str_eq(c.name, "if") || str_starts(c.name, "else"))) {
            enum truth3 holds =
                str_ends(c.name, "if") ? condition(r, c.words, &(size_t){0}, 0) : YES;
            reached = both(last->outer, both(YES - last->taken, holds));
            last->taken = either(last->taken, holds);
        } else if (last && strs_has(STRS(a, "endif", "endfunction", "endmacro"), c.name)) {
            reached = open.at[--open.n].outer;
        } else if (c.words.n) {
            obey(r, dir, c, reached);
        }
    }
    survey_leave(r->s);
}

void read_cmake(struct survey *s)
{
    struct reading r = {.s = s};
    s->system = "cmake";
    read_file(&r, ".", "CMakeLists.txt", YES);
    if (!r.has_project)
        s->languages = survey_languages(s, NULL);
}
