#include "spec/version.h"

#include <ctype.h>

/* A key is the version's parts, END, then its stage. The tags give the order of the kinds. */
enum { END = 1, WORD, NUMBER, BRANCH, TOP };
enum { MAX_LENGTH = 100, FINAL = 3 };

static const char *const BRANCHES[] = {"stable", "trunk", "head", "master", "main", "develop"};
static const char *const STAGES[] = {"alpha", "beta", "rc", "final"};
static const char HIGHEST[] = {TOP, 0};

struct part {
    const char *text;
    size_t length;
};

static int part_index(struct part p, const char *const *words, size_t n)
{
    for (size_t i = 0; i < n; i++)
        if (strncmp(words[i], p.text, p.length) == 0 && !words[i][p.length])
            return (int)i;
    return -1;
}

static bool is_number(struct part p)
{
    return isdigit((unsigned char)*p.text);
}

static size_t split(const char *text, struct part *parts)
{
    size_t n = 0;
    for (const char *c = text; *c && c - text < MAX_LENGTH;) {
        const char *start = c;
        bool digits = isdigit((unsigned char)*c);
        while (c - text < MAX_LENGTH &&
               (digits ? isdigit((unsigned char)*c) : isalpha((unsigned char)*c)))
            c++;
        if (c == start)
            c++;
        else
            parts[n++] = (struct part){start, (size_t)(c - start)};
    }
    return n;
}

static char *encode_part(char *key, struct part p)
{
    int branch = is_number(p) ? -1 : part_index(p, BRANCHES, COUNT(BRANCHES));
    if (branch >= 0) {
        *key++ = BRANCH;
        *key++ = (char)('0' + branch);
        return key;
    }
    *key++ = is_number(p) ? NUMBER : WORD;
    if (is_number(p)) {
        for (; p.length > 1 && *p.text == '0'; p.length--)
            p.text++;
        *key++ = (char)(TOP + p.length); /* more digits make a larger number */
    }
    return mempcpy(key, p.text, p.length);
}

/* With `as_bound`, the key is just above every version that extends this one. */
static struct version encode(struct arena *a, const char *text, bool as_bound)
{
    struct part parts[MAX_LENGTH];
    size_t n = split(text, parts), kept = n;
    int stage = -1;
    if (n >= 3 && is_number(parts[n - 1]) &&
        (stage = part_index(parts[n - 2], STAGES, COUNT(STAGES))) >= 0)
        kept = n - 2;
    else if (n >= 2 && (stage = part_index(parts[n - 1], STAGES, COUNT(STAGES))) >= 0)
        kept = n - 1;
    bool numbered = n - kept == 2;
    stage = stage < 0 ? FINAL : stage;

    char key[MAX_LENGTH * 3 + 8], *end = key;
    for (size_t i = 0; i < kept; i++)
        end = encode_part(end, parts[i]);
    if (as_bound && stage == FINAL && !numbered)
        *end++ = TOP;
    *end++ = END;
    *end++ = (char)('0' + stage);
    if (numbered)
        end = encode_part(end, parts[n - 1]);
    return (struct version){text, str_ndup(a, key, (size_t)(end - key))};
}

bool version_is_valid(const char *text)
{
    size_t n = 0;
    while (isalnum((unsigned char)text[n]) || (text[n] && strchr("._-", text[n])))
        n++;
    return n && n <= MAX_LENGTH && !text[n] && isalnum((unsigned char)text[0]) &&
           !strchr(".-", text[n - 1]);
}

struct version version_make(struct arena *a, const char *text)
{
    return encode(a, text, false);
}

int version_compare(struct version x, struct version y)
{
    return strcmp(x.key, y.key);
}

bool version_is_prerelease(struct version v)
{
    return strchrnul(v.key, END)[1] != '0' + FINAL;
}

bool version_starts_with_branch(struct version v)
{
    return v.key[0] == BRANCH;
}

bool version_has_branch(struct version v)
{
    return strchr(v.key, BRANCH);
}

static bool parse_range(struct arena *a, const char *text, struct version_range *out,
                        struct diag *d)
{
    const char *colon = strchr(text, ':'), *low = text + (*text == '='), *high = low;
    *out = (struct version_range){{"", ""}, {"", HIGHEST}, *text == '='};
    if (colon && out->exact)
        return diag_input(d, "`%s` mixes `=` with a range", text);
    if (colon) {
        low = str_ndup(a, text, (size_t)(colon - text));
        high = colon + 1;
    }
    if (((*low || !colon) && !version_is_valid(low)) || (*high && !version_is_valid(high)))
        return diag_input(d, "`%s` is not a version or a range such as 1.2:1.4", text);
    if (*low)
        out->low = encode(a, low, false);
    if (*high)
        out->high = encode(a, high, !out->exact);
    if (version_compare(out->low, out->high) > 0) {
        diag_input(d, "the range `%s` is empty", text);
        return diag_hint(d, "did you mean `@%s:%s`?", high, low);
    }
    return true;
}

static int compare_ranges(const void *x, const void *y)
{
    const struct version_range *p = x, *q = y;
    int order = version_compare(p->low, q->low);
    return order ? order : version_compare(q->high, p->high);
}

static version_set normalise(version_set set)
{
    SORT(set, compare_ranges);
    size_t kept = 0;
    EACH (range, set) {
        struct version_range *last = kept ? &set.at[kept - 1] : NULL;
        if (!last || version_compare(range->low, last->high) > 0)
            set.at[kept++] = *range;
        else if (version_compare(range->high, last->high) > 0)
            last->high = range->high;
    }
    set.n = kept == 1 && !*set.at[0].low.text && !*set.at[0].high.text ? 0 : kept;
    return set;
}

bool versions_parse(struct arena *a, const char *text, version_set *out, struct diag *d)
{
    version_set set = {0};
    for (const char *next = text;; next++) {
        size_t length = strcspn(next, ",");
        struct version_range range;
        if (!length)
            return diag_input(d, "a version is missing in `@%s`", text);
        if (!parse_range(a, str_ndup(a, next, length), &range, d))
            return false;
        PUSH(a, set, range);
        next += length;
        if (!*next)
            break;
    }
    *out = normalise(set);
    return true;
}

const char *versions_text(struct arena *a, version_set set)
{
    strs ranges = {0};
    EACH (r, set) {
        if (r->exact)
            PUSH(a, ranges, str_fmt(a, "=%s", r->low.text));
        else if (str_eq(r->low.text, r->high.text))
            PUSH(a, ranges, r->low.text);
        else
            PUSH(a, ranges, str_fmt(a, "%s:%s", r->low.text, r->high.text));
    }
    return set.n ? strs_join(a, ranges, ",") : ":";
}

bool versions_contain(version_set set, struct version v)
{
    EACH (range, set)
        if (version_compare(range->low, v) <= 0 && version_compare(v, range->high) <= 0)
            return true;
    return !set.n;
}

static bool common_range(const struct version_range *x, const struct version_range *y,
                         struct version_range *out)
{
    out->low = version_compare(x->low, y->low) > 0 ? x->low : y->low;
    out->high = version_compare(x->high, y->high) < 0 ? x->high : y->high;
    out->exact = x->exact || y->exact;
    return version_compare(out->low, out->high) <= 0;
}

bool versions_overlap(version_set x, version_set y)
{
    struct version_range common;
    EACH (p, x)
        EACH (q, y)
            if (common_range(p, q, &common))
                return true;
    return !x.n || !y.n;
}

bool versions_intersect(struct arena *a, version_set x, version_set y, version_set *out)
{
    if (!x.n || !y.n) {
        *out = x.n ? x : y;
        return true;
    }
    version_set both = {0};
    struct version_range common;
    EACH (p, x)
        EACH (q, y)
            if (common_range(p, q, &common))
                PUSH(a, both, common);
    *out = both;
    return both.n;
}
