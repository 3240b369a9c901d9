/* Reads replies, RESP2 and RESP3, in place and one value at a time: an aggregate is its header,
 * and the values that follow are its elements. */
#pragma once
#include "common/base/resp.h"

struct resp_value {
    char type;         /* the first byte on the wire; '_' also for RESP2's two nulls */
    struct bytes text; /* of a string, error, double or boolean; a verbatim one has its "txt:" */
    int64_t number;    /* an integer, or the number of an aggregate's elements or a map's pairs */
};

/* Reads one value, and moves `*input` past it if it is complete. */
MUST_USE enum resp_status resp_read(struct bytes *input, struct resp_value *value);

/* Cuts one whole reply, with all that it contains, off the front of `*input`. */
MUST_USE enum resp_status resp_cut_reply(struct bytes *input, struct bytes *reply);

/* The next value of a reply that is known to be whole; a null once there is none. */
struct resp_value resp_next(struct bytes *reply);

/* The same as it is on the wire, with all that it contains; empty once there is none. */
struct bytes resp_next_whole(struct bytes *reply);

/* Of an array of names and strings in turn, the string with this name; its `data` is null if there
 * is none. */
struct bytes resp_field(struct bytes reply, struct bytes name);

/* How many values follow as direct parts of this one. */
size_t resp_part_count(struct resp_value value);
