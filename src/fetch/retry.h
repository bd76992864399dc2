/* Gets one file from a web server, and says when a place that failed is tried again. Sources and
 * the indexes of caches share this. */
#ifndef HPCPKG_FETCH_RETRY_H
#define HPCPKG_FETCH_RETRY_H

#include "fetch/http.h"
#include "util/url.h"

/* One try, with the user's login for the server. It writes the body to `path`, byte for byte and
 * always from its start. With no path it goes to `text`, in the arena of `d`. */
bool download_once(const struct sources *s, const char *url, const char *path, struct buf *text,
                   struct transfer *out, struct diag *d);

/* One place from which a file may come, and what came of trying it. */
struct attempt {
    const char *location;
    struct transfer transfer;
    struct diag diag;
    unsigned tries;
    double first, due; /* by proc_clock: when it first failed, and its next try or 0 */
};
typedef VEC(struct attempt) attempts;

/* Gets the file from attempt->location and checks it. It fills `transfer`, and `diag` if it fails.
 */
typedef bool attempt_body(void *context, struct attempt *attempt);

/* Tries the places until one serves. `failed` gets the last failure of each that had one. */
bool attempts_run(struct arena *a, strs locations, attempt_body *body, void *context,
                  attempts *failed);

#endif
