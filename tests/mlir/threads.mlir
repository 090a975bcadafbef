// For MLIR's async runtime: two threads each fill an array, and a third adds them up. Gives the sum.
func.func @main() -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 64 : index
  %three = arith.constant 3 : i32
  %four = arith.constant 4 : i32
  %host = memref.alloc() : memref<64xi32>
  %left_done, %left = async.execute -> !async.value<memref<64xi32>> {
    %a = gpu.alloc() : memref<64xi32>
    gpu.memset %a, %three : memref<64xi32>, i32
    async.yield %a : memref<64xi32>
  }
  %right_done, %right = async.execute -> !async.value<memref<64xi32>> {
    %b = gpu.alloc() : memref<64xi32>
    gpu.memset %b, %four : memref<64xi32>, i32
    async.yield %b : memref<64xi32>
  }
  %added = async.execute [%left_done, %right_done] (
      %left as %a: !async.value<memref<64xi32>>, %right as %b: !async.value<memref<64xi32>>) {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%i, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
      %x = memref.load %a[%i] : memref<64xi32>
      %y = memref.load %b[%i] : memref<64xi32>
      %sum = arith.addi %x, %y : i32
      memref.store %sum, %a[%i] : memref<64xi32>
      gpu.terminator
    }
    gpu.memcpy %host, %a : memref<64xi32>, memref<64xi32>
    gpu.dealloc %a : memref<64xi32>
    gpu.dealloc %b : memref<64xi32>
    async.yield
  }
  async.await %added : !async.token

  %zero = arith.constant 0 : i64
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %zero) -> i64 {
    %value = memref.load %host[%i] : memref<64xi32>
    %wide = arith.extsi %value : i32 to i64
    %next = arith.addi %so_far, %wide : i64
    scf.yield %next : i64
  }
  memref.dealloc %host : memref<64xi32>
  return %total : i64
}
