/* The bytes of a file, however large. */
#ifndef HPCPKG_BUILD_MAPPED_H
#define HPCPKG_BUILD_MAPPED_H

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct mapped {
    const char *bytes;
    size_t size;
};

static inline struct mapped mapped_open(const char *path)
{
    struct stat st;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    void *bytes = fd >= 0 && fstat(fd, &st) == 0
                      ? mmap(NULL, (size_t)st.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                      : MAP_FAILED;
    if (fd >= 0)
        close(fd);
    return bytes == MAP_FAILED ? (struct mapped){"", 0}
                               : (struct mapped){bytes, (size_t)st.st_size};
}

static inline void mapped_close(struct mapped file)
{
    if (file.size)
        munmap((void *)file.bytes, file.size);
}

#endif
