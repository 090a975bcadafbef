/* The switch between stacks. context.c builds the frame that a new stack starts from.
 *
 * uint64_t chg_cpu_switch(void **from_sp, void *to_sp, uint64_t value) saves the callee-saved
 * registers, and returns `value` from the call that left `to_sp`. Both frames have one shape, so
 * the unwind notes hold across the change of stack.
 *
 * chg_cpu_stack_root calls a function with one argument, and is where backtraces end. */

#define BEGIN(name) .p2align 4; .globl name; .hidden name; .type name, %function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

  .text

#if defined(__x86_64__)

#define PUSH(reg) pushq reg; .cfi_adjust_cfa_offset 8; .cfi_rel_offset reg, 0
#define POP(reg) popq reg; .cfi_adjust_cfa_offset -8; .cfi_restore reg

BEGIN(chg_cpu_switch)
  endbr64
  PUSH(%rbp); PUSH(%rbx); PUSH(%r12); PUSH(%r13); PUSH(%r14); PUSH(%r15)
  movq %rsp, (%rdi)
  movq %rsi, %rsp
  POP(%r15); POP(%r14); POP(%r13); POP(%r12); POP(%rbx); POP(%rbp)
  movq %rdx, %rax
  /* The next thread is usually one barrier behind this one, so `ret` would be mispredicted. */
  popq %rcx
  .cfi_adjust_cfa_offset -8
  .cfi_register %rip, %rcx
  notrack jmp *%rcx
END(chg_cpu_switch)

BEGIN(chg_cpu_stack_root)
  .cfi_undefined %rip
  movq %r12, %rdi
  callq *%rbx
  ud2
END(chg_cpu_stack_root)

#define PROPERTY 0xc0000002 /* GNU_PROPERTY_X86_FEATURE_1_AND */
#define FEATURES 1          /* IBT */

#elif defined(__aarch64__)

#define SAVE(a, b, at) stp a, b, [sp, at]; .cfi_rel_offset a, at; .cfi_rel_offset b, at + 8
#define LOAD(a, b, at) ldp a, b, [sp, at]; .cfi_restore a; .cfi_restore b
#define EACH_PAIR(DO) \
  DO(x19, x20, 0); DO(x21, x22, 16); DO(x23, x24, 32); DO(x25, x26, 48); DO(x27, x28, 64); \
  DO(x29, x30, 80); DO(d8, d9, 96); DO(d10, d11, 112); DO(d12, d13, 128); DO(d14, d15, 144)

BEGIN(chg_cpu_switch)
  hint 34 /* bti c */
  sub sp, sp, 160
  .cfi_adjust_cfa_offset 160
  EACH_PAIR(SAVE)
  mov x9, sp
  str x9, [x0]
  mov sp, x1
  EACH_PAIR(LOAD)
  add sp, sp, 160
  .cfi_adjust_cfa_offset -160
  mov x0, x2
  ret
END(chg_cpu_switch)

BEGIN(chg_cpu_stack_root)
  .cfi_undefined x30
  mov x0, x20
  blr x19
  brk 0
END(chg_cpu_stack_root)

#define PROPERTY 0xc0000000 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND */
#define FEATURES 3          /* BTI and PAC */

#else
#error "the CPU back end runs on x86-64 and AArch64"
#endif

/* Shadow stacks are not switched, so they are left out here, and the loader keeps them off. */
  .section .note.gnu.property, "a"
  .p2align 3
  .long 4, 16, 5 /* name size, property size, NT_GNU_PROPERTY_TYPE_0 */
  .asciz "GNU"
  .long PROPERTY, 4, FEATURES, 0

  .section .note.GNU-stack, "", %progbits
