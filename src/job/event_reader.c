#include "job/event_reader.h"

#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char byte_order_mark[] = "\xef\xbb\xbf";
static const char event_end[] = "...";

struct event_reader {
    char *path;
    FILE *file;
    char *line;
    size_t line_capacity;
    bool inside_event;
    struct logged_event event; /* so far */
};

static FILE *open_log(const char *path, struct xp_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO would block */
    struct stat status;
    FILE *file = NULL;

    if (fd >= 0 && fstat(fd, &status) == 0 && !S_ISREG(status.st_mode))
        xp_fail(err, "%s is not a regular file, so it cannot be a job event log", path);
    else if (fd < 0 || !(file = fdopen(fd, "r")))
        xp_fail_errno(err, "cannot open %s", path);
    if (fd >= 0 && !file)
        close(fd);
    return file;
}

struct event_reader *event_reader_open(const char *path, struct xp_error *err)
{
    FILE *file = open_log(path, err);
    struct event_reader *reader;

    if (!file)
        return NULL;
    reader = g_new0(struct event_reader, 1);
    reader->path = g_strdup(path);
    reader->file = file;
    return reader;
}

void event_reader_free(struct event_reader *reader)
{
    if (!reader)
        return;
    fclose(reader->file);
    free(reader->line);
    g_free(reader->path);
    g_free(reader);
}

/* Reads digits and the text that must follow them. */
static bool take_number(const char **at, const char *followed_by, int *number)
{
    char *end;
    guint64 value = g_ascii_strtoull(*at, &end, 10);

    if (!g_ascii_isdigit(**at) || value > INT32_MAX || !g_str_has_prefix(end, followed_by))
        return false;
    *number = (int)value;
    *at = end + strlen(followed_by);
    return true;
}

/* "005 (012.003.000) ...". The date that follows has several styles, and is not needed. */
static bool parse_header(const char *at, struct logged_event *event)
{
    int code, cluster, proc, subproc;

    if (!take_number(&at, " (", &code) || !take_number(&at, ".", &cluster) ||
        !take_number(&at, ".", &proc) || !take_number(&at, ")", &subproc))
        return false;
    *event = (struct logged_event){ .code = code, .job = job_id_make(cluster, proc) };
    return true;
}

/* Returns whether the line completes an event. A header drops one that a crash left unfinished. */
static bool take_line(struct event_reader *reader, char *line)
{
    if (g_str_has_prefix(line, byte_order_mark))
        line += strlen(byte_order_mark);
    if (parse_header(g_strchomp(line), &reader->event)) {
        reader->inside_event = true;
    } else if (reader->inside_event && strcmp(line, event_end) == 0) {
        reader->inside_event = false;
        return true;
    } else if (reader->inside_event && !reader->event.detail[0]) {
        g_strlcpy(reader->event.detail, g_strchug(line), sizeof reader->event.detail);
    }
    return false;
}

/* Returns 1 with a line, 0 if there is no whole one yet, or -1. */
static int read_line(struct event_reader *reader, struct xp_error *err)
{
    ssize_t length;

    clearerr(reader->file);
    length = getline(&reader->line, &reader->line_capacity, reader->file);
    if (length > 0 && (reader->line[length - 1] == '\n' || strcmp(reader->line, event_end) == 0))
        return 1;
    if (!feof(reader->file) || (length > 0 && fseeko(reader->file, -length, SEEK_CUR) < 0))
        return xp_fail_errno(err, "cannot read %s", reader->path);
    return 0;
}

static bool continues(FILE *file, FILE *fresh)
{
    struct stat old, now;

    return fstat(fileno(file), &old) == 0 && fstat(fileno(fresh), &now) == 0 &&
           old.st_dev == now.st_dev && old.st_ino == now.st_ino && now.st_size >= ftello(file);
}

/* Opening the path anew also makes an NFS client drop what it has cached. */
static bool switch_if_replaced(struct event_reader *reader)
{
    FILE *fresh = open_log(reader->path, NULL);

    if (!fresh)
        return false;
    if (continues(reader->file, fresh)) {
        fclose(fresh);
        return false;
    }
    fclose(reader->file);
    reader->file = fresh;
    reader->inside_event = false;
    return true;
}

int event_reader_next(struct event_reader *reader, struct logged_event *event, struct xp_error *err)
{
    int rc;

    do {
        while ((rc = read_line(reader, err)) > 0) {
            if (take_line(reader, reader->line)) {
                *event = reader->event;
                return 1;
            }
        }
    } while (rc == 0 && switch_if_replaced(reader));
    return rc;
}
