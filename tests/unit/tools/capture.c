#include "unit/tools/capture.h"

#include <stdlib.h>
#include <time.h>

static FILE *stream;
static char *text;
static size_t size;

FILE *capture_begin(void)
{
    if (stream) {
        fclose(stream);
        free(text);
    }
    setenv("TZ", "UTC", 1);
    tzset();
    stream = open_memstream(&text, &size);
    return stream;
}

const char *capture_text(void)
{
    fflush(stream);
    return text;
}
