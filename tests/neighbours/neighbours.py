"""chpl-gpu in one process with PyTorch and CuPy, on an NVIDIA GPU."""

import ctypes
import importlib
import sys
import unittest
from ctypes import byref, c_float, c_int, c_int64, c_size_t, c_void_p

SIDE = 128
CELLS = SIDE * SIDE
PTR_DEVICE = 2

gpu = ctypes.CDLL(sys.argv.pop())
for function in ("alloc", "init_kernel_cfg", "native_stream", "stream_adopt", "set_stream"):
    getattr(gpu, "chpl_gpu_" + function).restype = c_void_p


def library(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        raise unittest.SkipTest(f"{name} is not installed") from None


def add_late(address, by):
    ticks = c_int64(5 * gpu.chpl_gpu_device_clock_rate(0))  # 5 ms
    arguments = [c_void_p(address), c_float(by), c_int64(CELLS), ticks]
    cfg = c_void_p(gpu.chpl_gpu_init_kernel_cfg(b"add_late", c_int64(CELLS), 256, 4, 0, 0, 0, 0, 0))
    for argument in arguments:
        gpu.chpl_gpu_arg_pass(cfg, byref(argument))
    gpu.chpl_gpu_launch_kernel(cfg)
    gpu.chpl_gpu_deinit_kernel_cfg(cfg)


class OurMatrix:
    """Zeroed device memory of ours, in the form that both libraries can wrap."""

    def __init__(self):
        size = c_size_t(4 * CELLS)
        self.address = gpu.chpl_gpu_alloc(PTR_DEVICE, 0, size, c_size_t(0), 0, 0)
        gpu.chpl_gpu_memset(c_void_p(self.address), 0, size)
        gpu.chpl_gpu_task_fence()
        self.__cuda_array_interface__ = {
            "shape": (SIDE, SIDE),
            "typestr": "<f4",
            "data": (self.address, False),
            "version": 2,
        }

    def values(self):
        host = (c_float * CELLS)()
        gpu.chpl_gpu_copy(host, c_void_p(self.address), c_size_t(4 * CELLS), 0, 0)
        return set(host)


class Neighbours(unittest.TestCase):
    def setUp(self):
        gpu.chpl_gpu_init()
        self.addCleanup(gpu.chpl_gpu_finalize)
        gpu.chpl_gpu_set_task_sync(c_int(0))

    def test_our_kernel_works_on_a_tensor_in_pytorchs_stream(self):
        torch = library("torch")
        stream = torch.cuda.Stream()
        adopted = c_void_p(gpu.chpl_gpu_stream_adopt(c_void_p(stream.cuda_stream)))
        gpu.chpl_gpu_set_stream(adopted)
        with torch.cuda.stream(stream):
            tensor = torch.full((CELLS,), 2.0, device="cuda")
            self.assertEqual(gpu.chpl_gpu_ptr_kind(c_void_p(tensor.data_ptr())), PTR_DEVICE)
            add_late(tensor.data_ptr(), 3)
            self.assertEqual(set((tensor * 2).tolist()), {10})
        gpu.chpl_gpu_stream_destroy(adopted)

    def test_our_kernel_works_on_a_cupy_array(self):
        cupy = library("cupy")
        array = cupy.full(CELLS, 2, dtype="float32")
        gpu.chpl_gpu_device_synchronize()
        add_late(array.data.ptr, 3)
        gpu.chpl_gpu_task_fence()
        self.assertEqual(set(array.tolist()), {5})

    def test_cupys_kernel_works_on_our_array(self):
        cupy = library("cupy")
        ours = OurMatrix()
        view = cupy.asarray(ours)
        view += 7
        gpu.chpl_gpu_device_synchronize()
        self.assertEqual(ours.values(), {7})

    def test_a_cublas_product_is_ordered_on_our_native_stream(self):
        torch = library("torch")
        factor, product = OurMatrix(), OurMatrix()
        a, c = (torch.as_tensor(matrix, device="cuda") for matrix in (factor, product))
        with torch.cuda.stream(torch.cuda.ExternalStream(gpu.chpl_gpu_native_stream())):
            torch.mm(a, a, out=c)  # cuBLAS sets itself up, which waits for the device
            add_late(factor.address, 2)
            torch.mm(a, a, out=c)
            add_late(product.address, 1)
        self.assertEqual(product.values(), {4 * SIDE + 1})


if __name__ == "__main__":
    result = unittest.main(exit=False, verbosity=2).result
    failed, skipped = len(result.failures) + len(result.errors), len(result.skipped)
    print(f"{result.testsRun - failed - skipped} passed, {failed} failed, {skipped} skipped")
    sys.exit(1 if failed else 0)
