#include "tools/flow_check.h"

#include "tools/flow_json.h"
#include "tools/phrase.h"
#include "workflow/flow_parameters.h"
#include "workflow/flow_picture.h"

/* Each param with the value that it would have. */
static struct classad *parameters_in_force(const struct workflow *workflow)
{
    const GArray *declared = workflow->program->parameters;
    struct classad *given = flow_parameters_of(&workflow->charter);
    struct classad *values = classad_new();

    for (guint i = 0; i < declared->len; i++) {
        const struct flow_parameter *parameter = &g_array_index(declared, struct flow_parameter, i);
        struct classad_expr *fallback = classad_eval(parameter->fallback->expr, NULL, NULL);

        classad_set(values, parameter->variable->name, fallback);
        classad_expr_unref(fallback);
    }
    classad_update(values, given);
    classad_unref(given);
    return values;
}

static void print_json(const struct flow_program *program, const struct classad *parameters)
{
    g_autoptr(GString) picture = g_string_new(NULL);
    struct flow_picture_size size = flow_picture_dot(picture, program);
    json_t *whole = json_pack(
        "{s:i, s:i, s:i, s:i, s:i, s:o}", "nodes", size.nodes, "edges", size.edges, "files",
        (int)program->sources->len, "activities", (int)program->activities->len, "processes",
        (int)program->processes->len, "params", flow_json_of_record(parameters));

    json_output_print(whole);
    json_decref(whole);
}

static void print_text(const struct flow_program *program, const struct classad *parameters)
{
    guint activities = program->activities->len;
    guint processes = program->processes->len;
    guint files = program->sources->len;

    printf("%u activit%s and %u process%s in %u file%s.\n", activities,
           activities == 1 ? "y" : "ies", processes, processes == 1 ? "" : "es", files,
           files == 1 ? "" : "s");
    for (size_t i = 0; i < classad_count(parameters); i++) {
        g_autoptr(GString) value = g_string_new(NULL);

        classad_expr_print(value, classad_expr_at(parameters, i), CLASSAD_NEW);
        phrase_print_line(stdout, 0, "param %s = %s", classad_name_at(parameters, i), value->str);
    }
}

void flow_check_print(const struct workflow *workflow, bool as_json)
{
    struct classad *parameters = parameters_in_force(workflow);

    (as_json ? print_json : print_text)(workflow->program, parameters);
    classad_unref(parameters);
}
