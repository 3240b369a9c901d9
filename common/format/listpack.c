/* size (4 bytes)   count (2; 65535 if it must be counted)   element...   0xff
 *
 * An element is a head, a string's bytes, and the length of those two written backwards, which
 * lets a reader step to the left. Its first byte tells the head:
 *
 *     0nnnnnnn        integer of 7 bits, unsigned     10llllll        string, length of 6 bits
 *     110nnnnn +1     integer of 13 bits              1110llll +1     string, length of 12 bits
 *     0xf1 to 0xf4    integer of 2, 3, 4 or 8 bytes   0xf0 +4         string, length of 4 bytes
 *
 * Whole-byte numbers are little-endian. The backward length has 7 bits to a byte, high bits first,
 * with the top bit set in all but its first byte. */
#include "common/format/listpack.h"

#include "common/base/assert.h"
#include "common/base/memory.h"

enum { HEADER_BYTES = 6, COUNT_UNKNOWN = 0xffff, LONGEST_HEAD = 9 };
enum {
    STRING_6 = 0x80,
    INTEGER_13 = 0xc0,
    STRING_12 = 0xe0,
    STRING_32 = 0xf0,
    INTEGER_16 = 0xf1,
    INTEGER_64 = 0xf4,
    END = 0xff,
};

static const uint8_t integer_widths[] = {2, 3, 4, 8}; /* from INTEGER_16 on */

struct element {
    struct bytes string; /* its data is null for an integer */
    int64_t integer;
    size_t length; /* of the head and the string */
};

static const uint8_t *peek(const struct listpack *pack, size_t at)
{
    return (const uint8_t *)pack + at;
}

static inline size_t head_length(uint8_t first)
{
    if (first < INTEGER_13)
        return 1;
    if (first < STRING_32)
        return 2;
    return first == STRING_32 ? 5 : 1U + integer_widths[first - INTEGER_16];
}

static inline struct element string_element(const uint8_t *head, size_t skip, size_t length)
{
    return (struct element){.string = {(const char *)head + skip, length}, .length = skip + length};
}

__attribute__((always_inline)) static inline struct element decode(const uint8_t *head)
{
    unsigned first = head[0];

    if (first < STRING_6)
        return (struct element){.integer = first, .length = 1};
    if (first < INTEGER_13)
        return string_element(head, 1, first & 0x3f);
    if (first < STRING_12)
        return (struct element){.integer = sign_extend(first << 8 | head[1], 13), .length = 2};
    if (first < STRING_32)
        return string_element(head, 2, (first & 0x0f) << 8 | head[1]);
    if (first == STRING_32)
        return string_element(head, 5, little_endian_get(head + 1, 4));

    size_t width = integer_widths[first - INTEGER_16];

    return (struct element){.integer = little_endian_get_signed(head + 1, width),
                            .length = 1 + width};
}

static inline size_t back_length_width(size_t length)
{
    size_t width = 1;

    while (UNLIKELY(length >>= 7))
        width++;
    return width;
}

/* Older writers put a zero before the backward length at the top of each width's range. */
static inline size_t padding(const uint8_t *head, size_t length)
{
    return UNLIKELY(length >= 1 << 7) && head[length] == 0;
}

static inline size_t whole_length(const uint8_t *head, size_t length)
{
    return length + padding(head, length) + back_length_width(length);
}

static uint8_t back_length_byte(size_t length, size_t width, size_t index)
{
    return (uint8_t)((length >> 7 * (width - 1 - index) & 0x7f) | (index ? 0x80 : 0));
}

/* The place after an element, which may be the end mark's. */
static inline size_t step(const struct listpack *pack, size_t at)
{
    return at + whole_length(peek(pack, at), decode(peek(pack, at)).length);
}

static inline size_t place_or_none(const struct listpack *pack, size_t at)
{
    return *peek(pack, at) == END ? 0 : at;
}

static size_t encode_integer(uint8_t *head, int64_t number)
{
    if (number >= 0 && number < STRING_6) {
        head[0] = (uint8_t)number;
        return 1;
    }
    if (sign_extend((uint64_t)number, 13) == number) {
        big_endian_put(head, INTEGER_13 << 8 | ((uint64_t)number & 0x1fff), 2);
        return 2;
    }

    size_t kind = 0;

    while (sign_extend((uint64_t)number, 8U * integer_widths[kind]) != number)
        kind++;
    head[0] = (uint8_t)(INTEGER_16 + kind);
    little_endian_put(head + 1, (uint64_t)number, integer_widths[kind]);
    return 1U + integer_widths[kind];
}

/* Writes the head and returns its length. Empties `*text` if the head says it all. */
static inline size_t encode_head(uint8_t *head, struct bytes *text)
{
    int64_t number;

    if (text->length <= NUMBER_MAX_LENGTH && number_parse(*text, &number)) {
        text->length = 0;
        return encode_integer(head, number);
    }
    if (text->length < 1 << 6) {
        head[0] = (uint8_t)(STRING_6 | text->length);
        return 1;
    }
    if (text->length < 1 << 12) {
        big_endian_put(head, STRING_12 << 8 | text->length, 2);
        return 2;
    }
    head[0] = STRING_32;
    little_endian_put(head + 1, text->length, 4);
    return 5;
}

static size_t encoded_length(struct bytes text)
{
    uint8_t head[LONGEST_HEAD];
    size_t length = encode_head(head, &text);

    length += text.length;
    return length + back_length_width(length);
}

static uint8_t *encode(uint8_t *out, struct bytes text)
{
    size_t length = encode_head(out, &text);

    out = (uint8_t *)bytes_put((char *)out + length, text);
    length += text.length;
    for (size_t i = 0, width = back_length_width(length); i < width; i++)
        *out++ = back_length_byte(length, width, i);
    return out;
}

static size_t stored_count(const struct listpack *pack)
{
    return little_endian_get(peek(pack, 4), 2);
}

static void set_header(struct listpack *pack, size_t size, size_t count)
{
    little_endian_put(pack, size, 4);
    little_endian_put((uint8_t *)pack + 4, MIN(count, COUNT_UNKNOWN), 2);
}

struct listpack *listpack_init(void *memory)
{
    set_header(memory, LISTPACK_EMPTY_BYTES, 0);
    ((uint8_t *)memory)[HEADER_BYTES] = END;
    return memory;
}

struct listpack *listpack_new(void)
{
    return listpack_init(memory_alloc(LISTPACK_EMPTY_BYTES));
}

struct listpack *listpack_copy(const struct listpack *pack)
{
    return memcpy(memory_alloc(listpack_size(pack)), pack, listpack_size(pack));
}

void listpack_free(struct listpack *pack)
{
    memory_free(pack);
}

/* The whole length of the element at `head` if it is sound and lies within `room`; else 0. */
static size_t checked_length(const uint8_t *head, size_t room)
{
    if (head[0] > INTEGER_64 || head_length(head[0]) > room)
        return 0;

    size_t length = decode(head).length;

    if (length >= room || whole_length(head, length) > room)
        return 0;

    size_t width = whole_length(head, length) - length;

    for (size_t i = 0; i < width; i++)
        if (head[length + i] != back_length_byte(length, width, i))
            return 0;
    return length + width;
}

const struct listpack *listpack_validate(struct bytes bytes)
{
    const struct listpack *pack = (const void *)bytes.data;
    size_t end = bytes.length - 1;
    size_t count = 0;

    if (bytes.length < LISTPACK_EMPTY_BYTES || bytes.length > LISTPACK_MAX_BYTES ||
        listpack_size(pack) != bytes.length || *peek(pack, end) != END)
        return NULL;
    for (size_t at = HEADER_BYTES, length; at < end; at += length, count++) {
        length = checked_length(peek(pack, at), end - at);
        if (!length)
            return NULL;
    }
    return stored_count(pack) == count || stored_count(pack) == COUNT_UNKNOWN ? pack : NULL;
}

void listpack_verify(const struct listpack *pack)
{
    ASSERT(listpack_validate(listpack_bytes(pack)));
}

size_t listpack_count(const struct listpack *pack)
{
    size_t count = 0;

    if (stored_count(pack) != COUNT_UNKNOWN)
        return stored_count(pack);
    for (size_t at = listpack_first(pack); at; at = listpack_next(pack, at))
        count++;
    return count;
}

size_t listpack_first(const struct listpack *pack)
{
    return place_or_none(pack, HEADER_BYTES);
}

size_t listpack_last(const struct listpack *pack)
{
    return listpack_previous(pack, listpack_size(pack) - 1);
}

size_t listpack_next(const struct listpack *pack, size_t at)
{
    return place_or_none(pack, step(pack, at));
}

size_t listpack_previous(const struct listpack *pack, size_t at)
{
    size_t length = 0;

    if (at <= HEADER_BYTES)
        return 0;
    for (size_t shift = 0;; shift += 7) {
        uint8_t byte = *peek(pack, --at);

        length |= (size_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return at - length;
    }
}

size_t listpack_skip(const struct listpack *pack, size_t at, size_t count)
{
    for (; at && count; count--)
        at = listpack_next(pack, at);
    return at;
}

size_t listpack_seek(const struct listpack *pack, int64_t index)
{
    int64_t count = (int64_t)listpack_count(pack);

    if (index < -count || index >= count)
        return 0;
    if (index < 0)
        index += count;
    if (index <= count / 2)
        return listpack_skip(pack, HEADER_BYTES, (size_t)index);

    size_t at = listpack_size(pack) - 1;

    for (; index < count; index++)
        at = listpack_previous(pack, at);
    return at;
}

/* Names that share a prefix are common, so the last byte is the cheapest test. */
static inline bool same_string(struct bytes a, struct bytes b)
{
    return a.length == b.length &&
           (!a.length || (a.data[a.length - 1] == b.data[b.length - 1] && bytes_equal(a, b)));
}

size_t listpack_find(const struct listpack *pack, size_t from, struct bytes wanted, size_t stride)
{
    int64_t number = 0;
    bool is_number = number_parse(wanted, &number);

    for (size_t at = from; at;) {
        struct element element = decode(peek(pack, at));

        if (element.string.data ? same_string(element.string, wanted)
                                : is_number && element.integer == number)
            return at;
        at = place_or_none(pack, at + whole_length(peek(pack, at), element.length));
        for (size_t skipped = 1; at && skipped < stride; skipped++)
            at = place_or_none(pack, step(pack, at));
    }
    return 0;
}

struct bytes listpack_read(const struct listpack *pack, size_t *at, struct digits *digits)
{
    struct element element = decode(peek(pack, *at));

    *at = place_or_none(pack, *at + whole_length(peek(pack, *at), element.length));
    return element.string.data ? element.string : number_format(digits, element.integer);
}

struct bytes listpack_get(const struct listpack *pack, size_t at, struct digits *digits)
{
    return listpack_read(pack, &at, digits);
}

bool listpack_get_integer(const struct listpack *pack, size_t at, int64_t *out)
{
    struct element element = decode(peek(pack, at));

    if (element.string.data)
        return number_parse(element.string, out);
    *out = element.integer;
    return true;
}

struct listpack_plan listpack_plan(const struct listpack *pack, size_t at, size_t count,
                                   struct args elements)
{
    size_t end = listpack_size(pack) - 1;
    struct listpack_plan plan = {.from = at ? at : end, .elements = elements};

    for (plan.to = plan.from; plan.to < end && plan.removed_count < count; plan.removed_count++)
        plan.to = step(pack, plan.to);
    plan.size_after = listpack_size(pack) - (plan.to - plan.from);
    for (size_t i = 0; i < elements.count; i++)
        plan.size_after += encoded_length(elements.at[i]);
    ASSERT(plan.size_after <= LISTPACK_MAX_BYTES);
    return plan;
}

void listpack_apply(struct listpack *pack, const struct listpack_plan *plan)
{
    size_t count = stored_count(pack);
    size_t tail = listpack_size(pack) - plan->to;
    uint8_t *out = (uint8_t *)pack + plan->from;

    if (plan->size_after != listpack_size(pack))
        memmove((uint8_t *)pack + plan->size_after - tail, peek(pack, plan->to), tail);
    for (size_t i = 0; i < plan->elements.count; i++)
        out = encode(out, plan->elements.at[i]);
    if (count != COUNT_UNKNOWN)
        count = count - plan->removed_count + plan->elements.count;
    else if (plan->removed_count)
        count = listpack_count(pack);
    set_header(pack, plan->size_after, count);
}

size_t listpack_splice(struct listpack **pack, size_t at, size_t count, struct args elements)
{
    struct listpack_plan plan = listpack_plan(*pack, at, count, elements);
    size_t size = listpack_size(*pack);

    if (plan.size_after > size)
        *pack = memory_resize(*pack, plan.size_after, 1);
    listpack_apply(*pack, &plan);
    if (plan.size_after < size)
        *pack = memory_resize(*pack, plan.size_after, 1);
    return at ? place_or_none(*pack, at) : 0;
}

void listpack_replace_integer(struct listpack **pack, size_t at, int64_t number)
{
    struct digits digits;

    listpack_replace(pack, at, number_format(&digits, number));
}

/* Appends `count` encoded elements, which come with their end mark. */
static void append_encoded(struct listpack **pack, struct bytes encoded, size_t count)
{
    size_t end = listpack_size(*pack) - 1;

    ASSERT(end + encoded.length <= LISTPACK_MAX_BYTES);
    count += stored_count(*pack);
    *pack = memory_resize(*pack, end + encoded.length, 1);
    bytes_put((char *)*pack + end, encoded);
    set_header(*pack, end + encoded.length, count);
}

struct listpack *listpack_split(struct listpack **pack, size_t at)
{
    struct listpack_plan plan = listpack_plan(*pack, at, SIZE_MAX, (struct args){0});
    struct listpack *tail = listpack_new();

    append_encoded(&tail, bytes_after(listpack_bytes(*pack), plan.from), plan.removed_count);
    listpack_apply(*pack, &plan);
    *pack = memory_resize(*pack, plan.size_after, 1);
    return tail;
}

void listpack_join(struct listpack **pack, const struct listpack *tail)
{
    append_encoded(pack, bytes_after(listpack_bytes(tail), HEADER_BYTES), stored_count(tail));
}
