#include "mpiexec/managed/tenant.h"

static void record(const struct tenant *tenant, enum record_kind kind, struct pattern envelope,
                   int64_t size)
{
    struct record record = tenant->stamp;

    record.kind = kind;
    record.peer = envelope.from;
    record.tag = envelope.tag;
    record.size = size;
    tenant->world->record(tenant, record, tenant->context);
}

/* Sending */

bool tenant_is_replaying(const struct tenant *tenant)
{
    return tenant->progress.pieces < tenant->past.pieces;
}

static void diverge(const struct tenant *tenant, const char *deed)
{
    tenant->world->fault(tenant, RANK_FAULT_DIVERGED, 1, deed, tenant->context);
}

static int send_piece(struct tenant *tenant, struct frame *in)
{
    struct piece *piece = &tenant->sending;
    bool is_repeat = tenant_is_replaying(tenant);

    piece->bytes = frame_get_bytes(in, &piece->size);
    if (in->bad || piece->size > RANK_PIECE_SIZE || (int64_t)piece->size > tenant->unsent)
        return -1;
    tenant->unsent -= (int64_t)piece->size;
    piece->is_last = tenant->unsent == 0;
    piece->number = mailbox_number_piece(tenant->mailbox, piece->to);
    if (is_repeat || tenant->is_logged)
        progress_add(&tenant->progress, piece);
    if (piece->is_last && piece->is_synchronous &&
        mailbox_expect_receipt(tenant->mailbox, tenant->send_request, piece) < 0)
        return -1;
    if (!is_repeat)
        tenant->world->send(piece, &tenant->progress, tenant->context);
    else if (!tenant_is_replaying(tenant) && tenant->progress.digest != tenant->past.digest)
        diverge(tenant, "sent other messages than it had sent before");
    return 0;
}

static int on_send(struct tenant *tenant, struct frame *in, int ranks)
{
    struct piece *piece = &tenant->sending;

    tenant->send_request = frame_get_range(in, 0, INT64_MAX);
    *piece = (struct piece){ tenant->rank, (int)frame_get_range(in, 0, ranks - 1),
                             .is_synchronous = tenant->send_request > 0 };
    piece->context = frame_get_int(in);
    piece->tag = (int)frame_get_range(in, INT32_MIN, INT32_MAX);
    tenant->unsent = frame_get_range(in, 0, INT64_MAX);
    record(tenant, RECORD_SEND, (struct pattern){ piece->to, .tag = piece->tag }, tenant->unsent);
    return send_piece(tenant, in);
}

/* Asking */

static struct pattern pattern_get(struct frame *in, int ranks)
{
    struct pattern pattern = { .from = (int)frame_get_range(in, RANK_ANY, ranks - 1) };

    pattern.context = frame_get_int(in);
    pattern.tag = (int)frame_get_range(in, INT32_MIN, INT32_MAX);
    return pattern;
}

static int on_receive(struct tenant *tenant, struct frame *in, int ranks)
{
    int64_t id = frame_get_range(in, 1, INT64_MAX);
    struct pattern pattern = pattern_get(in, ranks);

    return in->bad ? -1 : mailbox_receive(tenant->mailbox, id, pattern);
}

static void open_question(struct question *question, struct frame *in, int64_t now_us)
{
    g_strlcpy(question->call, frame_get_string(in), sizeof question->call);
    question->is_probe = in->type == RANK_PROBE;
    question->asked_us = now_us;
    question->complete = 0;
    g_ptr_array_set_size(question->requests, 0);
}

static int on_await(struct tenant *tenant, struct frame *in, int64_t now_us)
{
    struct question *question = &tenant->question;

    open_question(question, in, now_us);
    question->wish = frame_get_range(in, RANK_WISH_ALL, RANK_WISH_SOME);
    question->blocks = frame_get_int(in);
    for (size_t left = frame_get_count(in); left > 0; left--) {
        struct request *request = mailbox_request(tenant->mailbox, frame_get_int(in));

        if (!request || request->is_awaited)
            return -1;
        request->is_awaited = true;
        question->complete += request->is_complete;
        g_ptr_array_add(question->requests, request);
    }
    question->is_open = !in->bad;
    return 0;
}

static int on_probe(struct tenant *tenant, struct frame *in, int ranks, int64_t now_us)
{
    struct question *question = &tenant->question;

    open_question(question, in, now_us);
    question->blocks = frame_get_int(in);
    question->pattern = pattern_get(in, ranks);
    question->is_open = !in->bad;
    return 0;
}

bool tenant_is_satisfied(struct tenant *tenant)
{
    const struct question *question = &tenant->question;

    if (question->is_probe)
        return mailbox_probe(tenant->mailbox, question->pattern);
    return question->complete == question->requests->len ||
           (question->complete > 0 && question->wish != RANK_WISH_ALL);
}

struct pattern tenant_awaited(const struct tenant *tenant)
{
    for (guint i = 0; i < tenant->question.requests->len; i++) {
        const struct request *request = tenant->question.requests->pdata[i];

        if (!request->is_complete)
            return request->pattern;
    }
    return tenant->question.pattern;
}

/* Answering */

void tenant_answer(struct tenant *tenant, int64_t now_us)
{
    tenant->may_report = tenant->is_met = tenant_is_satisfied(tenant);
    tenant->is_spinning = !tenant->is_met;
    tenant->is_answering = true;
    tenant->question.is_open = false;
    tenant->next_report = 0;
    tenant->stamp.time_us = now_us;
    tenant->stamp.waited_us = now_us - tenant->question.asked_us;
}

static void put_envelope(struct frame_buffer *out, const struct letter *letter)
{
    frame_put_int(out, letter ? letter->envelope.from : 0);
    frame_put_int(out, letter ? letter->envelope.tag : 0);
    frame_put_int(out, letter ? letter->size : 0);
}

static void put_next_parcel(struct tenant *tenant, struct frame_buffer *out)
{
    const struct parcel *parcel = tenant->next_parcel;
    struct piece piece = parcel ? spool_open(tenant->spool, parcel) : (struct piece){ 0 };

    frame_put_bytes(out, piece.bytes, piece.size);
    tenant->next_parcel = parcel ? parcel->next : NULL;
    if (!tenant->next_parcel)
        mailbox_release(tenant->mailbox, g_steal_pointer(&tenant->reporting));
}

static void report(struct tenant *tenant, struct request *request, struct frame_buffer *out)
{
    const struct letter *letter = request->letter;

    if (letter) {
        record(tenant, RECORD_RECEIVE, letter->envelope, letter->size);
        tenant->stamp.waited_us = 0;
    }
    frame_begin(out, RANK_COMPLETE);
    frame_put_int(out, request->id);
    frame_put_int(out, request->is_cancelled);
    put_envelope(out, letter);
    tenant->reporting = request;
    tenant->next_parcel = letter ? letter->parcels : NULL;
    put_next_parcel(tenant, out);
}

static void consider_next(struct tenant *tenant, struct frame_buffer *out)
{
    struct question *question = &tenant->question;
    struct request *request = question->requests->pdata[tenant->next_report++];

    request->is_awaited = false;
    if (!tenant->may_report || !request->is_complete)
        return;
    tenant->may_report = question->wish != RANK_WISH_ONE;
    report(tenant, request, out);
}

bool tenant_speak(struct tenant *tenant, struct frame_buffer *out)
{
    const struct question *question = &tenant->question;

    while (tenant->is_answering && out->size < RANK_PIECE_SIZE) {
        if (tenant->reporting) {
            frame_begin(out, RANK_MORE);
            put_next_parcel(tenant, out);
        } else if (tenant->next_report < question->requests->len) {
            consider_next(tenant, out);
        } else {
            frame_begin(out, RANK_ANSWER);
            frame_put_int(out, tenant->is_met);
            if (question->is_probe)
                put_envelope(out, mailbox_probe(tenant->mailbox, question->pattern));
            tenant->is_answering = false;
        }
    }
    return tenant->is_answering;
}

/* The rest of what it says */

static int on_cancel_or_forget(struct tenant *tenant, struct frame *in)
{
    struct request *request = mailbox_request(tenant->mailbox, frame_get_int(in));

    if (!request)
        return -1;
    (in->type == RANK_CANCEL ? mailbox_cancel : mailbox_release)(tenant->mailbox, request);
    return 0;
}

static int on_remember(struct tenant *tenant, struct frame *in)
{
    size_t size;
    const void *bytes = frame_get_bytes(in, &size);

    tenant->world->remember(tenant, bytes, size, tenant->context);
    return 0;
}

static int on_init(struct tenant *tenant)
{
    if (tenant->stage != RANK_UNCONNECTED)
        tenant->world->fault(tenant, RANK_FAULT_UNSUPPORTED, 1, "ran a second MPI program",
                             tenant->context);
    tenant->stage = RANK_CONNECTED;
    record(tenant, RECORD_INIT, (struct pattern){ 0 }, 0);
    return 0;
}

static int on_finalize(struct tenant *tenant)
{
    if (tenant_is_replaying(tenant))
        diverge(tenant, "sent fewer messages than it had sent before");
    tenant->stage = RANK_FINALIZED;
    record(tenant, RECORD_FINALIZE, (struct pattern){ 0 }, 0);
    return 0;
}

static int on_last_word(struct tenant *tenant, struct frame *in)
{
    enum rank_fault fault =
        in->type == RANK_FAULT ? frame_get_range(in, RANK_FAULT_ERROR, RANK_FAULT_DIVERGED) : 0;
    int code = (int)frame_get_range(in, INT32_MIN, INT32_MAX);

    tenant->has_given_up = true;
    if (in->type == RANK_ABORT)
        tenant->world->abort(tenant, code, tenant->context);
    else
        tenant->world->fault(tenant, fault, code, frame_get_string(in), tenant->context);
    return 0;
}

static int take_call(struct tenant *tenant, struct frame *in, int ranks, int64_t now_us)
{
    switch (in->type) {
    case RANK_INIT:
        return on_init(tenant);
    case RANK_SEND:
        return on_send(tenant, in, ranks);
    case RANK_RECEIVE:
        return on_receive(tenant, in, ranks);
    case RANK_AWAIT:
        return on_await(tenant, in, now_us);
    case RANK_PROBE:
        return on_probe(tenant, in, ranks, now_us);
    case RANK_CANCEL:
    case RANK_FORGET:
        return on_cancel_or_forget(tenant, in);
    case RANK_REMEMBER:
        return on_remember(tenant, in);
    case RANK_FINALIZE:
        return on_finalize(tenant);
    default:
        return -1;
    }
}

int tenant_take_frame(struct tenant *tenant, struct frame *in, int ranks, int64_t now_us)
{
    int64_t time_us = frame_get_range(in, INT64_MIN / 4, INT64_MAX / 4);
    int rc;

    tenant->stamp = (struct record){ .time_us = time_us ? time_us : now_us,
                                     .cpu_us = frame_get_range(in, 0, INT64_MAX) };
    tenant->is_spinning &=
        in->type == RANK_AWAIT || in->type == RANK_PROBE || in->type == RANK_REMEMBER;
    if (in->type == RANK_ABORT || in->type == RANK_FAULT)
        rc = on_last_word(tenant, in);
    else if (tenant->question.is_open || tenant->is_answering)
        rc = -1;
    else if (tenant->unsent > 0)
        rc = in->type == RANK_MORE ? send_piece(tenant, in) : -1;
    else
        rc = take_call(tenant, in, ranks, now_us);
    return in->bad ? -1 : rc;
}

/* From its mailbox */

static void on_fate(int64_t request, int fate, void *context)
{
    const struct tenant *tenant = context;

    tenant->world->note_fate(tenant, request, fate, tenant->context);
}

static void on_receipt(int to, int64_t number, void *context)
{
    const struct tenant *tenant = context;

    tenant->world->send(&(struct piece){ tenant->rank, to, number, .is_receipt = true }, NULL,
                        tenant->context);
}

static void on_complete(struct request *request, void *context)
{
    ((struct tenant *)context)->question.complete += request->is_awaited;
}

struct tenant *tenant_new(struct guest *guest, struct spool *spool, bool is_logged,
                          const struct tenant_world *world, void *context)
{
    static const struct mailbox_handler handler = { on_fate, on_receipt, on_complete };
    struct dossier dossier = ticket_dossier(&guest->ticket);
    struct tenant *tenant = g_new(struct tenant, 1);

    *tenant = (struct tenant){
        .rank = guest->ticket.rank,
        .cost = guest->ticket.cost,
        .mailbox = mailbox_new(spool, &guest->pieces, dossier.fates, &handler, tenant),
        .question.requests = g_ptr_array_new(),
        .link.data = tenant,
        .world = world,
        .context = context,
        .spool = spool,
        .is_logged = is_logged,
        .past = dossier.progress,
    };
    return tenant;
}

void tenant_free(struct tenant *tenant)
{
    mailbox_free(tenant->mailbox);
    g_ptr_array_unref(tenant->question.requests);
    g_free(tenant);
}
