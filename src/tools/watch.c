#include "tools/watch.h"

#include <glib.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tools/cli.h"
#include "tools/phrase.h"

enum { PAUSE_US = 1000000, USUAL_ROWS = 24, USUAL_COLUMNS = 80 };

static void draw_line(const char *line, int columns)
{
    g_autofree char *shown = phrase_shown(line, columns - 1);

    printf("%s\033[K\n", shown);
}

/* Of a picture that is too tall, the heading and the end are kept: the newest rows and the totals.
 */
static void draw(const char *picture)
{
    g_auto(GStrv) lines = g_strsplit(picture, "\n", -1);
    int count = (int)g_strv_length(lines) - 1;
    struct winsize size;
    int hidden;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0 || size.ws_row < 4 || size.ws_col < 4)
        size = (struct winsize){ .ws_row = USUAL_ROWS, .ws_col = USUAL_COLUMNS };
    hidden = count < size.ws_row ? 0 : count - size.ws_row + 2;
    fputs("\033[H", stdout);
    for (int i = 0; i < count; i++) {
        if (i == 1 && hidden > 0) {
            g_autofree char *note = g_strdup_printf("(%d more lines)", hidden);

            draw_line(note, size.ws_col);
            i += hidden;
        }
        draw_line(lines[i], size.ws_col);
    }
    fputs("\033[J", stdout);
}

int watch_run(watch_fn *take, void *context, struct xp_error *err)
{
    bool redraws = cli_terminal(stdout);
    char *before = NULL;
    int rc;

    do {
        char *picture = NULL;
        size_t size;
        FILE *out;

        if (before)
            g_usleep(PAUSE_US);
        if (!(out = open_memstream(&picture, &size)))
            abort();
        rc = take(context, out, err);
        fclose(out);
        if (rc >= 0 && redraws)
            draw(picture);
        else if (rc >= 0 && g_strcmp0(picture, before) != 0)
            printf("%s%s", before ? "\n" : "", picture);
        free(before);
        before = picture;
    } while (rc > 0 && fflush(stdout) == 0);
    free(before);
    return MIN(rc, 0);
}
