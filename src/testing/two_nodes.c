#include "testing/two_nodes.h"

#include "util/fs.h"
#include "util/pattern.h"
#include "util/proc.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SECONDS_TO_ANSWER = 120 };
#define PACKETS_LABEL "packets:"

static bool find_launcher(struct arena *a, const char *name, struct two_nodes *two, struct diag *d)
{
    two->launcher = path_search(a, path_dirs(a), name);
    return two->launcher || diag_fail(d, "there is no %s on PATH to reach the nodes with", name);
}

bool two_nodes_of_hosts(struct arena *a, const char *list, struct two_nodes *out, struct diag *d)
{
    const char *name = "[[:alnum:]][[:alnum:]._-]*";
    out->hosts = str_split(a, list, ",");
    if (!str_eq(pattern_find(a, str_fmt(a, "%s,%s", name, name), list), list))
        return diag_input(d, "`%s` is not two hosts' names with a comma between them", list);
    if (str_eq(out->hosts.at[0], out->hosts.at[1]))
        return diag_input(d, "%s is named twice, and the tests need two nodes", out->hosts.at[0]);
    return find_launcher(a, "ssh", out, d);
}

static bool allocate(struct arena *a, const struct slurm_settings *settings, strs words,
                     struct diag *d)
{
    const char *const options[][2] = {{"account", settings->account},
                                      {"partition", settings->partition},
                                      {"time", settings->time}};
    strs argv = STRS(a, "salloc", "--job-name=hpcpkg-test", "--nodes=2", "--ntasks-per-node=1");
    for (size_t i = 0; i < COUNT(options); i++)
        if (options[i][1])
            PUSH(a, argv, str_fmt(a, "--%s=%s", options[i][0], options[i][1]));
    PUSH(a, argv, str_or(path_real(a, "/proc/self/exe"), "hpcpkg"));
    strs_extend(a, &argv, words);
    return proc_replace(a, argv, env_current(a), NULL, d);
}

bool two_nodes_from_slurm(struct arena *a, const struct slurm_settings *settings, strs words,
                          struct two_nodes *out, struct diag *d)
{
    const char *list = getenv("SLURM_JOB_NODELIST");
    out->slurm = true;
    if (!find_launcher(a, "srun", out, d))
        return false;
    if (!list)
        return allocate(a, settings, words, d);
    struct proc p = {.argv = STRS(a, "scontrol", "show", "hostnames", list),
                     .timeout = SECONDS_TO_ANSWER};
    if (!proc_run(a, &p, d))
        return diag_note(d, "%s", str_trim(a, p.output));
    out->hosts = str_split(a, p.output, "\n");
    if (out->hosts.n < 2) {
        diag_input(d, "this Slurm job has only %s, and the tests need two nodes", list);
        return diag_hint(d, "run it in a job with --nodes=2, or outside any job");
    }
    out->hosts.n = 2;
    return true;
}

static bool write_program(const char *path, const char *text, struct diag *d)
{
    return fs_replace(path, text, strlen(text), d) &&
           (chmod(path, 0700) == 0 || diag_errno(d, "cannot make %s a program", path));
}

/* On a node, runs the shell text in the file that it is given. Neither ssh nor sshd ends a command
 * whose client has gone, so it watches that file. */
static const char *enter_text(struct arena *a, const struct plan *plan, unsigned timeout)
{
    return str_fmt(a,
                   "#!/bin/sh\n"
                   "job=%s/$1\n"
                   "text=$(cat \"$job\") || exit\n"
                   "while kill -0 $$; do cat \"$job\" || kill $$; sleep 1; done >/dev/null 2>&1 &\n"
                   "cd %s && exec env -i %s timeout -k 5 %u /bin/sh -c \"$text\"\n",
                   str_shell_word(a, plan->stage), str_shell_word(a, plan->source_dir),
                   strs_shell_line(a, plan->check_env), timeout);
}

/* The command goes by a file, so that no login shell, of whatever kind, has to parse it. */
static const char *on_text(struct arena *a, const struct two_nodes *two, const char *stage)
{
    const char *enter = str_shell_word(a, path_join(a, stage, "enter"));
    const char *how =
        two->slurm
            ? str_fmt(a, "--nodes=1 --ntasks=1 --mpi=none --chdir=/ --nodelist=\"$host\" %s", enter)
            : str_fmt(a, "-o BatchMode=yes -- \"$host\" %s", str_shell_word(a, enter));
    return str_fmt(a,
                   "#!/bin/sh\n"
                   "host=$1 && shift && job=$(mktemp %s/job.XXXXXX) || exit\n"
                   "printf '%%s\\n' \"$*\" >\"$job\" && exec %s %s \"${job##*/}\"\n",
                   str_shell_word(a, stage), str_shell_word(a, two->launcher), how);
}

bool two_nodes_prepare(const struct two_nodes *two, struct plan *plan, unsigned timeout,
                       struct diag *d)
{
    struct arena *a = d->arena;
    strs *env = &plan->check_env;
    const char *on = path_join(a, plan->stage, "on");
    /* Sockets and shared memory do not belong on a network file system. */
    env_unset(env, "TMPDIR");
    env_set(a, env, "HPCPKG_HOSTS", strs_join(a, two->hosts, " "));
    if (!write_program(path_join(a, plan->stage, "enter"), enter_text(a, plan, timeout), d) ||
        !write_program(on, on_text(a, two, plan->stage), d))
        return false;
    env_set(a, env, "HPCPKG_ON", on);
    env_inherit(a, env, two->slurm ? "SLURM_*" : "SSH_AUTH_SOCK");
    env_inherit(a, env, "KRB5*");
    if (two->slurm) {
        env_set(a, env, "SLURM_OVERLAP", "1");
        env_set(a, env, "SLURM_EXPORT_ENV", "ALL");
        env_set(a, env, "PATH",
                str_fmt(a, "%s:%s", env_get(*env, "PATH"), path_dir(a, two->launcher)));
    }
    return true;
}

bool two_nodes_read_traffic(const struct two_nodes *two, const struct plan *plan, unsigned wanted,
                            struct traffic *out, struct diag *d)
{
    struct arena *a = d->arena;
    /* A port's first counter of these: InfiniBand's own, Soft-RoCE's, and other drivers'. */
    const char *text = str_fmt(
        a,
        "for port in %s/class/infiniband/*/ports/*; do "
        "for name in counters/port_xmit_packets hw_counters/sent_pkts hw_counters/tx_pkts; do "
        "sed 's/^/" PACKETS_LABEL "/' \"$port/$name\" 2>/dev/null && break; done; done; true",
        str_shell_word(a, two->sysfs));
    *out = (struct traffic){.wanted = wanted};
    for (size_t i = 0; i < COUNT(out->packets); i++) {
        const char *host = two->hosts.at[i];
        struct proc p = {.argv = STRS(a, path_join(a, plan->stage, "on"), host, text),
                         .env = &plan->check_env,
                         .timeout = SECONDS_TO_ANSWER};
        if (!proc_run(a, &p, d))
            return diag_fail(d, "%s cannot be reached, or does not see the folder %s: %s", host,
                             path_dir(a, plan->stage),
                             *p.output ? str_trim(a, p.output) : d->message);
        strs lines = str_split(a, p.output, "\n");
        EACH (line, lines)
            out->packets[i] += strtoull(str_or(str_after(*line, PACKETS_LABEL), "0"), NULL, 10);
        if (wanted && !pattern_find(a, "^" PACKETS_LABEL, p.output))
            return diag_fail(
                d, "%s has no RDMA adapter that counts its packets in %s/class/infiniband", host,
                two->sysfs);
    }
    return true;
}

bool two_nodes_check_traffic(const struct two_nodes *two, const struct plan *plan,
                             const struct traffic *before, uint64_t *fewest, struct diag *d)
{
    struct traffic now;
    uint64_t sent[2];
    if (!two_nodes_read_traffic(two, plan, before->wanted, &now, d))
        return false;
    for (size_t i = 0; i < COUNT(sent); i++)
        sent[i] = now.packets[i] > before->packets[i] ? now.packets[i] - before->packets[i] : 0;
    size_t lesser = sent[1] < sent[0];
    *fewest = sent[lesser];
    return *fewest >= before->wanted ||
           diag_fail(d,
                     "the traffic did not go over RDMA: the adapters of %s sent %" PRIu64
                     " packets, and the test needs %u",
                     two->hosts.at[lesser], *fewest, before->wanted);
}
