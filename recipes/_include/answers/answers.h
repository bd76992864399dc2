/* What the parts of the program share. main.c says what it is for. */
#ifndef ANSWERS_H
#define ANSWERS_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
enum { UNTOUCHED = -7 }; /* what a buffer holds where nothing may arrive */

/* Counts one answer. `fault` is NULL, or the advisory under which some MPIs get this one wrong. */
void expect(bool right, const char *fault, const char *format, ...);
int rank_in(MPI_Comm comm);
int size_of(MPI_Comm comm);
/* Both are freed by `release`, with all the others. */
void *zeros(size_t bytes);
int *ints(size_t count, int first, int step);
void release(void);
bool same_ints(const int *x, const int *y, size_t count);

/* CALL(form, Bcast, Ibcast, ...) makes a collective call in one of its forms, to its end. */
enum form { BLOCKING, NONBLOCKING, PERSISTENT };
extern const char *const FORM_NAMES[];
extern MPI_Request pending;
void finish(enum form form);

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
enum { FORMS = 3 };
#define PREPARE(name, ...) MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &pending)
#else
enum { FORMS = 2 };
#define PREPARE(name, ...) 0
#endif
#define CALL(form, name, nonblocking, ...)                                                         \
    ((void)((form) == BLOCKING      ? MPI_##name(__VA_ARGS__)                                      \
            : (form) == NONBLOCKING ? MPI_##nonblocking(__VA_ARGS__, &pending)                     \
                                    : PREPARE(name, __VA_ARGS__)),                                 \
     finish(form))

void try_reductions(void);
void try_collectives(void);
void try_neighbors(void);
void try_datatypes(void);
void try_windows(void);
void try_files(void);

#endif
