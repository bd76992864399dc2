/* Finds the settings that can never apply, such as those for a misspelt package or variant. */
#ifndef HPCPKG_REQUEST_SETTINGS_H
#define HPCPKG_REQUEST_SETTINGS_H

#include "host/host.h"

/* Each warning has the setting's line. The recipes' index has to be open. */
void warn_of_idle_settings(struct host *host, struct diag *d);

#endif
