/* The names that NVD gives to products. */
#ifndef HPCPKG_RECIPE_CPE_H
#define HPCPKG_RECIPE_CPE_H

#include "util/text.h"

enum cpe_field { CPE_PART, CPE_VENDOR, CPE_PRODUCT, CPE_VERSION, CPE_UPDATE, CPE_FIELDS = 11 };

/* All fields of `cpe:2.3:a:gnu:gcc`, `cpe:/a:gnu:gcc` or `gnu:gcc`, with their escapes, and `*` for
 * those that are left out. None if it is NULL or no CPE. */
strs cpe_fields(struct arena *a, const char *text);

#endif
