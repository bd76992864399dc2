#include "cli/command.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/session.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <unistd.h>

enum { KEPT_BYTES = 4 << 20 };

/* Otherwise a log or a lock could be opened as standard output. */
static void fill_standard_streams(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

static bool run(struct session *s, strs argv)
{
    if (!command_line_parse(s->arena, argv, &s->call, s->diag)) {
        if (!s->call.command)
            hint_for_foreign_command(s->call.words, s->diag);
        return false;
    }
    const struct command *command = s->call.command;
    if (given(s, OPT_VERSION)) {
        puts("hpcpkg " HPCPKG_VERSION);
    } else if (given(s, OPT_HELP) && command) {
        help_command(s->arena, command);
    } else if (given(s, OPT_HELP)) {
        help_overview(s->arena);
    } else if (!command) {
        diag_input(s->diag, "no command was given");
        return diag_hint(s->diag, "try `hpcpkg install ucx`, or `hpcpkg --help` for the commands");
    } else {
        return session_open(s, command->needs) && command->run(s);
    }
    return true;
}

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct diag diag = {.arena = &arena};
    struct session session = {.arena = &arena, .diag = &diag};
    fill_standard_streams();
    signal(SIGCHLD, SIG_DFL);
    /* Otherwise each scratch arena is handed back to the kernel, and faulted in again. */
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
    bool ok = run(&session, strs_from(&arena, (const char *const *)argv + (argc > 0)));
    if (ok && (fflush(stdout) != 0 || ferror(stdout)))
        ok = diag_errno(&diag, "cannot write the output");
    session_close(&session);
    print_warnings(&diag);
    if (!ok && diag.message)
        print_diag(&diag, NULL);
    int status = ok ? 0 : diag.kind ? (int)diag.kind : DIAG_FAILED;
    arena_free(&arena);
    /* Dying of the signal tells a calling shell script to stop too. */
    if (session.interrupted_by)
        raise(session.interrupted_by);
    return status;
}
