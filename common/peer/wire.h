/* The one codec between plain structs and msgpack, for peer messages and stored state.
 *
 * A struct is described by a table of rows, and travels as a map from each row's tag to its value.
 * Zeros are left out. A reader skips the tags that it does not know and takes missing ones as
 * zero, so a format grows by new rows. A tag keeps its meaning for ever.
 *
 *     static const char *const kind_names[] = {"none", "promise", "refuse", NULL};
 *
 *     const struct wire_field message_fields[] = {
 *         {1, "kind", WIRE_ENUM, FIELD(message, kind), .names = kind_names},
 *         {2, "epoch", WIRE_UNSIGNED, FIELD(message, epoch)},
 *         {3, "at", WIRE_RECORD, FIELD(message, position), .fields = position_fields},
 *         {4, "acks", WIRE_SIGNED, WIRE_ARRAY(message, acks, ack_count)},
 *         {0},
 *     }; */
#pragma once
#include "common/base/buffer.h"
#include "common/base/error.h"

enum wire_type {
    WIRE_UNSIGNED, /* an integer of any width */
    WIRE_SIGNED,
    WIRE_ENUM, /* printed by name. A newer sender's value may have none: ignore it */
    WIRE_BOOL,
    WIRE_BYTES,  /* a struct bytes; once decoded, a view of the input */
    WIRE_TEXT,   /* a char array that holds a C string */
    WIRE_RECORD, /* a struct */
};

struct wire_field {
    uint8_t tag; /* from 1 */
    const char *name;
    enum wire_type type;
    struct field field;
    const struct wire_field *fields; /* of a WIRE_RECORD */
    const char *const *names;        /* of a WIRE_ENUM's values from 0 on, ended by null */
    size_t item_size;                /* these two are set by WIRE_ARRAY */
    struct field count;
};

/* In place of FIELD: `member` is a C array, and the unsigned `counter` says how much is used. */
#define WIRE_ARRAY(type, member, counter)                                                          \
    FIELD(type, member), .item_size = sizeof(((struct type *)0)->member[0]),                       \
                         .count = FIELD(type, counter)

/* The encoding of any record that is all zeros. */
#define WIRE_EMPTY_RECORD BYTES("\x80")

/* A struct address, as a WIRE_RECORD. */
extern const struct wire_field wire_address_fields[];

/* Appends the record to `out`. */
void wire_encode(const struct wire_field *fields, const void *record, struct buffer *out);

/* Sets every member that has a row, and no other. Fails if `input` is not exactly one record, or
 * if a value does not fit its member. */
MUST_USE bool wire_decode(const struct wire_field *fields, struct bytes input, void *record,
                          struct error *error);

/* Appends the record as one line, without zeros, and with a leading enum and true flags bare:
 *
 *     promise epoch=5 at={epoch=4 offset=90} acks=[1 0 7] name=jobs complete */
void wire_print(const struct wire_field *fields, const void *record, struct buffer *out);
