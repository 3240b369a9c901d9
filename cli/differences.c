#include "cli/differences.h"

#include "common/base/resp_reply.h"

/* The nodes that have given one detail, and their replies. */
struct panel {
    size_t count;
    struct address_text names[MOST_ADDRESSES];
    struct bytes replies[MOST_ADDRESSES];
};

/* Redis and Valkey have other defaults, and spell a user's rules in their own way. */
static bool is_compared(const struct survey *survey, const struct node_view *node)
{
    return survey->classic ? survey_info(node, "picket_version").length : survey_is_peer(node);
}

static struct panel panel_of(const struct survey *survey, enum detail detail)
{
    struct panel panel = {0};

    for (size_t i = 0; i < survey->node_count; i++) {
        const struct node_view *node = &survey->nodes[i];

        if (is_compared(survey, node) && survey_detail(node, detail).length) {
            panel.names[panel.count] = address_format(&node->address);
            panel.replies[panel.count++] = survey_detail(node, detail);
        }
    }
    return panel;
}

/* ---- Settings ---- */

/* With these, another primary would lose writes, or refuse data or locks that this one takes. */
static bool must_agree(struct bytes name)
{
    return bytes_is(name, "durability") || bytes_is(name, "databases") ||
           bytes_is(name, "lock-max-ttl");
}

static void compare_setting(const struct panel *panel, struct bytes name, struct bytes first,
                            struct findings *findings)
{
    struct buffer values = {0};
    bool differs = false;

    for (size_t i = 0; i < panel->count; i++) {
        struct bytes value = resp_field(panel->replies[i], name);

        if (!value.data) /* another release may lack it */
            continue;
        differs |= !bytes_equal(value, first);
        buffer_printf(&values, "%s\"%.*s\" on %s", i ? ", " : "", BYTES_SHOWN(value),
                      panel->names[i].text);
    }
    if (differs)
        findings_add(findings, must_agree(name) ? PROBLEM : NOTE,
                     "%.*s differs: %s; give each node the same value, in its config too",
                     BYTES_SHOWN(name), buffer_string(&values));
    buffer_release(&values);
}

static void compare_settings(const struct panel *panel, struct findings *findings)
{
    struct bytes settings = panel->replies[0];

    resp_next(&settings);
    while (settings.length) {
        struct bytes name = resp_next(&settings).text;

        compare_setting(panel, name, resp_next(&settings).text, findings);
    }
}

/* ---- Users ---- */

/* Cuts the next line, "user NAME RULE ...", off the elements of ACL LIST. Returns the rules. */
static struct bytes next_user(struct bytes *users, struct bytes *name)
{
    struct bytes line = resp_next(users).text;

    bytes_cut(&line, ' ');
    *name = bytes_cut(&line, ' ');
    return line;
}

/* Empty if there is no such user. */
static struct bytes rules_of(struct bytes users, struct bytes wanted)
{
    resp_next(&users);
    for (struct bytes name; users.length;) {
        struct bytes rules = next_user(&users, &name);

        if (bytes_equal(name, wanted))
            return rules;
    }
    return BYTES("");
}

static bool is_password(struct bytes rule)
{
    return bytes_starts_with(rule, BYTES("#")) || bytes_is(rule, "nopass");
}

/* In any order. */
static bool has_passwords_of(struct bytes rules, struct bytes other)
{
    while (other.length) {
        struct bytes rule = bytes_cut(&other, ' ');

        if (is_password(rule) && !memmem(rules.data, rules.length, rule.data, rule.length))
            return false;
    }
    return true;
}

/* Empty after the last. */
static struct bytes next_right(struct bytes *rules)
{
    while (rules->length) {
        struct bytes rule = bytes_cut(rules, ' ');

        if (!is_password(rule))
            return rule;
    }
    return BYTES("");
}

/* Null if they are alike. */
static const char *how_users_differ(struct bytes ours, struct bytes theirs)
{
    if (!theirs.length)
        return "is missing";
    if (!has_passwords_of(ours, theirs) || !has_passwords_of(theirs, ours))
        return "has other passwords";
    while (ours.length || theirs.length)
        if (!bytes_equal(next_right(&ours), next_right(&theirs)))
            return "has other rights";
    return NULL;
}

/* Only the first node that has the user is compared with the rest, so that each is told once. */
static void compare_user(const struct panel *panel, size_t model, struct bytes name,
                         struct bytes rules, struct findings *findings)
{
    struct buffer ways = {0};

    for (size_t i = 0; i < model; i++)
        if (rules_of(panel->replies[i], name).length)
            return;
    for (size_t i = 0; i < panel->count; i++) {
        const char *way = how_users_differ(rules, rules_of(panel->replies[i], name));

        if (way)
            buffer_printf(&ways, "%s%s on %s", ways.length ? ", " : "", way, panel->names[i].text);
    }
    if (ways.length)
        findings_add(findings, PROBLEM,
                     "user \"%.*s\" of %s %s; give each node the same users, by ACL LOAD or "
                     "ACL SETUSER",
                     BYTES_SHOWN(name), panel->names[model].text, buffer_string(&ways));
    buffer_release(&ways);
}

static void compare_users(const struct panel *panel, struct findings *findings)
{
    for (size_t i = 0; i < panel->count; i++) {
        struct bytes users = panel->replies[i];

        resp_next(&users);
        for (struct bytes name; users.length;) {
            struct bytes rules = next_user(&users, &name);

            if (rules.length)
                compare_user(panel, i, name, rules, findings);
        }
    }
}

/* ---- What could not be looked at ---- */

static bool is_refused(const struct survey *survey, enum detail detail)
{
    for (size_t i = 0; i < survey->node_count; i++)
        if (bytes_starts_with(buffer_bytes(&survey->nodes[i].details[detail]), BYTES("-NOPERM")))
            return true;
    return false;
}

static void note_refusals(const struct survey *survey, struct findings *findings)
{
    static const struct {
        const char *subject, *right;
    } details[DETAIL_KINDS] = {
        [DETAIL_SETTINGS] = {"settings", "+config|get"},
        [DETAIL_USERS] = {"users", "+acl|list"},
        [DETAIL_SLOW_COMMANDS] = {"slow commands", "+slowlog|get"},
    };
    struct buffer subjects = {0}, rights = {0};

    for (enum detail detail = 0; detail < DETAIL_KINDS; detail++) {
        if (is_refused(survey, detail)) {
            buffer_printf(&subjects, "%s%s", subjects.length ? ", " : "", details[detail].subject);
            buffer_printf(&rights, " %s", details[detail].right);
        }
    }
    if (subjects.length)
        findings_add(findings, NOTE, "not checked: %s; that takes a user with%s",
                     buffer_string(&subjects), buffer_string(&rights));
    buffer_release(&subjects);
    buffer_release(&rights);
}

void differences_find(const struct survey *survey, struct findings *findings)
{
    struct panel panel = panel_of(survey, DETAIL_SETTINGS);

    compare_settings(&panel, findings);
    panel = panel_of(survey, DETAIL_USERS);
    compare_users(&panel, findings);
    note_refusals(survey, findings);
}
