#include "storage/facts/tape.h"

/* Straight into the string's memory: appending each byte took a tenth of the time of storing a stream. */
static void write_bits(GString *out, uint64_t value)
{
    enum { LONGEST_NUMBER = 10 };
    size_t length = out->len;
    if (out->allocated_len - length <= LONGEST_NUMBER)
        g_string_set_size(out, length + LONGEST_NUMBER);
    char *bytes = out->str;
    for (; value >= 0x80; value >>= 7)
        bytes[length++] = (char)(value | 0x80);
    bytes[length++] = (char)value;
    out->len = length;
}

uint64_t transfer_bits(Tape *tape, uint64_t value)
{
    if (tape->out) {
        write_bits(tape->out, value);
        return value;
    }
    value = 0;
    for (int shift = 0; shift < 64 && tape->at < tape->end; shift += 7) {
        value |= (uint64_t)(*tape->at & 0x7F) << shift;
        if (*tape->at++ < 0x80)
            return value;
    }
    tape->broken = true;
    return 0;
}

uint64_t transfer_up_to(Tape *tape, uint64_t value, uint64_t most)
{
    value = transfer_bits(tape, value);
    if (tape->out || value <= most)
        return value;
    tape->broken = true;
    tape->at = tape->end;
    return 0;
}

/* With its bytes reversed, a round number is mostly leading zeros. */
double transfer_real(Tape *tape, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = __builtin_bswap64(transfer_bits(tape, __builtin_bswap64(bits)));
    memcpy(&value, &bits, sizeof value);
    return value;
}

int transfer_code(Tape *tape, int value, Codes codes)
{
    size_t code = 0;
    while (tape->out && codes.values[code] != value)
        code++;
    return codes.values[transfer_up_to(tape, code, codes.count - 1)];
}

const char *transfer_text(Tape *tape, const char *text)
{
    size_t size = transfer_up_to(tape, text ? strlen(text) + 1 : 0, tape->end - tape->at);
    if (size == 0)
        return NULL;
    if (tape->out) {
        g_string_append_len(tape->out, text, size - 1);
        return text;
    }
    size_t length = MIN(size - 1, (size_t)(tape->end - tape->at));
    tape->at += length;
    return arena_strndup(tape->run->arena, (const char *)tape->at - length, length);
}

void transfer_spread(Tape *tape, Distribution *spread)
{
    int64_t *rising[] = {&spread->min, &spread->p25, &spread->lower_median, &spread->median,
                         &spread->p75, &spread->p95, &spread->max};
    int64_t before = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(rising); before = *rising[i++])
        SET(*rising[i], before + transfer_up_to(tape, *rising[i] - before, QUANTITY_MAX - before));
    NUMBER(spread->total);
    NUMBER(spread->nonzero);
    NUMBER(spread->nonzero_median);
    for (size_t i = 0; i < HISTOGRAM_BINS; i++)
        BOUNDED(spread->bins[i], G_MAXUINT32);
}

const Distribution *transfer_distribution(Tape *tape, const Distribution *distribution)
{
    if (!transfer_bits(tape, tape->out && distribution->max))
        return &all_zero;
    Distribution *spread = tape->out ? (Distribution *)distribution : arena_array(tape->run->arena, Distribution, 1);
    transfer_spread(tape, spread);
    return spread;
}
