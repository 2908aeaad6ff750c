#include "transfer/ledger.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "transfer/files.h"
#include "transfer/names.h"

#define LEDGER_FILE NAME_OWN_PREFIX "ledger"
#define MADE_FORMAT "made %d"
#define THE_REST "the rest"

enum { LARGEST_LEDGER = 1 << 30 };

/* What is in a folder has versions of its own. */
struct version version_of_output(const struct stat *status)
{
    if (S_ISDIR(status->st_mode))
        return (struct version){ .mode = status->st_mode };
    return (struct version){ (int64_t)status->st_ino, status->st_mode, status->st_size,
                             status->st_mtim.tv_sec, status->st_mtim.tv_nsec };
}

bool version_equals(struct version one, struct version other)
{
    return memcmp(&one, &other, sizeof one) == 0;
}

static char *mark_of(const struct output *output)
{
    struct version version = version_of_output(output->status);
    g_autofree char *facts = g_strdup_printf(
        "%d %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 ".%" PRId64, output->item, version.inode,
        version.mode, version.size, version.modified_s, version.modified_ns);

    return name_digest(facts, output->inside);
}

/* Writing */

void ledger_enter(GString *lines, const struct output *output)
{
    g_autofree char *mark = mark_of(output);

    g_string_append_printf(lines, "%s\n", mark);
}

void ledger_enter_made(GString *lines, int item)
{
    g_string_append_printf(lines, MADE_FORMAT "\n", item);
}

void ledger_enter_rest(GString *lines)
{
    g_string_append(lines, THE_REST "\n");
}

int ledger_append(const char *scratch, const GString *lines, struct mishap *mishap)
{
    g_autofree char *path = name_join(scratch, LEDGER_FILE);
    int fd;
    int rc;

    if (lines->len == 0)
        return 0;
    fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
              S_IRUSR | S_IWUSR);
    rc = fd < 0 ? -1 : files_write(fd, lines->str, lines->len);
    if ((fd >= 0 && close(fd) < 0) || rc < 0)
        return mishap_errno(mishap, "cannot write in %s on the execute host", scratch);
    return 0;
}

static int enter_input(void *lines, const struct output *output, struct mishap *mishap XP_UNUSED)
{
    files_outwait_tick(output->status);
    ledger_enter(lines, output);
    return 0;
}

int ledger_begin(const struct plan *plan, const char *scratch, struct mishap *mishap)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    int missing;

    if (outputs_find(plan, scratch, enter_input, lines, &missing, mishap) < 0)
        return -1;
    return ledger_append(scratch, lines, mishap);
}

/* Reading */

GHashTable *ledger_read(const char *scratch, struct mishap *mishap)
{
    g_autofree char *path = name_join(scratch, LEDGER_FILE);
    g_autofree char *text = files_try_to_read(path, LARGEST_LEDGER, mishap);
    GHashTable *ledger = text ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) : NULL;

    for (char *rest = text; rest && *rest;)
        g_hash_table_add(ledger, g_strdup(strsep(&rest, "\n")));
    return ledger;
}

bool ledger_has(GHashTable *ledger, const struct output *output)
{
    g_autofree char *mark = g_hash_table_size(ledger) > 0 ? mark_of(output) : NULL;

    return mark && (g_hash_table_contains(ledger, mark) || g_hash_table_contains(ledger, THE_REST));
}

bool ledger_has_made(GHashTable *ledger, int item)
{
    g_autofree char *line = g_strdup_printf(MADE_FORMAT, item);

    return g_hash_table_contains(ledger, line);
}
