/* effects.c - the part of machine.h that runs the statements which have no children. */
#include "classad/footprint.h"
#include "classad/inspect.h"
#include "flow/machine.h"

/* Variables */

static bool is_list(const struct classad_expr *value)
{
    return value && classad_literal_type(value) == CLASSAD_LIST;
}

static bool fits(struct instance *self, size_t other_bytes, const struct classad_expr *value)
{
    return !value || check_value_size(self, self->statement->place,
                                      other_bytes + classad_expr_footprint(value),
                                      classad_value_depth(value));
}

static void refuse_update(struct instance *self, const struct classad_expr *old,
                          const struct classad_expr *value)
{
    const struct flow_statement *statement = self->statement;
    g_autofree char *left = value_brief(old);
    g_autofree char *right = value_brief(value);

    throw_message(self, statement->place, "%s%s%s is %s, and cannot take %c= %s%s",
                  statement->target->name, statement->member ? "." : "",
                  statement->member ? statement->member : "", left, statement->update, right,
                  is_list(old) && statement->update == '+' ? "; put an item in { }" : "");
}

/* NULL after a throw. */
static struct classad_expr *updated(struct instance *self, const struct classad_expr *old,
                                    const struct classad_expr *value)
{
    struct classad_expr *result = NULL;

    if (self->statement->update == '+' && is_list(old) && is_list(value))
        return classad_list_extend(classad_expr_ref(old), value);
    if (old && value)
        result = classad_values_combine(old, self->statement->update, value);
    if (result && classad_literal_type(result) > CLASSAD_ERROR)
        return result;
    classad_expr_unref(result);
    refuse_update(self, old, value);
    return NULL;
}

static struct classad_expr *with_member(struct instance *self, const struct classad_expr *old,
                                        const struct classad_expr *value)
{
    const struct flow_statement *statement = self->statement;
    const struct classad *record = old ? classad_value_as_record(old) : NULL;
    struct classad_expr *member;
    struct classad *copy;

    if (!record) {
        g_autofree char *brief = value_brief(old);

        throw_message(self, statement->place, "%s is %s, and only a record has members",
                      statement->target->name, brief);
        return NULL;
    }
    if (statement->update) {
        struct classad_expr *before = evaluate_in(classad_lookup(record, statement->member), NULL);

        member = updated(self, before, value);
        classad_expr_unref(before);
    } else {
        member = value ? classad_expr_ref(value) : classad_value_undefined();
    }
    if (!member)
        return NULL;
    classad_set(copy = classad_copy(record), statement->member, member);
    classad_expr_unref(member);
    return classad_value_record(copy);
}

static void set(struct instance *self, const struct classad_expr *value)
{
    const struct flow_statement *statement = self->statement;
    struct cell *cell = cell_of(self, statement->target);
    struct classad_expr *result;

    if (statement->update == '+' && !statement->member && is_list(cell->value) && is_list(value)) {
        if (fits(self, cell->bytes, value))
            cell_extend(cell, value);
        return;
    }
    if (statement->member)
        result = with_member(self, cell->value, value);
    else if (statement->update)
        result = updated(self, cell->value, value);
    else
        result = value ? classad_expr_ref(value) : NULL;
    if (self->progress.ending != ENDS_BY_THROW && fits(self, 0, result))
        cell_set(cell, g_steal_pointer(&result));
    classad_expr_unref(result);
}

/* The others */

static void throw_given(struct instance *self, const struct classad_expr *value)
{
    const struct flow_statement *statement = self->statement;

    if (classad_value_as_record(value))
        throw_value(self, statement->place, classad_value_as_record(value));
    else if (classad_as_string(value))
        throw_message(self, statement->place, "%s", classad_as_string(value));
    else
        throw_unsuited(self, statement->value, value, "a string or a record");
}

static void print(const struct instance *self, const struct classad_expr *value)
{
    g_autoptr(GString) text = g_string_new(NULL);

    classad_literal_print(text, value);
    self->flow->world->say(self->flow->context, text->str);
}

void effect_apply(struct instance *self, struct classad_expr *value)
{
    switch (self->statement->kind) {
    case FLOW_SET:
        set(self, value);
        break;
    case FLOW_RETURN:
        instance_conclude(self, ENDS_BY_RETURN, g_steal_pointer(&value));
        break;
    case FLOW_THROW:
        throw_given(self, value);
        break;
    case FLOW_PRINT:
        print(self, value);
        break;
    case FLOW_BREAK:
        instance_conclude(self, ENDS_BY_BREAK, NULL);
        break;
    case FLOW_CONTINUE:
        instance_conclude(self, ENDS_BY_CONTINUE, NULL);
        break;
    default:
        break;
    }
    classad_expr_unref(value);
}

struct instance *effect_move(struct instance *self)
{
    const struct flow_expr *expr = self->statement->value;
    struct classad_expr *value = NULL;

    if (!self->progress.stop && (!expr || (value = evaluate(self, expr, NULL))))
        effect_apply(self, value);
    return instance_finish(self);
}
