/* A join token, and the same text as each of the other small things that xpool reads: an event log,
 * member.ad, nvidia-smi's output, arguments, an environment, a range of jobs and a size. */
#include <string.h>

#include "config/membership.h"
#include "fuzz/fuzz.h"
#include "job/event_reader.h"
#include "job/job_command.h"
#include "relay/token.h"
#include "startd/nvidia.h"
#include "submit/size_text.h"
#include "unit/round_trips.h"

#define INPUT_PATH FUZZ_FOLDER "/" MEMBERSHIP_FILE

static void try_as_token(const char *text)
{
    struct token token;
    struct token back;
    g_autofree char *printed = NULL;

    if (token_parse(&token, text, NULL) == 0) {
        printed = token_to_text(&token);
        FUZZ_REQUIRE(token_parse(&back, printed, NULL) == 0, "%s", printed);
        FUZZ_REQUIRE(g_strv_equal((const char **)token.addresses, (const char **)back.addresses) &&
                         token.port == back.port && g_str_equal(token.key, back.key) &&
                         g_str_equal(token.secret, back.secret),
                     "%s", printed);
        token_clear(&back);
    }
    token_clear(&token);
}

/* No mutation would get the checksum right. */
static void try_with_checksum(const char *body)
{
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, body, -1);
    g_autofree char *text = g_strdup_printf("%s%.6s", body, sum);

    try_as_token(text);
}

static void try_as_files(void)
{
    struct event_reader *reader = event_reader_open(INPUT_PATH, NULL);
    struct membership membership;
    struct logged_event event;

    while (reader && event_reader_next(reader, &event, NULL) > 0)
        FUZZ_REQUIRE(event.job >= 0 && strlen(event.detail) < sizeof event.detail, "an event");
    event_reader_free(reader);
    membership_load(&membership, FUZZ_FOLDER, NULL);
    membership_clear(&membership);
}

static void try_as_lines(const char *input)
{
    g_autoptr(GPtrArray) gpus = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);
    g_auto(GStrv) lines = g_strsplit(input, "\n", -1);
    g_auto(GStrv) words = job_words_split(input, NULL);
    const char *lost;

    for (char **line = lines; *line; line++) {
        struct job_range range;
        int64_t size;

        nvidia_read_line(gpus, *line, NULL);
        FUZZ_REQUIRE(!job_range_parse(*line, &range) || range.first <= range.last, "%s", *line);
        FUZZ_REQUIRE(!size_text_parse(*line, 1024, &size) || size >= 0, "%s", *line);
    }
    FUZZ_REQUIRE(!(lost = round_trip_words(lines)), "%s", lost);
    FUZZ_REQUIRE(!words || !(lost = round_trip_words(words)), "%s", lost);
}

static void try_as_environment(const char *input, bool is_old)
{
    g_auto(GStrv) variables = job_variables_split(input, is_old, NULL);

    if (variables)
        job_variables_drop_repeats(variables);
}

void fuzz_one(const char *input, size_t size G_GNUC_UNUSED)
{
    const char *lost;

    try_as_token(input);
    try_with_checksum(input);
    fuzz_write_files(input, MEMBERSHIP_FILE);
    try_as_files();
    try_as_lines(input);
    try_as_environment(input, false);
    try_as_environment(input, true);
    FUZZ_REQUIRE(!(lost = round_trip_reason(input, FUZZ_FOLDER "/log")), "%s", lost);
}
