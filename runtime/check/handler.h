/* Holding on to SIGSEGV, and passing on the faults that are the program's. */
#ifndef CHG_HANDLER_H
#define CHG_HANDLER_H

/* Puts our handler first, also if the program has set its own since the last call. */
void chg_handler_keep(void);
/* Gives the signal back, unless the program has taken it. */
void chg_handler_remove(void);

#endif
