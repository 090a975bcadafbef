/* What a fault means in checked mode. */
#ifndef CHG_FAULTS_H
#define CHG_FAULTS_H

#include "gpu/cpu/overseer.h"

/* From the signal handler. True if the access should be tried again, and false if the fault is the
 * program's. A misuse of memory ends the process. */
bool chg_fault_resolve(const void *address);

/* Tells the faults of the CPU back end's work from the host's. */
extern const cpu_overseer_t chg_fault_overseer;

#endif
