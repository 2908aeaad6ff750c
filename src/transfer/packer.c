#include "transfer/packer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/launch.h"
#include "transfer/files.h"
#include "transfer/ledger.h"
#include "transfer/names.h"
#include "transfer/protocol.h"
#include "transfer/tally.h"

/* Beside its contents, so that a crate has at most a thousand files. */
enum { ENTRY_WEIGHT = CRATE_SIZE / 1000 };

/* An output that a scan has found. */
struct find {
    int item;
    char *inside;
    struct version dealt_with; /* zeroed if none is */
    int64_t round;             /* the last that found it */
};

/* What a round has to send. */
struct change {
    struct find *find; /* its own, if that is gone */
    char *path;        /* NULL if it is gone */
    struct stat status;
};

struct packer {
    const struct plan *plan;
    const char *scratch;
    bool has_leases;
    GHashTable *inputs; /* the ledger before the first round */
    GHashTable *finds;

    int64_t round;
    bool takes_open;
    struct tally tally;
    GQueue changes;
    int fd; /* of the first of them, or -1 */
    int64_t offset;
    int64_t repeated_bytes;
    GString *lines; /* for the ledger */
};

static guint find_hash(const void *find)
{
    return g_str_hash(((const struct find *)find)->inside) + ((const struct find *)find)->item;
}

static gboolean find_equals(const void *first, const void *second)
{
    const struct find *one = first;
    const struct find *other = second;

    return one->item == other->item && strcmp(one->inside, other->inside) == 0;
}

static void find_free(void *find)
{
    g_free(((struct find *)find)->inside);
    g_free(find);
}

static void change_free(void *data)
{
    struct change *change = data;

    if (!change->path)
        find_free(change->find);
    g_free(change->path);
    g_free(change);
}

/* The kernel grants no read lease on a file that is open for writing. If one is opened while the
 * lease is held, the signal for that is one that does nothing. */
static bool is_open_for_writing(int fd)
{
    fcntl(fd, F_SETSIG, SIGURG);
    if (fcntl(fd, F_SETLEASE, F_RDLCK) < 0)
        return errno == EAGAIN;
    fcntl(fd, F_SETLEASE, F_UNLCK);
    return false;
}

/* NFS refuses leases as if every file were open. */
static bool has_leases(const char *scratch)
{
    g_autofree char *path = name_join(scratch, SCRATCH_JOB_AD);
    struct stat status;
    int fd = files_open(path, &status);
    bool is_refused = fd >= 0 && is_open_for_writing(fd);

    if (fd >= 0)
        close(fd);
    return !is_refused;
}

struct packer *packer_new(const struct plan *plan, const char *scratch)
{
    struct packer *packer = g_new(struct packer, 1);

    *packer = (struct packer){
        .plan = plan,
        .scratch = scratch,
        .finds = g_hash_table_new_full(find_hash, find_equals, find_free, NULL),
        .fd = -1,
        .lines = g_string_new(NULL),
    };
    return packer;
}

void packer_free(struct packer *packer)
{
    if (packer->fd >= 0)
        close(packer->fd);
    g_queue_clear_full(&packer->changes, change_free);
    g_clear_pointer(&packer->inputs, g_hash_table_unref);
    g_hash_table_unref(packer->finds);
    g_string_free(packer->lines, TRUE);
    g_free(packer);
}

/* Scanning */

static bool goes_to_submit_host(const struct plan *plan, const struct output *output)
{
    struct plan_place place = { 0 };
    bool goes = plan_place(plan, output->item, output->inside, &place) && !name_is_url(place.base);

    plan_place_clear(&place);
    return goes;
}

static struct find *add_find(struct packer *packer, const struct output *output)
{
    struct find *find = g_new(struct find, 1);

    *find = (struct find){ output->item, .inside = g_strdup(output->inside) };
    if (ledger_has(packer->inputs, output))
        find->dealt_with = version_of_output(output->status);
    g_hash_table_add(packer->finds, find);
    return find;
}

static int on_output(void *context, const struct output *output, struct mishap *mishap)
{
    struct packer *packer = context;
    struct version version = version_of_output(output->status);
    struct find *find = g_hash_table_lookup(
        packer->finds, &(struct find){ output->item, .inside = (char *)output->inside });

    if (!find && !goes_to_submit_host(packer->plan, output))
        return 0;
    find = find ? find : add_find(packer, output);
    if (find->round == packer->round) /* a folder that changes may list a name twice */
        return 0;
    find->round = packer->round;
    if (!version_equals(version, find->dealt_with))
        g_queue_push_tail(
            &packer->changes,
            g_memdup2(&(struct change){ find, g_strdup(output->path), *output->status },
                      sizeof(struct change)));
    return tally_bytes(&packer->tally, version.size, mishap);
}

static int by_name(const void *one, const void *other)
{
    return strcmp(((const struct find *)one)->inside, ((const struct find *)other)->inside);
}

/* They go first, and what was in a folder before the folder. */
static void find_the_gone(struct packer *packer)
{
    g_autoptr(GList) gone = NULL;
    GHashTableIter finds;
    void *find;

    g_hash_table_iter_init(&finds, packer->finds);
    while (g_hash_table_iter_next(&finds, &find, NULL)) {
        if (((struct find *)find)->round != packer->round) {
            gone = g_list_prepend(gone, find);
            g_hash_table_iter_steal(&finds);
        }
    }
    gone = g_list_sort(gone, by_name);
    for (const GList *each = gone; each; each = each->next)
        g_queue_push_head(&packer->changes,
                          g_memdup2(&(struct change){ .find = each->data }, sizeof(struct change)));
}

int packer_scan(struct packer *packer, bool takes_open, struct mishap *mishap)
{
    const struct plan *plan = packer->plan;
    int missing;

    if (!packer->inputs && !(packer->inputs = ledger_read(packer->scratch, mishap)))
        return -1;
    if (packer->round++ == 0)
        packer->has_leases = has_leases(packer->scratch);
    packer->takes_open = takes_open || !packer->has_leases;
    packer->repeated_bytes = 0;
    packer->tally = (struct tally){ "output", .most_mib = plan->number[PLAN_MOST_OUTPUT_MIB] };
    if (outputs_find(plan, packer->scratch, on_output, packer, &missing, mishap) < 0)
        return -1;
    find_the_gone(packer);
    return 0;
}

/* Packing */

bool packer_has_more(const struct packer *packer)
{
    return packer->changes.length > 0;
}

static void put_entry(struct frame_buffer *out, enum crate_entry entry, const struct change *change)
{
    frame_put_int(out, entry);
    frame_put_int(out, change->find->item);
    frame_put_string(out, change->find->inside);
    frame_put_int(out, change->status.st_mode);
}

static void end_change(struct packer *packer, bool is_sent)
{
    struct change *change = g_queue_pop_head(&packer->changes);
    struct find *find = change->find;

    if (is_sent) {
        find->dealt_with = version_of_output(&change->status);
        ledger_enter(packer->lines,
                     &(struct output){ find->item, find->inside, change->path, &change->status });
    }
    if (packer->fd >= 0)
        close(packer->fd);
    packer->fd = -1;
    change_free(change);
}

static int cannot_read(const struct change *change, struct mishap *mishap)
{
    return mishap_errno(mishap, "cannot read the output %s on the execute host", change->path);
}

/* Whoever has changed it since the scan will be the cause of another round. */
static bool is_still(const struct packer *packer, const struct change *change)
{
    struct stat status;

    return fstat(packer->fd, &status) == 0 &&
           version_equals(version_of_output(&status), version_of_output(&change->status));
}

static int begin_file(struct packer *packer, const struct change *change, struct frame_buffer *out,
                      struct mishap *mishap)
{
    struct stat status;

    files_outwait_tick(&change->status);
    if ((packer->fd = files_open(change->path, &status)) < 0 && errno != ENOENT)
        return cannot_read(change, mishap);
    if (packer->fd < 0 || !is_still(packer, change) ||
        (!packer->takes_open && is_open_for_writing(packer->fd))) {
        end_change(packer, false);
        return 0;
    }
    /* A store through a mapping changes the file's time only if its page is clean. */
    if (packer->takes_open && is_open_for_writing(packer->fd))
        fdatasync(packer->fd);
    packer->offset = 0;
    put_entry(out, CRATE_FILE, change);
    return 0;
}

static int add_bytes(struct packer *packer, const struct change *change, struct frame_buffer *out,
                     struct mishap *mishap)
{
    size_t wanted = MIN(change->status.st_size - packer->offset, CRATE_SIZE);
    g_autofree void *bytes = g_malloc(wanted + 1);
    ssize_t size = pread(packer->fd, bytes, wanted, packer->offset);
    bool is_steady = is_still(packer, change);

    if (size < 0)
        return cannot_read(change, mishap);
    frame_put_int(out, CRATE_BYTES);
    frame_put_bytes(out, bytes, size);
    packer->offset += size;
    packer->repeated_bytes += change->find->dealt_with.mode ? size : 0;
    if (is_steady && size > 0 && packer->offset < change->status.st_size)
        return 0;
    frame_put_int(out, is_steady ? CRATE_WHOLE : CRATE_TORN);
    end_change(packer, is_steady);
    return 0;
}

static int pack_some(struct packer *packer, const struct change *change, struct frame_buffer *out,
                     struct mishap *mishap)
{
    if (packer->fd >= 0)
        return add_bytes(packer, change, out, mishap);
    if (change->path && !S_ISDIR(change->status.st_mode))
        return begin_file(packer, change, out, mishap);
    put_entry(out, change->path ? CRATE_FOLDER : CRATE_GONE, change);
    end_change(packer, change->path);
    return 0;
}

/* A file that does not fit begins the next crate, so that those before it need not wait for it. */
int packer_pack(struct packer *packer, struct frame_buffer *out, struct mishap *mishap)
{
    int64_t weight = 0;

    for (const struct change *change;
         out->size < CRATE_SIZE && (change = g_queue_peek_head(&packer->changes));) {
        if (packer->fd < 0) {
            int64_t own = ENTRY_WEIGHT + version_of_output(&change->status).size;

            if (weight > 0 && weight + own > CRATE_SIZE)
                break;
            weight += own;
        }
        if (pack_some(packer, change, out, mishap) < 0)
            return -1;
    }
    return 0;
}

int packer_settle(struct packer *packer, struct mishap *mishap)
{
    int rc = ledger_append(packer->scratch, packer->lines, mishap);

    g_string_truncate(packer->lines, 0);
    return rc;
}

int64_t packer_repeated_bytes(const struct packer *packer)
{
    return packer->repeated_bytes;
}
