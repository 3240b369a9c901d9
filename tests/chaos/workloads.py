"""What the clients do. Each function is one step, which every host's client repeats."""

import time

from chaos.clients import OK

ACCOUNTS = [f"account:{number}" for number in range(5)]
TRANSFER = "redis.call('DECRBY', KEYS[1], ARGV[1]) return redis.call('INCRBY', KEYS[2], ARGV[1])"

# What Redis's users write for LOCK, EXTEND, UNLOCK and FENCE, with the same replies.
# They allow 2% for drift. KEYS[1] is the name, and ARGV has the other arguments.
SCRIPTS = {
    "LOCK": """if not redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return end
               return {redis.call('INCR', KEYS[1] .. ':token'), ARGV[2] * 0.98, 0}""",
    "EXTEND": """if redis.call('GET', KEYS[1]) ~= ARGV[1] then return end
                 redis.call('PEXPIRE', KEYS[1], ARGV[3], 'GT') return ARGV[3] * 0.98""",
    "UNLOCK": "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1]) or 0",
    "FENCE": """local fence = KEYS[1] .. ':fence'
                if ARGV[1] + 0 < (redis.call('GET', fence) or 0) + 0 then return {err='FENCED'} end
                redis.call('SET', fence, ARGV[1]) return redis.call(unpack(ARGV, 2))""",
}


def writes(client):
    """Some go to any node, to be refused there."""
    member = client.unique()
    at = client.any_node if client.dice.random() < 0.1 else client.primary
    client.call("add", member, ["SADD", "writes", member], at=at)


def registers(client):
    key = f"register:{client.dice.randrange(2)}"
    if client.dice.random() < 0.6:
        client.call("read", key, ["GET", key])
    else:
        value = client.unique()
        client.call("write", (key, value), ["SET", key, value])


def transfers(client):
    """A follower's total may be old, but is that of whole transfers too."""
    source, target = client.dice.sample(ACCOUNTS, 2)
    amount = client.dice.randint(1, 100)
    steps = [["MULTI"], ["DECRBY", source, amount], ["INCRBY", target, amount], ["EXEC"]]
    match client.dice.randrange(4):
        case 0:
            client.call("multi", (source, target, amount), *steps)
        case 1:
            script = ["EVAL", TRANSFER, 2, source, target, amount]
            client.call("script", (source, target, amount), script)
        case 2:
            client.call("audit", None, ["MGET", *ACCOUNTS])
        case 3:
            client.call("audit", None, ["MGET", *ACCOUNTS], at=client.any_node)


def queue(client):
    """Takers outnumber jobs, so they block."""
    if client.dice.random() < 0.45:
        job = client.unique()
        client.call("push", job, ["LPUSH", "queue", job])
    else:
        client.call("take", None, ["BLMOVE", "queue", "taken", "RIGHT", "LEFT", 0.1])


def lock_call(client, argument, command, name, *words):
    """`argument` is the operation's kind and then what its checker needs."""
    if client.cluster.is_picket:
        at = client.primary if command == "FENCE" else client.any_node
        return client.call(argument[0], argument[1:], [command, name, *words], at=at)
    return client.call(argument[0], argument[1:], ["EVAL", SCRIPTS[command], 1, name, *words])


def acquire(client, name, ttl_ms):
    """The owner, and its token or None."""
    owner = client.unique()
    wait = client.dice.choice([[], ["WAIT", 300]])
    grant = lock_call(client, ("lock", owner), "LOCK", name, owner, ttl_ms, *wait)
    return owner, grant.result[0] if grant.outcome == OK and grant.result else None


def locks(client):
    """Holders extend, outstay their time, or leave without a word."""
    dice = client.dice
    ttl_ms = dice.choice([100, 300, 1000])
    owner, token = acquire(client, "lock", ttl_ms)
    if token:
        time.sleep(dice.choice([0, 0.02, 0.02, 0.15]))
        if dice.random() < 0.3:
            lock_call(client, ("extend", owner), "EXTEND", "lock", owner, token, ttl_ms)
            time.sleep(0.05)
    if dice.random() < 0.95:
        lock_call(client, ("unlock", owner), "UNLOCK", "lock", owner)


def counter(client):
    """Reads, adds one and writes. Some stall between the two until their lock has ended."""
    owner, token = acquire(client, "guard", 100)
    if token:
        read = lock_call(client, ("read", token), "FENCE", "guard", token, "GET", "counter")
        time.sleep(client.dice.choice([0, 0, 0, 0, 0.25]))
        if read.outcome == OK:
            value = int(read.result or 0) + 1
            lock_call(
                client, ("write", token, value), "FENCE", "guard", token, "SET", "counter", value
            )
    lock_call(client, ("unlock", owner), "UNLOCK", "guard", owner)


WORKLOADS = {step.__name__: step for step in (writes, registers, transfers, queue, locks, counter)}
