/* What lies between this machine and a server: proxies, certificate authorities and slow lines.
 * libcurl and git are given the same settings. */
#ifndef HPCPKG_FETCH_ROUTE_H
#define HPCPKG_FETCH_ROUTE_H

#include "fetch/sources.h"

#define ROUTE_STALL_VARIABLE "HPCPKG_STALL_SECONDS"
/* A transfer that stays below this many bytes a second has stalled. */
enum { ROUTE_STALL_RATE = 100 };

/* How long a stall may last. */
bool route_stall_seconds(unsigned *out, struct diag *d);
/* The certificates to trust, or NULL for the system's. */
const char *route_ca_file(const struct sources *s);
/* Whether any of the variables for proxies is set. */
bool route_names_proxy(void);
/* As http_explain_route, for a URL that `no_proxy` exempts or does not. */
void route_explain(const char *url, bool exempt, struct diag *d);

#endif
