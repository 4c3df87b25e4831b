#include "parsers/query/origin.h"

#include "base/hash.h"
#include "parsers/query/description.h"
#include "parsers/query/run_marks.h"
#include "parsers/query/table_name.h"

enum { LONGEST_CALL_SITE = 1000, LONGEST_STACK_HEAD = 2000, LONGEST_DESCRIPTION = 4000 };

static const char *keep_call_site(Slice place, Arena *arena)
{
    g_autofree char *text = g_strndup(place.at, place.length);
    return text ? arena_strdup(arena, call_site_in_users_code(text)) : NULL;
}

/* The parts of "save at Job.scala:12"; false for any other text. */
static bool split_short_form(Slice text, Slice *method, Slice *place)
{
    *method = slice_before(text, " ");
    *place = slice_after(text, " at ");
    Slice line = slice_after_last(*place, ":");
    if (!line.length || place->at != method->at + method->length + strlen(" at ") ||
        strspn(line.at, "0123456789") != line.length)
        return false;
    /* Not "load at 10:30". */
    return slice_has(*place, ".") || slice_starts(*place, "<");
}

void origin_add_call_site(QueryOrigin *origin, Slice short_form, Arena *arena)
{
    if (origin->where.call_site || !short_form.length)
        return;
    g_autofree char *text = json_unescape(short_form, LONGEST_CALL_SITE);
    Slice method, place;
    if (split_short_form(slice_of(text), &method, &place))
        origin->where.call_site = keep_call_site(place, arena);
}

/* The stack starts with the method of Spark that the user called, and then its caller: `a.Job$.main(Job.scala:12)`. */
static void read_stack(QueryOrigin *origin, Slice details, Arena *arena)
{
    static const char *const not_the_users[] = {"java.",           "jdk.",     "sun.", "scala.", "py4j.", "org.apache.",
                                                "com.databricks.", "io.delta."};
    details.length = MIN(details.length, LONGEST_STACK_HEAD);
    Slice method = slice_word(slice_after_last(slice_before(details, "("), "."));
    origin->action = hash_folded(method.at, method.length, 0);
    Slice caller = slice_before(slice_after(details, "\\n"), "\\n");
    for (size_t i = 0; i < G_N_ELEMENTS(not_the_users); i++)
        if (slice_has_prefix(caller, not_the_users[i]))
            return;
    if (slice_starts(details, "org.apache.spark.") && caller.length) {
        g_autofree char *place = json_unescape(plan_inside(caller, '('), LONGEST_CALL_SITE);
        origin->where.call_site = arena_strdup(arena, place ? call_site_in_users_code(place) : NULL);
    }
}

QueryOrigin origin_read(Slice description, Slice details, Arena *arena)
{
    QueryOrigin origin = {0};
    read_stack(&origin, details, arena);
    g_autofree char *text = json_unescape(description, LONGEST_DESCRIPTION);
    Slice method, place;
    if (!text)
        return origin;
    if (split_short_form(slice_of(text), &method, &place)) {
        origin.where.call_site = keep_call_site(place, arena);
        return origin;
    }
    Description read = description_read(slice_of(text), arena);
    origin.where.description = read.text;
    origin.is_code = read.is_code;
    origin.label = read.text && !read.is_code ? hash_without_run_marks(slice_of(read.text), 0) : 0;
    return origin;
}

static Slice first_item(Slice list)
{
    Slice item = {0};
    plan_next_item(&list, &item);
    return item;
}

static TableName name_target(Slice write, Arena *arena)
{
    Slice command = slice_before(write, ", ");
    Slice first_argument = slice_after_last(command, "Command ");
    if (slice_has(command, "InsertIntoHadoopFsRelation"))
        return table_name_of_path(first_argument, arena);
    if (slice_has(command, "`"))
        return table_name_of_catalog(slice_after(command, "`"), arena);
    /* The catalog, then the table. */
    if (slice_has(slice_word(write), "TableAsSelect"))
        return table_name_of_catalog(first_item(slice_after(write, ", ")), arena);
    static const char *const table_marks[] = {"Write(table=", "TableName: ", "dbtable=", "dbtable -> "};
    for (size_t i = 0; i < G_N_ELEMENTS(table_marks); i++)
        if (slice_has(write, table_marks[i]))
            return table_name_of_catalog(first_item(slice_after(write, table_marks[i])), arena);
    static const char *const path_marks[] = {"[path=", " path=", "(path -> ", " path -> "};
    for (size_t i = 0; i < G_N_ELEMENTS(path_marks); i++)
        if (slice_has(write, path_marks[i]))
            return table_name_of_path(first_item(slice_after(write, path_marks[i])), arena);
    return (TableName){0};
}

void origin_add_target(QueryOrigin *origin, Slice write, Arena *arena)
{
    if (origin->where.writes)
        return;
    TableName target = name_target(write, arena);
    origin->where.writes = target.name;
    origin->target = target.source;
}

void origin_inherit(QueryOrigin *origin, const QueryOrigin *outer)
{
    if (!origin->where.writes) {
        origin->where.writes = outer->where.writes;
        origin->target = outer->target;
    }
    if (!origin->where.call_site)
        origin->where.call_site = outer->where.call_site;
    if (!origin->where.description) {
        origin->where.description = outer->where.description;
        origin->label = outer->label;
        origin->is_code = outer->is_code;
    }
}
