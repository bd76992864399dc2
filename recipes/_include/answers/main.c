/* Does this MPI compute rightly? Each answer is compared with one that is worked out without the
 * call in question. It needs MPI 3.1, takes any number of ranks, and writes in the working folder.
 *
 * usage: answers [PART...] [ADVISORY...]
 * With no part, it tries all. A wrong answer is excused if its advisory is named. */
#include "answers.h"

#include <stdarg.h>

enum { TRIED, WRONG, EXCUSED, TALLIES };

static const struct {
    const char *name;
    void (*run)(void);
} PARTS[] = {{"reductions", try_reductions}, {"collectives", try_collectives},
             {"neighbors", try_neighbors},   {"datatypes", try_datatypes},
             {"files", try_files},           {"windows", try_windows}};

const char *const FORM_NAMES[] = {"blocking", "non-blocking", "persistent"};
MPI_Request pending;

static char **words;
static long tally[TALLIES];
static void *kept[256];
static int kept_count;

static bool is_named(const char *word)
{
    for (char **each = words; word && *each; each++)
        if (strcmp(*each, word) == 0)
            return true;
    return false;
}

/* A few examples of each known fault, and more of the others. */
static bool is_worth_showing(const char *fault)
{
    static const char *shown[64];
    static int count;
    int alike = 0;
    fault = fault ? fault : "";
    for (int i = 0; i < count; i++)
        alike += strcmp(shown[i], fault) == 0;
    if (alike >= (*fault ? 2 : 20) || count == COUNT(shown))
        return false;
    shown[count++] = fault;
    return true;
}

void expect(bool right, const char *fault, const char *format, ...)
{
    tally[TRIED]++;
    tally[is_named(fault) ? EXCUSED : WRONG] += !right;
    if (right || !is_worth_showing(fault))
        return;
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    printf("%s on rank %d: %s%s%s\n", is_named(fault) ? "known fault" : "error: wrong answer",
           rank_in(MPI_COMM_WORLD), text, fault ? "; see " : "", fault ? fault : "");
    fflush(stdout);
}

int rank_in(MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

int size_of(MPI_Comm comm)
{
    int size;
    MPI_Comm_size(comm, &size);
    return size;
}

void *zeros(size_t bytes)
{
    void *memory = kept_count < COUNT(kept) ? calloc(bytes + 1, 1) : NULL;
    if (!memory) {
        puts("error: out of memory");
        exit(2);
    }
    return kept[kept_count++] = memory;
}

int *ints(size_t count, int first, int step)
{
    int *values = zeros(count * sizeof(int));
    for (size_t i = 0; i < count; i++)
        values[i] = first + (int)i * step;
    return values;
}

void release(void)
{
    while (kept_count)
        free(kept[--kept_count]);
}

bool same_ints(const int *x, const int *y, size_t count)
{
    return memcmp(x, y, count * sizeof(int)) == 0;
}

void finish(enum form form)
{
    if (form == PERSISTENT)
        MPI_Start(&pending);
    if (form != BLOCKING)
        MPI_Wait(&pending, MPI_STATUS_IGNORE);
    if (form == PERSISTENT)
        MPI_Request_free(&pending);
}

/* By plain sends, so that a broken reduction cannot hide itself. */
static void add_up(long *totals)
{
    if (rank_in(MPI_COMM_WORLD) != 0)
        MPI_Send(tally, TALLIES, MPI_LONG, 0, 0, MPI_COMM_WORLD);
    for (int from = 0; rank_in(MPI_COMM_WORLD) == 0 && from < size_of(MPI_COMM_WORLD); from++) {
        if (from)
            MPI_Recv(tally, TALLIES, MPI_LONG, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < TALLIES; i++)
            totals[i] += tally[i];
    }
    memset(tally, 0, sizeof tally);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    words = argv + 1;
    bool speaks = rank_in(MPI_COMM_WORLD) == 0, chosen = false;
    long totals[TALLIES] = {0};
    for (int i = 0; i < COUNT(PARTS); i++)
        chosen |= is_named(PARTS[i].name);
    for (int i = 0; i < COUNT(PARTS); i++) {
        if (chosen && !is_named(PARTS[i].name))
            continue;
        double started = MPI_Wtime();
        long before = totals[WRONG];
        PARTS[i].run();
        add_up(totals);
        if (speaks)
            printf("%s: %ld wrong, in %.1f s\n", PARTS[i].name, totals[WRONG] - before,
                   MPI_Wtime() - started);
        fflush(stdout);
    }
    if (speaks)
        printf("ranks: %d, answers: %ld, excused: %ld, wrong: %ld\n", size_of(MPI_COMM_WORLD),
               totals[TRIED], totals[EXCUSED], totals[WRONG]);
    MPI_Finalize();
    return totals[WRONG] != 0;
}
