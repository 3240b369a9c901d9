/* Members in order of score and then of name, each reachable by its rank in O(log n): the number of
 * members before it. The tree owns none of them. */
#pragma once
#include "common/base/bytes.h"

/* Its score must not change while it is in a tree, and is never NaN. */
struct scored {
    double score;
    uint32_t length;
    char name[];
};

MUST_USE struct scored *scored_new(struct bytes name, double score);
void scored_free(void *member);

/* Fit to be a table's `key_of`. */
static inline struct bytes scored_name(const void *item)
{
    const struct scored *member = item;

    return (struct bytes){member->name, member->length};
}

/* A point between members: just before those that equal it, or just after them. To go by name alone
 * makes sense only where all scores are the same. */
struct cut {
    enum { BY_SCORE = 1, BY_NAME = 2, BY_BOTH = BY_SCORE | BY_NAME } by;
    bool after;
    double score;
    struct bytes name;
};

/* Whether a member lies before the cut. Its name's bytes are read only to break a tie. */
static inline bool cut_follows(const struct cut *cut, double score, struct bytes name)
{
    if ((cut->by & BY_SCORE) && score != cut->score)
        return score < cut->score;
    return (cut->by & BY_NAME) ? bytes_compare(name, cut->name) < (int)cut->after : cut->after;
}

/* Zeroed is empty. */
struct score_tree {
    struct score_node *root;
    size_t count;
    size_t size_bytes;
};

/* Frees about `budget` nodes. True once the tree is empty; until then it is good for nothing else.
 */
MUST_USE bool score_tree_release_some(struct score_tree *tree, size_t budget);

/* No member with the same score and name may be present. */
void score_tree_insert(struct score_tree *tree, struct scored *member);

/* Removes `count` members from rank `first` on, without reading them: they may have been freed. */
void score_tree_remove(struct score_tree *tree, size_t first, size_t count);

/* How many members lie before the cut. */
size_t score_tree_rank(const struct score_tree *tree, const struct cut *cut);

/* Starts to bring into the cache the leaves where these scores belong. */
void score_tree_prefetch(const struct score_tree *tree, const double *scores, size_t count);

/* Visits the `count` members from rank `first` on, or the same ones backwards, in a tree that is
 * not changed meanwhile. score_tree_next() gives null at the end. */
struct score_walk {
    const struct score_node *leaf;
    unsigned slot;
    bool backwards;
    size_t remaining;
};

struct score_walk score_tree_walk(const struct score_tree *tree, size_t first, size_t count,
                                  bool backwards);
struct scored *score_tree_next(struct score_walk *walk);

/* Asserts that the structure is sound. For tests. */
void score_tree_verify(const struct score_tree *tree);
