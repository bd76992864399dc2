/* The help, and what it has in common with the reference page and the man pages. */
#ifndef HPCPKG_CLI_HELP_H
#define HPCPKG_CLI_HELP_H

#include "cli/command.h"

#define HELP_TAGLINE "builds HPC packages from source, and writes their modules"
#define HELP_OPTION_RULES                                                                          \
    "Long options work anywhere on the line. After the first spec, `-y`, `-j`, `-f` and `-h` are " \
    "still options, and any other word with one dash turns a variant off. Data goes to standard "  \
    "output, and progress and errors to standard error."

/* By exit status. */
extern const char *const EXIT_MEANINGS[DIAG_UNSOLVABLE + 1];

/* "-j, --jobs N" */
const char *option_synopsis(struct arena *a, const struct option_info *option);
/* What follows the command's name in its usage line. */
const char *command_synopsis(struct arena *a, const struct command *command);

void help_overview(struct arena *a);
void help_command(struct arena *a, const struct command *command);
/* Writes hpcpkg.1, and a page such as hpcpkg-mirror-add.1 for each command. */
bool man_write_pages(struct arena *a, const char *dir, struct diag *d);

#endif
