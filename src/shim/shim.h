/* The shim is a small program of its own, which hpcpkg holds and writes into each stage under the
 * names of the compilers, of `as` and of `ld`. It runs at every call of those, so it loads no
 * library but libc. Its orders are in a file beside it: a build may have emptied its environment.
 *
 * It gives a call the recorded compiler, flags and target, and the dependencies' folders. A call
 * that may make the record untrue all the same is noted, and its output gets an ident (a line in
 * `.comment`), so that only code which reaches the install counts: see audit/provenance.c. */
#ifndef HPCPKG_SHIM_SHIM_H
#define HPCPKG_SHIM_SHIM_H

#include "shim/line.h"

/* The shims' folder in a stage, and what is in it. `as` is at its top. */
#define SHIM_DIR "compilers"
#define SHIM_LINKERS "link"
#define SHIM_ORDERS "orders"
#define SHIM_IDENT_HEADER "mark.h"
#define SHIM_IDENTS "marks"    /* lines of an ident, a driver and its options, with tabs between */
#define SHIM_SOURCES "sources" /* the name of each that was compiled; "-" for one without */
#define SHIM_PROGRAMS                                                                              \
    "programs" /* the path of each that was linked and may run a dependency's code */
/* A line for each compilation that the compile cache could hold. */
#define SHIM_CACHE_USES "cached"
#define CACHE_HIT "hit"

/* These are set in the phases that use the compile cache. The second tells compilers apart. */
#define CACHE_FOLDER_VARIABLE "HPCPKG_CACHE_OF_OBJECTS"
#define CACHE_COMPILERS_VARIABLE "HPCPKG_CACHE_FOR_COMPILERS"

/* An ident is this word, the source's name, and the build's own flags for the CPU. */
#define IDENT_WORD "hpcpkg:"
/* In a source's place, before the flags that a link lacked. */
#define IDENT_OF_LINK "link:"
/* In the flags' place, before the path of the host's copy of a dependency's file. */
#define IDENT_OF_HOST "host:"
/* In a source's place, before the flags of another language that a call has compiled too. */
#define IDENT_OF_MIX "mix:"
/* In a source's place, before the host's static libraries that a link named. This is no fault. */
#define IDENT_OF_ARCHIVES "archives:"

/* Each is a list of words. The first five are followed by one for each further language. */
enum order {
    ORDER_COMPILER,
    ORDER_NAMES = ORDER_COMPILER + LANG_COUNT, /* under which the shim stands for that compiler */
    ORDER_TARGET_FLAGS = ORDER_NAMES + LANG_COUNT,
    ORDER_FLAGS = ORDER_TARGET_FLAGS + LANG_COUNT,
    ORDER_LAST_FLAGS = ORDER_FLAGS + LANG_COUNT, /* those that a build could undo */
    ORDER_CPPFLAGS = ORDER_LAST_FLAGS + LANG_COUNT,
    ORDER_LDFLAGS,
    ORDER_LDLIBS,
    ORDER_BIN,           /* where the compilers' shims are, on PATH */
    ORDER_COMPILER_DIR,  /* on the compiler's PATH, and not on the build's */
    ORDER_COMPILE_CACHE, /* its program */
    /* If $CC is a gcc's own path: the assembler that it runs, and the CPU that it names unasked. */
    ORDER_ASSEMBLER,
    ORDER_DEFAULT_CPU,
    ORDER_STAGE,
    ORDER_OWN_DIRS,        /* the stage and the prefix */
    ORDER_BUILT_PREFIXES,  /* of the dependencies that are not the host's */
    ORDER_LINKED_PREFIXES, /* those of them that are linked */
    ORDER_LIBRARIES,       /* of those, as "libz" */
    ORDER_INCLUDE_DIRS,
    ORDER_MODULE_DIRS, /* those with Fortran's modules */
    ORDER_LIBRARY_DIRS,
    ORDER_RPATHS,
    ORDER_RPATH_KIND, /* the linker's option for it */
    ORDER_ROOM,       /* a folder of the RPATH, if the audit will bind what is linked */
    ORDER_COUNT
};

struct shim {
    struct arena *arena;
    const char *dir;
    strs orders[ORDER_COUNT];
};

/* orders.c */
struct buf shim_orders_text(const struct shim *s);
/* From the file in `dir`. */
bool shim_read_orders(struct shim *s);
/* The only word of an order, or NULL. */
const char *shim_order(const struct shim *s, enum order order);
/* Whether the path lies in one of an order's folders. */
bool shim_is_within(const struct shim *s, enum order order, const char *path);
/* Neither the build's own, nor of a dependency that we built. */
bool shim_is_hosts(const struct shim *s, const char *path);
/* "libz" for /usr/lib/libz.so.1 or libz.a. NULL if it is no library's name. */
const char *library_stem(struct arena *a, const char *path);
/* Whether it comes with the C library, GCC or LLVM. */
bool library_is_of_toolchain(struct arena *a, const char *path);

/* headers.c */
/* Puts the dependencies' folders after the project's and before the host's, by changing the line
 * and this process's environment. */
void headers_steer(const struct shim *s, struct line *line);
/* A header in the host's folder `dir` of which a dependency has its own copy, or NULL. */
const char *headers_hidden_by(const struct shim *s, const char *dir);
/* Whether the compiler looks there by itself, and so ignores an -I for it. */
bool headers_are_standard(const char *dir);
/* The host's copy of a dependency's header or module that the call reads for `source`, or NULL. */
const char *headers_host_copy(const struct shim *s, const char *driver, const struct line *line,
                              const char *source);

/* cacheable.c */
/* Whether the preprocessed source shows all that this option does to an object. */
bool cacheable_shows_in_text(const char *word);
/* Whether it names what can be read only once, or is another thing in each process. */
bool cacheable_is_stream(const char *path);
/* For a line of the preprocessed source: by gcc or not, and from a header of the host's or not. */
bool cacheable_pragma(struct arena *a, const char *line, bool is_gccs, bool is_hosts);
bool cacheable_line(struct arena *a, const struct line *line);
bool cacheable_text(struct arena *a, const char *preprocessed);

/* cache.c */
/* Makes the object through the compile cache. If it cannot, or the compiler fails, it has said
 * nothing, and the call is still to be made. */
bool cache_compile(const struct shim *s, const char *real, strs words, enum language driver);

/* run.c */
void shim_note(const struct shim *s, const char *log, const char *line);
/* `details` are cut down to what an assembler's string and a note can hold. */
const char *shim_ident(struct arena *a, const char *source, strs details);
/* The folders in a variable such as PATH, less the shims' own. */
strs shim_foreign_dirs(const struct shim *s, const char *variable);
void shim_set_dirs(struct arena *a, const char *variable, strs dirs);
/* The gcc that runs this process, as a path; NULL if there is none. */
const char *shim_driver(struct arena *a);
/* What a program prints, or NULL if it fails. */
const char *shim_ask(struct arena *a, const char *program, strs words);
/* `given` are the words that the shim got, and `words` have their response files expanded. */
_Noreturn void shim_exec(const struct shim *s, const char *program, strs words, strs given);

/* compile.c, assemble.c, link.c: each becomes the real program. */
_Noreturn void shim_compile(const struct shim *s, const char *name, enum language driver,
                            strs given);
_Noreturn void shim_assemble(const struct shim *s, strs given);
/* `by_driver` unless the build has found it on PATH. */
_Noreturn void shim_link(const struct shim *s, const char *name, bool by_driver, strs given);
/* For a compiler's line that links: the options for the dependencies that it lacks. */
strs link_options(const struct shim *s, strs words);

#endif
