/* For two ranks on two nodes: checks an allreduce, then times messages between them. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGE = 1 << 18 };

/* Seconds for one message, as half of a round trip. */
static double one_way(int rank, int bytes, int rounds)
{
    static char message[LARGE];
    double started = 0;
    for (int i = -1 - rounds / 10; i < rounds; i++) {
        if (i == 0)
            started = MPI_Wtime();
        if (rank == 0)
            MPI_Send(message, bytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(message, bytes, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Send(message, bytes, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
    }
    return (MPI_Wtime() - started) / rounds / 2;
}

int main(int argc, char **argv)
{
    char names[2][MPI_MAX_PROCESSOR_NAME], name[MPI_MAX_PROCESSOR_NAME] = "";
    int rank, size, length, sum = 0, rounds = argc > 1 ? atoi(argv[1]) : 1000;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != 2) {
        printf("the job has %d ranks, not 2\n", size);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    int mine = rank + 1;
    MPI_Allreduce(&mine, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Get_processor_name(name, &length);
    MPI_Allgather(name, sizeof name, MPI_CHAR, names, sizeof name, MPI_CHAR, MPI_COMM_WORLD);
    double small = one_way(rank, 8, rounds), large = one_way(rank, LARGE, 1 + rounds / 20);
    if (rank == 0)
        printf("ranks on %s and %s: sum=%d\nlatency: %.2f us\nbandwidth: %.2f MB/s\n", names[0],
               names[1], sum, small * 1e6, LARGE / large / 1e6);
    MPI_Finalize();
    return sum != 3 || strcmp(names[0], names[1]) == 0;
}
