#include "audit/audit.h"

#include "audit/checks.h"
#include "audit/host_libraries.h"
#include "audit/passes.h"
#include "graph/prefix.h"
#include "util/fs.h"
#include "util/pattern.h"
#include "util/proc.h"

#include <stdio.h>

const char *audit_path(const struct audit *au, const struct tree_entry *entry)
{
    return path_join(au->arena, au->prefix, entry->path);
}

bool audit_refuse(const struct audit *au, const char *what, strs faults)
{
    enum { MOST_SHOWN = 10 };
    diag_fail(au->diag, "%s (%zu fault%s)", what, faults.n, plural(faults.n));
    for (size_t i = 0; i < faults.n && i < MOST_SHOWN; i++)
        diag_note(au->diag, "%s", faults.at[i]);
    return false;
}

static bool prove_not_empty(struct audit *au)
{
    EACH (entry, au->entries)
        if (!S_ISDIR(entry->mode) && !path_within(entry->path, PREFIX_META))
            return true;
    diag_fail(au->diag, "the build put no file in its prefix");
    return diag_hint(au->diag, "it may be that %s", PREFIX_HINT);
}

/* A file with a folder's name is what `cp` and `install` make when the folder is not there. */
static bool prove_folders(struct audit *au)
{
    struct arena *a = au->arena;
    struct buf files = {.arena = a};
    EACH (entry, au->entries)
        if (S_ISREG(entry->mode) && !strchr(entry->path, '\n'))
            buf_fmt(&files, "%s\n", entry->path);
    strs faults = pattern_lines(a, "^(" PREFIX_USUAL_FOLDER ")$", buf_text(&files));
    if (!faults.n)
        return true;
    audit_refuse(au, "the install has a file where a folder belongs", faults);
    return diag_hint(au->diag,
                     "if the build takes that folder for granted, write "
                     "`before_install: [{mkdir: \"${prefix}/%s\"}]`",
                     faults.at[0]);
}

static bool prove_no_lfs_pointers(struct audit *au)
{
    enum { LARGEST_POINTER = 1024 };
    strs faults = {0};
    bool is_from_git = false;
    EACH (source, au->node->sources)
        is_from_git |= source->git != NULL;
    EACH (entry, au->entries)
        if (is_from_git && S_ISREG(entry->mode) && entry->size < LARGEST_POINTER &&
            str_starts(str_or(fs_read_or_null(au->arena, audit_path(au, entry)), ""),
                       "version https://git-lfs.github.com/spec/"))
            PUSH(au->arena, faults, entry->path);
    if (!faults.n)
        return true;
    audit_refuse(au, "the install has pointers of Git LFS in place of their files", faults);
    return diag_hint(au->diag, "fetch each under `resources`, or remove it in `after_install`");
}

static bool note_host_libraries(struct audit *au)
{
    return host_libraries_note(au->arena, au->plan, au->host_libraries, au->diag);
}

/* The passes, in order. One that `needs_a_build` is left out after a restore or a relink: what an
 * earlier release built may break its rule, and has to be restored all the same. */
static const struct pass {
    bool (*run)(struct audit *au);
    bool needs_a_build;
} PASSES[] = {
    /* These change files. */
    {mend_wrapper_paths, .needs_a_build = true},
    {mend_archives, .needs_a_build = true},
    {mend_shebangs, .needs_a_build = false},
    {mend_lasting_wrappers, .needs_a_build = false},
    {mend_lookups, .needs_a_build = true},
    /* These only read them. */
    {prove_not_empty, .needs_a_build = false},
    {prove_folders, .needs_a_build = true},
    {prove_libraries, .needs_a_build = false},
    {prove_provenance, .needs_a_build = true},
    {prove_references, .needs_a_build = true},
    {prove_no_lfs_pointers, .needs_a_build = true},
    {note_host_libraries, .needs_a_build = false},
};

/* Tests, examples and the probes of configure and CMake make nothing that is installed. */
#define NO_HELPER "/(tests?|examples?|CMakeFiles)/|(^|/)conftest"

static void log_helpers(const struct audit *au, int log_fd)
{
    struct arena *a = au->arena;
    strs programs = wrappers_linked_programs(a, au->wrappers);
    struct map names = {0};
    EACH (entry, au->entries)
        map_add(a, &names, path_base(entry->path));
    EACH (path, programs) {
        const char *in_stage = str_or(strstr(*path, path_base(au->plan->stage)), path_base(*path));
        if (!pattern_find(a, NO_HELPER, in_stage) && map_add(a, &names, path_base(*path)))
            dprintf(log_fd, LOG_HELPER "%s\n", path_base(*path));
    }
}

static bool run_checks(struct run *r)
{
    if (r->plan->checks.n)
        run_enter(r, "check");
    double before = proc_children_cpu();
    bool ok = checks_run(r->arena, r->plan, r->log_fd, r->diag);
    dprintf(r->log_fd, "==> the checks took %.3f s of CPU\n", proc_children_cpu() - before);
    return ok;
}

bool audit_run(struct run *r)
{
    struct audit au = {.arena = r->arena,
                       .node = r->plan->node,
                       .root = r->e->root,
                       .prefix = r->plan->node->install.prefix,
                       .diag = r->diag,
                       .plan = r->plan,
                       .wrappers = r->plan->actions.n ? &r->wrappers : NULL};
    run_enter(r, "audit");
    if (!tree_list(au.arena, au.prefix, &au.entries, au.diag))
        return false;
    for (size_t i = 0; i < COUNT(PASSES); i++)
        if ((au.wrappers || !PASSES[i].needs_a_build) && !PASSES[i].run(&au))
            return false;
    if (au.wrappers)
        log_helpers(&au, r->log_fd);
    dprintf(r->log_fd, "==> audit: the libraries of %zu ELF file%s are as planned\n", au.elf_files,
            plural(au.elf_files));
    strs traces = private_traces(au.arena, r->plan->private_values, au.prefix);
    EACH (trace, traces)
        dprintf(r->log_fd, PRIVATE_TRACE "%s\n", *trace);
    return run_checks(r);
}

bool audit_install(const struct node *node, const char *root, struct diag *d)
{
    struct arena scratch = {0};
    struct audit au = {
        .arena = &scratch, .node = node, .root = root, .prefix = node->install.prefix, .diag = d};
    const char *dead = prefix_dead_program(d->arena, au.prefix);
    bool ok = dead ? audit_refuse(&au, "a program cannot start", STRS(d->arena, dead))
                   : tree_list(&scratch, au.prefix, &au.entries, d) && prove_libraries(&au);
    arena_free(&scratch);
    return ok;
}

bool audit_mend_shebangs(struct arena *a, const char *dir, struct diag *d)
{
    struct audit au = {.arena = a, .prefix = dir, .diag = d};
    return tree_list(a, dir, &au.entries, d) && mend_shebangs(&au);
}
