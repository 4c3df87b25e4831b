/* Solves for the salt that sends a key to a chosen partition, with no search. */
#pragma once

#include <stdint.h>

/* A positive salt for which spark_pmod(spark_hash_int(salt, key_hash), partitions) is `partition`.
 * `*tried` starts at 0; calls that share it give different salts, of which there are about 2^30 / partitions. */
int32_t salt_for_partition(int32_t key_hash, int32_t partition, int32_t partitions, int32_t *tried);
