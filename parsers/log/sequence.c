#include "parsers/log/sequence.h"

#include <inttypes.h>

enum { APPLICATIONS_NAMED = 20 };

typedef struct {
    Part part;
    SetAside place;
} Waiting;

typedef struct {
    char *text;
    bool is_gap;
} Remark;

typedef struct {
    char *path;
    GArray *waiting;
} Application;

struct Sequence {
    Bundle *bundle;
    const Limits *limits;
    bool takes_several, bundle_ended;
    GPtrArray *applications; /* as they first appear */
    GHashTable *by_name;
    Part stranger;      /* the first file that was no log */
    GArray *unreadable; /* of Part: those that have a log's name */

    guint current; /* the application that the rest is about */
    GHashTable *numbers_read;
    Part last; /* the part that was handed out last; LAYOUT_NONE before the first */
    GArray *remarks;
    int64_t highest; /* of the numbers read */
    size_t next_waiting;
    bool is_skipped;
};

static void waiting_clear(void *waiting)
{
    part_clear(&((Waiting *)waiting)->part);
}

static void remark_clear(void *remark)
{
    g_free(((Remark *)remark)->text);
}

static void application_free(void *data)
{
    Application *application = data;
    g_free(application->path);
    g_array_unref(application->waiting);
    g_free(application);
}

Sequence *sequence_new(Bundle *bundle, bool takes_several, const Limits *limits)
{
    Sequence *sequence = g_new(Sequence, 1);
    *sequence = (Sequence){bundle, limits, takes_several};
    sequence->applications = g_ptr_array_new_with_free_func(application_free);
    sequence->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    sequence->numbers_read = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    sequence->unreadable = g_array_new(FALSE, FALSE, sizeof(Part));
    sequence->remarks = g_array_new(FALSE, FALSE, sizeof(Remark));
    g_array_set_clear_func(sequence->unreadable, (GDestroyNotify)part_clear);
    g_array_set_clear_func(sequence->remarks, remark_clear);
    return sequence;
}

void sequence_free(Sequence *sequence)
{
    g_ptr_array_unref(sequence->applications);
    g_hash_table_unref(sequence->by_name);
    g_hash_table_unref(sequence->numbers_read);
    part_clear(&sequence->stranger);
    part_clear(&sequence->last);
    g_array_unref(sequence->unreadable);
    g_array_unref(sequence->remarks);
    g_free(sequence);
}

static Application *current(const Sequence *sequence)
{
    return sequence->applications->pdata[sequence->current];
}

static Application *application_of(Sequence *sequence, const Part *part)
{
    Application *application = g_hash_table_lookup(sequence->by_name, part->application);
    if (application)
        return application;
    bool has_folder = part->layout != LAYOUT_SINGLE && strchr(part->name, '/');
    application = g_new(Application, 1);
    application->path = has_folder ? g_path_get_dirname(part->name) : g_strdup(part->name);
    application->waiting = g_array_new(FALSE, FALSE, sizeof(Waiting));
    g_array_set_clear_func(application->waiting, waiting_clear);
    g_ptr_array_add(sequence->applications, application);
    g_hash_table_insert(sequence->by_name, g_strdup(part->application), application);
    return application;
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
    if (part->compacted)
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

static void note_stranger(Sequence *sequence, const Part *part)
{
    if (!sequence->stranger.name && !strstr(part->name, "appstatus_"))
        sequence->stranger = (Part){.name = g_strdup(part->name), .sniff = part->sniff};
    if (!part->sniff.is_archive && !part_has_log_name(part->name))
        return;
    Part copy = {.name = g_strdup(part->name), .in_progress = part->in_progress, .sniff = part->sniff};
    g_array_append_val(sequence->unreadable, copy);
}

/* May take `part` over. `*due` says that the file is to be read now. */
static bool admit(Sequence *sequence, Part *part, const char **name, bool *due, GError **error)
{
    if (part->layout == LAYOUT_NONE) {
        note_stranger(sequence, part);
        return true;
    }
    Application *application = application_of(sequence, part);
    bool is_current = application == current(sequence);
    if ((sequence->applications->len > 1 && !sequence->takes_several) || (is_current && sequence->is_skipped))
        return true;
    if (is_current && is_due(sequence, part)) {
        *due = true;
        hand_out(sequence, part, name);
        return true;
    }
    g_array_append_val(application->waiting, ((Waiting){*part}));
    *part = (Part){0};
    Waiting *waiting = &g_array_index(application->waiting, Waiting, application->waiting->len - 1);
    return bundle_set_aside(sequence->bundle, &waiting->place, error);
}

static bool has_finished_twin(const Sequence *sequence, const Part *part)
{
    g_autofree char *finished =
        part->in_progress ? g_strndup(part->name, strlen(part->name) - strlen(".inprogress")) : NULL;
    return finished && g_hash_table_contains(sequence->by_name, finished);
}

/* Beside a single log, a file such as `notes` is only a neighbour. */
static void sift_unreadable(Sequence *sequence)
{
    for (guint i = sequence->unreadable->len; i-- > 0;) {
        const Part *part = &g_array_index(sequence->unreadable, Part, i);
        if (has_finished_twin(sequence, part) || (sequence->applications->len == 1 && !part_has_spark_name(part->name)))
            g_array_remove_index_fast(sequence->unreadable, i);
    }
}

static bool check_applications(const Sequence *sequence, GError **error)
{
    guint count = sequence->applications->len;
    const char *damage = bundle_damage(sequence->bundle);
    if (count == 0 && damage)
        return fail(error, ERROR_BAD_INPUT, "found no Spark event log: %s; fetch or pack it again", damage);
    if (count == 0) {
        g_autofree char *subject = g_strdup_printf("the first file here, %s,", sequence->stranger.name);
        sniff_refuse(error, sequence->stranger.name ? subject : "this",
                     sequence->stranger.name ? sequence->stranger.sniff.looks : "an empty folder or archive");
        return false;
    }
    if (count == 1 || sequence->takes_several)
        return true;
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(sequence->by_name), (GCompareFunc)strcmp);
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
static void order_waiting(Sequence *sequence)
{
    GArray *parts = current(sequence)->waiting;
    g_array_sort(parts, compare_waiting);
    const Waiting *waiting = (Waiting *)parts->data;
    if (sequence->last.layout || !parts->len || (is_first(&waiting->part) && !waiting->part.compacted))
        return;
    for (size_t i = 0; i < parts->len; i++)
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
    GArray *parts = current(sequence)->waiting;
    while (sequence->next_waiting < parts->len) {
        Waiting *waiting = &g_array_index(parts, Waiting, sequence->next_waiting++);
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

/* Stops at a part that is due, and otherwise at the end, where *file is NULL. */
static bool walk_bundle(Sequence *sequence, Source **file, const char **name, GError **error)
{
    for (bool due = false; !due;) {
        const char *path;
        if (!limits_still_wanted(sequence->limits, error) || !bundle_next(sequence->bundle, &path, file, error))
            return false;
        if (!*file) {
            sequence->bundle_ended = true;
            return check_applications(sequence, error);
        }
        Part part;
        bool fine =
            part_identify(&part, path, *file, sequence->limits, error) && admit(sequence, &part, name, &due, error);
        part_clear(&part);
        if (!fine)
            return false;
    }
    return true;
}

bool sequence_next(Sequence *sequence, Source **file, const char **name, GError **error)
{
    if (!sequence->bundle_ended) {
        if (!walk_bundle(sequence, file, name, error))
            return false;
        if (*file)
            return true;
        sift_unreadable(sequence);
        order_waiting(sequence);
    }
    return next_waiting(sequence, file, name, error);
}

bool sequence_skip_rest(Sequence *sequence, GError **error)
{
    Source *file;
    const char *name;
    sequence->is_skipped = true;
    if (!sequence->bundle_ended && !walk_bundle(sequence, &file, &name, error))
        return false;
    sift_unreadable(sequence);
    return true;
}

bool sequence_has_several(const Sequence *sequence)
{
    return sequence->applications->len && sequence->applications->len + sequence->unreadable->len > 1;
}

const char *sequence_path(const Sequence *sequence)
{
    return current(sequence)->path;
}

bool sequence_next_application(Sequence *sequence)
{
    if (sequence->current + 1 >= sequence->applications->len)
        return false;
    sequence->current++;
    g_hash_table_remove_all(sequence->numbers_read);
    part_clear(&sequence->last);
    sequence->last = (Part){0};
    g_array_set_size(sequence->remarks, 0);
    sequence->highest = 0;
    sequence->next_waiting = 0;
    order_waiting(sequence);
    return true;
}

const Part *sequence_unreadable(const Sequence *sequence, size_t index)
{
    return index < sequence->unreadable->len ? &g_array_index(sequence->unreadable, Part, index) : NULL;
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
