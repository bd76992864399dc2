#include "relink/build_log.h"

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

struct map log_commands(struct arena *a, const char *log)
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
