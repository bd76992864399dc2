#include "cli/follow.h"

void follow_open(struct follower *f, const char *path)
{
    if (!f->log)
        f->log = fopen(path, "re");
}

void follow_print(struct follower *f, FILE *out)
{
    char line[4096];
    if (!f->log)
        return;
    clearerr(f->log);
    while (fgets(line, sizeof line, f->log)) {
        if (f->label && !f->mid_line)
            fprintf(out, "%s | ", f->label);
        fputs(line, out);
        f->mid_line = !str_ends(line, "\n");
    }
    fflush(out);
}

void follow_close(struct follower *f)
{
    if (f->log)
        fclose(f->log);
    f->log = NULL;
}
