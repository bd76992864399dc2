/* Any text is parsed or refused, and a spec that is printed parses back to itself. */
#include "fuzz.h"

#include "spec/spec.h"

#include <stdio.h>
#include <stdlib.h>

static void try_text(struct arena *a, const char *text)
{
    struct diag d = {.arena = a};
    struct spec first, second;
    if (!spec_parse(a, text, &first, &d)) {
        if (d.kind != DIAG_INPUT || !d.message)
            abort();
        return;
    }
    const char *printed = spec_text(a, &first);
    const char *again = spec_parse(a, printed, &second, &d) ? spec_text(a, &second) : d.message;
    if (!str_eq(printed, again) || first.terms.n != second.terms.n) {
        fprintf(stderr, "`%s` is printed as `%s`, which gives `%s`\n", text, printed, again);
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena a = {0};
    const char *text = str_ndup(&a, (const char *)data, size);
    try_text(&a, text);
    try_text(&a, spec_join_words(&a, str_split(&a, text, "\n")));
    arena_free(&a);
    return 0;
}
