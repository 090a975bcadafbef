/* How the solver's data is laid out and divided among threads, for kernels and host alike. */
#ifndef CG_LAYOUT_H
#define CG_LAYOUT_H

enum {
  /* Every row stores 27 entries; a neighbour outside the grid is a zero on the diagonal. */
  CG_ROW_ENTRIES = 27,
  /* Rows are stored in slices, entry by entry: entry k of a row is k * CG_SLICE_ROWS past its
   * first. A warp's loads are then contiguous, and a CPU reads the matrix from start to end. */
  CG_SLICE_ROWS = 32,
  CG_SLICE_ENTRIES = CG_SLICE_ROWS * CG_ROW_ENTRIES,

  CG_BLOCK_SIZE = 256,
  /* A barrier costs the CPU back end a switch per thread, so a thread of a dot product takes many
   * elements. Each block sums one tile, in two steps of CG_SUM_WIDTH terms. */
  CG_DOT_ELEMENTS = 16,
  CG_DOT_TILE = CG_BLOCK_SIZE * CG_DOT_ELEMENTS,
  CG_SUM_WIDTH = 16,
};

/* A dot product that stays on the device, in this iteration and the last. */
typedef struct {
  double now, before;
} cg_dot_t;

#endif
