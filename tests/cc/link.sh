#!/bin/bash
# --link, and IR that leaves symbols open.
# shellcheck source=tests/cc/common.sh
. "$(dirname "$0")/common.sh"

kernel a.c <<'KERNEL'
int64_t scale(int64_t);
extern int64_t factor;
static int64_t own(int64_t x) { return x + 1; }
CHPL_GPU_KERNEL void first(void) { factor = own(factor); }
int64_t apply(int64_t x) { return own(scale(x)); }
KERNEL
cat >b.ll <<'IR'
declare i64 @apply(i64)
declare i64 @chpl_gpu_global_id()
@chpl_nodeID = global i32 0
define internal void @k(ptr %a, i64 %n) section "chpl_gpu_kernel" {
  %i = call i64 @chpl_gpu_global_id()
  %last = icmp eq i64 %i, 99
  br i1 %last, label %body, label %done
body:
  %value = call i64 @apply(i64 %i)
  %place = getelementptr i64, ptr %a, i64 %i
  store i64 %value, ptr %place
  br label %done
done:
  ret void
}
IR
kernel lib.c <<'KERNEL'
int32_t chpl_nodeID;
int64_t factor = 3, unused(void);
static int64_t own(int64_t x) { return x * factor; }
int64_t scale(int64_t x) { return own(x); }
int64_t unreached(void) { return unused(); }
KERNEL
builds --code-only --arch ir lib.c -o lib.bc
builds --link --handle image --arch cpu,compute_70,gfx90a a.c b.ll lib.bc -o all.o
link program "$top_srcdir/tests/cc/driver.c" all.o
[[ $(./program) == 298 ]] || fail "the linked kernel gave $(./program)"

# A part may be linked first, and calls between files are inlined.
builds --link --code-only --arch ir a.c b.ll -o part.bc
builds --link --code-only --arch compute_70 lib.bc part.bc -o out.ptx
has out.ptx '\.entry first'
has out.ptx '\.entry k'
lacks out.ptx '\bcall'

refuses "a.c uses 'scale', which no device has, and which is not defined in b.ll or a.c" \
  --link --arch cpu b.ll a.c
refuses "'scale' is defined in both lib.bc and lib.c" --link --arch cpu lib.bc a.c lib.c
refuses "'k' is defined in both b.ll and part.bc" --link --arch ir b.ll part.bc -o twice.o
refuses "'apply' calls 'scale'" --arch cpu part.bc
echo 'define i64 @scale(i32 %x) { ret i64 0 }' >other.ll
refuses "part.bc declares 'scale' as i64 \(i64\), but other.ll defines it as i64 \(i32\)" \
  --link part.bc other.ll
echo '@scale = global i64 0' >other.ll
refuses "part.bc declares 'scale' as i64 \(i64\), but other.ll defines it as i64$" --link other.ll part.bc
kernel counts.c <<<'extern int total; CHPL_GPU_KERNEL void k(void) { total++; }'
kernel fixed.c <<<'const int total = 5;'
refuses "counts.c writes to 'total', which fixed.c defines as a constant" --link counts.c fixed.c
kernel real.c <<<'float total;'
refuses "counts.c declares 'total' as i32, but real.c defines it as float" --link counts.c real.c
echo 'define oops' >other.ll
refuses 'other.ll: invalid IR' --link part.bc other.ll
refuses 'out.ptx: --link takes C and LLVM IR' --link part.bc out.ptx

# A function whose address is taken must exist, though nothing calls it.
kernel address.c <<<'void absent(void); CHPL_GPU_KERNEL void k(void (**p)(void)) { *p = absent; }'
refuses "'absent', which no device has" --arch cpu address.c
