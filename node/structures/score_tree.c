/* A counted B+tree. Every node is a sorted run of slots with a score and a member each: a leaf's
 * are the members themselves, and a branch's repeat the first of each child, beside the number of
 * members under that child. The scores lie side by side in the node, so a search follows a pointer
 * to a member only to break a tie.
 *
 * A full node shares with a neighbour if it can, and splits only if it cannot. That keeps leaves
 * over 80% full under random insertion, and over 90% when members come in order. */
#include "node/structures/score_tree.h"

#include "common/base/assert.h"
#include "node/structures/slab.h"

enum {
    WIDTH = 32,
    FEWEST = WIDTH / 3, /* slots in any node but the root */
    ROOMY = WIDTH - 4,  /* a node with no more slots than this can take some of its neighbour's */
    CACHE_LINE = 64,
    PREFETCH_GROUP = 32,
};

struct score_node {
    unsigned count;
    unsigned height;                    /* 0 in a leaf */
    struct score_node *previous, *next; /* at the same height */
    double scores[WIDTH];
    struct scored *members[WIDTH];
    struct child {
        struct score_node *node;
        size_t total; /* of the members under it */
    } children[];     /* in a branch */
};

static size_t scored_bytes(size_t name_length)
{
    return MAX(offsetof(struct scored, name) + name_length, sizeof(struct scored));
}

struct scored *scored_new(struct bytes name, double score)
{
    ASSERT(name.length <= UINT32_MAX);

    struct scored *member = slab_alloc(scored_bytes(name.length));

    member->score = score;
    member->length = (uint32_t)name.length;
    bytes_put(member->name, name);
    return member;
}

void scored_free(void *member)
{
    slab_free(member, scored_bytes(scored_name(member).length));
}

static size_t node_bytes(unsigned height)
{
    return sizeof(struct score_node) + (height ? WIDTH * sizeof(struct child) : 0);
}

static struct score_node *node_new(struct score_tree *tree, unsigned height)
{
    struct score_node *node = slab_alloc(node_bytes(height));

    memset(node->scores, 0, sizeof(node->scores));
    node->count = 0;
    node->height = height;
    node->previous = node->next = NULL;
    tree->size_bytes += node_bytes(height);
    return node;
}

static void node_free(struct score_tree *tree, struct score_node *node)
{
    if (node->previous)
        node->previous->next = node->next;
    if (node->next)
        node->next->previous = node->previous;
    tree->size_bytes -= node_bytes(node->height);
    slab_free(node, node_bytes(node->height));
}

/* Asks for all of a child's lines at once, or a search would wait for them one after another. */
static inline struct score_node *fetch_child(const struct score_node *branch, unsigned slot)
{
    struct score_node *child = branch->children[slot].node;

    if (branch->height <= 2) /* the few nodes higher up stay in the cache */
        for (size_t at = 0; at < node_bytes(branch->height - 1); at += CACHE_LINE)
            __builtin_prefetch((const char *)child + at);
    return child;
}

/* For any slot, used or not: a node's scores start as zeros. */
static inline unsigned is_lower(const struct score_node *node, unsigned slot, double score)
{
    return (slot < node->count) & (node->scores[slot] < score);
}

static inline unsigned slots_before(const struct score_node *node, const struct cut *cut)
{
    unsigned low = 0, high = node->count;

    if (cut->by & BY_SCORE) {
#pragma GCC unroll 8
        for (unsigned step = WIDTH / 2; step; step /= 2) /* with no branch to mispredict */
            low += step * is_lower(node, low + step - 1, cut->score);
        low += is_lower(node, low, cut->score);
        if (low == high || node->scores[low] != cut->score)
            return low;
    }
    for (unsigned probe = low; low < high; probe = (low + high) / 2) { /* ties are mostly few */
        double score = node->scores[probe];
        bool needs_name = cut->by == BY_NAME || (cut->by == BY_BOTH && score == cut->score);

        if (cut_follows(cut, score, needs_name ? scored_name(node->members[probe]) : BYTES("")))
            low = probe + 1;
        else
            high = probe;
    }
    return low;
}

static inline unsigned child_for(const struct score_node *branch, const struct cut *cut)
{
    unsigned before = slots_before(branch, cut);

    return before ? before - 1 : 0;
}

/* Finds the child that holds a rank, and makes the rank relative to it. */
static inline unsigned child_at(const struct score_node *branch, size_t *rank)
{
    unsigned slot = 0;

    for (; *rank >= branch->children[slot].total; slot++)
        *rank -= branch->children[slot].total;
    return slot;
}

/* The number of members under the first `slots` of a node. */
static inline size_t total_of(const struct score_node *node, unsigned slots)
{
    size_t total = 0;

    if (!node->height)
        return slots;
    for (unsigned i = 0; i < slots; i++)
        total += node->children[i].total;
    return total;
}

static void copy_slots(struct score_node *to, unsigned at, const struct score_node *from,
                       unsigned first, unsigned count)
{
    memmove(to->scores + at, from->scores + first, count * sizeof(double));
    memmove(to->members + at, from->members + first, count * sizeof(void *));
    if (to->height)
        memmove(to->children + at, from->children + first, count * sizeof(struct child));
}

static void open_slots(struct score_node *node, unsigned at, unsigned count)
{
    copy_slots(node, at + count, node, at, node->count - at);
    node->count += count;
}

static void close_slots(struct score_node *node, unsigned at, unsigned count)
{
    node->count -= count;
    copy_slots(node, at, node, at + count, node->count - at);
}

static void move_slots(struct score_node *to, unsigned at, struct score_node *from, unsigned first,
                       unsigned count)
{
    open_slots(to, at, count);
    copy_slots(to, at, from, first, count);
    close_slots(from, first, count);
}

static void repeat_first(struct score_node *branch, unsigned slot)
{
    branch->scores[slot] = branch->children[slot].node->scores[0];
    branch->members[slot] = branch->children[slot].node->members[0];
}

static void set_child(struct score_node *branch, unsigned slot, struct score_node *child)
{
    branch->children[slot] = (struct child){child, total_of(child, child->count)};
    repeat_first(branch, slot);
}

/* Gives the child at `slot` and the one after it the same number of slots. */
static void even_out(struct score_node *branch, unsigned slot)
{
    struct score_node *left = branch->children[slot].node, *right = left->next;
    unsigned half = (left->count + right->count) / 2;

    if (left->count > half)
        move_slots(right, 0, left, half, left->count - half);
    else
        move_slots(left, left->count, right, 0, half - left->count);
    set_child(branch, slot, left);
    set_child(branch, slot + 1, right);
}

/* For a full child of a branch that is not full. */
static void make_room(struct score_tree *tree, struct score_node *branch, unsigned slot)
{
    struct score_node *full = branch->children[slot].node;

    if (slot > 0 && full->previous->count <= ROOMY) {
        slot--;
    } else if (slot + 1 == branch->count || full->next->count > ROOMY) {
        struct score_node *added = node_new(tree, full->height);

        added->previous = full;
        added->next = full->next;
        if (added->next)
            added->next->previous = added;
        full->next = added;
        open_slots(branch, slot + 1, 1);
    }
    even_out(branch, slot);
}

/* For a child with too few slots, or none. */
static void refill(struct score_tree *tree, struct score_node *branch, unsigned slot)
{
    slot -= slot > 0;

    struct score_node *left = branch->children[slot].node, *right = left->next;

    if (left->count + right->count > ROOMY) {
        even_out(branch, slot);
        return;
    }
    move_slots(left, left->count, right, 0, right->count);
    node_free(tree, right);
    close_slots(branch, slot + 1, 1);
    set_child(branch, slot, left);
}

/* Room is made on the way down, so that a split never has to travel back up. */
void score_tree_insert(struct score_tree *tree, struct scored *member)
{
    const struct cut cut = {BY_BOTH, false, member->score, scored_name(member)};
    struct score_node *node = tree->root;
    unsigned slot;

    if (!node) {
        node = tree->root = node_new(tree, 0);
    } else if (node->count == WIDTH) {
        node = node_new(tree, node->height + 1);
        node->count = 1;
        set_child(node, 0, tree->root);
        tree->root = node;
    }
    for (; node->height; node = node->children[slot].node) {
        slot = child_for(node, &cut);
        if (fetch_child(node, slot)->count == WIDTH) {
            make_room(tree, node, slot);
            slot = child_for(node, &cut);
        }
        node->children[slot].total++;
        if (slot == 0 && !cut_follows(&cut, node->scores[0], scored_name(node->members[0]))) {
            node->scores[0] = member->score;
            node->members[0] = member;
        }
    }
    slot = slots_before(node, &cut);
    open_slots(node, slot, 1);
    node->scores[slot] = member->score;
    node->members[slot] = member;
    tree->count++;
}

/* Removes as many of the members as lie in one leaf, and returns their number. */
static size_t remove_run(struct score_tree *tree, struct score_node *node, size_t first,
                         size_t count)
{
    if (!node->height) {
        count = MIN(count, node->count - first);
        close_slots(node, (unsigned)first, (unsigned)count);
        return count;
    }

    unsigned slot = child_at(node, &first);
    struct child *child = &node->children[slot];

    count = remove_run(tree, child->node, first, count);
    child->total -= count;
    if (child->node->count < FEWEST)
        refill(tree, node, slot);
    else
        repeat_first(node, slot);
    return count;
}

void score_tree_remove(struct score_tree *tree, size_t first, size_t count)
{
    ASSERT(first + count <= tree->count);
    tree->count -= count;
    while (count && tree->root) {
        struct score_node *root = tree->root;

        count -= remove_run(tree, root, first, count);
        if (root->count == (root->height ? 1 : 0)) {
            tree->root = root->height ? root->children[0].node : NULL;
            node_free(tree, root);
        }
    }
}

bool score_tree_release_some(struct score_tree *tree, size_t budget)
{
    for (; tree->root && budget; budget--) {
        struct score_node *parent = NULL, *last = tree->root;

        for (; last->height && last->count; last = last->children[last->count - 1].node)
            parent = last;
        node_free(tree, last);
        if (parent)
            parent->count--;
        else
            *tree = (struct score_tree){0};
    }
    return !tree->root;
}

size_t score_tree_rank(const struct score_tree *tree, const struct cut *cut)
{
    const struct score_node *node = tree->root;
    size_t rank = 0;

    if (!node)
        return 0;
    while (node->height) {
        unsigned slot = child_for(node, cut);
        const struct score_node *child = fetch_child(node, slot);

        rank += total_of(node, slot);
        node = child;
    }
    return rank + slots_before(node, cut);
}

/* All go down a level together, so that each reads a node that was asked for a round ago. */
static void prefetch_group(const struct score_node *root, const double *scores, size_t count)
{
    const struct score_node *nodes[PREFETCH_GROUP];

    for (size_t i = 0; i < count; i++)
        nodes[i] = root;
    for (unsigned height = root->height; height; height--)
        for (size_t i = 0; i < count; i++)
            nodes[i] = fetch_child(
                nodes[i], child_for(nodes[i], &(struct cut){BY_SCORE, .score = scores[i]}));
    __asm__ volatile(""); /* or gcc takes the function to have no effect, and drops the call */
}

void score_tree_prefetch(const struct score_tree *tree, const double *scores, size_t count)
{
    for (size_t done = 0; tree->root && done < count; done += PREFETCH_GROUP)
        prefetch_group(tree->root, scores + done, MIN(count - done, PREFETCH_GROUP));
}

/* Puts the walk on a slot, and asks for the members that it will visit in that leaf. */
static void enter(struct score_walk *walk, const struct score_node *leaf, unsigned slot)
{
    size_t ahead = MIN(walk->remaining, walk->backwards ? slot + 1 : leaf->count - slot);

    walk->leaf = leaf;
    walk->slot = slot;
    for (size_t i = 0; i < ahead; i++)
        __builtin_prefetch(leaf->members[walk->backwards ? slot - i : slot + i]->name);
    if (ahead < walk->remaining)
        __builtin_prefetch(walk->backwards ? leaf->previous : leaf->next);
}

struct score_walk score_tree_walk(const struct score_tree *tree, size_t first, size_t count,
                                  bool backwards)
{
    struct score_walk walk = {.backwards = backwards, .remaining = count};
    const struct score_node *node = tree->root;
    size_t rank = backwards ? first + count - 1 : first;

    if (!count)
        return walk;
    ASSERT(first + count <= tree->count);
    while (node->height)
        node = node->children[child_at(node, &rank)].node;
    enter(&walk, node, (unsigned)rank);
    return walk;
}

struct scored *score_tree_next(struct score_walk *walk)
{
    if (!walk->remaining)
        return NULL;

    const struct score_node *leaf = walk->leaf;
    struct scored *member = leaf->members[walk->slot];

    walk->slot = walk->backwards ? walk->slot - 1 : walk->slot + 1;
    if (--walk->remaining == 0 || walk->slot < leaf->count)
        return member;
    if (walk->backwards)
        enter(walk, leaf->previous, leaf->previous->count - 1);
    else
        enter(walk, leaf->next, 0);
    return member;
}

/* Returns the bytes that the node and those under it take. */
static size_t verify_node(const struct score_node *node, unsigned fewest)
{
    size_t size_bytes = node_bytes(node->height);

    ASSERT(node->count >= fewest && node->count <= WIDTH);
    ASSERT(!node->next || (node->next->previous == node && node->next->height == node->height));
    for (unsigned i = 0; i < node->count; i++)
        ASSERT(node->scores[i] == node->members[i]->score);
    for (unsigned i = 0; node->height && i < node->count; i++) {
        const struct score_node *child = node->children[i].node;

        ASSERT(child->height == node->height - 1 && child->members[0] == node->members[i]);
        ASSERT(node->children[i].total == total_of(child, child->count));
        ASSERT(i == 0 || child->previous == node->children[i - 1].node);
        size_bytes += verify_node(child, FEWEST);
    }
    return size_bytes;
}

void score_tree_verify(const struct score_tree *tree)
{
    const struct score_node *root = tree->root;

    ASSERT(tree->count == (root ? total_of(root, root->count) : 0));
    ASSERT(tree->size_bytes == (root ? verify_node(root, root->height ? 2 : 1) : 0));

    struct score_walk walk = score_tree_walk(tree, 0, tree->count, false);

    for (const struct scored *last = NULL, *member; (member = score_tree_next(&walk));
         last = member) {
        struct cut cut = {BY_BOTH, false, member->score, scored_name(member)};

        ASSERT(!last || cut_follows(&cut, last->score, scored_name(last)));
    }
}
