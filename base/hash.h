/* 64-bit hashes that chain through their seed. Stored data holds them, so they are the same on every machine. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed);
uint64_t hash_text(const char *text, uint64_t seed);                  /* NULL counts as empty */
uint64_t hash_folded(const char *text, size_t length, uint64_t seed); /* whatever the case of its ASCII letters */
uint64_t hash_number(uint64_t number, uint64_t seed);
