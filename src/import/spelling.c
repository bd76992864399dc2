/* Spack's names and syntax in ours. Our parser reads the syntax of Spack 0.23, so that of 1.x is
 * first rewritten: there `%` leads to any direct dependency, and a compiler is one for each
 * language. */
#include "import/importer.h"

#include "util/pattern.h"

#define NAME "[A-Za-z0-9_][A-Za-z0-9_.-]*"
#define LANGUAGE "(c|cxx|fortran)"

const char *our_name(struct importer *im, const char *name)
{
    struct arena *a = im->arena;
    struct repos *repos = im->host->repos;
    if (!spec_is_name(name) || repos_holder(repos, name))
        return name;
    strs names = {0};
    if (!im->other_names_read) {
        names = repos_names(a, repos);
        strs_extend(a, &names, host_compiler_names(im->host));
        im->other_names_read = true;
    }
    EACH (own, names) {
        const struct recipe *recipe = recipe_of(im, *own);
        if (recipe)
            EACH (other, recipe->other_names)
                map_put(a, &im->other_names, *other, *own);
    }
    return str_or(map_get(&im->other_names, name), name);
}

/* Cuts before each `^` and `%` that is outside quotes and brackets. `key:=` becomes `key=`. */
static strs segments_of(struct arena *a, const char *text)
{
    strs segments = {0};
    struct buf segment = {.arena = a};
    char closer = 0;
    for (const char *c = text; *c; c++) {
        if (!closer && strchr("^%", *c) && (c == text || c[-1] != '%')) {
            PUSH(a, segments, buf_text(&segment));
            segment = (struct buf){.arena = a};
        }
        if (closer || !str_starts(c, ":="))
            buf_char(&segment, *c);
        if (closer ? *c == closer : strchr("'\"[", *c) != NULL)
            closer = (char)(closer ? 0 : *c == '[' ? ']' : *c);
    }
    PUSH(a, segments, buf_text(&segment));
    return segments;
}

/* What follows a `^` or a `%`. */
struct link {
    strs virtuals;
    const char *when;
    const char *name, *versions, *rest;
};

/* Takes what `pattern` matches from the start of *text. */
static const char *take(struct arena *a, const char **text, const char *pattern)
{
    const char *found = pattern_find(a, str_fmt(a, "^(%s).*", pattern), *text);
    *text += strlen(str_or(found, ""));
    *text += strspn(*text, " ");
    return str_or(found, "");
}

static struct link read_link(struct arena *a, const char *text)
{
    struct link link = {0};
    text += strspn(text, "^% ");
    const char *edge = take(a, &text, "\\[[^]]*]");
    const char *virtuals = take(a, &text, "[A-Za-z0-9_,-]+=");
    link.virtuals = str_split(
        a, str_or(pattern_find(a, "virtuals=['\"]?([A-Za-z0-9_,-]+)", edge), virtuals), ",=");
    link.when = pattern_find(a, "when=['\"]?([^]'\"]+)", edge);
    link.name = take(a, &text, NAME);
    link.versions = take(a, &text, "@ *[A-Za-z0-9_.:,=-]*");
    link.rest = text;
    return link;
}

/* One package of a spec, as it is rewritten. */
struct rewriter {
    struct importer *im;
    const struct yaml *at;
    struct buf text;
    const char *c, *fortran; /* with their versions */
    strs unknown;            /* what came after a `%`, and may be a compiler that we lack */
    strs direct;             /* dependencies that came after a `%`, and go after a `^` */
};

static bool is_about_a_language(struct arena *a, const char *when)
{
    return !when || pattern_find(a, "^ *%" LANGUAGE "( .*)?$", when);
}

static void set_compiler(struct rewriter *w, const char **slot, const char *compiler)
{
    if (*slot && !str_eq(*slot, compiler))
        leave_out(w->im, w->at, str_fmt(w->im->arena, "%%%s", compiler),
                  "the package has the compiler %s already", *slot);
    else
        *slot = compiler;
}

static void add_percent(struct rewriter *w, const char *segment, bool in_toolchain);

static void add_toolchain(struct rewriter *w, const struct yaml *toolchain)
{
    struct importer *im = w->im;
    yaml_nodes items = items_of(im, toolchain);
    EACH (item, items) {
        const char *text = text_of(im, (*item)->kind == YAML_MAP ? read_key(*item, "spec") : *item);
        const char *when = text_of(im, read_key(*item, "when"));
        strs segments = segments_of(im->arena, str_or(text, ""));
        if (!is_about_a_language(im->arena, when)) {
            leave_value(im, *item, "a spec has no conditions here");
            continue;
        }
        EACH (segment, segments) {
            if (**segment == '%')
                add_percent(w, *segment, true);
            else if (**segment == '^')
                PUSH(im->arena, w->direct, *segment);
            else
                buf_fmt(&w->text, " %s", *segment);
        }
    }
}

/* A name that only an external has may well be a compiler that we lack, and as a `^` it would
 * require nothing. */
static bool is_dependency(struct importer *im, struct link link, const char *name)
{
    EACH (virtual, link.virtuals)
        if (pattern_find(im->arena, "^" LANGUAGE "$", *virtual))
            return false;
    return spec_is_name(name) &&
           (recipe_of(im, name) || repos_providers(im->arena, im->host->repos, name).n);
}

static void add_percent(struct rewriter *w, const char *segment, bool in_toolchain)
{
    struct importer *im = w->im;
    struct arena *a = im->arena;
    struct link link = read_link(a, segment);
    const struct yaml *toolchain = read_key(read_key(im->sections, "toolchains"), link.name);
    const char *name = our_name(im, link.name), *both = str_fmt(a, "%s%s", name, link.versions);
    bool fortran = strs_has(link.virtuals, "fortran");
    if (!is_about_a_language(a, link.when)) {
        leave_out(im, w->at, str_trim(a, segment), "a spec has no conditions here");
        return;
    }
    if (toolchain && !in_toolchain) {
        map_add(a, &im->used_toolchains, link.name);
        add_toolchain(w, toolchain);
    } else if (host_compiler_recipe(im->host, name)) {
        if (fortran)
            set_compiler(w, &w->fortran, both);
        if (link.virtuals.n != 1 || !fortran)
            set_compiler(w, &w->c, both);
    } else if (is_dependency(im, link, name)) {
        PUSH(a, w->direct, str_fmt(a, "^%s", segment + strspn(segment, "%")));
        return;
    } else {
        PUSH(a, w->unknown,
             str_fmt(a, "%s%s", fortran && link.virtuals.n == 1 ? "fortran=" : "", both));
    }
    buf_fmt(&w->text, " %s", link.rest);
}

static void add_caret(struct rewriter *w, const char *segment)
{
    struct arena *a = w->im->arena;
    struct link link = read_link(a, segment);
    if (link.when)
        leave_out(w->im, w->at, str_fmt(a, "when=%s", link.when), "a spec has no conditions here");
    buf_fmt(&w->text, " ^%s%s%s %s",
            link.virtuals.n ? str_fmt(a, "[virtuals=%s] ", strs_join(a, link.virtuals, ",")) : "",
            link.name, link.versions, link.rest);
}

/* A compiler that we lack stays for now, since a matrix may exclude it. */
static void end_package(struct rewriter *w)
{
    EACH (name, w->unknown) {
        const char *fortran = str_after(*name, "fortran=");
        set_compiler(w, fortran ? &w->fortran : &w->c, str_or(fortran, *name));
    }
    if (w->c)
        buf_fmt(&w->text, " %%%s", w->c);
    if (w->fortran && !str_eq(w->fortran, w->c))
        buf_fmt(&w->text, " %%fortran=%s", w->fortran);
    EACH (segment, w->direct)
        add_caret(w, *segment);
    w->c = w->fortran = NULL;
    w->direct.n = w->unknown.n = 0;
}

static const char *without_git_versions(struct importer *im, const struct yaml *at,
                                        const char *text)
{
    static const char PATTERN[] = "@git\\.[^ +~%^]*|@[0-9a-f]{40}[^ +~%^]*";
    for (const char *rest = text, *found; (found = pattern_find(im->arena, PATTERN, rest));) {
        leave_out(im, at, found, "a commit or a branch has to be one of the recipe's `versions`");
        rest = strstr(rest, found) + strlen(found);
    }
    return str_or(pattern_replace(im->arena, PATTERN, "", text), text);
}

/* In PLATFORM-OS-TARGET, `None` stands for any. */
static const char *with_arch_apart(struct arena *a, const char *text)
{
    const char *apart = pattern_replace(a, " arch(itecture)?=([^ -]+)-([^ -]+)-",
                                        " platform=\\2 os=\\3 target=", str_fmt(a, " %s", text));
    return apart ? str_or(pattern_replace(a, " (platform|os|target)=None", " ", apart), apart)
                 : text;
}

bool read_spack_spec(struct importer *im, const struct yaml *at, const char *text, struct spec *out)
{
    struct arena *a = im->arena;
    struct rewriter w = {.im = im, .at = at, .text = {.arena = a}};
    struct diag d = {.arena = a};
    text = str_replace_chars(a, text, "\t\r\n", " ");
    strs segments = strlen(text) > SPEC_MAX_LENGTH
                        ? STRS(a, str_fmt(a, " %s", text))
                        : segments_of(a, with_arch_apart(a, without_git_versions(im, at, text)));
    buf_add(&w.text, segments.at[0]);
    for (size_t i = 1; i < segments.n; i++) {
        if (*segments.at[i] == '%') {
            add_percent(&w, segments.at[i], false);
        } else {
            end_package(&w);
            add_caret(&w, segments.at[i]);
        }
    }
    end_package(&w);
    if (!spec_parse(a, buf_text(&w.text), out, &d)) {
        leave_out(im, at, str_trim(a, text), "%s", d.message);
        return false;
    }
    EACH (term, out->terms) {
        if (term->repo && !str_eq(term->repo, "builtin"))
            leave_out(im, at, str_fmt(a, "%s.", term->repo),
                      "Spack's repositories do not carry over");
        term->repo = NULL;
        term->name = term->name ? our_name(im, term->name) : NULL;
    }
    return true;
}
