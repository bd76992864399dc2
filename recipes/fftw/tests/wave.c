/* Transforms a plane wave whose rows are spread over the ranks, and prints each peak of the result.
 */
#include <complex.h>
#include <fftw3-mpi.h>
#include <math.h>
#include <stdio.h>

#ifdef SINGLE
#define FFTW(name) fftwf_##name
#else
#define FFTW(name) fftw_##name
#endif

enum { SIDE = 32 };

int main(int argc, char **argv)
{
    int rank;
    ptrdiff_t rows, first;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    FFTW(mpi_init)();
    ptrdiff_t size = FFTW(mpi_local_size_2d)(SIDE, SIDE, MPI_COMM_WORLD, &rows, &first);
    FFTW(complex) *data = FFTW(alloc_complex)(size);
    FFTW(plan)
    plan =
        FFTW(mpi_plan_dft_2d)(SIDE, SIDE, data, data, MPI_COMM_WORLD, FFTW_FORWARD, FFTW_ESTIMATE);

    for (int i = 0; i < rows * SIDE; i++)
        data[i] = cexp(2 * M_PI * I * (19 * (first + i / SIDE) + 5 * (i % SIDE)) / SIDE);
    FFTW(execute)(plan);
    for (int i = 0; i < rows * SIDE; i++)
        if (cabs(data[i]) > 0.01)
            printf("rank %d: %.0f at (%d, %d)\n", rank, cabs(data[i]), (int)first + i / SIDE,
                   i % SIDE);
    return MPI_Finalize();
}
