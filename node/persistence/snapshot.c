#include "node/persistence/snapshot.h"

#include "common/base/version.h"
#include "common/io/clock.h"
#include "common/io/file.h"

#include <fcntl.h>
#include <unistd.h>

enum { WRITER_ROOM_BYTES = 1 << 20 };

#define AUX_OFFSET "picket-offset"
#define AUX_HISTORY "picket-history"
#define AUX_CONTINUED "picket-continued"
#define AUX_FINGERPRINT "picket-fingerprint"
#define AUX_STREAM_DB "repl-stream-db"

static void write_number(struct rdb_writer *rdb, const char *name, int64_t number)
{
    struct digits digits;

    rdb_write_aux(rdb, name, number_format(&digits, number));
}

/* Writeback starts at once, so that the log's fsyncs never queue behind a whole snapshot. */
static void drain(void *owner, struct bytes bytes)
{
    struct snapshot_writer *writer = owner;

    writer->failed = writer->failed || !file_write(writer->fd, bytes, &writer->error);
    if (writer->durable)
        sync_file_range(writer->fd, (off_t)(writer->rdb.drained_bytes - bytes.length), 0,
                        SYNC_FILE_RANGE_WRITE);
}

void snapshot_writer_init(struct snapshot_writer *writer, const struct keyspace *keyspace,
                          const struct catalog *catalog, const struct snapshot_label *label,
                          bool compress)
{
    struct rdb_writer *rdb = &writer->rdb;
    int64_t now_ms = clock_unix_ms();

    *writer = (struct snapshot_writer){.rdb = {compress, .owner = writer},
                                       .keyspace = keyspace,
                                       .drop_before_ms = label->continued ? 0 : now_ms};
    buffer_reserve(&rdb->output, WRITER_ROOM_BYTES);
    rdb_write_header(rdb);
    rdb_write_aux(rdb, "redis-ver", BYTES(REDIS_VERSION));
    write_number(rdb, "ctime", now_ms / 1000);
    write_number(rdb, RDB_AUX_LABEL, RDB_LABEL_VERSION);
    write_number(rdb, AUX_OFFSET, (int64_t)label->offset);
    rdb_write_aux(rdb, AUX_HISTORY, buffer_bytes(&label->history));
    write_number(rdb, AUX_CONTINUED, label->continued);
    write_number(rdb, AUX_FINGERPRINT, (int64_t)label->fingerprint);
    write_number(rdb, AUX_STREAM_DB, label->stream_db);
    catalog_save(catalog, rdb);
}

void snapshot_writer_release(struct snapshot_writer *writer)
{
    rdb_writer_release(&writer->rdb);
}

/* Entries lie all over memory, so each batch is fetched before any of it is read. */
static void write_database(struct snapshot_writer *writer, const struct db *db)
{
    struct table_walk walk = {.table = &db->table};
    const struct entry *batch[SNAPSHOT_BATCH_KEYS];

    rdb_write_database(&writer->rdb, db->index, db->table.count, db->expiring);
    for (size_t left = db->table.count, count; left && !writer->failed; left -= count) {
        count = MIN(left, COUNT_OF(batch));
        for (size_t i = 0; i < count; i++)
            table_prefetch_item(batch[i] = table_next(&walk));
        for (size_t i = 0; i < count; i++) {
            int64_t deadline_ms = entry_deadline(batch[i]);

            if (deadline_ms && deadline_ms < writer->drop_before_ms)
                continue;
            rdb_write_key(&writer->rdb, entry_key(batch[i]), deadline_ms);
            entry_save(batch[i], &writer->rdb);
        }
    }
}

bool snapshot_write(struct snapshot_writer *writer, int fd, bool durable, struct error *error)
{
    writer->fd = fd;
    writer->durable = durable;
    writer->rdb.drain = drain;
    for (size_t i = 0; i < writer->keyspace->db_count; i++)
        if (writer->keyspace->dbs[i].table.count)
            write_database(writer, &writer->keyspace->dbs[i]);

    struct bytes header = rdb_write_end(&writer->rdb);

    if (writer->failed)
        return FAIL(error, "%s", writer->error.text);
    if (lseek(fd, 0, SEEK_SET) != 0 || !file_write(fd, header, error) ||
        lseek(fd, 0, SEEK_SET) != 0)
        return FAIL_ERRNO(error, "write failed");
    return !durable || fsync(fd) == 0 || FAIL_ERRNO(error, "fsync failed");
}

static bool has_database(struct snapshot_loader *loader, uint64_t index)
{
    if (index >= loader->keyspace->db_count)
        RDB_REFUSE(&loader->reader, "raise that setting",
                   "it uses database %zu, but `databases` is %zu", (size_t)index,
                   loader->keyspace->db_count);
    return !loader->reader.failed;
}

static void read_label_field(struct snapshot_loader *loader, struct bytes name, struct bytes text)
{
    struct snapshot_label *label = &loader->label;
    int64_t number;

    if (bytes_is(name, AUX_HISTORY))
        buffer_append(&label->history, text);
    else if (!number_parse(text, &number))
        return;
    else if (bytes_is(name, AUX_OFFSET) && number >= 0)
        label->offset = (uint64_t)number;
    else if (bytes_is(name, AUX_CONTINUED))
        label->continued = number != 0;
    else if (bytes_is(name, AUX_FINGERPRINT))
        label->fingerprint = (uint64_t)number;
    else if (bytes_is(name, AUX_STREAM_DB) && number >= 0 && has_database(loader, (uint64_t)number))
        label->stream_db = (unsigned)number;
}

static bool next_record(struct snapshot_loader *loader)
{
    loader->has_record = rdb_read_record(&loader->reader, &loader->record);
    return loader->has_record;
}

void snapshot_loader_open(struct snapshot_loader *loader, struct keyspace *keyspace,
                          struct catalog *catalog, struct bytes file, bool continued)
{
    *loader = (struct snapshot_loader){.keyspace = keyspace, .catalog = catalog};
    if (!rdb_open_file(&loader->reader, file))
        return;
    while (next_record(loader) && loader->record.kind == RDB_RECORD_AUX)
        read_label_field(loader, loader->record.name, loader->record.text);
    if (!continued && !loader->label.continued)
        loader->drop_before_ms = clock_unix_ms();
}

void snapshot_loader_release(struct snapshot_loader *loader)
{
    if (loader->value.word)
        reclaim_value(&loader->keyspace->reclaim, type_of_source(&loader->source), loader->value);
    rdb_value_release(&loader->source);
    rdb_reader_release(&loader->reader);
    buffer_release(&loader->label.history);
    *loader = (struct snapshot_loader){0};
}

static void insert_batch(struct snapshot_loader *loader)
{
    if (loader->batch_count)
        table_prefetch(&loader->db->table, loader->hashes, loader->batch_count);
    for (size_t i = 0; i < loader->batch_count; i++) {
        struct entry *entry = loader->batch[i];

        if (table_find(&loader->db->table, entry_key(entry), loader->hashes[i])) {
            rdb_fail(&loader->reader, "the key \"%.*s\" has come twice",
                     BYTES_SHOWN(entry_key(entry)));
            reclaim_entry(&loader->keyspace->reclaim, entry);
        } else {
            keyspace_insert(loader->db, entry, loader->hashes[i]);
        }
    }
    loader->loaded_keys += loader->batch_count;
    loader->batch_count = 0;
}

static void add_entry(struct snapshot_loader *loader, struct entry *entry)
{
    const struct rdb_record *record = &loader->record;
    struct db *db = &loader->keyspace->dbs[record->database];

    if (UNLIKELY(loader->instead_of_insert)) {
        loader->instead_of_insert(loader);
        reclaim_entry(&loader->keyspace->reclaim, entry);
        return;
    }
    if (record->deadline_ms && record->deadline_ms < loader->drop_before_ms) {
        reclaim_entry(&loader->keyspace->reclaim, entry);
        loader->expired_keys++;
        return;
    }
    if (db != loader->db)
        insert_batch(loader);
    loader->db = db;
    loader->batch[loader->batch_count] = entry;
    loader->hashes[loader->batch_count++] = hash_bytes(record->name);
}

/* False if the value has paused. */
static bool load_key(struct snapshot_loader *loader)
{
    const struct rdb_record *record = &loader->record;
    struct rdb_value *source = &loader->source;

    if (!has_database(loader, record->database))
        return true;
    if (record->type == RDB_STRING) {
        struct bytes string = rdb_read_string(&loader->reader, &source->scratch[0]);

        add_entry(loader, entry_new_string(record->name, string, record->deadline_ms));
        return true;
    }
    if (!rdb_value_resume(source))
        rdb_value_open(source, &loader->reader, record->type);

    enum type type = type_of_source(source);

    value_types[type]->load(&loader->value, source, loader->keyspace->limits);
    if (source->paused)
        return false;
    if (loader->value.word)
        add_entry(loader, entry_new(record->name, type, loader->value, record->deadline_ms));
    loader->value = (struct value){0};
    return true;
}

static void load_library(struct snapshot_loader *loader)
{
    struct error error;

    if (!catalog_load(loader->catalog, NULL, loader->record.text, CATALOG_APPEND, &error))
        rdb_fail(&loader->reader, "a function library does not load: %s", error.text);
}

static bool has_more(const struct snapshot_loader *loader)
{
    return loader->has_record && !loader->reader.failed;
}

/* What the file announces, as far as the keys so far bear it out: the checksum comes last. */
static size_t expected_keys(const struct snapshot_loader *loader)
{
    const struct rdb_reader *reader = &loader->reader;

    return MIN(reader->database_keys,
               loader->db->table.count * (reader->input.length / reader->at + 1));
}

/* The table that is being filled gets the size that is expected. At the end, each gets the
 * size of what has come. False if there was nothing to do. */
static bool resize_tables_some(struct snapshot_loader *loader)
{
    struct keyspace *keyspace = loader->keyspace;

    if (!loader->db)
        return false;
    if (has_more(loader))
        return loader->db->index == loader->reader.database &&
               table_resize_some(&loader->db->table, expected_keys(loader));
    for (size_t i = 0; i < keyspace->db_count; i++)
        if (table_resize_some(&keyspace->dbs[i].table, 0))
            return true;
    return false;
}

bool snapshot_load_some(struct snapshot_loader *loader)
{
    enum { STEP_BYTES = 8 * 1024 };
    size_t end = loader->reader.at + STEP_BYTES;

    if (resize_tables_some(loader))
        return true;
    while (has_more(loader) && loader->batch_count < SNAPSHOT_BATCH_KEYS &&
           loader->reader.at < end) {
        if (loader->record.kind == RDB_RECORD_FUNCTION)
            load_library(loader);
        if (loader->record.kind == RDB_RECORD_KEY && !load_key(loader))
            break;
        next_record(loader);
    }
    insert_batch(loader);
    return has_more(loader) || resize_tables_some(loader);
}
