# shellcheck shell=sh
# Sourced by a test that needs an NVIDIA GPU. It ends the test, with CUDA's reason, if there is none.
cat >has-gpu.c <<'END'
#include <cuda_runtime_api.h>
#include <stdio.h>
int main(void)
{
    int count = 0;
    cudaError_t error = cudaGetDeviceCount(&count);
    if (!count)
        printf("skipped: this host has no GPU that CUDA can use (%s)\n", cudaGetErrorString(error));
    return !count;
}
END
# shellcheck disable=SC2086 # lists of words
$CC $CPPFLAGS has-gpu.c -o has-gpu $LDFLAGS -lcudart || exit
./has-gpu || exit 0
