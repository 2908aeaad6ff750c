#include "unit/properties/random_text.h"

#include <stdio.h>

#include "unit/seeds.h"

char *random_text(GRand *random)
{
    static const char *const pieces[] = {
        "a",
        "B",
        "7",
        " ",
        "\t",
        "\n",
        "\r",
        "\"",
        "'",
        "\\",
        "=",
        ";",
        ",",
        "#",
        "$(",
        ")",
        "%s",
        "...",
        "\n...\n",
        "005 (001.000.000) ",
        "/Expr(",
        ")/",
        "\xc3\xa9",
        "\xe2\x80\xa8",
        "\xef\xbb\xbf",
        "ALL_NODES",
    };
    GString *text = g_string_new(NULL);

    for (int left = unit_below(random, 6); left > 0; left--) {
        if (unit_below(random, 8) == 0)
            g_string_append_c(text, (char)(1 + unit_below(random, 255)));
        else
            g_string_append(text, UNIT_ANY_OF(random, pieces));
    }
    return g_string_free(text, FALSE);
}

char **random_texts(GRand *random)
{
    int count = unit_below(random, 6);
    char **texts = g_new0(char *, count + 1);

    for (int i = 0; i < count; i++)
        texts[i] = random_text(random);
    return texts;
}

gint64 random_number(GRand *random)
{
    guint64 high = g_rand_int(random);

    return (gint64)(high << 32 | g_rand_int(random)) >> unit_below(random, 64);
}

bool nothing_is_lost(char *lost)
{
    bool is_whole = !lost;

    if (lost)
        printf("this does not come back:\n%.2000s\n", lost);
    g_free(lost);
    return is_whole;
}
