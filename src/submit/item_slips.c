#include "submit/item_slips.h"

#include <string.h>

struct row {
    struct job_builder *builder;
    const struct queue_item *item;
};

static size_t count_of(char byte, const char *text)
{
    size_t count = 0;

    for (; *text; text++)
        count += *text == byte;
    return count;
}

static void warn_of_too_few(struct row row, const struct macro *last)
{
    if (strchr(row.item->text, ';'))
        job_builder_warn(row.builder, row.item->place,
                         "$(%s) is empty: commas or blanks separate fields, not semicolons",
                         last->name);
    else
        job_builder_warn(row.builder, row.item->place,
                         "$(%s) is empty: the item has too few fields", last->name);
}

/* Returns whether it warned. */
static bool check_early_field(struct row row, const struct macro *field)
{
    if (strchr(field->value, ';'))
        job_builder_warn(row.builder, row.item->place,
                         "$(%s) is '%.80s': commas or blanks separate fields, not semicolons",
                         field->name, field->value);
    else if (*field->value == '"' && count_of('"', field->value) == 1)
        job_builder_warn(row.builder, row.item->place,
                         "$(%s) is '%.80s': quotes do not keep a field together", field->name,
                         field->value);
    else
        return false;
    return true;
}

/* The separators would make just enough fields, yet the last has one: a blank has cut another. */
static bool is_cut_by_blank(struct row row, const struct macro *last, char separator,
                            size_t fields_before)
{
    return fields_before > 0 && strchr(last->value, separator) &&
           count_of(separator, row.item->text) == fields_before;
}

static void check_last_field(struct row row, const struct macro *last, size_t fields_before)
{
    bool by_comma = is_cut_by_blank(row, last, ',', fields_before);

    if (by_comma || is_cut_by_blank(row, last, '\t', fields_before))
        job_builder_warn(row.builder, row.item->place,
                         "$(%s) is '%.80s': a blank ends a field, as a %s does", last->name,
                         last->value, by_comma ? "comma" : "tab");
    else if (*last->value && strchr(last->value, '\0')[-1] == ',')
        job_builder_warn(row.builder, row.item->place,
                         "$(%s) is '%.80s': the last variable gets the rest of the line, with its "
                         "commas",
                         last->name, last->value);
}

void item_slips_check(struct job_builder *builder, const struct macros *macros, char **variables,
                      const struct queue_item *item, bool is_short)
{
    struct row row = { builder, item };
    size_t fields_before = g_strv_length(variables) - 1;
    const struct macro *last = macros_find(macros, variables[fields_before]);

    if (is_short) {
        warn_of_too_few(row, last);
        return;
    }
    if (strstr(item->text, QUEUE_UNIT_SEPARATOR))
        return;
    for (size_t i = 0; i < fields_before; i++) {
        if (check_early_field(row, macros_find(macros, variables[i])))
            return;
    }
    check_last_field(row, last, fields_before);
}
