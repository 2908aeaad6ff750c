/* backlog.c - has a schedd find no room with a peer, which it really would only under far more
 * load.
 */
#include <event2/event.h>

#include "simulation/chance.h"
#include "simulation/os/process.h"
#include "simulation/os/stand_in.h"
#include "simulation/tally.h"
#include "wire/conn.h"

static struct loop *schedd_loops[MOST_HOSTS];

ORIGINAL(loop_new);
STAND_IN(loop_new);
struct loop *stand_in_loop_new(void)
{
    struct loop *loop = original_loop_new();

    if (self->program == &schedd_program)
        schedd_loops[self->host - hosts] = loop;
    return loop;
}

static void on_caught_up(evutil_socket_t fd UNUSED, short what UNUSED, void *loop)
{
    loop_stir(loop);
}

ORIGINAL(conn_has_room);
STAND_IN(conn_has_room);
bool stand_in_conn_has_room(struct conn *conn)
{
    struct loop *loop = schedd_loops[self->host - hosts];

    if (self->program != &schedd_program || world_now_us >= self->host->clogged_until_us ||
        chance_one_in(2))
        return original_conn_has_room(conn);
    TALLY("Network: a schedd found a peer far behind");
    event_base_once(loop_base(loop), -1, EV_TIMEOUT, on_caught_up, loop,
                    &(struct timeval){ .tv_usec = chance_scaled(MILLISECOND, SECOND / 2) });
    return false;
}
