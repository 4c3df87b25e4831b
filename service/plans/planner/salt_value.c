#include "service/plans/planner/salt_value.h"

static uint32_t rotate_right(uint32_t bits, int by)
{
    return bits >> by | bits << (32 - by);
}

/* For one seed, Murmur3 of an int is one-to-one. This undoes spark_hash_int step by step: each factor is the inverse,
 * modulo 2^32, of one of its factors. */
static int32_t int_with_hash(uint32_t hash, uint32_t seed)
{
    hash = (hash ^ hash >> 16) * 0x7ed1b41d;
    hash = (hash ^ hash >> 13 ^ hash >> 26) * 0xa5cb9243;
    hash = hash ^ hash >> 16 ^ 4;
    uint32_t block = rotate_right((hash - 0xe6546b64) * 0xcccccccd, 13) ^ seed;
    return (int32_t)(rotate_right(block * 0x56ed309b, 15) * 0xdee13bb1);
}

int32_t salt_for_partition(int32_t key_hash, int32_t partition, int32_t partitions, int32_t *tried)
{
    int32_t salt;
    do
        salt = int_with_hash(partition + (uint32_t)partitions * (*tried)++, key_hash);
    while (salt <= 0);
    return salt;
}
