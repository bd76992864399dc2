#include "util/pattern.h"

#include "util/text.h"

#include <regex.h>
#include <stdlib.h>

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

/* regcomp's work grows fastest with what can match without reading a character: an anchor, a choice
 * between two things that may be empty, and a loop around one. */
enum { LINE_ANCHOR = 25, WORD_ANCHOR = 50, EMPTY_CHOICE = 50, EMPTY_LOOP = 250 };

struct part {
    size_t size;
    bool may_be_empty;
};

struct scan {
    const char *at;
    size_t most;
};

/* From just after a `[` to just after its `]`. */
static const char *skip_set(const char *at)
{
    at += *at == '^';
    at += *at == ']';
    while (*at && *at != ']') {
        const char *end = *at == '[' && at[1] && strchr(":.=", at[1])
                              ? strstr(at + 2, (char[]){at[1], ']', 0})
                              : NULL;
        at = end ? end + 2 : at + 1;
    }
    return at + (*at == ']');
}

/* Applies the repeat at s->at, if there is one. */
static bool take_repeat(struct scan *s, struct part *part)
{
    char c = *s->at, *end;
    if (!c || !strchr("*?+{", c))
        return false;
    size_t low = c == '+', high = c == '?';
    bool endless = c != '?';
    s->at++;
    if (c == '{') {
        low = strtoul(s->at, &end, 10);
        endless = str_starts(end, ",}");
        high = *end == ',' ? strtoul(end + 1, &end, 10) : low;
        s->at = end + (*end == '}');
    }
    size_t copies = low > high ? low : high;
    if (endless && part->may_be_empty)
        part->size = part->size * part->size + EMPTY_LOOP;
    else if (low < high && part->may_be_empty)
        part->size += EMPTY_CHOICE;
    part->size = part->size * ((copies < s->most ? copies : s->most) + (endless || !copies)) + 1;
    part->may_be_empty |= !low;
    return true;
}

static struct part take_group(struct scan *s, size_t depth);

static struct part take_atom(struct scan *s, size_t depth)
{
    char c = *s->at++;
    if (c == '(')
        return take_group(s, depth + 1);
    if (c == '$' && *s->at == '{') { /* a substitution, which becomes plain text */
        s->at = strchrnul(s->at, '}');
        s->at += *s->at == '}';
    } else if (c == '^' || c == '$') {
        return (struct part){LINE_ANCHOR, true};
    } else if (c == '[') {
        s->at = skip_set(s->at);
    } else if (c == '\\' && *s->at && strchr("bB<>`'", *s->at++)) {
        return (struct part){WORD_ANCHOR, true};
    }
    return (struct part){1, false};
}

static void end_branch(struct part *group, bool may_be_empty)
{
    group->size += group->may_be_empty && may_be_empty ? EMPTY_CHOICE : 0;
    group->may_be_empty |= may_be_empty;
}

static struct part take_group(struct scan *s, size_t depth)
{
    struct part group = {1, false};
    bool empty_branch = true;
    while (*s->at && (*s->at != ')' || !depth) && group.size + depth <= s->most) {
        struct part part = {1, true};
        if (*s->at == '|') {
            s->at++;
            end_branch(&group, empty_branch);
            empty_branch = true;
        } else {
            part = take_atom(s, depth);
        }
        while (part.size <= s->most && take_repeat(s, &part))
            continue;
        group.size += part.size;
        empty_branch &= part.may_be_empty;
    }
    s->at += *s->at == ')';
    end_branch(&group, empty_branch);
    return group;
}

size_t pattern_size(const char *pattern, size_t most)
{
    return take_group(&(struct scan){pattern, most}, 0).size;
}
