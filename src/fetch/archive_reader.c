#include "fetch/archive_reader.h"

#include "util/fs.h"

#include <archive.h>
#include <archive_entry.h>
#include <endian.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <unistd.h>

enum { BLOCK = 1 << 16 };

/* Of what a gzip file holds. libarchive does not compare it with the file's own. */
struct gzip_sum {
    uint32_t crc, size;
};

static void sum_add(struct gzip_sum *sum, const char *bytes, size_t length)
{
    uint32_t table[256], crc = ~sum->crc;
    for (uint32_t i = 0; i < COUNT(table); i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
    for (size_t i = 0; i < length; i++)
        crc = crc >> 8 ^ table[(crc ^ (unsigned char)bytes[i]) & 0xff];
    *sum = (struct gzip_sum){~crc, sum->size + (uint32_t)length};
}

/* With another size, the file is in several parts, and ends with the sum of only the last. */
static bool sum_differs(const char *path, struct gzip_sum sum)
{
    struct gzip_sum stated;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool has_end = lseek(fd, -(off_t)sizeof stated, SEEK_END) >= 0 &&
                   read(fd, &stated, sizeof stated) == sizeof stated;
    close(fd);
    return has_end && le32toh(stated.size) == sum.size && le32toh(stated.crc) != sum.crc;
}

static bool read_member(struct archive *in, const char *path, block_taker *take, void *context,
                        struct diag *d)
{
    char block[BLOCK];
    struct gzip_sum sum = {0};
    bool is_gzip = archive_filter_code(in, 0) == ARCHIVE_FILTER_GZIP, has_any = false;
    la_ssize_t got;
    for (; (got = archive_read_data(in, block, sizeof block)) > 0; has_any = true) {
        if (is_gzip)
            sum_add(&sum, block, (size_t)got);
        if (!take(context, block, (size_t)got))
            return false;
    }
    if (got < 0)
        return diag_input(d, "%s", str_or(archive_error_string(in), "it is damaged"));
    if (is_gzip && sum_differs(path, sum))
        return diag_input(d, "it is damaged: what it holds does not match its checksum");
    return !has_any || take(context, block, 0);
}

bool blocks_read(const char *path, block_taker *take, void *context, struct diag *d)
{
    struct archive *in = archive_read_new();
    struct archive_entry *entry;
    if (!in)
        out_of_memory();
    archive_read_support_filter_all(in);
    archive_read_support_format_zip(in);
    archive_read_support_format_empty(in);
    archive_read_support_format_raw(in);
    bool ok = true;
    int code = archive_read_open_filename(in, path, BLOCK);
    while (ok && code == ARCHIVE_OK && (code = archive_read_next_header(in, &entry)) == ARCHIVE_OK)
        if (archive_format(in) == ARCHIVE_FORMAT_RAW ||
            *path_base(str_or(archive_entry_pathname(entry), "")) != '.')
            ok = read_member(in, path, take, context, d);
    ok = ok && (code == ARCHIVE_EOF ||
                diag_input(d, "%s", str_or(archive_error_string(in), "it is damaged")));
    archive_read_free(in);
    return ok;
}

static bool fail(struct archive *in, struct diag *d)
{
    return diag_fail(d, "%s", str_or(archive_error_string(in), "the archive is damaged"));
}

static bool save(struct archive *in, const char *path, struct diag *d)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return diag_errno(d, "cannot write %s", path);
    bool ok = archive_read_data_into_fd(in, fd) == ARCHIVE_OK || fail(in, d);
    close(fd);
    return ok;
}

bool tar_visit(const char *path, tar_visitor *visit, void *context, struct diag *d)
{
    struct archive *in = archive_read_new();
    struct archive_entry *entry;
    if (!in)
        out_of_memory();
    archive_read_support_format_tar(in);
    archive_read_support_format_empty(in);
    archive_read_support_filter_all(in);
    bool ok = archive_read_open_filename(in, path, BLOCK) == ARCHIVE_OK || fail(in, d);
    for (int code; ok && (code = archive_read_next_header(in, &entry)) != ARCHIVE_EOF;) {
        if (code < ARCHIVE_WARN || code == ARCHIVE_RETRY) {
            ok = fail(in, d);
            break;
        }
        struct tar_entry listed = {str_or(archive_entry_pathname(entry), ""),
                                   archive_entry_symlink(entry), archive_entry_hardlink(entry),
                                   archive_entry_filetype(entry) == AE_IFDIR};
        const char *to = visit(context, &listed);
        ok = !to || save(in, to, d);
    }
    archive_read_free(in);
    return ok;
}

#define MAGIC(offset, text)                                                                        \
    {                                                                                              \
        (offset), sizeof(text) - 1, (text)                                                         \
    }
static const struct magic {
    size_t offset, length;
    const char *text;
} MAGICS[] = {
    MAGIC(0, "PK\3\4"),
    MAGIC(0, "\x1f\x8b\x08"),
    MAGIC(4, "1AY&SY") /* bzip2 */,
    MAGIC(0, "\3757zXZ"),
    MAGIC(0, "\x28\xb5\x2f\xfd"),
    MAGIC(0, "\x89PNG\r\n"),
    MAGIC(0, "7z\xbc\xaf\x27\x1c"),
    MAGIC(257, "ustar\0"),
    MAGIC(257, "ustar  \0"),
};

static uint64_t little_endian(const char *at, size_t length)
{
    uint64_t value = 0;
    while (length--)
        value = value << 8 | (unsigned char)at[length];
    return value;
}

/* A zip is known by its end, which gives the size of its directory and the offset that this has
 * from some base. The directory's first entry gives the first member's offset from the same base.
 */
static size_t appended_zip_start(const char *bytes, size_t size)
{
    enum { END_SIZE = 22, ENTRY_SIZE = 46, LONGEST_COMMENT = 65535 };
    const char *end = bytes + size;
    const char *at = size > END_SIZE + LONGEST_COMMENT ? end - END_SIZE - LONGEST_COMMENT : bytes;
    for (; (at = memmem(at, (size_t)(end - at), "PK\5\6", 4)) && end - at >= END_SIZE; at++) {
        uint64_t length = little_endian(at + 12, 4), position = (uint64_t)(at - bytes);
        if (little_endian(at + 20, 2) != (uint64_t)(end - at - END_SIZE) || length > position ||
            length < ENTRY_SIZE)
            continue;
        uint64_t start =
            position - length - little_endian(at + 16, 4) + little_endian(at - length + 42, 4);
        if (start < position && memcmp(bytes + start, "PK\3\4", 4) == 0)
            return start;
    }
    return size;
}

size_t checksummed_start(const char *bytes, size_t size)
{
    for (const struct magic *m = MAGICS; m < MAGICS + COUNT(MAGICS); m++)
        if (size >= m->offset + m->length && memcmp(bytes + m->offset, m->text, m->length) == 0)
            return 0;
    return appended_zip_start(bytes, size);
}

static bool holds(const char *bytes, size_t size, strs texts)
{
    EACH (text, texts)
        if (memmem(bytes, size, *text, strlen(*text)))
            return true;
    return false;
}

/* The end of each piece is kept, as a text may lie across two. */
static bool member_holds(struct archive *in, strs texts)
{
    char window[PATH_MAX + 65536];
    size_t kept = 0;
    for (la_ssize_t got; (got = archive_read_data(in, window + kept, sizeof window - kept)) > 0;) {
        size_t filled = kept + (size_t)got;
        if (holds(window, filled, texts))
            return true;
        kept = filled < PATH_MAX ? filled : PATH_MAX;
        memmove(window, window + filled - kept, kept);
    }
    return false;
}

bool checksummed_holds(const char *bytes, size_t size, strs texts)
{
    struct archive *in = archive_read_new();
    struct archive_entry *entry;
    if (!in)
        out_of_memory();
    archive_read_support_format_zip(in);
    archive_read_support_format_7zip(in);
    archive_read_support_format_raw(in);
    archive_read_support_filter_gzip(in);
    archive_read_support_filter_bzip2(in);
    archive_read_support_filter_xz(in);
    archive_read_support_filter_zstd(in);
    bool found = holds(bytes, size, texts);
    if (!found && archive_read_open_memory(in, bytes, size) == ARCHIVE_OK)
        for (int code; !found && ((code = archive_read_next_header(in, &entry)) == ARCHIVE_OK ||
                                  code == ARCHIVE_WARN);)
            found = member_holds(in, texts);
    archive_read_free(in);
    return found;
}
