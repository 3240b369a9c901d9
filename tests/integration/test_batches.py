"""What a node does for many requests at once changes nothing that a client can see."""

import random

from harness import wait_until
from harness.files import LOGGED

MEMBERS = 5000  # enough for a collection's members to be prefetched
LOOK_UPS = [
    *("SADD K M", "SREM K M", "SISMEMBER K M", "HSET K M S", "HGET K M", "HDEL K M"),
    *("ZADD K S M", "ZADD K XX CH S M", "ZREM K M", "ZSCORE K M", "ZRANK K M", "ZINCRBY K S M"),
    *("ZRANGE K S inf BYSCORE LIMIT 0 2", "ZCOUNT K S S", "ZADD K", "ZADD K S", "HGET K"),
]


def filled(node):
    client = node.connect()
    pairs = [word for i in range(MEMBERS) for word in (i, i)]
    client.call("SADD", "set", *range(MEMBERS))
    client.call("HSET", "hash", *pairs)
    client.call("ZADD", "zset", *pairs)
    client.call("ZADD", "small", 1, 1)
    client.call("RPUSH", "list", 1)
    client.call("SET", "string", "x" * 1000)
    return client


def test_look_ups_with_any_arguments_get_the_same_replies_in_a_pipeline(lab):
    dice = random.Random(1)

    def word(blank, key):
        odd = dice.choice(["", "nan", "-inf", "(1", "x" * 300])
        chosen = odd if dice.random() < 0.1 else dice.randrange(2 * MEMBERS)
        return {"K": key, "M": chosen, "S": chosen}.get(blank, blank)

    commands = [
        [word(blank, key) for blank in dice.choice(LOOK_UPS).split()]
        for key in ["set", "hash", "zset", "small", "list", "string", "absent"] * 5
        for _ in range(80)
    ]
    commands.insert(-400, ["FLUSHALL"])  # in the midst of a batch that was fetched ahead
    together, singly = filled(lab.node()), filled(lab.node())
    expected = [repr(singly.pipeline([command])[0]) for command in commands]
    assert list(map(repr, together.pipeline(commands))) == expected


def test_large_writes_of_many_clients_reach_the_log_and_a_replica_in_order(lab):
    primary = lab.node(**LOGGED, repl_diskless_sync_delay=0)
    replica = lab.node()
    replica.call("REPLICAOF", "127.0.0.1", primary.port)
    wait_until(lambda: replica.info("replication")["master_link_status"] == "up")
    clients = [primary.connect() for _ in range(8)]
    for _ in range(5):
        for number, client in enumerate(clients):
            client.send("RPUSH", "list", b"%d" % number * 100_000)
    places = {client.read(): number for number, client in enumerate(clients) for _ in range(5)}
    wait_until(lambda: replica.call("LLEN", "list") == 40)
    primary.kill()
    expected = [b"%d" % places[place] * 100_000 for place in range(1, 41)]
    for node in (replica, primary.start()):
        assert node.call("LRANGE", "list", 0, -1) == expected
