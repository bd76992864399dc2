#include "cli/help.h"
#include "cli/output.h"
#include "cli/session.h"

enum { WIDTH = 79, MARGIN = 21 };

const char *const EXIT_MEANINGS[] = {
    [DIAG_NONE] = "done",
    [DIAG_FAILED] = "the work failed (download, checksum, build, check), or nothing installed fits",
    [DIAG_INPUT] =
        "bad input (usage, spec, recipe, configuration); an unknown package, variant or value",
    [DIAG_UNSOLVABLE] = "the request has no solution"};

const char *command_synopsis(struct arena *a, const struct command *command)
{
    return str_fmt(a, "%s%s%s", command->options ? " [OPTIONS]" : "",
                   *command->arguments ? " " : "", command->arguments);
}

const char *option_synopsis(struct arena *a, const struct option_info *option)
{
    return str_fmt(a, "%s--%s%s%s", option->letter ? str_fmt(a, "-%c, ", option->letter) : "",
                   option->name, option->value ? " " : "", str_or(option->value, ""));
}

static void print_entry(struct arena *a, const char *term, const char *meaning)
{
    printf("  %-*s  %s\n", MARGIN - 4, term, wrapped(a, meaning, MARGIN, MARGIN, WIDTH));
}

static void print_options(struct arena *a, unsigned long long mask, bool markdown)
{
    if (mask)
        fputs(markdown ? "\n| Option | Meaning |\n|---|---|\n" : "\nOptions:\n", stdout);
    for (size_t id = 0; id < OPT_COUNT; id++)
        if ((mask & (1ULL << id)) && markdown)
            printf("| `%s` | %s |\n", option_synopsis(a, &OPTIONS[id]), OPTIONS[id].help);
        else if (mask & (1ULL << id))
            print_entry(a, option_synopsis(a, &OPTIONS[id]), OPTIONS[id].help);
}

static void print_command(struct arena *a, const struct command *c, bool markdown)
{
    strs examples = str_split(a, c->examples, "\n");
    const char *usage = str_fmt(a, "hpcpkg %s%s", c->name, command_synopsis(a, c));
    if (markdown)
        printf("\n### %s\n\n`%s`\n\n", c->name, usage);
    else
        printf("Usage: %s\n\n", usage);
    puts(wrapped(a, str_fmt(a, "%s. %s", c->summary, c->details), 0, 0, WIDTH));
    print_options(a, c->options, markdown);
    fputs(markdown ? "\n" : "\nExamples:\n", stdout);
    EACH (example, examples)
        printf("%shpcpkg %s\n", markdown ? "    " : "  ", *example);
}

void help_command(struct arena *a, const struct command *command)
{
    print_command(a, command, false);
}

void help_overview(struct arena *a)
{
    puts("hpcpkg " HELP_TAGLINE ".\n\n"
         "Usage: hpcpkg [OPTIONS] COMMAND [OPTIONS] [SPEC...]");
    for (const struct command_group *group = COMMAND_GROUPS; group->title; group++) {
        printf("\n%s:\n", group->title);
        for (const struct command *const *c = group->commands; *c; c++)
            print_entry(a, (*c)->name, (*c)->summary);
    }
    print_options(a, GLOBAL_OPTIONS, false);
    puts("\nA spec: ucx@1.18+verbs~cuda cflags=-g %gcc@12 ^rdma-core@56:\n"
         "`hpcpkg COMMAND --help` says more about a command.");
}

static void print_reference(struct arena *a)
{
    puts("# Commands\n\n`make docs` writes this page from the tables behind `hpcpkg --help`.\n");
    puts(wrapped(a,
                 HELP_OPTION_RULES
                 " [Specs](reference/specs.md) and [JSON](reference/json.md) have their own pages.",
                 0, 0, WIDTH));
    puts("\n| Exit status | Meaning |\n|---|---|");
    for (size_t i = 0; i < COUNT(EXIT_MEANINGS); i++)
        printf("| %zu | %s |\n", i, EXIT_MEANINGS[i]);
    puts("\nEvery command takes these:");
    print_options(a, GLOBAL_OPTIONS, true);
    for (const struct command_group *group = COMMAND_GROUPS; group->title; group++) {
        printf("\n## %s\n", group->title);
        for (const struct command *const *c = group->commands; *c; c++)
            print_command(a, *c, true);
    }
}

static bool run(struct session *s)
{
    const struct command *command = NULL;
    if (s->call.words.n && !command_find(s->arena, s->call.words, &command, s->diag))
        return false;
    if (given(s, OPT_MAN))
        return man_write_pages(s->arena, s->call.options[OPT_MAN], s->diag);
    if (given(s, OPT_MARKDOWN))
        print_reference(s->arena);
    else if (command)
        help_command(s->arena, command);
    else
        help_overview(s->arena);
    return true;
}

const struct command CMD_HELP = {
    .name = "help",
    .arguments = "[COMMAND]",
    .summary = "Show help",
    .details = "",
    .examples = "help install",
    .options = OPT(MARKDOWN) | OPT(MAN),
    .most = 2,
    .run = run,
};
