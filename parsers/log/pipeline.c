#include "parsers/log/pipeline.h"

#include <pthread.h>

enum {
    BLOCK_BYTES = 384 * KIB, /* with its index and events, fits a core's second-level cache */
    SLACK_BYTES = 64 * KIB,  /* a decoder's block fits here, so that it need not be copied */
    LARGE_BLOCK_BYTES = 16 * BLOCK_BYTES,
    MAX_THREADS = 4, /* beyond this, reading is the limit */
    SLOTS_FOR_EACH_THREAD = 2,
    SPARE_SLOTS = 12, /* are filled only while a fold takes long, as one that ends a section does */
    MAX_SLOTS = SLOTS_FOR_EACH_THREAD * MAX_THREADS + SPARE_SLOTS,
    BLOCKS_BEFORE_THREADS = 3,
    BLOCKS_BEFORE_SPARES = 400, /* in a shorter log, touching their memory costs more than they save */
    SPIN_MICROSECONDS = 200,
};

typedef enum { SLOT_FREE, SLOT_BUSY, SLOT_READ, SLOT_SCANNED } SlotState;

typedef struct {
    Block block;
    char *text;
    size_t capacity;
    SlotState state;
    int64_t number;
} Slot;

typedef struct {
    const PipelineEnds *ends;
    const Limits *limits;

    /* Only the thread that has set `reading` touches these. */
    Source *source;
    const char *part;
    GString *carry; /* the unfinished line at the end of the last block */
    int64_t decoded_bytes;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    _Atomic unsigned changes;
    Slot slots[MAX_SLOTS];
    size_t slot_count; /* without the spare ones */
    size_t cores;
    int64_t blocks_read, blocks_folded;
    bool reading, folding, ended;
    bool has_long_lines; /* so that blocks are large, and spare ones would take much memory */
    /* Moving a block to another core costs less than moving zstd's window, so that stays with one thread. */
    bool has_own_reader;
    pthread_t reader;
    GError *error;

    pthread_t threads[MAX_THREADS];
    size_t thread_count;
    bool has_started_threads;
} Pipeline;

/* In this process. While each core has a log of its own to read, more threads would only be in the way. */
static _Atomic unsigned logs_being_read;

static void reserve(Slot *slot, size_t bytes)
{
    slot->capacity = bytes;
    slot->text = g_realloc(slot->text, bytes + 1 + JSON_PADDING);
}

static void end_part(Pipeline *pipeline, Slot *slot, size_t length)
{
    Block *block = &slot->block;
    block->ends_part = true;
    block->damage = g_strdup(pipeline->source->damage);
    block->unterminated = length > 0 && slot->text[length - 1] != '\n';
    slot->text[length] = '\n';
    block->length = length + block->unterminated;
    pipeline->source = NULL;
}

static bool fill_block(Pipeline *pipeline, Slot *slot, GError **error)
{
    const Limits *limits = pipeline->limits;
    GString *carry = pipeline->carry;
    size_t length = carry->len, searched = length;
    if (slot->capacity != BLOCK_BYTES + SLACK_BYTES || length > BLOCK_BYTES)
        reserve(slot, MAX(length, BLOCK_BYTES) + SLACK_BYTES);
    memcpy(slot->text, carry->str, length);
    g_string_truncate(carry, 0);
    for (;;) {
        if (slot->capacity - length < SLACK_BYTES)
            reserve(slot, slot->capacity + slot->capacity / 2);
        size_t room = MIN(slot->capacity - length, BLOCK_BYTES + SLACK_BYTES);
        gssize count = source_read(pipeline->source, slot->text + length, room, error);
        if (count < 0)
            return false;
        if (count == 0) {
            end_part(pipeline, slot, length);
            return true;
        }
        length += count;
        if ((pipeline->decoded_bytes += count) > limits->decoded_bytes)
            return fail_limit(error, limits, decoded_bytes);
        if (length < BLOCK_BYTES)
            continue;
        const char *newline = memrchr(slot->text + searched, '\n', length - searched);
        if (newline) {
            slot->block.length = newline + 1 - slot->text;
            g_string_append_len(carry, newline + 1, length - slot->block.length);
            return true;
        }
        if ((searched = length) > (size_t)limits->line_bytes)
            return fail_limit(error, limits, line_bytes);
    }
}

/* False after the last block, or with an error. */
static bool read_block(Pipeline *pipeline, Slot *slot, GError **error)
{
    const PipelineEnds *ends = pipeline->ends;
    if (!pipeline->source &&
        (!ends->next_part(ends->context, &pipeline->source, &pipeline->part, error) || !pipeline->source))
        return false;
    Block *block = &slot->block;
    g_free(block->part);
    g_free(block->damage);
    *block = (Block){block->batch, .part = g_strdup(pipeline->part)};
    if (!fill_block(pipeline, slot, error))
        return false;
    memset(slot->text + block->length, 0, JSON_PADDING);
    return true;
}

static bool fold_block(Pipeline *pipeline, const Block *block, GError **error)
{
    if (block->batch.too_deep)
        return fail_limit(error, pipeline->limits, nesting);
    if (block->batch.longest_line > (size_t)pipeline->limits->line_bytes)
        return fail_limit(error, pipeline->limits, line_bytes);
    return pipeline->ends->fold(pipeline->ends->context, block, error);
}

/* The functions from here on are called with the lock held. */

static void announce(Pipeline *pipeline, GError *error)
{
    if (error && pipeline->error)
        g_error_free(error);
    else if (error)
        pipeline->error = error;
    pipeline->ended |= error != NULL;
    pipeline->changes++;
    pthread_cond_broadcast(&pipeline->changed);
}

/* A block takes about as long to read as a sleeping thread takes to wake, so look for a while before sleeping. */
static void await_change(Pipeline *pipeline)
{
    unsigned seen = pipeline->changes;
    pthread_mutex_unlock(&pipeline->lock);
    gint64 deadline = g_get_monotonic_time() + SPIN_MICROSECONDS;
    while (pipeline->changes == seen && g_get_monotonic_time() < deadline)
        sched_yield();
    pthread_mutex_lock(&pipeline->lock);
    if (pipeline->changes == seen)
        pthread_cond_wait(&pipeline->changed, &pipeline->lock);
}

static Slot *oldest(Pipeline *pipeline, SlotState state)
{
    Slot *found = NULL;
    for (Slot *slot = pipeline->slots; slot < pipeline->slots + MAX_SLOTS; slot++)
        if (slot->state == state && (!found || slot->number < found->number))
            found = slot;
    return found;
}

static Slot *next_to_fold(Pipeline *pipeline)
{
    for (size_t i = 0; i < MAX_SLOTS; i++)
        if (pipeline->slots[i].state == SLOT_SCANNED && pipeline->slots[i].number == pipeline->blocks_folded)
            return &pipeline->slots[i];
    return NULL;
}

static void fold_ready_blocks(Pipeline *pipeline)
{
    for (Slot *slot; !pipeline->folding && !pipeline->error && (slot = next_to_fold(pipeline));) {
        GError *error = NULL;
        pipeline->folding = true;
        pthread_mutex_unlock(&pipeline->lock);
        fold_block(pipeline, &slot->block, &error);
        if (slot->capacity > LARGE_BLOCK_BYTES) {
            reserve(slot, 0);
            json_index_clear(&slot->block.batch.index);
        }
        pthread_mutex_lock(&pipeline->lock);
        pipeline->folding = false;
        pipeline->blocks_folded++;
        slot->state = SLOT_FREE;
        announce(pipeline, error);
    }
}

static void *work(void *opaque);

/* A thread that cannot be started only costs speed. */
static void start_threads(Pipeline *pipeline)
{
    size_t wanted = MIN(pipeline->cores, MAX_THREADS);
    pipeline->has_started_threads = true;
    pipeline->slot_count = SLOTS_FOR_EACH_THREAD * wanted;
    while (pipeline->thread_count + 1 < wanted &&
           pthread_create(&pipeline->threads[pipeline->thread_count], NULL, work, pipeline) == 0)
        pipeline->thread_count++;
}

static void read_next(Pipeline *pipeline, Slot *slot)
{
    GError *error = NULL;
    pipeline->reading = true;
    slot->state = SLOT_BUSY;
    slot->number = pipeline->blocks_read++;
    if (slot->number >= BLOCKS_BEFORE_THREADS && !pipeline->has_started_threads && logs_being_read < pipeline->cores)
        start_threads(pipeline);
    pthread_mutex_unlock(&pipeline->lock);
    bool has_block = read_block(pipeline, slot, &error);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->reading = false;
    pipeline->reader = pthread_self();
    pipeline->has_own_reader = pipeline->source && pipeline->source->has_large_state;
    pipeline->has_long_lines |= slot->capacity > LARGE_BLOCK_BYTES;
    pipeline->ended |= !has_block;
    slot->state = has_block ? SLOT_READ : SLOT_FREE;
    announce(pipeline, error);
}

static void scan(Pipeline *pipeline, Slot *slot)
{
    slot->state = SLOT_BUSY;
    pthread_mutex_unlock(&pipeline->lock);
    event_batch_scan(&slot->block.batch, slot->text, slot->block.length, pipeline->limits->nesting);
    pthread_mutex_lock(&pipeline->lock);
    slot->state = SLOT_SCANNED;
    fold_ready_blocks(pipeline);
}

/* Prefers the slot that this thread had last, whose memory its core still holds. */
static Slot *slot_to_read_into(Pipeline *pipeline, Slot *last)
{
    if (pipeline->ended || pipeline->reading ||
        (pipeline->has_own_reader && !pthread_equal(pipeline->reader, pthread_self())))
        return NULL;
    if (last && last->state == SLOT_FREE && last < pipeline->slots + pipeline->slot_count)
        return last;
    bool may_use_spare = pipeline->folding && !pipeline->has_long_lines && pipeline->blocks_read > BLOCKS_BEFORE_SPARES;
    size_t usable = pipeline->slot_count + (may_use_spare ? SPARE_SLOTS : 0);
    for (Slot *slot = pipeline->slots; slot < pipeline->slots + usable; slot++)
        if (slot->state == SLOT_FREE)
            return slot;
    return NULL;
}

static void *work(void *opaque)
{
    Pipeline *pipeline = opaque;
    pthread_mutex_lock(&pipeline->lock);
    for (Slot *last = NULL; !pipeline->error;) {
        Slot *slot = slot_to_read_into(pipeline, last);
        if (slot) {
            read_next(pipeline, last = slot);
            if (slot->state == SLOT_READ && !pipeline->has_own_reader)
                scan(pipeline, slot);
        } else if ((slot = oldest(pipeline, SLOT_READ))) {
            scan(pipeline, slot);
        } else if (pipeline->ended) {
            break;
        } else {
            await_change(pipeline);
        }
    }
    pthread_mutex_unlock(&pipeline->lock);
    return NULL;
}

bool pipeline_run(const PipelineEnds *ends, const Limits *limits, GError **error)
{
    Pipeline pipeline = {ends,
                         limits,
                         .carry = g_string_new(NULL),
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .changed = PTHREAD_COND_INITIALIZER,
                         .slot_count = 1,
                         .cores = g_get_num_processors()};
    for (size_t i = 0; i < MAX_SLOTS; i++)
        event_batch_init(&pipeline.slots[i].block.batch);
    logs_being_read++;
    work(&pipeline);
    for (size_t i = 0; i < pipeline.thread_count; i++)
        pthread_join(pipeline.threads[i], NULL);
    logs_being_read--;
    for (Slot *slot = pipeline.slots; slot < pipeline.slots + MAX_SLOTS; slot++) {
        event_batch_clear(&slot->block.batch);
        g_free(slot->block.part);
        g_free(slot->block.damage);
        g_free(slot->text);
    }
    g_string_free(pipeline.carry, TRUE);
    pthread_cond_destroy(&pipeline.changed);
    pthread_mutex_destroy(&pipeline.lock);
    if (pipeline.error)
        g_propagate_error(error, pipeline.error);
    return !pipeline.error;
}
