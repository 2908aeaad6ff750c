#include "agent/agent.h"

enum { LONGEST_IDLE_MS = 10 * 60 * 1000 };

void agent_begin_work(struct agent *agent)
{
    if (agent->work_count++ == 0)
        task_cancel(agent->retire);
}

void agent_end_work(struct agent *agent)
{
    if (--agent->work_count == 0)
        task_after(agent->retire, LONGEST_IDLE_MS);
}
