// A kernel `k` for driver.c, with workgroup memory, a reduction over the block and printf. Its last
// block adds up 0 to 99, stores that in the last element, and prints it.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @k(%a: !llvm.ptr, %n: i64)
        workgroup(%tile: memref<32xi32, #gpu.address_space<workgroup>>) kernel {
      %t = gpu.thread_id x
      %block = gpu.block_id x
      %c0 = arith.constant 0 : index
      %c3 = arith.constant 3 : index
      %c31 = arith.constant 31 : index
      %c32 = arith.constant 32 : index
      %c100 = arith.constant 100 : index
      %part = scf.for %i = %t to %c100 step %c32 iter_args(%sum = %c0) -> index {
        %next = arith.addi %sum, %i : index
        scf.yield %next : index
      }
      %own = arith.index_cast %part : index to i32
      memref.store %own, %tile[%t] : memref<32xi32, #gpu.address_space<workgroup>>
      gpu.barrier
      %opposite = arith.subi %c31, %t : index
      %value = memref.load %tile[%opposite] : memref<32xi32, #gpu.address_space<workgroup>>
      %total = gpu.all_reduce add %value uniform {} : (i32) -> i32
      %first = arith.cmpi eq, %t, %c0 : index
      %last = arith.cmpi eq, %block, %c3 : index
      %chosen = arith.andi %first, %last : i1
      scf.if %chosen {
        %wide = arith.extsi %total : i32 to i64
        %place = llvm.getelementptr %a[99] : (!llvm.ptr) -> !llvm.ptr, i64
        llvm.store %wide, %place : i64, !llvm.ptr
        "gpu.printf"(%total) {format = "the total is %d\n"} : (i32) -> ()
      }
      gpu.return
    }
  }
}
