// Each thread gets its block's sum. A block has 100 threads, so its last warp is not full.
func.func @all_reduce() -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %blocks = arith.constant 3 : index
  %threads = arith.constant 100 : index
  %n = arith.constant 300 : index
  %sums = gpu.alloc host_shared () : memref<300xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %first = arith.muli %bx, %sx : index
    %i = arith.addi %first, %tx : index
    %value = arith.index_cast %i : index to i32
    %sum = gpu.all_reduce add %value uniform {} : (i32) -> i32
    memref.store %sum, %sums[%i] : memref<300xi32>
    gpu.terminator
  }

  %none = arith.constant 0 : i64
  %first_sum = arith.constant 4950 : index
  %per_block = arith.constant 10000 : index
  %right = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %none) -> i64 {
    %block = arith.divui %i, %threads : index
    %more = arith.muli %block, %per_block : index
    %total = arith.addi %first_sum, %more : index
    %wanted = arith.index_cast %total : index to i32
    %found = memref.load %sums[%i] : memref<300xi32>
    %same = arith.cmpi eq, %found, %wanted : i32
    %point = arith.extui %same : i1 to i64
    %next = arith.addi %so_far, %point : i64
    scf.yield %next : i64
  }
  %t0 = gpu.wait async
  %t1 = gpu.dealloc async [%t0] %sums : memref<300xi32>
  gpu.wait [%t1]
  return %right : i64
}
