/* witness FOLDER NAME MILLISECONDS STATUS [MPI-PROGRAM ARGUMENT...]: a job that testifies in
 * FOLDER/ledger to how it was run, in lines of "WHAT NAME HOST PID".
 *
 * Besides "start" and "end", WHAT is "overlap" if another attempt of NAME is alive, and "overfull"
 * if its host already runs as many as FOLDER/slots.HOST has bytes. The kernel's locks tell both,
 * since they end with their process however that dies.
 *
 * It works for that long, or until FOLDER/calm exists. With a STATUS of 0 or more it then leaves
 * the file NAME.result, and the same on stdout. With an MPI program, it is a rank and becomes that.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FOLDER = 1, NAME, MILLISECONDS, STATUS, PROGRAM };
enum { STEP_MS = 50, LONG_MS = 500, LINES = 300, BROKEN = 99 };

static char **words;
static char host[NAME_MAX] = "none";

static int open_in_folder(const char *kind, const char *name, int flags)
{
    char path[PATH_MAX];
    int fd;

    snprintf(path, sizeof path, "%s/%s%s", words[FOLDER], kind, name);
    if ((fd = open(path, flags, 0666)) < 0 && flags & O_CREAT) {
        perror(path);
        exit(BROKEN);
    }
    return fd;
}

static void testify(const char *what)
{
    int fd = open_in_folder("ledger", "", O_WRONLY | O_APPEND | O_CREAT);
    char line[PATH_MAX];
    int size = snprintf(line, sizeof line, "%s %s %s %d\n", what, words[NAME], host, getpid());

    if (write(fd, line, size) != size)
        exit(BROKEN);
    close(fd);
}

static bool lock(int fd, int command, short type, off_t byte)
{
    return fcntl(fd, command, &(struct flock){ .l_type = type, .l_start = byte, .l_len = 1 }) == 0;
}

static bool is_locked(int fd, off_t from, off_t length)
{
    struct flock range = { .l_type = F_WRLCK, .l_start = from, .l_len = length };

    return fcntl(fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

/* A rank's parent is "xpool-mpi-machine POOL JOB ATTEMPT NODE", unless that has just died. */
static off_t attempt_of_rank(void)
{
    char text[2 * PATH_MAX] = "";
    const char *word = text;
    int fd;

    snprintf(text, sizeof text, "/proc/%d/cmdline", getppid());
    fd = open(text, O_RDONLY | O_CLOEXEC);
    memset(text, 0, sizeof text);
    if (read(fd, text, sizeof text - 4) < 0 || !strstr(text, "xpool-mpi-machine"))
        exit(BROKEN);
    for (int i = 0; i < 3; i++)
        word += strlen(word) + 1;
    return strtol(word, NULL, 10) + 1;
}

static void take_name(off_t attempt)
{
    int fd = open_in_folder("alive.", words[NAME], O_RDWR | O_CREAT);

    lock(fd, F_OFD_SETLK, F_RDLCK, attempt);
    if (is_locked(fd, 0, attempt) || is_locked(fd, attempt + 1, 0))
        testify("overlap");
}

/* The scratch folder is HOST/execute/JOB. A workflow's script has none, and takes no slot. */
static void find_host(void)
{
    const char *scratch = getenv("_CONDOR_SCRATCH_DIR");
    const char *end = scratch ? strstr(scratch, "/execute/") : NULL;
    const char *start = end ? memrchr(scratch, '/', end - scratch) : NULL;

    if (start)
        snprintf(host, sizeof host, "%.*s", (int)(end - start - 1), start + 1);
}

/* One looks at a time, so slots that it sees taken were all taken when it began to look. */
static void take_slot(void)
{
    int fd = open_in_folder("slots.", host, O_RDWR | O_CLOEXEC);
    off_t slots = lseek(fd, 0, SEEK_END);
    off_t slot = 0;

    if (fd < 0)
        return;
    lock(fd, F_OFD_SETLKW, F_WRLCK, slots);
    while (slot < slots && !lock(fd, F_OFD_SETLK, F_WRLCK, slot))
        slot++;
    lock(fd, F_OFD_SETLK, F_UNLCK, slots);
    if (slot == slots)
        testify("overfull");
}

static void work(long left_ms)
{
    for (; left_ms > 0 && open_in_folder("calm", "", O_RDONLY) < 0; left_ms -= STEP_MS)
        usleep(1000 * (left_ms < STEP_MS ? left_ms : STEP_MS));
}

static void write_lines(FILE *file)
{
    for (int line = 0; file && line < LINES; line++)
        fprintf(file, "%s %d %d\n", words[NAME], getpid(), line);
    if (!file || fclose(file) != 0)
        exit(BROKEN);
}

static void leave_outputs(void)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s.result", words[NAME]);
    write_lines(fopen(path, "w"));
    write_lines(stdout);
}

/* As a shell script does, it leaves long work to a child, which does not die with it. */
static void go_on_in_child(void)
{
    pid_t child = fork();
    int status;

    if (child != 0)
        exit(child > 0 && waitpid(child, &status, 0) > 0 && WIFEXITED(status) ? WEXITSTATUS(status)
                                                                              : BROKEN);
}

int main(int argc, char **argv)
{
    long work_ms;
    int status;

    if (argc < PROGRAM)
        return BROKEN;
    words = argv;
    work_ms = strtol(argv[MILLISECONDS], NULL, 10);
    status = (int)strtol(argv[STATUS], NULL, 10);
    if (work_ms >= LONG_MS && !argv[PROGRAM])
        go_on_in_child();
    find_host();
    take_name(argv[PROGRAM] ? attempt_of_rank() : getpid());
    take_slot();
    testify("start");
    work(work_ms);
    if (status >= 0)
        leave_outputs();
    testify("end");
    if (!argv[PROGRAM])
        return status < 0 ? 0 : status;
    execv(argv[PROGRAM], argv + PROGRAM);
    return BROKEN;
}
