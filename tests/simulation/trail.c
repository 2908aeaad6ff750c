/* It shares no code with the machine of src/flow. It walks the plot, and works out from the marks,
 * and from what the calls' jobs really did, how each part can have ended. */
#include "simulation/trail.h"

#include <string.h>

#include "classad/inspect.h"
#include "classad/source.h"
#include "simulation/calls.h"
#include "simulation/story.h"
#include "simulation/tally.h"

struct trail {
    const struct work *work;
    GPtrArray *marks; /* each is NULL once it is accounted for */
    int64_t total;
};

/* How a part can have ended, apart from being stopped or never begun, and where its marks lie. */
struct course {
    bool ends_well;
    bool throws;
    int first;
    int last; /* -1 if it has no marks */
};

static const struct course no_course = { .first = INT32_MAX, .last = -1 };

static struct course follow(struct trail *trail, const struct part *part, const char *place);

static void require(const struct trail *trail, bool holds, const char *place, const char *otherwise)
{
    if (!holds)
        story_fail("in work %d, %s %s", trail->work->number, place, otherwise);
}

static bool has_begun(struct course course)
{
    return course.last >= 0;
}

static struct course take_mark(struct trail *trail, enum mark_kind kind, const char *place,
                               int64_t *value)
{
    g_autofree char *start = g_strdup_printf("%c %s%s", kind, place, value ? "=" : "");

    for (int i = 0; i < (int)trail->marks->len; i++) {
        const char *mark = trail->marks->pdata[i];

        if (!mark || !(value ? g_str_has_prefix(mark, start) : g_str_equal(mark, start)))
            continue;
        if (value)
            *value = g_ascii_strtoll(mark + strlen(start), NULL, 10);
        trail->marks->pdata[i] = NULL;
        return (struct course){ .ends_well = true, .first = i, .last = i };
    }
    return no_course;
}

/* One after the other. */
static struct course then(const struct trail *trail, const char *place, struct course earlier,
                          struct course later)
{
    require(trail, !has_begun(later) || (earlier.ends_well && earlier.last < later.first), place,
            "goes on before it may");
    return (struct course){ earlier.ends_well && later.ends_well,
                            (earlier.throws && !has_begun(later)) ||
                                (earlier.ends_well && later.throws),
                            MIN(earlier.first, later.first), MAX(earlier.last, later.last) };
}

static struct course follow_child(struct trail *trail, const struct part *part, int index,
                                  const char *place)
{
    g_autofree char *below = g_strdup_printf("%s%d", place, index);
    struct course course = follow(trail, part_child(part, index), below);

    if (!part->is_parallel)
        return course;
    return then(trail, below, course, take_mark(trail, MARK_BRANCH_END, below, NULL));
}

/* Controllers */

static struct course follow_in_turn(struct trail *trail, const struct part *part, const char *place)
{
    struct course course = follow_child(trail, part, 0, place);

    for (int i = 1; i < part->count; i++)
        course = then(trail, place, course, follow_child(trail, part, i, place));
    return course;
}

static struct course follow_branches(struct trail *trail, const struct part *part,
                                     const char *place)
{
    struct course all = no_course;
    int ended = 0;
    int thrown = 0;

    for (int i = 0; i < part->count; i++) {
        struct course branch = follow_child(trail, part, i, place);

        ended += branch.ends_well;
        thrown += branch.throws;
        all.first = MIN(all.first, branch.first);
        all.last = MAX(all.last, branch.last);
    }
    require(trail, ended <= part->quota, place, "lets a branch go on after its join");
    all.ends_well = ended == part->quota;
    all.throws = !all.ends_well && thrown >= (part->join == JOINS_ANY ? part->count : 1);
    if (all.ends_well && ended < part->count)
        TALLY("Flow: a join ended a controller early");
    return all;
}

/* Handlers */

static struct course follow_block(struct trail *trail, const struct part *part, int index,
                                  const char *place)
{
    static const enum mark_kind kinds[] = { MARK_TRY, MARK_CATCH, MARK_FINALLY };
    struct course entry = take_mark(trail, kinds[index], place, NULL);

    return then(trail, place, entry, follow_child(trail, part, index, place));
}

static struct course follow_catch(struct trail *trail, const struct part *part, const char *place,
                                  struct course body)
{
    struct course handler = follow_block(trail, part, TRY_CATCH, place);
    struct course throwing = { body.throws, false, body.first, body.last };

    if (!has_begun(handler))
        return (struct course){ body.ends_well, false, body.first, body.last };
    TALLY("Flow: a failure was caught");
    handler.throws |= part->throws_on && handler.ends_well;
    handler.ends_well &= !part->throws_on;
    return then(trail, place, throwing, handler);
}

static struct course follow_finally(struct trail *trail, const struct part *part, const char *place,
                                    struct course before)
{
    struct course handler = follow_block(trail, part, TRY_FINALLY, place);
    struct course begun = { has_begun(before), false, before.first, before.last };
    struct course whole = then(trail, place, begun, handler);

    require(trail, !has_begun(before) || whole.ends_well || whole.throws, place,
            "has not run its finally block to the end");
    if (has_begun(before) && !before.ends_well && !before.throws)
        TALLY("Flow: a finally block ran after a stop");
    whole.throws |= before.throws;
    whole.ends_well &= before.ends_well;
    return whole;
}

static struct course follow_try(struct trail *trail, const struct part *part, const char *place)
{
    struct course course = follow_block(trail, part, TRY_BODY, place);

    if (part->children[TRY_CATCH])
        course = follow_catch(trail, part, place, course);
    return part->children[TRY_FINALLY] ? follow_finally(trail, part, place, course) : course;
}

/* Calls */

static struct course follow_process(struct trail *trail, const struct part *part, const char *place)
{
    struct course body = follow_child(trail, part, 0, place);

    return then(trail, place, body, take_mark(trail, MARK_RETURN, place, NULL));
}

static struct course follow_call(struct trail *trail, const char *place)
{
    int64_t value = 0;
    struct course course = take_mark(trail, MARK_RESULT, place, &value);

    require(trail, !course.ends_well || calls_have_given(trail->work, place, value), place,
            "has a result that no good run of it has set");
    trail->total += value;
    course.throws = !course.ends_well && calls_have_failed(trail->work, place);
    return course;
}

static struct course follow(struct trail *trail, const struct part *part, const char *place)
{
    if (part->kind == PART_CALL)
        return follow_call(trail, place);
    if (part->kind == PART_PROCESS)
        return follow_process(trail, part, place);
    if (part->kind == PART_TRY)
        return follow_try(trail, part, place);
    return (part->is_parallel ? follow_branches : follow_in_turn)(trail, part, place);
}

/* The outline */

/* A flow that is removed at once has none. The strings are borrowed. */
static GPtrArray *marks_in(const struct classad *variables)
{
    const struct classad_expr *list = classad_lookup(variables, "marks");
    const struct classad_expr *mark;
    GPtrArray *marks = g_ptr_array_new();

    while (list && (mark = classad_expr_member(list, marks->len)))
        g_ptr_array_add(marks, (char *)classad_as_string(mark));
    return marks;
}

void trail_check(const struct job *flow, const char *outline)
{
    struct classad *ad = classad_parse(outline, CLASSAD_NEW, NULL);
    const struct classad *variables = classad_expr_ad(classad_lookup(ad, "Variables"));
    g_autoptr(GPtrArray) marks = marks_in(variables);
    struct trail trail = { flow->cluster->work, .marks = marks };
    struct course course;

    story("has the outline %s", outline);
    course = follow(&trail, trail.work->plot, TOP_PLACE);
    for (guint i = 0; i < marks->len; i++)
        require(&trail, !marks->pdata[i], marks->pdata[i], "is a mark too many");
    require(&trail, classad_int_or(variables, "total", 0) == trail.total, "the total",
            "is not the sum of the results");
    flow->cluster->work->has_result = classad_lookup(ad, "Result");
    if (flow->result == RESULT_IS_SUCCESS || trail.work->has_result)
        require(&trail, course.ends_well && classad_int_or(ad, "Result", -1) == trail.total,
                "the flow", "has a result that no undisturbed run could give");
    if (flow->result == RESULT_IS_FAILURE)
        require(&trail, course.throws, "the flow", "has failed, as no undisturbed run could");
    if (flow->result == RESULT_IS_SUCCESS && classad_int_or(ad, "Recalled", 0) > 0)
        TALLY("Flow: it succeeded with results from a rescue file");
    classad_unref(ad);
}
