/* Puts the shim (shim/shim.h) into a stage, gives it its orders, and leads a build to it.
 *
 * It comes first on PATH under the usual names of compilers: those are the wrappers. A gcc or a
 * clang that is run by its own path finds it on COMPILER_PATH as `ld`. gcc finds it as `as` too,
 * and clang writes a log. */
#ifndef HPCPKG_BUILD_WRAPPERS_H
#define HPCPKG_BUILD_WRAPPERS_H

#include "build/compiler_calls.h"
#include "build/plan.h"
#include "shim/shim.h"

/* A program or folder in the stage, and the one that it stands for. */
struct wrapper_path {
    const char *path, *real;
};

struct wrappers {
    struct shim shim;
    VEC(struct wrapper_path) all, folders; /* the folders are those on PATH */
    /* Those that also take the compilers' place in $CC and the like. There are none if the compiler
     * needs nothing that only a wrapper can bring, and our `as` sees each call. */
    VEC(struct wrapper_path) named;
};

/* Writes them into the plan's stage. */
bool wrappers_make(struct arena *a, const struct plan *plan, struct wrappers *out, struct diag *d);
/* One of the plan's environments, changed so that they are used. */
strs wrappers_in_env(struct arena *a, const struct wrappers *w, strs env);
/* The command, with each compiler that it names as PATH or NAME=PATH replaced as $CC is. */
strs wrappers_in_command(struct arena *a, const struct wrappers *w, strs argv);
/* Likewise wherever a compiler's path is a word of the text. NULL gives NULL. */
const char *wrappers_in_text(struct arena *a, const struct wrappers *w, const char *text);
/* These three tell of the build, and of the attempts that it took up. The calls in doubt: */
compiler_calls wrappers_noted_calls(struct arena *a, const struct wrappers *w);
/* The names of all sources that were seen to be compiled, as a set. */
struct map wrappers_seen_sources(struct arena *a, const struct wrappers *w);
/* The paths of the programs that were linked with a dependency's library, or may have been. */
strs wrappers_linked_programs(struct arena *a, const struct wrappers *w);

#endif
