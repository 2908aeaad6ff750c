/* Each request gets a thread, so a file system that hangs delays only the logs that are on it. */
#include "agent/log_service.h"

#include "agent/log_file.h"
#include "agent/mail.h"
#include "transfer/leftovers.h"

struct append {
    struct agent *agent;
    GStringChunk *strings;
    int64_t log;
    struct log_append request;
    GArray *entries;
    const char *mail_command; /* for a mail, the path is the addresses */
    const char *mail_text;
    enum log_result result;
    struct xp_error error;
};

static void append_free(struct append *append)
{
    g_string_chunk_free(append->strings);
    g_array_unref(append->entries);
    g_free(append);
}

static void write_log(void *context)
{
    struct append *append = context;

    append->request.entries = (struct log_entry *)append->entries->data;
    append->request.count = append->entries->len;
    append->result = log_file_append(&append->request, &append->error);
}

static void send_mail(void *context)
{
    struct append *mail = context;

    if (mail_send(mail->mail_command, mail->request.path, mail->mail_text, &mail->error) < 0)
        mail->result = LOG_FAILED;
}

static void clear_leftovers(void *context)
{
    const struct append *append = context;
    g_autoptr(GPtrArray) notes = g_ptr_array_new();

    for (guint i = 0; i < append->entries->len; i++)
        g_ptr_array_add(notes, (char *)g_array_index(append->entries, struct log_entry, i).text);
    leftovers_clear(notes);
}

static void answer(void *context)
{
    struct append *append = context;

    if (append->agent->daemon) {
        struct frame_buffer *out = conn_begin(append->agent->daemon, MSG_LOG_RESULT);

        frame_put_int(out, append->log);
        frame_put_int(out, append->result);
        frame_put_int(out, append->request.offset);
        frame_put_string(out, append->error.text);
    }
    agent_end_work(append->agent);
    append_free(append);
}

static struct append *append_begin(struct agent *agent, struct frame *in)
{
    struct append *append = g_new0(struct append, 1);

    append->agent = agent;
    append->strings = g_string_chunk_new(4096);
    append->entries = g_array_new(FALSE, FALSE, sizeof(struct log_entry));
    append->log = frame_get_int(in);
    append->request.path = g_string_chunk_insert(append->strings, frame_get_string(in));
    return append;
}

static int append_start(struct append *append, const struct frame *in, loop_fn *work)
{
    if (in->bad) {
        append_free(append);
        return -1;
    }
    agent_begin_work(append->agent);
    workers_run(append->agent->log_workers, work, answer, append);
    return 0;
}

int log_service_mail(struct frame *in, void *context)
{
    struct append *mail = append_begin(context, in);

    mail->mail_command = g_string_chunk_insert(mail->strings, frame_get_string(in));
    mail->mail_text = g_string_chunk_insert(mail->strings, frame_get_string(in));
    return append_start(mail, in, send_mail);
}

int log_service_append(struct frame *in, void *context)
{
    struct append *append = append_begin(context, in);
    loop_fn *work = write_log;

    append->request.offset = frame_get_range(in, 0, INT64_MAX);
    append->request.repeated = frame_get_int(in);
    for (size_t left = frame_get_count(in); left > 0 && !in->bad; left--) {
        struct log_entry entry = log_entry_get(in);

        entry.text = g_string_chunk_insert(append->strings, entry.text);
        g_array_append_val(append->entries, entry);
        if (entry.code == LOG_LEFTOVERS)
            work = clear_leftovers;
    }
    return append_start(append, in, work);
}
