/* The planner: makes one round's plan for a workflow, as its owner, and gives it to the schedd. It
 * keeps nothing between rounds. What it writes to stderr is why it failed.
 *
 * It is a process of its own so that neither the schedd nor the steward waits for a plan. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "planner/replan.h"

enum { LONGEST_S = 120 }; /* a submit file may hang */

static int plan_round(struct client *client, int id, struct xp_error *err)
{
    struct situation situation = { 0 };
    struct itinerary *plan = NULL;
    int rc = situation_fetch(&situation, client, id, err);

    if (rc > 0)
        rc = (plan = replan(&situation, err)) ? itinerary_send(client, plan, err) : -1;
    itinerary_free(plan);
    situation_clear(&situation);
    return rc;
}

int main(int argc, char **argv)
{
    struct client *client = client_new(CLIENT_START_NEVER);
    struct xp_error err;
    int rc;

    alarm(LONGEST_S);
    rc = plan_round(client, argc == 2 ? (int)g_ascii_strtoll(argv[1], NULL, 10) : 0, &err);
    if (rc < 0)
        fprintf(stderr, "%s\n", err.text);
    client_free(client);
    return rc < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
