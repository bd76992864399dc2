/* The man pages, from the tables of commands and options. */
#include "cli/help.h"

#include "util/fs.h"

#include <ctype.h>

struct row {
    const char *term, *meaning;
};

static const struct row SPEC_PARTS[] = {
    {"ucx@1.18, @1.2:1.4, @=1.2", "versions: 1.18 and any 1.18.x; a range; exactly that one"},
    {"+verbs, ~cuda, -cuda", "a variant on or off"},
    {"fabrics=ucx,ofi", "the values of a variant"},
    {"++debug, ~~cuda, key==value", "the same, for the dependencies too"},
    {"cflags=\"-O2 -g\", target=x86_64_v3", "compiler flags and the CPU"},
    {"%gcc@12", "the compiler"},
    {"^rdma-core@56:", "a dependency"},
    {"/abcdefg", "an install, by the start of its hash"},
    {0}};

static const struct row ENVIRONMENT[] = {
    {"HPCPKG_ROOT", "the store, unless `--root` is given"},
    {"HPCPKG_STALL_SECONDS", "how long a download may stall; 30 unless set"},
    {"NETRC", "the file of logins, in the place of ~/.netrc"},
    {"HPCPKG_REGISTRY_USER, HPCPKG_REGISTRY_PASSWORD", "the login for `oci://` caches"},
    {"AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN", "the login for `s3://` caches"},
    {"AWS_REGION, AWS_ENDPOINT_URL", "where those are"},
    {"NO_COLOR", "turns colour off"},
    {"XDG_CACHE_HOME", "where the recipe index and the answers of probes are kept"},
    {0}};

static const struct row FILES[] = {
    {"~/.local/share/hpcpkg", "the usual ROOT"},
    {"/etc/hpcpkg/config.yaml, ROOT/config.yaml", "configuration; the later wins"},
    {"ROOT/modules/tcl, ROOT/modules/lua", "modulefiles, ready for `module use`"},
    {0}};

/* Adds a line of roff that shows `text` as it is, with what stands in backquotes in bold. */
static void add_text(struct buf *b, const char *text)
{
    static const char special[] = "-\\'~^\"";
    static const char *const names[] = {"\\-", "\\e", "\\(aq", "\\(ti", "\\(ha", "\\(dq"};
    bool bold = false;
    buf_add(b, *text == '.' ? "\\&" : "");
    for (const char *c = text; *c; c++) {
        const char *at = strchr(special, *c);
        if (*c == '`')
            buf_add(b, (bold = !bold) ? "\\fB" : "\\fR");
        else if (at)
            buf_add(b, names[at - special]);
        else
            buf_char(b, *c);
    }
    buf_char(b, '\n');
}

static void add_row(struct buf *b, const char *term, const char *meaning)
{
    buf_add(b, ".TP\n");
    add_text(b, str_fmt(b->arena, "`%s`", term));
    add_text(b, meaning);
}

static void add_section(struct buf *b, const char *heading, const struct row *rows)
{
    buf_fmt(b, ".SH %s\n", heading);
    for (; rows->term; rows++)
        add_row(b, rows->term, rows->meaning);
}

static void add_options(struct buf *b, unsigned long long mask)
{
    buf_add(b, mask ? ".SH OPTIONS\n" : "");
    for (size_t id = 0; id < OPT_COUNT; id++)
        if (mask & (1ULL << id))
            add_row(b, option_synopsis(b->arena, &OPTIONS[id]), OPTIONS[id].help);
}

static void add_head(struct buf *b, const char *page, const char *summary, const char *synopsis)
{
    struct arena *a = b->arena;
    buf_fmt(b, ".TH %s 1 \"\" \"hpcpkg " HPCPKG_VERSION "\"\n.nh\n.ad l\n.SH NAME\n",
            str_replace_chars(a, str_env_name(a, page), "_", "\\-"));
    add_text(b, str_fmt(a, "%s - %c%s", page, tolower((unsigned char)*summary), summary + 1));
    buf_add(b, ".SH SYNOPSIS\n");
    add_text(b, synopsis);
    buf_add(b, ".SH DESCRIPTION\n");
}

static const char *page_name(struct arena *a, const struct command *command)
{
    return str_fmt(a, "hpcpkg-%s", str_replace_chars(a, command->name, " ", "-"));
}

static const char *command_page(struct arena *a, const struct command *c)
{
    struct buf b = {.arena = a};
    strs examples = str_split(a, c->examples, "\n");
    add_head(&b, page_name(a, c), c->summary,
             str_fmt(a, "`hpcpkg %s`%s", c->name, command_synopsis(a, c)));
    add_text(&b, str_trim(a, str_fmt(a, "%s. %s", c->summary, c->details)));
    add_options(&b, c->options);
    buf_add(&b, ".SH EXAMPLES\n.nf\n");
    EACH (example, examples)
        add_text(&b, str_fmt(a, "hpcpkg %s", *example));
    buf_add(&b, ".fi\n.SH SEE ALSO\n");
    add_text(&b, "`hpcpkg`(1) has the options of every command, the specs and the exit statuses.");
    return buf_text(&b);
}

static const char *main_page(struct arena *a)
{
    struct buf b = {.arena = a};
    add_head(&b, "hpcpkg", HELP_TAGLINE, "`hpcpkg` [OPTIONS] COMMAND [OPTIONS] [SPEC...]");
    add_text(&b, "hpcpkg " HELP_TAGLINE ". " HELP_OPTION_RULES);
    buf_add(&b, ".SH COMMANDS\n");
    for (const struct command_group *group = COMMAND_GROUPS; group->title; group++) {
        buf_fmt(&b, ".SS %s\n", group->title);
        for (const struct command *const *c = group->commands; *c; c++)
            add_row(&b, (*c)->name,
                    str_fmt(a, "%s; see `%s`(1).", (*c)->summary, page_name(a, *c)));
    }
    add_options(&b, GLOBAL_OPTIONS);
    add_section(&b, "SPECS", SPEC_PARTS);
    buf_add(&b, ".SH EXIT STATUS\n");
    for (size_t i = 0; i < COUNT(EXIT_MEANINGS); i++)
        add_row(&b, str_fmt(a, "%zu", i), EXIT_MEANINGS[i]);
    add_section(&b, "ENVIRONMENT", ENVIRONMENT);
    add_section(&b, "FILES", FILES);
    buf_add(&b, ".SH SEE ALSO\n");
    add_text(&b, "`module`(1), and the manual in share/doc/hpcpkg.");
    return buf_text(&b);
}

static bool write_page(const char *dir, const char *name, const char *text, struct diag *d)
{
    return fs_replace(str_fmt(d->arena, "%s/%s.1", dir, name), text, strlen(text), d);
}

bool man_write_pages(struct arena *a, const char *dir, struct diag *d)
{
    commands all = command_list(a);
    EACH (c, all)
        if (!write_page(dir, page_name(a, *c), command_page(a, *c), d))
            return false;
    return write_page(dir, "hpcpkg", main_page(a), d);
}
