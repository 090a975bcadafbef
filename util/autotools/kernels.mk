# Rules for kernel files and CUDA C. The top of Makefile.am says how to use them.

if BUILD_KERNEL_COMPILER
KERNEL_COMPILER = $(top_builddir)/chpl-gpu-cc$(EXEEXT) $(fewer_cpu_targets)
KERNEL_COMPILER_FILE = chpl-gpu-cc$(EXEEXT)
else
KERNEL_COMPILER = $(CHPL_GPU_CC) $(fewer_cpu_targets)
KERNEL_COMPILER_FILE =
endif

# Each target adds to the time of a build, so only the library's own kernels get all of AMD's usual
# ones. The rest get these, one for each wave size; if it is empty, they get the usual ones too.
TEST_AMD_TARGETS = gfx90a,gfx1100

# Likewise, only the benchmarks and examples get x86-64-v4 without naming it.
if HOST_IS_X86_64
fewer_cpu_targets = $(if $(filter bench/% examples/%,$@),,--cpu-targets=x86-64,x86-64-v3)
endif

kernel_prefix = $(if $(filter runtime/% gpu/%,$*),chg_)
KERNEL_HANDLE = $(kernel_prefix)$(subst -,_,$(notdir $*))_image
KERNEL_COMPILE = $(KERNEL_COMPILER) -I$(top_srcdir) -I$(top_srcdir)/include \
  -I$(top_builddir)/include -O2 $(if $(KERNEL_SANITIZER_FLAGS),-g) $(WARNING_CFLAGS) \
  $(KERNEL_SANITIZER_FLAGS) $(addprefix --handle ,$(KERNEL_HANDLE)) $(KERNEL_FLAGS) \
  $(if $(kernel_prefix),,$(addprefix --amd-targets=,$(TEST_AMD_TARGETS))) -MD -MP -MT $@ -MF $@.d

%.gpu.o: %.gpu.c $(KERNEL_COMPILER_FILE)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(KERNEL_COMPILE) -fPIC -c -o $@ $<

%.gpu.lo: %.gpu.c $(KERNEL_COMPILER_FILE)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(LIBTOOL) $(AM_V_lt) --tag=CC $(AM_LIBTOOLFLAGS) --mode=compile \
	  $(KERNEL_COMPILE) -c -o $@ $<

# $(call nvcc_compile,MODE)
nvcc_compile = $(MKDIR_P) $(@D) && $(NVCC) -I$(top_srcdir) -I$(top_srcdir)/include \
  -I$(top_builddir)/include $(NVCC_ARCH) $(NVCCFLAGS) $(CUDA_FLAGS) -MD -MP -MT $@ -MF $@.d \
  $(1) -o $@ $<

%.cu.o: %.cu
	$(AM_V_GEN)$(call nvcc_compile,-c -Xcompiler -fPIC)
%.cu.ptx: %.cu
	$(AM_V_GEN)$(call nvcc_compile,-ptx)
%.cu.cubin: %.cu
	$(AM_V_GEN)$(call nvcc_compile,-cubin)
%.cu.fatbin: %.cu
	$(AM_V_GEN)$(call nvcc_compile,-fatbin)

KERNEL_OUTPUTS = $(KERNEL_FILES:.c=.o) $(KERNEL_FILES:.c=.lo)
CUDA_OUTPUTS = $(foreach kind,o ptx cubin fatbin,$(CUDA_FILES:=.$(kind)))
CLEANFILES += $(KERNEL_OUTPUTS) $(KERNEL_OUTPUTS:=.d) $(CUDA_OUTPUTS) $(CUDA_OUTPUTS:=.d) \
  $(join $(dir $(KERNEL_FILES)),$(patsubst %.c,.libs/%.o,$(notdir $(KERNEL_FILES))))

# Keeps make from trying its built-in rules on these.
%.d: ;
%.cu: ;
