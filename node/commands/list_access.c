#include "node/commands/list_access.h"

bool list_allows(struct call *call, struct args elements)
{
    for (size_t i = 0; i < elements.count; i++)
        if (elements.at[i].length > PACK_LIST_LONGEST_ELEMENT)
            return REFUSE(call, "ERR a list's element must be shorter than 1 GB");
    return true;
}

size_t list_push(struct call *call, struct bytes key, struct entry *entry, enum list_end end,
                 struct args elements, struct args command)
{
    if (!entry)
        entry = keyspace_put(call->db, NULL, key, TYPE_LIST, value_of(pack_list_new(), 0));
    for (size_t i = 0; i < elements.count; i++)
        pack_list_push(list_of(entry), end, elements.at[i], call_pack_size(call));
    call_effect(call, key, EVENT(LIST, end == LIST_HEAD ? "lpush" : "rpush"), command);
    return list_of(entry)->length;
}

void list_shrunk(struct call *call, struct bytes key, struct entry *entry, struct event event,
                 struct args command)
{
    call_effect(call, key, event, command);
    if (!list_of(entry)->length)
        call_delete(call, key, entry, NO_COMMAND);
}

void reply_elements(struct call *call, const struct pack_list *list, struct list_place place,
                    enum list_end towards, size_t count)
{
    struct digits digits;

    while (count--) {
        reply_bulk(call, pack_list_get(list, place, &digits));
        if (count)
            pack_list_step(list, &place, towards);
    }
}
