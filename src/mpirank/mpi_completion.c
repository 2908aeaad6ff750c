/* mpi_completion.c - what a program does with requests: start, wait, test, cancel and free. */
#include "mpirank/await.h"
#include "mpirank/link.h"

static struct call begin(const char *name, int count, const MPI_Request *requests)
{
    struct call call = call_begin(name, MPI_COMM_WORLD);

    call_check_count(&call, count);
    for (int i = 0; i < count && call_ok(&call); i++)
        call_check(&call, requests && requests[i], MPI_ERR_REQUEST,
                   "a request that was never made");
    return call;
}

static void finish(struct call *call, MPI_Request *request, MPI_Status *status)
{
    request_finish(call, *request, status);
    if (*request != MPI_REQUEST_NULL && !(*request)->is_persistent) {
        request_free(*request);
        *request = MPI_REQUEST_NULL;
    }
}

/* For the calls that have a status for each request. */
static void finish_into(struct call *call, MPI_Request *request, MPI_Status *statuses, int place)
{
    finish(call, request, statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[place]);
    if (!call_ok(call))
        call->error = MPI_ERR_IN_STATUS;
}

/* Or `count`. */
static int first_in_state(const MPI_Request *requests, int count, enum request_state state)
{
    int index = 0;

    while (index < count && requests[index]->state != state)
        index++;
    return index;
}

static int complete_all(const char *name, bool blocks, int count, MPI_Request *requests, int *flag,
                        MPI_Status *statuses)
{
    struct call call = begin(name, count, requests);

    *flag = call_ok(&call) && await_requests(&call, requests, count, RANK_WISH_ALL, blocks);
    for (int i = 0; i < count && *flag; i++)
        finish_into(&call, &requests[i], statuses, i);
    return call_end(&call);
}

/* A standard send is complete from its start. Requests before it in the list still get their
 * chance, or a loop that keeps sending would never see them. */
static int complete_any(const char *name, bool blocks, int count, MPI_Request *requests, int *index,
                        int *flag, MPI_Status *status)
{
    struct call call = begin(name, count, requests);
    int ready;

    if (!call_ok(&call))
        return call_end(&call);
    ready = first_in_state(requests, count, REQUEST_COMPLETE);
    *flag = await_requests(&call, requests, ready, RANK_WISH_ONE, blocks && ready == count) ||
            ready < count;
    ready = first_in_state(requests, count, REQUEST_COMPLETE);
    *index = ready < count ? ready : MPI_UNDEFINED;
    if (ready < count)
        finish(&call, &requests[ready], status);
    else if (*flag)
        status_give(status, status_empty(MPI_ANY_SOURCE));
    return call_end(&call);
}

static int complete_some(const char *name, bool blocks, int count, MPI_Request *requests,
                         int *outcount, int *indices, MPI_Status *statuses)
{
    struct call call = begin(name, count, requests);
    bool has_ready;

    if (!call_ok(&call))
        return call_end(&call);
    has_ready = first_in_state(requests, count, REQUEST_COMPLETE) < count;
    *outcount =
        has_ready || first_in_state(requests, count, REQUEST_PENDING) < count ? 0 : MPI_UNDEFINED;
    await_requests(&call, requests, count, RANK_WISH_SOME, blocks && !has_ready);
    for (int i = 0; i < count; i++) {
        if (requests[i]->state == REQUEST_COMPLETE) {
            finish_into(&call, &requests[i], statuses, *outcount);
            indices[(*outcount)++] = i;
        }
    }
    return call_end(&call);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    return complete_any(__func__, true, 1, request, &(int){ 0 }, &(int){ 0 }, status);
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    return complete_any(__func__, false, 1, request, &(int){ 0 }, flag, status);
}

int MPI_Waitany(int count, MPI_Request requests[], int *index, MPI_Status *status)
{
    return complete_any(__func__, true, count, requests, index, &(int){ 0 }, status);
}

int MPI_Testany(int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status)
{
    return complete_any(__func__, false, count, requests, index, flag, status);
}

int MPI_Waitall(int count, MPI_Request requests[], MPI_Status *statuses)
{
    return complete_all(__func__, true, count, requests, &(int){ 0 }, statuses);
}

int MPI_Testall(int count, MPI_Request requests[], int *flag, MPI_Status statuses[])
{
    return complete_all(__func__, false, count, requests, flag, statuses);
}

int MPI_Waitsome(int incount, MPI_Request requests[], int *outcount, int indices[],
                 MPI_Status statuses[])
{
    return complete_some(__func__, true, incount, requests, outcount, indices, statuses);
}

int MPI_Testsome(int incount, MPI_Request requests[], int *outcount, int indices[],
                 MPI_Status statuses[])
{
    return complete_some(__func__, false, incount, requests, outcount, indices, statuses);
}

int MPI_Request_get_status(MPI_Request request, int *flag, MPI_Status *status)
{
    struct call call = begin(__func__, 1, &request);

    *flag = call_ok(&call) && await_requests(&call, &request, 1, RANK_WISH_ALL, false);
    if (*flag)
        status_give(status, request->state == REQUEST_COMPLETE ? request->status
                                                               : status_empty(MPI_ANY_SOURCE));
    return call_end(&call);
}

static int start_all(const char *name, int count, MPI_Request *requests)
{
    struct call call = begin(name, count, requests);

    for (int i = 0; i < count && call_ok(&call); i++) {
        if (call_check(&call, requests[i]->is_persistent && requests[i]->state == REQUEST_INACTIVE,
                       MPI_ERR_REQUEST, "a request that is active, or is not persistent"))
            request_start(requests[i]);
    }
    link_flush();
    return call_end(&call);
}

int MPI_Start(MPI_Request *request)
{
    return start_all(__func__, 1, request);
}

int MPI_Startall(int count, MPI_Request requests[])
{
    return start_all(__func__, count, requests);
}

static bool check_not_null(struct call *call, const MPI_Request *request)
{
    return call_check(call, request && *request && *request != MPI_REQUEST_NULL, MPI_ERR_REQUEST,
                      "a null request");
}

static bool is_pending(MPI_Request request, enum request_mode mode)
{
    return request->state == REQUEST_PENDING && request->mode == mode;
}

static void tell_manager(enum rank_frame type, MPI_Request request)
{
    frame_put_int(link_begin(type), request->number);
    link_flush();
}

int MPI_Cancel(MPI_Request *request)
{
    struct call call = call_begin(__func__, MPI_COMM_WORLD);

    if (check_not_null(&call, request) && is_pending(*request, REQUEST_RECEIVE))
        tell_manager(RANK_CANCEL, *request);
    return call_end(&call);
}

int MPI_Test_cancelled(const MPI_Status *status, int *flag)
{
    *flag = status->_cancelled;
    return MPI_SUCCESS;
}

int MPI_Request_free(MPI_Request *request)
{
    struct call call = call_begin(__func__, MPI_COMM_WORLD);

    if (!check_not_null(&call, request) ||
        !call_check(&call, (*request)->mode != REQUEST_REDUCTION, MPI_ERR_REQUEST,
                    "the request of a collective"))
        return call_end(&call);
    if (is_pending(*request, REQUEST_SYNCHRONOUS_SEND))
        tell_manager(RANK_FORGET, *request);
    if (is_pending(*request, REQUEST_RECEIVE))
        await_adopt(*request);
    else
        request_free(*request);
    *request = MPI_REQUEST_NULL;
    return call_end(&call);
}
