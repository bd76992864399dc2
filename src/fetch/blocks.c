#include "fetch/blocks.h"

#include <archive.h>

enum { BLOCK = 1 << 16 };

bool blocks_read(const char *path, block_taker *take, void *context, struct diag *d)
{
    char block[BLOCK];
    struct archive *in = archive_read_new();
    struct archive_entry *entry;
    if (!in)
        out_of_memory();
    archive_read_support_filter_all(in);
    archive_read_support_format_zip(in);
    archive_read_support_format_empty(in);
    archive_read_support_format_raw(in);
    bool taken = true;
    la_ssize_t got = archive_read_open_filename(in, path, BLOCK);
    while (taken && got == ARCHIVE_OK && (got = archive_read_next_header(in, &entry)) == ARCHIVE_OK)
        while (taken && (got = archive_read_data(in, block, sizeof block)) > 0)
            taken = take(context, block, (size_t)got);
    bool ok = taken && (got == ARCHIVE_EOF ||
                        diag_input(d, "%s", str_or(archive_error_string(in), "it is damaged")));
    archive_read_free(in);
    return ok;
}
