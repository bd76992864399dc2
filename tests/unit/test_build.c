#include "unit.h"

#include "build/log.h"
#include "elf/elf.h"
#include "graph/target.h"
#include "util/fs.h"

#include "util/mounts.h"
#include <elf.h>

static void this_program_needs_libc(void **state)
{
    struct elf_info info = {0};
    (void)state;
    assert_true(elf_read(A, "/proc/self/exe", &info));
    assert_true(strs_has(info.needed, "libc.so.6"));
    assert_false(elf_read(A, "/etc/passwd", &info));
}

/* Under the sanitizers, any read outside the bytes ends the run. */
static void a_damaged_elf_file_is_read_within_its_bounds(void **state)
{
    struct buf file = {.arena = A};
    uint64_t seed = 3;
    size_t accepted = 0;
    (void)state;
    assert_true(fs_read("/bin/true", 64 << 20, &file, &(struct diag){.arena = A}));
    for (int round = 0; round < 2000; round++) {
        struct arena scratch = {0};
        struct elf_info info;
        size_t size = round % 2 ? file.n : random_below(&seed, (uint32_t)file.n);
        char *bytes = memcpy(arena_alloc(&scratch, size), file.bytes, size);
        for (int i = 0; i < 8 && size > 1024; i++)
            bytes[16 + random_below(&seed, 1000)] = (char)random_below(&seed, 256);
        accepted += elf_parse(&scratch, bytes, size, &info);
        arena_free(&scratch);
    }
    assert_in_range(accepted, 1000, 1999);
}

static void a_small_elf_file_cannot_make_much_text(void **state)
{
    struct file {
        Elf64_Ehdr header;
        Elf64_Phdr segments[2];
        Elf64_Dyn entries[4000];
        char text[60000];
    } *f = NEW(A, struct file);
    struct buf real = {.arena = A};
    struct elf_info info = {0};
    (void)state;
    assert_true(fs_read("/bin/true", 64 << 20, &real, &(struct diag){.arena = A}));
    memcpy(&f->header, buf_text(&real), sizeof f->header);
    f->header.e_phoff = offsetof(struct file, segments);
    f->header.e_phnum = COUNT(f->segments);
    f->segments[0] = (Elf64_Phdr){.p_type = PT_LOAD, .p_filesz = sizeof *f};
    f->segments[1] = (Elf64_Phdr){.p_type = PT_DYNAMIC,
                                  .p_offset = offsetof(struct file, entries),
                                  .p_filesz = sizeof f->entries};
    for (size_t i = 0; i < COUNT(f->entries); i++)
        f->entries[i].d_tag = DT_NEEDED;
    f->entries[0] = (Elf64_Dyn){DT_STRTAB, {offsetof(struct file, text)}};
    memset(f->text, 'x', sizeof f->text);
    assert_true(elf_parse(A, f, sizeof *f, &info));
    assert_int_equal(info.needed.n, (1 << 20) / sizeof f->text);
}

static void the_first_real_errors_are_picked_from_a_log(void **state)
{
    const char *log =
        "checking for error: no\ngcc -Werror -c a.c\na.c:1: warning: error: is a word\n"
        "a.c:3:1: error: no x\n    3 | x\nmake[1]: Leaving directory\nmake: *** [all] Error 2\n";
    (void)state;
    assert_string_equal(strs_join(A, log_first_errors(A, log), "/"),
                        "a.c:3:1: error: no x/    3 | x/make: *** [all] Error 2");
    assert_string_equal(strs_join(A, log_first_errors(A, "one\n\033[2Jtwo\n"), "/"), "one/ [2Jtwo");
}

static void targets_have_families_and_levels(void **state)
{
    (void)state;
    assert_true(target_matches("x86_64_v3", "x86_64", "x86_64:"));
    assert_true(target_matches("zen2", "x86_64", "x86_64:"));
    assert_true(target_matches("x86_64_v2", "x86_64", ":x86_64_v3"));
    assert_false(target_matches("x86_64_v3", "x86_64", "x86_64"));
    assert_false(target_matches("x86_64", "x86_64", "x86_64_v2:"));
    assert_false(target_matches("aarch64", "aarch64", "x86_64:"));
    assert_string_equal(target_flag(A, "x86_64_v3", "x86_64"), "-march=x86-64-v3");
    assert_string_equal(target_flag(A, "neoverse_n1", "aarch64"), "-mcpu=neoverse-n1");
    assert_null(target_flag(A, "x86_64", "x86_64"));
}

static void mount_options_tell_whether_locks_hold(void **state)
{
    (void)state;
    assert_null(mount_lock_problem(A, (struct mount){"/", "lustre", "rw,flock,lazystatfs"}));
    assert_null(mount_lock_problem(A, (struct mount){"/", "nfs4", "rw,local_lock=none"}));
    assert_string_equal(mount_lock_problem(A, (struct mount){"/", "lustre", "rw,localflock"}),
                        "its locks cover only one node");
    assert_string_equal(mount_lock_problem(A, (struct mount){"/", "lustre", "rw"}),
                        "it is mounted without locks");
    assert_string_equal(mount_lock_problem(A, (struct mount){"/", "nfs", "rw,nolock"}),
                        "its locks cover only one node");
}

static const struct CMUnitTest TESTS[] = {
    cmocka_unit_test(mount_options_tell_whether_locks_hold),
    cmocka_unit_test(this_program_needs_libc),
    cmocka_unit_test(a_damaged_elf_file_is_read_within_its_bounds),
    cmocka_unit_test(a_small_elf_file_cannot_make_much_text),
    cmocka_unit_test(the_first_real_errors_are_picked_from_a_log),
    cmocka_unit_test(targets_have_families_and_levels),
};
const struct suite BUILD_SUITE = {TESTS, COUNT(TESTS)};
