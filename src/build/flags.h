/* The compiler flags that a node's record speaks of: those of its spec, and its target's. */
#ifndef HPCPKG_BUILD_FLAGS_H
#define HPCPKG_BUILD_FLAGS_H

#include "build/plan.h"

/* The spec's words of one kind, such as "ldflags". */
strs flags_of_kind(struct arena *a, const struct node *node, const char *key);
/* Its cflags, cxxflags or fflags. */
strs flags_of_language(struct arena *a, const struct node *node, enum language language);
/* What selects the target for the language's compiler. */
strs flags_of_target(const struct plan *plan, enum language language);
/* All that has to reach each compilation: the target's, the cppflags and the language's. */
strs flags_recorded(struct arena *a, const struct plan *plan, enum language language);
bool flags_optimise(struct arena *a, const struct node *node, enum language language);
/* The last word that names a CPU, as -march=znver3 does, or NULL. */
const char *flags_cpu(strs words);
/* What a word decides, so that of two with the same subject the later counts: "-O" for -O2, and
 * "-DX" for -UX. NULL if no later word can undo it. */
const char *flag_subject(struct arena *a, const char *word);
/* The words, with "-D" "X" and "-U" "X" each made one. */
strs flags_joined(struct arena *a, strs words);

#endif
