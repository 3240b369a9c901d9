/* The packs' pointers lie in one array with room at both ends. A change in the middle moves them,
 * but there is only one for some hundred elements, and finding the middle has cost more. */
#include "node/structures/pack_list.h"

#include "common/base/assert.h"
#include "node/structures/slab.h"

enum { SMALLEST_PACK_BYTES = 4096, COUNTED_PACK_BYTES = 8192, LARGEST_STEP = 5 };

struct pack_list *pack_list_new(void)
{
    struct pack_list *list = slab_alloc(sizeof(*list));

    *list = (struct pack_list){.packs = &list->only_slot, .room_after = 1};
    return list;
}

struct pack_list *pack_list_copy(const struct pack_list *list)
{
    struct pack_list *copy = pack_list_new();

    for (size_t i = 0; i < list->pack_count; i++)
        pack_list_take_pack(copy, listpack_copy(list->packs[i]));
    return copy;
}

static void free_slots(struct pack_list *list)
{
    if (list->packs - list->room_before != &list->only_slot)
        memory_free(list->packs - list->room_before);
}

bool pack_list_free_some(struct pack_list *list, size_t budget)
{
    for (; budget && list->pack_count; budget--)
        listpack_free(list->packs[--list->pack_count]);
    if (list->pack_count)
        return false;
    free_slots(list);
    slab_free(list, sizeof(*list));
    return true;
}

size_t pack_list_pack_bytes(int64_t pack_size)
{
    if (pack_size >= 0)
        return COUNTED_PACK_BYTES;
    return (size_t)SMALLEST_PACK_BYTES << (MIN(-pack_size, LARGEST_STEP) - 1);
}

static bool can_grow(const struct listpack *pack, size_t count, size_t bytes, int64_t pack_size)
{
    return listpack_size(pack) + bytes <= pack_list_pack_bytes(pack_size) &&
           (pack_size < 0 || listpack_count(pack) + count <= (size_t)pack_size);
}

static bool can_take(const struct listpack *pack, struct bytes element, int64_t pack_size)
{
    return can_grow(pack, 1, element.length + LISTPACK_ELEMENT_OVERHEAD, pack_size);
}

static void make_room(struct pack_list *list)
{
    uint32_t margin = list->pack_count / 2 + 1;
    struct listpack **slots = memory_zeroed(list->pack_count + 2 * (size_t)margin, sizeof(void *));

    memcpy(slots + margin, list->packs, list->pack_count * sizeof(void *));
    free_slots(list);
    list->packs = slots + margin;
    list->room_before = list->room_after = margin;
}

static void add_pack(struct pack_list *list, size_t index, struct listpack *pack)
{
    bool at_front = index == 0 && (list->pack_count || list->room_before);

    if (!(at_front ? list->room_before : list->room_after))
        make_room(list);
    if (at_front) {
        list->packs--;
        list->room_before--;
    } else {
        memmove(list->packs + index + 1, list->packs + index,
                (list->pack_count - index) * sizeof(void *));
        list->room_after--;
    }
    list->packs[index] = pack;
    list->pack_count++;
}

static void add_pack_of(struct pack_list *list, size_t index, struct bytes element)
{
    struct listpack *pack = listpack_new();

    listpack_append(&pack, element);
    add_pack(list, index, pack);
}

/* Closes the gap that the packs from `from` up to `to` have left. */
static void close_gap(struct pack_list *list, size_t from, size_t to)
{
    uint32_t count = (uint32_t)(to - from);

    if (from == 0) {
        list->packs += count;
        list->room_before += count;
    } else if (count) {
        memmove(list->packs + from, list->packs + to, (list->pack_count - to) * sizeof(void *));
        list->room_after += count;
    }
    list->pack_count -= count;
}

/* After a change to packs `first` to `last`: drops empty ones, and joins neighbours that fit. */
static void tidy(struct pack_list *list, size_t first, size_t last, int64_t pack_size)
{
    size_t kept = first, end = MIN(last + 2, list->pack_count);

    for (size_t i = first; i < end; i++) {
        struct listpack *pack = list->packs[i];
        size_t count = listpack_count(pack);

        if (count &&
            (!kept || !can_grow(list->packs[kept - 1], count, listpack_size(pack), pack_size))) {
            list->packs[kept++] = pack;
            continue;
        }
        if (count)
            listpack_join(&list->packs[kept - 1], pack);
        listpack_free(pack);
    }
    close_gap(list, kept, end);
}

static size_t pack_at_end(const struct pack_list *list, enum list_end end)
{
    return end == LIST_HEAD ? 0 : list->pack_count - 1;
}

static size_t place_at_end(const struct listpack *pack, enum list_end end)
{
    return end == LIST_HEAD ? listpack_first(pack) : listpack_last(pack);
}

struct list_place pack_list_end(const struct pack_list *list, enum list_end end)
{
    size_t pack = pack_at_end(list, end);

    return (struct list_place){pack, place_at_end(list->packs[pack], end)};
}

struct list_place pack_list_seek(const struct pack_list *list, size_t index)
{
    bool from_head = index < list->length / 2;
    size_t distance = from_head ? index : list->length - 1 - index;
    size_t pack = pack_at_end(list, from_head ? LIST_HEAD : LIST_TAIL);

    for (; distance >= listpack_count(list->packs[pack]); pack = from_head ? pack + 1 : pack - 1)
        distance -= listpack_count(list->packs[pack]);
    return (struct list_place){
        pack,
        listpack_seek(list->packs[pack], from_head ? (int64_t)distance : -1 - (int64_t)distance)};
}

bool pack_list_step(const struct pack_list *list, struct list_place *place, enum list_end towards)
{
    const struct listpack *pack = list->packs[place->pack];
    bool forwards = towards == LIST_TAIL;

    place->at = forwards ? listpack_next(pack, place->at) : listpack_previous(pack, place->at);
    if (!place->at && place->pack != pack_at_end(list, towards)) {
        place->pack = forwards ? place->pack + 1 : place->pack - 1;
        place->at = place_at_end(list->packs[place->pack], forwards ? LIST_HEAD : LIST_TAIL);
    }
    return place->at != 0;
}

void pack_list_push(struct pack_list *list, enum list_end end, struct bytes element,
                    int64_t pack_size)
{
    size_t at = pack_at_end(list, end);

    if (list->pack_count && can_take(list->packs[at], element, pack_size))
        listpack_insert(&list->packs[at], end == LIST_HEAD ? listpack_first(list->packs[at]) : 0,
                        element);
    else
        add_pack_of(list, end == LIST_HEAD ? 0 : list->pack_count, element);
    list->length++;
}

void pack_list_take_pack(struct pack_list *list, struct listpack *pack)
{
    add_pack(list, list->pack_count, pack);
    list->length += listpack_count(pack);
}

/* `at` is 0 for the end of the pack. In a full one, the element gets a pack between the halves. */
static void insert_before(struct pack_list *list, size_t index, size_t at, struct bytes element,
                          int64_t pack_size)
{
    if (can_take(list->packs[index], element, pack_size)) {
        listpack_insert(&list->packs[index], at, element);
        return;
    }
    if (at)
        add_pack(list, index + 1, listpack_split(&list->packs[index], at));
    add_pack_of(list, index + 1, element);
    tidy(list, index, index + 2, pack_size);
}

void pack_list_insert(struct pack_list *list, struct list_place place, enum list_end side,
                      struct bytes element, int64_t pack_size)
{
    size_t at = side == LIST_HEAD ? place.at : listpack_next(list->packs[place.pack], place.at);

    insert_before(list, place.pack, at, element, pack_size);
    list->length++;
}

void pack_list_replace(struct pack_list *list, struct list_place place, struct bytes element,
                       int64_t pack_size)
{
    size_t at = listpack_delete(&list->packs[place.pack], place.at, 1);

    insert_before(list, place.pack, at, element, pack_size);
    tidy(list, MIN(place.pack, list->pack_count - 1), place.pack, pack_size);
}

void pack_list_drop(struct pack_list *list, enum list_end end, size_t count)
{
    list->length -= count;
    while (count) {
        size_t index = pack_at_end(list, end);
        struct listpack **pack = &list->packs[index];

        if (count < listpack_count(*pack)) {
            listpack_delete(pack, listpack_seek(*pack, end == LIST_HEAD ? 0 : -(int64_t)count),
                            count);
            return;
        }
        count -= listpack_count(*pack);
        listpack_free(*pack);
        close_gap(list, index, index + 1);
    }
}

static size_t remove_from_pack(struct listpack **pack, enum list_end from, struct bytes element,
                               size_t most)
{
    struct digits digits;
    size_t removed = 0;

    for (size_t at = place_at_end(*pack, from); at && removed < most;) {
        size_t next = from == LIST_HEAD ? listpack_next(*pack, at) : listpack_previous(*pack, at);

        if (bytes_equal(listpack_get(*pack, at, &digits), element)) {
            size_t follower = listpack_delete(pack, at, 1);

            next = from == LIST_HEAD ? follower : next;
            removed++;
        }
        at = next;
    }
    return removed;
}

size_t pack_list_remove(struct pack_list *list, enum list_end from, struct bytes element,
                        size_t most, int64_t pack_size)
{
    size_t removed = 0, searched = 0;

    for (; searched < list->pack_count && removed < most; searched++) {
        size_t index = from == LIST_HEAD ? searched : list->pack_count - 1 - searched;

        removed += remove_from_pack(&list->packs[index], from, element, most - removed);
    }
    list->length -= removed;
    if (removed) {
        size_t first = from == LIST_HEAD ? 0 : list->pack_count - searched;

        tidy(list, first, first + searched - 1, pack_size);
    }
    return removed;
}

void pack_list_verify(const struct pack_list *list)
{
    size_t length = 0;

    for (size_t i = 0; i < list->pack_count; i++) {
        listpack_verify(list->packs[i]);
        ASSERT(listpack_count(list->packs[i]) > 0);
        length += listpack_count(list->packs[i]);
    }
    ASSERT(length == list->length);
}
