/* Places by name: a sorted set whose scores are geohashes. */
#include "node/commands/geo.h"

#include "node/commands/tables.h"

#include <math.h>

bool call_place(struct call *call, const struct bytes *texts, struct place *place)
{
    return call_double(call, texts[0], &place->longitude) &&
           call_double(call, texts[1], &place->latitude) &&
           (place_is_valid(*place) || REFUSE(call, "ERR invalid longitude,latitude pair %f,%f",
                                             place->longitude, place->latitude));
}

bool call_unit(struct call *call, struct bytes name, double *unit_m)
{
    static const struct {
        const char *name;
        double meters;
    } units[] = {{"M", 1}, {"KM", 1000}, {"FT", 0.3048}, {"MI", 1609.34}};

    for (size_t i = 0; i < COUNT_OF(units); i++) {
        *unit_m = units[i].meters;
        if (bytes_is(name, units[i].name))
            return true;
    }
    return REFUSE(call, "ERR unsupported unit provided. please use M, KM, FT, MI");
}

void reply_place(struct call *call, struct place place)
{
    reply_array(call, 2);
    reply_double(call, place.longitude);
    reply_double(call, place.latitude);
}

/* With four decimals. */
void reply_distance(struct call *call, double distance)
{
    enum { SCALE = 10000 };
    int64_t scaled = llrint(distance * SCALE);
    char text[2 * NUMBER_MAX_LENGTH];
    char *point = number_put(text, scaled / SCALE);
    char *end = number_put(point, SCALE + scaled % SCALE);

    *point = '.'; /* over the 1 that kept the decimals' leading zeros */
    reply_bulk(call, (struct bytes){text, MIN((size_t)(end - text), sizeof(text))});
}

static const struct option_spec geoadd_options[] = {
    {"NX", OPT_FLAG, FIELD(zadd, if_absent), .one_of = 1},
    {"XX", OPT_FLAG, FIELD(zadd, if_present), .one_of = 1},
    {"CH", OPT_FLAG, FIELD(zadd, counts_changed)},
    {0},
};

static void cmd_geoadd(struct call *call)
{
    struct arg_cursor cursor = {call, 2};
    struct zadd zadd = {0};
    struct place place;

    if (!cursor_options(&cursor, geoadd_options, &zadd))
        return;
    if (!cursor_left(&cursor) || cursor_left(&cursor) % 3) {
        reply_syntax_error(call);
        return;
    }
    for (size_t i = cursor.next; i < call->argc; i += 3)
        if (!call_place(call, &call->argv[i], &place))
            return;
    if (!zadd_begin(call, &zadd, cursor_left(&cursor) / 3))
        return;
    for (size_t i = cursor.next; i < call->argc && call_place(call, &call->argv[i], &place); i += 3)
        zadd_member(call, &zadd, call->argv[i + 2], &(double){geohash_score(place)});
    reply_count(call, zadd_finish(call, &zadd));
}

enum { AS_PLACE, AS_HASH };

static void cmd_geopos(struct call *call)
{
    bool as_hash = call->command->variant == AS_HASH;
    struct value zset;

    if (!call_find_zset(call, call->argv[1], &zset))
        return;
    reply_array(call, call->argc - 2);
    for (size_t i = 2; i < call->argc; i++) {
        struct zset_spot spot = zset_find(zset, call->argv[i]);

        if (!spot.found) {
            (as_hash ? reply_null : reply_null_array)(call);
        } else if (as_hash) {
            struct geohash_text text = geohash_text(geohash_place(spot.score));

            reply_bulk(call, (struct bytes){text.letters, sizeof(text.letters)});
        } else {
            reply_place(call, geohash_place(spot.score));
        }
    }
}

static void cmd_geodist(struct call *call)
{
    struct value zset;
    double unit_m = 1;

    if (call->argc > 5) {
        reply_syntax_error(call);
        return;
    }
    if ((call->argc == 5 && !call_unit(call, call->argv[4], &unit_m)) ||
        !call_find_zset(call, call->argv[1], &zset))
        return;

    struct zset_spot from = zset_find(zset, call->argv[2]), to = zset_find(zset, call->argv[3]);

    if (from.found && to.found)
        reply_distance(call, place_distance_m(geohash_place(from.score), geohash_place(to.score)) /
                                 unit_m);
    else
        reply_null(call);
}

const struct command geo_commands[] = {
    {"geoadd", cmd_geoadd, .arity = -5, .flags = CMD_WRITE | CMD_GROWS, .acl = ACL_GEO,
     .keys = {ONE_KEY(KEY_UPDATE)},
     .syntax = "key [NX | XX] [CH] longitude latitude member [longitude latitude member ...]",
     .summary = "Adds places to a sorted set, or moves them."},
    {"geopos", cmd_geopos, .variant = AS_PLACE, .arity = -2, .flags = CMD_READ, .acl = ACL_GEO,
     .keys = {ONE_KEY(KEY_READ)}, .syntax = "key [member ...]",
     .summary = "Reads the longitudes and latitudes of places."},
    {"geohash", cmd_geopos, .variant = AS_HASH, .arity = -2, .flags = CMD_READ, .acl = ACL_GEO,
     .keys = {ONE_KEY(KEY_READ)}, .syntax = "key [member ...]",
     .summary = "Reads places as standard geohash strings."},
    {"geodist", cmd_geodist, .arity = -4, .flags = CMD_READ, .acl = ACL_GEO,
     .keys = {ONE_KEY(KEY_READ)}, .syntax = "key member member [M | KM | FT | MI]",
     .summary = "Tells the distance between two places."},
    {0},
};
