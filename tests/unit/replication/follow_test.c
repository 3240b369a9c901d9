#include "tests/unit/replication/play.h"

#define SYNCED(now_ms, ...)                                                                        \
    (member_sync_arrived(&member, &(struct message){MESSAGE_SYNC, __VA_ARGS__}, &orders),          \
     tick(now_ms))

static void ask_peer_1(void)
{
    start(3);
    EXPECT(HEAR(1000, 1, MESSAGE_HEARTBEAT, .epoch = 4, .sent_ms = 7),
           "to 1 lease epoch=4 sent_ms=7; dial 1 follow epoch=4 id=44 offset=90");
}

static void an_epoch_is_stored_before_it_is_followed(void **state)
{
    start(3);
    EXPECT(HEAR(1000, 1, MESSAGE_HEARTBEAT, .epoch = 3), "to 1 refuse epoch=4");
    EXPECT(HEAR(1000, 1, MESSAGE_HEARTBEAT, .epoch = 5, .sent_ms = 7), "save");
    EXPECT(saved(1001), "to 1 lease epoch=5 sent_ms=7; dial 1 follow epoch=5 id=44 offset=90");
}

static void a_promise_ends_following_and_outlasts_the_lease(void **state)
{
    ask_peer_1();
    EXPECT(SYNCED(1001, .id = GROUP_ID, .position = {4, 90}), "up to 1 ack offset=90; role");
    EXPECT(HEAR(1100, 2, MESSAGE_PROMISE, .epoch = 5), "hang up; save; role");
    EXPECT(HEAR(1101, 1, MESSAGE_HEARTBEAT, .epoch = 4), "to 1 refuse epoch=5");
    EXPECT(saved(1499), "");
    EXPECT(tick(1500), "to 2 answer epoch=5 position={epoch=4 offset=90} complete");
}

static void a_snapshot_from_behind_or_from_another_group_is_refused(void **state)
{
    ask_peer_1();
    EXPECT(SYNCED(1001, .id = GROUP_ID, .position = {4, 89}, .snapshot_bytes = 9), "hang up");
    ask_peer_1();
    EXPECT(SYNCED(1001, .id = GROUP_ID + 1, .position = {4, 90}, .snapshot_bytes = 9), "hang up");
    ask_peer_1();
    EXPECT(SYNCED(1001, .id = GROUP_ID, .position = {4, 90}, .snapshot_bytes = 9), "receive 1");
    member_snapshot_arrived(&member, &orders);
    EXPECT(tick(1002), "install");
}

static void a_loss_is_stored_before_the_log_is_repaired(void **state)
{
    boot(3, (struct durable){true, true, .promised_epoch = 4});
    member_load_found(&member, (struct load_result){.may_have_lost = true}, &orders);
    EXPECT(tick(0), "save");
    assert_false(member.saving.complete);
    EXPECT(saved(1), "accept");
}

static void it_is_complete_at_the_offset_that_the_primary_had(void **state)
{
    start(3);
    member_log_changed(&member, 90, LOG_STATE_LOSSY, &orders);
    EXPECT(tick(0), "save");
    (void)saved(0);
    EXPECT(HEAR(1000, 1, MESSAGE_HEARTBEAT, .epoch = 4), "to 1 lease epoch=4");
    (void)logged(1000, 90);
    (void)HEAR(1100, 1, MESSAGE_HEARTBEAT, .epoch = 4);
    (void)SYNCED(1101, .id = GROUP_ID, .position = {4, 90}, .offset = 120);
    EXPECT(logged(1102, 119), "up to 1 ack offset=119");
    EXPECT(logged(1103, 120), "up to 1 ack offset=120; save");
    assert_true(member.saving.complete);
}

static void a_link_that_the_primary_has_given_up_is_dialled_again(void **state)
{
    ask_peer_1();
    EXPECT(HEAR(2999, 1, MESSAGE_HEARTBEAT, .epoch = 4), "to 1 lease epoch=4; up to 1 ack");
    EXPECT(HEAR(3000, 1, MESSAGE_HEARTBEAT, .epoch = 4, .feeding = true),
           "to 1 lease epoch=4; up to 1 ack");
    EXPECT(HEAR(3000, 1, MESSAGE_HEARTBEAT, .epoch = 4),
           "to 1 lease epoch=4; hang up; dial 1 follow epoch=4 id=44 offset=90");
}

static const char *link_fails(int64_t now_ms)
{
    member_intake_closed(&member);
    return tick(now_ms);
}

static void one_failed_dial_in_each_epoch_is_repeated_at_once(void **state)
{
    ask_peer_1();
    EXPECT(link_fails(1001), "dial 1 follow epoch=4 id=44 offset=90");
    EXPECT(link_fails(1002), "");
    EXPECT(HEAR(1100, 1, MESSAGE_HEARTBEAT, .epoch = 4),
           "to 1 lease epoch=4; dial 1 follow epoch=4 id=44 offset=90");
    EXPECT(link_fails(1101), "");

    EXPECT(HEAR(1200, 2, MESSAGE_HEARTBEAT, .epoch = 5), "save");
    EXPECT(saved(1201), "to 2 lease epoch=5; dial 2 follow epoch=5 id=44 offset=90");
    EXPECT(link_fails(1202), "dial 2 follow epoch=5 id=44 offset=90");
}

static void a_link_that_has_worked_is_dialled_again_only_at_a_heartbeat(void **state)
{
    ask_peer_1();
    (void)SYNCED(1001, .id = GROUP_ID, .position = {4, 90});
    EXPECT(link_fails(1002), "");
    EXPECT(HEAR(1100, 1, MESSAGE_HEARTBEAT, .epoch = 4),
           "to 1 lease epoch=4; dial 1 follow epoch=4 id=44 offset=90");
}

RUN_TESTS(TEST(an_epoch_is_stored_before_it_is_followed),
          TEST(a_promise_ends_following_and_outlasts_the_lease),
          TEST(a_snapshot_from_behind_or_from_another_group_is_refused),
          TEST(a_loss_is_stored_before_the_log_is_repaired),
          TEST(it_is_complete_at_the_offset_that_the_primary_had),
          TEST(a_link_that_the_primary_has_given_up_is_dialled_again),
          TEST(one_failed_dial_in_each_epoch_is_repeated_at_once),
          TEST(a_link_that_has_worked_is_dialled_again_only_at_a_heartbeat))
