/* `doctor`. Each finding is a line of text and, for --json, the same facts as data. */
#include "cli/output.h"
#include "cli/session.h"
#include "graph/match.h"
#include "host/compilers.h"
#include "host/host.h"
#include "host/machine.h"
#include "host/platform.h"
#include "report/fabric.h"
#include "report/program.h"
#include "store/lifecycle.h"
#include "store/paths.h"
#include "util/fs.h"
#include "util/tree.h"

struct report {
    struct session *session;
    struct arena *arena;
    const char *sysfs;
    struct fabric fabric;
    json_t *json;
    strs advice;
    const char *heading;
};

PRINTF_LIKE(3) static void line(struct report *r, const char *heading, const char *format, ...)
{
    va_list rest;
    va_start(rest, format);
    const char *text = str_vfmt(r->arena, format, rest);
    va_end(rest);
    if (!given(r->session, OPT_JSON))
        printf("%s %s\n",
               styled(r->arena, stdout, STYLE_BOLD,
                      str_fmt(r->arena, "%-10s", str_eq(heading, r->heading) ? "" : heading)),
               text);
    r->heading = heading;
}

#define ADVISE(r, ...) PUSH((r)->arena, (r)->advice, str_fmt((r)->arena, __VA_ARGS__))

static json_t *add_list(struct report *r, const char *key)
{
    json_t *list = json_array();
    json_object_set_new(r->json, key, list);
    return list;
}

static void report_host(struct report *r)
{
    struct host *host = &r->session->host;
    const char *native = host_native_target(host);
    unsigned cpus = platform_cpu_count(r->arena);
    json_t *values = json_object();
    choices all = host_facts(host);
    line(r, "Host", "%s on %s (%s), %u CPU%s", host->os, host->arch, str_or(native, "unknown CPU"),
         cpus, plural(cpus));
    EACH (fact, all) {
        json_put(values, fact->name, fact->values.at[0]);
        if (!strs_has(fact->values, "none"))
            line(r, "Host", HOST_KEY "%s=%s", fact->name, fact->values.at[0]);
    }
    json_object_set_new(r->json, "host",
                        json_pack("{s:s, s:s, s:o, s:i, s:o}", "os", host->os, "arch", host->arch,
                                  "native", json_text(native), "cpus", (int)cpus, "facts", values));
}

static bool report_compilers(struct report *r)
{
    struct arena *a = r->arena;
    strs names = str_split(a, LANGUAGE_NAMES, " ");
    json_t *list = add_list(r, "compilers");
    nodes all = {0};
    if (!host_compilers(&r->session->host, &all, r->session->diag))
        return false;
    EACH (c, all) {
        strs languages = {0};
        struct diag stale = {.arena = a};
        host_check_compiler(&r->session->host, *c, r->session->host.arch, &stale);
        strs_extend(a, &r->advice, stale.warnings);
        for (size_t i = 0; i < names.n; i++)
            if ((*c)->install.programs[i])
                PUSH(a, languages, names.at[i]);
        line(r, "Compilers", "%s@%s: %s", (*c)->name, (*c)->version.text,
             strs_join(a, languages, ", "));
        json_array_append_new(list,
                              json_pack("{s:s, s:s, s:o}", "name", (*c)->name, "version",
                                        (*c)->version.text, "languages", json_texts(languages)));
    }
    strs_extend(a, &r->advice, r->session->host.compiler_notes);
    if (!all.n) {
        line(r, "Compilers", "none");
        ADVISE(r, "no compiler was found on PATH; load one, or declare it as an external");
    }
    return true;
}

static bool report_tools(struct report *r, recipe_list all)
{
    struct arena *a = r->arena;
    json_t *list = add_list(r, "tools");
    strs missing = {0};
    EACH (each, all) {
        const struct recipe *recipe = *each;
        nodes copies = {0};
        if (!str_eq(recipe->category, "build tool") || !recipe->detect.given)
            continue;
        if (!host_externals(&r->session->host, recipe, &copies, r->session->diag))
            return false;
        if (copies.n)
            line(r, "Tools", "%-18s %s", node_label(a, copies.at[0]),
                 str_or(copies.at[0]->install.program, copies.at[0]->install.prefix));
        else
            PUSH(a, missing, recipe->name);
        json_array_append_new(list,
                              json_pack("{s:s, s:o, s:b}", "name", recipe->name, "version",
                                        json_text(copies.n ? copies.at[0]->version.text : NULL),
                                        "buildable", recipe->releases.n > 0));
    }
    if (missing.n)
        line(r, "Tools", "not found: %s", strs_join(a, missing, ", "));
    return true;
}

static void report_services(struct report *r)
{
    struct arena *a = r->arena;
    const char *modules = machine_module_system(a), *scheduler = machine_scheduler(a),
               *root = r->session->root;
    struct file_system fs = machine_file_system(a, root);
    line(r, "Modules", "%s", str_or(modules, "none"));
    line(r, "Scheduler", "%s", str_or(scheduler, "none"));
    line(r, "Store", "%s", root);
    line(r, "Store", "%s, %s free, %s", fs.type, bytes_text(a, fs.free_bytes),
         fs.writable ? "writable" : "read-only for you");
    if (!modules)
        ADVISE(r, "`module load` needs Environment Modules: the package is environment-modules");
    if (fs.lock_problem && !fs_exists(root_path(a, root, ROOT_CLAIMS)))
        ADVISE(
            r,
            "set `locks: {method: claims}` before several nodes install at once: the store is on %s, and %s",
            fs.type, fs.lock_problem);
    json_object_set_new(r->json, "modules", json_text(modules));
    json_object_set_new(r->json, "scheduler", json_text(scheduler));
    json_object_set_new(r->json, "store",
                        json_pack("{s:o, s:o, s:f, s:b, s:o}", "root", json_text(root),
                                  "file_system", json_text(fs.type), "free_bytes", fs.free_bytes,
                                  "writable", fs.writable, "lock_problem",
                                  json_text(fs.lock_problem)));
}

static json_t *report_adapter(struct report *r, const struct adapter *adapter)
{
    json_t *ports = json_array();
    if (*adapter->emulated_over) {
        line(r, "Fabric", "%s: Soft-RoCE, in software over %s", adapter->name,
             adapter->emulated_over);
        ADVISE(r,
               "on %s, programs may hang or turn to TCP without the settings in "
               "docs/guides/checking-the-fabric.md",
               adapter->name);
    } else {
        line(r, "Fabric", "%s: %s, firmware %s, driver %s", adapter->name,
             *adapter->model ? adapter->model : "adapter",
             *adapter->firmware ? adapter->firmware : "unknown",
             *adapter->driver ? adapter->driver : "unknown");
    }
    EACH (p, adapter->ports) {
        line(r, "Fabric", "  port %s: %s (%s), %s, %s", p->number, p->state, p->physical_state,
             p->link_layer, p->rate);
        if (str_eq(p->state, "INIT"))
            ADVISE(r, "%s port %s has a link, but no subnet manager has set it up", adapter->name,
                   p->number);
        if (fabric_link_fault(p))
            ADVISE(r, "%s port %s runs at %s, which is %s; check its cable and its switch port",
                   adapter->name, p->number, p->rate, fabric_link_fault(p));
        json_array_append_new(
            ports, json_pack("{s:o, s:o, s:o, s:o, s:o}", "port", json_text(p->number), "state",
                             json_text(p->state), "physical_state", json_text(p->physical_state),
                             "link_layer", json_text(p->link_layer), "rate", json_text(p->rate)));
    }
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "name", json_text(adapter->name), "model",
                     json_text(adapter->model), "firmware", json_text(adapter->firmware), "driver",
                     json_text(adapter->driver), "emulated_over", json_text(adapter->emulated_over),
                     "ports", ports);
}

static void report_fabric(struct report *r)
{
    struct fabric fabric = r->fabric;
    json_t *adapters = add_list(r, "adapters");
    double locked = machine_locked_memory();
    const char *limit = locked < 0 ? "unlimited" : bytes_text(r->arena, locked);
    EACH (adapter, fabric.adapters)
        json_array_append_new(adapters, report_adapter(r, adapter));
    if (!fabric.adapters.n)
        line(r, "Fabric", "no RDMA adapter");
    line(r, "Fabric", "locked memory: %s", limit);
    json_object_set_new(r->json, "locked_memory",
                        locked < 0 ? json_null() : json_integer((json_int_t)locked));
    EACH (device, fabric.driverless)
        ADVISE(r, "the InfiniBand controller at %s has no driver", device->address);
    if (fabric.adapters.n && !fabric.user_verbs)
        ADVISE(r, "programs cannot reach the adapters; load the kernel module ib_uverbs");
    if (fabric.adapters.n && locked >= 0)
        ADVISE(r, "locked memory is limited to %s, and RDMA needs `ulimit -l unlimited`", limit);
    if (fabric.adapters.n && !fabric_active_ports(r->arena, &fabric).n)
        ADVISE(r, "no port is active, so nothing here can use the fabric");
}

static void report_gpus(struct report *r)
{
    json_t *gpus = add_list(r, "gpus");
    EACH (gpu, r->fabric.gpus) {
        line(r, "GPU", "%s at %s, %s%s", gpu->vendor, gpu->address,
             *gpu->driver ? "driver " : "no driver", gpu->driver);
        json_array_append_new(gpus,
                              json_pack("{s:s, s:o, s:o}", "vendor", gpu->vendor, "address",
                                        json_text(gpu->address), "driver", json_text(gpu->driver)));
    }
    if (!r->fabric.gpus.n)
        line(r, "GPU", "none");
}

static bool is_present(const struct report *r, const struct hardware *hardware)
{
    return tree_glob(r->arena, r->sysfs, hardware->sysfs).n;
}

/* A login node often lacks the devices that its builds are for, so the two are told apart. */
static void report_installs(struct report *r, const struct recipe *recipe, json_t *list)
{
    struct arena *a = r->arena;
    nodes installs = store_installs(&r->session->store, recipe->name, false);
    EACH (install, installs)
        EACH (hardware, recipe->hardware) {
            bool built_in = node_satisfies(a, *install, &hardware->spec),
                 present = is_present(r, hardware);
            if (!built_in && !present)
                continue;
            line(r, "Installed", "%s: %s is %s; %s", node_id(a, *install), hardware->device,
                 built_in ? "built in" : "not built in",
                 present ? "device present" : "no device here");
            json_array_append_new(list, json_pack("{s:s, s:s, s:o, s:b, s:b}", "name", recipe->name,
                                                  "hash", (*install)->hash, "device",
                                                  json_text(hardware->device), "built_in", built_in,
                                                  "device_present", present));
        }
}

static bool try_spec(struct report *r, const char *text, struct diag *d)
{
    struct world world = session_world(r->session);
    struct spec spec;
    struct graph graph;
    return spec_parse(r->arena, text, &spec, d) && resolve(r->arena, &world, &spec, &graph, d);
}

/* The package with support for each device that is here, as far as that resolves. */
static void suggest(struct report *r, const struct recipe *recipe, json_t *list)
{
    struct arena *a = r->arena;
    const char *spec = recipe->name;
    if (!try_spec(r, spec, &(struct diag){.arena = a})) {
        ADVISE(r, "`%s` does not resolve; `hpcpkg spec` tells why", spec);
        return;
    }
    EACH (hardware, recipe->hardware) {
        struct diag d = {.arena = a};
        const char *part = spec_text(a, &hardware->spec);
        const char *more =
            str_fmt(a, "%s%s%s", spec, strchr("+~", *part) && !strchr(spec, ' ') ? "" : " ", part);
        if (is_present(r, hardware) && try_spec(r, more, &d))
            spec = more;
        else if (d.message)
            ADVISE(r, "%s is here, but `%s` does not resolve; `hpcpkg spec` tells why",
                   hardware->device, more);
    }
    line(r, "Suggested", "hpcpkg install %s", spec);
    json_array_append_new(list, json_text(spec));
}

static bool examine_machine(struct report *r)
{
    recipe_list all = session_recipes(r->session);
    report_host(r);
    if (!report_compilers(r) || !report_tools(r, all))
        return false;
    report_services(r);
    report_fabric(r);
    report_gpus(r);
    json_t *installs = add_list(r, "installs"), *suggestions = add_list(r, "suggested");
    EACH (recipe, all)
        if ((*recipe)->hardware.n)
            report_installs(r, *recipe, installs);
    EACH (recipe, all)
        if ((*recipe)->hardware.n)
            suggest(r, *recipe, suggestions);
    return true;
}

static void report_use(struct report *r, const struct node *install, bool linked, json_t *list)
{
    struct arena *a = r->arena;
    const struct node *successor = lifecycle_successor(&r->session->store, install);
    const struct recipe *recipe = repos_find_or_null(&r->session->repos, install->name);
    line(r, linked ? "Links" : "Needs", "%s%s%s", node_id(a, install),
         successor ? ", replaced by " : "", successor ? node_id(a, successor) : "");
    json_array_append_new(list,
                          json_pack("{s:s, s:s, s:s, s:b, s:o}", "name", install->name, "version",
                                    install->version.text, "hash", install->hash, "linked", linked,
                                    "replaced_by", json_text(successor ? successor->hash : NULL)));
    if (recipe)
        strs_extend(a, &r->advice, fabric_faults(a, install, recipe, &r->fabric));
}

static bool examine_program(struct report *r, const char *name)
{
    struct program_use use;
    if (!program_examine(&r->session->store, name, &use, r->session->diag))
        return false;
    line(r, "Program", "%s", use.path);
    json_put(r->json, "program", use.path);
    json_object_set_new(r->json, "missing", json_texts(use.missing));
    strs_extend(r->arena, &r->advice, use.faults);
    json_t *installs = add_list(r, "installs");
    for (size_t i = 0; i < use.installs.n; i++)
        report_use(r, use.installs.at[i], i < use.linked, installs);
    if (!use.installs.n)
        line(r, "Links", "no install of %s", r->session->root);
    report_fabric(r);
    if (!r->fabric.adapters.n)
        ADVISE(r, "this node has no RDMA adapter; run this on a compute node, as in the job");
    if (!r->advice.n)
        line(r, "Advice", "nothing was found that keeps it off the fabric");
    return true;
}

static bool run(struct session *s)
{
    struct report r = {.session = s, .arena = s->arena};
    r.sysfs = path_absolute(s->arena, NULL, str_or(s->call.options[OPT_SYSFS], "/sys"));
    if (given(s, OPT_SYSFS) && !fs_is_dir(r.sysfs))
        return diag_input(s->diag, "%s is not a folder", r.sysfs);
    r.json = json_object();
    r.fabric = machine_fabric(s->arena, r.sysfs);
    bool ok = s->call.words.n ? examine_program(&r, s->call.words.at[0]) : examine_machine(&r);
    for (size_t i = 0; ok && i < r.advice.n; i++)
        line(&r, "Advice", "%s", r.advice.at[i]);
    json_object_set_new(r.json, "advice", json_texts(r.advice));
    if (ok && given(s, OPT_JSON))
        return print_json(s->arena, r.json);
    json_decref(r.json);
    return ok;
}

const struct command CMD_DOCTOR = {
    .name = "doctor",
    .arguments = "[PROGRAM]",
    .summary = "Report on this machine, or on what keeps a program off the fabric",
    .details =
        "It covers compilers, tools, the module system, the scheduler, the store's file system, adapters and "
        "GPUs. For each install it tells support that is built in from a device that is present, and it suggests what to install. "
        "For a program, which it does not run, it lists the installs that it uses and whether they are replaced, "
        "and names the settings and ports that would slow it down.",
    .examples = "doctor\ndoctor ./hello\ndoctor --sysfs ./compute-node-sys",
    .options = OPT(JSON) | OPT(SYSFS),
    .most = 1,
    .needs = NEEDS_STORE,
    .run = run,
};
