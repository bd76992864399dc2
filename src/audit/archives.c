#include "audit/passes.h"

#include "util/fs.h"

#include <ar.h>
#include <stdlib.h>

/* Returns whether it changed the field. The member that lists long names has blanks there, and
 * keeps them. */
static bool zero_field(char *field, size_t width)
{
    if (*field == ' ' || (*field == '0' && field[1] == ' '))
        return false;
    memset(field, ' ', width);
    *field = '0';
    return true;
}

static bool mend(struct buf *file)
{
    bool changed = false;
    struct ar_hdr head;
    if (file->n < SARMAG || memcmp(file->bytes, ARMAG, SARMAG) != 0)
        return false;
    for (size_t at = SARMAG; at < file->n && file->n - at >= sizeof head;) {
        memcpy(&head, file->bytes + at, sizeof head);
        if (memcmp(head.ar_fmag, ARFMAG, sizeof head.ar_fmag) != 0)
            return false;
        changed |= zero_field(head.ar_date, sizeof head.ar_date);
        changed |= zero_field(head.ar_uid, sizeof head.ar_uid);
        changed |= zero_field(head.ar_gid, sizeof head.ar_gid);
        memcpy(file->bytes + at, &head, sizeof head);
        size_t size = strtoul(str_ndup(file->arena, head.ar_size, sizeof head.ar_size), NULL, 10);
        if (size > file->n)
            return false;
        at += sizeof head + size + size % 2;
    }
    return changed;
}

bool mend_archives(struct audit *au)
{
    struct diag *d = au->diag;
    bool ok = true;
    EACH (entry, au->entries) {
        if (!ok || !S_ISREG(entry->mode) || !str_ends(entry->path, ".a"))
            continue;
        struct arena scratch = {0};
        struct buf file = {.arena = &scratch};
        const char *path = audit_path(au, entry);
        ok = fs_read(path, SIZE_MAX / 2, &file, d) &&
             (!mend(&file) || fs_rewrite(path, file.bytes, file.n, d));
        arena_free(&scratch);
    }
    return ok;
}
