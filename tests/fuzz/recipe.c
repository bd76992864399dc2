/* Any bytes load as a recipe that can be walked, or are refused as bad input with a place. */
#include "fuzz.h"

#include "recipe/load.h"

#include <stdio.h>
#include <stdlib.h>

struct visit {
    const struct recipe *recipe;
    struct diag *diag;
};

static void visit_term(void *context, const struct term *term, struct loc loc)
{
    const struct visit *v = context;
    (void)loc;
    term_text(v->diag->arena, term);
    if (recipe_is_subject(v->recipe, term))
        recipe_check_settings(v->recipe, term, v->diag);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena a = {0};
    struct diag d = {.arena = &a};
    struct buf text = {.arena = &a};
    const struct yaml *document;
    const struct recipe *recipe;
    buf_add_n(&text, data, size);
    if (yaml_parse(&a, "recipes/a/recipe.yaml", buf_text(&text), size, &document, &d) &&
        recipe_from_yaml(&a, document, NULL, &recipe, &d)) {
        recipe_each_term(recipe, visit_term, &(struct visit){recipe, &d});
        recipe_files(&a, recipe, NULL);
    } else if (d.kind != DIAG_INPUT || !d.message || !d.loc.file) {
        fprintf(stderr, "an error with no place: %s\n", diag_line(&d));
        abort();
    }
    arena_free(&a);
    return 0;
}
