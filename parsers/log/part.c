#include "parsers/log/part.h"

#include "model/distribution.h"
#include "parsers/codec/codec.h"

/* Enough compressed bytes to hold a whole first block of any codec. */
enum { RAW_HEAD_BYTES = 192 * KIB };

static const char *base_name(const char *name)
{
    const char *slash = strrchr(name, '/');
    return slash ? slash + 1 : name;
}

static bool sniff_file(Sniff *sniff, Source *file, const Limits *limits, GError **error)
{
    const uint8_t *head;
    gssize length = source_peek(file, RAW_HEAD_BYTES, &head, error);
    if (length < 0)
        return false;
    g_autoptr(Source) raw = source_from_memory(head, length);
    g_autoptr(Source) decoded = codec_open(raw, limits, error);
    if (!decoded || (length = source_peek(decoded, SNIFF_BYTES, &head, error)) < 0)
        return false;
    *sniff = sniff_head(head, length);
    return true;
}

/* events_12_app-20270102-0001.zstd.compact */
static bool is_rolling_name(const char *base)
{
    if (!g_str_has_prefix(base, "events_") || g_str_has_suffix(base, ".crc"))
        return false;
    const char *number = base + strlen("events_");
    size_t digits = strspn(number, G_CSET_DIGITS);
    return digits && number[digits] == '_';
}

static bool is_undated_name(const char *base)
{
    return g_str_equal(base, "eventlog") || g_str_equal(base, "eventlog.gz");
}

static bool read_rolling_name(Part *part, const char *base)
{
    if (!is_rolling_name(base))
        return false;
    char *rest;
    guint64 number = g_ascii_strtoull(base + strlen("events_"), &rest, 10);
    part->layout = LAYOUT_ROLLING;
    part->number = MIN(number, G_MAXINT32);
    part->application = g_strndup(rest + 1, strcspn(rest + 1, "."));
    part->compacted = g_str_has_suffix(rest, ".compact");
    return true;
}

static int64_t digits_of(const char *text)
{
    int64_t number = 0;
    for (; *text && *text != '.' && number < QUANTITY_MAX / 100; text++)
        number = g_ascii_isdigit(*text) ? number * 10 + (*text - '0') : number;
    return number;
}

bool part_is_rolled_over(const char *name)
{
    return g_str_has_prefix(base_name(name), "eventlog-2");
}

bool part_identify(Part *part, const char *name, Source *file, const Limits *limits, GError **error)
{
    const char *base = base_name(name);
    *part = (Part){.name = g_strdup(name), .in_progress = g_str_has_suffix(base, ".inprogress")};
    if (!sniff_file(&part->sniff, file, limits, error))
        return false;
    if (read_rolling_name(part, base))
        return true;
    bool dated = part_is_rolled_over(name);
    if (part->sniff.rollover >= 0) {
        part->layout = LAYOUT_DATABRICKS;
        part->number = part->sniff.rollover;
        part->application = g_strdup_printf("Spark context %s", part->sniff.context);
    } else if (part->sniff.is_log && (dated || is_undated_name(base))) {
        part->layout = LAYOUT_DATED;
        part->number = dated ? digits_of(base) : QUANTITY_MAX;
        part->application = g_strdup_printf("%.*seventlog", (int)(base - name), name);
    } else if (part->sniff.is_log) {
        part->layout = LAYOUT_SINGLE;
        part->application = g_strndup(name, strlen(name) - (part->in_progress ? strlen(".inprogress") : 0));
    }
    return true;
}

void part_clear(Part *part)
{
    g_clear_pointer(&part->name, g_free);
    g_clear_pointer(&part->application, g_free);
}

bool part_has_log_name(const char *name)
{
    static const char *const endings[] = {".zstd", ".lz4", ".lzf", ".snappy", ".inprogress", NULL};
    static const char *const bare_endings[] = {"", ".gz", ".zip", NULL}, *const neighbours[] = {"stdout", "stderr",
                                                                                                NULL};
    const char *base = base_name(name), *last_dot = strrchr(base, '.');
    g_autofree char *stem = g_strndup(base, strcspn(base, "."));
    /* README, _SUCCESS and Spark's own markers have no ending either. */
    bool is_neighbour =
        !g_ascii_islower(*base) || g_str_has_prefix(base, "appstatus_") || g_strv_contains(neighbours, stem);
    return !is_neighbour &&
           (g_strv_contains(bare_endings, base + strlen(stem)) || (last_dot && g_strv_contains(endings, last_dot)));
}

bool part_has_spark_name(const char *name)
{
    static const char *const starts[] = {"app-", "application_", "local-", "spark-"};
    const char *base = base_name(name);
    bool has_id = false;
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        has_id |= g_str_has_prefix(base, starts[i]) && g_ascii_isxdigit(base[strlen(starts[i])]);
    return part_has_log_name(name) && (has_id || g_str_has_suffix(base, ".inprogress"));
}

bool part_has_part_name(const char *name)
{
    const char *base = base_name(name);
    return is_rolling_name(base) || part_is_rolled_over(base) || is_undated_name(base);
}
