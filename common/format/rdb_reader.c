#include "common/format/rdb_reader.h"

#include "common/base/number.h"
#include "common/format/endian.h"
#include "common/format/remedy.h"

#include <inttypes.h>
#include <limits.h>
#include <lzf.h>
#include <stdio.h>

enum {
    SUM_EVERY_BYTES = 32 * 1024, /* while they are still in the cache */
    LZF_BEST_RATIO = 88,         /* three bytes can stand for 264 */
};

void rdb_reader_release(struct rdb_reader *reader)
{
    buffer_release(&reader->name_scratch);
    buffer_release(&reader->text_scratch);
}

void rdb_fail(struct rdb_reader *reader, const char *format, ...)
{
    va_list values;

    if (reader->failed)
        return;
    reader->failed = true;
    va_start(values, format);
    (void)vsnprintf(reader->error.text, sizeof(reader->error.text), format, values);
    va_end(values);
    error_prefix(&reader->error, "at offset %zu", reader->at);
}

static size_t bytes_left(const struct rdb_reader *reader)
{
    return reader->input.length - reader->at;
}

struct bytes rdb_read_raw(struct rdb_reader *reader, size_t length)
{
    if (UNLIKELY(length > bytes_left(reader)))
        rdb_fail(reader, "the data ends too soon");
    if (UNLIKELY(reader->failed))
        return BYTES("");
    reader->at += length;
    return (struct bytes){reader->input.data + reader->at - length, length};
}

static inline uint64_t read_little_endian(struct rdb_reader *reader, size_t width)
{
    struct bytes bytes = rdb_read_raw(reader, width);

    return bytes.length ? little_endian_get(bytes.data, width) : 0;
}

uint8_t rdb_read_byte(struct rdb_reader *reader)
{
    return (uint8_t)read_little_endian(reader, 1);
}

int64_t rdb_read_time(struct rdb_reader *reader)
{
    return (int64_t)read_little_endian(reader, 8);
}

double rdb_read_double(struct rdb_reader *reader)
{
    uint64_t bits = read_little_endian(reader, 8);
    double number;

    memcpy(&number, &bits, sizeof(number));
    return number;
}

static uint64_t finish_length(struct rdb_reader *reader, uint8_t first)
{
    if (first < RDB_LENGTH_14)
        return first;
    if (first < RDB_LENGTH_32)
        return (uint64_t)(first & 0x3f) << 8 | rdb_read_byte(reader);
    if (first > RDB_LENGTH_64)
        rdb_fail(reader, "no length begins with 0x%02x", first);

    struct bytes bytes = rdb_read_raw(reader, first == RDB_LENGTH_32 ? 4 : 8);

    return big_endian_get(bytes.data, bytes.length);
}

uint64_t rdb_read_length(struct rdb_reader *reader)
{
    return finish_length(reader, rdb_read_byte(reader));
}

size_t rdb_read_count(struct rdb_reader *reader)
{
    uint64_t count = rdb_read_length(reader);

    if (count > bytes_left(reader))
        rdb_fail(reader, "%" PRIu64 " items cannot fit in the %zu bytes that are left", count,
                 bytes_left(reader));
    return reader->failed ? 0 : count;
}

static void sum_what_was_read(struct rdb_reader *reader)
{
    struct bytes read = {reader->input.data, reader->at};

    reader->checksum = rdb_checksum(reader->checksum, bytes_after(read, reader->summed_bytes));
    reader->summed_bytes = reader->at;
}

static void read_compressed(struct rdb_reader *reader, struct buffer *out)
{
    uint64_t packed_length = rdb_read_length(reader);
    uint64_t length = rdb_read_length(reader);
    struct bytes packed = rdb_read_raw(reader, packed_length);

    bool is_plausible = length && length <= MIN(packed.length * LZF_BEST_RATIO, INT_MAX) &&
                        packed.length <= INT_MAX;

    reader->unpacked_bytes += is_plausible ? length : 0;
    if (reader->most_unpacked_bytes && reader->unpacked_bytes > reader->most_unpacked_bytes)
        RDB_REFUSE(reader, "raise maxmemory", "it unpacks to more than %zu bytes",
                   reader->most_unpacked_bytes);
    else if (is_plausible &&
             lzf_decompress(packed.data, (unsigned)packed.length, buffer_reserve(out, length),
                            (unsigned)length) == length)
        out->length = length;
    else
        rdb_fail(reader, "a compressed string does not unpack to its %" PRIu64 " bytes", length);
}

struct bytes rdb_read_string(struct rdb_reader *reader, struct buffer *scratch)
{
    if (UNLIKELY(reader->at - reader->summed_bytes >= SUM_EVERY_BYTES))
        sum_what_was_read(reader);

    uint8_t first = rdb_read_byte(reader);

    if (first < RDB_INTEGER_8 || first > RDB_COMPRESSED)
        return rdb_read_raw(reader, finish_length(reader, first));
    buffer_clear(scratch);
    if (first == RDB_COMPRESSED) {
        read_compressed(reader, scratch);
    } else {
        size_t width = (size_t)1 << (first - RDB_INTEGER_8);
        int64_t number = sign_extend(read_little_endian(reader, width), 8 * width);

        buffer_commit(scratch, number_put(buffer_reserve(scratch, NUMBER_MAX_LENGTH), number));
    }
    return reader->failed ? BYTES("") : buffer_bytes(scratch);
}

static void check_version(struct rdb_reader *reader, bool valkey)
{
    if (valkey ? reader->version != RDB_VERSION_VALKEY
               : reader->version < 1 || reader->version > RDB_VERSION_NEWEST)
        RDB_REFUSE(reader, REMEDY_TOO_NEW,
                   "it is RDB version %u, and Picket reads 1 to %d and Valkey's %d",
                   reader->version, RDB_VERSION_NEWEST, RDB_VERSION_VALKEY);
}

bool rdb_open_file(struct rdb_reader *reader, struct bytes file)
{
    bool valkey = bytes_starts_with(file, BYTES("VALKEY"));

    *reader = (struct rdb_reader){.input = file};
    if (!rdb_has_magic(file))
        rdb_fail(reader, "it does not begin as an RDB file does");

    struct bytes header = rdb_read_raw(reader, RDB_HEADER_BYTES);

    for (size_t i = strlen(valkey ? "VALKEY" : "REDIS"); i < header.length; i++) {
        unsigned digit = (unsigned)(header.data[i] - '0');

        if (digit > 9)
            rdb_fail(reader, "its version is not a number");
        reader->version = reader->version * 10 + digit;
    }
    check_version(reader, valkey);
    return !reader->failed;
}

bool rdb_open_payload(struct rdb_reader *reader, struct bytes payload)
{
    enum { FOOTER_BYTES = 2 + RDB_CHECKSUM_BYTES };
    size_t body_length = payload.length - MIN(payload.length, FOOTER_BYTES);

    *reader = (struct rdb_reader){.input = payload, .at = body_length};
    reader->version = (unsigned)read_little_endian(reader, 2);
    check_version(reader, reader->version == RDB_VERSION_VALKEY);
    sum_what_was_read(reader);
    if (read_little_endian(reader, RDB_CHECKSUM_BYTES) != reader->checksum)
        rdb_fail(reader, "the checksum does not match");
    reader->input.length = body_length;
    reader->at = reader->summed_bytes = 0;
    return !reader->failed;
}

/* A module's id begins with its name, in nine letters of six bits. */
static void refuse_module(struct rdb_reader *reader)
{
    static const char letters[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    uint64_t id = rdb_read_length(reader);
    char name[10] = "";

    for (size_t i = 0; i < sizeof(name) - 1; i++)
        name[i] = letters[id >> (58 - 6 * i) & 0x3f];
    RDB_REFUSE(reader, "delete that data in Redis, and save again",
               "it holds data of the module %s, and Picket has no modules", name);
}

static enum rdb_type check_type(struct rdb_reader *reader, uint8_t byte)
{
    bool valkey = reader->version == RDB_VERSION_VALKEY;

    if (valkey && byte == RDB_HASH_TTL_DRAFT)
        return RDB_HASH_TTL_VALKEY;
    if (byte == RDB_MODULE_1 || byte == RDB_MODULE_2)
        refuse_module(reader);
    else if (byte == RDB_MODULE_2 + 1 || byte > (valkey ? RDB_STREAM_3 : RDB_STREAM_5))
        rdb_fail(reader, "Picket knows no value or record of type %u", byte);
    return reader->failed ? RDB_STRING : (enum rdb_type)byte;
}

enum rdb_type rdb_read_type(struct rdb_reader *reader)
{
    return check_type(reader, rdb_read_byte(reader));
}

void rdb_skip_lengths(struct rdb_reader *reader, unsigned count)
{
    while (count--)
        rdb_read_length(reader);
}

static void read_database(struct rdb_reader *reader)
{
    uint64_t index = rdb_read_length(reader);

    if (index > INT_MAX)
        rdb_fail(reader, "there is no database %" PRIu64, index);
    reader->database = (unsigned)index;
    reader->database_keys = 0;
}

/* All hints together are believed only as far as the file has room for their keys. */
static void read_database_size(struct rdb_reader *reader)
{
    enum { LEAST_KEY_BYTES = 3 };
    uint64_t count = rdb_read_length(reader);

    reader->database_keys =
        MIN(count, reader->input.length / LEAST_KEY_BYTES - reader->hinted_keys);
    reader->hinted_keys += reader->database_keys;
    rdb_skip_lengths(reader, 1); /* how many have a deadline */
}

static void read_end(struct rdb_reader *reader)
{
    sum_what_was_read(reader);
    if (reader->version < RDB_VERSION_CHECKSUM)
        return;

    uint64_t stated = read_little_endian(reader, RDB_CHECKSUM_BYTES);

    if (stated && stated != reader->checksum) /* 0: written with `rdbchecksum no` */
        rdb_fail(reader, "the checksum does not match the bytes before it");
}

static void read_aux(struct rdb_reader *reader, struct rdb_record *record)
{
    int64_t version;

    record->kind = RDB_RECORD_AUX;
    record->name = rdb_read_string(reader, &reader->name_scratch);
    record->text = rdb_read_string(reader, &reader->text_scratch);
    if (bytes_is(record->name, RDB_AUX_LABEL) && number_parse(record->text, &version) &&
        version > RDB_LABEL_VERSION)
        RDB_REFUSE(reader, REMEDY_TOO_NEW,
                   "it is snapshot version %" PRId64 ", and this release of Picket reads up to %d",
                   version, RDB_LABEL_VERSION);
}

/* A deadline at or before the start of Unix time must not pass for none. */
static int64_t as_deadline(int64_t unix_ms)
{
    return MAX(unix_ms, 1);
}

bool rdb_read_record(struct rdb_reader *reader, struct rdb_record *record)
{
    *record = (struct rdb_record){0};
    while (!reader->failed) {
        uint8_t opcode = rdb_read_byte(reader);

        switch (opcode) {
        case RDB_OP_DEADLINE_MS:
            record->deadline_ms = as_deadline(rdb_read_time(reader));
            break;
        case RDB_OP_DEADLINE_SECONDS:
            record->deadline_ms = as_deadline(1000 * (int64_t)read_little_endian(reader, 4));
            break;
        case RDB_OP_SELECT:
            read_database(reader);
            break;
        case RDB_OP_FREQUENCY:
            rdb_read_byte(reader);
            break;
        case RDB_OP_IDLE:
            rdb_skip_lengths(reader, 1);
            break;
        case RDB_OP_DB_SIZE:
            read_database_size(reader);
            break;
        case RDB_OP_SLOT_INFO:
            rdb_skip_lengths(reader, 3);
            break;
        case RDB_OP_MODULE_AUX:
            refuse_module(reader);
            break;
        case RDB_OP_END:
            read_end(reader);
            return false;
        case RDB_OP_AUX:
            read_aux(reader, record);
            return !reader->failed;
        case RDB_OP_FUNCTION:
            record->kind = RDB_RECORD_FUNCTION;
            record->text = rdb_read_string(reader, &reader->text_scratch);
            return !reader->failed;
        default:
            if (opcode < RDB_HASH_TTL_VALKEY)
                record->name = rdb_read_string(reader, &reader->name_scratch);
            record->database = reader->database;
            record->type = check_type(reader, opcode);
            return !reader->failed;
        }
    }
    return false;
}
