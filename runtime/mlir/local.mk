# libchplgpu-mlir.
