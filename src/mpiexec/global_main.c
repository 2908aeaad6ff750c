/* The global manager of a parallel job: the root of its tree, on the submit host. It talks to the
 * schedd and the user, routes between sites, and decides how the attempt ends. */
#include <signal.h>

#include "mpiexec/global.h"

static void on_signal(int number, void *context)
{
    struct global *global = context;

    if (number == SIGCHLD)
        return;
    judge_asked_to_end(&global->judge, number);
    global_wake(global);
}

int main(int argc, char **argv)
{
    static struct global global;

    manager_init(&global.manager, argc, argv, on_signal, &global);
    global.alarm = task_new(global.manager.loop, global_advance, &global);
    global.limit_ms = config_int(global.manager.config, "MPI_HEARTBEAT_LIMIT") * 1000;
    global_dial_schedd(&global);
    loop_on_turn_end(global.manager.loop, global_advance, &global);
    loop_run(global.manager.loop);
    return 1;
}
