#include "common/base/table.h"

#include "tests/unit/unit.h"

enum { ITEMS = 30000 }; /* several segments */

/* The model: each item knows whether it should be in the table. */
static struct item {
    uint32_t key;
    bool present;
    unsigned seen;
} items[ITEMS];

static struct bytes key_of(const void *item)
{
    return (struct bytes){item, sizeof(uint32_t)};
}

static void set_present(struct table *table, size_t index, bool present)
{
    struct item *item = &items[index];

    assert_ptr_equal(table_get(table, key_of(item)), item->present ? item : NULL);
    if (present && !item->present)
        table_add(table, item);
    if (!present && item->present)
        table_delete(table, item);
    item->present = present;
}

static struct table table_of(size_t count)
{
    struct table table = {.key_of = key_of};

    for (uint32_t i = 0; i < ITEMS; i++) {
        items[i] = (struct item){.key = i};
        set_present(&table, i, i < count);
    }
    return table;
}

static void see(void *item, void *context)
{
    ((struct item *)item)->seen++;
}

static uint64_t scan_and_see(const struct table *table, uint64_t cursor)
{
    struct buffer found = {0};

    cursor = table_scan(table, cursor, &found);
    for (size_t i = 0; i < BUFFER_COUNT(&found, void *); i++)
        see(BUFFER_ITEMS(&found, void *)[i], NULL);
    buffer_release(&found);
    return cursor;
}

static void assert_each_seen_once(void)
{
    for (size_t i = 0; i < ITEMS; i++) {
        assert_int_equal(items[i].seen, items[i].present);
        items[i].seen = 0;
    }
}

static void random_changes_agree_with_the_model(void **state)
{
    static const unsigned percent_present[] = {90, 5, 60, 0, 100, 0};
    struct table table = table_of(0);
    struct random random = {1};

    for (size_t phase = 0; phase < COUNT_OF(percent_present); phase++) {
        for (unsigned step = 0; step < 3 * ITEMS; step++) {
            bool present = random_below(&random, 100) < percent_present[phase];

            set_present(&table, random_below(&random, ITEMS), present);
            if (step % 10007 == 0)
                table_verify(&table);
        }
    }
    for (size_t i = 0; i < ITEMS; i++)
        set_present(&table, i, false);
    assert_null(table.segments);
}

static void a_walk_a_scan_and_a_release_each_meet_every_item_once(void **state)
{
    static const size_t counts[] = {0, 1, 9, 17, 100, 8193, ITEMS};

    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        struct table table = table_of(counts[i]);
        uint64_t cursor = 0;
        size_t steps = 1;
        void *item;

        for (struct table_walk walk = {.table = &table}; (item = table_next(&walk));)
            see(item, NULL);
        assert_each_seen_once();
        do
            cursor = scan_and_see(&table, cursor);
        while (cursor);
        assert_each_seen_once();
        while (!table_release_some(&table, 100, see, NULL))
            steps++;
        assert_each_seen_once();
        assert_true(steps >= counts[i] / 150);
    }
}

static void a_scan_misses_nothing_while_the_table_grows_and_shrinks(void **state)
{
    enum { STAYING = 500 };
    struct table table = table_of(STAYING);
    struct random random = {2};
    uint64_t cursor = 0;
    size_t count = STAYING;

    do {
        size_t wanted = STAYING + random_below(&random, 4000);

        while (count < wanted)
            set_present(&table, count++, true);
        while (count > wanted)
            set_present(&table, --count, false);
        cursor = scan_and_see(&table, cursor);
    } while (cursor);
    for (size_t i = 0; i < STAYING; i++)
        assert_true(items[i].seen >= 1);
    table_release(&table, NULL);
}

static void every_item_is_drawn_about_as_often(void **state)
{
    enum { COUNT = 100, DRAWS_EACH = 1000 };
    struct table table = table_of(COUNT);
    struct random random = {3};

    for (unsigned i = 0; i < COUNT * DRAWS_EACH; i++)
        see(table_random(&table, &random), NULL);
    for (size_t i = 0; i < COUNT; i++)
        assert_in_range(items[i].seen, 850, 1150);
    table_release(&table, NULL);
    assert_null(table_random(&table, &random));
}

static void resize(struct table *table, size_t expected)
{
    while (table_resize_some(table, expected))
        table_verify(table);
}

static void a_table_is_resized_for_what_is_expected_and_back(void **state)
{
    struct table table = table_of(0);

    resize(&table, ITEMS);
    assert_int_equal(table.bucket_count, 0);
    set_present(&table, 0, true);
    resize(&table, ITEMS);

    size_t buckets = table.bucket_count;

    for (size_t i = 0; i < ITEMS; i++)
        set_present(&table, i, true);
    assert_int_equal(table.bucket_count, buckets);
    resize(&table, 10 * ITEMS);
    assert_int_equal(table.bucket_count, 10 * buckets);
    resize(&table, 0);
    for (size_t i = 0; i < ITEMS; i++)
        set_present(&table, i, false);
    assert_int_equal(table.bucket_count, 0);
}

RUN_TESTS(TEST(a_table_is_resized_for_what_is_expected_and_back),
          TEST(random_changes_agree_with_the_model),
          TEST(a_walk_a_scan_and_a_release_each_meet_every_item_once),
          TEST(a_scan_misses_nothing_while_the_table_grows_and_shrinks),
          TEST(every_item_is_drawn_about_as_often))
