/* The agent: does the schedd's or the startd's work on one user's files, with that user's rights
 * and no more. It keeps nothing that matters, and exits when its daemon hangs up. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "agent/file_service.h"
#include "agent/log_service.h"
#include "agent/nursery.h"
#include "agent/stage_service.h"
#include "agent/steward_service.h"
#include "base/descriptors.h"
#include "base/log.h"
#include "config/pool_dir.h"
#include "job/event_text.h"
#include "wire/local_socket.h"

static void quit(void *context)
{
    loop_quit(((struct agent *)context)->loop);
}

static void on_daemon_gone(void *context)
{
    ((struct agent *)context)->daemon = NULL;
    quit(context);
}

static void serve_schedd(struct agent *agent, int fd)
{
    static const struct conn_route routes[] = {
        { MSG_LOG_APPEND, log_service_append },    { MSG_MAIL, log_service_mail },
        { MSG_TUNNEL_WAITS, file_service_tunnel }, { MSG_VOUCHED, file_service_vouched },
        { MSG_STEWARD, steward_service_order },    { 0 }
    };
    static const struct conn_handler handler = { routes, on_daemon_gone };

    agent->log_workers = workers_new(agent->loop, descriptors_share(2, LOG_BATCHES_AT_ONCE));
    agent->stewards = g_hash_table_new(NULL, NULL);
    agent->nursery = nursery_new();
    agent->files = file_service_new(agent);
    agent->daemon = conn_new(agent->loop, fd, ROLE_SCHEDD, &handler, agent);
}

static void serve_startd(struct agent *agent, int fd)
{
    static const struct conn_route routes[] = { { MSG_STAGE, stage_service_stage },
                                                { MSG_UNSTAGE, stage_service_unstage },
                                                { 0 } };
    static const struct conn_handler handler = { routes, on_daemon_gone };

    agent->stages = stage_service_new(agent);
    agent->daemon = conn_new(agent->loop, fd, ROLE_STARTD, &handler, agent);
}

static void set_up_process(void)
{
    struct rlimit files;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

int main(int argc, char **argv)
{
    static struct agent agent;
    bool is_for_startd = argc > 1 && strcmp(argv[1], role_name(ROLE_STARTD)) == 0;
    struct xp_error err;
    int fd;

    agent.pool_dir = pool_dir_find();
    fd = local_socket_connect(agent.pool_dir, is_for_startd ? ROLE_STARTD : ROLE_SCHEDD, 0, &err);
    if (fd < 0) {
        xp_log("agent: %s", err.text);
        return EXIT_FAILURE;
    }
    set_up_process();
    agent.loop = loop_new();
    agent.retire = task_new(agent.loop, quit, &agent);
    agent_begin_work(&agent);
    (is_for_startd ? serve_startd : serve_schedd)(&agent, fd);
    local_socket_put_hello(conn_begin(agent.daemon, MSG_HELLO), ROLE_AGENT);
    agent_end_work(&agent);
    loop_run(agent.loop);
    return EXIT_SUCCESS;
}
