/* The passes that make a program of a flow's files. Each takes time in step with the text, and
 * recurses only as deep as statements nest. */
#include "flow/program.h"

#include <stdarg.h>

#include "classad/meter.h"
#include "flow/language/bind.h"
#include "flow/language/constants.h"
#include "flow/language/control.h"
#include "flow/language/races.h"
#include "flow/language/sources.h"
#include "flow/language/weights.h"

enum { MOST_CONSTANT_STEPS = 2 * CLASSAD_MAX_EVAL_STEPS };

int flow_place_fail(struct flow_place place, struct xp_error *err, const char *format, ...)
{
    g_autofree char *cause = NULL;
    va_list arguments;

    va_start(arguments, format);
    cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return xp_fail(err, "%s:%d:%d: %s", place.file, place.line, place.column, cause);
}

static int bind_files(const GPtrArray *files, struct xp_error *err)
{
    struct fl_declarations declarations;
    int rc = 0;

    fl_declarations_init(&declarations);
    for (guint i = 0; rc == 0 && i < files->len; i++)
        rc = fl_declarations_add(&declarations, files->pdata[i], err);
    for (guint i = 0; rc == 0 && i < files->len; i++)
        rc = fl_bind(files->pdata[i], &declarations, err);
    fl_declarations_clear(&declarations);
    return rc;
}

static int check_body(const struct flow_statement *body, struct xp_error *err)
{
    return fl_check_control(body, err) < 0 ? -1 : fl_check_races(body, err);
}

static int check_file(const struct fl_file *file, struct xp_error *err)
{
    for (guint i = 0; i < file->processes->len; i++) {
        const struct flow_process *process = file->processes->pdata[i];

        if (check_body(process->body, err) < 0)
            return -1;
    }
    return check_body(file->top, err) < 0 ? -1 : fl_check_constants(file, err);
}

/* The ration is its own, so that a text gives the same program whoever reads it. */
static int check_files(const GPtrArray *files, struct xp_error *err)
{
    int64_t outer_ration = classad_ration_begin(MOST_CONSTANT_STEPS);
    int rc = 0;

    for (guint i = 0; rc == 0 && i < files->len; i++)
        rc = check_file(files->pdata[i], err);
    classad_ration_end(outer_ration);
    return rc;
}

static void add_all(struct flow_arena *arena, GPtrArray **all, const GPtrArray *more)
{
    for (guint i = 0; i < more->len; i++)
        fl_add_pointer(arena, all, more->pdata[i]);
}

static struct flow_program *assemble(struct flow_arena *arena, const GPtrArray *files)
{
    const struct fl_file *first = files->pdata[0];
    struct flow_program *program = FL_NEW(arena, struct flow_program);

    *program = (struct flow_program){
        .sources = fl_no_values(arena),
        .top = first->top,
        .parameters = first->parameters,
        .activities = fl_no_pointers(arena),
        .processes = fl_no_pointers(arena),
        .arena = arena,
    };
    for (guint i = 0; i < files->len; i++) {
        const struct fl_file *file = files->pdata[i];
        struct flow_source source = { file->name, file->text };

        FL_ADD_VALUE(arena, &program->sources, source);
        add_all(arena, &program->activities, file->activities);
        add_all(arena, &program->processes, file->processes);
    }
    fl_weigh(program);
    program->bytes = fl_arena_bytes(arena);
    return program;
}

struct flow_program *flow_program_read(const char *name, flow_loader *load, void *context,
                                       struct xp_error *err)
{
    struct flow_arena *arena = fl_arena_new();
    g_autoptr(GPtrArray) files = fl_sources_read(arena, name, load, context, err);

    if (files && bind_files(files, err) == 0 && check_files(files, err) == 0)
        return assemble(arena, files);
    fl_arena_free(arena);
    return NULL;
}

void flow_program_free(struct flow_program *program)
{
    if (program)
        fl_arena_free(program->arena);
}
