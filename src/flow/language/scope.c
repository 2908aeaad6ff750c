#include "flow/language/scope.h"

#include <string.h>

#include "flow/language/names.h"

void fl_scope_init(struct fl_scope *scope, struct flow_arena *arena,
                   const struct fl_declarations *declarations)
{
    *scope = (struct fl_scope){
        .arena = arena,
        .declarations = declarations,
        .bindings = fl_names_new(),
        .stack = g_ptr_array_new(),
        .ended = fl_names_new(),
    };
}

void fl_scope_clear(struct fl_scope *scope)
{
    g_hash_table_unref(scope->bindings);
    g_ptr_array_unref(scope->stack);
    g_hash_table_unref(scope->ended);
}

const struct fl_binding *fl_scope_find(const struct fl_scope *scope, const char *name)
{
    return g_hash_table_lookup(scope->bindings, name);
}

/* ClassAds look for a member that a record lacks in the ads around it, and give names such as
 * `root` a meaning within one. So there a variable has a name that nobody would give a member. */
static const char *alias_for(struct flow_arena *arena, const char *name)
{
    char *alias = fl_allocate(arena, strlen(name) + 2);

    stpcpy(stpcpy(alias, "$"), name);
    return alias;
}

int fl_scope_declare(struct fl_scope *scope, struct fl_name name,
                     const struct flow_variable *variable, const char *fixed_as,
                     struct xp_error *err)
{
    const struct fl_binding *other = fl_scope_find(scope, name.text);
    struct fl_binding *binding;

    if (other)
        return fl_refuse_repeated(name, other->name.place, err);
    binding = FL_NEW(scope->arena, struct fl_binding);
    *binding = (struct fl_binding){ name, variable, alias_for(scope->arena, name.text), fixed_as };
    g_hash_table_insert(scope->bindings, (char *)name.text, binding);
    g_ptr_array_add(scope->stack, binding);
    return 0;
}

void fl_scope_unwind(struct fl_scope *scope, guint count)
{
    while (scope->stack->len > count) {
        struct fl_binding *binding = g_ptr_array_steal_index(scope->stack, scope->stack->len - 1);

        g_hash_table_remove(scope->bindings, binding->name.text);
        g_hash_table_insert(scope->ended, (char *)binding->name.text, binding);
    }
}

int fl_scope_refuse(const struct fl_scope *scope, struct fl_name name, struct xp_error *err)
{
    const struct fl_binding *ended = g_hash_table_lookup(scope->ended, name.text);

    if (ended)
        return flow_place_fail(name.place, err,
                               "there is no variable '%s' here; that of line %d ends with its body",
                               name.text, ended->name.place.line);
    if (scope->top && fl_scope_find(scope->top, name.text))
        return flow_place_fail(
            name.place, err, "%s cannot see '%s' from the top of the file; pass it as an argument",
            scope->owner, name.text);
    return fl_refuse_unknown("variable", name, fl_names_nearest(scope->bindings, name.text), err);
}
