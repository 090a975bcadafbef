/* Graphs, which come only from capturing a stream. One graph's launches run one after another. */
#ifndef DOUBLE_GRAPH_H
#define DOUBLE_GRAPH_H

#include "tests/doubles/common/stream.h"

typedef struct dbl_graph dbl_graph_t;

/* Ends the capture. If `failure` is not DBL_OK, gives that and no graph. */
int dbl_graph_end(dbl_stream_t *stream, int failure, dbl_graph_t **captured);
int dbl_graph_instantiate(dbl_graph_t *captured, dbl_graph_t **ready);
int dbl_graph_upload(dbl_graph_t *ready, dbl_stream_t *stream);
int dbl_graph_launch(dbl_graph_t *ready, dbl_stream_t *stream);
int dbl_graph_destroy(dbl_graph_t *graph, bool instantiated);

/* For stream.c: the work that a capture has kept so far. */
dbl_nodes_t *dbl_nodes_new(void);
void dbl_nodes_add(dbl_nodes_t *nodes, dbl_work_t work, void *argument);
void dbl_nodes_release(dbl_nodes_t *nodes);

#endif
