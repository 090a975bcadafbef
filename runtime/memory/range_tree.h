/* An interval tree: address ranges that may overlap, in the order of their starts and then their
 * ends. Each operation takes logarithmic time. The caller owns the nodes, and does the locking. */
#ifndef CHG_RANGE_TREE_H
#define CHG_RANGE_TREE_H

#include <stdint.h>

typedef struct {
  uintptr_t start, end;
} address_range_t;

/* A record in a tree begins with this node. An empty tree is NULL. */
typedef struct range_node {
  address_range_t range;
  uintptr_t highest_end; /* in this node's subtree */
  struct range_node *left, *right;
} range_node_t;

/* No other node of the tree may have the same range. */
void chg_ranges_insert(range_node_t **tree, range_node_t *node);
void chg_ranges_remove(range_node_t **tree, const range_node_t *node);
/* Gives the first record that overlaps the range, or NULL. */
void *chg_ranges_first_in(range_node_t *tree, address_range_t range);
/* Does the same among the records that start at `from` or later, and takes about twice as long. */
void *chg_ranges_next_in(range_node_t *tree, address_range_t range, uintptr_t from);
/* Gives the shortest record that starts where the range does and ends no sooner, or NULL. */
void *chg_ranges_shortest(range_node_t *tree, address_range_t range);

#endif
