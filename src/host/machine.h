/* What `doctor` reports of the machine, beyond what the resolver needs to know. */
#ifndef HPCPKG_HOST_MACHINE_H
#define HPCPKG_HOST_MACHINE_H

#include "util/text.h"

struct adapter_port {
    const char *number, *state, *physical_state, *rate, *link_layer;
};

struct adapter {
    const char *name, *model, *firmware, *driver; /* empty where sysfs does not say */
    const char *emulated_over; /* for Soft-RoCE, the Ethernet interface; else empty */
    VEC(struct adapter_port) ports;
};

struct pci_device {
    const char *address, *vendor;
    const char *driver; /* empty if none is bound */
};
typedef VEC(struct pci_device) pci_devices;

struct fabric {
    VEC(struct adapter) adapters;
    pci_devices driverless; /* InfiniBand controllers that no driver has claimed */
    pci_devices gpus;
    bool user_verbs; /* programs can reach the adapters */
};

/* `sysfs` is /sys, or a copy of it. */
struct fabric machine_fabric(struct arena *a, const char *sysfs);

struct file_system {
    const char *type;
    double free_bytes;
    bool writable;
    const char *lock_problem; /* NULL if locks should hold across nodes */
};

/* Of `path`, or of the nearest folder above it that exists. */
struct file_system machine_file_system(struct arena *a, const char *path);

/* These give NULL if there is none. */
const char *machine_module_system(struct arena *a);
const char *machine_scheduler(struct arena *a);
/* Bytes, or a negative number for no limit. */
double machine_locked_memory(void);

#endif
