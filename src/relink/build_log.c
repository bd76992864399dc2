#include "relink/build_log.h"

#include "audit/audit.h"
#include "cache/redact.h"
#include "store/paths.h"
#include "util/fs.h"

#define WORD_ENDS " \t\n/;&|()`'\"=<>,:{}"

const char *log_of_build(struct arena *a, const struct node *install)
{
    struct buf text = {.arena = a};
    if (!fs_read(meta_path(a, install->install.prefix, META_BUILD_LOG), SIZE_MAX / 2, &text,
                 &(struct diag){.arena = a}) ||
        str_starts(buf_text(&text), LOG_WITHHELD))
        return NULL;
    char *log = buf_lines(&text), *attempt = log; /* a build may have been taken up again */
    for (char *next; (next = strstr(attempt + !!*attempt, "\n==> building "));)
        attempt = next;
    char *end = strstr(attempt, "\n==> audit: ");
    if (end)
        *end = '\0';
    return log;
}

/* A step's command is quoted as for a shell, and may have many lines. */
static const char *end_of_step(const char *c)
{
    for (bool quoted = false; *c && (quoted || *c != '\n'); c++)
        if (*c == '\\' && !quoted && c[1])
            c++;
        else if (*c == '\'')
            quoted = !quoted;
    return c;
}

static bool stands_as_command(const char *line, const char *word)
{
    word -= word - line > 1 && word[-1] == ' ';
    return word == line || strchr("/;&|(`", word[-1]);
}

/* Each word of a recipe's step, and each word of the output that stands where a command would, or
 * ends a path. */
static struct map log_commands(struct arena *a, const char *log)
{
    struct map names = {0};
    for (const char *line = log, *end; *line; line = end + !!*end) {
        bool is_step = str_starts(line, "==> ") && line != log;
        end = is_step ? end_of_step(line) : strchrnul(line, '\n');
        for (const char *word = line; (word += strspn(word, WORD_ENDS)) < end;) {
            size_t length = strcspn(word, WORD_ENDS);
            if (word[length] != '/' && (is_step || stands_as_command(line, word)))
                map_put_bytes(a, &names, word, length, word);
            word += length;
        }
    }
    return names;
}

struct build_runs build_runs_of(struct arena *a, const struct node *install)
{
    const char *log = log_of_build(a, install), *line = log ? strstr(log, LOG_HELPER) : NULL;
    if (!log)
        return (struct build_runs){.why_any = "the log of its build is not at hand"};
    if (!line)
        return (struct build_runs){.commands = log_commands(a, log)};
    line += strlen(LOG_HELPER);
    return (struct build_runs){.why_any =
                                   str_fmt(a, "its build made %.*s for itself and may have run it",
                                           (int)strcspn(line, "\n"), line)};
}

const char *build_may_have_run(struct arena *a, const struct build_runs *runs, const char *name,
                               struct entry_points dep)
{
    if (runs->why_any)
        return runs->why_any;
    if (dep.module)
        return str_fmt(a, "its build may have imported %s of %s", dep.module, name);
    EACH (program, dep.programs)
        if (map_get(&runs->commands, *program))
            return str_fmt(a, "its build may have run %s of %s", *program, name);
    return NULL;
}
