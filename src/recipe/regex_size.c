#include "recipe/regex_size.h"

#include "util/text.h"

#include <stdlib.h>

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

size_t regex_size(const char *pattern, size_t most)
{
    return take_group(&(struct scan){pattern, most}, 0).size;
}
