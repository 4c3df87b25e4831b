#include "parsers/query/table_name.h"

#include <xxhash.h>

#include "base/hash.h"
#include "parsers/query/run_marks.h"

enum { LONGEST_TABLE_NAME = 128, DIGITS_OF_A_DATE = 4, MAX_FOLDERS = 32 };

/* Drops the dates and run numbers from `orders_2027-01-02` or `20270102_orders`. */
static char *without_dates(Slice name)
{
    GString *kept = g_string_new(NULL);
    for (size_t i = 0; i < name.length;) {
        size_t end = i, digits = 0;
        for (; end < name.length &&
               (json_is_digit(name.at[end]) || strchr("-_", name.at[end]) || (name.at[end] == 'T' && digits >= 8));
             end++)
            digits += json_is_digit(name.at[end]);
        end = MAX(end, i + 1);
        if (digits < DIGITS_OF_A_DATE)
            g_string_append_len(kept, name.at + i, end - i);
        else if (kept->len && end < name.length && name.at[end] != '.')
            g_string_append_c(kept, '_');
        i = end;
    }
    return g_string_free(kept, FALSE);
}

/* Letters of any script, digits, and `punctuation`. */
static bool is_plain_name(Slice name, const char *punctuation)
{
    for (size_t i = 0; i < name.length; i++)
        if (!g_ascii_isalnum(name.at[i]) && (unsigned char)name.at[i] < 0x80 && !strchr(punctuation, name.at[i]))
            return false;
    return name.length > 0 && name.length <= LONGEST_TABLE_NAME;
}

/* Numbers, hashes and UUIDs name a run or a version, not a table. */
static bool is_serial(Slice name)
{
    size_t digits = 0, hex = 0;
    for (size_t i = 0; i < name.length; i++) {
        digits += json_is_digit(name.at[i]);
        hex += g_ascii_isxdigit(name.at[i]) || strchr("-_Tv:% ", name.at[i]);
    }
    return digits > 0 && hex == name.length && (name.length >= 8 || digits * 2 >= name.length + (name.at[0] != 'v'));
}

/* A name with odd characters, or a folder that Spark's own redaction would hide, keeps only its identity. */
static char *fit_to_keep(Slice text, bool is_folder)
{
    g_autofree char *name = without_dates(text);
    if (!*name)
        return NULL;
    bool is_hidden = !is_plain_name(slice_of(name), "_-. ") || (is_folder && text_is_sensitive(slice_of(name)));
    return is_hidden ? g_strdup_printf("table_%04x", XXH32(name, strlen(name), 0) & 0xFFFF) : g_steal_pointer(&name);
}

TableName table_name_of_catalog(Slice catalog_name, Arena *arena)
{
    g_autoptr(GString) unquoted = g_string_new_len(catalog_name.at, MIN(catalog_name.length, 2 * LONGEST_TABLE_NAME));
    g_string_replace(unquoted, "`", "", 0);
    Slice name = slice_of(unquoted->str);
    if (slice_starts(name, "spark_catalog."))
        name = slice_after(name, ".");
    if (slice_starts(name, "default."))
        name = slice_after(name, ".");
    g_autofree char *kept = is_plain_name(name, "_-.") ? fit_to_keep(name, false) : NULL;
    return kept ? (TableName){arena_strdup(arena, kept), hash_without_run_marks(name, 0)} : (TableName){0};
}

/* The parts of a path that can name a table. */
typedef struct {
    Slice host;
    Slice items[MAX_FOLDERS];
    size_t count;
    size_t first_lasting; /* those before it belong to a temporary folder */
    bool is_local, is_partition;
    bool is_cut; /* by Spark, so the table's own folder may be lost */
} Folders;

static bool is_temporary(Slice before, Slice part)
{
    return slice_is(before, "tmp") || slice_is(before, "T") || slice_starts(part, "tmp") ||
           slice_starts(part, "pytest-") || slice_starts(before, "pytest-");
}

/* A day's folder is that day's table, as a dated one is; `country=US` is a part of it. */
static bool picks_rows(Slice partitions)
{
    for (; partitions.length; partitions = slice_after(partitions, "/")) {
        Slice folder = slice_before(partitions, "/");
        if (slice_has(folder, "=") && !has_run_mark(folder))
            return true;
    }
    return false;
}

static Folders split_path(Slice path)
{
    Folders folders = {.is_local = slice_starts(path, "file:") || slice_starts(path, "/")};
    if (slice_has(path, "://")) {
        path = slice_after(path, "://");
        folders.host = slice_before(path, "/");
        path = slice_after(path, "/");
    }
    Slice before = {0};
    for (path = slice_before(path, "?"); path.length && folders.count < MAX_FOLDERS; path = slice_after(path, "/")) {
        Slice whole = slice_before(path, "/"), part = slice_before(whole, ".");
        if (slice_has(whole, "=")) {
            folders.is_partition = picks_rows(path);
            break;
        }
        folders.is_cut = slice_has(whole, "...");
        if (folders.is_cut || slice_starts(whole, "part-"))
            break;
        if (part.length && part.at[part.length - 1] != ':' && !is_serial(part) && !slice_has(part, "*"))
            folders.items[folders.count++] = part;
        if (folders.is_local && is_temporary(before, whole))
            folders.first_lasting = folders.count;
        before = whole;
    }
    return folders;
}

/* A folder that many tables have one of. */
static bool is_generic(Slice folder)
{
    /* clang-format off */
    static const char *const names[] = {
        "current", "latest", "live", "active", "today", "yesterday", "snapshot", "snapshots", "daily", "hourly", "full",
        "final", "data", "files", "parquet", "delta", "orc", "csv", "json", "avro", "raw", "clean", "staging", NULL};
    /* clang-format on */
    return slice_is_among(folder, names);
}

/* On a local disk the way to a checkout changes from build to build, so only one folder above the name counts. */
static uint64_t source_of(const Folders *folders, size_t named)
{
    size_t first = folders->is_local && named > 0 ? named - 1 : 0;
    first = MAX(first, MIN(folders->first_lasting, named));
    /* What stands before an `@` may be a password. */
    Slice host = slice_has(folders->host, ":") && slice_has(folders->host, "@") ? slice_after_last(folders->host, "@")
                                                                                : folders->host;
    uint64_t source = hash_without_run_marks(slice_before(host, ":"), 0);
    for (size_t i = first; i < folders->count; i++)
        source = hash_without_run_marks(folders->items[i], source);
    return source;
}

static TableName name_folders(Folders folders, Arena *arena)
{
    /* Nothing but a date or a run's id: `scheduled__2027-01-02T00:00:00`. */
    while (folders.count > 1 && is_only_run_mark(folders.items[folders.count - 1]))
        folders.count--;
    if (!folders.count || folders.is_cut)
        return (TableName){0};
    size_t last = folders.count - 1;
    size_t named = last > folders.first_lasting && is_generic(folders.items[last]) ? last - 1 : last;
    g_autofree char *name = fit_to_keep(folders.items[last], true);
    g_autofree char *above = named < last ? fit_to_keep(folders.items[named], true) : NULL;
    if (!name)
        return (TableName){0};
    return (TableName){above ? arena_printf(arena, "%s/%s", above, name) : arena_strdup(arena, name),
                       source_of(&folders, named), true, folders.is_partition};
}

TableName table_name_of_path(Slice path, Arena *arena)
{
    Folders folders = split_path(path);
    TableName table = name_folders(folders, arena);
    g_autofree char *last = folders.count ? fit_to_keep(folders.items[folders.count - 1], true) : NULL;
    table.former = g_strcmp0(last, table.name) != 0 ? arena_strdup(arena, last) : NULL;
    return table;
}
