/* Printing. Data goes to standard output; progress and errors go to standard error. */
#ifndef HPCPKG_CLI_OUTPUT_H
#define HPCPKG_CLI_OUTPUT_H

#include "graph/node.h"
#include "util/diag.h"
#include "util/json.h"

#include <stdio.h>

enum style {
    STYLE_BOLD = 1,
    STYLE_DIM = 2,
    STYLE_RED = 31,
    STYLE_GREEN,
    STYLE_YELLOW,
    STYLE_CYAN = 36
};

/* Whether the stream is a terminal that can be redrawn. */
bool is_terminal(FILE *stream);
/* `text` in colour, if the stream is a terminal and NO_COLOR is not set. */
const char *styled(struct arena *a, FILE *stream, enum style style, const char *text);

/* The columns of the terminal, or 0 if the stream is none. */
size_t terminal_width(FILE *stream);
/* `text` broken into lines of at most `width`, for printing from `column`, with later lines
 * starting at `indent`. A longer word stays whole. A width of 0 breaks nothing. */
const char *wrapped(struct arena *a, const char *text, size_t column, size_t indent, size_t width);

/* Prints and frees the value. Returns true, for a command to end on. */
bool print_json(struct arena *a, json_t *value);
/* `about` may be NULL. */
void print_diag(const struct diag *d, const char *about);
/* Prints the warnings gathered so far, and forgets them. */
void print_warnings(struct diag *d);
/* A line of progress: a verb, right-aligned, and the rest. */
void print_status(struct arena *a, const char *verb, const char *format, ...) PRINTF_LIKE(3);

/* A NAME=value line as a shell would take it, and a list of them as an object. */
const char *env_assignment(struct arena *a, const char *line);
json_t *variables_to_json(struct arena *a, strs env);
json_t *hashes_to_json(nodes list);

/* In local time, to the minute. */
const char *date_text(struct arena *a, double since_epoch);
const char *seconds_text(struct arena *a, double seconds);
const char *bytes_text(struct arena *a, double bytes);

/* Asks the user, and fails unless the answer is yes. `done` ends the sentence "nothing was ...". */
bool ask(const char *question, const char *done, struct diag *d);

#endif
