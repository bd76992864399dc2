#include "cli/output.h"
#include "cli/session.h"

enum { WIDTH = 79 };

static const char *option_synopsis(struct arena *a, const struct option_info *option)
{
    return str_fmt(a, "%s--%s%s%s", option->letter ? str_fmt(a, "-%c, ", option->letter) : "",
                   option->name, option->value ? " " : "", str_or(option->value, ""));
}

static void print_options(struct arena *a, unsigned long long mask, bool markdown)
{
    if (mask)
        fputs(markdown ? "\n| Option | Meaning |\n|---|---|\n" : "\nOptions:\n", stdout);
    for (size_t id = 0; id < OPT_COUNT; id++)
        if (mask & (1ULL << id))
            printf(markdown ? "| `%s` | %s |\n" : "  %-16s %s\n", option_synopsis(a, &OPTIONS[id]),
                   OPTIONS[id].help);
}

static void print_wrapped(struct arena *a, const char *text)
{
    strs words = str_split(a, text, " ");
    size_t column = 0;
    EACH (word, words) {
        if (column)
            column = column + 1 + strlen(*word) > WIDTH ? 0 : column + 1;
        printf("%s%s", word == words.at ? "" : column ? " " : "\n", *word);
        column += strlen(*word);
    }
    putchar('\n');
}

static void print_command(struct arena *a, const struct command *c, bool markdown)
{
    strs examples = str_split(a, c->examples, "\n");
    const char *usage = str_fmt(a, "hpcpkg %s%s%s%s", c->name, c->options ? " [OPTIONS]" : "",
                                *c->arguments ? " " : "", c->arguments);
    if (markdown)
        printf("\n## %s\n\n`%s`\n\n", c->name, usage);
    else
        printf("Usage: %s\n\n", usage);
    print_wrapped(a, str_fmt(a, "%s. %s", c->summary, c->details));
    print_options(a, c->options, markdown);
    fputs(markdown ? "\n" : "\nExamples:\n", stdout);
    EACH (example, examples)
        printf("%shpcpkg %s\n", markdown ? "    " : "  ", *example);
}

void help_command(struct arena *a, const struct command *command)
{
    print_command(a, command, false);
}

void help_overview(void)
{
    struct arena scratch = {0};
    puts("hpcpkg builds HPC packages from source, and writes their modules.\n\n"
         "Usage: hpcpkg [OPTIONS] COMMAND [OPTIONS] [SPEC...]\n\nCommands:");
    for (const struct command *const *c = COMMANDS; *c; c++)
        printf("  %-16s %s\n", (*c)->name, (*c)->summary);
    print_options(&scratch, GLOBAL_OPTIONS, false);
    puts("\nA spec: ucx@1.18+verbs~cuda cflags=-g %gcc@12 ^rdma-core@56:\n"
         "`hpcpkg COMMAND --help` says more about a command.");
    arena_free(&scratch);
}

static void print_reference(struct arena *a)
{
    puts(
        "# Commands\n\n"
        "`make docs` writes this page from the tables behind `hpcpkg --help`.\n\n"
        "Long options work anywhere on the line. After the first spec, `-y`, `-j`, `-f` and `-h` are\n"
        "still options, and any other word with one dash turns a variant off. Data goes to standard\n"
        "output, and progress and errors to standard error. [specs.md](specs.md) has the spec syntax\n"
        "and the JSON.\n\n"
        "| Exit status | Meaning |\n|---|---|\n| 0 | done |\n"
        "| 1 | the work failed (download, checksum, build, check), or nothing installed fits |\n"
        "| 2 | bad input (usage, spec, recipe, configuration); an unknown package, variant or value |\n"
        "| 3 | the request has no solution |\n\nEvery command takes these:");
    print_options(a, GLOBAL_OPTIONS, true);
    for (const struct command *const *c = COMMANDS; *c; c++)
        print_command(a, *c, true);
}

static bool run(struct session *s)
{
    const struct command *command = NULL;
    if (s->call.words.n && !command_find(s->arena, s->call.words, &command, s->diag))
        return false;
    if (given(s, OPT_MARKDOWN))
        print_reference(s->arena);
    else if (command)
        help_command(s->arena, command);
    else
        help_overview();
    return true;
}

const struct command CMD_HELP = {
    .name = "help",
    .arguments = "[COMMAND]",
    .summary = "Show help",
    .details = "",
    .examples = "help install",
    .options = OPT(MARKDOWN),
    .most = 2,
    .run = run,
};
