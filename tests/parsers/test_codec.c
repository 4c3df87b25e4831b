#include <zlib.h>

#include "parsers/codec/codec.h"
#include "tests/support/test.h"

static const char *const extensions[] = {"zstd", "lz4", "lzf", "snappy", "gz"};
enum { CODECS = G_N_ELEMENTS(extensions) };

typedef struct {
    Source base;
    const char *next;
    size_t left, step;
} Trickle;

static gssize trickle(Source *source, void *buffer, size_t capacity, G_GNUC_UNUSED GError **error)
{
    Trickle *from = (Trickle *)source;
    size_t count = MIN(MIN(capacity, from->step), from->left);
    memcpy(buffer, from->next, count);
    from->next += count;
    from->left -= count;
    return count;
}

/* Both the compressed and the decoded bytes come `step` at a time. */
static GString *decode(const GString *packed, size_t length, size_t step, bool *damaged)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Source) raw = g_memdup2(&(Trickle){{.read = trickle}, packed->str, length, step}, sizeof(Trickle));
    g_autoptr(Source) decoded = codec_open(raw, &default_limits, &error);
    GString *text = g_string_new(NULL);
    g_autofree char *buffer = g_malloc(step);
    for (gssize count; (count = source_read(decoded, buffer, step, &error)) > 0;)
        g_string_append_len(text, buffer, count);
    assert_no_error(error);
    *damaged = decoded->damage != NULL;
    return text;
}

static GString *read_fixture(const char *extension)
{
    g_autofree char *path = g_strconcat("tests/fixtures/containers/local-1798881354283.", extension, NULL);
    g_autoptr(Source) file = source_open(path, NULL);
    return source_read_all(file, MIB, NULL);
}

static GString *plain_log(void)
{
    g_autoptr(GString) packed = read_fixture("zstd");
    bool damaged;
    return decode(packed, packed->len, MIB, &damaged);
}

static GString *packed_log(const char *extension)
{
    if (!g_str_equal(extension, "gz"))
        return read_fixture(extension);
    g_autoptr(GString) plain = plain_log();
    GString *packed = g_string_set_size(g_string_new(NULL), plain->len);
    z_stream stream = {(Bytef *)plain->str, plain->len, .next_out = (Bytef *)packed->str, packed->len};
    deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
    deflateSetHeader(&stream, &(gz_header){.name = (Bytef *)"a name, which makes the header longer", .hcrc = 1});
    deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    return g_string_truncate(packed, stream.total_out);
}

TEST_LOOP(bytes_do_not_depend_on_chunk_size, CODECS)
{
    static const size_t steps[] = {1, 7, 4096, 100000};
    g_autoptr(GString) plain = plain_log();
    g_autoptr(GString) packed = packed_log(extensions[_i]);
    ck_assert(g_str_has_prefix(plain->str, "{\"Event\":\"SparkListenerLogStart\"") && plain->len > 400000);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        bool damaged;
        g_autoptr(GString) text = decode(packed, packed->len, steps[i], &damaged);
        ck_assert_msg(g_string_equal(text, plain) && !damaged, "in steps of %zu", steps[i]);
    }
}

TEST_LOOP(a_cut_stream_gives_a_beginning_and_says_so, CODECS)
{
    g_autoptr(GString) plain = plain_log();
    g_autoptr(GString) packed = packed_log(extensions[_i]);
    size_t before = 0;
    for (size_t length = 9; length < packed->len; length += 1499) {
        bool damaged;
        g_autoptr(GString) text = decode(packed, length, 65536, &damaged);
        ck_assert_msg(damaged && text->len >= before && g_str_has_prefix(plain->str, text->str), "cut at %zu", length);
        before = text->len;
    }
    ck_assert_uint_gt(before, plain->len * 3 / 4);
}

TEST_LOOP(streams_that_follow_each_other_are_one, CODECS)
{
    g_autoptr(GString) plain = plain_log();
    g_autoptr(GString) packed = packed_log(extensions[_i]);
    g_string_append_len(packed, packed->str, packed->len);
    g_string_append_len(plain, plain->str, plain->len);
    bool damaged;
    g_autoptr(GString) text = decode(packed, packed->len, 65536, &damaged);
    ck_assert(g_string_equal(text, plain) && !damaged);
}
