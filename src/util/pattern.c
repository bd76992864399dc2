#include "util/pattern.h"

#include <regex.h>

enum { GROUPS = 10, FLAGS = REG_EXTENDED | REG_NEWLINE };

const char *pattern_problem(struct arena *a, const char *pattern)
{
    regex_t regex;
    char problem[128];
    int code = regcomp(&regex, pattern, FLAGS);
    if (code == 0) {
        regfree(&regex);
        return NULL;
    }
    regerror(code, &regex, problem, sizeof problem);
    return str_dup(a, problem);
}

static const char *group_text(struct arena *a, const char *text, regmatch_t group)
{
    if (group.rm_so < 0)
        return "";
    return str_ndup(a, text + group.rm_so, (size_t)(group.rm_eo - group.rm_so));
}

static const char *match_text(struct arena *a, const char *text, const regmatch_t *groups)
{
    strs pieces = {0};
    for (size_t i = 1; i < GROUPS; i++)
        if (groups[i].rm_so >= 0)
            PUSH(a, pieces, group_text(a, text, groups[i]));
    return pieces.n ? strs_join(a, pieces, ".") : group_text(a, text, groups[0]);
}

const char *pattern_find(struct arena *a, const char *pattern, const char *text)
{
    regex_t regex;
    regmatch_t groups[GROUPS];
    if (regcomp(&regex, pattern, FLAGS) != 0)
        return NULL;
    bool found = regexec(&regex, text, GROUPS, groups, 0) == 0;
    regfree(&regex);
    return found ? match_text(a, text, groups) : NULL;
}

strs pattern_find_all(struct arena *a, const char *pattern, const char *text)
{
    regex_t regex;
    regmatch_t groups[GROUPS];
    strs found = {0};
    if (regcomp(&regex, pattern, FLAGS) != 0)
        return found;
    for (const char *rest = text;
         *rest && regexec(&regex, rest, GROUPS, groups,
                          rest == text || rest[-1] == '\n' ? 0 : REG_NOTBOL) == 0;) {
        PUSH(a, found, match_text(a, rest, groups));
        rest += groups[0].rm_eo ? groups[0].rm_eo : 1;
    }
    regfree(&regex);
    return found;
}

strs pattern_lines(struct arena *a, const char *pattern, const char *text)
{
    regex_t regex;
    strs lines = str_split(a, text, "\n"), found = {0};
    if (regcomp(&regex, pattern, FLAGS | REG_NOSUB) != 0)
        return found;
    EACH (line, lines)
        if (regexec(&regex, *line, 0, NULL, 0) == 0)
            PUSH(a, found, *line);
    regfree(&regex);
    return found;
}

static void add_replacement(struct buf *out, const char *replacement, const char *text,
                            const regmatch_t *groups)
{
    for (const char *c = replacement; *c; c++) {
        if (*c == '\\' && c[1] >= '0' && c[1] <= '9')
            buf_add(out, group_text(out->arena, text, groups[*++c - '0']));
        else if (*c == '\\' && c[1] == '\\')
            buf_char(out, *++c);
        else
            buf_char(out, *c);
    }
}

const char *pattern_replace(struct arena *a, const char *pattern, const char *replacement,
                            const char *text)
{
    regex_t regex;
    regmatch_t groups[GROUPS];
    if (regcomp(&regex, pattern, FLAGS) != 0)
        return NULL;
    struct buf out = {.arena = a};
    const char *rest = text, *last_end = NULL;
    while (*rest && regexec(&regex, rest, GROUPS, groups,
                            rest == text || rest[-1] == '\n' ? 0 : REG_NOTBOL) == 0) {
        const char *start = rest + groups[0].rm_so, *end = rest + groups[0].rm_eo;
        bool empty = start == end;
        buf_add_n(&out, rest, (size_t)(start - rest));
        /* As in sed, nothing matches straight after a match or after the last newline. */
        if (!empty || (start != last_end && (*start || start[-1] != '\n')))
            add_replacement(&out, replacement, rest, groups);
        rest = last_end = end;
        if (empty && *rest)
            buf_char(&out, *rest++);
    }
    regfree(&regex);
    buf_add(&out, rest);
    return last_end ? buf_text(&out) : NULL;
}
