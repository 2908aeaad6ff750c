#include "fuzz/mutate.h"

#include <glib.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "unit/seeds.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t most, unsigned seed);

/* A long input is slow to run, so it gets more changes for each try. */
enum { BYTES_A_CHANGE = 1000 };

static const char *const numbers[] = {
    "0",
    "1",
    "2",
    "3",
    "-1",
    "-2",
    "5",
    "7",
    "11",
    "12",
    "255",
    "256",
    "65536",
    "1000000",
    "2147483647",
    "-2147483648",
    "2147483648",
    "4294967295",
    "4294967296",
    "4294967297",
    "9007199254740993",
    "9223372036854775",
    "4611686018427387904",
    "9223372036854775807",
    "-9223372036854775808",
};

static const char *const values[] = {
    "true",        "false",         "undefined",     "error",      "\"\"",      "\"a\"",
    "\"/\"",       "\"a,b:2\"",     "\"$$(Name)\"",  "0.5",        "1e308",     "-1e308",
    "1e-308",      "real(\"NaN\")", "real(\"INF\")", "{ 1 }",      "[ a = 1 ]", "time()",
    "TARGET.Cpus", "random(9)",     "1 + random(2)", "time() % 2",
};

static GPtrArray *words;
static GPtrArray *attributes; /* those words that are written as such are */

void mutate_load_words(char *const *arguments)
{
    char word[64];

    words = g_ptr_array_new();
    attributes = g_ptr_array_new();
    g_ptr_array_add(words, "Rank");
    for (; *arguments; arguments++) {
        g_autoptr(GIOChannel) file =
            g_str_has_prefix(*arguments, "-dict=")
                ? g_io_channel_new_file(*arguments + strlen("-dict="), "r", NULL)
                : NULL;
        char *line;

        while (file &&
               g_io_channel_read_line(file, &line, NULL, NULL, NULL) == G_IO_STATUS_NORMAL) {
            char end = '\0';

            if (sscanf(line, "\"%63[A-Za-z0-9_]%c", word, &end) == 2 && end == '"')
                g_ptr_array_add(words, g_strdup(word));
            g_free(line);
        }
    }
    for (guint i = 0; i < words->len; i++) {
        if (g_regex_match_simple("^[A-Z].*[a-z]", words->pdata[i], G_REGEX_RAW, 0))
            g_ptr_array_add(attributes, words->pdata[i]);
    }
}

struct piece {
    size_t start;
    size_t size;
};

/* From just after one of the separators up to the next. */
static struct piece any_piece(const GString *text, const char *separators, GRand *random)
{
    size_t start = unit_below(random, text->len + 1);

    while (start > 0 && !strchr(separators, text->str[start - 1]))
        start--;
    return (struct piece){ start, strcspn(text->str + start, separators) };
}

/* Each is as likely as any other, however far apart they are. */
static size_t any_place(const GString *text, gboolean (*fits)(const char *at), GRand *random)
{
    size_t place = text->len;

    for (size_t i = 1, count = 0; i < text->len; i++) {
        if (fits(text->str + i) && unit_below(random, ++count) == 0)
            place = i;
    }
    return place;
}

static void replace(GString *text, struct piece piece, const char *with)
{
    g_string_erase(text, (gssize)piece.start, (gssize)piece.size);
    g_string_insert(text, (gssize)piece.start, with);
}

static const char *any_word(GRand *random)
{
    return words->pdata[unit_below(random, words->len)];
}

/* It lasts until the next call. */
static const char *any_value(GRand *random)
{
    static char quoted[80];
    int die = unit_below(random, 10);

    if (die == 0)
        return any_word(random);
    if (die == 1) {
        g_snprintf(quoted, sizeof quoted, "\"%s\"", any_word(random));
        return quoted;
    }
    return die < 5 ? UNIT_ANY_OF(random, values) : UNIT_ANY_OF(random, numbers);
}

static gboolean starts_number(const char *at)
{
    return (g_ascii_isdigit(*at) || (*at == '-' && g_ascii_isdigit(at[1]))) &&
           !g_ascii_isalnum(at[-1]) && at[-1] != '-';
}

/* An ad has more numbers than all of a script's frames. */
static gboolean starts_numeric_field(const char *at)
{
    return at[-1] == '\t' && starts_number(at);
}

static void change_number(GString *text, GRand *random)
{
    bool is_field = memchr(text->str, '\t', text->len) && unit_below(random, 4) > 0;
    size_t start = any_place(text, is_field ? starts_numeric_field : starts_number, random);
    char *end;
    guint64 near =
        (guint64)g_ascii_strtoll(text->str + start, &end, 10) + unit_below(random, 5) - 2;
    g_autofree char *nearby = g_strdup_printf("%" G_GINT64_FORMAT, (gint64)near);

    replace(text, (struct piece){ start, end - text->str - start },
            unit_below(random, 3) ? UNIT_ANY_OF(random, numbers) : nearby);
}

static gboolean starts_value(const char *at)
{
    return at[-1] == '=' && *at == ' ';
}

static void change_value(GString *text, GRand *random)
{
    size_t start = any_place(text, starts_value, random);

    start += start < text->len;
    replace(text, (struct piece){ start, strcspn(text->str + start, ";]\t\n") }, any_value(random));
}

static gboolean ends_ad(const char *at)
{
    return at[-1] == ' ' && *at == ']' && (!at[1] || at[1] == '\t' || at[1] == '\n');
}

/* Several at the end of an ad, or else one as a line. */
static void add_assignments(GString *text, GRand *random)
{
    size_t place = any_place(text, ends_ad, random);
    g_autoptr(GString) added = g_string_new(NULL);

    if (place == text->len) {
        place = any_piece(text, "\n", random).start;
        g_string_append(added, any_word(random));
        g_string_append_printf(added, " = %s\n", any_value(random));
    } else {
        for (int left = unit_below(random, 1 + text->len / 200); left >= 0; left--) {
            g_string_append_printf(added, "; %s",
                                   (char *)attributes->pdata[unit_below(random, attributes->len)]);
            g_string_append_printf(added, " = %s ", any_value(random));
        }
    }
    replace(text, (struct piece){ place, 0 }, added->str);
}

/* An empty string is the same bytes as two zeros, and record.py cannot tell them apart. */
static gboolean starts_zeros(const char *at)
{
    return g_str_has_prefix(at, "\t0\t0");
}

static void fill_empty_string(GString *text, GRand *random)
{
    size_t start = any_place(text, starts_zeros, random);
    g_autofree char *field = g_strconcat("\t'", any_value(random), NULL);

    if (start < text->len)
        replace(text, (struct piece){ start, strlen("\t0\t0") }, field);
}

static void drop_line(GString *text, GRand *random)
{
    struct piece line = any_piece(text, "\n", random);

    line.size += line.start + line.size < text->len;
    replace(text, line, "");
}

/* For a daemon, that is a crash at that moment. */
static void cut_short(GString *text, GRand *random)
{
    g_string_truncate(text, any_piece(text, "\n", random).start);
}

static void repeat_line(GString *text, GRand *random)
{
    struct piece line = any_piece(text, "\n", random);
    g_autofree char *copy = g_strdup_printf("%.*s\n", (int)line.size, text->str + line.start);

    if (g_rand_boolean(random))
        replace(text, line, "");
    replace(text, (struct piece){ any_piece(text, "\n", random).start, 0 }, copy);
}

static void copy_word(GString *text, GRand *random)
{
    const char *separators = g_rand_boolean(random) ? "\t\n" : "\t\n ";
    struct piece word = any_piece(text, separators, random);
    g_autofree char *copy = g_strndup(text->str + word.start, word.size);

    replace(text, any_piece(text, separators, random), copy);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    static void (*const changes[])(GString * text, GRand * random) = {
        change_number,   change_number,     change_number,   change_value, add_assignments,
        add_assignments, add_assignments,   drop_line,       repeat_line,  repeat_line,
        copy_word,       fill_empty_string, add_assignments,
    };
    g_autoptr(GString) text = NULL;
    g_autoptr(GRand) random = NULL;

    if (seed % (size < BYTES_A_CHANGE ? 2 : 5) == 0)
        return LLVMFuzzerMutate(data, size, most);
    text = g_string_new_len((const char *)data, (gssize)size);
    random = g_rand_new_with_seed(seed);
    for (int left = unit_below(random, 1 + size / BYTES_A_CHANGE); left >= 0; left--)
        UNIT_ANY_OF(random, changes)(text, random);
    if (unit_below(random, 8) == 0)
        cut_short(text, random);
    size = MIN(text->len, most);
    memcpy(data, text->str, size);
    return size;
}

/* A line of the other input goes between two of this one's. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t most, unsigned seed)
{
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    g_autoptr(GString) donor = g_string_new_len((const char *)other, (gssize)other_size);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct piece line = any_piece(donor, "\n", random);
    g_autofree char *copy = g_strdup_printf("%.*s\n", (int)line.size, donor->str + line.start);

    replace(text, (struct piece){ any_piece(text, "\n", random).start, 0 }, copy);
    size = MIN(text->len, most);
    memcpy(out, text->str, size);
    return size;
}
