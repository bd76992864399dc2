#include "unit.h"

#include "spec/spec.h"

static int order(const char *x, const char *y)
{
    int result = version_compare(version_make(A, x), version_make(A, y));
    return (result > 0) - (result < 0);
}

static bool satisfies(const char *version, const char *range)
{
    version_set set = {0};
    assert_true(
        versions_parse(A, str_replace_chars(A, range, " ", ""), &set, &(struct diag){.arena = A}));
    return versions_contain(set, version_make(A, version));
}

static const char *reprinted(const char *text)
{
    struct spec spec;
    struct diag d = {.arena = A};
    return spec_parse(A, text, &spec, &d) ? spec_text(A, &spec)
                                          : str_fmt(A, "error: %s", d.message);
}

static void versions_are_totally_ordered(void **state)
{
    static const char *const rising[] = {"dev",
                                         "0.9",
                                         "1.5.7",
                                         "1.5.7-0.2.gbd7e502",
                                         "1.9",
                                         "1.10alpha",
                                         "1.10beta2",
                                         "1.10rc1",
                                         "1.10rc10",
                                         "1.10",
                                         "1.10a",
                                         "1.10.0",
                                         "1.10.1",
                                         "2024-11-26",
                                         "99999999999999999999999",
                                         "stable",
                                         "master",
                                         "main",
                                         "develop"};
    (void)state;
    for (size_t i = 0; i < COUNT(rising); i++)
        for (size_t j = 0; j < COUNT(rising); j++)
            assert_int_equal(order(rising[i], rising[j]), (i > j) - (i < j));
    assert_int_equal(order("1.02", "1-2"), 0);
}

static void an_upper_bound_covers_its_series(void **state)
{
    (void)state;
    assert_true(satisfies("1.2.9", "1.2"));
    assert_true(satisfies("1.4.7", "1.2:1.4,2.0"));
    assert_true(satisfies("main", "3:"));
    assert_false(satisfies("1.20", "1.2"));
    assert_false(satisfies("1.2.1", "=1.2"));
    assert_false(satisfies("1.2rc1", "1.2:"));
}

static void versions_agree_with_spack(void **state)
{
    json_t *rows = read_vectors("version-vectors.jsonl");
    (void)state;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i), *result = json_object_get(row, "result");
        if (json_is_integer(result))
            assert_int_equal(order(json_get(A, row, "a"), json_get(A, row, "b")),
                             json_integer_value(result));
        else if (satisfies(json_get(A, row, "version"), json_get(A, row, "range")) !=
                 json_is_true(result))
            fail_msg("%s in %s", json_get(A, row, "version"), json_get(A, row, "range"));
    }
    json_decref(rows);
}

static void specs_print_in_one_form(void **state)
{
    static const char *const cases[][2] = {
        {"ucx @ 1.9: +verbs -cuda", "ucx@1.9:+verbs~cuda"},
        {"ucx %gcc@12 +verbs", "ucx+verbs %gcc@12"},
        {"a@5:,:1.4,1.2 k=b,a ^c^d/ab12", "a@:1.4,5: k=b,a ^c ^d/ab12"},
        {"a@4:k=v", "a@4: k=v"},
        {"a ++x ~~y k==v", "a++x~~y k==v"},
        {"a cflags=-O2 cflags=\"-g -DX\"", "a cflags='-O2 -g -DX'"},
        {"a ^b@1: ^b@:3+x", "a ^b@1:3+x"},
        {"a ^[virtuals=mpi]b", "a ^[virtuals=mpi] b"},
        {"a arch=linux-debian12-zen2", "a platform=linux os=debian12 target=zen2"},
        {"@:", "@:"},
        {"a ^b ^c ^b/x /y", "error: a package takes one hash; name an install of its own first"},
        {"a@2:1", "error: the range `2:1` is empty"},
        {"a+x~x", "error: `x` is set twice"},
        {"a k=x, y", "error: `k=x,` has an empty value"},
        {"a/1.2", "error: `/1.2` is not a hash"},
        {"a@>=1", "error: `>` has no meaning in a version"},
        {"a k='v", "error: this quote is never closed"},
        {"a \xe2\x80\x93x", "error: a spec is plain ASCII, and this character is not"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(reprinted(cases[i][0]), cases[i][1]);
}

static void words_get_their_quotes_back(void **state)
{
    (void)state;
    assert_string_equal(spec_join_words(A, STRS(A, "a", "cflags=-g -O", "+x")),
                        "a cflags='-g -O' +x");
    assert_string_equal(spec_join_words(A, STRS(A, "a", "k=1 ^dep@2")), "a k=1 ^dep@2");
    assert_string_equal(spec_join_words(A, STRS(A, "a", "k=two words")), "a k='two words'");
    assert_string_equal(spec_join_words(A, STRS(A, "a", "k=v@2")), "a k=v@2");
}

static json_t *setting_json(const struct setting *s)
{
    if (s->truth)
        return json_boolean(s->truth == TRUTH_ON);
    return s->values.n > 1 || spec_is_flag_key(s->key)
               ? json_texts(s->values)
               : json_text(s->values.n ? s->values.at[0] : "");
}

static void put_in(json_t *object, const char *group, const char *key, json_t *value)
{
    if (!json_object_get(object, group))
        json_object_set_new(object, group, json_object());
    json_object_set_new(json_object_get(object, group), key, value);
}

static json_t *versions_json(version_set set)
{
    return json_text(set.n ? versions_text(A, set) : NULL);
}

/* A term in the shape of the vectors. */
static json_t *term_json(const struct term *t)
{
    json_t *object =
        json_pack("{s:o, s:o, s:{}, s:o}", "name", json_text(t->name), "versions",
                  versions_json(t->versions), "variants", "compiler",
                  t->compiler ? json_pack("{s:s, s:o}", "name", t->compiler, "versions",
                                          versions_json(t->compiler_versions))
                              : json_null());
    strs propagated = {0};
    EACH (s, t->settings) {
        bool arch = strs_has(STRS(A, "target", "os", "platform"), s->key);
        put_in(object,
               arch                       ? "arch"
               : spec_is_flag_key(s->key) ? "flags"
                                          : "variants",
               s->key, setting_json(s));
        if (s->propagate)
            PUSH(A, propagated, s->key);
    }
    strs_sort(propagated);
    const strs lists[] = {propagated, t->virtuals, dep_type_names(A, t->dep_types)};
    const char *const names[] = {"propagate", "virtuals", "deptypes"};
    for (size_t i = 0; i < COUNT(lists); i++)
        if (lists[i].n)
            json_object_set_new(object, names[i], json_texts(lists[i]));
    json_put(object, "namespace", t->repo);
    json_put(object, "hash", t->hash);
    return object;
}

static json_t *spec_json(const struct spec *spec)
{
    json_t *roots = json_array(), *root = NULL;
    EACH (term, spec->terms) {
        if (!term->caret || !root) {
            root = term_json(term->caret ? &(struct term){0} : term);
            json_object_set_new(root, "deps", json_array());
            json_array_append_new(roots, root);
        }
        if (term->caret)
            json_array_append_new(json_object_get(root, "deps"), term_json(term));
    }
    return roots;
}

static void specs_agree_with_spack(void **state)
{
    json_t *rows = read_vectors("spec-vectors.jsonl");
    (void)state;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *input = json_get(A, row, "input");
        struct spec spec;
        bool ok = spec_parse(A, input, &spec, &(struct diag){.arena = A});
        /* Spack reads this as an empty value and a second package. */
        bool misread = strstr(input, "=ucx, ofi");
        if (ok != (json_is_true(json_object_get(row, "ok")) && !misread))
            fail_msg("%s: %s", input, reprinted(input));
        json_t *ours = ok ? spec_json(&spec) : NULL;
        if (ok && !json_equal(ours, json_object_get(row, "specs")))
            fail_msg("%s: %s", input, json_compact(A, json_incref(ours)));
        json_decref(ours);
    }
    json_decref(rows);
}

static void a_printed_spec_parses_back(void **state)
{
    static const char *const pieces[] = {
        "a",    "b-c", "@1.2", "@=2",    "@:3,5:", "+x",       "~y",
        " -z",  "++p", " k=v", " m=a,b", "==q",    " f='a b'", " cflags=\"-D'q' -g\"",
        "%gcc", "^",   "/ab",  " ",      " ",      ":",        "\\",
        "\""};
    uint64_t seed = 1;
    size_t parsed = 0;
    (void)state;
    for (int round = 0; round < 20000; round++) {
        struct arena scratch = {0};
        struct diag d = {.arena = &scratch};
        struct buf text = {.arena = &scratch};
        struct spec first, second;
        buf_add(&text, "pkg");
        for (uint32_t n = random_below(&seed, 7); n; n--)
            buf_add(&text, pieces[random_below(&seed, COUNT(pieces))]);
        if (spec_parse(&scratch, text.bytes, &first, &d)) {
            const char *printed = spec_text(&scratch, &first);
            if (!spec_parse(&scratch, printed, &second, &d))
                fail_msg("%s printed as %s: %s", text.bytes, printed, d.message);
            json_t *x = spec_json(&first), *y = spec_json(&second);
            if (!json_equal(x, y))
                fail_msg("%s printed as %s", text.bytes, printed);
            json_decref(x);
            json_decref(y);
            parsed++;
        }
        arena_free(&scratch);
    }
    assert_true(parsed > 5000);
}

static const struct CMUnitTest TESTS[] = {
    cmocka_unit_test(versions_are_totally_ordered),
    cmocka_unit_test(an_upper_bound_covers_its_series),
    cmocka_unit_test(versions_agree_with_spack),
    cmocka_unit_test(specs_print_in_one_form),
    cmocka_unit_test(words_get_their_quotes_back),
    cmocka_unit_test(specs_agree_with_spack),
    cmocka_unit_test(a_printed_spec_parses_back),
};
const struct suite SPEC_SUITE = {TESTS, COUNT(TESTS)};
