/*  ziplist   size (4 bytes)   place of the last entry (4)   count (2)   entry...   0xff
 *            An entry is the previous one's length, a head, and a string's or an integer's bytes.
 *  zipmap    count (1 byte)   entry...   0xff
 *            An entry is a length, the field, a length, spare (1), the value, and the spare bytes.
 *  intset    width (4 bytes)   count (4)   integers of that width, ascending
 *
 * The lengths named here are one byte, or 254 and four more. */
#include "common/format/old_packs.h"

enum { LONG_LENGTH = 254, END = 255 };

/* Like the RDB reader, it reads zeros once it has failed. */
struct conversion {
    struct bytes rest;
    struct buffer *out;
    size_t count;
    bool failed;
};

static struct conversion begin(struct bytes input, struct buffer *scratch)
{
    buffer_clear(scratch);
    listpack_init(buffer_reserve(scratch, LISTPACK_EMPTY_BYTES));
    scratch->length = LISTPACK_EMPTY_BYTES;
    return (struct conversion){.rest = input, .out = scratch};
}

static const struct listpack *finish(const struct conversion *conversion, bool sound)
{
    if (!sound || conversion->failed || conversion->rest.length)
        return NULL;
    return (const void *)conversion->out->data;
}

static struct bytes take(struct conversion *conversion, size_t length)
{
    struct bytes taken = {conversion->rest.data, length};

    conversion->failed |= length > conversion->rest.length;
    if (conversion->failed)
        return BYTES("");
    conversion->rest = bytes_after(conversion->rest, length);
    return taken;
}

static uint64_t take_number(struct conversion *conversion, size_t width)
{
    struct bytes bytes = take(conversion, width);

    return little_endian_get(bytes.data, bytes.length);
}

static size_t take_length(struct conversion *conversion)
{
    size_t first = take_number(conversion, 1);

    return first == LONG_LENGTH ? take_number(conversion, 4) : first;
}

/* Takes the end mark if it is next. */
static bool has_more(struct conversion *conversion)
{
    if (conversion->rest.length && (uint8_t)conversion->rest.data[0] == END) {
        take(conversion, 1);
        return false;
    }
    return !conversion->failed;
}

static void add(struct conversion *conversion, struct bytes element)
{
    struct buffer *out = conversion->out;
    size_t room = element.length + LISTPACK_ELEMENT_OVERHEAD;

    conversion->failed |= out->length + room > LISTPACK_MAX_BYTES;
    if (conversion->failed)
        return;
    buffer_reserve(out, room);

    struct listpack *pack = (void *)out->data;
    struct listpack_plan plan = listpack_plan(pack, 0, 0, (struct args){&element, 1});

    listpack_apply(pack, &plan);
    out->length = plan.size_after;
    conversion->count++;
}

static struct bytes take_integer(struct conversion *conversion, size_t width, struct digits *digits)
{
    return number_format(digits, sign_extend(take_number(conversion, width), 8 * width));
}

static struct bytes take_ziplist_element(struct conversion *conversion, struct digits *digits)
{
    size_t head = take_number(conversion, 1);

    if (head < 0x40)
        return take(conversion, head);
    if (head < 0x80)
        return take(conversion, (head & 0x3f) << 8 | take_number(conversion, 1));
    if (head < 0xc0)
        return take(conversion, __builtin_bswap32((uint32_t)take_number(conversion, 4)));
    if (head > 0xf0 && head < 0xfe)
        return number_format(digits, (int64_t)head - 0xf1);
    if (head == 0xfe)
        return take_integer(conversion, 1, digits);

    static const uint8_t widths[] = {2, 4, 8, 3}; /* for 0xc0, 0xd0, 0xe0 and 0xf0 */

    conversion->failed |= (head & 0x0f) != 0;
    return take_integer(conversion, widths[(head >> 4) - 0xc], digits);
}

const struct listpack *ziplist_to_listpack(struct bytes ziplist, struct buffer *scratch)
{
    struct conversion conversion = begin(ziplist, scratch);
    size_t size = take_number(&conversion, 4);
    size_t last = take_number(&conversion, 4);
    size_t count = take_number(&conversion, 2);
    size_t previous_length = 0;
    struct digits digits;

    while (has_more(&conversion)) {
        size_t before = conversion.rest.length;

        if (take_length(&conversion) != previous_length)
            return NULL;
        add(&conversion, take_ziplist_element(&conversion, &digits));
        previous_length = before - conversion.rest.length;
    }
    return finish(&conversion, size == ziplist.length && last + previous_length + 1 == size &&
                                   (count == conversion.count || count == UINT16_MAX));
}

const struct listpack *zipmap_to_listpack(struct bytes zipmap, struct buffer *scratch)
{
    struct conversion conversion = begin(zipmap, scratch);
    size_t count = take_number(&conversion, 1);

    while (has_more(&conversion)) {
        add(&conversion, take(&conversion, take_length(&conversion)));

        size_t length = take_length(&conversion);
        size_t spare = take_number(&conversion, 1);

        add(&conversion, take(&conversion, length));
        take(&conversion, spare);
    }
    return finish(&conversion, 2 * count == conversion.count || count >= LONG_LENGTH);
}

const struct listpack *intset_to_listpack(struct bytes intset, struct buffer *scratch)
{
    struct conversion conversion = begin(intset, scratch);
    size_t width = take_number(&conversion, 4);
    size_t count = take_number(&conversion, 4);
    struct digits digits;

    if (width != 2 && width != 4 && width != 8)
        return NULL;
    while (conversion.count < count && !conversion.failed)
        add(&conversion, take_integer(&conversion, width, &digits));
    return finish(&conversion, true);
}
