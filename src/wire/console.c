#include "wire/console.h"

#include <unistd.h>

#include "wire/handoff.h"
#include "wire/private_socket.h"

int console_lend(int listener, const int streams[CONSOLE_FILES])
{
    int line = private_socket_accept(listener);

    for (int i = 0; line >= 0 && i < CONSOLE_FILES; i++)
        handoff_send(line, streams[i]);
    return line;
}

int console_borrow(const char *name, int streams[CONSOLE_FILES], struct xp_error *err)
{
    int line = private_socket_dial(name, NULL);
    int count = 0;

    while (line >= 0 && count < CONSOLE_FILES && (streams[count] = handoff_receive(line)) >= 0)
        count++;
    if (count == CONSOLE_FILES)
        return line;
    while (count > 0)
        close(streams[--count]);
    if (line >= 0)
        close(line);
    return xp_fail(err, "the xmpiexec that submitted the job is gone");
}
