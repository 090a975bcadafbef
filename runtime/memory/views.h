/* Host views of a block, which keep it from being freed or moved. */
#ifndef CHG_VIEWS_H
#define CHG_VIEWS_H

/* Adds `change` to the count of the block around the address. Does nothing for memory that is not
 * a block of the caller's. */
void chg_block_count_view(const void *address, int change);

#endif
