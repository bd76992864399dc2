/* Clearing out what failed and killed builds have left, and nothing that hpcpkg did not make. */
#ifndef HPCPKG_MANAGE_CLEAN_H
#define HPCPKG_MANAGE_CLEAN_H

#include "modules/publish.h"

/* Removes stages, logs and unfinished prefixes, and lists them in `removed`. */
bool clean_store(struct publisher *pub, bool downloads_too, strs *removed, struct diag *d);
/* Lists them and changes nothing. It takes no lock, so those of running builds are among them. */
bool clean_preview(struct publisher *pub, bool downloads_too, strs *removed, struct diag *d);

#endif
