/* The shim as the `as` of a gcc that was run by its own path. The code is compiled by now, so all
 * that is left is to judge it. */
#include "shim/shim.h"

#include "elf/elf.h"
#include "util/fs.h"

#include <stdlib.h>
#include <unistd.h>

static bool is_recorded(const struct shim *s, const char *driver)
{
    for (unsigned language = 0; shim_order(s, ORDER_ASSEMBLER) && language < LANG_COUNT; language++)
        if (fs_same_file(driver, shim_order(s, ORDER_COMPILER + language)))
            return true;
    return false;
}

/* What the driver would have run in our place. */
static const char *real_assembler(const struct shim *s, const char *driver)
{
    struct arena *a = s->arena;
    if (!driver || is_recorded(s, driver))
        return str_or(shim_order(s, ORDER_ASSEMBLER), "as");
    unsetenv("COMPILER_PATH");
    return str_trim(a, str_or(shim_ask(a, driver, STRS(a, "-print-prog-name=as")), "as"));
}

/* The driver's variables leave the sources out, so this is read from the driver itself. */
static struct line drivers_line(struct arena *a, const char *driver)
{
    struct buf text = {.arena = a};
    strs words = {0};
    fs_read(str_fmt(a, "/proc/%d/cmdline", (int)getppid()), SIZE_MAX / 2, &text,
            &(struct diag){.arena = a});
    const char *bytes = buf_text(&text);
    for (const char *at = bytes + strlen(bytes) + 1; at < bytes + text.n; at += strlen(at) + 1)
        PUSH(a, words, at);
    return line_parse(a, words_expanded(a, words), driver_language(driver));
}

static const char *find(struct elf_span text, const char *wanted)
{
    return text.size ? memmem(text.bytes, text.size, wanted, strlen(wanted)) : NULL;
}

/* gcc's assembly starts with the name of its source. NULL if it was written by hand. */
static const char *source_name(struct arena *a, struct elf_span assembly)
{
    static const char directive[] = "\t.file\t\"";
    const char *at = find(assembly, directive);
    if (!at || (at != assembly.bytes && !find(assembly, "\n\t.ident\t\"GCC")))
        return NULL;
    at += strlen(directive);
    const char *end = memchr(at, '"', assembly.size - (size_t)(at - assembly.bytes));
    return end ? str_ndup(a, at, (size_t)(end - at)) : NULL;
}

static const char *host_header(const struct shim *s, const char *driver, const char *name)
{
    struct line line = s->orders[ORDER_INCLUDE_DIRS].n || s->orders[ORDER_MODULE_DIRS].n
                           ? drivers_line(s->arena, driver)
                           : (struct line){0};
    EACH (source, line.sources)
        if (str_eq(path_base(*source), name))
            return headers_host_copy(s, driver, &line, *source);
    return NULL;
}

/* The ident is one more input, and the assembler reads the standard input only if it has none. */
static strs with_ident(struct arena *a, strs given, const char *ident, bool is_piped)
{
    const char *text = str_fmt(a, ".ident \"%s\"\n", ident);
    strs words = {0};
    int ends[2];
    if (pipe(ends) != 0 || !fs_write_all(ends[1], text, strlen(text)) || close(ends[1]) != 0)
        _exit(1);
    strs_extend(a, &words, given);
    if (is_piped)
        PUSH(a, words, "-");
    PUSH(a, words, str_fmt(a, "/dev/fd/%d", ends[0]));
    return words;
}

void shim_assemble(const struct shim *s, strs given)
{
    struct arena *a = s->arena;
    const char *driver = shim_driver(a), *real = real_assembler(s, driver), *name;
    if (!driver || given.n < 2)
        shim_exec(s, real, given, (strs){0});
    /* Under -pipe, the last words are -o FILE. */
    bool is_piped = str_eq(given.at[given.n - 2], "-o"), has_main = false;
    if (is_piped || str_eq(given.at[given.n - 1], "-")) {
        struct line line = drivers_line(a, driver);
        name = line.sources.n == 1 ? path_base(line.sources.at[0]) : "-";
    } else {
        struct elf_span assembly = elf_map(given.at[given.n - 1]);
        name = source_name(a, assembly);
        has_main = find(assembly, "\nmain:");
    }
    if (!name)
        shim_exec(s, real, given, (strs){0});
    shim_note(s, SHIM_SOURCES, name);

    const char *options = str_or(getenv("COLLECT_GCC_OPTIONS"), ""),
               *copy = host_header(s, driver, name);
    struct line told = line_parse(a, str_split(a, options, " '"), LANG_C);
    strs details = STRS(a, str_eq(told.cpu, shim_order(s, ORDER_DEFAULT_CPU)) ? NULL : told.cpu);
    if (has_main)
        strs_extend(a, &details, told.extensions);
    if (copy)
        details = STRS(a, str_fmt(a, IDENT_OF_HOST "%s", copy));
    if (!details.n && is_recorded(s, driver))
        shim_exec(s, real, given, (strs){0});
    const char *ident = shim_ident(a, name, details);
    shim_note(s, SHIM_IDENTS, str_fmt(a, "%s\t%s\t%s", ident, driver, options));
    shim_exec(s, real, with_ident(a, given, ident, is_piped), (strs){0});
}
