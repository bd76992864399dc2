/* What became of each package of an install, for CI to keep. */
#ifndef HPCPKG_REPORT_OUTCOMES_H
#define HPCPKG_REPORT_OUTCOMES_H

#include "graph/events.h"
#include "report/junit.h"
#include "util/json.h"

/* Start one with the fields up to `next`. */
struct outcomes {
    struct arena *arena;
    const char *root;
    double started;
    struct observer next; /* is told everything too */
    VEC(struct outcome *) list;
    struct map by_hash;
};

struct observer outcomes_observer(struct outcomes *o);
/* Call it before the install changes the nodes' states. */
void outcomes_expect(struct outcomes *o, const struct graph *graph);

/* `error` is how the whole command failed, or NULL. */
test_cases outcomes_cases(const struct outcomes *o, const struct diag *error);
json_t *outcomes_summary(const struct outcomes *o, const struct diag *error);
/* Copies the logs of what was built or restored, or tried to be. The summary then names the copies.
 */
bool outcomes_keep_logs(struct outcomes *o, const char *dir, struct diag *d);

#endif
