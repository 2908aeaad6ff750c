#include "tools/ad_output.h"

#include <string.h>

#include "base/text.h"
#include "tools/json_output.h"
#include "tools/table.h"
#include "tools/value_format.h"

static const char known_letters[] = "jlhVr,tng";

/* One expression of -af. */
struct field {
    char *text;
    struct classad_expr *expr;
};

struct ad_output {
    FILE *stream;
    enum ad_format format;
    bool begun;
    bool titles_jobs;
    GHashTable *attributes; /* the folded names to print; all, if it is empty */
    GArray *fields;
    GPtrArray *formats; /* struct value_format, in place of fields */
    GString *letters;
    struct table *table; /* for -af:h */
    GString *text;       /* what is about to be printed */
};

static void clear_field(void *element)
{
    struct field *field = element;

    g_free(field->text);
    classad_expr_unref(field->expr);
}

struct ad_output *ad_output_new(FILE *stream, enum ad_format format)
{
    struct ad_output *output = g_new0(struct ad_output, 1);

    output->stream = stream;
    output->format = format;
    output->attributes = g_hash_table_new(NULL, NULL);
    output->fields = g_array_new(FALSE, FALSE, sizeof(struct field));
    g_array_set_clear_func(output->fields, clear_field);
    output->formats = g_ptr_array_new_with_free_func((GDestroyNotify)value_format_free);
    output->letters = g_string_new(NULL);
    output->text = g_string_new(NULL);
    return output;
}

void ad_output_free(struct ad_output *output)
{
    if (!output)
        return;
    g_hash_table_unref(output->attributes);
    g_array_unref(output->fields);
    g_ptr_array_unref(output->formats);
    g_string_free(output->letters, TRUE);
    g_string_free(output->text, TRUE);
    table_free(output->table);
    g_free(output);
}

enum ad_format ad_output_format(const struct ad_output *output)
{
    return output->format;
}

void ad_output_redirect(struct ad_output *output, FILE *stream)
{
    output->stream = stream;
}

void ad_output_title_jobs(struct ad_output *output)
{
    output->titles_jobs = true;
}

/* Whole ads */

static int compare_names(const void *a, const void *b)
{
    return g_ascii_strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

static struct classad *sorted_copy(const struct classad *ad, GHashTable *wanted)
{
    struct classad *flat = classad_flatten(ad);
    struct classad *sorted = classad_new();
    GPtrArray *names = g_ptr_array_new();

    for (size_t i = 0; i < classad_count(flat); i++) {
        const char *name = classad_name_at(flat, i);

        if (!g_hash_table_size(wanted) || g_hash_table_contains(wanted, classad_fold_name(name)))
            g_ptr_array_add(names, (char *)name);
    }
    g_ptr_array_sort(names, compare_names);
    for (guint i = 0; i < names->len; i++)
        classad_set(sorted, names->pdata[i], classad_lookup(flat, names->pdata[i]));
    g_ptr_array_unref(names);
    classad_unref(flat);
    return sorted;
}

static void print_long(struct ad_output *output, const struct classad *ad)
{
    if (output->begun)
        fputc('\n', output->stream);
    if (output->titles_jobs)
        fprintf(output->stream, "** Proc %d.%d:\n", (int)classad_int_or(ad, "ClusterId", 0),
                (int)classad_int_or(ad, "ProcId", 0));
    for (size_t i = 0; i < classad_count(ad); i++) {
        classad_old_name_print(g_string_truncate(output->text, 0), classad_name_at(ad, i));
        g_string_append(output->text, " = ");
        classad_expr_print(output->text, classad_expr_at(ad, i), CLASSAD_OLD);
        fprintf(output->stream, "%s\n", xp_one_line(output->text->str));
    }
}

static void print_json(struct ad_output *output, const struct classad *ad)
{
    g_string_assign(output->text, output->begun ? ",\n" : "[\n");
    classad_print(output->text, ad, CLASSAD_JSON);
    json_output_write(output->stream, g_strchomp(output->text->str));
}

static void print_whole(struct ad_output *output, const struct classad *ad)
{
    struct classad *sorted = sorted_copy(ad, output->attributes);

    if (output->format == AD_FORMAT_JSON)
        print_json(output, sorted);
    else
        print_long(output, sorted);
    classad_unref(sorted);
}

/* Values */

static bool has_letter(const struct ad_output *output, char letter)
{
    return strchr(output->letters->str, letter) != NULL;
}

static guint cell_count(const struct ad_output *output)
{
    return output->fields->len + has_letter(output, 'j');
}

/* NULL for the cell that holds the job's id. */
static const struct field *field_of_cell(const struct ad_output *output, guint cell)
{
    if (has_letter(output, 'j') && cell-- == 0)
        return NULL;
    return &g_array_index(output->fields, struct field, cell);
}

static const char *label_of(const struct field *field)
{
    return field ? field->text : "ID";
}

static void append_raw(GString *out, const struct field *field, const struct classad *ad)
{
    const struct classad_expr *attribute = classad_lookup(ad, field->text);
    bool is_name = !g_ascii_isdigit(field->text[0]) &&
                   !field->text[strspn(field->text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];

    if (!attribute && is_name)
        g_string_append(out, "undefined");
    else
        classad_expr_print(out, attribute ? attribute : field->expr, CLASSAD_OLD);
}

static void append_value(struct ad_output *output, const struct field *field,
                         const struct classad *ad)
{
    struct classad_expr *value = classad_eval(field->expr, ad, NULL);

    if (has_letter(output, 'V'))
        classad_expr_print(output->text, value, CLASSAD_OLD);
    else
        classad_literal_print(output->text, value);
    classad_expr_unref(value);
}

static void compose_cell(struct ad_output *output, const struct field *field,
                         const struct classad *ad)
{
    g_string_truncate(output->text, 0);
    if (has_letter(output, 'l'))
        g_string_printf(output->text, "%s = ", label_of(field));
    if (!field)
        g_string_append_printf(output->text, "%d.%d", (int)classad_int_or(ad, "ClusterId", 0),
                               (int)classad_int_or(ad, "ProcId", 0));
    else if (has_letter(output, 'r'))
        append_raw(output->text, field, ad);
    else
        append_value(output, field, ad);
}

static void print_cell(struct ad_output *output, guint cell)
{
    const char *before = has_letter(output, 't') ? "\t" : has_letter(output, 'g') ? "" : " ";
    const char *after = has_letter(output, 'n') ? "\n" : has_letter(output, ',') ? "," : "";

    if (output->table)
        table_add_cell(output->table, "%s", output->text->str);
    else
        fprintf(output->stream, "%s%s%s", cell > 0 ? before : "", xp_one_line(output->text->str),
                cell + 1 < cell_count(output) ? after : "\n");
}

static void print_heading(struct ad_output *output)
{
    /* Other separators are for programs to read, which padding would only hinder. */
    if (!strpbrk(output->letters->str, ",tng"))
        output->table = table_new(output->stream, 1);
    for (guint cell = 0; cell < cell_count(output); cell++) {
        g_string_assign(output->text, label_of(field_of_cell(output, cell)));
        if (output->table)
            table_add_column(output->table, output->text->str, TABLE_LEFT, 0);
        else
            print_cell(output, cell);
    }
}

static void print_values(struct ad_output *output, const struct classad *ad)
{
    for (guint i = 0; i < output->formats->len; i++)
        value_format_print(output->formats->pdata[i], ad, output->stream);
    if (!output->begun && has_letter(output, 'h'))
        print_heading(output);
    if (output->begun && has_letter(output, 'g'))
        fputc('\n', output->stream);
    for (guint cell = 0; cell < cell_count(output); cell++) {
        compose_cell(output, field_of_cell(output, cell), ad);
        print_cell(output, cell);
    }
}

void ad_output_print(struct ad_output *output, const struct classad *ad)
{
    if (output->format == AD_FORMAT_AUTO)
        print_values(output, ad);
    else if (output->format != AD_FORMAT_NONE)
        print_whole(output, ad);
    output->begun = true;
}

void ad_output_finish(struct ad_output *output)
{
    if (output->format == AD_FORMAT_JSON)
        fputs(output->begun ? "\n]\n" : "[]\n", output->stream);
    if (output->table)
        table_flush(output->table);
}

/* Options */

static void take_fields(struct ad_output *output, struct cli *cli)
{
    char unknown = cli->letters[strspn(cli->letters, known_letters)];
    struct xp_error err;

    if (unknown)
        cli_usage_error("-af:%s has a letter that is not one of %s", cli->letters, known_letters);
    g_string_append(output->letters, cli->letters);
    for (const char *text = cli->value; text; text = cli_next_word(cli)) {
        struct field field = { .expr = classad_expr_parse(text, CLASSAD_OLD, &err) };

        if (!field.expr)
            cli_usage_error("-af '%.200s': %s", text, err.text);
        field.text = g_strdup(text);
        g_array_append_val(output->fields, field);
    }
}

static void take_format(struct ad_output *output, struct cli *cli)
{
    const char *expression = cli_next_word(cli);
    struct value_format *format;
    struct xp_error err;

    if (!expression)
        cli_usage_error("-format needs FORMAT EXPR");
    if (!(format = value_format_new(cli->value, expression, &err)))
        cli_usage_error("-format %s", err.text);
    g_ptr_array_add(output->formats, format);
}

static void take_attributes(struct ad_output *output, const char *list)
{
    char **names = g_strsplit_set(list, ", ", -1);

    for (char **name = names; *name; name++) {
        if (**name)
            g_hash_table_add(output->attributes, (char *)classad_fold_name(*name));
    }
    g_strfreev(names);
}

/* -json refines -long, in either order. */
static void choose_format(struct ad_output *output, enum ad_format format)
{
    if (output->format != AD_FORMAT_NONE &&
        (output->format == AD_FORMAT_AUTO) != (format == AD_FORMAT_AUTO))
        cli_usage_error("-af cannot go with -long, -json or -attributes");
    if (output->format != AD_FORMAT_JSON)
        output->format = format;
}

void ad_output_take_option(struct ad_output *output, struct cli *cli, int option)
{
    if (option == AD_OPTION_LONG || option == AD_OPTION_ATTRIBUTES)
        choose_format(output, AD_FORMAT_LONG);
    if (option == AD_OPTION_ATTRIBUTES)
        take_attributes(output, cli->value);
    if (option == AD_OPTION_JSON)
        choose_format(output, AD_FORMAT_JSON);
    if (option == AD_OPTION_AUTO) {
        choose_format(output, AD_FORMAT_AUTO);
        take_fields(output, cli);
    }
    if (option == AD_OPTION_FORMAT) {
        choose_format(output, AD_FORMAT_AUTO);
        take_format(output, cli);
    }
    if (output->fields->len > 0 && output->formats->len > 0)
        cli_usage_error("-format cannot go with -af");
}
