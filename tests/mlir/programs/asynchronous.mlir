// Two streams are joined, and 40 launches follow with no wait. The loop carries a token, which the
// lowering takes for an event although it is a stream. Computes a = i + 40 * 7.
func.func @asynchronous() -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 256 : index
  %rounds = arith.constant 40 : index
  %added = arith.constant 280 : i32
  %seven = arith.constant 7 : i32
  %host = memref.alloc() : memref<256xi32>
  scf.for %i = %c0 to %n step %c1 {
    %value = arith.index_cast %i : index to i32
    memref.store %value, %host[%i] : memref<256xi32>
  }

  %t0 = gpu.wait async
  %a, %t1 = gpu.alloc async [%t0] () : memref<256xi32>
  %t2 = gpu.memcpy async [%t1] %a, %host : memref<256xi32>, memref<256xi32>
  %u0 = gpu.wait async
  %b, %u1 = gpu.alloc async [%u0] () : memref<256xi32>
  %u2 = gpu.memset async [%u1] %b, %seven : memref<256xi32>, i32
  %joined = gpu.wait async [%t2, %u2]
  %v1 = scf.for %round = %c0 to %rounds step %c1 iter_args(%last = %joined) -> !gpu.async.token {
    %ready = gpu.wait async [%last]
    %launched = gpu.launch async [%ready] blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                           threads(%i, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
      %left = memref.load %a[%i] : memref<256xi32>
      %right = memref.load %b[%i] : memref<256xi32>
      %sum = arith.addi %left, %right : i32
      memref.store %sum, %a[%i] : memref<256xi32>
      gpu.terminator
    }
    scf.yield %launched : !gpu.async.token
  }
  %all = gpu.wait async [%v1]
  %v2 = gpu.memcpy async [%all] %host, %a : memref<256xi32>, memref<256xi32>
  %v3 = gpu.dealloc async [%v2] %a : memref<256xi32>
  %v4 = gpu.dealloc async [%v3] %b : memref<256xi32>
  gpu.wait [%v4]

  %none = arith.constant 0 : i64
  %right = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %none) -> i64 {
    %value = arith.index_cast %i : index to i32
    %wanted = arith.addi %value, %added : i32
    %found = memref.load %host[%i] : memref<256xi32>
    %same = arith.cmpi eq, %found, %wanted : i32
    %point = arith.extui %same : i1 to i64
    %next = arith.addi %so_far, %point : i64
    scf.yield %next : i64
  }
  memref.dealloc %host : memref<256xi32>
  return %right : i64
}
