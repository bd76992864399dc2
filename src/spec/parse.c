/* The spec parser. It reads what Spack 0.23 reads, and the same way, and Spack 1.0's `%fortran=`.
 */
#include "spec/spec.h"

#include <ctype.h>
#include <strings.h>

struct parser {
    struct arena *arena;
    struct diag *diag;
    const char *text, *at;
    struct spec *spec;
    struct term term; /* being read */
    bool open, versioned;
};

/* The text of flags that were given more than once, until their term is closed. */
static const char JOINED[] = "";

static bool is_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static const char *skip_space(const char *at)
{
    while (isspace((unsigned char)*at))
        at++;
    return at;
}

/* The length of the run of word characters and `others` at `at`. */
static size_t span(const char *at, const char *others)
{
    size_t n = 0;
    while (is_word(at[n]) || (at[n] && strchr(others, at[n])))
        n++;
    return n;
}

static size_t name_length(const char *at)
{
    return is_word(*at) ? span(at, "-.") : 0;
}

static const char *take(struct parser *p, size_t length)
{
    p->at += length;
    return str_ndup(p->arena, p->at - length, length);
}

/* Adds the spec to the error in p->diag, with a `^` under `at`. */
static bool point(struct parser *p, const char *at)
{
    enum { CONTEXT = 50 };
    const char *from = at - p->text > CONTEXT ? at - CONTEXT : p->text;
    const char *shown = str_fmt(p->arena, "%.*s", 2 * CONTEXT, from);
    diag_note(p->diag, "%s", str_replace_chars(p->arena, shown, "\t\r\n", " "));
    return diag_note(p->diag, "%*s^", (int)(at - from), "");
}

#define fail_at(p, at, ...) (diag_input((p)->diag, __VA_ARGS__), point((p), (at)))

static bool check_count(struct parser *p, size_t count, const char *what)
{
    return count <= SPEC_MAX_PARTS ||
           fail_at(p, p->at, "a package in a spec has more than the limit of %d %s", SPEC_MAX_PARTS,
                   what);
}

static bool take_name(struct parser *p, const char *what, const char **out)
{
    p->at = skip_space(p->at);
    size_t n = name_length(p->at);
    if (!n)
        return fail_at(p, p->at, "expected %s", what);
    *out = take(p, n);
    return true;
}

/* In `@4:fabrics=ucx` the range ends at the colon, since a key follows. */
static size_t range_length(const char *at)
{
    size_t n = *at == '=';
    n += span(at + n, ".-");
    while (at[n] == ':') {
        size_t high = span(at + ++n, ".-");
        if (at[n + high] != '=')
            n += high;
    }
    return n;
}

static bool take_versions(struct parser *p, version_set *out)
{
    struct buf text = {.arena = p->arena};
    const char *start = p->at++;
    for (size_t count = 1;; count++) {
        if (!check_count(p, count, "versions"))
            return false;
        p->at = skip_space(p->at);
        buf_add(&text, take(p, range_length(p->at)));
        if (*skip_space(p->at) != ',')
            break;
        p->at = skip_space(p->at) + 1;
        buf_char(&text, ',');
    }
    if (*p->at && strchr("<>*", *p->at)) {
        fail_at(p, p->at, "`%c` has no meaning in a version", *p->at);
        return diag_hint(p->diag, "write @1.9: for 1.9 or later, @:1.9 for up to 1.9, @1 for 1.x");
    }
    return versions_parse(p->arena, buf_text(&text), out, p->diag) || point(p, start);
}

static bool parse_versions(struct parser *p)
{
    if (p->versioned)
        return fail_at(p, p->at, "a package takes one `@`; list versions with commas");
    p->versioned = true;
    return take_versions(p, &p->term.versions);
}

/* The `c,cxx=` or `fortran=` that may follow a `%`. C and C++ always go together. */
static bool take_languages(struct parser *p, bool *c, bool *fortran)
{
    const char *start = p->at;
    size_t length = span(p->at, ",");
    *c = !length || p->at[length] != '=';
    if (*c)
        return true;
    strs names = str_split(p->arena, take(p, length), ",");
    p->at++;
    EACH (name, names) {
        *c |= str_eq(*name, "c") || str_eq(*name, "cxx");
        *fortran |= str_eq(*name, "fortran");
        if (!strs_has(STRS(p->arena, "c", "cxx", "fortran"), *name))
            return fail_at(p, start, "`%s` is not a language: they are c, cxx and fortran", *name);
    }
    return names.n || fail_at(p, start, "expected a language before `=`");
}

static bool parse_compiler(struct parser *p)
{
    const char *start = p->at++, *name;
    version_set versions = {0};
    bool c, fortran = false;
    if (!take_languages(p, &c, &fortran) || !take_name(p, "a compiler's name after `%`", &name))
        return false;
    if (*skip_space(p->at) == '@') {
        p->at = skip_space(p->at);
        if (!take_versions(p, &versions))
            return false;
    }
    if ((c && p->term.compiler) || (fortran && p->term.fortran)) {
        fail_at(p, start, "a package takes one compiler");
        return diag_hint(p->diag, "only Fortran may be another's, as in `%%clang %%fortran=gcc`");
    }
    if (c) {
        p->term.compiler = name;
        p->term.compiler_versions = versions;
    }
    if (fortran) {
        p->term.fortran = name;
        p->term.fortran_versions = versions;
    }
    return true;
}

static bool add_setting(struct parser *p, const char *start, struct setting setting)
{
    struct setting *first = (struct setting *)term_setting(&p->term, setting.key);
    if (!first) {
        PUSH(p->arena, p->term.settings, setting);
        return check_count(p, p->term.settings.n, "settings");
    }
    if (!spec_is_flag_key(setting.key) || !first->text || !setting.text)
        return fail_at(p, start, "`%s` is set twice", setting.key);
    strs_extend(p->arena, &first->values, setting.values);
    first->text = JOINED;
    return true;
}

static bool parse_switch(struct parser *p)
{
    const char *start = p->at++;
    struct setting setting = {.truth = *start == '+' ? TRUTH_ON : TRUTH_OFF};
    setting.propagate = *p->at == *start;
    p->at += setting.propagate;
    if (!take_name(p, "a variant's name", &setting.key))
        return false;
    if (*p->at == '=') {
        fail_at(p, p->at, "`%c%s` takes no value", *start, setting.key);
        return diag_hint(p->diag, "put a space before a `key=value`");
    }
    return add_setting(p, start, setting);
}

static bool take_value(struct parser *p, const char **out)
{
    char quote = *p->at;
    if (quote != '"' && quote != '\'') {
        *out = take(p, span(p->at, "-+*.,:=~/\\"));
        return **out || fail_at(p, p->at, "expected a value after `=`");
    }
    struct buf value = {.arena = p->arena};
    const char *start = p->at++;
    for (; *p->at != quote; p->at++) {
        if (!*p->at)
            return fail_at(p, start, "this quote is never closed");
        if (*p->at == '\\' && (p->at[1] == quote || (quote == '"' && p->at[1] == '\\')))
            p->at++;
        buf_char(&value, *p->at);
    }
    p->at++;
    *out = buf_text(&value);
    return str_is_utf8(*out) ||
           fail_at(p, start, "this value is not UTF-8, and so could not be recorded as it is");
}

/* Splits at spaces that are outside quotes. The quotes stay: a shell reads them later. */
static strs split_flags(struct arena *a, const char *text)
{
    strs flags = {0};
    while (*(text = skip_space(text))) {
        const char *start = text;
        for (char quote = 0; *text && (quote || !isspace((unsigned char)*text)); text++)
            if (quote ? *text == quote : *text == '"' || *text == '\'')
                quote = (char)(quote ? 0 : *text);
        PUSH(a, flags, str_ndup(a, start, (size_t)(text - start)));
    }
    return flags;
}

static bool split_values(struct parser *p, const char *start, struct setting *s)
{
    if (*s->text == ',' || str_ends(s->text, ",") || strstr(s->text, ",,")) {
        fail_at(p, start, "`%s=%s` has an empty value", s->key, s->text);
        return diag_hint(p->diag, "put no space after the commas of a list");
    }
    strs pieces = str_split(p->arena, s->text, ",");
    if (!check_count(p, pieces.n, "values"))
        return false;
    EACH (piece, pieces)
        strs_add_once(p->arena, &s->values, str_trim(p->arena, *piece));
    strs_sort(s->values);
    if (strcasecmp(s->text, "true") == 0)
        s->truth = TRUTH_ON;
    if (strcasecmp(s->text, "false") == 0)
        s->truth = TRUTH_OFF;
    return true;
}

static bool add_arch(struct parser *p, const char *start, const char *value)
{
    static const char *const keys[] = {"platform", "os", "target"};
    strs parts = str_split(p->arena, value, "-");
    if (parts.n != COUNT(keys))
        return fail_at(p, start, "`arch=` takes PLATFORM-OS-TARGET; or give `target=` alone");
    for (size_t i = 0; i < COUNT(keys); i++) {
        struct setting s = {.key = keys[i], .text = parts.at[i]};
        if (!split_values(p, start, &s) || !add_setting(p, start, s))
            return false;
    }
    return true;
}

static bool parse_key_value(struct parser *p)
{
    const char *start = p->at;
    struct setting setting = {.key = take(p, name_length(p->at))};
    p->at += *p->at == ':'; /* Spack 1 prints a set as `key:=a,b` */
    setting.propagate = p->at[1] == '=';
    p->at += 1 + setting.propagate;
    if (!take_value(p, &setting.text))
        return false;
    if (str_eq(setting.key, "arch") && str_starts(setting.text, "linux-"))
        return add_arch(p, start, setting.text);
    if (spec_is_flag_key(setting.key))
        setting.values = split_flags(p->arena, setting.text);
    else if (!split_values(p, start, &setting))
        return false;
    return add_setting(p, start, setting);
}

static bool same_setting(struct parser *p, const struct setting *x, const struct setting *y)
{
    return str_eq(setting_text(p->arena, x), setting_text(p->arena, y));
}

/* Folds a second `^name` into the first. */
static bool merge_term(struct parser *p, struct term *first, const struct term *second)
{
    bool agree =
        versions_intersect(p->arena, first->versions, second->versions, &first->versions) &&
        versions_intersect(p->arena, first->compiler_versions, second->compiler_versions,
                           &first->compiler_versions) &&
        versions_intersect(p->arena, first->fortran_versions, second->fortran_versions,
                           &first->fortran_versions);
    EACH (setting, second->settings) {
        const struct setting *other = term_setting(first, setting->key);
        if (other)
            agree = agree && same_setting(p, other, setting);
        else
            PUSH(p->arena, first->settings, *setting);
    }
    first->compiler = str_or(first->compiler, second->compiler);
    first->fortran = str_or(first->fortran, second->fortran);
    first->hash = str_or(first->hash, second->hash);
    first->dep_types |= second->dep_types;
    EACH (name, second->virtuals)
        strs_add_once(p->arena, &first->virtuals, *name);
    if (!check_count(p, first->settings.n, "settings") ||
        !check_count(p, first->versions.n, "versions") ||
        !check_count(p, first->compiler_versions.n, "versions") ||
        !check_count(p, first->fortran_versions.n, "versions") ||
        !check_count(p, first->virtuals.n, "virtuals"))
        return false;
    if (agree && (!second->compiler || str_eq(first->compiler, second->compiler)) &&
        (!second->fortran || str_eq(first->fortran, second->fortran)) &&
        (!second->hash || str_eq(first->hash, second->hash)))
        return true;
    return diag_input(p->diag, "`^%s` is given twice, and the two disagree", first->name);
}

static bool close_term(struct parser *p)
{
    struct term term = p->term;
    bool was_open = p->open;
    p->term = (struct term){0};
    p->open = p->versioned = false;
    if (!was_open)
        return true;
    EACH (setting, term.settings)
        if (setting->text == JOINED)
            setting->text = strs_join(p->arena, setting->values, " ");
    for (size_t i = p->spec->terms.n; term.caret && term.name && i-- > 0;) {
        struct term *earlier = &p->spec->terms.at[i];
        if (!earlier->caret)
            break;
        if (str_eq(earlier->name, term.name))
            return merge_term(p, earlier, &term);
        if (!check_count(p, p->spec->terms.n - i + 1, "dependencies"))
            return false;
    }
    PUSH(p->arena, p->spec->terms, term);
    return true;
}

static void parse_name(struct parser *p)
{
    char *name = (char *)take(p, name_length(p->at)), *dot = strrchr(name, '.');
    p->term.name = name;
    if (dot && dot[1]) {
        *dot = '\0';
        p->term.repo = name;
        p->term.name = dot + 1;
    }
}

static bool parse_hash(struct parser *p)
{
    if (p->term.hash) {
        if (!close_term(p))
            return false;
        /* The term has been folded into an earlier one, so in print this would join another. */
        if (!p->spec->terms.at[p->spec->terms.n - 1].hash)
            return fail_at(p, p->at, "a package takes one hash; name an install of its own first");
    }
    const char *start = p->at++, *hash = take(p, span(p->at, ".-/"));
    if (!*hash || hash[span(hash, "")]) {
        fail_at(p, start, "`/%s` is not a hash", hash);
        if (isdigit((unsigned char)*hash) && p->term.name)
            return diag_hint(p->diag, "did you mean `%s@%s`?", p->term.name, hash);
        return diag_hint(p->diag, "a shell turns ` ~name` into a home folder: write it with no "
                                  "space before the `~`, or as ` -name`");
    }
    p->term.hash = hash;
    return true;
}

static bool parse_edge(struct parser *p)
{
    for (p->at++; *(p->at = skip_space(p->at)) != ']';) {
        const char *start = p->at, *key = take(p, name_length(p->at)), *value = "";
        bool virtuals = str_eq(key, "virtuals");
        if ((!virtuals && !str_eq(key, "deptypes")) || *p->at++ != '=')
            return fail_at(p, start, "expected `virtuals=`, `deptypes=` or `]`");
        if (!take_value(p, &value))
            return false;
        strs names = str_split(p->arena, value, ",");
        if (!check_count(p, p->term.virtuals.n + names.n, "virtuals"))
            return false;
        EACH (name, names) {
            if (virtuals)
                strs_add_once(p->arena, &p->term.virtuals, *name);
            else if (!dep_type_from_name(*name))
                return fail_at(p, start, "`%s` is not a dependency type", *name);
            else
                p->term.dep_types |= dep_type_from_name(*name);
        }
    }
    p->at++;
    return true;
}

static bool parse_caret(struct parser *p)
{
    if (!close_term(p))
        return false;
    p->term.caret = true;
    if (*++p->at == '[' && !parse_edge(p))
        return false;
    p->at = skip_space(p->at);
    if (*p->at == '/')
        return true;
    if (!name_length(p->at) || p->at[name_length(p->at)] == '=')
        return fail_at(p, p->at, "expected a package's name after `^`");
    parse_name(p);
    return true;
}

static bool unexpected(struct parser *p)
{
    char c = *p->at;
    if ((unsigned char)c > 127) {
        fail_at(p, p->at, "a spec is plain ASCII, and this character is not");
        return diag_hint(p->diag, "retype any dash, quote or space pasted from a document");
    }
    fail_at(p, p->at, "unexpected `%c` in a spec", c);
    if (c == '<' || c == '>')
        return diag_hint(p->diag, "write @1.9: for 1.9 or later, and @:1.9 for up to 1.9");
    if (c == ',')
        return diag_hint(p->diag, "separate specs with spaces");
    if (c == '=' || c == ':')
        return diag_hint(p->diag, "put no space around `%c`", c);
    if (c == '[' || c == '!')
        return diag_hint(p->diag, "turn a variant on with +name and off with ~name");
    return false;
}

static bool parse_token(struct parser *p)
{
    switch (*p->at) {
    case '@':
        return parse_versions(p);
    case '%':
        return parse_compiler(p);
    case '+':
    case '~':
    case '-':
        return parse_switch(p);
    case '/':
        return parse_hash(p);
    case '^':
        return parse_caret(p);
    default:
        break;
    }
    if (!name_length(p->at))
        return unexpected(p);
    const char *after = p->at + name_length(p->at);
    if (*after == '=' || str_starts(after, ":="))
        return parse_key_value(p);
    if (!close_term(p))
        return false;
    parse_name(p);
    return true;
}

bool spec_parse(struct arena *a, const char *text, struct spec *out, struct diag *d)
{
    struct parser p = {.arena = a, .diag = d, .text = text, .at = text, .spec = out};
    *out = (struct spec){0};
    if (strlen(text) > SPEC_MAX_LENGTH)
        return diag_input(d, "the spec is longer than the limit of %d bytes", SPEC_MAX_LENGTH);
    while (*(p.at = skip_space(p.at))) {
        if (!parse_token(&p))
            return false;
        p.open = true;
    }
    return close_term(&p);
}

/* Whether the rest of a word that starts with `key=` is all one value. */
static bool is_one_value(struct arena *a, const char *key, const char *value)
{
    if (*value == '"' || *value == '\'' || !value[span(value, "-+*.,:=~/\\@%^")])
        return false;
    if (spec_is_flag_key(key))
        return true;
    strs pieces = str_split(a, value, " \t\n");
    for (size_t i = 1; i < pieces.n; i++)
        if (!is_word(*pieces.at[i]) || strpbrk(pieces.at[i], "=@+~^%"))
            return false;
    return true;
}

const char *spec_join_words(struct arena *a, strs words)
{
    strs restored = {0};
    EACH (word, words) {
        size_t n = name_length(*word), head = n + strspn(*word + n, "=");
        if (n && head > n && is_one_value(a, str_ndup(a, *word, n), *word + head))
            PUSH(a, restored, str_fmt(a, "%.*s%s", (int)head, *word, spec_quote(a, *word + head)));
        else
            PUSH(a, restored, *word);
    }
    return strs_join(a, restored, " ");
}

bool spec_is_name(const char *text)
{
    return is_word(*text) && !text[span(text, "-")];
}
