#include "advisory/nvd.h"

#include "graph/advisories.h"
#include "recipe/cpe.h"
#include "recipe/recipe.h"
#include "util/map.h"

#include <ctype.h>
#include <strings.h>

struct reading {
    struct arena *arena;
    struct nvd_record *record;
    struct map places; /* of the products, by key */
    bool has_cpe;
};

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* In lower case, and without a CPE's escapes. */
static const char *plain(struct arena *a, const char *text)
{
    struct buf b = {.arena = a};
    for (const char *c = text; *c; c++)
        if (*c != '\\')
            buf_char(&b, (char)tolower((unsigned char)*c));
    return buf_text(&b);
}

const char *nvd_key(struct arena *a, const char *vendor, const char *product)
{
    return str_replace_chars(a, plain(a, str_fmt(a, "%s:%s", vendor, product)), " -", "_");
}

static struct nvd_product *product_for(struct reading *r, const char *key)
{
    size_t *place = map_get(&r->places, key);
    if (!place) {
        map_put(r->arena, &r->places, key, place = NEW(r->arena, size_t));
        *place = r->record->products.n;
        PUSH(r->arena, r->record->products, {.key = key});
    }
    return &r->record->products.at[*place];
}

/* False for what is no version, such as a commit, `n/a` or `1.9-2.1`. */
static bool read_end(struct arena *a, const char **end)
{
    enum { SHORTEST_COMMIT = 7 };
    if (!*end)
        return true;
    const char *text = plain(a, str_trim(a, *end));
    *end = text = str_or(str_after(text, "v"), text);
    bool is_commit = strlen(text) >= SHORTEST_COMMIT && str_is_hex(text, strlen(text)) &&
                     strpbrk(text, "abcdef");
    const char *second = strpbrk(text, "-_");
    bool is_span = second && memchr(text, '.', (size_t)(second - text)) && strchr(second, '.') &&
                   isdigit((unsigned char)strchr(second, '.')[-1]);
    return isdigit((unsigned char)*text) && version_is_valid(text) && !is_commit && !is_span &&
           !strstr(text, ".x");
}

static bool is_backwards(struct arena *a, struct nvd_range range)
{
    return range.low && range.high &&
           version_compare(advisory_version(a, range.low), advisory_version(a, range.high)) > 0;
}

static void add_range(struct arena *a, struct nvd_product *product, struct nvd_range range)
{
    if (read_end(a, &range.low) && read_end(a, &range.high) && !is_backwards(a, range))
        PUSH(a, product->ranges, range);
    else
        product->is_unclear = true;
}

static bool is_stated(const char *field)
{
    return !str_eq(field, "*") && !str_eq(field, "-");
}

static void read_match(struct reading *r, const json_t *match, bool is_negated)
{
    struct arena *a = r->arena;
    strs cpe = cpe_fields(a, text_of(match, "criteria"));
    if (!cpe.n || json_is_false(json_object_get(match, "vulnerable")))
        return;
    r->has_cpe = true;
    if (!str_eq(cpe.at[CPE_PART], "a"))
        return;
    struct nvd_product *product =
        product_for(r, nvd_key(a, cpe.at[CPE_VENDOR], cpe.at[CPE_PRODUCT]));
    const char *after = text_of(match, "versionStartExcluding"),
               *before = text_of(match, "versionEndExcluding");
    struct nvd_range range = {str_or(after, text_of(match, "versionStartIncluding")),
                              str_or(before, text_of(match, "versionEndIncluding")), after, before,
                              str_eq(cpe.at[CPE_UPDATE], "*")};
    if (!str_eq(cpe.at[CPE_VERSION], "*") && !range.low && !range.high)
        range.low = range.high = str_fmt(a, "%s%s", cpe.at[CPE_VERSION],
                                         is_stated(cpe.at[CPE_UPDATE]) ? cpe.at[CPE_UPDATE] : "");
    if (is_negated)
        product->is_unclear = true;
    else
        add_range(a, product, range);
}

/* A record may ask for a platform as well. That is left aside, and so it counts on any. */
static void read_configurations(struct reading *r, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *each = json_array_get(list, i), *groups = json_object_get(each, "nodes");
        for (size_t k = 0; k < json_array_size(groups); k++) {
            const json_t *node = json_array_get(groups, k),
                         *matches = json_object_get(node, "cpeMatch");
            for (size_t m = 0; m < json_array_size(matches); m++)
                read_match(r, json_array_get(matches, m),
                           json_is_true(json_object_get(each, "negate")) ||
                               json_is_true(json_object_get(node, "negate")));
        }
    }
}

/* Such as `>= 2.2, < 2.2.2`, or one version. */
static struct nvd_range range_in_words(struct arena *a, const char *text)
{
    struct nvd_range range = {0};
    strs parts = str_split(a, text, ",");
    EACH (each, parts) {
        const char *part = str_trim(a, *each), *end = part + strspn(part, "<>=");
        const char *sign = part + (*part == '=');
        bool sets_low = *sign != '<', sets_high = *sign != '>', excludes = !strchr(part, '=');
        if ((sets_low && range.low) || (sets_high && range.high))
            return (struct nvd_range){.low = ""};
        if (sets_low) {
            range.low = end;
            range.excludes_low = excludes && !sets_high;
        }
        if (sets_high) {
            range.high = end;
            range.excludes_high = excludes && !sets_low;
        }
    }
    return parts.n ? range : (struct nvd_range){.low = ""};
}

static const char *unless_open(const char *end)
{
    return str_eq(end, "*") || str_eq(end, "0") || str_eq(end, "unspecified") ? NULL : end;
}

static void read_affected_product(struct reading *r, const json_t *entry)
{
    const char *name = text_of(entry, "product");
    const json_t *versions = json_object_get(entry, "versions");
    if (!name || strcasecmp(name, "n/a") == 0)
        return;
    struct nvd_product *product = product_for(r, nvd_key(r->arena, "", name));
    product->is_unclear |=
        !json_array_size(versions) || str_eq(text_of(entry, "defaultStatus"), "affected");
    for (size_t i = 0; i < json_array_size(versions); i++) {
        const json_t *each = json_array_get(versions, i);
        const char *start = str_or(text_of(each, "version"), ""),
                   *before = text_of(each, "lessThan"),
                   *last = str_or(before, text_of(each, "lessThanOrEqual"));
        product->is_unclear |= json_array_size(json_object_get(each, "changes")) > 0;
        if (str_eq(text_of(each, "status"), "unaffected"))
            continue;
        /* Reporters often repeat the end where they know of no start. */
        start = before && str_eq(start, before) ? "0" : start;
        add_range(
            r->arena, product,
            last ? (struct nvd_range){unless_open(start), unless_open(last), false, before, false}
                 : range_in_words(r->arena, start));
    }
    /* To name only the versions that are sound says nothing of the others. */
    product->is_unclear |=
        !product->ranges.n && !str_eq(text_of(entry, "defaultStatus"), "unaffected");
}

static void read_affected(struct reading *r, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *each = json_array_get(list, i), *more = json_object_get(each, "affectedData");
        read_affected_product(r, each);
        for (size_t k = 0; k < json_array_size(more); k++)
            read_affected_product(r, json_array_get(more, k));
    }
}

/* By the newest scale that NVD itself has used, or else that anybody has. */
static const char *read_severity(struct arena *a, const json_t *metrics)
{
    static const char *const scales[] = {"cvssMetricV40", "cvssMetricV31", "cvssMetricV30",
                                         "cvssMetricV2"};
    strs known = str_split(a, SEVERITIES, " ");
    const char *first = NULL;
    for (size_t i = 0; i < COUNT(scales); i++) {
        const json_t *list = json_object_get(metrics, scales[i]);
        for (size_t k = 0; k < json_array_size(list); k++) {
            const json_t *each = json_array_get(list, k);
            const char *word =
                plain(a, str_or(text_of(json_object_get(each, "cvssData"), "baseSeverity"),
                                str_or(text_of(each, "baseSeverity"), "")));
            if (strs_has(known, word) && str_eq(text_of(each, "type"), "Primary"))
                return word;
            first = !first && strs_has(known, word) ? word : first;
        }
    }
    return first;
}

/* On one line, and with nothing that a terminal would obey. */
static const char *read_description(struct arena *a, const json_t *list)
{
    const char *found = "";
    for (size_t i = json_array_size(list); i-- > 0;)
        if (!*found || str_eq(text_of(json_array_get(list, i), "lang"), "en"))
            found = str_or(text_of(json_array_get(list, i), "value"), "");
    char *text = str_dup(a, found);
    for (char *c = text; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = ' ';
    return str_trim(a, text);
}

static bool check_shape(const json_t *cve, const char *id, struct diag *d)
{
    static const char *const lists[] = {"descriptions", "configurations", "affected"};
    const char *c = id;
    while (isalnum((unsigned char)*c) || (*c && strchr("-_.", *c)))
        c++;
    if (*c || c == id)
        return diag_input(d, "this record's `id` is not one");
    for (size_t i = 0; i < COUNT(lists); i++) {
        const json_t *list = json_object_get(cve, lists[i]);
        if (list && !json_is_array(list) && !json_is_null(list))
            return diag_input(d, "the `%s` of %s is not a list", lists[i], id);
    }
    return true;
}

bool nvd_read(struct arena *a, const json_t *cve, struct nvd_record *out, struct diag *d)
{
    struct reading r = {.arena = a, .record = out};
    *out = (struct nvd_record){.id = json_get(a, cve, "id"),
                               .modified = str_or(json_get(a, cve, "lastModified"), ""),
                               .description =
                                   read_description(a, json_object_get(cve, "descriptions")),
                               .severity = read_severity(a, json_object_get(cve, "metrics"))};
    if (!check_shape(cve, out->id, d))
        return false;
    if (str_eq(text_of(cve, "vulnStatus"), "Rejected"))
        return true;
    read_configurations(&r, json_object_get(cve, "configurations"));
    if (!out->products.n)
        read_affected(&r, json_object_get(cve, "affected"));
    if (!out->products.n && !r.has_cpe)
        product_for(&r, "")->is_unclear = true;
    return true;
}
