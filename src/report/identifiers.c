#include "report/identifiers.h"

#include "recipe/cpe.h"
#include "util/pattern.h"

#include <ctype.h>

static bool is_plain(char c)
{
    return (unsigned char)c < 128 && (isalnum((unsigned char)c) || strchr("._-", c));
}

static const char *purl_part(struct arena *a, const char *text)
{
    struct buf b = {.arena = a};
    for (const char *c = text; *c; c++)
        buf_fmt(&b, is_plain(*c) ? "%c" : "%%%02X", (unsigned char)*c);
    return buf_text(&b);
}

const char *identifier_purl(struct arena *a, const struct recipe *recipe, const struct node *node)
{
    const char *given = recipe ? recipe->purl : NULL, *version = purl_part(a, node->version.text);
    if (!given || !pattern_find(a, "^pkg:[A-Za-z][A-Za-z0-9.+-]*/[^[:space:]]+$", given))
        return str_fmt(a, "pkg:generic/%s@%s", purl_part(a, node->name), version);
    return str_fmt(a, "%.*s@%s%s", (int)strcspn(given, "@?#"), given, version,
                   given + strcspn(given, "?#"));
}

static const char *cpe_part(struct arena *a, const char *text)
{
    struct buf b = {.arena = a};
    for (const char *c = text; *c; c++)
        buf_fmt(&b, is_plain(*c) ? "%c" : "\\%c", *c);
    return buf_text(&b);
}

const char *identifier_cpe(struct arena *a, const struct recipe *recipe, const struct node *node)
{
    strs fields = cpe_fields(a, recipe ? recipe->cpe : NULL);
    if (!fields.n)
        return NULL;
    fields.at[CPE_VERSION] = cpe_part(a, node->version.text);
    return str_fmt(a, "cpe:2.3:%s", strs_join(a, fields, ":"));
}
