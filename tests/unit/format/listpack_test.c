#include "common/format/listpack.h"

#include "common/base/memory.h"
#include "common/base/random.h"
#include "tests/unit/unit.h"

enum { MOST_ELEMENTS = 60, LONGEST = 17000 };

static struct model {
    struct bytes elements[MOST_ELEMENTS + 3];
    size_t count;
} model;

/* Integers of every width, and strings at each length where the head or the tail changes. */
static struct bytes random_element(struct random *random)
{
    static const size_t edges[] = {0, 0, 0, 3, 3, 62, 124, 4094, 16376};
    static char text[LONGEST];
    struct digits digits;
    struct bytes element = {text, edges[random_below(random, COUNT_OF(edges))]};

    if (random_below(random, 2)) {
        int64_t edge = sign_extend(1ULL << random_below(random, 64), 64);
        uint64_t number = (uint64_t)edge * (random_below(random, 2) ? 1 : UINT64_MAX);

        element = number_format(&digits, (int64_t)(number + random_below(random, 3) - 1));
    } else {
        element.length += random_below(random, 4);
        memset(text, "0a-"[random_below(random, 3)], element.length);
    }
    return (struct bytes){bytes_to_string(element), element.length};
}

static void model_splice(size_t index, size_t count, struct args elements)
{
    count = MIN(count, model.count - index);
    for (size_t i = index; i < index + count; i++)
        memory_free((void *)model.elements[i].data);
    memmove(&model.elements[index + elements.count], &model.elements[index + count],
            (model.count - index - count) * sizeof(struct bytes));
    for (size_t i = 0; i < elements.count; i++)
        model.elements[index + i] = elements.at[i];
    model.count += elements.count - count;
}

static void assert_is_model(const struct listpack *pack)
{
    size_t at = listpack_first(pack);
    size_t previous = 0;

    listpack_verify(pack);
    assert_int_equal(listpack_count(pack), model.count);
    for (size_t i = 0; i < model.count; i++) {
        struct digits digits;
        int64_t expected = 0;
        int64_t actual = 0;

        assert_int_equal(listpack_seek(pack, (int64_t)i), at);
        assert_int_equal(listpack_seek(pack, (int64_t)(i - model.count)), at);
        assert_int_equal(listpack_previous(pack, at), previous);
        assert_int_equal(listpack_get_integer(pack, at, &actual),
                         number_parse(model.elements[i], &expected));
        assert_int_equal(actual, expected);
        previous = at;
        assert_true(bytes_equal(listpack_read(pack, &at, &digits), model.elements[i]));
    }
    assert_int_equal(at, 0);
    assert_int_equal(listpack_last(pack), previous);
    assert_int_equal(listpack_seek(pack, -1 - (int64_t)model.count), 0);
}

static void assert_finds(const struct listpack *pack, struct bytes wanted, size_t stride)
{
    size_t index = 0;

    while (index < model.count && !bytes_equal(model.elements[index], wanted))
        index += stride;
    assert_int_equal(listpack_find(pack, listpack_first(pack), wanted, stride),
                     listpack_seek(pack, (int64_t)index));
}

static void random_changes_agree_with_an_array(void **state)
{
    struct random random = {1};
    struct listpack *pack = listpack_new();

    for (int round = 0; round < 4000; round++) {
        struct bytes added[3];
        struct args elements = {added, model.count < MOST_ELEMENTS ? random_below(&random, 4) : 0};
        size_t index = random_below(&random, model.count + 1);
        size_t count = random_below(&random, round % 500 ? 3 : MOST_ELEMENTS);
        size_t at = listpack_seek(pack, (int64_t)index);

        for (size_t i = 0; i < elements.count; i++)
            added[i] = random_element(&random);
        model_splice(index, count, elements);

        size_t next = listpack_splice(&pack, at, count, elements);

        assert_int_equal(next, at ? listpack_seek(pack, (int64_t)index) : 0);
        assert_is_model(pack);
        if (model.count)
            assert_finds(pack, model.elements[random_below(&random, model.count)],
                         1 + random_below(&random, 3));

        struct listpack *tail = listpack_split(&pack, next);

        assert_int_equal(listpack_count(pack), next ? index : model.count);
        listpack_verify(tail);
        listpack_join(&pack, tail);
        listpack_free(tail);
    }
    assert_is_model(pack);
    model_splice(0, model.count, (struct args){0});
    listpack_free(pack);
}

#define SAMPLE                                                                                     \
    "\x19\0\0\0\5\0\x82hi\3\x7f\1\xdf\xff\2\xf1\0\x10\3\x83"                                       \
    "007\4\xff"

static void the_bytes_are_those_of_the_format(void **state)
{
    struct listpack *pack = listpack_new();

    listpack_append(&pack, BYTES("hi"));
    listpack_append(&pack, BYTES("127"));
    listpack_append(&pack, BYTES("-1"));
    listpack_append(&pack, BYTES("4096"));
    listpack_append(&pack, BYTES("007"));
    assert_true(bytes_equal(listpack_bytes(pack), BYTES(SAMPLE)));
    listpack_free(pack);
}

static void a_backward_length_padded_by_an_older_writer_is_read(void **state)
{
    enum { TEXT = 16378, SIZE = 6 + 5 + TEXT + 3 + 2 + 1 };
    static char bytes[SIZE] = "\x0b\x40\0\0\2\0\xf0\xfa\x3f";

    bytes_put(bytes + SIZE - 6, BYTES("\0\xff\xff\7\1\xff"));

    const struct listpack *pack = listpack_validate((struct bytes){bytes, SIZE});

    assert_non_null(pack);
    assert_int_equal(listpack_find(pack, listpack_first(pack), BYTES("7"), 1), listpack_last(pack));
    assert_int_equal(listpack_previous(pack, listpack_last(pack)), listpack_first(pack));
}

static void more_elements_than_the_header_can_count_are_counted(void **state)
{
    static struct bytes empty[70000];
    struct listpack *pack = listpack_new();

    listpack_splice(&pack, 0, 0, (struct args){empty, COUNT_OF(empty)});
    assert_int_equal(listpack_count(pack), 70000);
    listpack_delete(&pack, listpack_first(pack), 69999);
    assert_true(bytes_equal(listpack_bytes(pack), BYTES("\x09\0\0\0\1\0\x80\1\xff")));
    listpack_free(pack);
}

static void whatever_passes_validation_can_be_walked_both_ways(void **state)
{
    struct bytes sample = BYTES(SAMPLE);
    size_t refused = 0;

    for (size_t change = 0; change < sample.length * 256; change++) {
        char *copy = memcpy(memory_alloc(sample.length), sample.data, sample.length);

        copy[change / 256] = (char)change;

        const struct listpack *pack = listpack_validate((struct bytes){copy, sample.length});

        if (pack) {
            assert_int_equal(listpack_skip(pack, listpack_first(pack), 4), listpack_last(pack));
            assert_int_equal(listpack_seek(pack, 3), listpack_skip(pack, listpack_first(pack), 3));
        }
        refused += !pack;
        memory_free(copy);
    }
    assert_true(refused >= 12 * 255); /* the header, the five backward lengths and the end */
    for (size_t length = 0; length < sample.length; length++)
        assert_null(listpack_validate((struct bytes){sample.data, length}));
}

RUN_TESTS(TEST(random_changes_agree_with_an_array), TEST(the_bytes_are_those_of_the_format),
          TEST(a_backward_length_padded_by_an_older_writer_is_read),
          TEST(more_elements_than_the_header_can_count_are_counted),
          TEST(whatever_passes_validation_can_be_walked_both_ways))
