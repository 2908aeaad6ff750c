#include "flow/language/declarations.h"

#include "flow/language/names.h"
#include "flow/language/tree.h"

void fl_declarations_init(struct fl_declarations *declarations)
{
    *declarations = (struct fl_declarations){ fl_names_new(), fl_names_new() };
}

void fl_declarations_clear(struct fl_declarations *declarations)
{
    g_hash_table_unref(declarations->callees);
    g_hash_table_unref(declarations->catalogues);
}

static int check_parameters(const struct fl_callee *callee, struct xp_error *err)
{
    g_autoptr(GHashTable) seen = fl_names_new();

    for (guint i = 0; i < callee->parameters->len; i++) {
        const struct flow_parameter *parameter =
            &g_array_index(callee->parameters, struct flow_parameter, i);
        const struct flow_variable *variable = parameter->variable;
        struct flow_place place = FL_WHOLE(fl_variable, variable)->place;

        if (i == FLOW_MOST_PARAMETERS)
            return flow_place_fail(place, err, "'%s' may have at most %d parameters",
                                   callee->name.text, FLOW_MOST_PARAMETERS);
        if (!g_hash_table_add(seen, (char *)variable->name))
            return flow_place_fail(place, err, "'%s' has two parameters called '%s'",
                                   callee->name.text, variable->name);
        if (variable->is_shared && callee->activity)
            return flow_place_fail(place, err,
                                   "only a process can have a shared parameter; a job gives "
                                   "values back with xjob set");
        if (variable->is_shared && parameter->fallback)
            return flow_place_fail(parameter->fallback->place, err,
                                   "a shared parameter cannot have a default");
    }
    return 0;
}

static int add_callee(struct fl_declarations *declarations, struct flow_arena *arena,
                      struct fl_callee callee, struct xp_error *err)
{
    const struct fl_callee *other = g_hash_table_lookup(declarations->callees, callee.name.text);
    struct fl_callee *kept;

    /* A file's activities are added before its processes, wherever they stand. */
    if (other && other->name.place.file == callee.name.place.file &&
        other->name.place.line > callee.name.place.line)
        return fl_refuse_repeated(other->name, callee.name.place, err);
    if (other)
        return fl_refuse_repeated(callee.name, other->name.place, err);
    kept = FL_NEW(arena, struct fl_callee);
    *kept = callee;
    g_hash_table_insert(declarations->callees, (char *)callee.name.text, kept);
    return check_parameters(kept, err);
}

static int check_entries(const struct fl_catalogue *catalogue, struct xp_error *err)
{
    if (catalogue->descriptions->len == 0)
        return flow_place_fail(catalogue->name.place, err, "a catalogue needs at least one entry");
    for (guint i = 0; i < catalogue->descriptions->len; i++) {
        const struct flow_description *entry =
            &g_array_index(catalogue->descriptions, struct flow_description, i);

        if (i == FLOW_MOST_ENTRIES)
            return flow_place_fail(entry->place, err, "a catalogue may have at most %d entries",
                                   FLOW_MOST_ENTRIES);
        if (i > 0 && !catalogue->conditions->pdata[i - 1])
            return flow_place_fail(entry->place, err,
                                   "no machine can get this entry, since 'otherwise' comes first");
        if (entry->form == FLOW_DAG_FILE)
            return flow_place_fail(entry->place, err, "an entry of a catalogue cannot be a DAG");
    }
    return 0;
}

static int add_catalogue(struct fl_declarations *declarations, struct fl_catalogue *catalogue,
                         struct xp_error *err)
{
    char *name = (char *)catalogue->name.text;
    const struct fl_catalogue *other = g_hash_table_lookup(declarations->catalogues, name);

    if (other)
        return fl_refuse_repeated(catalogue->name, other->name.place, err);
    g_hash_table_insert(declarations->catalogues, name, catalogue);
    return check_entries(catalogue, err);
}

int fl_declarations_add(struct fl_declarations *declarations, const struct fl_file *file,
                        struct xp_error *err)
{
    int rc = 0;

    for (guint i = 0; rc == 0 && i < file->catalogues->len; i++)
        rc = add_catalogue(declarations, file->catalogues->pdata[i], err);
    for (guint i = 0; rc == 0 && i < file->activities->len; i++) {
        const struct flow_activity *activity = file->activities->pdata[i];
        struct fl_callee callee = { .activity = activity,
                                    .name = { activity->name, activity->place },
                                    .parameters = activity->parameters };

        rc = add_callee(declarations, file->arena, callee, err);
    }
    for (guint i = 0; rc == 0 && i < file->processes->len; i++) {
        const struct flow_process *process = file->processes->pdata[i];
        struct fl_callee callee = { .process = process,
                                    .name = { process->name, process->place },
                                    .parameters = process->parameters };

        rc = add_callee(declarations, file->arena, callee, err);
    }
    return rc;
}
