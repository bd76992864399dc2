/* Steers a build to the compilers, flags and target of its record, and watches for calls that go
 * another way.
 *
 * Wrappers under the usual names of compilers come first on PATH. Each runs the recorded compiler
 * with the recorded flags. A gcc that is not run by one finds our `as` on COMPILER_PATH, and a
 * clang writes a log. A call that may make the record untrue is noted, and its object gets a mark
 * in `.comment`, so that only code which reaches the install counts: see audit/provenance.h. */
#ifndef HPCPKG_BUILD_WRAPPERS_H
#define HPCPKG_BUILD_WRAPPERS_H

#include "build/calls.h"
#include "build/plan.h"

/* A mark is this word, the source's name, and the build's own flags for the CPU. */
#define MARK_WORD "hpcpkg:"
/* In a source's place, before the flags that a link lacked. */
#define MARK_OF_LINK "link:"

struct stand_in {
    const char *path, *real;
};

struct wrappers {
    const char *dir, *bin;
    VEC(struct stand_in) all;
    /* Those that also take the compilers' place in $CC and the like. There are none if there is
     * nothing to add and our `as` sees each call. */
    VEC(struct stand_in) named;
};

/* Writes them into the plan's stage. */
bool wrappers_make(struct arena *a, const struct plan *plan, struct wrappers *out, struct diag *d);
/* One of the plan's environments, changed so that they are used. */
strs wrappers_in_env(struct arena *a, const struct wrappers *w, strs env);
/* The command, with each compiler that it names as PATH or NAME=PATH replaced as $CC is. */
strs wrappers_in_command(struct arena *a, const struct wrappers *w, strs argv);
/* Likewise wherever a compiler's path is a word of the text. NULL gives NULL. */
const char *wrappers_in_text(struct arena *a, const struct wrappers *w, const char *text);
/* What was noted during the build, and during the attempts that it took up. */
compiler_calls wrappers_noted_calls(struct arena *a, const struct wrappers *w);

#endif
