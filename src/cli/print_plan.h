/* Shows the plans of an install. */
#ifndef HPCPKG_CLI_PRINT_PLAN_H
#define HPCPKG_CLI_PRINT_PLAN_H

#include "build/plan.h"
#include "util/json.h"

void print_plan(struct arena *a, const struct plan *plan);
json_t *plan_to_json(struct arena *a, const struct plan *plan);

#endif
