#include "parsers/query/lineage.h"

enum {
    LONGEST_NAME = 255,
    MAX_NODES_SEARCHED = 200, /* for the table of a column that Spark cut from its list */
    MAX_REPEATS = 100,
    MAX_OUTPUTS = 1000,
};

/* What is known of one node's columns. */
typedef struct {
    Column **listed;
    size_t listed_count;
    Slice schema;
    bool is_cut;      /* `listed` lacks some */
    bool hides;       /* it may compute columns that its text does not show */
    bool lacks_below; /* at or below it, some column is not shown */
} NodeColumns;

struct Lineage {
    const Query *query;
    Arena *arena, *scratch;
    GHashTable *by_id;
    NodeColumns *nodes;
    const PlanNode *current;
    GPtrArray *listing; /* the current node's, while it is read */
};

Lineage *lineage_new(const Query *query, Arena *arena)
{
    Lineage *lineage = g_new(Lineage, 1);
    *lineage = (Lineage){query,
                         arena,
                         arena_new(),
                         g_hash_table_new(g_int64_hash, g_int64_equal),
                         .nodes = g_new0(NodeColumns, query->node_count),
                         .current = query->nodes,
                         .listing = g_ptr_array_new()};
    return lineage;
}

void lineage_free(Lineage *lineage)
{
    g_hash_table_unref(lineage->by_id);
    g_ptr_array_unref(lineage->listing);
    arena_free(lineage->scratch);
    g_free(lineage->nodes);
    g_free(lineage);
}

Arena *lineage_arena(const Lineage *lineage)
{
    return lineage->arena;
}

Arena *lineage_scratch(const Lineage *lineage)
{
    return lineage->scratch;
}

static NodeColumns *columns_of(const Lineage *lineage, const PlanNode *node)
{
    return &lineage->nodes[node - lineage->query->nodes];
}

const PlanNode *lineage_enter(Lineage *lineage, const PlanNode *node)
{
    const PlanNode *before = lineage->current;
    lineage->current = node;
    return before;
}

static void note_lack(Lineage *lineage)
{
    for (const PlanNode *node = lineage->current; node && !columns_of(lineage, node)->lacks_below; node = node->parent)
        columns_of(lineage, node)->lacks_below = true;
}

void lineage_add_unseen(Lineage *lineage)
{
    columns_of(lineage, lineage->current)->hides = true;
    note_lack(lineage);
}

/* Spark resolves names in any case, and prints a reference as the user spelled it. */
static bool is_same_name(Slice one, Slice other)
{
    return one.length == other.length && (!one.length || g_ascii_strncasecmp(one.at, other.at, one.length) == 0);
}

static bool ends_in_name(Slice text, Slice name)
{
    return text.length >= name.length && is_same_name(slice_from(text, text.at + text.length - name.length), name);
}

/* Spark names an unnamed column after its expression, literals and all. */
static Slice safe_name(Slice name)
{
    for (size_t i = 0; i < MIN(name.length, LONGEST_NAME); i++)
        if (name.at[i] == '(' || name.at[i] == '[' || name.at[i] == '\'')
            return (Slice){0};
    bool has_spaces = name.length && memchr(name.at, ' ', name.length);
    bool is_expression = has_spaces && (slice_starts(name, "CASE ") || slice_has(name, "LIKE "));
    return is_expression || !name.length || name.length > LONGEST_NAME ? (Slice){0} : name;
}

static Column *find_id(const Lineage *lineage, int64_t id)
{
    return g_hash_table_lookup(lineage->by_id, &id);
}

/* Spark 3 gives a column one id in all branches of a union, and a branch that lacks it has `null AS k#1`. */
static bool is_filler(const Column *column)
{
    return column->origin == COLUMN_COMPUTED && slice_is(column->text, "null");
}

/* A reused exchange repeats its subtree, so the first definition that shows anything stands. */
static Column *define(Lineage *lineage, const Reference *reference, ColumnOrigin origin, Slice text)
{
    Column *column = find_id(lineage, reference->id);
    bool shows_nothing = column && (is_filler(column) || (column->origin == COLUMN_HIDDEN && !column->repeats));
    if (column && (!shows_nothing || origin == COLUMN_HIDDEN))
        return column;
    bool is_new = !column;
    column = is_new ? arena_array(lineage->scratch, Column, 1) : column;
    *column = (Column){reference->id,
                       reference->name,
                       safe_name(reference->name),
                       reference->is_bigint,
                       name_is_helper(reference->name.at, reference->name.length),
                       origin,
                       lineage->current,
                       text};
    if (is_new)
        g_hash_table_add(lineage->by_id, column);
    return column;
}

/* The place and the type of a field of `struct<...>`; absent if it has none of that name. */
static Slice find_field(Slice schema, Slice name, int64_t *position)
{
    int depth = 0;
    *position = -1;
    for (size_t i = 0; schema.at && name.length && i + name.length + 2 < schema.length; i++) {
        char byte = schema.at[i];
        depth += (byte == '<' || byte == '(') - (byte == '>' || byte == ')');
        if (depth != 1 || (byte != '<' && byte != ','))
            continue;
        ++*position;
        Slice field = slice_from(schema, schema.at + i + 1);
        if (field.at[name.length] == ':' && is_same_name((Slice){field.at, name.length}, name))
            return slice_from(field, field.at + name.length + 1);
    }
    return (Slice){0};
}

Slice lineage_stored_type(const Lineage *lineage, const Column *column)
{
    int64_t position;
    Slice rest = find_field(columns_of(lineage, column->node)->schema, column->spelling, &position);
    Slice type = slice_word(rest);
    if (slice_starts(rest, "decimal("))
        type.length += MIN(plan_inside(rest, '(').length + 2, rest.length - type.length);
    return slice_starts(rest, "string collate") ? (Slice){0} : type;
}

/* A table's columns have ids that follow each other, and all that is computed from them has later ones. */
static bool continues_list(const NodeColumns *scan, int64_t id, int64_t position)
{
    int64_t last = (int64_t)scan->listed_count - 1;
    return last >= 0 && id - scan->listed[last]->id == position - last;
}

/* The one scan below that can have given a column which no list shows. */
static const PlanNode *find_cut_scan(const Lineage *lineage, const Reference *reference)
{
    const PlanNode *top = lineage->current, *found = NULL;
    bool is_doubtful = top->size > MAX_NODES_SEARCHED;
    for (const PlanNode *node = top + 1; node < top + MIN(top->size, MAX_NODES_SEARCHED); node++) {
        const NodeColumns *columns = columns_of(lineage, node);
        int64_t position;
        is_doubtful |= columns->hides;
        if (!columns->is_cut || !find_field(columns->schema, reference->name, &position).at ||
            position < (int64_t)columns->listed_count)
            continue;
        if (continues_list(columns, reference->id, position))
            return node;
        is_doubtful |= found != NULL;
        found = node;
    }
    return is_doubtful ? NULL : found;
}

/* A stored table's columns are names, however they look. */
static Column *define_stored(Lineage *lineage, const Reference *reference, const PlanNode *scan)
{
    const PlanNode *reader = lineage_enter(lineage, scan);
    Column *column = define(lineage, reference, COLUMN_STORED, (Slice){0});
    if (columns_of(lineage, scan)->schema.at && column->spelling.length > 0 && column->spelling.length <= LONGEST_NAME)
        column->name = column->spelling;
    lineage_enter(lineage, reader);
    return column;
}

Column *lineage_find(Lineage *lineage, const Reference *reference)
{
    Column *column = find_id(lineage, reference->id);
    if (column && !is_same_name(column->spelling, reference->name))
        return NULL;
    bool may_be_cut = !column || (column->origin == COLUMN_HIDDEN && !column->repeats);
    const PlanNode *scan =
        may_be_cut && reference->name.length <= LONGEST_NAME && columns_of(lineage, lineage->current)->lacks_below
            ? find_cut_scan(lineage, reference)
            : NULL;
    return scan ? define_stored(lineage, reference, scan) : column;
}

Column *lineage_assume(Lineage *lineage, const Reference *reference)
{
    Column *column = lineage_find(lineage, reference);
    return column || find_id(lineage, reference->id) ? column : define(lineage, reference, COLUMN_HIDDEN, (Slice){0});
}

bool lineage_may_be_column(const Lineage *lineage, const Reference *reference)
{
    const Column *column = find_id(lineage, reference->id);
    return column ? ends_in_name(reference->name, column->spelling)
                  : columns_of(lineage, lineage->current)->lacks_below;
}

static void finish_listing(Lineage *lineage, bool is_cut)
{
    NodeColumns *columns = columns_of(lineage, lineage->current);
    columns->listed = arena_copy(lineage->scratch, lineage->listing->pdata, lineage->listing->len, sizeof(Column *));
    columns->listed_count = lineage->listing->len;
    columns->is_cut = is_cut;
    g_ptr_array_set_size(lineage->listing, 0);
    if (is_cut)
        note_lack(lineage);
}

/* Takes the next of a list of plain references, which `]` or the text's end closes. */
static bool take_reference(Slice *list, Reference *reference)
{
    for (Slice rest = *list; reference_next(list->at, rest, reference); rest = slice_from(rest, reference->end)) {
        Slice after = slice_from(rest, reference->end);
        if (after.length && after.at[0] != ',' && after.at[0] != ']')
            continue;
        *list =
            slice_starts(after, ",") ? slice_from(after, after.at + 1 + slice_starts(after, ", ")) : (Slice){after.at};
        return true;
    }
    return false;
}

void lineage_add_scan(Lineage *lineage, Slice text, Slice schema)
{
    columns_of(lineage, lineage->current)->schema = schema;
    Reference reference;
    Slice rest = text, list = {0};
    if (take_reference(&rest, &reference) && slice_has(reference.name, "["))
        list = slice_from(text, slice_after_last(reference.name, "[").at);
    while (!slice_starts(list, "... ") && take_reference(&list, &reference))
        g_ptr_array_add(lineage->listing, define_stored(lineage, &reference, lineage->current));
    /* The SQL of release 0.1 keeps its salts in an inline table whose columns are `key_0` and on. */
    GPtrArray *listing = lineage->listing;
    bool holds_salts =
        !lineage->current->table && listing->len && slice_is(((Column *)listing->pdata[0])->spelling, "key_0");
    for (size_t i = 0; holds_salts && i < listing->len; i++)
        ((Column *)listing->pdata[i])->is_helper = true;
    bool is_cut = list.length > 0 || listing->len == 0;
    finish_listing(lineage, is_cut);
    if (is_cut && !schema.at)
        lineage_add_unseen(lineage);
}

/* The alias in the text after an item's last column. A name can hold " AS " too, as `CAST(a AS INT)` does. */
static Slice find_alias(Slice tail)
{
    for (Slice name = tail; (name = slice_after(name, " AS ")).at;)
        if (is_whole_name(name))
            return name;
    return slice_after_last(tail, " AS ");
}

/* The column, if the text from an item's start to this reference is all of the item. `tail` is the part of that text
 * after any earlier reference. */
static Column *read_item(Lineage *lineage, Reference reference, Slice tail)
{
    Slice item = reference.name;
    Column *known = tail.at == item.at ? lineage_find(lineage, &reference) : NULL;
    if (known)
        return known;
    reference.name = find_alias(tail);
    if (!reference.name.at) {
        reference.name = item;
        return tail.at == item.at && is_whole_name(item) ? lineage_assume(lineage, &reference) : NULL;
    }
    known = find_id(lineage, reference.id);
    if (known && !is_same_name(known->spelling, reference.name))
        return NULL;
    Slice text = slice_between(item.at, reference.name.at - strlen(" AS "));
    Column *column = define(lineage, &reference, COLUMN_COMPUTED, text);
    if (is_same_name(text, reference.name)) /* a literal, named after itself */
        column->name = (Slice){0};
    return column;
}

/* Items are found by the references that end them, so no bracket in a literal can mislead. */
void lineage_add_projection(Lineage *lineage, Slice list)
{
    bool is_cut = plan_drop_cut_mark(&list);
    Reference reference;
    for (Slice rest = list; reference_next(list.at, rest, &reference);) {
        Slice tail = slice_between(rest.at, reference.name.at + reference.name.length);
        rest = slice_from(rest, reference.end);
        Column *column = !rest.length || slice_starts(rest, ", ") ? read_item(lineage, reference, tail) : NULL;
        if (column) {
            g_ptr_array_add(lineage->listing, column);
            list = rest = rest.length ? slice_from(rest, rest.at + strlen(", ")) : rest;
        }
    }
    is_cut |= list.length > 0;
    finish_listing(lineage, is_cut);
    if (is_cut)
        lineage_add_unseen(lineage);
}

void lineage_add_columns(Lineage *lineage, Slice list, ColumnOrigin origin, Slice text)
{
    for (Reference reference; take_reference(&list, &reference);)
        g_ptr_array_add(lineage->listing, define(lineage, &reference, text.at ? origin : COLUMN_HIDDEN, text));
    finish_listing(lineage, list.length > 0);
}

static Column *find_by_name(const GPtrArray *columns, Slice name)
{
    Column *found = NULL;
    for (size_t i = 0; i < columns->len; i++) {
        if (!is_same_name(((Column *)columns->pdata[i])->spelling, name))
            continue;
        if (found)
            return NULL;
        found = columns->pdata[i];
    }
    return found;
}

void lineage_add_repeats(Lineage *lineage, Slice list, bool in_order)
{
    g_autoptr(GPtrArray) originals = g_ptr_array_new();
    if (lineage->current->size > 1)
        lineage_outputs(lineage, lineage->current + 1, MAX_OUTPUTS, originals);
    Reference reference;
    for (size_t i = 0; i < MAX_OUTPUTS && !slice_starts(list, "... ") && take_reference(&list, &reference); i++) {
        bool is_new = !find_id(lineage, reference.id);
        Column *column = define(lineage, &reference, COLUMN_HIDDEN, (Slice){0});
        if (is_new)
            column->repeats = !in_order            ? find_by_name(originals, reference.name)
                              : i < originals->len ? originals->pdata[i]
                                                   : NULL;
        if (is_new && column->repeats && is_same_name(column->repeats->spelling, column->spelling))
            column->name = column->repeats->name;
        g_ptr_array_add(lineage->listing, column);
    }
    finish_listing(lineage, list.length > 0);
    if (list.length > 0)
        lineage_add_unseen(lineage);
}

Column *const *lineage_listed(const Lineage *lineage, const PlanNode *node, size_t *count)
{
    *count = columns_of(lineage, node)->listed_count;
    return columns_of(lineage, node)->listed;
}

static bool add_listed(const NodeColumns *columns, size_t most, GPtrArray *outputs)
{
    for (size_t i = 0; i < columns->listed_count && outputs->len < most; i++)
        g_ptr_array_add(outputs, columns->listed[i]);
    return !columns->is_cut && outputs->len < most;
}

static bool add_outputs(const Lineage *lineage, const PlanNode *node, size_t most, GPtrArray *outputs, int *nodes_left)
{
    if (!node || (*nodes_left)-- <= 0)
        return false;
    const NodeColumns *columns = columns_of(lineage, node);
    if (node_is_join(node)) {
        bool has_right = node->join_type != JOIN_LEFT_SEMI && node->join_type != JOIN_LEFT_ANTI;
        return add_outputs(lineage, node_child(node, SIDE_LEFT), most, outputs, nodes_left) &&
               node->join_type != JOIN_EXISTENCE &&
               (!has_right || add_outputs(lineage, node_child(node, SIDE_RIGHT), most, outputs, nodes_left));
    }
    if (node->kind == NODE_WINDOW)
        return add_outputs(lineage, node_child(node, 0), most, outputs, nodes_left) &&
               add_listed(columns, most, outputs);
    if (node->flags & NODE_GENERATOR)
        return false;
    if (columns->listed_count || columns->is_cut)
        return add_listed(columns, most, outputs);
    return !columns->hides && add_outputs(lineage, node_child(node, 0), most, outputs, nodes_left);
}

bool lineage_outputs(const Lineage *lineage, const PlanNode *node, size_t most, GPtrArray *outputs)
{
    int nodes_left = MAX_NODES_SEARCHED;
    return add_outputs(lineage, node, most, outputs, &nodes_left);
}

Column *column_original(Column *column)
{
    for (int step = 0; step < MAX_REPEATS && column->repeats; step++)
        column = column->repeats;
    return column;
}

bool column_has_users_name(const Column *column)
{
    static const char *const prefixes[] = {"_groupingexpression", "_nondeterministic", "_extract_",
                                           "_common_expr_",       "pythonUDF",         "_pythonUDF"};
    Slice name = column->name;
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (slice_has_prefix(name, prefixes[i]))
            return false;
    bool is_window_term =
        slice_starts(name, "_w") && name.length <= strlen("_we99") && json_is_digit(name.at[name.length - 1]);
    return name.at && !is_window_term;
}
