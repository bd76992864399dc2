/* The names by which scanners know a package: a package URL, and a CPE where the recipe has one. */
#ifndef HPCPKG_REPORT_IDENTIFIERS_H
#define HPCPKG_REPORT_IDENTIFIERS_H

#include "graph/node.h"

/* The recipe's `purl` with the node's version, or else a generic one. `recipe` may be NULL. */
const char *identifier_purl(struct arena *a, const struct recipe *recipe, const struct node *node);
/* In the form of CPE 2.3, with all of its fields. NULL unless the recipe gives a valid one. */
const char *identifier_cpe(struct arena *a, const struct recipe *recipe, const struct node *node);

#endif
