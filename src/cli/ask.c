#include "cli/ask.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

bool ask(const char *question, const char *done, struct diag *d)
{
    char answer[16] = "";
    fprintf(stderr, "%s [y/N] ", question);
    bool answered = fgets(answer, sizeof answer, stdin);
    if (!answered || !isatty(STDIN_FILENO))
        fputc('\n', stderr);
    if (!answered) {
        diag_input(d, "there was no answer, so nothing was %s", done);
        return diag_hint(d, "-y goes on without asking");
    }
    return tolower((unsigned char)*answer) == 'y' || diag_fail(d, "nothing was %s", done);
}
