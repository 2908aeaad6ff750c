#include "transfer/delivery.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "transfer/files.h"
#include "transfer/names.h"
#include "transfer/tally.h"

/* The disk starts on each such piece at once, which keeps the last sync short. */
enum { WRITEBACK_STEP = 16 << 20 };

struct arrival {
    char *path;
    size_t trusted;  /* the length of the folder in path that may be reached through links */
    size_t existing; /* the length of the folder that was there already, and has the hidden file */
    bool is_folder;
    mode_t withheld; /* the permissions that a new folder is not to have */
    char *hidden;    /* the path of its file until that is shown, or NULL */
};

struct sink {
    struct delivery *delivery;
    const char *path;
    int fd;
    int64_t unstarted;
};

struct delivery {
    const struct plan *plan;
    struct tally tally;
    GHashTable *arrivals;     /* by path */
    GHashTable *hidden_names; /* or NULL */
    struct stat log;          /* zeroed if there is none */
    struct sink file;         /* that is open, unless its fd is -1 */
};

static int cannot_write(const char *path, struct mishap *mishap)
{
    return mishap_errno(mishap, "cannot write %s on the submit host", path);
}

char *delivery_hidden_prefix(const struct plan *plan)
{
    const char *job = plan->text[PLAN_JOB_NAME];
    g_autofree char *on_any_host = g_strndup(job, strcspn(job, "/"));

    return g_strconcat(NAME_OWN_PREFIX, g_strcanon(on_any_host, G_CSET_DIGITS, '.'), "-", NULL);
}

/* Another delivery that is at the same file has the first name, though maybe further up. */
static void name_hidden(struct delivery *delivery, struct arrival *arrival)
{
    g_autofree char *digest = name_digest(delivery->plan->text[PLAN_JOB_NAME], arrival->path);
    g_autofree char *prefix = delivery_hidden_prefix(delivery->plan);
    GString *path = g_string_new_len(arrival->path, (gssize)arrival->existing);
    GHashTable *taken = delivery->hidden_names;
    size_t length;

    g_string_append_printf(path, "/%s%s", prefix, digest);
    length = path->len;
    for (int twin = 2; taken && g_hash_table_contains(taken, strrchr(path->str, '/')); twin++)
        g_string_append_printf(g_string_truncate(path, length), "-%d", twin);
    arrival->hidden = g_string_free(path, FALSE);
    if (taken)
        g_hash_table_add(taken, strrchr(arrival->hidden, '/'));
}

static void forget_hidden(struct delivery *delivery, struct arrival *arrival)
{
    if (delivery->hidden_names)
        g_hash_table_remove(delivery->hidden_names, strrchr(arrival->hidden, '/'));
    g_clear_pointer(&arrival->hidden, g_free);
}

static void arrival_free(void *data)
{
    struct arrival *arrival = data;

    g_free(arrival->path);
    g_free(arrival);
}

struct delivery *delivery_new(const struct plan *plan)
{
    struct delivery *delivery = g_new0(struct delivery, 1);

    delivery->plan = plan;
    delivery->file.fd = -1;
    delivery->tally = (struct tally){ "output", .most_mib = plan->number[PLAN_MOST_OUTPUT_MIB] };
    delivery->arrivals = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, arrival_free);
    if (stat(plan->text[PLAN_LOG], &delivery->log) < 0)
        delivery->log = (struct stat){ 0 };
    return delivery;
}

void delivery_share_names(struct delivery *delivery, GHashTable *hidden_names)
{
    delivery->hidden_names = hidden_names;
}

int delivery_check_directory(const struct plan *plan, struct mishap *mishap)
{
    const char *directory = plan->text[PLAN_DIRECTORY];

    if (access(directory, X_OK) < 0)
        return mishap_errno(mishap, "cannot enter the directory %s", directory);
    return 0;
}

typedef int arrival_fn(struct delivery *delivery, struct arrival *arrival, struct mishap *mishap);

static int for_each(struct delivery *delivery, arrival_fn *act, struct mishap *mishap)
{
    GHashTableIter each;
    void *arrival;

    g_hash_table_iter_init(&each, delivery->arrivals);
    while (g_hash_table_iter_next(&each, NULL, &arrival)) {
        if (act(delivery, arrival, mishap) < 0)
            return -1;
    }
    return 0;
}

static int discard(struct delivery *delivery, struct arrival *arrival,
                   struct mishap *mishap XP_UNUSED)
{
    if (arrival->hidden) {
        unlink(arrival->hidden);
        forget_hidden(delivery, arrival);
    }
    return 0;
}

void delivery_free(struct delivery *delivery)
{
    if (!delivery)
        return;
    if (delivery->file.fd >= 0)
        close(delivery->file.fd);
    for_each(delivery, discard, NULL);
    g_hash_table_unref(delivery->arrivals);
    g_free(delivery);
}

static int let_go(struct delivery *delivery, struct arrival *arrival,
                  struct mishap *mishap XP_UNUSED)
{
    if (arrival->hidden)
        forget_hidden(delivery, arrival);
    return 0;
}

void delivery_abandon(struct delivery *delivery)
{
    if (delivery)
        for_each(delivery, let_go, NULL);
    delivery_free(delivery);
}

/* Finding the place */

/* A part of the path that $$() went into is the execute host's choice. */
static int refuse_filled_links(const struct plan *plan, const char *base, struct mishap *mishap)
{
    g_autofree char *path = g_strdup(base);

    for (char *slash; plan->filled->len > 0 && (slash = strrchr(path, '/')); *slash = '\0') {
        for (guint i = 0; i < plan->filled->len; i++) {
            g_autofree char *value = g_strstrip(g_strdup(plan->filled->pdata[i]));

            if (strstr(slash, value) && g_file_test(path, G_FILE_TEST_IS_SYMLINK))
                return mishap_set(mishap, MISHAP_FAILED, ELOOP,
                                  "%.800s is a symbolic link, and the machine chose its name",
                                  path);
        }
    }
    return 0;
}

static size_t existing_length(const char *path, size_t length)
{
    g_autofree char *folder = g_strndup(path, length);

    for (char *slash; !g_file_test(folder, G_FILE_TEST_IS_DIR) && (slash = strrchr(folder, '/'));)
        *slash = '\0';
    return strlen(folder);
}

static struct arrival *expect(struct delivery *delivery, const struct plan_place *place,
                              struct mishap *mishap)
{
    g_autofree char *real = realpath(place->base, NULL);
    g_autofree char *base = name_tidy(real ? real : place->base);
    g_autofree char *path = name_join(base, place->rest);
    struct arrival *arrival = g_hash_table_lookup(delivery->arrivals, path);

    if (tally_name(&delivery->tally, path, mishap) < 0 ||
        refuse_filled_links(delivery->plan, place->base, mishap) < 0)
        return NULL;
    if (arrival)
        return arrival;
    arrival = g_new0(struct arrival, 1);
    arrival->path = g_steal_pointer(&path);
    arrival->trusted = *place->rest ? strlen(arrival->path) - strlen(place->rest) - 1
                                    : (size_t)(strrchr(base, '/') - base);
    arrival->existing = existing_length(arrival->path, arrival->trusted);
    g_hash_table_insert(delivery->arrivals, arrival->path, arrival);
    return arrival;
}

int delivery_take_folder(struct delivery *delivery, const struct plan_place *place, mode_t mode,
                         struct mishap *mishap)
{
    struct arrival *arrival = expect(delivery, place, mishap);

    if (!arrival)
        return -1;
    arrival->is_folder = true;
    if (access(arrival->path, F_OK) < 0)
        arrival->withheld = ~mode & (S_IRWXG | S_IRWXO);
    return 0;
}

/* Taking contents */

/* The kernel tells of a failed write once, to whoever waits first, and then not to fsync(). */
static int write_back(struct sink *sink, struct mishap *mishap)
{
    sink->unstarted = 0;
    if (sync_file_range(sink->fd, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) < 0 &&
        errno != ESPIPE && errno != ENOSYS)
        return cannot_write(sink->path, mishap);
    return 0;
}

static int take_bytes(void *context, const void *bytes, size_t size, struct mishap *mishap)
{
    struct sink *sink = context;

    if (tally_bytes(&sink->delivery->tally, (int64_t)size, mishap) < 0)
        return -1;
    if (files_write(sink->fd, bytes, size) < 0)
        return cannot_write(sink->path, mishap);
    sink->unstarted += (int64_t)size;
    return sink->unstarted >= WRITEBACK_STEP ? write_back(sink, mishap) : 0;
}

static int close_sink(struct sink *sink, int rc, struct mishap *mishap)
{
    if (close(sink->fd) < 0 && rc >= 0)
        return cannot_write(sink->path, mishap);
    return MIN(rc, 0);
}

/* A try that was killed left its file further up, if the folder was not there yet. */
static void clear_up_above(const char *folder, const char *name)
{
    g_autofree char *above = g_strdup(folder);

    for (char *slash; (slash = strrchr(above, '/')) && slash > above;) {
        g_autofree char *stale = NULL;

        *slash = '\0';
        if (access(above, W_OK) < 0)
            return;
        stale = g_build_filename(above, name, NULL);
        unlink(stale);
    }
}

static int open_hidden(struct delivery *delivery, struct arrival *arrival, mode_t mode)
{
    g_autofree char *folder = NULL;
    const char *name;

    if (!arrival->hidden)
        name_hidden(delivery, arrival);
    folder = g_path_get_dirname(arrival->hidden);
    name = strrchr(arrival->hidden, '/') + 1;
    clear_up_above(folder, name);
    return files_create(folder, name, mode);
}

static char *real_folder_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *real = realpath(folder, NULL);

    return name_tidy(real ? real : folder);
}

/* A short job's outputs may come before its log's first event has made the file. */
static bool is_event_log(const struct delivery *delivery, const char *path, const struct stat *old)
{
    const char *log = delivery->plan->text[PLAN_LOG];
    g_autofree char *folder = NULL;
    g_autofree char *logs_folder = NULL;

    if (old->st_ino && old->st_ino == delivery->log.st_ino && old->st_dev == delivery->log.st_dev)
        return true;
    if (!g_str_has_suffix(log, strrchr(path, '/')))
        return false;
    folder = real_folder_of(path);
    logs_folder = real_folder_of(log);
    return strcmp(folder, logs_folder) == 0;
}

int delivery_open_file(struct delivery *delivery, const struct plan_place *place, mode_t mode,
                       struct mishap *mishap)
{
    struct arrival *arrival = expect(delivery, place, mishap);
    struct sink *sink = &delivery->file;
    struct stat old;

    if (!arrival)
        return -1;
    *sink = (struct sink){ delivery, .path = arrival->path };
    if (lstat(sink->path, &old) < 0)
        old = (struct stat){ .st_mode = S_IFREG | DEFFILEMODE };
    /* A job's file that has its event log's name is dropped, as is one that is sent to a device. */
    if (is_event_log(delivery, sink->path, &old))
        sink->fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
    else if (S_ISCHR(old.st_mode) && !*place->rest)
        sink->fd = open(sink->path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    else
        sink->fd = open_hidden(delivery, arrival, mode ? mode : old.st_mode & DEFFILEMODE);
    return sink->fd < 0 ? cannot_write(sink->path, mishap) : 0;
}

int delivery_write(struct delivery *delivery, const void *bytes, size_t size, struct mishap *mishap)
{
    return take_bytes(&delivery->file, bytes, size, mishap);
}

int delivery_close_file(struct delivery *delivery, bool is_whole, struct mishap *mishap)
{
    struct sink sink = delivery->file;

    delivery->file.fd = -1;
    if (is_whole) {
        sync_file_range(sink.fd, 0, 0, SYNC_FILE_RANGE_WRITE);
        return close_sink(&sink, 0, mishap);
    }
    close(sink.fd);
    discard(delivery, g_hash_table_lookup(delivery->arrivals, sink.path), NULL);
    g_hash_table_remove(delivery->arrivals, sink.path);
    return 0;
}

int delivery_take_file(struct delivery *delivery, const struct plan_place *place, mode_t mode,
                       struct tunnel *tunnel, struct mishap *mishap)
{
    if (delivery_open_file(delivery, place, mode, mishap) < 0 ||
        tunnel_receive(tunnel, take_bytes, &delivery->file, mishap) < 0)
        return -1;
    return delivery_close_file(delivery, true, mishap);
}

const char *delivery_latest_hidden(const struct delivery *delivery)
{
    const struct arrival *arrival = g_hash_table_lookup(delivery->arrivals, delivery->file.path);

    return arrival->hidden;
}

static int write_in_place(struct sink *sink, int64_t offset, bool is_whole, struct tunnel *tunnel,
                          struct mishap *mishap)
{
    off_t end;

    lseek(sink->fd, offset, SEEK_SET);
    if (tunnel && tunnel_receive(tunnel, take_bytes, sink, mishap) < 0)
        return -1;
    if (!is_whole || (end = lseek(sink->fd, 0, SEEK_CUR)) < 0)
        return 0;
    /* A device takes neither. */
    if ((ftruncate(sink->fd, end) < 0 ||
         (tunnel && (fsync(sink->fd) < 0 || files_sync_name(sink->path) < 0))) &&
        errno != EINVAL)
        return cannot_write(sink->path, mishap);
    return 0;
}

int delivery_take_stream(struct delivery *delivery, int stream, int64_t offset, bool is_whole,
                         struct tunnel *tunnel, struct mishap *mishap)
{
    const struct plan *plan = delivery->plan;
    g_autofree char *path =
        name_resolve(plan->text[PLAN_DIRECTORY], plan->text[PLAN_STDOUT + stream]);
    g_autofree char *folder = g_path_get_dirname(path);
    struct sink sink = { .delivery = delivery, .path = path };

    if (refuse_filled_links(plan, path, mishap) < 0 ||
        tally_bytes(&delivery->tally, offset, mishap) < 0)
        return -1;
    if (g_mkdir_with_parents(folder, ACCESSPERMS) < 0 ||
        (sink.fd = files_open_unblocked(path, O_WRONLY | O_CREAT)) < 0)
        return cannot_write(path, mishap);
    return close_sink(&sink, write_in_place(&sink, offset, is_whole, tunnel, mishap), mishap);
}

/* Showing */

static int sync_hidden(struct delivery *delivery XP_UNUSED, struct arrival *arrival,
                       struct mishap *mishap)
{
    return arrival->hidden && files_sync(arrival->hidden) < 0 ? cannot_write(arrival->path, mishap)
                                                              : 0;
}

int delivery_sync(struct delivery *delivery, struct mishap *mishap)
{
    return for_each(delivery, sync_hidden, mishap);
}

/* Opens the folder that a file is in, or a folder itself. */
static int enter(const struct arrival *arrival, struct mishap *mishap)
{
    g_autofree char *base = g_strndup(arrival->path, arrival->trusted + 1);
    g_autofree char *rest =
        g_strconcat(arrival->path + arrival->trusted + 1, arrival->is_folder ? "/" : "", NULL);
    int folder = -1;

    if (arrival->existing == arrival->trusted || g_mkdir_with_parents(base, ACCESSPERMS) == 0)
        folder = files_enter(base, rest);
    if (folder < 0 && errno == ENOTDIR)
        return mishap_set(mishap, MISHAP_FAILED, ENOTDIR,
                          "cannot write %.800s on the submit host: a file or a symbolic link is "
                          "where a folder must be",
                          arrival->path);
    return folder < 0 ? cannot_write(arrival->path, mishap) : folder;
}

/* Finds what is in the way while no file has been replaced. */
static int make_way(struct delivery *delivery XP_UNUSED, struct arrival *arrival,
                    struct mishap *mishap)
{
    int folder = enter(arrival, mishap);
    struct stat old;

    if (folder < 0)
        return -1;
    if (arrival->withheld && fstat(folder, &old) == 0)
        fchmodat(folder, ".", old.st_mode & ALLPERMS & ~arrival->withheld, 0);
    close(folder);
    if (!arrival->hidden || lstat(arrival->path, &old) < 0 || S_ISREG(old.st_mode) ||
        S_ISLNK(old.st_mode))
        return 0;
    errno = S_ISDIR(old.st_mode) ? EISDIR : EEXIST;
    return cannot_write(arrival->path, mishap);
}

static int move_in(struct delivery *delivery, struct arrival *arrival, struct mishap *mishap)
{
    int folder;

    if (!arrival->hidden)
        return 0;
    if ((folder = enter(arrival, mishap)) < 0)
        return -1;
    if (renameat(AT_FDCWD, arrival->hidden, folder, strrchr(arrival->path, '/') + 1) == 0)
        forget_hidden(delivery, arrival);
    else
        cannot_write(arrival->path, mishap);
    close(folder);
    return arrival->hidden ? -1 : 0;
}

/* Each folder that may have a new entry is synced once. */
static int sync_folders(struct delivery *delivery, GHashTable *synced, struct mishap *mishap)
{
    GHashTableIter each;
    void *value;

    g_hash_table_iter_init(&each, delivery->arrivals);
    while (g_hash_table_iter_next(&each, NULL, &value)) {
        const struct arrival *arrival = value;

        for (const char *slash = arrival->path + arrival->existing; slash;
             slash = strchr(slash + 1, '/')) {
            char *folder = g_strndup(arrival->path, slash - arrival->path + 1);

            if (g_hash_table_add(synced, folder) && files_sync(folder) < 0)
                return cannot_write(folder, mishap);
        }
    }
    return 0;
}

int delivery_show(struct delivery *delivery, struct mishap *mishap)
{
    return for_each(delivery, make_way, mishap) < 0 ? -1 : for_each(delivery, move_in, mishap);
}

int delivery_seal(struct delivery *const *deliveries, int count, struct mishap *mishap)
{
    g_autoptr(GHashTable) synced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (int i = 0; i < count; i++) {
        if (sync_folders(deliveries[i], synced, mishap) < 0)
            return -1;
    }
    return 0;
}

void delivery_withdraw(const struct plan_place *place)
{
    g_autofree char *path = name_join(place->base, place->rest);
    const char *name = *place->rest ? strrchr(path, '/') + 1 : path;
    int folder =
        access(path, F_OK) < 0 ? -1 : files_enter(*place->rest ? place->base : "/", place->rest);

    if (folder < 0)
        return;
    if (unlinkat(folder, name, 0) < 0)
        unlinkat(folder, name, AT_REMOVEDIR);
    close(folder);
}
