/* staging_inputs.c - fills a sandbox: first from URLs, then from the submit host or the cache. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "transfer/baseline.h"
#include "transfer/cache_entry.h"
#include "transfer/files.h"
#include "transfer/ledger.h"
#include "transfer/names.h"
#include "transfer/staging_steps.h"
#include "transfer/tally.h"
#include "transfer/url.h"

enum { CACHE_PAUSE_MS = 20 };

struct input {
    char *name;
    mode_t mode;
    int64_t size;
    int64_t modified_s;
    char *version;
};

struct intake {
    struct staging *staging;
    bool has_urls_done;
    GPtrArray *listed;    /* the inputs that have a version, in the order of their numbers */
    GHashTable *latest;   /* of those, the ones that no later input has replaced, by name */
    GHashTable *left_out; /* of the baseline: the program, and those from an eviction */
};

struct sink {
    const struct input *input;
    int fd;
    struct cache_filling *filling;
    int64_t bytes;
};

static void input_free(void *data)
{
    struct input *input = data;

    g_free(input->name);
    g_free(input->version);
    g_free(input);
}

static struct intake intake_of(struct staging *staging)
{
    return (struct intake){
        .staging = staging,
        .listed = g_ptr_array_new_with_free_func(input_free),
        .latest = g_hash_table_new(g_str_hash, g_str_equal),
        .left_out = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
}

static void intake_clear(struct intake *intake)
{
    g_hash_table_unref(intake->left_out);
    g_hash_table_unref(intake->latest);
    g_ptr_array_unref(intake->listed);
}

static int cannot_store(const char *name, struct mishap *mishap)
{
    return mishap_errno(mishap, "cannot store the input %s on the execute host", name);
}

/* From URLs */

static int download(struct staging *staging, const char *url, mode_t mode)
{
    g_autofree char *name = name_last(url);
    int fd;
    int rc;

    if (!name_is_url(url))
        return 0;
    if ((fd = files_create(staging->order.scratch, name, mode)) < 0)
        return cannot_store(name, &staging->mishap);
    rc = url_move(URL_GET, url, fd, staging->stop_fd, &staging->mishap);
    return close(fd) < 0 && rc == 0 ? cannot_store(name, &staging->mishap) : rc;
}

static bool has_urls(const struct plan *plan)
{
    bool found = name_is_url(plan->text[PLAN_STDIN]) || name_is_url(plan->text[PLAN_PROGRAM]);

    for (char **input = plan->inputs; *input && !found; input++)
        found = name_is_url(*input);
    return found;
}

static int download_all(struct staging *staging)
{
    const struct plan *plan = staging->plan;

    for (char **input = plan->inputs; *input; input++) {
        if (download(staging, *input, DEFFILEMODE) < 0)
            return -1;
    }
    if (download(staging, plan->text[PLAN_STDIN], DEFFILEMODE) < 0)
        return -1;
    return download(staging, plan->text[PLAN_PROGRAM], ACCESSPERMS);
}

/* One file */

static int take_bytes(void *context, const void *bytes, size_t size, struct mishap *mishap)
{
    struct sink *sink = context;

    if (files_write(sink->fd, bytes, size) < 0)
        return cannot_store(sink->input->name, mishap);
    cache_filling_follow(sink->filling, sink->fd, size);
    sink->bytes += (int64_t)size;
    return 0;
}

static int receive(struct staging *staging, struct sink *sink)
{
    bool is_timed = sink->input->size >= PACE_LEAST_FILE_BYTES;
    int64_t began_us = is_timed ? xp_boot_us() : 0;
    int rc = tunnel_receive(staging->tunnel, take_bytes, sink, &staging->mishap);

    staging->haul.crossed_bytes += sink->bytes;
    if (is_timed && rc >= 0)
        pace_add(&staging->pace, pace_of(sink->bytes, began_us, xp_boot_us()));
    return rc;
}

/* From the tunnel if cached_fd is negative. Returns what tunnel_receive() does. */
static int store(struct staging *staging, const struct input *input, int cached_fd,
                 struct cache_filling *filling)
{
    struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { .tv_sec = input->modified_s } };
    struct sink sink = { input, files_create(staging->order.scratch, input->name, input->mode),
                         .filling = filling };
    int rc = 0;

    if (sink.fd < 0)
        return cannot_store(input->name, &staging->mishap);
    if (cached_fd < 0)
        rc = receive(staging, &sink);
    else if (files_copy(cached_fd, sink.fd, staging->stop_fd) < 0)
        rc = cannot_store(input->name, &staging->mishap);
    futimens(sink.fd, times);
    return close(sink.fd) < 0 && rc >= 0 ? cannot_store(input->name, &staging->mishap) : rc;
}

/* Returns the cached file, or else -1 and perhaps the task of caching it. While another run is
 * fetching it, this one waits. */
static int consult_cache(struct staging *staging, const struct input *input,
                         struct cache_filling **filling)
{
    const struct stage_order *order = &staging->order;
    g_autofree char *path = cache_entry_path(order->cache, order->schedd, input->version);
    bool is_taken = false;
    int fd;

    while ((fd = cache_entry_open(path, input->size)) < 0 && !*filling) {
        *filling = cache_filling_begin(staging->pool_dir, path, input->size, &is_taken);
        if (!*filling && (!is_taken || !files_pause(staging->stop_fd, CACHE_PAUSE_MS)))
            break;
    }
    if (fd >= 0)
        cache_filling_end(g_steal_pointer(filling), false);
    return fd;
}

static int obtain(struct staging *staging, const struct input *input, guint number)
{
    struct cache_filling *filling = NULL;
    int cached_fd = *staging->order.cache ? consult_cache(staging, input, &filling) : -1;
    int rc;

    if (cached_fd < 0)
        frame_put_int(convoy_ask(staging, TALK_WANT), number);
    rc = store(staging, input, cached_fd, filling);
    staging->cached_bytes += cache_filling_end(filling, rc > 0);
    if (cached_fd >= 0)
        close(cached_fd);
    return rc;
}

/* The list */

static int make_folder(struct staging *staging, const char *name)
{
    g_autofree char *inside = g_strconcat(name, "/", NULL);
    int fd = files_enter(staging->order.scratch, inside);

    return fd < 0 ? cannot_store(name, &staging->mishap) : close(fd);
}

static int take_entry(struct intake *intake, struct frame *in, struct tally *tally)
{
    struct staging *staging = intake->staging;
    g_autofree char *name = g_strdup(frame_get_string(in));
    struct input input = { name, .mode = (mode_t)frame_get_range(in, 0, UINT16_MAX) };
    bool is_kept = frame_get_int(in);
    const char *version = "";

    if (!S_ISDIR(input.mode)) {
        input.size = frame_get_range(in, 0, INT64_MAX);
        input.modified_s = frame_get_int(in);
        version = frame_get_string(in);
    }
    if (in->bad || in->type != TALK_INPUT || !name_stays_inside(name))
        return mishap_garbled(&staging->mishap);
    if (tally_name(tally, name, &staging->mishap) < 0)
        return -1;
    staging->haul.bytes += MIN(input.size, INT64_MAX - staging->haul.bytes);
    if (is_kept && !strchr(name, '/'))
        g_hash_table_add(intake->left_out, g_strdup(name));
    g_hash_table_remove(intake->latest, name);
    if (S_ISDIR(input.mode))
        return make_folder(staging, name);
    if (!*version)
        return store(staging, &input, -1, NULL);
    input.name = g_steal_pointer(&name);
    input.version = g_strndup(version, NAME_DIGEST_LENGTH);
    g_ptr_array_add(intake->listed, g_memdup2(&input, sizeof input));
    g_hash_table_add(intake->latest, input.name);
    return 0;
}

static int take_list(struct intake *intake)
{
    struct staging *staging = intake->staging;
    struct tally tally = { "input", .most_mib = -1 };
    struct frame in;

    g_hash_table_remove_all(intake->latest);
    g_ptr_array_set_size(intake->listed, 0);
    staging->haul.bytes = 0;
    while (tunnel_next(staging->tunnel, &in, &staging->mishap) == 0) {
        if (in.type == TALK_DONE)
            return 0;
        if (take_entry(intake, &in, &tally) < 0)
            break;
    }
    return -1;
}

static int obtain_listed(struct intake *intake)
{
    for (guint i = 0; i < intake->listed->len; i++) {
        const struct input *input = intake->listed->pdata[i];

        if (g_hash_table_lookup(intake->latest, input->name) == input->name &&
            obtain(intake->staging, input, i) < 0)
            return -1;
    }
    return 0;
}

/* So that its outputs can be told from its inputs. The program is never one. */
static int note_contents(struct intake *intake)
{
    struct staging *staging = intake->staging;
    const struct plan *plan = staging->plan;

    url_await_starts();
    if (*plan->text[PLAN_PROGRAM])
        g_hash_table_add(intake->left_out, name_last(plan->text[PLAN_PROGRAM]));
    if (!plan->number[PLAN_LISTS_OUTPUTS] &&
        baseline_note(staging->order.scratch, intake->left_out, &staging->mishap) < 0)
        return -1;
    if (!plan->number[PLAN_HAS_LEDGER])
        return 0;
    return ledger_begin(plan, staging->order.scratch, &staging->mishap);
}

/* Alone */

static int take_files(struct staging *staging, void *context)
{
    struct intake *intake = context;

    if (!intake->has_urls_done && has_urls(staging->plan))
        return 0;
    tunnel_begin(staging->tunnel, TALK_LIST);
    return take_list(intake) < 0 ? -1 : obtain_listed(intake);
}

/* A job without URLs needs one talk. One with them holds no tunnel while it downloads. */
static int fill_sandbox(struct intake *intake)
{
    struct staging *staging = intake->staging;

    if (staging_talk(staging, take_files, intake) < 0)
        return -1;
    if (!intake->has_urls_done && has_urls(staging->plan)) {
        if (download_all(staging) < 0)
            return -1;
        intake->has_urls_done = true;
        if (staging_talk(staging, take_files, intake) < 0)
            return -1;
    }
    return note_contents(intake);
}

int staging_fetch_inputs(struct staging *staging)
{
    struct intake intake = intake_of(staging);
    int rc = fill_sandbox(&intake);
    bool is_full = rc < 0 && (staging->mishap.code == ENOSPC || staging->mishap.code == EDQUOT);

    if (is_full && cache_entry_drop_all(staging->order.cache)) {
        staging->order.cache = "";
        rc = fill_sandbox(&intake);
    }
    intake_clear(&intake);
    return rc;
}

/* In a convoy */

static bool is_plain(const struct intake *intake)
{
    int64_t room = CONVOY_MOST_BYTES;

    for (guint i = 0; i < intake->listed->len && room >= 0; i++)
        room -= ((const struct input *)intake->listed->pdata[i])->size;
    return room >= 0 && !has_urls(intake->staging->plan);
}

/* One round trip, and another for each input that the cache lacks. */
static int fill_sandboxes(struct convoy *convoy, struct intake *intakes, int count)
{
    if (convoy_open(convoy) < 0)
        return -1;
    for (int i = 0; i < count; i++)
        convoy_ask(convoy->members[i], TALK_LIST);
    if (convoy_take_plans(convoy) < 0)
        return -1;
    for (int i = 0; i < count; i++) {
        if (take_list(&intakes[i]) < 0)
            return -1;
    }
    for (int i = 0; i < count; i++) {
        if (!is_plain(&intakes[i]))
            continue;
        if (obtain_listed(&intakes[i]) < 0 || note_contents(&intakes[i]) < 0)
            return -1;
        convoy->members[i]->is_through = true;
    }
    return 0;
}

void staging_fetch_together(struct convoy *convoy)
{
    struct intake intakes[TALK_LARGEST_CONVOY];
    int count = convoy->count;

    for (int i = 0; i < count; i++)
        intakes[i] = intake_of(convoy->members[i]);
    convoy_close(convoy, fill_sandboxes(convoy, intakes, count));
    for (int i = 0; i < count; i++)
        intake_clear(&intakes[i]);
}
