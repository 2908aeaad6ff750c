/* A place is written as the arguments of strcat(), as in `"p", 0, i3`. */
#include "simulation/flow_text.h"

#include "simulation/chance.h"
#include "simulation/trail.h"

#define STRAY_MARK "{ marks += {\"stray\"} }\n"

static GString *processes;

static void write_part(GString *text, const struct part *part, const char *place);

static void write_mark(GString *text, enum mark_kind kind, const char *place)
{
    g_string_append_printf(text, "marks += {strcat(\"%c \", %s)}\n", kind, place);
}

static void write_child(GString *text, const struct part *part, int index, const char *place)
{
    g_autofree char *below = g_strdup_printf("%s, %d", place, index);

    write_part(text, part->children[index], below);
}

/* Controllers */

static void write_manner(GString *text, const struct part *part)
{
    if (part->width)
        g_string_append_printf(text, " width %d", part->width);
    if (part->join == JOINS_ANY)
        g_string_append(text, " join any");
    if (part->join == JOINS_WHEN)
        g_string_append_printf(text, " join when ended%d >= %d", part->number, part->quota);
    g_string_append(text, " {\n");
}

/* With its closing brace. A loop's index is -1, and stands for its variable. */
static void write_body(GString *text, const struct part *part, int index, const char *place)
{
    g_autofree char *below = index < 0 ? g_strdup_printf("%s, i%d", place, part->number)
                                       : g_strdup_printf("%s, %d", place, index);

    write_part(text, part_child(part, index), below);
    if (part->is_parallel)
        write_mark(text, MARK_BRANCH_END, below);
    if (part->join == JOINS_WHEN)
        g_string_append_printf(text, "ended%d += 1\n", part->number);
    g_string_append(text, "}\n");
}

static void write_block(GString *text, const struct part *part, const char *place)
{
    write_manner(g_string_append(text, part->is_parallel ? "par" : "block"), part);
    for (int i = 0; i < part->count; i++)
        write_body(g_string_append(text, "block {\n"), part, i, place);
    g_string_append(text, "}\n");
}

static void write_switch(GString *text, const struct part *part, const char *place)
{
    write_manner(g_string_append(text, part->is_parallel ? "parswitch 7" : "switch 7"), part);
    for (int i = 0; i < part->count; i++)
        write_body(g_string_append(text, "case 6 " STRAY_MARK "case 5, 7 {\n"), part, i, place);
    g_string_append_printf(text, "%s " STRAY_MARK "}\n", part->is_parallel ? "default" : "case 7");
}

static void write_for(GString *text, const struct part *part, const char *place)
{
    g_string_append_printf(text, "%s i%d in ", part->is_parallel ? "parfor" : "for", part->number);
    if (chance_one_in(2))
        g_string_append_printf(text, "0 .. %d", part->count - 1);
    else
        g_string_append(text, part->count == 2 ? "{0, 1}" : "{0, 1, 2}");
    write_manner(text, part);
    write_body(text, part, -1, place);
}

static void write_while(GString *text, const struct part *part, const char *place)
{
    int number = part->number;

    g_string_append_printf(text, "shared next%d = 0\n%s next%d < %d", number,
                           part->is_parallel ? "parwhile" : "while", number, part->count);
    write_manner(text, part);
    g_string_append_printf(text, "var i%d = next%d\nnext%d += 1\n", number, number, number);
    write_body(text, part, -1, place);
}

/* The others */

static void write_try(GString *text, const struct part *part, const char *place)
{
    write_mark(g_string_append(text, "try {\n"), MARK_TRY, place);
    write_child(text, part, TRY_BODY, place);
    if (part->children[TRY_CATCH]) {
        g_string_append_printf(text, "} catch e%d if e%d.Activity == \"step\" {\n", part->number,
                               part->number);
        write_mark(text, MARK_CATCH, place);
        write_child(text, part, TRY_CATCH, place);
        if (part->throws_on)
            g_string_append_printf(text, "throw e%d\n", part->number);
    }
    if (part->children[TRY_FINALLY]) {
        write_mark(g_string_append(text, "} finally {\n"), MARK_FINALLY, place);
        write_child(text, part, TRY_FINALLY, place);
    }
    g_string_append(text, "}\n");
}

static void write_process(GString *text, const struct part *part, const char *place)
{
    g_autofree char *result = g_strdup_printf("r%d", part->number);
    g_autoptr(GString) body = g_string_new(NULL);

    write_child(body, part, 0, "place");
    g_string_append_printf(processes,
                           "process do%d(place, shared marks, shared total) {\n%sreturn place\n}\n",
                           part->number, body->str);
    g_string_append_printf(text, "var %s = run do%d(strcat(%s), marks, total)\n", result,
                           part->number, place);
    write_mark(text, MARK_RETURN, result);
}

static void write_call(GString *text, const struct part *part, const char *place)
{
    g_autofree char *words = g_strdup_printf("%s, \"=\", r%d.Value", place, part->number);

    g_string_append_printf(text, "var r%d = run step(strcat(%s)) retry %d\ntotal += r%d.Value\n",
                           part->number, place, part->retries, part->number);
    write_mark(text, MARK_RESULT, words);
}

static void write_part(GString *text, const struct part *part, const char *place)
{
    static void (*const writers[])(GString * text, const struct part *part, const char *place) = {
        [PART_BLOCK] = write_block, [PART_SWITCH] = write_switch, [PART_FOR] = write_for,
        [PART_WHILE] = write_while, [PART_TRY] = write_try,       [PART_PROCESS] = write_process,
        [PART_CALL] = write_call,
    };

    if (part->join == JOINS_WHEN)
        g_string_append_printf(text, "shared ended%d = 0\n", part->number);
    writers[part->kind](text, part, place);
}

void flow_text_write(GString *text, const struct part *plot)
{
    processes = g_string_new(NULL);
    g_string_append(text, "shared marks = {}\nshared total = 0\n");
    write_part(text, plot, "\"" TOP_PLACE "\"");
    g_string_append_printf(text, "return total\n%s", processes->str);
    g_string_free(processes, TRUE);
}
