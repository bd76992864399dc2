/* What is on the host already: `externals`, the `paths` and `modules` that came before them, and
 * the `compilers` that Spack 1.0 made externals of. */
#include "import/importer.h"

#include "graph/target.h"
#include "util/fs.h"
#include "util/pattern.h"

#define NO_PREFIX "it has no prefix, and no module leads to one here; declare its folder"
#define NO_MODULES "builds load no modules; give the external an `env` if it needs one"

static const struct {
    const char *key;
    enum env_action action;
} ENV_KEYS[] = {{"set", ENV_SET}, {"prepend_path", ENV_PREPEND}, {"append_path", ENV_APPEND}};

static void add_change(struct importer *im, env_changes *out, const struct yaml *at,
                       struct env_change change)
{
    if (!change.name || !change.value)
        return;
    if (!pattern_find(im->arena, "^[A-Za-z_][A-Za-z0-9_]*$", change.name) ||
        strchr(change.name, '\n'))
        leave_value(im, at, "this is not the name of a variable");
    else if (strchr(change.value, '$'))
        leave_value(im, at, "a value cannot refer to a variable here");
    else
        PUSH(im->arena, *out, change);
}

static env_changes read_environment(struct importer *im, const struct yaml *map)
{
    env_changes env = {0};
    yaml_nodes unset = items_of(im, read_key(map, "unset"));
    leave_other_keys(im, map, "set unset prepend_path append_path");
    EACH (name, unset)
        add_change(
            im, &env, *name,
            (struct env_change){.action = ENV_UNSET, .name = text_of(im, *name), .value = ""});
    for (size_t i = 0; i < COUNT(ENV_KEYS); i++) {
        yaml_nodes values = values_of(im, read_key(map, ENV_KEYS[i].key));
        EACH (value, values)
            add_change(
                im, &env, *value,
                (struct env_change){.action = ENV_KEYS[i].action,
                                    .name = (*value)->key->text,
                                    .value = says_nothing(*value) ? "" : text_of(im, *value)});
    }
    return env;
}

static bool is_for_another_machine(struct importer *im, const char *target)
{
    const char *arch = target ? target_family(target) : NULL;
    return arch && !str_eq(arch, im->host->arch);
}

/* An external is a name, one version and variants. False if it is left out. */
static bool read_term(struct importer *im, const struct yaml *at, const char *text,
                      const char *name, struct term *out)
{
    struct arena *a = im->arena;
    struct spec spec, rest = {0};
    if (!read_spack_spec(im, at, text, &spec))
        return false;
    struct term written = spec.terms.n ? spec.terms.at[0] : (struct term){0};
    const struct setting *target = term_setting(&written, "target");
    version_set versions = written.versions;
    *out = (struct term){.name = str_or(written.name, name), .versions = versions};
    if (written.caret || !spec_is_name(str_or(out->name, "")) || str_eq(out->name, CONFIG_ALL) ||
        versions.n != 1 || !str_eq(versions.at->low.text, versions.at->high.text)) {
        leave_out(im, at, text, "an external has a name and one version");
        return false;
    }
    if (target && is_for_another_machine(im, target->text)) {
        leave_out(im, at, text, "this host is %s", im->host->arch);
        return false;
    }
    struct term more = {.hash = written.hash};
    term_take_compilers(&more, &written);
    EACH (setting, written.settings) {
        if (recipe_is_builtin_key(setting->key) || setting->propagate)
            PUSH(a, more.settings, *setting);
        else
            PUSH(a, out->settings, *setting);
    }
    if (!term_is_bare(&more))
        PUSH(a, rest.terms, more);
    for (size_t i = 1; i < spec.terms.n; i++)
        PUSH(a, rest.terms, spec.terms.at[i]);
    if (rest.terms.n)
        leave_out(im, at, spec_text(a, &rest), "the external %s has only a version and variants",
                  out->name);
    return true;
}

static void add_external(struct importer *im, const struct yaml *at,
                         struct imported_external external)
{
    struct arena *a = im->arena;
    struct imported_package *package = package_called(im, external.term.name);
    version_set versions = external.term.versions;
    external.term = fit_settings(im, at, package->name, &external.term).terms.at[0];
    external.term.versions = versions;
    EACH (other, package->externals)
        if (str_eq(other->prefix, external.prefix) && !external.env.n &&
            str_eq(term_text(a, &other->term), term_text(a, &external.term)))
            return;
    PUSH(a, package->externals, external);
}

static bool is_looked_for(const struct recipe *compiler, const char *program)
{
    for (size_t i = 0; i < LANG_COUNT; i++)
        EACH (name, compiler->detect.compilers[i])
            if (str_starts(program, *name))
                return true;
    return false;
}

/* We find a compiler's programs by their names in PREFIX/bin, so the prefix is where C's is. */
static const char *prefix_of_programs(struct importer *im, const struct recipe *compiler,
                                      const struct yaml *map, const char *prefix)
{
    struct arena *a = im->arena;
    yaml_nodes all = values_of(im, map);
    strs keys = STRS(a, "c", "cc", "cxx", "fortran", "fc");
    const char *bin = NULL;
    EACH (key, keys) {
        const struct yaml *program = read_key(map, *key);
        const char *path =
            program && *str_or(program->text, "") == '/' ? path_of(im, program) : NULL;
        if (!bin && path && str_eq(path_base(path_dir(a, path)), "bin"))
            bin = path_dir(a, path);
    }
    prefix = bin ? path_dir(a, bin) : prefix;
    EACH (program, all) {
        const char *text = prefix ? expanded_text_of(im, *program) : NULL;
        if (text && !str_eq(text, "None") &&
            !(str_eq(path_dir(a, path_absolute(a, "/", text)), bin) &&
              is_looked_for(compiler, path_base(text))))
            leave_value(im, *program,
                        str_fmt(a, "%s's programs are found by their usual names in %s",
                                compiler->name, path_join(a, prefix, "bin")));
    }
    return prefix;
}

static void leave_modules(struct importer *im, const struct yaml *map)
{
    if (!says_nothing(read_key(map, "modules")))
        leave_value(im, read_key(map, "modules"), NO_MODULES);
}

/* The `spec` of an entry of `externals` or `compilers`. False if the entry is left out. */
static bool read_entry_term(struct importer *im, const struct yaml *map, const char *name,
                            struct term *out)
{
    const struct yaml *spec = read_key(map, "spec");
    if (text_of(im, spec))
        return read_term(im, spec, spec->text, name, out);
    leave_value(im, map, "it has no `spec`");
    return false;
}

static void import_external(struct importer *im, const char *name, const struct yaml *map)
{
    const struct yaml *spec = read_key(map, "spec"), *extra = read_key(map, "extra_attributes");
    struct imported_external external = {0};
    if (!read_entry_term(im, map, name, &external.term))
        return;
    const struct recipe *compiler = host_compiler_recipe(im->host, external.term.name);
    external.prefix = path_of(im, read_key(map, "prefix"));
    if (compiler)
        external.prefix =
            prefix_of_programs(im, compiler, read_key(extra, "compilers"), external.prefix);
    if (!external.prefix)
        external.prefix = prefix_of_modules(im, read_key(map, "modules"), &external.term);
    if (!external.prefix) {
        leave_out(im, spec, spec->text, NO_PREFIX);
        return;
    }
    leave_modules(im, map);
    leave_other_keys(im, map, "spec prefix modules extra_attributes");
    leave_other_keys(im, extra, compiler ? "environment compilers" : "environment");
    external.env = read_environment(im, read_key(extra, "environment"));
    add_external(im, spec, external);
}

static void import_package(struct importer *im, const struct yaml *package)
{
    const char *name = our_name(im, package->key->text);
    yaml_nodes externals = items_of(im, read_key(package, "externals")),
               paths = values_of(im, read_key(package, "paths")),
               modules = values_of(im, read_key(package, "modules"));
    EACH (external, externals)
        import_external(im, name, *external);
    EACH (path, paths) {
        struct imported_external external = {.prefix = path_of(im, *path)};
        if (says_nothing(*path))
            leave_value(im, *path, NO_PREFIX);
        else if (external.prefix && read_term(im, *path, (*path)->key->text, name, &external.term))
            add_external(im, *path, external);
    }
    EACH (module, modules) {
        struct imported_external external = {0};
        if (!read_term(im, *module, (*module)->key->text, name, &external.term))
            continue;
        external.prefix = prefix_of_modules(im, *module, &external.term);
        leave_value(im, *module, external.prefix ? NO_MODULES : NO_PREFIX);
        if (external.prefix)
            add_external(im, *module, external);
    }
}

static void import_compiler(struct importer *im, const struct yaml *map)
{
    const struct yaml *spec = read_key(map, "spec"), *os = read_key(map, "operating_system");
    const char *target = text_of(im, read_key(map, "target"));
    struct imported_external external = {0};
    if (!read_entry_term(im, map, NULL, &external.term))
        return;
    const struct recipe *compiler = host_compiler_recipe(im->host, external.term.name);
    if (!compiler) {
        leave_out(im, spec, spec->text, "no compiler is called `%s`", external.term.name);
    } else if (is_for_another_machine(im, target)) {
        leave_out(im, spec, spec->text, "it is for %s, and this host is %s", target,
                  im->host->arch);
    } else if (!(external.prefix =
                     prefix_of_programs(im, compiler, read_key(map, "paths"), NULL))) {
        leave_out(im, spec, spec->text,
                  "its programs are in no `bin` folder; one that is on PATH is found there");
    } else {
        if (os && !str_eq(os->text, im->host->os))
            leave_value(im, os, "a compiler is declared for every system that reads the file");
        if (target && !str_eq(target, "any") && !str_eq(target, im->host->arch))
            leave_value(im, read_key(map, "target"), "a compiler is declared for every target");
        leave_modules(im, map);
        leave_other_keys(im, map, "spec paths modules environment target operating_system");
        external.env = read_environment(im, read_key(map, "environment"));
        add_external(im, spec, external);
    }
}

/* The compilers come first, since they say where the programs are, and the first of a version
 * counts. */
void import_externals(struct importer *im)
{
    yaml_nodes packages = values_of(im, read_key(im->sections, "packages")),
               compilers = items_of(im, read_key(im->sections, "compilers"));

    EACH (item, compilers) {
        leave_other_keys(im, *item, "compiler");
        if (read_key(*item, "compiler"))
            import_compiler(im, read_key(*item, "compiler"));
    }
    EACH (package, packages)
        import_package(im, *package);
}
