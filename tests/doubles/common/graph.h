/* Graphs, captured or built as a chain of nodes. One graph's launches run one after another. */
#ifndef DOUBLE_GRAPH_H
#define DOUBLE_GRAPH_H

#include "tests/doubles/common/module.h"

typedef struct dbl_graph dbl_graph_t;

/* Ends the capture. If `failure` is not DBL_OK, gives that and no graph. */
int dbl_graph_end(dbl_stream_t *stream, int failure, dbl_graph_t **captured);
dbl_graph_t *dbl_graph_create(dbl_context_t *context);
/* Adds a launch, a copy or a set. It must come after the graph's last node, and after no other. If
 * `after_count` is 0, dbl_graph_start_early has to see to that next. */
int dbl_graph_add(dbl_graph_t *source, const void *after, size_t after_count,
                  const command_t *command, void *node);
int dbl_graph_start_early(dbl_graph_t *source, const void *from, const void *to);
int dbl_graph_instantiate(dbl_graph_t *source, dbl_graph_t **ready);
/* The node is one of the source's, which must still exist. Queued launches do not change. */
int dbl_graph_update(dbl_graph_t *ready, const void *node, const command_t *command);
int dbl_graph_launch(dbl_graph_t *ready, dbl_stream_t *stream);
int dbl_graph_destroy(dbl_graph_t *graph, bool instantiated);

/* For stream.c: the work that a capture has kept so far. */
dbl_nodes_t *dbl_nodes_new(void);
void dbl_nodes_add(dbl_nodes_t *nodes, dbl_work_t work, void *argument);
void dbl_nodes_release(dbl_nodes_t *nodes);

#endif
