/* Named facts about the host, such as its Cray network, which recipes test as `host.NAME=VALUE`. */
#ifndef HPCPKG_HOST_FACTS_H
#define HPCPKG_HOST_FACTS_H

#include "host/host.h"

/* Every fact that a repository defines or the configuration sets, by name. */
choices host_facts(struct host *host);

#endif
