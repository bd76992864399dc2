#include "graph/advisories.h"

#include "graph/match.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyz"

static bool fixes(patches list, const struct node *node, const char *id)
{
    EACH (patch, list)
        if (strs_has(patch->fixes, id) && node_holds(node, patch->when))
            return true;
    return false;
}

/* Pads the numbers that start a version, and sets *rest to what follows them. */
static const char *numbers_of(struct arena *a, const char *text, const char **rest)
{
    enum { NUMBERS = 6 };
    struct buf padded = {.arena = a};
    text += *text == 'v' && isdigit((unsigned char)text[1]);
    size_t length = strspn(text, DIGITS), count = 1;
    for (char joint = text[length];
         length && joint && strchr("._-", joint) && text[length] == joint &&
         isdigit((unsigned char)text[length + 1]);
         count++)
        length += 1 + strspn(text + length + 1, DIGITS);
    buf_add_n(&padded, text, length);
    for (; length && count < NUMBERS; count++)
        buf_add(&padded, ".0");
    *rest = text + length;
    return buf_text(&padded);
}

/* What follows the numbers, with its stage as version.h spells it. A letter with no number is a
 * later release, as in 1.1.1a. */
static const char *with_known_stage(struct arena *a, const char *rest)
{
    static const char *const stages[][2] = {
        {"a", "alpha"},    {"b", "beta"},       {"dev", "alpha"},    {"pre", "rc"},
        {"preview", "rc"}, {"stable", "final"}, {"release", "final"}};
    const char *word = rest + strspn(rest, "._-"), *number = word + strspn(word, LETTERS);
    for (size_t i = 0; i < COUNT(stages); i++)
        if (str_after(word, stages[i][0]) == number && (stages[i][0][1] || *number))
            return str_fmt(a, "%s%s", stages[i][1], number);
    return rest;
}

struct version advisory_version(struct arena *a, const char *text)
{
    const char *rest, *numbers = numbers_of(a, str_lower(a, text), &rest);
    const char *spelt = *numbers ? str_fmt(a, "%s%s", numbers, with_known_stage(a, rest)) : rest;
    return (struct version){text, version_make(a, spelt).key};
}

/* Without what a CPE would have as its update. */
static struct version release_of(struct arena *a, struct version version)
{
    const char *rest, *numbers = numbers_of(a, str_lower(a, version.text), &rest);
    bool has_update = rest[strspn(rest, LETTERS)] || version_is_prerelease(version);
    return *numbers && has_update ? version_make(a, numbers) : version;
}

/* `side` is 1 for the low end, and -1 for the high one. */
static bool is_inside(struct version end, int side, bool excludes, struct version version,
                      struct version release)
{
    return !end.text || side * version_compare(version, end) > 0 ||
           (!excludes && (!version_compare(version, end) || !version_compare(release, end)));
}

const struct affected_range *advisory_range(struct arena *a, const struct advisory *advisory,
                                            struct version version)
{
    if (!advisory->ranges.n)
        return NULL;
    version = advisory_version(a, version.text);
    struct version bare = release_of(a, version);
    EACH (range, advisory->ranges) {
        struct version release = range->with_updates ? bare : version;
        if (is_inside(range->low, 1, range->excludes_low, version, release) &&
            is_inside(range->high, -1, range->excludes_high, version, release))
            return range;
    }
    return NULL;
}

bool advisory_holds(struct arena *a, const struct advisory *advisory, const struct node *node)
{
    return node_holds(node, advisory->when) &&
           (!advisory->ranges.n || advisory_range(a, advisory, node->version));
}

advisory_list advisories_unfixed(struct arena *a, const struct node *node,
                                 const struct recipe *recipe, const struct archive *archive)
{
    advisory_list open = {0};
    strs ids = {0};
    EACH (advisory, recipe->advisories)
        if (!strs_has(ids, advisory->id) && advisory_holds(a, advisory, node) &&
            !fixes(recipe->patches, node, advisory->id) &&
            !(archive && fixes(archive->patches, node, advisory->id))) {
            PUSH(a, ids, advisory->id);
            PUSH(a, open, advisory);
        }
    return open;
}
