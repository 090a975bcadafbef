/* Graphs: work that a stream kept instead of running it. */
#include "tests/doubles/common/graph.h"

#include <stdlib.h>

#include "gpu/kernel_abi.h"
#include "tests/doubles/common/memory.h"

typedef struct {
  dbl_work_t work;
  void *argument;
  command_kind_t kind;
  bool awaits_prior, starts_early;
} node_t;

struct dbl_nodes {
  size_t count, replaced_count;
  node_t *nodes;
  void **replaced; /* arguments that a queued launch may still use */
  int references;
};

struct dbl_graph {
  dbl_object_t object;
  dbl_nodes_t *nodes;
  dbl_stream_t *checker;    /* see make_node; NULL until then */
  dbl_event_t *last_launch; /* these two only once instantiated */
  dbl_graph_t *source;
  bool is_loose; /* its last node does not follow the one before yet */
};

dbl_nodes_t *dbl_nodes_new(void) {
  dbl_nodes_t *nodes = dbl_new(sizeof *nodes);
  nodes->references = 1;
  return nodes;
}

void dbl_nodes_add(dbl_nodes_t *nodes, dbl_work_t work, void *argument) {
  *(node_t *)dbl_append((void *)&nodes->nodes, &nodes->count, sizeof(node_t)) =
      (node_t){.work = work, .argument = argument};
}

void dbl_nodes_release(dbl_nodes_t *nodes) {
  if (!nodes || --nodes->references > 0)
    return;
  for (size_t i = 0; i < nodes->count; i++)
    free(nodes->nodes[i].argument);
  for (size_t i = 0; i < nodes->replaced_count; i++)
    free(nodes->replaced[i]);
  free((void *)nodes->replaced);
  free(nodes->nodes);
  free(nodes);
}

static void destroy_graph(dbl_object_t *object) {
  dbl_graph_t *graph = (dbl_graph_t *)object;
  if (graph->last_launch && object->context->open)
    dbl_event_destroy(graph->last_launch);
  if (graph->checker && object->context->open)
    dbl_stream_destroy(graph->checker);
  dbl_nodes_release(graph->nodes);
  free(graph);
}

static const dbl_class_t source_class = {"source graph", destroy_graph};
static const dbl_class_t ready_class = {"instantiated graph", destroy_graph};

int dbl_graph_end(dbl_stream_t *stream, int failure, dbl_graph_t **captured) {
  dbl_context_t *context;
  dbl_nodes_t *nodes;
  *captured = NULL;
  DBL_TRY(dbl_stream_context(stream, &context));
  DBL_TRY(dbl_capture_end(stream, &nodes));
  if (failure) {
    dbl_nodes_release(nodes);
    return failure;
  }
  *captured = dbl_object_new(&source_class, context, sizeof **captured);
  (*captured)->nodes = nodes;
  return DBL_OK;
}

dbl_graph_t *dbl_graph_create(dbl_context_t *context) {
  dbl_graph_t *graph = dbl_object_new(&source_class, context, sizeof *graph);
  graph->nodes = dbl_nodes_new();
  return graph;
}

static int queue_command(dbl_stream_t *stream, const command_t *command) {
  if (command->kind == COMMAND_LAUNCH)
    return dbl_launch(stream, &command->launch);
  if (command->kind == COMMAND_SET)
    return dbl_set(stream, command->set.address, command->set.value, command->set.size);
  return dbl_copy(stream, command->copy.dst.address, command->copy.src.address, command->copy.size);
}

/* A node is checked as queued work is, by capturing it on a stream that nobody else sees. */
static int make_node(dbl_graph_t *source, const command_t *command, node_t *node) {
  if (!source->checker)
    source->checker = dbl_stream_create(source->object.context);
  dbl_stream_t *stream = source->checker;
  dbl_nodes_t *kept;
  DBL_TRY(dbl_capture_begin(stream));
  int result = queue_command(stream, command);
  DBL_TRY(dbl_capture_end(stream, &kept));
  if (kept->count) {
    *node = (node_t){kept->nodes->work, kept->nodes->argument, .kind = command->kind};
    const dbl_entry_t *entry =
        command->kind == COMMAND_LAUNCH ? (void *)command->launch.function : NULL;
    node->awaits_prior = entry && entry->built && entry->built->flags & KERNEL_AWAITS_PRIOR;
    kept->count = 0;
  } else if (result == DBL_OK) {
    result = dbl_violation(DBL_INVALID_VALUE, "a node has size 0");
  }
  dbl_nodes_release(kept);
  return result;
}

/* A node's handle tells its graph and its place there. */
static uintptr_t handle_of(const dbl_nodes_t *nodes, size_t index) {
  return ((uintptr_t)nodes << 16) + index;
}

int dbl_graph_add(dbl_graph_t *source, const void *after, size_t after_count,
                  const command_t *command, void *node) {
  DBL_TRY(dbl_object_check(&source_class, source));
  dbl_nodes_t *nodes = source->nodes;
  if (source->is_loose || after_count > (nodes->count > 0) ||
      (after_count && *(const uintptr_t *)after != handle_of(nodes, nodes->count - 1)))
    return dbl_violation(DBL_INVALID_VALUE, "a node does not follow its graph's last node alone");
  node_t made = {0};
  DBL_TRY(make_node(source, command, &made));
  *(uintptr_t *)node = handle_of(nodes, nodes->count);
  source->is_loose = nodes->count && !after_count;
  *(node_t *)dbl_append((void *)&nodes->nodes, &nodes->count, sizeof made) = made;
  return DBL_OK;
}

int dbl_graph_start_early(dbl_graph_t *source, const void *from, const void *to) {
  DBL_TRY(dbl_object_check(&source_class, source));
  dbl_nodes_t *nodes = source->nodes;
  if (!source->is_loose || (uintptr_t)from != handle_of(nodes, nodes->count - 2) ||
      (uintptr_t)to != handle_of(nodes, nodes->count - 1))
    return dbl_violation(DBL_INVALID_VALUE, "an edge does not join its graph's last two nodes");
  node_t *last = &nodes->nodes[nodes->count - 1];
  if (last[-1].kind != COMMAND_LAUNCH || !last->awaits_prior)
    return dbl_violation(DBL_INVALID_VALUE,
                         "only a kernel that waits for a kernel may start early");
  last->starts_early = true;
  source->is_loose = false;
  return DBL_OK;
}

int dbl_graph_instantiate(dbl_graph_t *source, dbl_graph_t **ready) {
  DBL_TRY(dbl_object_check(&source_class, source));
  if (source->is_loose)
    return dbl_violation(DBL_INVALID_VALUE, "a graph's last node follows no other");
  *ready = dbl_object_new(&ready_class, source->object.context, sizeof **ready);
  (*ready)->nodes = source->nodes;
  (*ready)->source = source;
  (*ready)->last_launch = dbl_event_create(source->object.context, false);
  source->nodes->references++;
  return DBL_OK;
}

int dbl_graph_update(dbl_graph_t *ready, const void *node, const command_t *command) {
  DBL_TRY(dbl_object_check(&ready_class, ready));
  DBL_TRY(dbl_object_check(&source_class, ready->source));
  dbl_nodes_t *nodes = ready->nodes;
  size_t index = (uintptr_t)node - handle_of(nodes, 0);
  if (index >= nodes->count || nodes->nodes[index].kind != command->kind)
    return dbl_violation(DBL_INVALID_VALUE, "the graph has no such node of this kind");
  node_t made = {0};
  DBL_TRY(make_node(ready->source, command, &made));
  if ((made.starts_early = nodes->nodes[index].starts_early) && !made.awaits_prior) {
    free(made.argument);
    return dbl_violation(DBL_INVALID_VALUE, "a kernel that starts early does not wait");
  }
  while (nodes->replaced_count && dbl_event_query(ready->last_launch) == DBL_OK)
    free(nodes->replaced[--nodes->replaced_count]);
  *(void **)dbl_append((void *)&nodes->replaced, &nodes->replaced_count, sizeof(void *)) =
      nodes->nodes[index].argument;
  nodes->nodes[index] = made;
  return DBL_OK;
}

static int run_nodes(void *argument) {
  const dbl_nodes_t *nodes = argument;
  for (size_t i = 0; i < nodes->count; i++)
    DBL_TRY(nodes->nodes[i].work(nodes->nodes[i].argument));
  return DBL_OK;
}

int dbl_graph_launch(dbl_graph_t *ready, dbl_stream_t *stream) {
  DBL_TRY(dbl_object_check(&ready_class, ready));
  DBL_TRY(dbl_stream_follow(stream, ready->last_launch));
  dbl_nodes_t *view = dbl_new(sizeof *view + ready->nodes->count * sizeof(node_t));
  *view = (dbl_nodes_t){ready->nodes->count, .nodes = (node_t *)(view + 1)};
  for (size_t i = 0; i < view->count; i++)
    view->nodes[i] = ready->nodes->nodes[i];
  dbl_hide_managed(true);
  dbl_stream_queue(stream, run_nodes, view);
  return dbl_event_record(ready->last_launch, stream);
}

int dbl_graph_destroy(dbl_graph_t *graph, bool instantiated) {
  const dbl_class_t *class = instantiated ? &ready_class : &source_class;
  DBL_TRY(dbl_object_check(class, graph));
  if (instantiated && dbl_event_query(graph->last_launch) != DBL_OK) {
    /* A launch that is known to have ended, by its signal, may not have been retired yet. */
    dbl_context_wait(graph->object.context);
    DBL_TRY(dbl_state());
  }
  return dbl_object_destroy(class, graph);
}
