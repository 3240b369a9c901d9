/* A small sorted set is a listpack of names, each followed by its score as text, in order. Once it
 * outgrows the limits it is a table and a tree that share their members, and it stays so. */
#include "node/keyspace/zset_value.h"

#include "common/base/assert.h"
#include "common/base/memory.h"
#include "common/base/real.h"
#include "common/format/rdb_value.h"
#include "common/format/rdb_writer.h"
#include "node/keyspace/keyspace_config.h"
#include "node/structures/slab_pack.h"

enum { PACKED, INDEXED };
enum {
    PAIR_OVERHEAD = 2 * LISTPACK_ELEMENT_OVERHEAD + sizeof(struct real_digits),
};

struct index {
    struct table table;
    struct score_tree tree;
    size_t name_bytes;
};

static struct index *index_of(struct value zset)
{
    return value_encoding(zset) == INDEXED ? value_object(zset) : NULL;
}

static double packed_score(const struct listpack *pack, size_t place)
{
    struct digits digits;
    double score;
    int64_t integer;

    if (listpack_get_integer(pack, place, &integer))
        return (double)integer;

    bool is_number = real_parse_loosely(listpack_get(pack, place, &digits), &score);

    ASSERT(is_number);
    return score;
}

static bool pair_is_before(const struct listpack *pack, size_t place, const struct cut *cut)
{
    struct digits digits;
    struct bytes name = listpack_read(pack, &place, &digits);

    return cut_follows(cut, (cut->by & BY_SCORE) ? packed_score(pack, place) : 0, name);
}

/* The place of the first pair after the cut, and its rank. */
static size_t pack_seek(const struct listpack *pack, const struct cut *cut, size_t *rank)
{
    size_t place = listpack_first(pack);

    if (!place || pair_is_before(pack, listpack_seek(pack, -2), cut)) { /* scores often only rise */
        *rank = listpack_count(pack) / 2;
        return 0;
    }
    for (*rank = 0; pair_is_before(pack, place, cut); ++*rank)
        place = listpack_skip(pack, place, 2);
    return place;
}

static void pack_splice(struct value *zset, size_t place, size_t pairs, struct args elements)
{
    *zset = value_of(slab_pack_splice(value_object(*zset), place, 2 * pairs, elements), PACKED);
}

static void pack_add(struct value *zset, struct bytes name, double score)
{
    struct cut cut = {BY_BOTH, false, score, name};
    struct real_digits digits;
    size_t rank;

    pack_splice(zset, pack_seek(value_object(*zset), &cut, &rank), 0,
                ARGV(name, real_format(&digits, score + 0.0))); /* -0 becomes 0, as in Redis */
}

static bool pack_has_room(const struct listpack *pack, struct bytes name,
                          const struct compact_limits *limits)
{
    return listpack_count(pack) / 2 < (uint64_t)limits->zset_entries &&
           name.length <= (uint64_t)limits->zset_value_bytes &&
           listpack_size(pack) + name.length + PAIR_OVERHEAD <= LISTPACK_MAX_BYTES;
}

static void index_add(struct index *index, struct bytes name, double score, uint64_t hash)
{
    struct scored *member = scored_new(name, score);

    table_insert(&index->table, member, hash);
    score_tree_insert(&index->tree, member);
    index->name_bytes += name.length;
}

/* What is left to do is to take it out of the tree. */
static void index_drop(struct index *index, struct scored *member, uint64_t hash)
{
    table_remove(&index->table, member, hash);
    index->name_bytes -= member->length;
    scored_free(member);
}

static struct value indexed_copy(struct value zset)
{
    struct index *index = NEW(index);

    index->table.key_of = scored_name;
    for (struct zset_walk walk = zset_walk_all(zset); zset_next(&walk);)
        index_add(index, walk.name, zset_walk_score(&walk), hash_bytes(walk.name));
    return value_of(index, INDEXED);
}

static void convert(struct value *zset)
{
    struct listpack *pack = value_object(*zset);

    *zset = indexed_copy(*zset);
    if (pack)
        slab_pack_free(pack);
}

void zset_expect(struct value *zset, size_t count, const struct compact_limits *limits)
{
    if (count > (uint64_t)limits->zset_entries && !index_of(*zset))
        convert(zset);
}

size_t zset_count(struct value zset)
{
    if (index_of(zset))
        return index_of(zset)->tree.count;
    return zset.word ? listpack_count(value_object(zset)) / 2 : 0;
}

struct elements zset_elements(struct value zset)
{
    if (index_of(zset))
        return (struct elements){zset_count(zset), .table = &index_of(zset)->table};
    return (struct elements){zset_count(zset), .pack = value_object(zset), .stride = 2};
}

struct bytes zset_name(struct value zset, union element element, struct digits *digits)
{
    if (index_of(zset))
        return scored_name(element.item);
    return listpack_get(value_object(zset), element.place, digits);
}

double zset_score(struct value zset, union element element)
{
    if (index_of(zset))
        return ((const struct scored *)element.item)->score;
    return packed_score(value_object(zset), listpack_next(value_object(zset), element.place));
}

struct zset_spot zset_find(struct value zset, struct bytes name)
{
    const struct listpack *pack = value_object(zset);
    struct zset_spot spot = {.name = name};

    if (index_of(zset)) {
        spot.hash = hash_bytes(name);
        spot.member = table_find(&index_of(zset)->table, name, spot.hash);
        spot.score = spot.member ? spot.member->score : 0;
    } else if (pack) {
        spot.place = listpack_find(pack, listpack_first(pack), name, 2);
        spot.score = spot.place ? packed_score(pack, listpack_next(pack, spot.place)) : 0;
    }
    spot.found = spot.member || spot.place;
    return spot;
}

void zset_add(struct value *zset, struct bytes name, double score,
              const struct compact_limits *limits)
{
    if (!zset->word)
        *zset = value_of(slab_pack_new(), PACKED);
    if (!index_of(*zset) && pack_has_room(value_object(*zset), name, limits)) {
        pack_add(zset, name, score);
        return;
    }
    if (!index_of(*zset))
        convert(zset);
    index_add(value_object(*zset), name, score, hash_bytes(name));
}

void zset_put(struct value *zset, const struct zset_spot *spot, double score,
              const struct compact_limits *limits)
{
    struct index *index = index_of(*zset);

    if (!index) {
        if (spot->found)
            zset_remove(zset, spot);
        zset_add(zset, spot->name, score, limits);
    } else if (!spot->found) {
        index_add(index, spot->name, score, spot->hash);
    } else {
        score_tree_remove(&index->tree, zset_rank_of(*zset, spot), 1);
        spot->member->score = score;
        score_tree_insert(&index->tree, spot->member);
    }
}

void zset_remove(struct value *zset, const struct zset_spot *spot)
{
    struct index *index = index_of(*zset);

    if (!index) {
        pack_splice(zset, spot->place, 1, (struct args){0});
        return;
    }
    score_tree_remove(&index->tree, zset_rank_of(*zset, spot), 1);
    index_drop(index, spot->member, spot->hash);
}

size_t zset_rank(struct value zset, const struct cut *cut)
{
    size_t rank = 0;

    if (index_of(zset))
        return score_tree_rank(&index_of(zset)->tree, cut);
    if (zset.word)
        pack_seek(value_object(zset), cut, &rank);
    return rank;
}

size_t zset_rank_of(struct value zset, const struct zset_spot *spot)
{
    return zset_rank(zset, &(struct cut){BY_BOTH, false, spot->score, spot->name});
}

void zset_remove_ranks(struct value *zset, struct ranks ranks)
{
    struct index *index = index_of(*zset);

    if (!index) {
        pack_splice(zset, listpack_seek(value_object(*zset), 2 * (int64_t)ranks.first), ranks.count,
                    (struct args){0});
        return;
    }

    struct score_walk walk = score_tree_walk(&index->tree, ranks.first, ranks.count, false);

    for (struct scored *member; (member = score_tree_next(&walk));)
        index_drop(index, member, hash_bytes(scored_name(member)));
    score_tree_remove(&index->tree, ranks.first, ranks.count);
}

struct value zset_copy_ranks(struct value zset, struct ranks ranks,
                             const struct compact_limits *limits)
{
    struct value part = {0};

    zset_expect(&part, ranks.count, limits);
    for (struct zset_walk walk = zset_walk(zset, ranks, false); zset_next(&walk);)
        zset_add(&part, walk.name, zset_walk_score(&walk), limits);
    return part;
}

struct zset_walk zset_walk(struct value zset, struct ranks ranks, bool backwards)
{
    struct zset_walk walk = {.steps = {.backwards = backwards, .remaining = ranks.count}};

    if (index_of(zset)) {
        walk.steps = score_tree_walk(&index_of(zset)->tree, ranks.first, ranks.count, backwards);
    } else if (ranks.count) {
        size_t rank = backwards ? ranks.first + ranks.count - 1 : ranks.first;

        walk.pack = value_object(zset);
        walk.place = listpack_seek(walk.pack, 2 * (int64_t)rank);
    }
    return walk;
}

bool zset_next(struct zset_walk *walk)
{
    const struct listpack *pack = walk->pack;

    if (!walk->steps.remaining)
        return false;
    if (!pack) {
        walk->member = score_tree_next(&walk->steps);
        walk->name = scored_name(walk->member);
        return true;
    }
    walk->steps.remaining--;
    walk->score_place = walk->place;
    walk->name = listpack_read(pack, &walk->score_place, &walk->digits);
    walk->place = walk->steps.backwards
                      ? listpack_previous(pack, listpack_previous(pack, walk->place))
                      : listpack_next(pack, walk->score_place);
    return true;
}

double zset_walk_score(const struct zset_walk *walk)
{
    return walk->pack ? packed_score(walk->pack, walk->score_place) : walk->member->score;
}

static const char *encoding_name(struct value zset)
{
    return index_of(zset) ? "skiplist" : "listpack";
}

static size_t size_bytes(struct value zset)
{
    const struct index *index = index_of(zset);

    if (!index)
        return listpack_size(value_object(zset));
    return sizeof(*index) + index->tree.size_bytes + index->name_bytes +
           index->tree.count * (sizeof(struct scored) + TABLE_BYTES_PER_ITEM);
}

static void verify(struct value zset)
{
    const struct index *index = index_of(zset);

    if (!index) {
        listpack_verify(value_object(zset));
        return;
    }
    table_verify(&index->table);
    score_tree_verify(&index->tree);
    ASSERT(index->table.count == index->tree.count);
}

static struct value copy(struct value zset)
{
    if (index_of(zset))
        return indexed_copy(zset);
    return value_of(slab_pack_copy(value_object(zset)), PACKED);
}

static void drop_member(void *member, void *context)
{
    scored_free(member);
}

static bool free_some(struct value *zset, size_t budget)
{
    struct index *index = index_of(*zset);

    if (!index) {
        slab_pack_free(value_object(*zset));
        return true;
    }
    if (!table_release_some(&index->table, budget, drop_member, NULL) ||
        !score_tree_release_some(&index->tree, budget))
        return false;
    memory_free(index);
    return true;
}

static void save(struct value zset, struct rdb_writer *writer)
{
    if (!index_of(zset)) {
        rdb_write_type(writer, RDB_ZSET_LISTPACK);
        rdb_write_string(writer, listpack_bytes(value_object(zset)));
        return;
    }
    rdb_write_type(writer, RDB_ZSET);
    rdb_write_length(writer, zset_count(zset));
    for (struct zset_walk walk = zset_walk_all(zset); zset_next(&walk);) {
        rdb_write_string(writer, walk.name);
        rdb_write_double(writer, zset_walk_score(&walk));
    }
}

static void load(struct value *zset, struct rdb_value *source, const struct compact_limits *limits)
{
    const struct listpack *pack = rdb_value_adopt(source, (size_t)limits->zset_entries,
                                                  (size_t)limits->zset_value_bytes, SIZE_MAX);
    struct rdb_element element;

    if (pack)
        *zset = value_of(slab_pack_copy(pack), PACKED);
    while (rdb_value_next(source, &element)) {
        zset_expect(zset, source->remaining + 1, limits);

        struct zset_spot spot = zset_find(*zset, element.member);

        if (spot.found)
            rdb_fail(source->reader, "a sorted set has a member twice");
        else
            zset_put(zset, &spot, element.score, limits);
    }
}

/* A new score moves its member from one leaf to another, so both are fetched. */
static void prefetch(struct value zset, const struct sought *sought, size_t count)
{
    const struct index *index = index_of(zset);
    uint64_t hashes[MOST_SOUGHT];
    double scores[2 * MOST_SOUGHT];
    size_t score_count = 0;

    if (!index || table_is_small(&index->table))
        return;
    elements_prefetch(&index->table, sought, count, hashes);
    for (size_t i = 0; i < count; i++)
        score_count += sought[i].score.length && real_parse(sought[i].score, &scores[score_count]);
    for (size_t i = 0; i < count; i++) {
        const struct scored *member = sought[i].member.length && sought[i].score.length
                                          ? table_find(&index->table, sought[i].member, hashes[i])
                                          : NULL;

        if (member)
            scores[score_count++] = member->score;
    }
    score_tree_prefetch(&index->tree, scores, score_count);
}

const struct value_type zset_type = {encoding_name, size_bytes, copy,   free_some,
                                     save,          load,       verify, prefetch};
