/* Changing the environment of a shell, for those who have no module system. */
#ifndef HPCPKG_MODULES_SHELL_H
#define HPCPKG_MODULES_SHELL_H

#include "util/text.h"

enum shell { SHELL_SH, SHELL_CSH, SHELL_FISH };

/* The syntax of a shell such as `/bin/zsh` or `-tcsh`. False if it is none that we know. */
bool shell_from_program(const char *program, enum shell *out);
/* That of the parent process if it is a shell, else that of $SHELL, else sh. */
enum shell shell_of_caller(struct arena *a);
/* `text` as one word for csh. */
const char *shell_csh_word(struct arena *a, const char *text);
/* One line of code that sets a variable, or unsets it if `value` is NULL. */
const char *shell_assignment(struct arena *a, enum shell shell, const char *name,
                             const char *value);

#endif
