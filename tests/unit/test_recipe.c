#include "unit.h"

#include "graph/identity.h"
#include "graph/match.h"
#include "recipe/load.h"
#include "recipe/repos.h"

/* A node of a recipe with the switch `java`, and with `more` among the keys of its `build`. */
static struct node node_with(const char *more, const char *java)
{
    const char *text = str_fmt(
        A, "{name: a, versions: ['1'], variants: {java: {}}, build: {system: make, %s}}", more);
    struct diag d = {.arena = A};
    const struct yaml *doc;
    struct node node = {.name = "a"};
    assert_true(yaml_parse(A, "/repo/a/recipe.yaml", text, strlen(text), &doc, &d));
    assert_true(recipe_from_yaml(A, doc, NULL, &node.today.recipe, &d));
    PUSH(A, node.variants, {"java", VARIANT_BOOL, STRS(A, java)});
    assert_true(identity_assign(A, &node, &d));
    return node;
}

static void the_network_is_asked_for_by_condition_and_leaves_the_hash_alone(void **state)
{
    static const struct {
        const char *key, *java;
        bool wanted;
    } cases[] = {{"", "true", false},
                 {"network: false", "true", false},
                 {"network: true", "false", true},
                 {"network: {when: +java}", "true", true},
                 {"network: {when: +java}", "false", false},
                 {"network: {unless: +java}", "false", true}};
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct node node = node_with(cases[i].key, cases[i].java);
        assert_int_equal(node_wants_network(&node), cases[i].wanted);
        assert_string_equal(node.hash, node_with("", cases[i].java).hash);
    }
}

static void a_slip_in_a_configured_host_fact_gets_a_warning(void **state)
{
    static const struct {
        const char *name, *value;
        size_t warnings;
    } cases[] = {{"launcher", "slurm", 0}, {"launcher", "none", 0}, {"launcher", "Slurm", 1},
                 {"launcher", "pbs", 1},   {"lancher", "slurm", 1}, {"net", "aries", 0},
                 {"net", "cxi.", 1}};
    struct repos repos = {.arena = A};
    struct host_fact launcher = {.name = "launcher"}, net = {.name = "net"};
    (void)state;
    PUSH(A, launcher.rules, {.kind = HOST_RULE_PROGRAM, .value = "slurm"});
    PUSH(A, net.rules, {.kind = HOST_RULE_ENV});
    PUSH(A, net.rules, {.kind = HOST_RULE_RUN, .value = "cxi"});
    PUSH(A, repos.builtin.host_facts, launcher);
    PUSH(A, repos.builtin.host_facts, net);
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct diag d = {.arena = A};
        repos_check_host_fact(&repos, cases[i].name, cases[i].value, &d);
        assert_int_equal(d.warnings.n, cases[i].warnings);
    }
}

static const struct CMUnitTest TESTS[] = {
    cmocka_unit_test(the_network_is_asked_for_by_condition_and_leaves_the_hash_alone),
    cmocka_unit_test(a_slip_in_a_configured_host_fact_gets_a_warning),
};
const struct suite RECIPE_SUITE = {TESTS, COUNT(TESTS)};
