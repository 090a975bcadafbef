/* The tree is a treap: a hash of each range is its priority, which keeps the tree balanced. */
#include "runtime/memory/range_tree.h"

#include "runtime/base/support.h"

static bool precedes(address_range_t a, address_range_t b) {
  return a.start != b.start ? a.start < b.start : a.end < b.end;
}

static uint64_t priority(const range_node_t *node) {
  const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
  uint64_t hash = (node->range.start * odd + node->range.end) * odd;
  return (hash ^ hash >> 32) * odd;
}

static uintptr_t highest_end(const range_node_t *tree) {
  return tree ? tree->highest_end : 0;
}

static range_node_t *refresh(range_node_t *node) {
  node->highest_end = MAX(node->range.end, MAX(highest_end(node->left), highest_end(node->right)));
  return node;
}

/* Divides a tree into the nodes that precede the range and the rest. */
static void split(range_node_t *tree, address_range_t range, range_node_t **low,
                  range_node_t **high) {
  if (!tree) {
    *low = *high = NULL;
  } else if (precedes(tree->range, range)) {
    split(tree->right, range, &tree->right, high);
    *low = refresh(tree);
  } else {
    split(tree->left, range, low, &tree->left);
    *high = refresh(tree);
  }
}

/* Every node of `low` precedes every node of `high`. */
static range_node_t *merge(range_node_t *low, range_node_t *high) {
  if (!low || !high)
    return low ? low : high;
  if (priority(low) > priority(high)) {
    low->right = merge(low->right, high);
    return refresh(low);
  }
  high->left = merge(low, high->left);
  return refresh(high);
}

void chg_ranges_insert(range_node_t **tree, range_node_t *node) {
  range_node_t *low, *high;
  split(*tree, node->range, &low, &high);
  node->left = node->right = NULL;
  *tree = merge(merge(low, refresh(node)), high);
}

void chg_ranges_remove(range_node_t **tree, const range_node_t *node) {
  range_node_t *root = *tree;
  if (root == node) {
    *tree = merge(root->left, root->right);
  } else {
    chg_ranges_remove(precedes(node->range, root->range) ? &root->left : &root->right, node);
    refresh(root);
  }
}

void *chg_ranges_first_in(range_node_t *tree, address_range_t range) {
  while (tree && range.start < range.end) {
    if (highest_end(tree->left) > range.start)
      tree = tree->left;
    else if (tree->range.end <= range.start)
      tree = tree->right;
    else
      return tree->range.start < range.end ? tree : NULL;
  }
  return NULL;
}

void *chg_ranges_next_in(range_node_t *tree, address_range_t range, uintptr_t from) {
  for (; range.start < range.end && highest_end(tree) > range.start; tree = tree->right) {
    if (tree->range.start < from)
      continue;
    void *found = chg_ranges_next_in(tree->left, range, from);
    if (found || tree->range.start >= range.end)
      return found;
    if (tree->range.end > range.start)
      return tree;
  }
  return NULL;
}

void *chg_ranges_shortest(range_node_t *tree, address_range_t range) {
  range_node_t *found = NULL;
  while (tree) {
    bool is_before = precedes(tree->range, range);
    if (!is_before && tree->range.start == range.start)
      found = tree;
    tree = is_before ? tree->right : tree->left;
  }
  return found;
}
