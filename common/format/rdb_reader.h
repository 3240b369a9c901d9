/* Reads RDB files and DUMP payloads of Redis (versions 1 to 14) and Valkey (80) from memory that
 * the caller keeps. It trusts nothing in them.
 *
 * The first failure sticks: from then on every read gives zero or no bytes. So read on, and look at
 * `failed` in each loop and before acting. rdb_value.h reads values. */
#pragma once
#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/format/rdb.h"

struct rdb_reader {
    struct bytes input;
    size_t at;
    unsigned version;
    bool failed;
    struct error error; /* begins with the offset */
    const char *remedy; /* null if the failure is damage */

    /* How far compressed strings have unpacked. The caller may set a limit, which 0 is not. */
    size_t unpacked_bytes, most_unpacked_bytes;

    unsigned database;
    size_t database_keys; /* as many as the file says that it has there, or 0: only a hint */
    size_t hinted_keys;   /* in all databases so far */
    size_t summed_bytes;
    uint64_t checksum; /* of those; after the end, of the whole file */
    struct buffer name_scratch, text_scratch;
};

/* Each starts a reader, which must be released even if it has failed. A payload's version and
 * checksum are checked at once, and left out of `input`. */
MUST_USE bool rdb_open_file(struct rdb_reader *reader, struct bytes file);
MUST_USE bool rdb_open_payload(struct rdb_reader *reader, struct bytes payload);
void rdb_reader_release(struct rdb_reader *reader);

/* Refuses the input, with a reason such as "a set has a member twice". */
PRINTF_LIKE(2) void rdb_fail(struct rdb_reader *reader, const char *format, ...);

/* The same for an input that is sound but cannot be used, with what to do about that. */
#define RDB_REFUSE(reader, what_to_do, ...)                                                        \
    ((reader)->remedy = (reader)->failed ? (reader)->remedy : (what_to_do),                        \
     rdb_fail(reader, __VA_ARGS__))

uint8_t rdb_read_byte(struct rdb_reader *reader);
uint64_t rdb_read_length(struct rdb_reader *reader);
void rdb_skip_lengths(struct rdb_reader *reader, unsigned count);
/* A length that counts things still to come, and so cannot exceed the bytes that are left. */
size_t rdb_read_count(struct rdb_reader *reader);
double rdb_read_double(struct rdb_reader *reader);
int64_t rdb_read_time(struct rdb_reader *reader); /* 8 bytes */
struct bytes rdb_read_raw(struct rdb_reader *reader, size_t length);
/* Lends the input where it can; otherwise `scratch`, until that is used again. */
struct bytes rdb_read_string(struct rdb_reader *reader, struct buffer *scratch);
/* The byte that begins a payload. It refuses a module's type by name. */
enum rdb_type rdb_read_type(struct rdb_reader *reader);

enum rdb_record_kind { RDB_RECORD_KEY, RDB_RECORD_AUX, RDB_RECORD_FUNCTION };

/* Its bytes are lent until the next record. */
struct rdb_record {
    enum rdb_record_kind kind;
    struct bytes name; /* of a key or an AUX field */
    struct bytes text; /* of an AUX field or a function library */

    unsigned database;
    enum rdb_type type;
    int64_t deadline_ms; /* Unix time; 0 for none */
};

/* After a key, read its value. False at a failure, or at the end once the checksum has matched. */
MUST_USE bool rdb_read_record(struct rdb_reader *reader, struct rdb_record *record);
