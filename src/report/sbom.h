/* A software bill of materials, in SPDX 2.3 JSON. */
#ifndef HPCPKG_REPORT_SBOM_H
#define HPCPKG_REPORT_SBOM_H

#include "graph/node.h"
#include "host/host.h"
#include "util/json.h"

/* `tool` is this program's name and version. */
json_t *sbom_document(struct arena *a, struct host *host, const struct graph *graph,
                      const char *tool);

#endif
