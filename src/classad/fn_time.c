/* The clock, the calendar and spans of time. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "classad/function.h"
#include "classad/time_text.h"

enum field { YEAR, MONTH, DAY_OF_YEAR, DAY_OF_MONTH, DAY_OF_WEEK, DAYS, HOURS, MINUTES, SECONDS };

static struct ca_value local_time(int64_t epoch_s)
{
    return ca_abstime(epoch_s, ca_local_zone_s(epoch_s));
}

static struct ca_value epoch_time(G_GNUC_UNUSED const struct ca_call *call)
{
    return ca_int(time(NULL));
}

static struct ca_value current_time(G_GNUC_UNUSED const struct ca_call *call)
{
    return local_time(time(NULL));
}

static struct ca_value zone_offset(const struct ca_call *call)
{
    return ca_reltime(current_time(call).zone_s);
}

static struct ca_value time_of_day(const struct ca_call *call)
{
    struct ca_value now = current_time(call);

    return ca_reltime((now.integer + now.zone_s) % CA_DAY_S);
}

/* Conversions */

/* A number or a span as whole seconds; error for anything else. */
static struct ca_value seconds_in(struct ca_value value)
{
    if (value.type == CLASSAD_REAL || value.type == CLASSAD_RELTIME)
        return ca_int(ca_truncate(value.real));
    return value.type == CLASSAD_INT ? value : ca_error();
}

static struct ca_value moment_of(struct ca_value value)
{
    if (value.type == CLASSAD_ABSTIME)
        return value;
    if (value.type != CLASSAD_INT && value.type != CLASSAD_REAL)
        return ca_unsuited(value);
    return local_time(ca_as_int(value));
}

static struct ca_value to_abstime(const struct ca_call *call)
{
    struct ca_value time = call->count > 0 ? call->args[0] : current_time(call);
    struct ca_value zone = call->count > 1 ? seconds_in(call->args[1]) : ca_undefined();

    if (ca_is_error(zone) || zone.integer != (int32_t)zone.integer)
        return ca_error();
    if (time.type == CLASSAD_STRING)
        time = ca_abstime_parse(time.string);
    time = moment_of(time.type == CLASSAD_RELTIME ? seconds_in(time) : time);
    if (time.type == CLASSAD_ABSTIME && !ca_is_undefined(zone))
        time.zone_s = (int32_t)zone.integer;
    return time;
}

static struct ca_value to_reltime(const struct ca_call *call)
{
    struct ca_value value = call->args[0];

    if (value.type == CLASSAD_STRING)
        return ca_reltime_parse(value.string);
    if (value.type == CLASSAD_RELTIME)
        return value;
    value = value.type == CLASSAD_BOOL ? ca_error() : ca_to_real(value);
    return ca_is_error(value) ? value : ca_reltime(value.real);
}

/* Parts */

static struct ca_value calendar_field(struct ca_value time, enum field field)
{
    struct tm tm;

    if (field == DAYS || !ca_abstime_split(time, &tm))
        return ca_error();
    return ca_int((int64_t[]){
        [YEAR] = tm.tm_year + 1900L,
        [MONTH] = tm.tm_mon + 1,
        [DAY_OF_YEAR] = tm.tm_yday,
        [DAY_OF_MONTH] = tm.tm_mday,
        [DAY_OF_WEEK] = tm.tm_wday,
        [HOURS] = tm.tm_hour,
        [MINUTES] = tm.tm_min,
        [SECONDS] = tm.tm_sec,
    }[field]);
}

static struct ca_value span_field(int64_t seconds, enum field field)
{
    if (field < DAYS)
        return ca_error();
    return ca_int((int64_t[]){
        [DAYS] = seconds / CA_DAY_S,
        [HOURS] = seconds / CA_HOUR_S % 24,
        [MINUTES] = seconds / CA_MINUTE_S % 60,
        [SECONDS] = seconds % CA_MINUTE_S,
    }[field]);
}

static struct ca_value get_field(const struct ca_call *call)
{
    if (call->args[0].type == CLASSAD_ABSTIME)
        return calendar_field(local_time(call->args[0].integer), call->variant);
    return span_field(ca_truncate(call->args[0].real), call->variant);
}

static void set_part(struct classad *ad, const char *name, struct ca_value value)
{
    ca_ad_put(ad, ca_name_intern(name), ca_expr_literal(value));
}

static void split_moment(struct classad *ad, struct ca_value time)
{
    classad_set_string(ad, "Type", "AbsoluteTime");
    set_part(ad, "Year", calendar_field(time, YEAR));
    set_part(ad, "Month", calendar_field(time, MONTH));
    set_part(ad, "Day", calendar_field(time, DAY_OF_MONTH));
    set_part(ad, "Hours", calendar_field(time, HOURS));
    set_part(ad, "Minutes", calendar_field(time, MINUTES));
    set_part(ad, "Seconds", calendar_field(time, SECONDS));
    classad_set_int(ad, "Offset", time.zone_s);
}

/* The sign goes on the first part that is not zero. */
static void split_span(struct classad *ad, double seconds)
{
    static const char *const names[] = {
        [DAYS] = "Days", [HOURS] = "Hours", [MINUTES] = "Minutes"
    };
    int sign = seconds < 0 ? -1 : 1;

    classad_set_string(ad, "Type", "RelativeTime");
    for (enum field field = DAYS; field < SECONDS; field++) {
        int64_t part = span_field(ca_truncate(fabs(seconds)), field).integer;

        classad_set_int(ad, names[field], sign * part);
        sign = part != 0 ? 1 : sign;
    }
    classad_set_real(ad, "Seconds", sign * fmod(fabs(seconds), CA_MINUTE_S));
}

static struct ca_value split_time(const struct ca_call *call)
{
    struct ca_value time = call->args[0];
    struct classad *ad;

    if (time.type != CLASSAD_RELTIME && (time = moment_of(time)).type != CLASSAD_ABSTIME)
        return time;
    ad = classad_new();
    if (time.type == CLASSAD_RELTIME)
        split_span(ad, time.real);
    else
        split_moment(ad, time);
    return ca_call_adopt(call, ca_expr_record(ad), classad_count(ad) * CA_BYTES_PER_NODE);
}

/* Text */

/* The moment in an ad such as splitTime() gives. */
static struct ca_value join_moment(struct ca_evaluation *evaluation, const struct ca_scope *scope)
{
    struct tm tm = { 0 };
    int zone_s = 0;
    const struct {
        const char *name;
        int *field;
        int origin;
    } parts[] = {
        { "Year", &tm.tm_year, 1900 }, { "Month", &tm.tm_mon, 1 },   { "Day", &tm.tm_mday, 0 },
        { "Hours", &tm.tm_hour, 0 },   { "Minutes", &tm.tm_min, 0 }, { "Seconds", &tm.tm_sec, 0 },
        { "Offset", &zone_s, 0 },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const struct classad_expr *expr = classad_lookup(scope->ad, parts[i].name);
        struct ca_value part = expr ? ca_eval(evaluation, expr, scope) : ca_undefined();

        if (part.type == CLASSAD_INT)
            *parts[i].field = (int)((uint64_t)part.integer - parts[i].origin);
    }
    return ca_abstime(timegm(&tm) - zone_s, zone_s);
}

static struct ca_value time_to_format(const struct ca_call *call)
{
    if (call->count == 0)
        return current_time(call);
    if (call->args[0].type == CLASSAD_AD)
        return join_moment(call->evaluation, call->args[0].ad);
    return moment_of(call->args[0]);
}

static struct ca_value format_time(const struct ca_call *call)
{
    struct ca_value time = time_to_format(call);
    const char *format = call->count > 1 ? call->args[1].string : "%c";
    time_t epoch_s = time.integer;
    char text[1024];
    struct tm tm;

    if (time.type != CLASSAD_ABSTIME || !localtime_r(&epoch_s, &tm))
        return ca_error();
    if (tm.tm_gmtoff != time.zone_s && !ca_abstime_split(time, &tm))
        return ca_error();
    ca_spend(call->evaluation, strlen(format));
    return ca_copy_string(call->evaluation, text, strftime(text, sizeof text, format, &tm));
}

static struct ca_value interval(const struct ca_call *call)
{
    struct ca_value number = ca_to_int(call->args[0]);
    GString *text;

    if (number.type != CLASSAD_INT)
        return ca_error();
    text = g_string_new(NULL);
    ca_span_print(text, number.integer, 1);
    return ca_take_printed(call->evaluation, text);
}

const struct ca_function ca_time_functions[] = {
    { "time", "", epoch_time, CA_TYPED, 0, CA_CHANGING },
    { "currentTime", "", current_time, CA_TYPED, 0, CA_CHANGING },
    { "timeZoneOffset", "", zone_offset, CA_TYPED, 0, CA_CHANGING },
    { "dayTime", "", time_of_day, CA_TYPED, 0, CA_CHANGING },
    { "absTime", "|..", to_abstime, CA_TYPED, 0, CA_NOW_BY_DEFAULT },
    { "relTime", ".", to_reltime, CA_ERROR_FIRST, 0, 0 },
    { "getYear", "t", get_field, CA_TYPED, YEAR, 0 },
    { "getMonth", "t", get_field, CA_TYPED, MONTH, 0 },
    { "getDayOfYear", "t", get_field, CA_TYPED, DAY_OF_YEAR, 0 },
    { "getDayOfMonth", "t", get_field, CA_TYPED, DAY_OF_MONTH, 0 },
    { "getDayOfWeek", "t", get_field, CA_TYPED, DAY_OF_WEEK, 0 },
    { "getDays", "t", get_field, CA_TYPED, DAYS, 0 },
    { "getHours", "t", get_field, CA_TYPED, HOURS, 0 },
    { "getMinutes", "t", get_field, CA_TYPED, MINUTES, 0 },
    { "getSeconds", "t", get_field, CA_TYPED, SECONDS, 0 },
    { "splitTime", ".", split_time, CA_ERROR_FIRST, 0, 0 },
    { "formatTime", "|.s", format_time, CA_TYPED, 0, CA_NOW_BY_DEFAULT },
    { "interval", ".", interval, CA_TYPED, 0, 0 },
    { 0 },
};
