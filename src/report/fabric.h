/* What keeps an install off the fabric, by what its recipe says under `fabric`. */
#ifndef HPCPKG_REPORT_FABRIC_H
#define HPCPKG_REPORT_FABRIC_H

#include "graph/node.h"
#include "host/machine.h"

/* A sentence for each fault in how it was built, in this environment, and in its settings' files.
 */
strs fabric_faults(struct arena *a, const struct node *install, const struct recipe *recipe,
                   const struct fabric *fabric);
/* As users name them: mlx5_0:1. */
strs fabric_active_ports(struct arena *a, const struct fabric *fabric);
/* Why a link carries less than it should, or NULL. */
const char *fabric_link_fault(const struct adapter_port *port);

#endif
