/* Printing and inspecting specs. */
#include "spec/spec.h"

#include <ctype.h>

const char *const SPEC_FLAG_KEYS[] = {"cppflags", "cflags", "cxxflags", "fflags",
                                      "ldflags",  "ldlibs", NULL};

static const char *const DEP_TYPES[] = {"build", "link", "run", "test"};

bool spec_is_flag_key(const char *key)
{
    for (const char *const *flag = SPEC_FLAG_KEYS; *flag; flag++)
        if (str_eq(*flag, key))
            return true;
    return false;
}

strs dep_type_names(struct arena *a, unsigned types)
{
    strs names = {0};
    for (size_t i = 0; i < COUNT(DEP_TYPES); i++)
        if (types & (1U << i))
            PUSH(a, names, DEP_TYPES[i]);
    return names;
}

unsigned dep_type_from_name(const char *name)
{
    for (size_t i = 0; i < COUNT(DEP_TYPES); i++)
        if (str_eq(DEP_TYPES[i], name))
            return 1U << i;
    return 0;
}

const struct setting *term_setting(const struct term *term, const char *key)
{
    EACH (setting, term->settings)
        if (str_eq(setting->key, key))
            return setting;
    return NULL;
}

bool term_is_bare(const struct term *term)
{
    return !term->versions.n && !term->settings.n && !term_names_compiler(term) && !term->hash;
}

void term_take_compilers(struct term *to, const struct term *from)
{
    to->compiler = from->compiler;
    to->compiler_versions = from->compiler_versions;
    to->compiler_hash = from->compiler_hash;
    to->fortran = from->fortran;
    to->fortran_versions = from->fortran_versions;
}

struct spec term_split(struct arena *a, const struct term *term)
{
    struct spec parts = {0};
    const struct term bare = {.name = term->name, .caret = term->caret};
    struct term part = bare;
    part.virtuals = term->virtuals;
    PUSH(a, parts.terms, part);
    if (term->versions.n) {
        part = bare;
        part.versions = term->versions;
        PUSH(a, parts.terms, part);
    }
    EACH (setting, term->settings) {
        part = bare;
        PUSH(a, part.settings, *setting);
        PUSH(a, parts.terms, part);
    }
    if (term_names_compiler(term)) {
        part = bare;
        term_take_compilers(&part, term);
        PUSH(a, parts.terms, part);
    }
    if (term->hash) {
        part = bare;
        part.hash = term->hash;
        PUSH(a, parts.terms, part);
    }
    return parts;
}

const char *spec_quote(struct arena *a, const char *value)
{
    bool plain = *value && !strchr("=~", *value);
    for (const char *c = value; plain && *c; c++)
        plain = isalnum((unsigned char)*c) || strchr("_-+.,:=/", *c);
    if (plain)
        return value;
    if (!strchr(value, '\'') && !str_ends(value, "\\"))
        return str_fmt(a, "'%s'", value);
    const char *escaped = str_replace_chars(a, value, "\\", "\\\\");
    return str_fmt(a, "\"%s\"", str_replace_chars(a, escaped, "\"", "\\\""));
}

const char *setting_text(struct arena *a, const struct setting *s)
{
    if (!s->text) {
        const char *sign = s->truth == TRUTH_ON ? "+" : "~";
        return str_fmt(a, "%s%s%s", sign, s->propagate ? sign : "", s->key);
    }
    return str_fmt(a, "%s%s%s", s->key, s->propagate ? "==" : "=", spec_quote(a, s->text));
}

static void add_word(struct buf *b, const char *word)
{
    if (b->n && b->bytes[b->n - 1] != '^')
        buf_char(b, ' ');
    buf_add(b, word);
}

static void add_edge(struct buf *b, const struct term *term)
{
    struct arena *a = b->arena;
    strs pairs = {0};
    if (term->virtuals.n)
        PUSH(a, pairs, str_fmt(a, "virtuals=%s", strs_join(a, term->virtuals, ",")));
    if (term->dep_types)
        PUSH(a, pairs,
             str_fmt(a, "deptypes=%s", strs_join(a, dep_type_names(a, term->dep_types), ",")));
    buf_add(b, pairs.n ? str_fmt(a, "^[%s] ", strs_join(a, pairs, " ")) : "^");
}

/* Switches follow the name with no space, since a shell reads ` ~name` as a home folder.
 * The compiler comes last, which Spack 0.x and 1.x read alike. */
const char *term_text(struct arena *a, const struct term *term)
{
    struct buf b = {.arena = a};
    if (term->caret)
        add_edge(&b, term);
    if (term->repo)
        buf_fmt(&b, "%s.", term->repo);
    buf_add(&b, str_or(term->name, ""));
    if (term->hash)
        buf_fmt(&b, "/%s", term->hash);
    if (term->versions.n) {
        buf_char(&b, '@');
        buf_add(&b, versions_text(a, term->versions));
    }
    EACH (setting, term->settings)
        if (!setting->text)
            buf_add(&b, setting_text(a, setting));
    EACH (setting, term->settings)
        if (setting->text)
            add_word(&b, setting_text(a, setting));
    if (term->compiler)
        add_word(&b, str_fmt(a, "%%%s", term->compiler));
    if (term->compiler_versions.n)
        buf_fmt(&b, "@%s", versions_text(a, term->compiler_versions));
    if (term->fortran)
        add_word(&b, str_fmt(a, "%%fortran=%s", term->fortran));
    if (term->fortran_versions.n)
        buf_fmt(&b, "@%s", versions_text(a, term->fortran_versions));
    if (term->compiler_hash)
        add_word(&b, str_fmt(a, "^%s/%s", term->compiler, term->compiler_hash));
    return buf_text(&b);
}

const char *spec_text(struct arena *a, const struct spec *spec)
{
    strs terms = {0};
    EACH (term, spec->terms) {
        const char *text = term_text(a, term);
        PUSH(a, terms, *text ? text : "@:");
    }
    return strs_join(a, terms, " ");
}

spec_list spec_roots(struct arena *a, const struct spec *spec)
{
    spec_list list = {0};
    EACH (term, spec->terms) {
        if (!term->caret || !list.n)
            PUSH(a, list, {{0}});
        PUSH(a, list.at[list.n - 1].terms, *term);
    }
    return list;
}
