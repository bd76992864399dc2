#include "recipe/template.h"

#include <ctype.h>

#define VERSION_FIELDS(of)                                                                         \
    of, of ".major", of ".minor", of ".patch", of ".major_minor", of ".underscored", of ".dashed"

/* `*` stands for the name of a variant, a dependency or a host fact. */
static const char *const NAMES[] = {"name",          VERSION_FIELDS("version"),
                                    "prefix",        "source",
                                    "variants.*",    "deps.*.name",
                                    "deps.*.prefix", "deps.*.bin",
                                    "deps.*.lib",    "deps.*.include",
                                    "compiler.name", VERSION_FIELDS("deps.*.version"),
                                    "compiler.cc",   "compiler.cxx",
                                    "compiler.fc",   "compiler.version",
                                    "host.*",        NULL};

static bool split_name(struct arena *a, const char *text, struct template_name *out, struct diag *d)
{
    const char *dot = strchrnul(text, '.'), *rest = *dot ? dot + 1 : NULL, *shape = text;
    *out = (struct template_name){str_ndup(a, text, (size_t)(dot - text)), NULL, rest};
    if (rest && (str_eq(out->scope, "variants") || str_eq(out->scope, "deps"))) {
        dot = strchrnul(rest, '.');
        out->subject = str_ndup(a, rest, (size_t)(dot - rest));
        out->field = *dot ? dot + 1 : NULL;
        shape = str_fmt(a, "%s.*%s", out->scope, dot);
    }
    if (rest && *rest && str_eq(out->scope, "host"))
        shape = "host.*";
    for (const char *const *name = NAMES; *name; name++)
        if (str_eq(*name, shape))
            return true;
    strs known = {0};
    for (const char *const *name = NAMES; *name; name++)
        PUSH(a, known, str_replace_chars(a, *name, "*", str_or(out->subject, "NAME")));
    diag_input(d, "unknown substitution `${%s}`", text);
    diag_suggest(d, text, known, NULL);
    return diag_hint(d, "write `$${` for a literal `${`");
}

bool template_expand(struct arena *a, const char *text, template_lookup *lookup, void *context,
                     const char **out, struct diag *d)
{
    *out = text;
    if (!strstr(text, "${"))
        return true;
    struct buf result = {.arena = a};
    for (const char *c = text; *c; c++) {
        if (str_starts(c, "$${")) {
            buf_add(&result, "${");
            c += 2;
        } else if (str_starts(c, "${")) {
            const char *end = strchr(c, '}'), *value;
            struct template_name name;
            if (!end)
                return diag_input(d, "`${` is never closed in `%s`", text);
            if (!split_name(a, str_ndup(a, c + 2, (size_t)(end - c - 2)), &name, d) ||
                !(value = lookup(context, name, d)))
                return false;
            buf_add(&result, value);
            c = end;
        } else {
            buf_char(&result, *c);
        }
    }
    *out = buf_text(&result);
    return true;
}

const char *template_version(struct arena *a, const char *version, const char *field)
{
    if (!field)
        return version;
    strs parts = str_split(a, version, ".-_");
    if (str_eq(field, "underscored") || str_eq(field, "dashed"))
        return strs_join(a, parts, str_eq(field, "dashed") ? "-" : "_");
    if (str_eq(field, "major_minor")) {
        if (parts.n < 2)
            return version;
        int digits = 0; /* of the minor number alone: 2.0rc1 is in the 2.0 series */
        while (isdigit((unsigned char)parts.at[1][digits]))
            digits++;
        return str_fmt(a, "%s.%.*s", parts.at[0], digits ? digits : -1, parts.at[1]);
    }
    size_t index = str_eq(field, "major") ? 0 : str_eq(field, "minor") ? 1 : 2;
    return index < parts.n ? parts.at[index] : "0";
}

struct release_names {
    struct arena *arena;
    const char *name, *version;
};

static const char *lookup_release(void *context, struct template_name name, struct diag *d)
{
    const struct release_names *names = context;
    if (str_eq(name.scope, "name"))
        return names->name;
    if (str_eq(name.scope, "version"))
        return template_version(names->arena, names->version, name.field);
    diag_input(d, "only ${name} and ${version...} can be used here, not `%s`", name.scope);
    return NULL;
}

bool template_expand_release(struct arena *a, const char *text, const char *name,
                             const char *version, const char **out, struct diag *d)
{
    struct release_names names = {a, name, version};
    return template_expand(a, text, lookup_release, &names, out, d);
}
