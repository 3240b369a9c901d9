/* A small set is an intset while all its members are integers, and then a listpack. Once it
 * outgrows the limits it is a table of counted strings, and it stays so. */
#include "node/keyspace/set_value.h"

#include "common/format/rdb_value.h"
#include "common/format/rdb_writer.h"
#include "node/keyspace/keyspace_config.h"
#include "node/structures/counted.h"
#include "node/structures/intset.h"
#include "node/structures/slab_pack.h"

enum encoding { INTEGERS, PACKED, INDEXED, NONE };
enum { MOST_INTEGERS = LISTPACK_MAX_BYTES / (NUMBER_MAX_LENGTH + LISTPACK_ELEMENT_OVERHEAD) };

struct index {
    struct table table;
    size_t member_bytes;
};

static enum encoding encoding_of(struct value set)
{
    return set.word ? value_encoding(set) : NONE;
}

static void index_add(struct index *index, struct bytes member, uint64_t hash)
{
    char *item = slab_alloc_unaligned(counted_size(member));

    counted_put(item, member);
    table_insert(&index->table, item, hash);
    index->member_bytes += counted_size(member);
}

static void drop_member(void *item, void *index)
{
    size_t size = counted_size(counted_get(item));

    ((struct index *)index)->member_bytes -= size;
    slab_free_unaligned(item, size);
}

static void index_remove(struct index *index, void *item, uint64_t hash)
{
    table_remove(&index->table, item, hash);
    drop_member(item, index);
}

static struct value indexed_copy(struct value set)
{
    struct index *index = NEW(index);

    index->table.key_of = counted_get;
    for (struct set_walk walk = set_walk(set); set_next(&walk);)
        index_add(index, walk.member, hash_bytes(walk.member));
    return value_of(index, INDEXED);
}

static struct value packed_copy(struct value set)
{
    struct listpack *pack = slab_pack_new();

    for (struct set_walk walk = set_walk(set); set_next(&walk);)
        pack = slab_pack_splice(pack, 0, 0, ARGV(walk.member));
    return value_of(pack, PACKED);
}

static bool free_some(struct value *set, size_t budget)
{
    void *object = value_object(*set);

    if (encoding_of(*set) == INTEGERS) {
        intset_free(object);
    } else if (encoding_of(*set) == PACKED) {
        slab_pack_free(object);
    } else if (object) {
        if (!table_release_some(&((struct index *)object)->table, budget, drop_member, object))
            return false;
        memory_free(object);
    }
    return true;
}

static void convert(struct value *set, struct value (*copy_of)(struct value set))
{
    struct value old = *set;

    *set = copy_of(old);
    free_some(&old, SIZE_MAX);
}

struct elements set_elements(struct value set)
{
    const void *object = value_object(set);
    const struct index *index = object;

    switch (encoding_of(set)) {
    case INTEGERS:
        return (struct elements){intset_count(object)};
    case PACKED:
        return (struct elements){listpack_count(object), .pack = object, .stride = 1};
    case INDEXED:
        return (struct elements){index->table.count, .table = &index->table};
    default:
        return (struct elements){0};
    }
}

size_t set_count(struct value set)
{
    return set_elements(set).count;
}

struct bytes set_member(struct value set, union element element, struct digits *digits)
{
    if (encoding_of(set) == INTEGERS)
        return number_format(digits, intset_get(value_object(set), element.place));
    if (encoding_of(set) == PACKED)
        return listpack_get(value_object(set), element.place, digits);
    return counted_get(element.item);
}

bool set_next(struct set_walk *walk)
{
    if (!element_next(&walk->steps))
        return false;
    walk->member = set_member(walk->set, walk->steps.at, &walk->digits);
    return true;
}

/* In a set that is not INDEXED. */
static bool find_place(struct value set, struct bytes member, size_t *place)
{
    const void *object = value_object(set);
    int64_t number;

    if (encoding_of(set) != PACKED)
        return object && number_parse(member, &number) && intset_find(object, number, place);
    *place = listpack_find(object, listpack_first(object), member, 1);
    return *place != 0;
}

bool set_contains(struct value set, struct bytes member)
{
    size_t place;

    if (encoding_of(set) == INDEXED)
        return table_get(&((struct index *)value_object(set))->table, member) != NULL;
    return find_place(set, member, &place);
}

/* Whether a compact set, or none, can be a pack that has one more member. */
static bool pack_has_room(struct value set, struct bytes member,
                          const struct compact_limits *limits)
{
    size_t count = set_count(set), longest = member.length, size = 0;
    struct digits digits;

    if (encoding_of(set) == PACKED) {
        size = listpack_size(value_object(set));
    } else if (count) {
        size_t lowest = set_member(set, (union element){.place = 0}, &digits).length;
        size_t highest = set_member(set, (union element){.place = count - 1}, &digits).length;

        longest = MAX(longest, MAX(lowest, highest));
        size = count * (NUMBER_MAX_LENGTH + LISTPACK_ELEMENT_OVERHEAD);
    }
    return count < (uint64_t)limits->set_entries && longest <= (uint64_t)limits->set_value_bytes &&
           size + member.length + LISTPACK_EMPTY_BYTES + LISTPACK_ELEMENT_OVERHEAD <=
               LISTPACK_MAX_BYTES;
}

/* False if the set would not be compact with this new member. */
static bool add_compactly(struct value *set, struct bytes member, size_t place,
                          const struct compact_limits *limits)
{
    int64_t number;

    if (encoding_of(*set) != PACKED && number_parse(member, &number)) {
        if (set_count(*set) < (uint64_t)MIN(limits->set_integers, MOST_INTEGERS)) {
            struct intset *integers = set->word ? value_object(*set) : intset_new();

            *set = value_of(intset_insert(integers, place, number), INTEGERS);
            return true;
        }
        if (set->word)
            return false;
    }
    if (!pack_has_room(*set, member, limits))
        return false;
    if (encoding_of(*set) != PACKED)
        convert(set, packed_copy);
    *set = value_of(slab_pack_splice(value_object(*set), 0, 0, ARGV(member)), PACKED);
    return true;
}

bool set_add(struct value *set, struct bytes member, const struct compact_limits *limits)
{
    if (encoding_of(*set) != INDEXED) {
        size_t place = 0;

        if (find_place(*set, member, &place))
            return false;
        if (add_compactly(set, member, place, limits))
            return true;
        convert(set, indexed_copy);
    }

    struct index *index = value_object(*set);
    uint64_t hash = hash_bytes(member);

    if (table_find(&index->table, member, hash))
        return false;
    index_add(index, member, hash);
    return true;
}

/* Skips the compact forms if `count` members, of which this is the first, cannot fit them. */
static void expect(struct value *set, size_t count, struct bytes first,
                   const struct compact_limits *limits)
{
    enum encoding encoding = encoding_of(*set);
    int64_t number;

    if (encoding == INDEXED || (count <= (uint64_t)limits->set_entries && encoding != INTEGERS))
        return;
    if (encoding == PACKED || count > (uint64_t)limits->set_integers ||
        (encoding == NONE && !number_parse(first, &number)))
        convert(set, indexed_copy);
}

size_t set_add_all(struct value *set, struct args members, const struct compact_limits *limits)
{
    size_t added = 0;

    expect(set, members.count, members.at[0], limits);
    for (size_t i = 0; i < members.count; i++)
        added += set_add(set, members.at[i], limits);
    return added;
}

void set_remove_element(struct value *set, union element element)
{
    void *object = value_object(*set);

    if (encoding_of(*set) == INTEGERS)
        *set = value_of(intset_remove(object, element.place), INTEGERS);
    else if (encoding_of(*set) == PACKED)
        *set = value_of(slab_pack_splice(object, element.place, 1, (struct args){0}), PACKED);
    else
        index_remove(object, element.item, hash_bytes(counted_get(element.item)));
}

bool set_remove(struct value *set, struct bytes member)
{
    union element element;

    if (encoding_of(*set) != INDEXED) {
        if (!find_place(*set, member, &element.place))
            return false;
        set_remove_element(set, element);
        return true;
    }

    struct index *index = value_object(*set);
    uint64_t hash = hash_bytes(member);
    void *item = table_find(&index->table, member, hash);

    if (item)
        index_remove(index, item, hash);
    return item != NULL;
}

static const char *encoding_name(struct value set)
{
    static const char *const names[] = {
        [INTEGERS] = "intset", [PACKED] = "listpack", [INDEXED] = "hashtable"};

    return names[value_encoding(set)];
}

static struct bytes compact_bytes(struct value set)
{
    return encoding_of(set) == PACKED ? listpack_bytes(value_object(set))
                                      : intset_bytes(value_object(set));
}

static size_t size_bytes(struct value set)
{
    const struct index *index = value_object(set);

    if (encoding_of(set) != INDEXED)
        return compact_bytes(set).length;
    return sizeof(*index) + index->member_bytes + index->table.count * TABLE_BYTES_PER_ITEM;
}

static void verify(struct value set)
{
    if (encoding_of(set) == INTEGERS)
        intset_verify(value_object(set));
    else if (encoding_of(set) == PACKED)
        listpack_verify(value_object(set));
    else
        table_verify(&((struct index *)value_object(set))->table);
}

static struct value copy(struct value set)
{
    if (encoding_of(set) == INTEGERS)
        return value_of(intset_copy(value_object(set)), INTEGERS);
    if (encoding_of(set) == PACKED)
        return value_of(slab_pack_copy(value_object(set)), PACKED);
    return indexed_copy(set);
}

static void save(struct value set, struct rdb_writer *writer)
{
    if (encoding_of(set) != INDEXED) {
        rdb_write_type(writer, encoding_of(set) == PACKED ? RDB_SET_LISTPACK : RDB_SET_INTSET);
        rdb_write_string(writer, compact_bytes(set));
        return;
    }
    rdb_write_type(writer, RDB_SET);
    rdb_write_length(writer, set_count(set));
    for (struct set_walk walk = set_walk(set); set_next(&walk);)
        rdb_write_string(writer, walk.member);
}

static void load(struct value *set, struct rdb_value *source, const struct compact_limits *limits)
{
    struct rdb_element element;

    if (source->type == RDB_SET_LISTPACK) {
        const struct listpack *pack = rdb_value_adopt(source, (size_t)limits->set_entries,
                                                      (size_t)limits->set_value_bytes, SIZE_MAX);

        if (pack)
            *set = value_of(slab_pack_copy(pack), PACKED);
    }
    while (rdb_value_next(source, &element)) {
        if (!set->word)
            expect(set, 1 + source->remaining, element.member, limits);
        if (!set_add(set, element.member, limits))
            rdb_fail(source->reader, "a set has a member twice");
    }
}

static void prefetch(struct value set, const struct sought *sought, size_t count)
{
    const struct table *table = set_elements(set).table;
    uint64_t hashes[MOST_SOUGHT];

    if (table && !table_is_small(table))
        elements_prefetch(table, sought, count, hashes);
}

const struct value_type set_type = {encoding_name, size_bytes, copy,   free_some,
                                    save,          load,       verify, prefetch};
