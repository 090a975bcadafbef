# The runtime beside PyTorch, CuPy and the CUDA toolkit.

KERNEL_FILES += %D%/neighbours.gpu.c
dist_check_SCRIPTS += %D%/run %D%/toolkit-stub
TESTS += %D%/toolkit-stub
EXTRA_DIST += %D%/neighbours.py
CLEANFILES += %D%/kernels.so

if BUILD_SHARED
check_DATA += %D%/kernels.so
TESTS += %D%/run
BUNDLE_TESTS += %D%/run
BUNDLE_FILES += %D%/kernels.so %D%/neighbours.py
endif

%D%/kernels.so: %D%/neighbours.gpu.o libchplgpu.la
	$(AM_V_GEN)$(CC) -shared $(LDFLAGS) -o $@ $< -L.libs -lchplgpu
