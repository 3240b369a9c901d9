/* A member of a quorum group: every decision that one peer makes about replication, with no I/O.
 * docs/replication.md has the invariants (R1 to R3) and the numbered rules that comments cite.
 *
 * A driver tells the member of each event and carries out the orders that come back. It calls
 * member_advance() after every event, and again at member_deadline_ms(). Drivers and tests may read
 * the struct; only the files of this folder write it, except for `lent_offset`. */
#pragma once
#include "common/base/random.h"
#include "common/peer/join.h"
#include "common/peer/report.h"
#include "replication/backlog.h"
#include "replication/orders.h"
#include "replication/pacer.h"

enum {
    LEASE_MS = 500,
    LEASE_DRIFT_MS = 10, /* over a lease, twice what two clocks may differ by */
    HEARTBEAT_MS = 100,
    SILENCE_MS = 2000, /* after which a primary, a follower or a stream link is given up */
    CANDIDACY_MS = 2 * (LEASE_MS - LEASE_DRIFT_MS),
    JOIN_WAIT_MS = 2 * LEASE_MS,
    JOIN_RETRY_MS = 50,
    HANDOVER_MS = 2000, /* for which a planned failover may keep clients waiting */
    SHIELD_MS = 10000,  /* see struct feed */
};

struct member_config {
    const struct peer_list *peers;
    unsigned self;
    uint64_t backlog_bytes; /* kept for followers that are away */
    uint64_t max_lag_bytes; /* kept for one that is linked, behind the commit offset */
    uint32_t priority;      /* the lowest is the first choice in a planned failover */
};

/* The member's section of the state file. */
struct durable {
    bool joined; /* false stands for no state file */
    bool complete;
    uint64_t promised_epoch;
    uint64_t group_id;  /* marks with any other came with an import, and do not count */
    uint64_t import_id; /* tells one import from another; 0 if it joined without data */
};

extern const struct wire_field durable_fields[];

enum phase { PHASE_JOINING, PHASE_WAITING, PHASE_FOLLOWING, PHASE_STANDING, PHASE_LEADING };

/* What clients may do here. */
enum member_role {
    MEMBER_ABSENT,   /* no data command */
    MEMBER_FOLLOWER, /* read */
    MEMBER_PRIMARY,  /* anything, with output held by member_may_release() */
};

enum data_state { DATA_LOADING, DATA_FOUND, DATA_READY };
enum log_state { LOG_STATE_SOUND, LOG_STATE_STUCK, LOG_STATE_LOSSY };

/* A script that has the data to itself, while events go on. The member then begins nothing that
 * would change the data or its history. */
struct script_hold {
    bool running;
    bool may_write; /* so the log may still grow, and the position is not known */
    bool overdue;   /* so clients are refused */
};

struct joining {
    uint64_t round_id;
    int64_t ask_at_ms;
    bool asked;
    struct join_tally tally;
    struct peer_set forced_among; /* rule 12; empty unless an operator has said so */
};

/* A follower's end of its stream link. */
enum intake { INTAKE_NONE, INTAKE_ASKING, INTAKE_SNAPSHOT, INTAKE_LOADING, INTAKE_STREAM };

struct following {
    unsigned primary;
    int64_t heard_ms;
    struct message heartbeat; /* the newest */
    bool owes_lease;          /* that heartbeat has not been answered */
    bool synced;              /* the data has been a prefix of this primary's */
    enum intake intake;
    int64_t dialled_ms;
    enum { REDIAL_SPARE, REDIAL_DUE, REDIAL_SPENT } redial; /* the one that awaits no heartbeat */
    struct message sync;
    uint64_t acknowledged;
    uint64_t acknowledged_synced;
    bool invited; /* the primary has stepped down in our favour (rule 11) */
};

struct candidacy {
    int64_t ends_ms;
    bool asked;
    uint64_t given_up_epoch;      /* rule 11 */
    struct peer_set forced_among; /* rule 12 */
    struct peer_set heard;        /* with an answer or a refusal */
    struct peer_set not_ahead;    /* of us */
    struct peer_set complete;     /* and not ahead */
};

/* A primary's end of a follower's stream link. */
enum feed_state { FEED_NONE, FEED_QUEUED, FEED_SNAPSHOT, FEED_STREAM };

struct feed {
    enum feed_state state;
    uint64_t began_at; /* our offset at the time */
    uint64_t sent;
    uint64_t needed; /* the backlog keeps the stream from here on */
    uint64_t held;
    uint64_t synced;
    int64_t heard_ms;

    /* During a full sync, and for as long afterwards as the follower is far behind but gaining, it
     * is not let go for its lag. Writers are slowed instead. */
    bool shielded;
    int64_t shield_ends_ms;
    struct pacer pacer;
    bool has_slowed_writers;
};

struct handover {
    struct peer_set targets; /* empty unless a planned failover is under way */
    int64_t began_ms;
    int64_t drained_ms; /* since when a majority has held everything, or INT64_MAX */
};

/* What became of the last epoch that we handed over. */
struct succession {
    uint64_t epoch;
    unsigned target;
    int64_t ends_ms; /* of the target's candidacy */
};

struct leading {
    int64_t beat_at_ms;
    int64_t granted_ms[PEERS_MAX]; /* when the lease ends that each peer gave */
    uint32_t priorities[PEERS_MAX];
    int64_t lease_end_ms;
    uint64_t commit_offset; /* 0 until a majority holds our mark */
    bool has_served;
    bool lapsed;
    struct feed feeds[PEERS_MAX];
    struct handover handover;
};

struct member {
    const struct member_config *config;
    struct random random;
    enum phase phase;
    enum member_role role;

    struct durable durable; /* as decided */
    struct durable saving;
    struct durable saved;
    bool is_saving;

    enum data_state data;
    enum log_state log;
    bool has_data;
    struct script_hold script;
    struct history history;
    struct backlog backlog; /* its end is our offset */
    uint64_t lent_offset;   /* the driver's to set: nodes outside the group need it from here on */
    uint64_t held_offset;
    uint64_t synced_offset;
    uint64_t installing_group_id; /* of the snapshot that is being installed, or 0 */

    uint64_t heard_epoch;   /* the highest that a peer has named in a refusal */
    int64_t lease_given_ms; /* until when a primary may count on us */
    bool owes_answer;
    unsigned candidate; /* whom that answer is for */
    struct succession succession;
    const char *called_off; /* why our last planned failover was, or null */

    /* Each is good in its own phase only. */
    struct joining joining;
    struct following following;
    struct candidacy candidacy;
    struct leading leading;
};

/* Borrows `config`. `durable` is all zero without a state file. The member begins as loading. */
void member_init(struct member *member, const struct member_config *config, struct durable durable,
                 uint64_t seed, int64_t now_ms);
void member_release(struct member *member);

/* Does all that has become due or possible. */
void member_advance(struct member *member, int64_t now_ms, struct orders *out);

/* INT64_MAX if only an event can change anything. */
int64_t member_deadline_ms(const struct member *member, int64_t now_ms);

/* ---- Events from peers and sentinels ---- */

/* A control message. `now_ms` was read after it arrived. */
void member_receive(struct member *member, unsigned from, const struct message *message,
                    int64_t now_ms, struct orders *out);

/* Stands for an epoch above `above_epoch`, or says why not. Safe whoever asks, and whenever. */
MUST_USE bool member_take_over(struct member *member, uint64_t above_epoch, int64_t now_ms,
                               struct orders *out, struct error *error);

/* Begins a planned failover to one of `targets`, or with none, to any follower (rule 11). */
MUST_USE bool member_hand_over(struct member *member, struct peer_set targets, int64_t now_ms,
                               struct orders *out, struct error *error);

/* An operator vouches that all but the other peers that are `present` are gone for good (rule 12).
 * Both are refused unless those make a majority with this one. The first does nothing once the
 * member has joined. */
MUST_USE bool member_force_join(struct member *member, struct peer_set present, struct orders *out,
                                struct error *error);
MUST_USE bool member_force_take_over(struct member *member, struct peer_set present, int64_t now_ms,
                                     struct orders *out, struct error *error);

/* ---- Events from the data and the disk ---- */

void member_saved(struct member *member);

/* A load begins with a snapshot as of `offset`. */
void member_load_began(struct member *member, uint64_t offset);

/* The snapshot's last mark, or one in the stream after it. Any other text is ignored. */
void member_saw_mark(struct member *member, struct bytes text);

/* Whole commands and transactions that the data now reflects, whether loaded, followed or our own.
 * Offsets count these bytes. */
void member_append(struct member *member, struct bytes stream);

struct load_result {
    bool may_have_lost; /* part of the log: there is none, or it is torn, or was left unsynced */
    bool has_data;
    uint64_t fingerprint; /* of the snapshot that it began with */
};

/* A start's load has read everything and changed no file. ORDER_ACCEPT_LOG follows. */
void member_load_found(struct member *member, struct load_result result, struct orders *out);

/* After ORDER_ACCEPT_LOG or ORDER_INSTALL: the data and the files agree. */
void member_load_ended(struct member *member, struct orders *out);

/* STUCK: it cannot be written. LOSSY: an fsync has failed, so what it held may be gone. */
void member_log_changed(struct member *member, uint64_t held_offset, enum log_state state,
                        struct orders *out);

/* How much of the log an fsync has covered. Only WAITAOF depends on it. */
void member_log_synced(struct member *member, uint64_t offset);

/* A script has the data, or is overdue, or has ended. Its writes are appended before the member
 * next advances. */
void member_script_changed(struct member *member, bool running, bool overdue);

/* ---- Events on a follower's stream link ---- */

void member_sync_arrived(struct member *member, const struct message *sync, struct orders *out);
void member_snapshot_arrived(struct member *member, struct orders *out);

/* Also for a dial that failed. Not after ORDER_HANG_UP. */
void member_intake_closed(struct member *member);

/* ---- Events on a primary's stream links ---- */

/* The link takes the place of any other from that peer. */
void member_feed_opened(struct member *member, unsigned peer, const struct message *follow,
                        int64_t now_ms, struct orders *out);
void member_feed_acknowledged(struct member *member, unsigned peer, uint64_t offset,
                              int64_t now_ms);
void member_feed_synced(struct member *member, unsigned peer, uint64_t offset);

/* Not after ORDER_DROP. */
void member_feed_closed(struct member *member, unsigned peer);

/* After ORDER_SNAPSHOT: it is of the data as of `offset`; then it is ready, or with size 0, failed.
 * One that begins before the last has ended replaces it. */
void member_snapshot_began(struct member *member, uint64_t offset, struct orders *out);
void member_snapshot_ended(struct member *member, uint64_t size_bytes, struct orders *out);

/* Lends the next bytes for a follower, at most `limit`, until the next step, and counts them as
 * sent. Empty if there are none. */
struct bytes member_feed_take(struct member *member, unsigned peer, size_t limit);

/* ---- Questions ---- */

static inline uint64_t member_offset(const struct member *member)
{
    return member->backlog.end_offset;
}

/* The last mark of our group in the log; all zero if there is none. */
struct mark member_mark(const struct member *member);

/* Without a mark it is 0:1 for an import and 0:0 for no data (rule 9). */
struct position member_position(const struct member *member);

/* Whether this is a primary with the lease, whose mark a majority holds (rule 4). */
bool member_is_serving(const struct member *member, int64_t now_ms);

/* Whether held output may leave, and up to which stamp (rule 3). `now_ms` must have been read
 * after the commands arrived that made the output. */
MUST_USE bool member_may_release(const struct member *member, int64_t now_ms, uint64_t *offset);

/* Whether a primary must take no more writes for now, since it is too far ahead of the majority or
 * of a follower that takes a full sync. */
bool member_is_congested(const struct member *member);

/* How far behind a linked follower may be. */
static inline uint64_t member_lag_limit(const struct member *member)
{
    return MAX(member->config->max_lag_bytes, member->config->backlog_bytes);
}

/* Whether a primary must run no data command, and expire and evict nothing (rule 11). */
bool member_is_handing_over(const struct member *member);

/* Whether that is so, or the target may still need our vote. A node that is stopping waits. */
bool member_awaits_successor(const struct member *member, int64_t now_ms);

/* Fills in what the member knows, which is all but the announced addresses, the run id, the
 * priority and the sentinels. `linked` are the other peers whose control links are up. */
void member_report(const struct member *member, struct peer_set linked, int64_t now_ms,
                   struct report *report);
