#include "fetch/tar_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>

enum { BLOCK = 65536 };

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
