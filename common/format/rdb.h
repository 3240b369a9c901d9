/* RDB, the snapshot format of Redis and Valkey: what its reader and its writer share.
 *
 *     file      magic and version (9 bytes)   record...   0xff   CRC-64 (from version 5 on)
 *     record    an opcode and its operands, or a type, a key and a value
 *     payload   type   value   version (2 bytes)   CRC-64             as DUMP and RESTORE pass it
 *
 * The top two bits of a length's first byte say: 6 bits; 14 bits; 4 or 8 big-endian bytes follow;
 * or, for a string, that it is an integer or compressed. Other numbers are little-endian. */
#pragma once
#include "common/base/bytes.h"

#include <isa-l/crc64.h>

enum {
    RDB_HEADER_BYTES = 9,
    RDB_CHECKSUM_BYTES = 8,
    RDB_VERSION_CHECKSUM = 5,
    RDB_VERSION_COMMON = 11, /* the highest that both Redis and Valkey load */
    RDB_VERSION_FIELD_TTLS = 12,
    RDB_VERSION_NEWEST = 14,
    RDB_VERSION_VALKEY = 80,
};

/* The AUX field that gives the version of Picket's other AUX fields. */
#define RDB_AUX_LABEL "picket-snapshot"

enum { RDB_LABEL_VERSION = 1 };

/* Whether a file begins as one of Redis's or Valkey's does. */
static inline bool rdb_has_magic(struct bytes file)
{
    return bytes_starts_with(file, BYTES("REDIS")) || bytes_starts_with(file, BYTES("VALKEY"));
}

/* A value's encoding. Those with no comment are one string that holds what they name.
 * The layout of a stream is given in node/keyspace/stream_rdb.c. */
enum rdb_type {
    RDB_STRING = 0,
    RDB_LIST = 1,      /* count, element... */
    RDB_SET = 2,       /* count, member... */
    RDB_ZSET_TEXT = 3, /* count, (member, score as text)... */
    RDB_HASH = 4,      /* count, (field, value)... */
    RDB_ZSET = 5,      /* count, (member, double)... */
    RDB_MODULE_1 = 6,  /* module id, ... */
    RDB_MODULE_2 = 7,  /* module id, ... */
    RDB_HASH_ZIPMAP = 9,
    RDB_LIST_ZIPLIST = 10,
    RDB_SET_INTSET = 11,
    RDB_ZSET_ZIPLIST = 12,
    RDB_HASH_ZIPLIST = 13,
    RDB_LIST_ZIPLISTS = 14, /* count, ziplist... */
    RDB_STREAM_1 = 15,      /* a stream */
    RDB_HASH_LISTPACK = 16,
    RDB_ZSET_LISTPACK = 17,
    RDB_LIST_NODES = 18, /* count, (enum rdb_node as a length, string)... */
    RDB_STREAM_2 = 19,   /* a stream */
    RDB_SET_LISTPACK = 20,
    RDB_STREAM_3 = 21,                /* a stream */
    RDB_HASH_TTL_DRAFT = 22,          /* count, (deadline or 0 as a length, field, value)... */
    RDB_HASH_TTL_LISTPACK_DRAFT = 23, /* a listpack of (field, value, deadline or 0)... */
    /* earliest (8 bytes), count, (deadline - earliest + 1 or 0, field, value)... */
    RDB_HASH_TTL = 24,
    RDB_HASH_TTL_LISTPACK = 25, /* earliest (8 bytes), then as its draft */
    RDB_STREAM_4 = 26,          /* a stream */
    RDB_STREAM_5 = 27,          /* a stream */
    /* 22 in Valkey's files: count, (field, value, 8 bytes of deadline or -1)... */
    RDB_HASH_TTL_VALKEY,
};

enum rdb_node { RDB_NODE_PLAIN = 1, RDB_NODE_LISTPACK = 2 };

enum rdb_opcode {
    RDB_OP_SLOT_INFO = 244,
    RDB_OP_FUNCTION = 245,
    RDB_OP_MODULE_AUX = 247,
    RDB_OP_IDLE = 248,
    RDB_OP_FREQUENCY = 249,
    RDB_OP_AUX = 250,
    RDB_OP_DB_SIZE = 251,
    RDB_OP_DEADLINE_MS = 252,
    RDB_OP_DEADLINE_SECONDS = 253,
    RDB_OP_SELECT = 254,
    RDB_OP_END = 255,
};

/* The first byte of a length, or of a string that has none. */
enum {
    RDB_LENGTH_14 = 0x40,
    RDB_LENGTH_32 = 0x80,
    RDB_LENGTH_64 = 0x81,
    RDB_INTEGER_8 = 0xc0,
    RDB_INTEGER_16 = 0xc1,
    RDB_INTEGER_32 = 0xc2,
    RDB_COMPRESSED = 0xc3,
};

/* Continues a checksum, which starts at 0. */
static inline uint64_t rdb_checksum(uint64_t so_far, struct bytes bytes)
{
    return ~crc64_jones_refl(~so_far, (const unsigned char *)bytes.data, bytes.length);
}
