/* Graphs: work that a stream kept instead of running it. */
#include "tests/doubles/common/graph.h"

#include <stdlib.h>

#include "tests/doubles/common/memory.h"

typedef struct {
  dbl_work_t work;
  void *argument;
} node_t;

struct dbl_nodes {
  size_t count;
  node_t *nodes;
  int references;
};

struct dbl_graph {
  dbl_object_t object;
  dbl_nodes_t *nodes;
  dbl_event_t *last_launch; /* only once instantiated */
};

dbl_nodes_t *dbl_nodes_new(void) {
  dbl_nodes_t *nodes = dbl_new(sizeof *nodes);
  nodes->references = 1;
  return nodes;
}

void dbl_nodes_add(dbl_nodes_t *nodes, dbl_work_t work, void *argument) {
  *(node_t *)dbl_append((void *)&nodes->nodes, &nodes->count, sizeof(node_t)) =
      (node_t){work, argument};
}

void dbl_nodes_release(dbl_nodes_t *nodes) {
  if (!nodes || --nodes->references > 0)
    return;
  for (size_t i = 0; i < nodes->count; i++)
    free(nodes->nodes[i].argument);
  free(nodes->nodes);
  free(nodes);
}

static void destroy_graph(dbl_object_t *object) {
  dbl_graph_t *graph = (dbl_graph_t *)object;
  if (graph->last_launch && object->context->open)
    dbl_event_destroy(graph->last_launch);
  dbl_nodes_release(graph->nodes);
  free(graph);
}

static const dbl_class_t captured_class = {"captured graph", destroy_graph};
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
  *captured = dbl_object_new(&captured_class, context, sizeof **captured);
  (*captured)->nodes = nodes;
  return DBL_OK;
}

int dbl_graph_instantiate(dbl_graph_t *captured, dbl_graph_t **ready) {
  DBL_TRY(dbl_object_check(&captured_class, captured));
  *ready = dbl_object_new(&ready_class, captured->object.context, sizeof **ready);
  (*ready)->nodes = captured->nodes;
  (*ready)->last_launch = dbl_event_create(captured->object.context, false);
  captured->nodes->references++;
  return DBL_OK;
}

static int run_nodes(void *argument) {
  const dbl_nodes_t *nodes = argument;
  for (size_t i = 0; i < nodes->count; i++)
    DBL_TRY(nodes->nodes[i].work(nodes->nodes[i].argument));
  return DBL_OK;
}

int dbl_graph_upload(dbl_graph_t *ready, dbl_stream_t *stream) {
  DBL_TRY(dbl_object_check(&ready_class, ready));
  DBL_TRY(dbl_stream_follow(stream, ready->last_launch));
  return dbl_event_record(ready->last_launch, stream);
}

int dbl_graph_launch(dbl_graph_t *ready, dbl_stream_t *stream) {
  DBL_TRY(dbl_graph_upload(ready, stream));
  dbl_nodes_t *view = dbl_new(sizeof *view);
  *view = *ready->nodes;
  dbl_hide_managed(true);
  dbl_stream_queue(stream, run_nodes, view);
  return dbl_event_record(ready->last_launch, stream);
}

int dbl_graph_destroy(dbl_graph_t *graph, bool instantiated) {
  const dbl_class_t *class = instantiated ? &ready_class : &captured_class;
  DBL_TRY(dbl_object_check(class, graph));
  if (instantiated && dbl_event_query(graph->last_launch) != DBL_OK) {
    /* A launch that is known to have ended, by its signal, may not have been retired yet. */
    dbl_context_wait(graph->object.context);
    DBL_TRY(dbl_state());
  }
  return dbl_object_destroy(class, graph);
}
