#include "graph/advisories.h"

#include "graph/match.h"

static bool fixes(patches list, const struct node *node, const char *id)
{
    EACH (patch, list)
        if (strs_has(patch->fixes, id) && node_holds(node, patch->when))
            return true;
    return false;
}

struct version advisory_version(struct arena *a, const char *text)
{
    enum { NUMBERS = 6 };
    struct buf padded = {.arena = a};
    size_t length = strspn(text, "0123456789."), count = 1;
    length -= length && text[length - 1] == '.';
    buf_add_n(&padded, text, length);
    for (size_t i = 0; i < length; i++)
        count += text[i] == '.';
    for (; length && count < NUMBERS; count++)
        buf_add(&padded, ".0");
    buf_add(&padded, text + length);
    return (struct version){text, version_make(a, buf_text(&padded)).key};
}

const struct affected_range *advisory_range(struct arena *a, const struct advisory *advisory,
                                            struct version version)
{
    version = advisory->ranges.n ? advisory_version(a, version.text) : version;
    EACH (range, advisory->ranges)
        if ((!range->low.text ||
             version_compare(version, range->low) >= (int)range->excludes_low) &&
            (!range->high.text ||
             version_compare(range->high, version) >= (int)range->excludes_high))
            return range;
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
