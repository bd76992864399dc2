/* libFuzzer's entry point. scripts/fuzz builds one program from each file here. */
#ifndef HPCPKG_TESTS_FUZZ_H
#define HPCPKG_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
