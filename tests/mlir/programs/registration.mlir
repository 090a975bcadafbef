// Three times over: registers a strided view of malloc's memory, lets a kernel write through it,
// and frees the memory without unregistering it. Counts the cells that are right, in the view or not.
!view = memref<32x64xi64, strided<[1024, 2], offset: 1025>>

func.func @registration() -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %rows = arith.constant 32 : index
  %columns = arith.constant 64 : index
  %n = arith.constant 65536 : index
  %none = arith.constant 0 : i64
  %right = scf.for %round = %c0 to %c3 step %c1 iter_args(%before = %none) -> i64 {
    %whole = memref.alloc() : memref<65536xi64>
    %mark = arith.index_cast %round : index to i64
    scf.for %i = %c0 to %n step %c1 {
      memref.store %mark, %whole[%i] : memref<65536xi64>
    }
    %view = memref.reinterpret_cast %whole to offset: [1025], sizes: [32, 64], strides: [1024, 2]
        : memref<65536xi64> to !view
    %unranked = memref.cast %view : !view to memref<*xi64>
    gpu.host_register %unranked : memref<*xi64>
    gpu.launch blocks(%y, %by, %bz) in (%gx = %rows, %gy = %c1, %gz = %c1)
               threads(%x, %ty, %tz) in (%sx = %columns, %sy = %c1, %sz = %c1) {
      %old = memref.load %view[%y, %x] : !view
      %ten = arith.constant 10 : i64
      %new = arith.addi %old, %ten : i64
      memref.store %new, %view[%y, %x] : !view
      gpu.terminator
    }

    // Undoing the kernel's work on the host must leave every cell as it was.
    scf.for %y = %c0 to %rows step %c1 {
      scf.for %x = %c0 to %columns step %c1 {
        %new = memref.load %view[%y, %x] : !view
        %ten = arith.constant 10 : i64
        %old = arith.subi %new, %ten : i64
        memref.store %old, %view[%y, %x] : !view
      }
    }
    %after = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %before) -> i64 {
      %found = memref.load %whole[%i] : memref<65536xi64>
      %same = arith.cmpi eq, %found, %mark : i64
      %point = arith.extui %same : i1 to i64
      %next = arith.addi %so_far, %point : i64
      scf.yield %next : i64
    }
    memref.dealloc %whole : memref<65536xi64>
    scf.yield %after : i64
  }
  return %right : i64
}
