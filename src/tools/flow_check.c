#include "tools/flow_check.h"

#include "tools/flow_json.h"
#include "tools/phrase.h"
#include "workflow/flow_parameters.h"
#include "workflow/flow_picture.h"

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
    struct classad *parameters = flow_parameters_in_force(&workflow->charter, workflow->program);

    (as_json ? print_json : print_text)(workflow->program, parameters);
    classad_unref(parameters);
}
