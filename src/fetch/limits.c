#include "fetch/limits.h"

enum { MOST_GROWTH = 200, MOST_LEVELS = 128 };

bool tally_bytes(struct tally *t, int64_t more, struct diag *d)
{
    if (more < 0 || more > SOURCE_MOST_BYTES - t->bytes)
        return diag_fail(d, "the %s unpacks to more than the limit of %d GiB", t->noun,
                         SOURCE_MOST_GIBIBYTES);
    t->bytes += more;
    return t->bytes <= 1 << 30 || t->bytes / MOST_GROWTH <= t->packed ||
           diag_fail(
               d, "the %s unpacks to over 1 GiB, and to more than the limit of %d times its size",
               t->noun, MOST_GROWTH);
}

/* A name also makes the folders on its way, unless the entry before it did. */
bool tally_name(struct tally *t, const char *name, struct diag *d)
{
    size_t length = strlen(name), levels = 1;
    if (length > SOURCE_LONGEST_NAME)
        return diag_fail(d, "cannot unpack %.60s...: its name is longer than the limit of %d bytes",
                         name, SOURCE_LONGEST_NAME);
    bool same = true;
    for (size_t i = 0; i + 1 < length; i++) {
        same = same && (name[i] == t->previous[i] || (name[i] == '/' && !t->previous[i]));
        levels += name[i] == '/';
        t->entries += name[i] == '/' && !same;
    }
    strncpy(t->previous, name, SOURCE_LONGEST_NAME);
    if (levels > MOST_LEVELS)
        return diag_fail(d, "cannot unpack %.60s...: it lies deeper than the limit of %d folders",
                         name, MOST_LEVELS);
    return ++t->entries <= SOURCE_MOST_ENTRIES ||
           diag_fail(d, "the %s has more than the limit of %d entries", t->noun,
                     SOURCE_MOST_ENTRIES);
}
