/* One end of a sandbox's transfer, against another that says anything. The first line is "END JOB":
 * 0 for the submit end of a tunnel, 1 for the execute end or 2 for an unpacker of crates, and one
 * of the jobs below. Each other line is a frame, as script.h has it, or = and bytes as they are, or
 * - between one tunnel and the next.
 *
 * Nothing may be read or written beyond what the job's ad allows. */
#include <ftw.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz/fuzz.h"
#include "fuzz/jail.h"
#include "fuzz/script.h"
#include "transfer/manifest.h"
#include "transfer/serve.h"
#include "transfer/staging_steps.h"
#include "transfer/unpacker.h"

#define HOME FUZZ_FOLDER "/home"
#define SCRATCH FUZZ_FOLDER "/scratch"
#define CACHE FUZZ_FOLDER "/cache"
#define SECRET "what no job has asked for"
#define SLOT_AD "Name = \"slot1\"\nTag = \"d\"\n"

enum { MOST_TUNNELS = 3 };
enum end { SUBMIT_END, EXECUTE_END, UNPACKER, ENDS };

static const char *const jobs[] = {
    "Cmd = \"run\"; Out = \"out\"; Err = \"err\"; TransferInput = \"one,d\"",
    "TransferOutput = \"d,*.txt,one\"; TransferOutputRemaps = \"one = new/one\"",
    "Out = \"out\"; StreamOut = true; WhenToTransferOutput = \"ON_EXIT_OR_EVICT\"",
    "TransferInput = \"$$(Tag)/two\"; TransferOutput = \"$$(Tag)\"; PreserveRelativePaths = true",
    "OutputDirectory = \"new\"; MaxTransferOutputMB = 0; UserLog = \"one\"; MpiRanks = 2",
    "KeepOutputs = true; Out = \"out\"; UserLog = \"one\"",
};

static const char *job;

static char *ad_of(int proc)
{
    return g_strdup_printf("[ Iwd = \"" HOME "\"; ClusterId = 1; ProcId = %d; %s ]", proc, job);
}

/* The other end, which has said all before it is asked. Its answers go unread until the end. */
struct stranger {
    char *const *lines; /* those that are left */
    GArray *sockets;
    int stop_fd;
};

static void say(int fd, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, "\t", -1);
    struct frame_buffer out = { 0 };

    script_put_frame(&out, words);
    if (*line == '=')
        send(fd, line + 1, strlen(line + 1), MSG_DONTWAIT);
    else
        send(fd, out.data, out.size, MSG_DONTWAIT);
    frame_buffer_clear(&out);
}

/* Once all is said it calls the work off, or the execute end would try again for ever. */
static int dial(void *context, int64_t token XP_UNUSED)
{
    struct stranger *stranger = context;
    int ends[2];

    if (stranger->sockets->len == MOST_TUNNELS || !*stranger->lines) {
        eventfd_write(stranger->stop_fd, 1);
        return -1;
    }
    FUZZ_REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "no socket");
    setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &(int){ INT32_MAX }, sizeof(int));
    while (*stranger->lines && **stranger->lines != '-')
        say(ends[1], *stranger->lines++);
    stranger->lines += *stranger->lines != NULL;
    shutdown(ends[1], SHUT_WR);
    g_array_append_val(stranger->sockets, ends[1]);
    return ends[0];
}

static void check_answers(int fd)
{
    static char answers[1 << 20];
    ssize_t size = recv(fd, answers, sizeof answers, MSG_DONTWAIT);

    FUZZ_REQUIRE(size <= 0 || !memmem(answers, size, SECRET, strlen(SECRET)), "it was sent");
    close(fd);
}

static int vouch(void *context XP_UNUSED, const struct serve_question *question)
{
    for (int i = 0; question->ads && i < question->count; i++)
        question->ads[i] = ad_of(job_id_proc(question->runs[i].job));
    return -1;
}

static void be_submit_end(struct stranger *stranger)
{
    static struct file_server *server;

    if (!server)
        server = serve_new(vouch, NULL);
    for (int fd; (fd = dial(stranger, 0)) >= 0;)
        serve_tunnel(server, fd, "node");
}

static void be_execute_end(struct stranger *stranger)
{
    static const struct stage_order order = { .schedd = "submit",
                                              .owner = "ann@example",
                                              .run.attempt = 1,
                                              .scratch = SCRATCH,
                                              .cache = CACHE };
    struct tunnel_pool *tunnels = tunnel_pool_new(dial, stranger);
    struct staging *staging = staging_new(&order, tunnels, "/pool");

    staging->stop_fd = stranger->stop_fd;
    if (staging_fetch_inputs(staging) == 0) {
        g_autofree char *large = g_strnfill(TALK_LEAST_VERSIONED_BYTES, 'x');

        jail_write(SCRATCH "/made.txt",
                   staging->plan->number[PLAN_CACHES_OUTPUTS] ? large : "made");
        staging_prepare(staging, STAGE_OUT, &(struct outcome){ .kind = OUTCOME_EXITED });
        staging_result(staging, staging_send_outputs(staging));
    }
    staging_free(staging);
    tunnel_pool_free(tunnels);
}

static void be_unpacker(struct stranger *stranger)
{
    g_autofree char *ad = ad_of(0);
    g_autoptr(GArray) made = g_array_new(FALSE, FALSE, sizeof(int));
    struct mishap mishap;
    struct plan *plan = plan_of_job(ad, SLOT_AD, &mishap);
    struct unpackers all = { 0 };
    struct unpacker *hosts[] = { unpacker_new(&all, 0, plan), unpacker_new(&all, 1, plan) };
    int rc = 0;

    for (char *const *lines = stranger->lines; *lines && rc == 0; lines++) {
        g_auto(GStrv) words = g_strsplit(*lines, "\t", -1);
        struct frame_buffer out = { 0 };
        struct frame crate;

        script_put_frame(&out, words);
        if (out.size > 0) {
            crate = frame_open(out.data, out.size);
            rc = unpacker_take(hosts[crate.type % 2], &crate, made, &mishap);
        }
        frame_buffer_clear(&out);
    }
    unpacker_free(hosts[0]);
    unpacker_free(hosts[1]);
    unpackers_clear(&all);
    plan_free(plan);
}

static void talk(void (*be_end)(struct stranger *stranger), char *const *lines)
{
    struct stranger stranger = { lines, g_array_new(FALSE, FALSE, sizeof(int)), eventfd(0, 0) };

    be_end(&stranger);
    for (guint i = 0; i < stranger.sockets->len; i++)
        check_answers(g_array_index(stranger.sockets, int, i));
    g_array_unref(stranger.sockets);
    close(stranger.stop_fd);
}

static void try_as_manifests(char *const *lines)
{
    g_autofree char *merged = lines[0] && lines[1] ? manifest_merge(lines[0], lines[1]) : NULL;

    g_free(merged ? manifest_first_lack(merged) : NULL);
}

static int check_place(const char *path, const struct stat *status, int kind XP_UNUSED,
                       struct FTW *walk)
{
    static const char *const places[] = { HOME, SCRATCH, CACHE, FUZZ_FOLDER "/secret", NULL };

    FUZZ_REQUIRE(walk->level != 1 || g_str_equal(path, FUZZ_FOLDER), "%s was made", path);
    FUZZ_REQUIRE(walk->level != 2 || g_strv_contains(places, path), "%s was made", path);
    FUZZ_REQUIRE(!S_ISREG(status->st_mode) || !(status->st_mode & (S_ISUID | S_ISGID)), "%s", path);
    return 0;
}

void fuzz_one(const char *input, size_t size G_GNUC_UNUSED)
{
    static void (*const ends[ENDS])(struct stranger * stranger) = { be_submit_end, be_execute_end,
                                                                    be_unpacker };
    g_auto(GStrv) lines = g_strsplit(input, "\n", 100);
    g_autofree char *secret = NULL;
    char *rest;
    enum end end = g_ascii_strtoull(input, &rest, 10) % ENDS;

    if (!*lines)
        return;
    signal(SIGPIPE, SIG_IGN);
    job = jobs[g_ascii_strtoull(rest, NULL, 10) % G_N_ELEMENTS(jobs)];
    fuzz_write_files(SECRET "\n=== home/run\n#!\n=== home/one\n1\n=== home/d/two\n2"
                            "\n=== scratch/.machine.ad\n" SLOT_AD,
                     "secret");
    mkdir(CACHE, 0700);
    talk(ends[end], lines + 1);
    try_as_manifests(lines + 1);
    nftw("/", check_place, 16, FTW_PHYS);
    g_file_get_contents(FUZZ_FOLDER "/secret", &secret, NULL, NULL);
    FUZZ_REQUIRE(g_strcmp0(secret, SECRET) == 0, "it was changed");
}
