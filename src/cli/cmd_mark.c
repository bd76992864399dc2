#include "cli/session.h"

static bool run(struct session *s)
{
    return diag_fail(s->diag, "this command is not written yet");
}

const struct command CMD_MARK = {
    .name = "mark",
    .arguments = "",
    .summary = "Not written yet",
    .details = "",
    .examples = "mark",
    .run = run,
};
