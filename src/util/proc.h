/* Running other programs, and their environments. No shell is involved unless argv names one. */
#ifndef HPCPKG_UTIL_PROC_H
#define HPCPKG_UTIL_PROC_H

#include "util/diag.h"

#include <signal.h>

struct proc {
    strs argv;         /* a bare argv[0] is looked up on the PATH of `env` */
    const strs *env;   /* NAME=value lines; NULL keeps this process's own */
    const char *dir;   /* NULL stays in the current folder */
    const char *input; /* the file on standard input; NULL is /dev/null */
    int log_fd;        /* where the output goes; 0 collects it in `output` instead */
    unsigned timeout;  /* seconds, when output is collected; 0 waits for ever */
    /* If set, it is given the collected output as that comes, and `output` stays empty. */
    void (*sink)(void *context, const char *bytes, size_t length);
    void *context;

    const char *output; /* result: standard output and error together */
    int status;         /* result: the exit status, or 128 plus the signal */
};

/* True if the program ran and exited with 0. */
bool proc_run(struct arena *a, struct proc *p, struct diag *d);

/* Makes this process the program. It returns only if that fails. `dir` may be NULL. */
bool proc_replace(struct arena *a, strs argv, strs env, const char *dir, struct diag *d);

/* Makes this process inherit the orphans among its descendants, so that none can slip away. */
void proc_adopt_orphans(void);
/* Kills every descendant, and waits until all are gone. Safe in a signal handler. */
void proc_kill_descendants(void);

/* Seconds on a clock that never goes back. */
double proc_clock(void);
/* Seconds since 1970. */
double proc_date(void);
/* CPU seconds of the programs that have been run and have ended. */
double proc_children_cpu(void);
/* SIGINT, SIGTERM and SIGHUP. One that is ignored, as under nohup, is left out and stays so. */
sigset_t proc_stop_signals(void);

/* Lists of NAME=value lines. */
const char *env_get(strs env, const char *name);
/* The entries of its PATH, as they are written. */
strs env_path(struct arena *a, strs env);
void env_set(struct arena *a, strs *env, const char *name, const char *value);
void env_unset(strs *env, const char *name);
strs env_current(struct arena *a);
/* A variable of this process, or NULL if it is unset or empty. */
const char *env_value(const char *name);
/* Copies those of this process's variables whose names match the glob. */
void env_inherit(struct arena *a, strs *env, const char *glob);

#endif
