// x = sqrt(x) + 2 * x on device memory, with a grid that overshoots.
func.func @elementwise() -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 1000 : index
  %blocks = arith.constant 8 : index
  %threads = arith.constant 128 : index
  %two = arith.constant 2.0 : f64
  %host = memref.alloc() : memref<1000xf64>
  scf.for %i = %c0 to %n step %c1 {
    %square = arith.muli %i, %i : index
    %whole = arith.index_cast %square : index to i64
    %real = arith.sitofp %whole : i64 to f64
    memref.store %real, %host[%i] : memref<1000xf64>
  }

  %t0 = gpu.wait async
  %x, %t1 = gpu.alloc async [%t0] () : memref<1000xf64>
  %t2 = gpu.memcpy async [%t1] %x, %host : memref<1000xf64>, memref<1000xf64>
  gpu.wait [%t2]
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %first = arith.muli %bx, %sx : index
    %i = arith.addi %first, %tx : index
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %value = memref.load %x[%i] : memref<1000xf64>
      %root = math.sqrt %value : f64
      %twice = arith.mulf %value, %two : f64
      %sum = arith.addf %root, %twice : f64
      memref.store %sum, %x[%i] : memref<1000xf64>
    }
    gpu.terminator
  }
  %t3 = gpu.wait async
  %t4 = gpu.memcpy async [%t3] %host, %x : memref<1000xf64>, memref<1000xf64>
  %t5 = gpu.dealloc async [%t4] %x : memref<1000xf64>
  gpu.wait [%t5]

  %none = arith.constant 0 : i64
  %right = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %none) -> i64 {
    %whole = arith.index_cast %i : index to i64
    %root = arith.sitofp %whole : i64 to f64
    %square = arith.mulf %root, %root : f64
    %twice = arith.mulf %square, %two : f64
    %wanted = arith.addf %root, %twice : f64
    %found = memref.load %host[%i] : memref<1000xf64>
    %same = arith.cmpf oeq, %found, %wanted : f64
    %point = arith.extui %same : i1 to i64
    %next = arith.addi %so_far, %point : i64
    scf.yield %next : i64
  }
  memref.dealloc %host : memref<1000xf64>
  return %right : i64
}
