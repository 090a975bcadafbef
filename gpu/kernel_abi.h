/* What a kernel built by chpl-gpu-cc and the runtime agree on. Stored objects depend on every
 * layout here, so this file is part of the container format: change it only with a new version.
 * The device shim includes it too, so it uses nothing but <stdint.h>. */
#ifndef CHG_KERNEL_ABI_H
#define CHG_KERNEL_ABI_H

#include <stdint.h>

/* What chpl-gpu-cc found out about a kernel, counting everything that it calls. */
enum {
  KERNEL_TAKES_SITE = 1,   /* its last two parameters are ln and fn */
  KERNEL_COOPERATES = 2,   /* barriers or warp operations: on the CPU, see cpu_entry_t */
  KERNEL_PRINTS = 4,       /* needs launch_state_t.print_buffer */
  KERNEL_CAN_SIGNAL = 8,   /* honours launch_state_t.signal_blocks; never with KERNEL_COOPERATES */
  KERNEL_GROWS_STACK = 16, /* it may recurse, or allocate in a loop: needs stack_bytes */
  /* It is the twin of the kernel whose name lacks BY_VALUE_SUFFIX. Where their parameters differ in
   * size, it takes the bytes that the other's pointer would lead to, with zeros after them. */
  KERNEL_IS_BY_VALUE = 1 << 16,
  /* In cubins from FIRST_AWAITING_CAPABILITY on, it touches no memory until griddepcontrol.wait has
   * seen the end of the kernel before it. */
  KERNEL_AWAITS_PRIOR = 1 << 17,
  /* It may update atomically an address that the compiler could not trace to a parameter. */
  KERNEL_UPDATES_ANYTHING = 1 << 18,
  /* Shifted left by k, it may so update what an address in the bytes of parameter k leads to. */
  KERNEL_UPDATES_PARAM = 1 << 19,
};

enum {
  TRACED_PARAMS = 12,
  KERNEL_UPDATES = KERNEL_UPDATES_ANYTHING | ((1 << TRACED_PARAMS) - 1) * KERNEL_UPDATES_PARAM,
};

enum { FIRST_AWAITING_CAPABILITY = 90 };

#define BY_VALUE_SUFFIX " by value"

/* A KERNEL_GROWS_STACK kernel needs this much stack beyond launch_state_t.stack_bytes, to halt in.
 * AMD code states its own stack, which has room for AMD_STACK_BYTES beside that. */
enum { SPARE_STACK_BYTES = 4 << 10, AMD_STACK_BYTES = 16 << 10 };

/* ---- Messages ----
 * A packed printf call: the format with its NUL, then one item for each `*` and each conversion
 * that takes an argument, in order, with no padding. For %s the item is the text with its NUL
 * ("(null)" for NULL); for anything else it is 8 little-endian bytes, a double or an integer
 * extended to 64 bits. A message may be cut off anywhere. */

enum { HALT_FILE_BYTES = 256, HALT_MESSAGE_BYTES = 704, PRINT_BUFFER_BYTES = 8 << 20 };

/* Device memory, zero between waits. Atomics go here, since on host memory they may do nothing. */
typedef struct {
  uint64_t print_cursor;  /* bytes asked of the print buffer, which may pass its end */
  uint32_t halt_claimed;  /* the thread that swaps in the first 1 fills the mailbox */
  uint32_t blocks_exited; /* the last block of a signalling launch sets it back to 0 */
} launch_control_t;

/* Host memory that the device can write. */
typedef struct {
  uint64_t signal;        /* the ticket of the last signalling launch to end */
  uint32_t halted;        /* set to 1, with system-wide release, once the rest is filled */
  uint32_t print_dropped; /* set to 1 when a message did not fit */
  uint64_t kernel;        /* these three are copied from the launch state */
  int32_t launch_line, launch_file;
  int64_t halt_code;
  int32_t line;            /* of the halt; 0 for chpl_haltFlag */
  int32_t file_index;      /* `fn` of chpl_gpu_halt; it counts when `file` is empty */
  uint32_t message_size;   /* 0: no text */
  uint32_t print_blocked;  /* set to 1 by a thread that waits for room in the print buffer */
  uint64_t print_consumed; /* the host's: how many of the cursor's bytes it has read and zeroed */
  char file[HALT_FILE_BYTES]; /* ends in NUL; a longer name keeps its end */
  char message[HALT_MESSAGE_BYTES];
} launch_mailbox_t;

/* The print buffer is zeroed host memory holding records, each starting on a multiple of 8: this
 * header, then a message. `size` is stored last, with system-wide release. The buffer is a ring:
 * a record that reaches past its end waits for print_consumed, and wraps round. Kernels from
 * release 0.1.0 drop such a record instead. */
typedef struct {
  uint64_t size; /* of the message */
} print_record_t;

/* The hidden first parameter, passed by value. The kernel's own parameters follow it in one
 * buffer, each at the next multiple of its alignment. Pointers are device addresses. */
typedef struct {
  launch_control_t *control;
  launch_mailbox_t *mailbox;
  char *print_buffer;
  void **private_objects; /* what the kernel sees as chpl_privateObjects */
  uint64_t kernel;        /* opaque: tells the host which kernel halted */
  uint64_t ticket;
  int32_t launch_line, launch_file;
  /* If not 0, the number of blocks in this launch: after the last thread's exit, `ticket` is
   * stored in mailbox->signal with system-wide release. After a halt the signal may never come. */
  uint32_t signal_blocks;
  uint32_t block_offset[3]; /* added to the block index, for a grid launched in parts */
  uint32_t grid[3];         /* the whole grid, in blocks */
  uint32_t stack_bytes;     /* a KERNEL_GROWS_STACK kernel halts before it uses more */
} launch_state_t;

_Static_assert(sizeof(launch_state_t) == 88, "4,000 bytes of parameters must still fit in 4 KiB");
_Static_assert(sizeof(launch_mailbox_t) == 1024, "the layout is stored in objects");

/* ---- The CPU ----
 * CPU code is a shared library, loaded once per device so that each has its own globals. It
 * exports each global under its name and each kernel, a cpu_entry_t, under its name. */

typedef struct cpu_thread cpu_thread_t;

/* As a shuffle's source, this makes it give the lanes that have passed the same value, which names
 * a place in the code. It ends when no other lane of the warp can go on, and the least place first.
 */
#define CPU_LANES_AT_PLACE UINT32_MAX

/* What a kernel calls back. The first three are only for KERNEL_COOPERATES. A thread that has
 * returned holds none of them up. In a mask, bit k is lane k of the caller's warp. */
typedef struct {
  /* Threads leave it in order, counted with x fastest. */
  void (*barrier)(cpu_thread_t *self);
  /* Waits for the lanes in `mask`, and gives the value that `source_lane` passed. */
  uint64_t (*shuffle)(cpu_thread_t *self, uint64_t mask, uint64_t value, uint32_t source_lane);
  /* Waits for the lanes in `mask`, and gives those of them whose `vote` is not 0. */
  uint64_t (*ballot)(cpu_thread_t *self, uint64_t mask, uint32_t vote);
  /* Ends every thread of the block. Does not return. */
  void (*stop_block)(cpu_thread_t *self);
  /* Ticks at the device's CLOCK_RATE. */
  uint64_t (*clock)(void);
} cpu_services_t;

struct cpu_thread {
  const cpu_services_t *services;
  char *static_shared, *dynamic_shared; /* the block's; each aligned to 128 */
  uint32_t thread[3];                   /* only for KERNEL_COOPERATES */
  uint32_t block[3];                    /* before launch_state_t.block_offset is added */
  uint32_t block_dim[3];
  uint32_t warp_size;
  uint32_t dynamic_shared_bytes;
  uint32_t row_length; /* the threads along x for an entry to run; see CPU_ROWS_SUFFIX */
  uint64_t *scratch;   /* the block's CPU_SCRATCH_WORDS, for the kernel to use as it likes */
};

enum { CPU_SCRATCH_WORDS = 1024 };

/* A KERNEL_COOPERATES kernel may instead be exported with this after its name. That entry runs
 * every thread of one block, and does its own waiting. */
#define CPU_BLOCK_SUFFIX ".block"

/* A library may export a uint32_t with this after a kernel's name. One call of the entry may then
 * run several blocks that are neighbours along x: `block` is the first, and `row_length` is their
 * total width. Unless the number is 0, that holds only for blocks whose width it is. */
#define CPU_ROWS_SUFFIX ".rows"
enum { CPU_MOST_JOINED_THREADS = 32768 };

/* Runs one thread of a KERNEL_COOPERATES kernel, or every thread of one block of any other.
 * `parameters` starts with the launch state and is aligned to 128. */
typedef void (*cpu_entry_t)(const void *parameters, cpu_thread_t *self);

#endif
