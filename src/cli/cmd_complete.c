/* What the completion scripts ask. They know nothing of commands or packages themselves. */
#include "cli/session.h"

#include <ctype.h>
#include <stdio.h>

/* The one line of an answer that leaves the word to the shell. */
#define FILES ":files"
#define COMMAND ":command"

struct completer {
    struct session *session;
    const char *word; /* the one being typed */
    const struct command *command;
    strs arguments; /* before the word, without options or the command's name */
    strs found;
};

static void offer(struct completer *c, const char *start, const char *rest)
{
    const char *text = str_fmt(c->session->arena, "%s%s", start, rest);
    if (str_starts(text, c->word))
        PUSH(c->session->arena, c->found, text);
}

static void offer_all(struct completer *c, const char *start, strs rests)
{
    EACH (rest, rests)
        offer(c, start, *rest);
}

/* The first words of commands, or with one typed, the words that may follow it. */
static void offer_commands(struct completer *c)
{
    commands all = command_list(c->session->arena);
    EACH (each, all) {
        strs name = str_split(c->session->arena, (*each)->name, " ");
        if (c->arguments.n < name.n && (!c->arguments.n || str_eq(c->arguments.at[0], name.at[0])))
            offer(c, "", name.at[c->arguments.n]);
    }
}

static void offer_options(struct completer *c)
{
    unsigned long long mask = GLOBAL_OPTIONS | (c->command ? c->command->options : 0);
    for (size_t id = 0; id < OPT_COUNT; id++)
        if (mask & (1ULL << id))
            offer(c, "--", OPTIONS[id].name);
}

static void offer_names(struct completer *c, const char *start)
{
    struct session *s = c->session;
    offer_all(c, start,
              c->command->of_installs ? store_names(&s->store) : repos_names(s->arena, &s->repos));
}

/* The package that the end of the line speaks of: the last name that starts a word or follows ^. */
static const char *subject(struct completer *c)
{
    struct arena *a = c->session->arena;
    strs pieces = str_split(a, str_fmt(a, "%s %s", strs_join(a, c->arguments, " "), c->word), " ^");
    const char *found = NULL;
    EACH (piece, pieces) {
        const char *name = str_ndup(a, *piece, strcspn(*piece, "@+~%/="));
        if (spec_is_name(name) && (*piece)[strlen(name)] != '=' &&
            (repos_holder(&c->session->repos, name) ||
             store_usable(&c->session->store, name, false).n))
            found = name;
    }
    return found;
}

static void offer_from_installs(struct completer *c, const char *name, const char *start, char mark)
{
    struct session *s = c->session;
    nodes installs = store_usable(&s->store, name, false);
    EACH (node, installs)
        offer(c, start,
              mark == '@' ? (*node)->version.text : str_ndup(s->arena, (*node)->hash, SHORT_HASH));
}

/* `mark` is `+`, `~` or `-` before a boolean, `=` or `,` before a value, or 0 before a key. */
static void offer_variants(struct completer *c, const struct recipe *recipe, const char *start,
                           char mark)
{
    struct arena *a = c->session->arena;
    EACH (variant, recipe->variants)
        EACH (def, variant->defs) {
            const char *key = str_fmt(a, "%s=", variant->name);
            if (def->kind == VARIANT_BOOL && mark && strchr("+~-", mark))
                offer(c, start, variant->name);
            else if (def->kind != VARIANT_BOOL && !mark)
                offer(c, start, key);
            else if (mark && strchr("=,", mark) && str_starts(start, key))
                offer_all(c, start, def->values);
        }
}

static void offer_spec(struct completer *c)
{
    struct session *s = c->session;
    struct arena *a = s->arena;
    size_t length = strlen(c->word);
    while (length && !strchr("@+~%/^=,", c->word[length - 1]))
        length--;
    length = !length && *c->word == '-' ? 1 : length;
    const char *start = str_ndup(a, c->word, length), *name = subject(c);
    const char mark = *(length ? &start[length - 1] : "");
    const struct recipe *recipe = name ? repos_find_or_null(&s->repos, name) : NULL;
    if (!mark || mark == '^')
        offer_names(c, start);
    if (mark == '%')
        offer_all(c, start, host_compiler_names(&s->host));
    else if (mark == '/' || (mark == '@' && c->command->of_installs))
        offer_from_installs(c, name, start, mark);
    else if (mark == '@' && recipe)
        offer_all(c, start, recipe_versions(a, recipe));
    else if (recipe && (mark || (c->arguments.n && *c->word)))
        offer_variants(c, recipe, start, mark);
}

/* By the word that stands in this position in the command's usage, such as DIR or SPEC. */
static void offer_argument(struct completer *c)
{
    struct session *s = c->session;
    strs usage = str_split(s->arena, c->command->arguments, " [].-");
    if (usage.n && c->command->takes_command)
        usage.n--;
    if (!usage.n || (c->command->most && c->arguments.n >= c->command->most))
        return;
    const char *kind = usage.at[c->arguments.n < usage.n ? c->arguments.n : usage.n - 1];
    if (str_eq(kind, "VERSION") || str_eq(kind, "SETTING"))
        return;
    if (str_eq(kind, "COMMAND"))
        offer_commands(c);
    else if (!strs_has(STRS(s->arena, "SPEC", "NAME", "PATTERN"), kind))
        PUSH(s->arena, c->found, FILES);
    else if (!session_open(s, NEEDS_STORE))
        diag_clear(s->diag);
    else if (str_eq(kind, "SPEC"))
        offer_spec(c);
    else
        offer_names(c, "");
}

static size_t option_named(struct arena *a, const char *word)
{
    const char *name = str_ndup(a, word, strcspn(word, "="));
    size_t id = 0;
    while (id < OPT_COUNT && !str_eq(str_after(name, "--"), OPTIONS[id].name) &&
           !(*word == '-' && word[1] && word[1] == OPTIONS[id].letter && !word[2]))
        id++;
    return id;
}

static void offer_value(struct completer *c, const struct option_info *option)
{
    struct arena *a = c->session->arena;
    if (str_eq(option->value, "SHELL"))
        offer_all(c, "", STRS(a, "sh", "csh", "fish"));
    else if (!str_eq(option->value, "N"))
        PUSH(a, c->found, FILES);
}

/* Takes the line's options as the session's own, so that --root and --config count. False if the
 * last word is the value of an option, or part of a command to run. */
static bool read_line(struct completer *c, strs line)
{
    struct session *s = c->session;
    for (size_t i = 0; i < line.n; i++) {
        const char *word = line.at[i], *equals = strchr(word, '=');
        size_t id = option_named(s->arena, word);
        if (str_eq(word, "--")) {
            PUSH(s->arena, c->found, i + 1 == line.n ? COMMAND : FILES);
            return false;
        }
        if (id == OPT_COUNT) {
            PUSH(s->arena, c->arguments, word);
        } else if (OPTIONS[id].value && !equals && i + 1 == line.n) {
            offer_value(c, &OPTIONS[id]);
            return false;
        } else if (OPTIONS[id].value) {
            s->call.options[id] = equals ? equals + 1 : line.at[++i];
        }
    }
    return true;
}

static bool run(struct session *s)
{
    struct arena *a = s->arena;
    strs line = s->call.command_words;
    struct completer c = {.session = s, .word = line.n ? line.at[--line.n] : ""};
    if (read_line(&c, line)) {
        if (c.arguments.n && command_find(a, c.arguments, &c.command, &(struct diag){.arena = a})) {
            size_t used = str_split(a, c.command->name, " ").n;
            c.arguments = (strs){.at = c.arguments.at + used, .n = c.arguments.n - used};
        }
        bool turns_off = c.command && c.arguments.n && *c.word && isalpha((unsigned char)c.word[1]);
        if (*c.word == '-' && !turns_off)
            offer_options(&c);
        else if (c.command)
            offer_argument(&c);
        else
            offer_commands(&c);
    }
    strs_sort(c.found);
    EACH (text, c.found)
        if (text == c.found.at || !str_eq(*text, text[-1]))
            puts(*text);
    s->diag->warnings.n = 0;
    return true;
}

const struct command CMD_COMPLETE = {
    .name = "complete",
    .arguments = "-- WORD...",
    .summary = "Print the ways to finish a command line",
    .details =
        "The completion scripts for bash and zsh call it. The last word is the unfinished one.",
    .examples = "complete -- install ucx+ve",
    .takes_command = true,
    .run = run,
};
