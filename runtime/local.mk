# The library's layers, from the top down. Each uses only those below it: tests/layers checks that.
RUNTIME_LAYERS = api ops queue module memory guard device diag formats base
AM_TESTS_ENVIRONMENT += export RUNTIME_LAYERS='$(RUNTIME_LAYERS)';

libchplgpu_la_SOURCES += \
  %D%/api/chapel/algorithms.c %D%/api/chapel/copies.c %D%/api/chapel/devices.c \
  %D%/api/chapel/diagnostics.c %D%/api/chapel/memory.c %D%/api/life_cycle.c %D%/api/tasks.c

libchplgpu_la_SOURCES += \
  %D%/ops/algorithms/algorithms.h %D%/ops/algorithms/call.c %D%/ops/algorithms/chunk.h \
  %D%/ops/algorithms/device.h %D%/ops/algorithms/element.h %D%/ops/algorithms/fold.h \
  %D%/ops/algorithms/radix.h %D%/ops/algorithms/reduce.c %D%/ops/algorithms/scan.c \
  %D%/ops/algorithms/sort.c %D%/ops/algorithms/types.c %D%/ops/copy/copy.c %D%/ops/copy/copy.h \
  %D%/ops/copy/fill.c %D%/ops/copy/pipeline.c %D%/ops/copy/pipeline.h %D%/ops/copy/prefetch.c \
  %D%/ops/copy/route.c %D%/ops/copy/route.h %D%/ops/copy/shape.h %D%/ops/copy/streaming.c \
  %D%/ops/copy/streaming.h %D%/ops/copy/strided.c %D%/ops/copy/strided.h %D%/ops/copy/views.c \
  %D%/ops/copy/within_host.c %D%/ops/copy/within_host.h %D%/ops/copy/workers.c \
  %D%/ops/copy/workers.h %D%/ops/event.c %D%/ops/event.h %D%/ops/launch/config.c \
  %D%/ops/launch/atomics.c %D%/ops/launch/atomics.h %D%/ops/launch/by_value.c \
  %D%/ops/launch/config.h %D%/ops/launch/geometry.c %D%/ops/launch/host_ranges.c \
  %D%/ops/launch/launch.c %D%/ops/launch/params.c %D%/ops/launch/payload.c \
  %D%/ops/launch/reduced.c %D%/ops/memory/allocate.c %D%/ops/memory/allocate.h \
  %D%/ops/memory/cache.c %D%/ops/memory/cache.h %D%/ops/memory/defrag.c %D%/ops/memory/packing.c \
  %D%/ops/memory/packing.h %D%/ops/memory/queries.c %D%/ops/memory/tracking.h \
  %D%/ops/memory/register.c %D%/ops/nodes/services.c %D%/ops/nodes/transport.c \
  %D%/ops/nodes/transport.h %D%/ops/recordings.c %D%/ops/streams.c

libchplgpu_la_SOURCES += \
  %D%/ops/bounded_waits.c %D%/ops/launch/facts.c %D%/ops/launch/one_call.c \
  %D%/ops/memory/collector.c %D%/ops/memory/collector.h %D%/ops/memory/deferred.c \
  %D%/ops/memory/deferred.h %D%/ops/memory/deferred_list.c %D%/ops/memory/deferred_list.h \
  %D%/ops/profile_rows.c

libchplgpu_la_SOURCES += \
  %D%/queue/builtin.c %D%/queue/builtin.h %D%/queue/checked_arguments.c %D%/queue/checked_launch.c \
  %D%/queue/coverage.c %D%/queue/message.c %D%/queue/message.h %D%/queue/observers.c \
  %D%/queue/observers.h %D%/queue/order.c %D%/queue/queue.c %D%/queue/queue.h \
  %D%/queue/ready_made.c %D%/queue/record.c %D%/queue/record.h %D%/queue/reports.c \
  %D%/queue/reports.h %D%/queue/staging.c %D%/queue/staging.h %D%/queue/submit.c \
  %D%/queue/submit.h %D%/queue/text.c %D%/queue/timing.c %D%/queue/timing.h %D%/queue/words.h \
  %D%/queue/parts.h

libchplgpu_la_SOURCES += \
  %D%/module/bindings.c %D%/module/directory.c %D%/module/directory.h %D%/module/globals.c \
  %D%/module/image.h %D%/module/images.c %D%/module/imports.c %D%/module/ir.c \
  %D%/module/kernels.c %D%/module/links.c %D%/module/links.h %D%/module/module.c

libchplgpu_la_SOURCES += \
  %D%/memory/address_filter.c %D%/memory/address_filter.h %D%/memory/address_map.c \
  %D%/memory/address_map.h %D%/memory/arenas.c %D%/memory/arenas.h %D%/memory/bins.h \
  %D%/memory/block.c %D%/memory/block.h %D%/memory/free_history.c %D%/memory/free_history.h \
  %D%/memory/heap.c %D%/memory/heap.h %D%/memory/object_pool.c %D%/memory/object_pool.h \
  %D%/memory/pending.c %D%/memory/pending.h %D%/memory/pool.c %D%/memory/pool.h \
  %D%/memory/range_tree.c %D%/memory/range_tree.h %D%/memory/region.c %D%/memory/region.h \
  %D%/memory/registration.c %D%/memory/registration.h %D%/memory/remote_frees.c \
  %D%/memory/remote_frees.h %D%/memory/seqlock.h %D%/memory/slab.c %D%/memory/slab.h \
  %D%/memory/usage.c %D%/memory/usage.h %D%/memory/kernel_heap.c %D%/memory/kernel_heap.h

libchplgpu_la_SOURCES += \
  %D%/guard/allocations.c %D%/guard/check.h %D%/guard/faults.c %D%/guard/faults.h \
  %D%/guard/crashes.c %D%/guard/crashes.h \
  %D%/guard/guarded.c %D%/guard/guarded.h %D%/guard/handler.c %D%/guard/text.c %D%/guard/text.h \
  %D%/guard/trackers.c %D%/guard/trackers.h %D%/guard/zones.h

libchplgpu_la_SOURCES += \
  %D%/device/backends.c %D%/device/backends.h %D%/device/device.c %D%/device/device.h \
  %D%/device/peers.c %D%/device/peers.h %D%/device/stream.c %D%/device/stream.h \
  %D%/device/selection.c %D%/device/selection.h %D%/device/timeline.c \
  %D%/device/batch.c %D%/device/batch.h %D%/device/graphs.c %D%/device/graphs.h

libchplgpu_la_SOURCES += \
  %D%/diag/counters.c %D%/diag/counters.h %D%/diag/json.c %D%/diag/json.h %D%/diag/profile.c \
  %D%/diag/profile.h %D%/diag/profile_table.c %D%/diag/ranges.c %D%/diag/ranges.h \
  %D%/diag/trace.c %D%/diag/trace.h %D%/diag/trace_file.c %D%/diag/trace_file.h %D%/diag/work.h

libchplgpu_la_SOURCES += \
  %D%/base/backoff.c %D%/base/backoff.h %D%/base/error.c %D%/base/error.h %D%/base/handle.c \
  %D%/base/handle.h %D%/base/hooks.c %D%/base/hooks.h %D%/base/names.c %D%/base/names.h \
  %D%/base/runtime.c %D%/base/runtime.h %D%/base/setting_parsers.c %D%/base/setting_parsers.h \
  %D%/base/settings.c %D%/base/settings.h %D%/base/site.c %D%/base/support.c \
  %D%/base/support.h %D%/base/task.c %D%/base/task.h

# The readers of images, which chpl-gpu-cc uses too.
noinst_LTLIBRARIES += libchg_image.la
libchg_image_la_SOURCES = \
  %D%/formats/bundle.c %D%/formats/container.c %D%/formats/container.h \
  %D%/formats/container_writer.c %D%/formats/cubin.c %D%/formats/elf_file.c \
  %D%/formats/elf_file.h %D%/formats/fatbin.c %D%/formats/hsaco.c %D%/formats/hsaco_metadata.c \
  %D%/formats/llvm_ir.c %D%/formats/msgpack.c %D%/formats/msgpack.h %D%/formats/ptx.c \
  %D%/formats/ptx_declarations.c %D%/formats/ptx_parser.h %D%/formats/ptx_tokens.c \
  %D%/formats/reader.c %D%/formats/reader.h %D%/formats/reading.c %D%/formats/reading.h \
  %D%/formats/span.h %D%/formats/symbols.c %D%/formats/compressed_bundle.c \
  %D%/formats/linking.h %D%/formats/variables.c %D%/formats/ptx_calls.c
libchg_image_la_LIBADD = -ldl

RUNTIME_KERNELS = \
  %D%/ops/algorithms/fold_chunks.gpu.lo \
  %D%/ops/algorithms/finish.gpu.lo \
  %D%/ops/algorithms/gather.gpu.lo \
  %D%/ops/algorithms/histogram.gpu.lo \
  %D%/ops/algorithms/reduce.gpu.lo \
  %D%/ops/algorithms/scan.gpu.lo \
  %D%/ops/algorithms/select.gpu.lo \
  %D%/ops/algorithms/sort.gpu.lo \
  %D%/ops/algorithms/sort_chunks.gpu.lo \
  %D%/ops/algorithms/sort_few.gpu.lo \
  %D%/ops/copy/strided.gpu.lo \
  %D%/queue/parts.gpu.lo \
  %D%/queue/zones.gpu.lo
KERNEL_FILES += $(RUNTIME_KERNELS:.lo=.c)
libchplgpu_la_LIBADD += $(RUNTIME_KERNELS)

# Arrays of any type are read as bits.
%D%/ops/algorithms/%.gpu.lo: private KERNEL_FLAGS = -fno-strict-aliasing \
  $(if $(filter %_chunks.gpu.lo,$@),--arch cpu)

# The algorithms that take a program's operator are compiled at run time, so operators.c has their IR.
libchplgpu_la_SOURCES += \
  %D%/ops/algorithms/histogram.c %D%/ops/algorithms/histogram.h %D%/ops/algorithms/look_back.h \
  %D%/ops/algorithms/operator.h %D%/ops/algorithms/operator_jobs.h %D%/ops/algorithms/operators.c \
  %D%/ops/algorithms/operators.h %D%/ops/algorithms/scan_by.c %D%/ops/algorithms/scan_by.h \
  %D%/ops/algorithms/reduce.h %D%/ops/algorithms/select.h %D%/ops/algorithms/sort_by.c \
  %D%/ops/algorithms/tile.h
OPERATOR_IR = %D%/ops/algorithms/constants.gpu.bc %D%/ops/algorithms/fold_by.gpu.bc \
  %D%/ops/algorithms/select_by.gpu.bc %D%/ops/algorithms/sort_by.gpu.bc
KERNEL_FILES += $(OPERATOR_IR:.bc=.c)
CLEANFILES += $(OPERATOR_IR) $(OPERATOR_IR:=.d)
-include $(OPERATOR_IR:=.d)
%D%/ops/algorithms/operators.lo: $(OPERATOR_IR)
$(OPERATOR_IR): %.bc: %.c $(KERNEL_COMPILER_FILE)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(KERNEL_COMPILER) -I$(top_srcdir) -I$(top_srcdir)/include -O2 $(WARNING_CFLAGS) \
	  -fno-strict-aliasing --arch ir --code-only -MD -MP -MT $@ -MF $@.d -o $@ $<

include runtime/module/jit/local.mk
