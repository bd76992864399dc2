#include "cli/print_plan.h"

#include "build/log.h"
#include "cli/output.h"
#include "util/url.h"

static void print_line(const char *label, const char *text)
{
    printf("  %-10s %s\n", label, text);
}

void print_plan(struct arena *a, const struct plan *plan)
{
    const struct node *node = plan->node;
    const char *dir = NULL;
    printf("\n%s\n", styled(a, stdout, STYLE_BOLD, node_text(a, node)));
    print_line("prefix", node->install.prefix);
    EACH (source, node->sources) {
        if (source->into)
            print_line("resource", str_fmt(a, "into %s", source->into));
        if (source->git)
            print_line("source",
                       str_fmt(a, "commit %s of %s", source->commit, url_hidden(a, source->git)));
        if (source->sha256)
            print_line("source", str_fmt(a, "sha256 %s", source->sha256));
        EACH (url, source->urls)
            print_line("source", url_hidden(a, *url));
    }
    strs env = log_environment(a, plan);
    EACH (line, env)
        print_line("env", env_assignment(a, *line));
    EACH (action, plan->actions) {
        if (!str_eq(dir, action->dir))
            print_line(action->phase, strs_shell_line(a, STRS(a, "cd", action->dir)));
        dir = action->dir;
        print_line(action->phase, action_text(a, action));
    }
    EACH (check, plan->checks)
        print_line("check", check_text(a, check));
}

json_t *plan_to_json(struct arena *a, const struct plan *plan)
{
    json_t *object = json_object(), *actions = json_array();
    strs kinds = str_split(a, STEP_NAMES, " "), check_texts = {0};

    EACH (action, plan->actions) {
        const struct step *step = &action->step;
        json_t *item = json_object();
        json_put(item, "phase", action->phase);
        json_put(item, "kind", kinds.at[step->kind]);
        json_put(item, "dir", action->dir);
        if (step->kind == STEP_RUN)
            json_object_set_new(item, "argv", json_texts(step->argv));
        else
            json_put(item, "path", step->text);
        json_put(item, "to", step->to);
        json_put(item, "match", step->match);
        json_put(item, "replace", step->replace);
        json_array_append_new(actions, item);
    }
    EACH (check, plan->checks)
        PUSH(a, check_texts, check_text(a, check));
    json_put(object, "name", plan->node->name);
    json_put(object, "hash", plan->node->hash);
    json_object_set_new(object, "env", variables_to_json(a, log_environment(a, plan)));
    json_object_set_new(object, "steps", actions);
    json_object_set_new(object, "checks", json_texts(check_texts));
    return object;
}
