"""Uses each module that rests on a library of ours."""
import bz2
import ctypes
import lzma
import zlib

data = b"abc" * 1000
for module in bz2, lzma, zlib:
    assert module.decompress(module.compress(data)) == data

numbers = (ctypes.c_int * 3)(3, 1, 2)
pointer = ctypes.POINTER(ctypes.c_int)
order = ctypes.CFUNCTYPE(ctypes.c_int, pointer, pointer)(lambda x, y: x[0] - y[0])
ctypes.CDLL(None).qsort(numbers, 3, ctypes.sizeof(ctypes.c_int), order)
assert list(numbers) == [1, 2, 3]
print("all work")
