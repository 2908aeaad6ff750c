/* open_nodes.c - the part of engine.h for an open graph, whose nodes come and go. */
#include "workflow/engine_internal.h"

enum { USUAL_MOST_WAITING = 1000 };

void engine_admit(struct engine *engine, int number)
{
    if (number >= engine->capacity) {
        engine->capacity = 2 * number + 1;
        engine->standings = g_renew(struct standing, engine->standings, engine->capacity);
    }
    engine->standings[number] = (struct standing){ .turn = ++engine->last_turn };
    lanes_count(engine, number, 1);
    lanes_place(engine, number);
}

bool engine_withdraw(struct engine *engine, int number)
{
    struct node *node = graph_node(engine->graph, number);

    if (!node_is_under_way(node)) {
        lanes_drop_waiting(engine, number);
        return true;
    }
    if (!node->progress.is_void) {
        node->progress.is_void = true;
        lanes_place(engine, number);
        engine->listener(number, NEWS_MOVED, engine->context);
    }
    return false;
}

void engine_vacate(struct engine *engine, int number)
{
    lanes_count(engine, number, -1);
    graph_vacate(engine->graph, number);
}

void engine_count_absent(struct engine *engine, const struct node_counts *absent)
{
    for (int state = 0; state < NODE_STATES; state++) {
        int change = absent->of[state] - engine->absent.of[state];

        engine->counts.of[state] += change;
        engine->counts.total += change;
    }
    engine->absent = *absent;
}

int engine_room(const struct engine *engine)
{
    int most = engine->throttles.idle_jobs ? engine->throttles.idle_jobs : USUAL_MOST_WAITING;

    return most - engine->counts.of[NODE_READY] - engine->submitting - engine->idle_jobs;
}

void engine_close(struct engine *engine, bool has_succeeded)
{
    engine->verdict = has_succeeded ? VERDICT_SUCCESS : VERDICT_FAILURE;
}
