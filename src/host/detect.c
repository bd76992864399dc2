#include "host/detect.h"

#include "graph/prefix.h"
#include "util/fs.h"
#include "util/pattern.h"

#include <stdlib.h>

struct search {
    struct memo *memo;
    struct arena *arena;
    const struct detect *detect;
    strs seen; /* real paths, since /bin and /usr/bin are often one folder */
    founds found;
};

const char *detect_sibling(struct arena *a, const struct found *found, strs names)
{
    const char *dir =
        found->program ? path_dir(a, found->program) : path_join(a, found->prefix, "bin");
    EACH (name, names) {
        const char *path = str_fmt(a, "%s/%s%s", dir, *name, str_or(found->suffix, ""));
        if (fs_is_program(path))
            return path;
    }
    return NULL;
}

static const char *run_probe(struct search *s, const struct found *found, const struct probe *probe)
{
    struct arena *a = s->arena;
    if (probe->argv.n) {
        strs argv = {0};
        strs_extend(a, &argv, probe->argv);
        bool own = found->program && strs_has(s->detect->programs, argv.at[0]);
        argv.at[0] = own ? found->program : detect_sibling(a, found, STRS(a, argv.at[0]));
        return argv.at[0] ? memo_run(s->memo, argv, probe->match, "") : NULL;
    }
    strs files = prefix_glob(a, found->prefix, str_or(probe->file, probe->name));
    EACH (file, files) {
        const char *text =
            probe->file ? fs_read_or_null(a, *file) : path_base(str_or(path_real(a, *file), ""));
        const char *match = text ? pattern_find(a, probe->match, text) : NULL;
        if (match)
            return match;
    }
    return NULL;
}

/* A switch whose evidence is missing is the other way. */
static void note_variants(struct search *s, struct found *found, const struct probe *probe)
{
    bool seen = run_probe(s, found, probe);
    EACH (term, probe->spec.terms)
        EACH (each, term->settings) {
            struct setting setting = *each;
            if (!seen && setting.text)
                continue;
            if (!seen)
                setting.truth = setting.truth == TRUTH_ON ? TRUTH_OFF : TRUTH_ON;
            PUSH(s->arena, found->variants.settings, setting);
        }
}

static void examine(struct search *s, struct found found)
{
    struct arena *a = s->arena;
    const char *real = path_real(a, str_or(found.program, found.prefix));
    /* One of our own installs, on PATH through its module, is no copy of the host's. */
    if (!real || strs_has(s->seen, real) || fs_exists(path_join(a, found.prefix, PREFIX_META)))
        return;
    EACH (file, s->detect->files)
        if (!prefix_glob(a, found.prefix, *file).n)
            return;
    const char *version = run_probe(s, &found, &s->detect->version);
    if (!version || !version_is_valid(version))
        return;
    PUSH(a, s->seen, real);
    found.version = version_make(a, version);
    EACH (probe, s->detect->variants)
        note_variants(s, &found, probe);
    PUSH(a, s->found, found);
}

static void examine_program(struct search *s, const char *dir, const char *name, const char *base)
{
    struct arena *a = s->arena;
    if (!fs_is_program(path_join(a, dir, name)))
        return;
    if (str_eq(dir, "/bin") || str_eq(dir, "/sbin"))
        dir = str_or(path_real(a, dir), dir);
    examine(s, (struct found){.prefix = path_dir(a, dir),
                              .program = path_join(a, dir, name),
                              .suffix = name + strlen(base)});
}

static void examine_dirs(struct search *s, strs dirs)
{
    EACH (dir, dirs)
        EACH (name, s->detect->programs)
            examine_program(s, *dir, *name, *name);
    /* Compilers are installed side by side, as gcc-11 and gcc-12. */
    if (!s->detect->compilers[LANG_C].n)
        return;
    EACH (dir, dirs)
        EACH (base, s->detect->programs) {
            strs names = memo_list(s->memo, *dir, str_fmt(s->arena, "%s-[0-9]*", *base));
            for (size_t i = names.n; i-- > 0;)
                examine_program(s, *dir, names.at[i], *base);
        }
}

/* `$NAME` is a variable of the environment; other entries may be globs. */
static strs list_prefixes(struct arena *a, const struct detect *detect)
{
    strs prefixes = {0};
    EACH (entry, detect->prefixes) {
        const char *value = **entry == '$' ? getenv(*entry + 1) : NULL;
        if (value && *value == '/')
            PUSH(a, prefixes, path_absolute(a, NULL, value));
        else if (**entry == '/')
            strs_extend(a, &prefixes, prefix_glob(a, "/", *entry));
    }
    return prefixes;
}

founds detect_all(struct memo *m, const struct recipe *recipe, strs path)
{
    struct arena *a = m->arena;
    struct search s = {.memo = m, .arena = a, .detect = &recipe->detect};
    strs prefixes = list_prefixes(a, s.detect), dirs = {0};
    strs_extend(a, &dirs, path);
    EACH (prefix, prefixes) {
        strs_add_once(a, &dirs, path_join(a, *prefix, "bin"));
        if (!s.detect->programs.n)
            examine(&s, (struct found){.prefix = *prefix});
    }
    examine_dirs(&s, dirs);
    return s.found;
}

struct found detect_at(struct memo *m, const struct recipe *recipe, const char *prefix,
                       version_set versions)
{
    struct arena *a = m->arena;
    struct search s = {.memo = m, .arena = a, .detect = &recipe->detect};
    examine_dirs(&s, STRS(a, path_join(a, prefix, "bin")));
    EACH (found, s.found)
        if (versions_contain(versions, found->version))
            return *found;
    return (struct found){.prefix = prefix};
}
