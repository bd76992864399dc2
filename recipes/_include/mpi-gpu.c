/* Two ranks exchange and reduce buffers that are in GPU memory. */
#include <cuda_runtime_api.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST = 1 << 20 };

static int host[MOST], wrong;

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        printf("error: %s\n", cudaGetErrorString(error));
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
}

static void fill(int *buffer, int count, int first, int step)
{
    for (int i = 0; i < count; i++)
        host[i] = first + i * step;
    check(cudaMemcpy(buffer, host, count * sizeof(int), cudaMemcpyHostToDevice));
    check(cudaDeviceSynchronize());
}

static void compare(const char *call, const int *buffer, int count, int first, int step)
{
    int right = 0;
    check(cudaMemcpy(host, buffer, count * sizeof(int), cudaMemcpyDeviceToHost));
    while (right < count && host[right] == first + right * step)
        right++;
    if (right < count)
        printf("error: %s of %d ints is wrong at %d\n", call, count, right);
    wrong += right < count;
}

int main(int argc, char **argv)
{
    int rank, *out, *in, total;
    check(cudaMalloc((void **)&out, sizeof host));
    check(cudaMalloc((void **)&in, sizeof host));
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int count = 4; count <= MOST; count *= 64) {
        MPI_Datatype every_other;
        MPI_Type_vector(count / 2 < 512 ? count / 2 : 512, 1, 2, MPI_INT, &every_other);
        MPI_Type_commit(&every_other);
        fill(out, count, rank + count, 1);
        fill(in, count, -1, 0);
        MPI_Sendrecv(out, count, MPI_INT, 1 - rank, 0, in, count, MPI_INT, 1 - rank, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        compare("MPI_Sendrecv", in, count, 1 - rank + count, 1);
        MPI_Sendrecv(out, 1, every_other, 1 - rank, 0, in, count, MPI_INT, 1 - rank, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        compare("a vector", in, count / 2 < 512 ? count / 2 : 512, 1 - rank + count, 2);
        MPI_Allreduce(out, in, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        compare("MPI_Allreduce", in, count, 1 + 2 * count, 2);
        MPI_Bcast(out, count, MPI_INT, 1, MPI_COMM_WORLD);
        compare("MPI_Bcast", out, count, 1 + count, 1);
        MPI_Type_free(&every_other);
    }
    MPI_Allreduce(&wrong, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("GPU buffers: %d wrong\n", total);
    MPI_Finalize();
    return total != 0;
}
