/* What the commands on bits share. Whatever returns false has replied the error. */
#pragma once
#include "node/keyspace/access.h"

/* The place of a bit in a string that is not too long. Unless `unit_bits` is 0, "#n" is n units. */
MUST_USE bool call_bit_offset(struct call *call, struct bytes text, unsigned unit_bits,
                              uint64_t *offset);

/* A missing key reads as an empty string. */
static inline struct bytes bitmap_of(const struct entry *entry)
{
    return entry ? entry_string(entry) : BYTES("");
}
