// Two modules whose kernels have one name, launched in turn: x = 2 * (x + 1), ten times from 0.
module attributes {gpu.container_module} {
  gpu.module @adding {
    gpu.func @step(%x: memref<i64>) kernel {
      %one = arith.constant 1 : i64
      %old = memref.load %x[] : memref<i64>
      %new = arith.addi %old, %one : i64
      memref.store %new, %x[] : memref<i64>
      gpu.return
    }
  }
  gpu.module @doubling {
    gpu.func @step(%x: memref<i64>) kernel {
      %old = memref.load %x[] : memref<i64>
      %new = arith.addi %old, %old : i64
      memref.store %new, %x[] : memref<i64>
      gpu.return
    }
  }

  func.func @two_modules() -> i64 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %rounds = arith.constant 10 : index
    %zero = arith.constant 0 : i64
    %x = gpu.alloc host_shared () : memref<i64>
    memref.store %zero, %x[] : memref<i64>
    scf.for %round = %c0 to %rounds step %c1 {
      gpu.launch_func @adding::@step blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
          args(%x : memref<i64>)
      gpu.launch_func @doubling::@step blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
          args(%x : memref<i64>)
    }
    %result = memref.load %x[] : memref<i64>
    %t0 = gpu.wait async
    %t1 = gpu.dealloc async [%t0] %x : memref<i64>
    gpu.wait [%t1]
    return %result : i64
  }
}
