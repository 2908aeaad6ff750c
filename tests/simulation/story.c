#include "simulation/story.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "simulation/os/process.h"
#include "simulation/os/stand_in.h"

bool story_is_told;
static uint64_t digest;

G_GNUC_PRINTF(2, 0) static void tell(const char *mark, const char *format, va_list arguments)
{
    char text[2048];

    vsnprintf(text, sizeof text, format, arguments);
    printf("%11.6f %-24s %s%s\n", (double)world_now_us / SECOND, self ? self->name : "", mark,
           text);
    fflush(stdout);
}

void story(const char *format, ...)
{
    va_list arguments;

    if (!story_is_told)
        return;
    va_start(arguments, format);
    tell("", format, arguments);
    va_end(arguments);
}

ORIGINAL(_exit);

void story_fail(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    tell("BROKEN: ", format, arguments);
    va_end(arguments);
    original__exit(1);
    __builtin_unreachable();
}

const char *story_frame_name(int type)
{
    static const char *const names[UINT8_MAX + 1] = {
#include "tests/simulation/frame_names.inc"
    };

    return names[type] ? names[type] : "?";
}

void story_digest_add(uint64_t value)
{
    digest = (digest ^ value) * UINT64_C(0x100000001b3);
}

uint64_t story_digest(void)
{
    return digest;
}

/* No fault garbles a frame, so a peer that is dropped for one shows two programs at odds. A second
 * steward, and a submit that is sent again before its first connection has ended, are dropped on
 * purpose. */
static bool tells_of_bad_frame(const char *line)
{
    return strstr(line, "malformed") && !strstr(line, "with a steward: its message of type 170") &&
           !strstr(line, "with a client: its message of type 50");
}

STAND_IN(xp_log);
void stand_in_xp_log(const char *format, ...)
{
    char line[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    story("logs: %s", line);
    if (tells_of_bad_frame(line))
        story_fail("%s", line);
}
