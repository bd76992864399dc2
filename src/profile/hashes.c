#include "profile/hashes.h"

/* The place of the first member that is not less than `hash`. */
static size_t place_of(strs set, const char *hash)
{
    size_t low = 0, high = set.n;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(set.at[middle], hash) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool hashes_have(strs set, const char *hash)
{
    size_t at = place_of(set, hash);
    return at < set.n && str_eq(set.at[at], hash);
}

bool hashes_equal(strs x, strs y)
{
    for (size_t i = 0; x.n == y.n && i < x.n; i++)
        if (!str_eq(x.at[i], y.at[i]))
            return false;
    return x.n == y.n;
}

static strs combine(struct arena *a, strs set, strs others, bool adds)
{
    size_t room = set.n + others.n + 1, i = 0;
    strs sorted = {0}, out = {NEW_N(a, const char *, room), 0, room};
    bool in_order = true;
    for (size_t k = 1; in_order && k < others.n; k++)
        in_order = strcmp(others.at[k - 1], others.at[k]) <= 0;
    if (!in_order) {
        strs_extend(a, &sorted, others);
        strs_sort(sorted);
        others = sorted;
    }
    EACH (other, others) {
        while (i < set.n && set.at[i] != *other && strcmp(set.at[i], *other) < 0)
            out.at[out.n++] = set.at[i++];
        i += i < set.n && str_eq(set.at[i], *other);
        if (adds && !(out.n && str_eq(out.at[out.n - 1], *other)))
            out.at[out.n++] = *other;
    }
    while (i < set.n)
        out.at[out.n++] = set.at[i++];
    return out;
}

strs hashes_with(struct arena *a, strs set, strs more)
{
    return more.n ? combine(a, set, more, true) : set;
}

strs hashes_set(struct arena *a, strs list)
{
    return hashes_with(a, (strs){0}, list);
}

strs hashes_without(struct arena *a, strs set, strs others)
{
    return set.n && others.n ? combine(a, set, others, false) : set;
}

strs hashes_of(struct arena *a, nodes list)
{
    strs hashes = {0};
    EACH (node, list)
        if (!(*node)->external)
            PUSH(a, hashes, (*node)->hash);
    return hashes_set(a, hashes);
}
