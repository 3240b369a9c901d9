/* A small hash is a listpack of names, each followed by its value. With its first deadline every
 * field gains a third string, and the fields are then in order of deadline, those with none last,
 * as RDB files have them. Once it outgrows the limits it is a field table, and it stays so. */
#include "node/keyspace/hash_value.h"

#include "common/base/assert.h"
#include "common/format/rdb_value.h"
#include "common/format/rdb_writer.h"
#include "node/keyspace/parts.h"
#include "node/structures/field_table.h"
#include "node/structures/slab_pack.h"

enum encoding { PAIRS, TRIPLES, INDEXED };

/* This leaves room for every field to gain a deadline. */
enum { MOST_PACK_BYTES = LISTPACK_MAX_BYTES / 4 };

static struct field_table *table_of(struct value hash)
{
    return value_encoding(hash) == INDEXED ? value_object(hash) : NULL;
}

static size_t stride_of(struct value hash)
{
    return value_encoding(hash) == TRIPLES ? 3 : 2;
}

struct elements hash_elements(struct value hash)
{
    const struct listpack *pack = value_object(hash);

    if (table_of(hash))
        return (struct elements){table_of(hash)->table.count, .table = &table_of(hash)->table};
    if (!pack)
        return (struct elements){0};
    return (struct elements){listpack_count(pack) / stride_of(hash), .pack = pack,
                             .stride = stride_of(hash)};
}

size_t hash_count(struct value hash)
{
    return hash_elements(hash).count;
}

/* Of the field at `place` in a compact hash. */
static int64_t packed_deadline(struct value hash, size_t place)
{
    const struct listpack *pack = value_object(hash);
    int64_t deadline_ms = 0;

    if (value_encoding(hash) == TRIPLES && place) {
        bool is_integer = listpack_get_integer(pack, listpack_skip(pack, place, 2), &deadline_ms);

        ASSERT(is_integer);
    }
    return deadline_ms;
}

void hash_read(struct value hash, union element element, struct hash_field *field)
{
    if (table_of(hash)) {
        field->name = table_field_name(element.item);
        field->value = table_field_value(element.item);
        field->deadline_ms = table_field_deadline(element.item);
    } else {
        field->deadline_ms = packed_deadline(hash, element.place);
        field->name = listpack_read(value_object(hash), &element.place, &field->digits[0]);
        field->value = listpack_get(value_object(hash), element.place, &field->digits[1]);
    }
}

static size_t pack_find(struct value hash, struct bytes name)
{
    const struct listpack *pack = value_object(hash);

    return pack ? listpack_find(pack, listpack_first(pack), name, stride_of(hash)) : 0;
}

bool hash_get(struct value hash, struct bytes name, struct hash_field *field)
{
    union element element;
    bool found;

    if (table_of(hash))
        found = (element.item = table_get(&table_of(hash)->table, name)) != NULL;
    else
        found = (element.place = pack_find(hash, name)) != 0;
    if (found)
        hash_read(hash, element, field);
    return found;
}

int64_t hash_next_deadline(struct value hash)
{
    if (value_encoding(hash) == TRIPLES)
        return packed_deadline(hash, listpack_first(value_object(hash)));

    const struct table_field *earliest =
        table_of(hash) ? field_table_earliest(table_of(hash)) : NULL;

    return earliest ? table_field_deadline(earliest) : 0;
}

static bool free_some(struct value *hash, size_t budget)
{
    if (table_of(*hash)) {
        if (!field_table_release_some(table_of(*hash), budget))
            return false;
        memory_free(table_of(*hash));
    } else if (hash->word) {
        slab_pack_free(value_object(*hash));
    }
    return true;
}

static void pack_splice(struct value *hash, size_t place, size_t count, struct args strings)
{
    *hash = value_of(slab_pack_splice(value_object(*hash), place, count, strings),
                     value_encoding(*hash));
}

static struct value indexed_copy(struct value hash)
{
    struct field_table *fields = NEW(field_table);
    struct hash_field field;

    field_table_init(fields);
    for (struct element_walk walk = element_walk(hash_elements(hash)); element_next(&walk);) {
        hash_read(hash, walk.at, &field);
        field_table_put(fields, NULL, hash_bytes(field.name), field.name, field.value,
                        field.deadline_ms);
    }
    return value_of(fields, INDEXED);
}

/* Of pairs. */
static struct value triples_copy(struct value hash)
{
    struct value triples = value_of(slab_pack_new(), TRIPLES);
    struct hash_field field;

    for (struct element_walk walk = element_walk(hash_elements(hash)); element_next(&walk);) {
        hash_read(hash, walk.at, &field);
        pack_splice(&triples, 0, 0, ARGV(field.name, field.value, BYTES("0")));
    }
    return triples;
}

static void convert(struct value *hash, struct value (*copy_of)(struct value hash))
{
    struct value old = *hash;

    *hash = copy_of(old);
    free_some(&old, SIZE_MAX);
}

void hash_expect(struct value *hash, size_t count, const struct compact_limits *limits)
{
    if (count > (uint64_t)limits->hash_entries && !table_of(*hash))
        convert(hash, indexed_copy);
}

/* Where among triples a field with this deadline goes. */
static size_t place_for(struct value hash, int64_t deadline_ms)
{
    const struct listpack *pack = value_object(hash);
    size_t place = deadline_ms ? listpack_first(pack) : 0;

    for (int64_t other_ms; (other_ms = packed_deadline(hash, place)) && other_ms < deadline_ms;)
        place = listpack_skip(pack, place, 3);
    return place;
}

/* `place` is the field's, or 0 if it is new. */
static void pack_put(struct value *hash, size_t place, struct bytes name, struct bytes value,
                     int64_t deadline_ms)
{
    struct digits digits;

    if (place && deadline_ms == packed_deadline(*hash, place)) {
        pack_splice(hash, listpack_next(value_object(*hash), place), 1, ARGV(value));
        return;
    }
    if (place)
        pack_splice(hash, place, stride_of(*hash), (struct args){0});
    if (deadline_ms && value_encoding(*hash) == PAIRS)
        convert(hash, triples_copy);
    if (value_encoding(*hash) == PAIRS)
        pack_splice(hash, 0, 0, ARGV(name, value));
    else
        pack_splice(hash, place_for(*hash, deadline_ms), 0,
                    ARGV(name, value, number_format(&digits, deadline_ms)));
}

static bool pack_takes(struct value hash, bool is_new, struct bytes name, struct bytes value,
                       const struct compact_limits *limits)
{
    return MAX(name.length, value.length) <= (uint64_t)limits->hash_value_bytes &&
           (!is_new || hash_count(hash) < (uint64_t)limits->hash_entries) &&
           listpack_size(value_object(hash)) + name.length + value.length <= MOST_PACK_BYTES;
}

bool hash_set(struct value *hash, struct bytes name, struct bytes value, int64_t deadline_ms,
              const struct compact_limits *limits)
{
    if (!hash->word)
        *hash = value_of(slab_pack_new(), PAIRS);
    if (!table_of(*hash)) {
        size_t place = pack_find(*hash, name);

        if (pack_takes(*hash, !place, name, value, limits)) {
            if (deadline_ms == HASH_KEEP_DEADLINE)
                deadline_ms = packed_deadline(*hash, place);
            pack_put(hash, place, name, value, deadline_ms);
            return !place;
        }
        convert(hash, indexed_copy);
    }

    uint64_t name_hash = hash_bytes(name);
    struct table_field *old = table_find(&table_of(*hash)->table, name, name_hash);

    if (deadline_ms == HASH_KEEP_DEADLINE)
        deadline_ms = old ? table_field_deadline(old) : 0;
    field_table_put(table_of(*hash), old, name_hash, name, value, deadline_ms);
    return !old;
}

void hash_set_deadline(struct value *hash, struct bytes name, int64_t deadline_ms)
{
    if (table_of(*hash)) {
        uint64_t name_hash = hash_bytes(name);
        struct table_field *field = table_find(&table_of(*hash)->table, name, name_hash);

        field_table_put(table_of(*hash), field, name_hash, name, table_field_value(field),
                        deadline_ms);
        return;
    }

    union element element = {.place = pack_find(*hash, name)};
    struct buffer value = {0}; /* since it moves within the pack */
    struct hash_field field;

    hash_read(*hash, element, &field);
    buffer_append(&value, field.value);
    pack_put(hash, element.place, name, buffer_bytes(&value), deadline_ms);
    buffer_release(&value);
}

bool hash_remove(struct value *hash, struct bytes name)
{
    if (!table_of(*hash)) {
        size_t place = pack_find(*hash, name);

        if (place)
            pack_splice(hash, place, stride_of(*hash), (struct args){0});
        return place != 0;
    }

    uint64_t name_hash = hash_bytes(name);
    struct table_field *field = table_find(&table_of(*hash)->table, name, name_hash);

    if (field)
        field_table_remove(table_of(*hash), field, name_hash);
    return field != NULL;
}

static const char *encoding_name(struct value hash)
{
    static const char *const names[] = {
        [PAIRS] = "listpack", [TRIPLES] = "listpackex", [INDEXED] = "hashtable"};

    return names[value_encoding(hash)];
}

static size_t size_bytes(struct value hash)
{
    const struct field_table *fields = table_of(hash);

    if (!fields)
        return listpack_size(value_object(hash));
    return sizeof(*fields) + fields->field_bytes + fields->table.count * TABLE_BYTES_PER_ITEM +
           fields->deadlines.capacity * sizeof(void *);
}

static void verify(struct value hash)
{
    if (table_of(hash)) {
        field_table_verify(table_of(hash));
        return;
    }
    listpack_verify(value_object(hash));
    ASSERT(listpack_count(value_object(hash)) % stride_of(hash) == 0);
}

static struct value copy(struct value hash)
{
    if (table_of(hash))
        return indexed_copy(hash);
    return value_of(slab_pack_copy(value_object(hash)), value_encoding(hash));
}

/* A hash that no longer has deadlines is written without, which more programs can read. */
static void save(struct value hash, struct rdb_writer *writer)
{
    int64_t earliest_ms = hash_next_deadline(hash);
    bool as_pack = value_encoding(hash) == (earliest_ms ? TRIPLES : PAIRS);
    struct hash_field field;

    if (earliest_ms) {
        rdb_write_type(writer, as_pack ? RDB_HASH_TTL_LISTPACK : RDB_HASH_TTL);
        rdb_write_time(writer, earliest_ms);
    } else {
        rdb_write_type(writer, as_pack ? RDB_HASH_LISTPACK : RDB_HASH);
    }
    if (as_pack) {
        rdb_write_string(writer, listpack_bytes(value_object(hash)));
        return;
    }
    rdb_write_length(writer, hash_count(hash));
    for (struct element_walk walk = element_walk(hash_elements(hash)); element_next(&walk);) {
        hash_read(hash, walk.at, &field);
        if (earliest_ms)
            rdb_write_length(
                writer, field.deadline_ms ? (uint64_t)(field.deadline_ms - earliest_ms) + 1 : 0);
        rdb_write_string(writer, field.name);
        rdb_write_string(writer, field.value);
    }
}

static void load(struct value *hash, struct rdb_value *source, const struct compact_limits *limits)
{
    const struct listpack *pack = rdb_value_adopt(
        source, (size_t)limits->hash_entries, (size_t)limits->hash_value_bytes, MOST_PACK_BYTES);
    struct rdb_element element;

    if (pack)
        *hash = value_of(slab_pack_copy(pack), PAIRS);
    while (rdb_value_next(source, &element)) {
        hash_expect(hash, 1 + source->remaining, limits);
        if (!hash_set(hash, element.member, element.value, element.deadline_ms, limits))
            rdb_fail(source->reader, "a hash has a field twice");
    }
}

static struct bytes next_name(struct value hash, struct digits *digits)
{
    if (table_of(hash))
        return table_field_name(field_table_earliest(table_of(hash)));
    return listpack_get(value_object(hash), listpack_first(value_object(hash)), digits);
}

static const struct timed_parts timed_fields = {
    hash_count, hash_next_deadline, next_name, hash_remove, "HDEL", {EVENT_HASH, "hexpired"}};

static void prefetch(struct value hash, const struct sought *sought, size_t count)
{
    uint64_t hashes[MOST_SOUGHT];

    if (table_of(hash) && !table_is_small(&table_of(hash)->table))
        elements_prefetch(&table_of(hash)->table, sought, count, hashes);
}

const struct value_type hash_type = {encoding_name, size_bytes, copy,     free_some,    save,
                                     load,          verify,     prefetch, &timed_fields};
