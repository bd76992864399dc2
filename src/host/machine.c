#include "host/machine.h"

#include "util/fs.h"
#include "util/mounts.h"
#include "util/tree.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

static const char *attribute(struct arena *a, const char *dir, const char *name)
{
    return str_trim(a, str_or(fs_read_or_null(a, path_join(a, dir, name)), ""));
}

/* "4: ACTIVE" gives "ACTIVE". */
static const char *state_word(struct arena *a, const char *dir, const char *name)
{
    const char *text = attribute(a, dir, name), *colon = strstr(text, ": ");
    return colon ? colon + 2 : text;
}

static const char *driver_of(struct arena *a, const char *device)
{
    const char *target = fs_link_target(a, path_join(a, device, "driver"));
    return target ? path_base(target) : "";
}

static struct adapter read_adapter(struct arena *a, const char *dir)
{
    struct adapter adapter = {.name = path_base(dir),
                              .model = attribute(a, dir, "hca_type"),
                              .firmware = attribute(a, dir, "fw_ver"),
                              .driver = driver_of(a, path_join(a, dir, "device")),
                              .emulated_over = attribute(a, dir, "parent")};
    strs ports = tree_glob(a, dir, "ports/*");
    EACH (port, ports)
        PUSH(a, adapter.ports,
             {path_base(*port), state_word(a, *port, "state"), state_word(a, *port, "phys_state"),
              attribute(a, *port, "rate"), attribute(a, *port, "link_layer")});
    return adapter;
}

/* NULL for the makers of the display chips that every server has. */
static const char *gpu_vendor(const char *id)
{
    return str_eq(id, "0x10de")   ? "NVIDIA"
           : str_eq(id, "0x1002") ? "AMD"
           : str_eq(id, "0x8086") ? "Intel"
                                  : NULL;
}

static void read_pci_device(struct arena *a, const char *dir, struct fabric *fabric)
{
    const char *class = attribute(a, dir, "class"), *vendor = attribute(a, dir, "vendor");
    struct pci_device device = {path_base(dir), vendor, driver_of(a, dir)};
    if ((str_starts(class, "0x0207") || str_starts(class, "0x0c06")) && !*device.driver)
        PUSH(a, fabric->driverless, device);
    device.vendor = gpu_vendor(vendor);
    if ((str_starts(class, "0x03") || str_starts(class, "0x12")) && device.vendor)
        PUSH(a, fabric->gpus, device);
}

struct fabric machine_fabric(struct arena *a, const char *sysfs)
{
    struct fabric fabric = {.user_verbs = tree_glob(a, sysfs, "class/infiniband_verbs/uverbs*").n};
    strs adapters = tree_glob(a, sysfs, "class/infiniband/*"),
         devices = tree_glob(a, sysfs, "bus/pci/devices/*");
    EACH (dir, adapters)
        PUSH(a, fabric.adapters, read_adapter(a, *dir));
    EACH (dir, devices)
        read_pci_device(a, *dir, &fabric);
    return fabric;
}

struct file_system machine_file_system(struct arena *a, const char *path)
{
    struct mount mount = mount_of(a, path);
    struct file_system fs = {.type = mount.type, .lock_problem = mount_lock_problem(a, mount)};
    struct statvfs space;
    while (!fs_exists(path))
        path = path_dir(a, path);
    if (statvfs(path, &space) == 0)
        fs.free_bytes = (double)space.f_bavail * (double)space.f_frsize;
    fs.writable = access(path, W_OK) == 0;
    return fs;
}

const char *machine_module_system(struct arena *a)
{
    if (getenv("LMOD_CMD"))
        return str_trim(a, str_fmt(a, "Lmod %s", str_or(getenv("LMOD_VERSION"), "")));
    if (getenv("MODULESHOME"))
        return "Environment Modules";
    strs installed = tree_glob(a, "/usr/share", "[mM]odules/init/bash");
    strs_extend(a, &installed, tree_glob(a, "/usr/share", "lmod/lmod/init/bash"));
    return installed.n
               ? str_fmt(a, "installed, but not set up in this shell; run `. %s`", installed.at[0])
               : NULL;
}

const char *machine_scheduler(struct arena *a)
{
    static const char *const known[][2] = {{"sbatch", "Slurm"},
                                           {"pbsnodes", "PBS"},
                                           {"bsub", "LSF"},
                                           {"qconf", "Grid Engine"},
                                           {"flux", "Flux"}};
    strs path = path_dirs(a);
    for (size_t i = 0; i < COUNT(known); i++)
        if (path_search(a, path, known[i][0]))
            return known[i][1];
    return NULL;
}

double machine_locked_memory(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY
               ? -1
               : (double)limit.rlim_cur;
}
