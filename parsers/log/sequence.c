#include "parsers/log/sequence.h"

#include <inttypes.h>

#include "parsers/log/part.h"

enum { APPLICATIONS_NAMED = 20 };

typedef struct {
    Part part;
    SetAside place;
} Waiting;

typedef struct {
    char *text;
    bool is_gap;
} Remark;

struct Sequence {
    Bundle *bundle;
    const Limits *limits;
    GHashTable *applications, *numbers_read;
    Part stranger; /* the first file that was no log */
    Part last;     /* the part that was handed out last; LAYOUT_NONE before the first */
    GArray *waiting, *remarks;
    int64_t highest; /* of the numbers read */
    size_t next_waiting;
    bool bundle_ended;
};

static void waiting_clear(void *waiting)
{
    part_clear(&((Waiting *)waiting)->part);
}

static void remark_clear(void *remark)
{
    g_free(((Remark *)remark)->text);
}

Sequence *sequence_new(Bundle *bundle, const Limits *limits)
{
    Sequence *sequence = g_new(Sequence, 1);
    *sequence = (Sequence){bundle, limits, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    sequence->numbers_read = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    sequence->waiting = g_array_new(FALSE, FALSE, sizeof(Waiting));
    sequence->remarks = g_array_new(FALSE, FALSE, sizeof(Remark));
    g_array_set_clear_func(sequence->waiting, waiting_clear);
    g_array_set_clear_func(sequence->remarks, remark_clear);
    return sequence;
}

void sequence_free(Sequence *sequence)
{
    g_hash_table_unref(sequence->applications);
    g_hash_table_unref(sequence->numbers_read);
    part_clear(&sequence->stranger);
    part_clear(&sequence->last);
    g_array_unref(sequence->waiting);
    g_array_unref(sequence->remarks);
    g_free(sequence);
}

static void remark(Sequence *sequence, bool is_gap, char *text)
{
    g_array_append_val(sequence->remarks, ((Remark){text, is_gap}));
}

static bool is_numbered(const Part *part)
{
    return part->layout == LAYOUT_ROLLING || part->layout == LAYOUT_DATABRICKS;
}

/* Spark counts from 1 and EMR Serverless from 0, so only its content shows that a rolling part is the first. */
static bool is_first(const Part *part)
{
    if (part->layout == LAYOUT_DATABRICKS)
        return part->number == 0;
    if (part->layout == LAYOUT_SINGLE)
        return !part->in_progress;
    return part->sniff.opens_log && (part->layout == LAYOUT_ROLLING ? part->number <= 1 : part->number < QUANTITY_MAX);
}

static bool is_due(const Sequence *sequence, const Part *part)
{
    if (part->compacted || g_hash_table_size(sequence->applications) > 1)
        return false;
    return sequence->last.layout ? is_numbered(part) && part->number == sequence->highest + 1 : is_first(part);
}

static void hand_out(Sequence *sequence, Part *part, const char **name)
{
    g_hash_table_add(sequence->numbers_read, g_memdup2(&part->number, sizeof part->number));
    sequence->highest = MAX(sequence->highest, part->number);
    part_clear(&sequence->last);
    sequence->last = *part;
    *part = (Part){0};
    const char *slash = strrchr(sequence->last.name, '/');
    *name = slash ? slash + 1 : sequence->last.name;
}

/* Takes `part` over. `*due` says that the file is to be read now. */
static bool admit(Sequence *sequence, Part *part, const char **name, bool *due, GError **error)
{
    if (part->layout == LAYOUT_NONE) {
        bool is_marker = strstr(part->name, "appstatus_") != NULL;
        if (!sequence->stranger.name && !is_marker) {
            sequence->stranger = *part;
            *part = (Part){0};
        }
        return true;
    }
    g_hash_table_add(sequence->applications, g_strdup(part->application));
    if ((*due = is_due(sequence, part))) {
        hand_out(sequence, part, name);
        return true;
    }
    if (g_hash_table_size(sequence->applications) > 1)
        return true;
    g_array_append_val(sequence->waiting, ((Waiting){*part}));
    *part = (Part){0};
    Waiting *waiting = &g_array_index(sequence->waiting, Waiting, sequence->waiting->len - 1);
    return bundle_set_aside(sequence->bundle, &waiting->place, error);
}

static bool check_one_application(Sequence *sequence, GError **error)
{
    guint count = g_hash_table_size(sequence->applications);
    const char *damage = bundle_damage(sequence->bundle);
    if (count == 0 && damage)
        return fail(error, ERROR_BAD_INPUT, "found no Spark event log: %s; fetch or pack it again", damage);
    if (count == 0) {
        g_autofree char *subject = g_strdup_printf("the first file here, %s,", sequence->stranger.name);
        sniff_refuse(error, sequence->stranger.name ? subject : "this",
                     sequence->stranger.name ? sequence->stranger.sniff.looks : "an empty folder or archive");
        return false;
    }
    if (count == 1)
        return true;
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(sequence->applications), (GCompareFunc)strcmp);
    g_autoptr(GString) list = g_string_new(NULL);
    const GList *name = names;
    for (int i = 0; name && i < APPLICATIONS_NAMED; name = name->next, i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (char *)name->data);
    return fail(error, ERROR_BAD_INPUT, "this holds the logs of %u applications (%s%s); give each one by itself", count,
                list->str, name ? ", ..." : "");
}

/* Of two files for one place, the whole one comes first, then the finished one, then the longer. */
static int compare_waiting(const void *a, const void *b)
{
    const Waiting *left = a, *right = b;
    if (left->part.number != right->part.number)
        return left->part.number < right->part.number ? -1 : 1;
    if (left->part.compacted != right->part.compacted)
        return left->part.compacted - right->part.compacted;
    if (left->part.in_progress != right->part.in_progress)
        return left->part.in_progress - right->part.in_progress;
    return (left->place.length < right->place.length) - (left->place.length > right->place.length);
}

/* A compacted file stands for all parts up to its number, so it serves unless those are still there. */
static void start_at_compaction(Sequence *sequence)
{
    const Waiting *waiting = (Waiting *)sequence->waiting->data;
    if (sequence->last.layout || !sequence->waiting->len || (is_first(&waiting->part) && !waiting->part.compacted))
        return;
    for (size_t i = 0; i < sequence->waiting->len; i++)
        sequence->next_waiting = waiting[i].part.compacted ? i : sequence->next_waiting;
}

static void note_place(Sequence *sequence, const Part *part)
{
    int64_t expected = sequence->last.layout ? sequence->highest + 1 : part->layout == LAYOUT_ROLLING;
    if (part->compacted)
        remark(sequence, true,
               g_strdup_printf("The History Server compacted parts up to %" PRId64 ", dropping the finished jobs.",
                               part->number));
    else if (is_numbered(part) && part->number == expected + 1)
        remark(sequence, true, g_strdup_printf("Part %" PRId64 " of the log is missing.", expected));
    else if (is_numbered(part) && part->number > expected)
        remark(sequence, true,
               g_strdup_printf("Parts %" PRId64 " to %" PRId64 " of the log are missing.", expected, part->number - 1));
}

static bool next_waiting(Sequence *sequence, Source **file, const char **name, GError **error)
{
    while (sequence->next_waiting < sequence->waiting->len) {
        Waiting *waiting = &g_array_index(sequence->waiting, Waiting, sequence->next_waiting++);
        Part *part = &waiting->part;
        if (g_hash_table_contains(sequence->numbers_read, &part->number) ||
            (part->compacted && sequence->last.layout && part->number <= sequence->highest)) {
            g_autofree char *base = g_path_get_basename(part->name);
            if (!part->compacted)
                remark(sequence, false, g_strdup_printf("Skipped a second copy of %s.", base));
            continue;
        }
        note_place(sequence, part);
        hand_out(sequence, part, name);
        return (*file = bundle_take_back(sequence->bundle, &waiting->place, error)) != NULL;
    }
    *file = NULL;
    return true;
}

bool sequence_next(Sequence *sequence, Source **file, const char **name, GError **error)
{
    while (!sequence->bundle_ended) {
        const char *path;
        if (!bundle_next(sequence->bundle, &path, file, error))
            return false;
        if (!*file) {
            sequence->bundle_ended = true;
            if (!check_one_application(sequence, error))
                return false;
            g_array_sort(sequence->waiting, compare_waiting);
            start_at_compaction(sequence);
            break;
        }
        Part part;
        bool due = false;
        bool fine =
            part_identify(&part, path, *file, sequence->limits, error) && admit(sequence, &part, name, &due, error);
        part_clear(&part);
        if (!fine || due)
            return fine;
    }
    return next_waiting(sequence, file, name, error);
}

void sequence_report(const Sequence *sequence, RunBuilder *builder)
{
    for (size_t i = 0; i < sequence->remarks->len; i++) {
        const Remark *told = &g_array_index(sequence->remarks, Remark, i);
        run_builder_warn(builder, told->text, told->is_gap);
    }
    if (sequence->last.layout)
        run_builder_note_last_file(builder, sequence->last.name);
    if (bundle_damage(sequence->bundle)) {
        g_autofree char *text = g_strdup_printf("Read only a part: %s.", bundle_damage(sequence->bundle));
        run_builder_warn(builder, text, true);
    }
}
