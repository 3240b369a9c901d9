/* New libraries are first put on a shelf of their own, and moved over once all of them fit. */
#include "node/scripting/catalog.h"

#include "common/format/rdb_reader.h"

static struct bytes library_key(const void *library)
{
    return bytes_of(((const struct library *)library)->name);
}

static void shelf_add(struct shelf *shelf, struct library *library)
{
    shelf->by_name.key_of = library_key;
    shelf->functions.key_of = function_key;
    list_append(&shelf->libraries, &library->link);
    table_add(&shelf->by_name, library);
    LIST_EACH(function, &library->functions, function, link)
        table_add(&shelf->functions, function);
}

static struct library *shelf_take(struct shelf *shelf, struct library *library)
{
    list_remove(&shelf->libraries, &library->link);
    table_delete(&shelf->by_name, library);
    LIST_EACH(function, &library->functions, function, link)
        table_delete(&shelf->functions, function);
    return library;
}

static void shelf_release(struct shelf *shelf, struct vm *vm)
{
    table_release(&shelf->by_name, NULL);
    table_release(&shelf->functions, NULL);
    LIST_EACH(library, &shelf->libraries, library, link)
        library_free(library, vm);
    *shelf = (struct shelf){0};
}

static struct library *shelf_find(const struct shelf *shelf, struct bytes name)
{
    return shelf->libraries.count ? table_get(&shelf->by_name, name) : NULL;
}

/* Whether the library's names are free on the shelf. Libraries there that have a namesake in
 * `replacing`, which may be null, count as gone. */
static bool shelf_fits(const struct shelf *shelf, const struct library *library,
                       const struct shelf *replacing, struct error *error)
{
    if (!shelf->libraries.count)
        return true;
    if (!replacing && shelf_find(shelf, library_key(library)))
        return FAIL(error, "Library %s already exists", library->name);
    LIST_EACH(function, &library->functions, function, link) {
        const struct function *other = table_get(&shelf->functions, function->key);

        if (other && !(replacing && shelf_find(replacing, library_key(other->library))))
            return FAIL(error, "Function %s already exists", function->script.name);
    }
    return true;
}

static struct library *stage(struct catalog *catalog, struct shelf *staged, struct call *call,
                             struct bytes source, struct error *error)
{
    if (!catalog->vm)
        catalog->vm = runner_open_vm(catalog->runner);

    struct library *library = library_new(catalog->runner, catalog->vm, call, source, error);

    if (!library)
        return NULL;
    if (!shelf_fits(staged, library, NULL, error)) {
        library_free(library, catalog->vm);
        return NULL;
    }
    shelf_add(staged, library);
    return library;
}

static bool commit(struct catalog *catalog, struct shelf *staged, enum catalog_policy policy,
                   struct error *error)
{
    if (policy == CATALOG_FLUSH)
        shelf_release(&catalog->shelf, catalog->vm);
    LIST_EACH(library, &staged->libraries, library, link)
        if (!shelf_fits(&catalog->shelf, library, policy == CATALOG_REPLACE ? staged : NULL, error))
            return false;
    LIST_EACH(library, &staged->libraries, library, link)
        catalog_delete(catalog, library_key(library));
    LIST_EACH(library, &staged->libraries, library, link)
        shelf_add(&catalog->shelf, shelf_take(staged, library));
    return true;
}

const struct library *catalog_load(struct catalog *catalog, struct call *call, struct bytes source,
                                   enum catalog_policy policy, struct error *error)
{
    struct shelf staged = {0};
    const struct library *library = stage(catalog, &staged, call, source, error);

    if (library && policy == CATALOG_APPEND && shelf_find(&catalog->shelf, library_key(library))) {
        error_set(error, "Library '%s' already exists", library->name);
        library = NULL;
    }
    if (library && !commit(catalog, &staged, policy, error))
        library = NULL;
    shelf_release(&staged, catalog->vm);
    return library;
}

static bool stage_payload(struct catalog *catalog, struct shelf *staged, struct call *call,
                          struct rdb_reader *reader, struct error *error)
{
    while (reader->at < reader->input.length) {
        if (rdb_read_byte(reader) != RDB_OP_FUNCTION)
            return FAIL(error, "given type is not a function");

        struct bytes source = rdb_read_string(reader, &reader->text_scratch);

        if (reader->failed)
            return FAIL(error, "Failed loading library payload");
        if (!stage(catalog, staged, call, source, error))
            return false;
    }
    return true;
}

bool catalog_restore(struct catalog *catalog, struct call *call, struct bytes payload,
                     enum catalog_policy policy, struct error *error)
{
    struct shelf staged = {0};
    struct rdb_reader reader;
    bool ok = (rdb_open_payload(&reader, payload) ||
               FAIL(error, "DUMP payload version or checksum are wrong")) &&
              stage_payload(catalog, &staged, call, &reader, error) &&
              commit(catalog, &staged, policy, error);

    shelf_release(&staged, catalog->vm);
    rdb_reader_release(&reader);
    return ok;
}

void catalog_save(const struct catalog *catalog, struct rdb_writer *writer)
{
    LIST_EACH(library, &catalog->shelf.libraries, library, link)
        rdb_write_function(writer, blob_bytes(library->source));
}

const struct script *catalog_find(struct catalog *catalog, struct bytes function_name)
{
    if (!catalog->shelf.libraries.count)
        return NULL;

    struct buffer *key = &catalog->vm->scratch;

    buffer_clear(key);
    for (size_t i = 0; i < function_name.length; i++)
        buffer_append_byte(key, ascii_lower(function_name.data[i]));

    const struct function *function = table_get(&catalog->shelf.functions, buffer_bytes(key));

    return function ? &function->script : NULL;
}

bool catalog_delete(struct catalog *catalog, struct bytes library_name)
{
    struct library *library = shelf_find(&catalog->shelf, library_name);

    if (library)
        library_free(shelf_take(&catalog->shelf, library), catalog->vm);
    return library != NULL;
}

void catalog_flush(struct catalog *catalog)
{
    shelf_release(&catalog->shelf, NULL);
    runner_close_vm(catalog->runner, &catalog->vm);
}
