#include "report/fabric.h"

#include "graph/apply.h"
#include "graph/match.h"
#include "util/fs.h"

#include <fnmatch.h>
#include <stdlib.h>

/* In a recipe's `ways`, this stands for each active port. */
#define PORT "PORT"

strs fabric_active_ports(struct arena *a, const struct fabric *fabric)
{
    strs names = {0};
    EACH (adapter, fabric->adapters)
        EACH (port, adapter->ports)
            if (str_eq(port->state, "ACTIVE"))
                PUSH(a, names, str_fmt(a, "%s:%s", adapter->name, port->number));
    return names;
}

/* Ethernet often has one lane, and HDR100 and NDR200 have two. */
const char *fabric_link_fault(const struct adapter_port *port)
{
    if (!str_eq(port->state, "ACTIVE") || !str_eq(port->link_layer, "InfiniBand"))
        return NULL;
    return strstr(port->rate, "(1X")    ? "one lane"
           : strstr(port->rate, " SDR") ? "the lowest speed"
                                        : NULL;
}

/* The last `KEY = VALUE` of a file. What follows a `[section]` holds only on some machines. */
static const char *value_in_file(struct arena *a, const char *path, const char *key)
{
    strs lines = str_split(a, str_or(fs_read_or_null(a, path), ""), "\r\n");
    const char *value = NULL;
    EACH (each, lines) {
        const char *line = str_trim(a, str_ndup(a, *each, strcspn(*each, "#")));
        const char *equals = strchr(line, '=');
        if (*line == '[')
            break;
        if (equals && str_eq(str_trim(a, str_ndup(a, line, (size_t)(equals - line))), key))
            value = str_trim(a, equals + 1);
    }
    return value;
}

struct choice_made {
    const char *value; /* NULL if none is */
    const char *text;  /* as the user would find it */
};

static struct choice_made choice_made(struct arena *a, const struct node *install,
                                      const struct fabric_setting *setting)
{
    const char *value = getenv(setting->variable);
    struct applier ap = applier_for(a, install, &(struct diag){.arena = a});
    if (value)
        return (struct choice_made){value, str_fmt(a, "%s=%s", setting->variable, value)};
    EACH (file, setting->files) {
        const char *path = path_absolute(a, NULL, apply_text(&ap, *file, setting->loc));
        if ((value = value_in_file(a, path, setting->key)))
            return (struct choice_made){value,
                                        str_fmt(a, "%s=%s in %s", setting->key, value, path)};
    }
    return (struct choice_made){0};
}

static bool names_way(strs chosen, strs way, const char *port)
{
    EACH (name, way)
        EACH (each, chosen)
            if (fnmatch(str_eq(*name, PORT) ? port : *name, *each, 0) == 0)
                return true;
    return false;
}

/* A list names what may be used, or after a `^` what may not. With no port here, as on a login
 * node, any name that is shaped like a port's may be right on another. */
static bool leaves_a_way(struct arena *a, const char *value, strs ways, strs ports)
{
    bool excludes = *value == '^';
    strs chosen = str_split(a, value + excludes, ", \t\"'\\");
    if (!ports.n)
        ports = STRS(a, excludes ? "" : "*:[0-9]*");
    EACH (way, ways)
        EACH (port, ports)
            if (names_way(chosen, str_split(a, *way, " "), *port) != excludes)
                return true;
    return !chosen.n;
}

strs fabric_faults(struct arena *a, const struct node *install, const struct recipe *recipe,
                   const struct fabric *fabric)
{
    const struct fabric_use *use = &recipe->fabric;
    strs faults = {0}, ports = fabric_active_ports(a, fabric);
    if (!node_holds(install, use->needs))
        return STRS(a, str_fmt(a, "%s cannot use the fabric, since it was built without `%s`",
                               node_id(a, install), spec_text(a, &use->needs.at[0].all)));
    EACH (setting, use->settings) {
        struct choice_made made = choice_made(a, install, setting);
        if (made.value && node_holds(install, setting->when) &&
            !leaves_a_way(a, made.value, setting->ways, ports))
            PUSH(a, faults, str_fmt(a, "%s keeps %s off the fabric", made.text, install->name));
    }
    return faults;
}
