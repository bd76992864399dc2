#include "unit.h"

#include "util/crypto.h"
#include "util/diag.h"
#include "util/fs.h"
#include "util/json.h"
#include "util/pattern.h"
#include "util/proc.h"

static void a_shell_reads_a_quoted_word_back(void **state)
{
    static const char *const words[] = {"plain", "",     "two words", "it's", "$HOME `x` \"y\" \\",
                                        "~root", "a\nb", "*"};
    (void)state;
    for (size_t i = 0; i < COUNT(words); i++) {
        struct proc p = {
            .argv = STRS(A, "sh", "-c", str_fmt(A, "printf %%s %s", str_shell_word(A, words[i])))};
        assert_true(proc_run(A, &p, &(struct diag){.arena = A}));
        assert_string_equal(p.output, words[i]);
    }
}

static void a_program_that_fails_says_how(void **state)
{
    struct diag d = {.arena = A};
    (void)state;
    assert_false(proc_run(A, &(struct proc){.argv = STRS(A, "sh", "-c", "exit 3")}, &d));
    assert_string_equal(d.message, "sh exited with status 3");
    assert_false(proc_run(A, &(struct proc){.argv = STRS(A, "sleep", "60"), .timeout = 1}, &d));
    assert_string_equal(d.message, "sleep did not end within 1 seconds");
}

static void replacing_works_as_in_sed(void **state)
{
    (void)state;
    assert_string_equal(pattern_replace(A, "^CC=(.*)$", "CC=/bin/\\1", "CC=gcc\nX=CC=1\nCC=cc\n"),
                        "CC=/bin/gcc\nX=CC=1\nCC=/bin/cc\n");
    assert_string_equal(pattern_replace(A, "^", "# ", "a\n\nb\n"), "# a\n# \n# b\n");
    assert_string_equal(pattern_replace(A, "x*", "-", "axb\n"), "-a-b-\n");
    assert_null(pattern_replace(A, "z", "y", "abc"));
    assert_string_equal(pattern_find(A, "MAJOR ([0-9]+)\n.*MINOR ([0-9]+)", "MAJOR 2\n#MINOR 15"),
                        "2.15");
}

static void paths_are_tidied_by_their_text(void **state)
{
    (void)state;
    assert_string_equal(path_absolute(A, "/a/b", "../c//./d/"), "/a/c/d");
    assert_string_equal(path_absolute(A, "/a", "/../x"), "/x");
    assert_true(path_within("/a/b", "/a"));
    assert_false(path_within("/ab", "/a"));
    assert_string_equal(str_env_name(A, "3d-tk"), "_3D_TK");
}

static void the_nearest_words_are_suggested(void **state)
{
    strs known = STRS(A, "verbs", "thread_multiple", "ucc", "ucx");
    (void)state;
    assert_string_equal(strs_join(A, suggest_nearest(A, "vrebs", known), " "), "verbs");
    assert_string_equal(strs_join(A, suggest_nearest(A, "Thread-Multiple", known), " "),
                        "thread_multiple");
    assert_string_equal(strs_join(A, suggest_nearest(A, "ucz", known), " "), "ucc ucx");
    assert_int_equal(suggest_nearest(A, "cuda", known).n, 0);
}

static void digests_match_the_standard(void **state)
{
    (void)state;
    assert_string_equal(sha256_hex(A, "abc", 3),
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assert_string_equal(sha256_base32(A, "abc", 3), "xj4bnp4pahh6uqkbidpf3lrceoyagynd");
}

static void an_array_is_left_as_text(void **state)
{
    const char *text = json_squeeze(
        A, "{\"a\": {\"k\": [0]},\n \"k\": [{\"x\": [1, 2]}, \"], \\\" \\\\\"], \"z\": 1}");
    strs items;
    (void)state;
    assert_string_equal(json_compact(A, json_load_except(A, text, "k", &items)),
                        "{\"a\":{\"k\":[0]},\"k\":[],\"z\":1}");
    assert_string_equal(strs_join(A, items, "|"), "{\"x\":[1,2]}|\"], \\\" \\\\\"");
    for (size_t n = 0; n < strlen(text); n++)
        assert_null(json_load_except(A, str_ndup(A, text, n), "k", &items));
}

static const struct CMUnitTest TESTS[] = {
    cmocka_unit_test(a_shell_reads_a_quoted_word_back),
    cmocka_unit_test(a_program_that_fails_says_how),
    cmocka_unit_test(replacing_works_as_in_sed),
    cmocka_unit_test(paths_are_tidied_by_their_text),
    cmocka_unit_test(the_nearest_words_are_suggested),
    cmocka_unit_test(digests_match_the_standard),
    cmocka_unit_test(an_array_is_left_as_text),
};
const struct suite UTIL_SUITE = {TESTS, COUNT(TESTS)};
