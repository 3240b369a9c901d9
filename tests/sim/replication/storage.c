#include "tests/sim/replication/storage.h"

struct bytes storage_whole_lines(struct bytes text)
{
    while (text.length && text.data[text.length - 1] != '\n')
        text.length--;
    return text;
}

void storage_run_lines(struct process *process, struct bytes lines)
{
    for (struct bytes rest = lines; rest.length;)
        member_saw_mark(&process->member, bytes_cut(&rest, '\n'));
    buffer_append(&process->data, lines);
    member_append(&process->member, lines);
}

void storage_run_own_line(struct process *process, struct bytes text)
{
    size_t from = process->data.length;

    buffer_append(&process->data, text);
    buffer_append_byte(&process->data, '\n');
    member_append(&process->member, bytes_after(buffer_bytes(&process->data), from));
}

uint64_t storage_last_bytes(struct bytes data)
{
    uint64_t last = 0;

    if (data.length >= sizeof(last))
        memcpy(&last, data.data + data.length - sizeof(last), sizeof(last));
    return last;
}

void storage_load(struct process *process, struct bytes lines, size_t snapshot_length)
{
    struct bytes last_mark = {0};
    struct mark mark;

    buffer_clear(&process->data);
    buffer_append(&process->data, (struct bytes){lines.data, snapshot_length});
    for (struct bytes rest = buffer_bytes(&process->data); rest.length;) {
        struct bytes line = bytes_cut(&rest, '\n');

        if (mark_parse(line, &mark))
            last_mark = line;
    }
    member_load_began(&process->member, snapshot_length);
    member_saw_mark(&process->member, last_mark);
    storage_run_lines(process, bytes_after(lines, snapshot_length));
    process->logged = process->synced = lines.length;
    process->verified = 0;
}

void storage_load_own_log(struct sim_node *node)
{
    struct sim_host *host = node->host;
    struct bytes file = sim_file_read(host, FILE_LOG);
    struct bytes lines = storage_whole_lines(file);
    struct bytes first = {file.data, (size_t)sim_between(host->sim, 0, (int64_t)lines.length)};
    bool rebooted = !bytes_equal(sim_file_read(host, FILE_BOOT), sim_boot_id(host));

    storage_load(node->process, lines, storage_whole_lines(first).length);
    member_load_found(&node->process->member,
                      (struct load_result){
                          .may_have_lost = !sim_file_exists(host, FILE_BOOT) ||
                                           lines.length < file.length ||
                                           (rebooted && !node->group->fsync_always),
                          .has_data = lines.length > 0,
                          .fingerprint = lines.length ? (uint8_t)lines.data[0] : 0,
                      },
                      &node->process->orders);
}

uint64_t storage_log_tag(const struct process *process)
{
    return process->log_generation << 32 | process->logged;
}

void storage_accept_log(struct sim_node *node)
{
    if (sim_file_exists(node->host, FILE_LOG))
        sim_file_truncate(node->host, FILE_LOG, node->process->logged);
    else
        sim_file_set(node->host, FILE_LOG, BYTES(""));
    sim_file_set(node->host, FILE_BOOT, sim_boot_id(node->host));
    sim_file_sync(node->host, FILE_LOG, storage_log_tag(node->process));
}

void storage_write_log(struct sim_node *node)
{
    struct process *process = node->process;
    enum log_state state = node->disk_full ? LOG_STATE_STUCK : LOG_STATE_SOUND;

    if (process->log_is_lossy)
        state = LOG_STATE_LOSSY;
    if (process->member.data != DATA_READY)
        return;
    if (state == LOG_STATE_SOUND && process->logged < process->data.length) {
        sim_file_append(node->host, FILE_LOG,
                        bytes_after(buffer_bytes(&process->data), process->logged));
        process->logged = process->data.length;
        if (node->group->fsync_always)
            sim_file_sync(node->host, FILE_LOG, storage_log_tag(process));
    }
    member_log_changed(&process->member,
                       node->group->fsync_always ? process->synced : process->logged, state,
                       &process->orders);
    member_log_synced(&process->member, process->synced);
}

void storage_rewrite_log(struct sim_node *node)
{
    struct process *process = node->process;

    if (node->disk_full) {
        sim_node_wake_within(node, TIMER_REWRITE, 200);
        return;
    }
    sim_file_replace(node->host, FILE_LOG, buffer_bytes(&process->data),
                     process->log_generation << 32 | process->data.length);
}

/* The page cache is taken to keep those bytes for as long as a write of the state file takes. */
void storage_stop(struct sim_node *node)
{
    const struct process *process = node->process;

    if (process->log_is_lossy && !process->member.is_saving)
        sim_file_truncate(node->host, FILE_LOG, process->synced);
}
