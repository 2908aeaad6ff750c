#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "unit/unit.h"
#include "wire/handoff.h"

static void test_a_descriptor_that_finds_no_room_is_told_from_none(void)
{
    struct rlimit before;
    int ends[2];
    int fd;

    UNIT_REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    CU_ASSERT(handoff_send(ends[0], STDERR_FILENO) == 0);
    CU_ASSERT(handoff_send(ends[0], STDERR_FILENO) == 0);
    getrlimit(RLIMIT_NOFILE, &before);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, before.rlim_max });
    errno = 0;
    CU_ASSERT(handoff_receive(ends[1]) < 0 && errno == EMFILE);
    setrlimit(RLIMIT_NOFILE, &before);
    UNIT_REQUIRE((fd = handoff_receive(ends[1])) >= 0);
    CU_ASSERT_EQUAL(fcntl(fd, F_GETFD), FD_CLOEXEC);
    CU_ASSERT(handoff_receive(ends[1]) < 0 && errno == EAGAIN);
    close(fd);
    close(ends[0]);
    close(ends[1]);
}

UNIT_SUITE(handoff)
{
    CU_ADD_TEST(suite, test_a_descriptor_that_finds_no_room_is_told_from_none);
}
