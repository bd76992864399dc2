#include "spec/matrix.h"

bool matrix_join(struct arena *a, spec_list pieces, struct spec *out, struct diag *d)
{
    strs named = {0}, rest = {0}, below = {0};
    *out = (struct spec){0};
    EACH (piece, pieces)
        EACH (term, piece->terms) {
            strs *list = term->caret ? &below : term->name ? &named : &rest;
            PUSH(a, *list, term_text(a, term));
        }
    if (named.n > 1)
        return diag_input(d, "this matrix joins the packages %s; a dependency takes a `^`",
                          strs_phrase(a, named, "and", 3));
    strs_extend(a, &named, rest);
    strs_extend(a, &named, below);
    return spec_parse(a, strs_join(a, named, " "), out, d);
}

static bool versions_within(struct arena *a, version_set inner, version_set outer)
{
    version_set both;
    return !outer.n || (inner.n && versions_intersect(a, inner, outer, &both) &&
                        str_eq(versions_text(a, both), versions_text(a, inner)));
}

/* Whether `term` says all that `wanted` does. */
static bool term_says(struct arena *a, const struct term *term, const struct term *wanted)
{
    EACH (setting, wanted->settings) {
        const struct setting *own = term_setting(term, setting->key);
        if (!own || own->truth != setting->truth)
            return false;
        EACH (value, setting->values)
            if (!own->truth && !strs_has(own->values, *value))
                return false;
    }
    return term->caret == wanted->caret && (!wanted->name || str_eq(term->name, wanted->name)) &&
           (!wanted->hash || str_eq(term->hash, wanted->hash)) &&
           (!wanted->compiler || str_eq(term->compiler, wanted->compiler)) &&
           (!wanted->fortran || str_eq(term->fortran, wanted->fortran)) &&
           versions_within(a, term->fortran_versions, wanted->fortran_versions) &&
           versions_within(a, term->versions, wanted->versions) &&
           versions_within(a, term->compiler_versions, wanted->compiler_versions);
}

bool matrix_excludes(struct arena *a, const struct spec *spec, const struct spec *exclusion)
{
    EACH (want, exclusion->terms) {
        bool said = false;
        EACH (term, spec->terms)
            said |= term_says(a, term, want);
        if (!said)
            return false;
    }
    return exclusion->terms.n;
}
