// A product of 48 x 48 matrices, by tiles in workgroup memory. The entries are small whole numbers.
module attributes {gpu.container_module} {
  gpu.module @tiles {
    gpu.func @multiply(%a: memref<48x48xf32>, %b: memref<48x48xf32>, %c: memref<48x48xf32>)
        workgroup(%left: memref<16x16xf32, #gpu.address_space<workgroup>>,
                  %right: memref<16x16xf32, #gpu.address_space<workgroup>>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %side = arith.constant 16 : index
      %n = arith.constant 48 : index
      %zero = arith.constant 0.0 : f32
      %x = gpu.thread_id x
      %y = gpu.thread_id y
      %bx = gpu.block_id x
      %by = gpu.block_id y
      %top = arith.muli %by, %side : index
      %edge = arith.muli %bx, %side : index
      %row = arith.addi %top, %y : index
      %column = arith.addi %edge, %x : index
      %sum = scf.for %first = %c0 to %n step %side iter_args(%outer = %zero) -> f32 {
        %kx = arith.addi %first, %x : index
        %ky = arith.addi %first, %y : index
        %from_a = memref.load %a[%row, %kx] : memref<48x48xf32>
        %from_b = memref.load %b[%ky, %column] : memref<48x48xf32>
        memref.store %from_a, %left[%y, %x] : memref<16x16xf32, #gpu.address_space<workgroup>>
        memref.store %from_b, %right[%y, %x] : memref<16x16xf32, #gpu.address_space<workgroup>>
        gpu.barrier
        %part = scf.for %k = %c0 to %side step %c1 iter_args(%inner = %outer) -> f32 {
          %l = memref.load %left[%y, %k] : memref<16x16xf32, #gpu.address_space<workgroup>>
          %r = memref.load %right[%k, %x] : memref<16x16xf32, #gpu.address_space<workgroup>>
          %product = arith.mulf %l, %r : f32
          %next = arith.addf %inner, %product : f32
          scf.yield %next : f32
        }
        gpu.barrier
        scf.yield %part : f32
      }
      memref.store %sum, %c[%row, %column] : memref<48x48xf32>
      gpu.return
    }
  }

  func.func @matmul() -> i64 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %side = arith.constant 16 : index
    %n = arith.constant 48 : index
    %zero = arith.constant 0.0 : f32
    %a = gpu.alloc host_shared () : memref<48x48xf32>
    %b = gpu.alloc host_shared () : memref<48x48xf32>
    %c = gpu.alloc host_shared () : memref<48x48xf32>
    scf.for %i = %c0 to %n step %c1 {
      scf.for %j = %c0 to %n step %c1 {
        %difference = arith.subi %i, %j : index
        %mixed = arith.xori %i, %j : index
        %whole_a = arith.index_cast %difference : index to i32
        %whole_b = arith.index_cast %mixed : index to i32
        %real_a = arith.sitofp %whole_a : i32 to f32
        %real_b = arith.sitofp %whole_b : i32 to f32
        memref.store %real_a, %a[%i, %j] : memref<48x48xf32>
        memref.store %real_b, %b[%i, %j] : memref<48x48xf32>
      }
    }

    gpu.launch_func @tiles::@multiply blocks in (%c3, %c3, %c1) threads in (%side, %side, %c1)
        args(%a : memref<48x48xf32>, %b : memref<48x48xf32>, %c : memref<48x48xf32>)

    %none = arith.constant 0 : i64
    %count = arith.muli %n, %n : index
    %right = scf.for %cell = %c0 to %count step %c1 iter_args(%so_far = %none) -> i64 {
      %i = arith.divui %cell, %n : index
      %j = arith.remui %cell, %n : index
      %wanted = scf.for %k = %c0 to %n step %c1 iter_args(%sum = %zero) -> f32 {
        %l = memref.load %a[%i, %k] : memref<48x48xf32>
        %r = memref.load %b[%k, %j] : memref<48x48xf32>
        %product = arith.mulf %l, %r : f32
        %next = arith.addf %sum, %product : f32
        scf.yield %next : f32
      }
      %found = memref.load %c[%i, %j] : memref<48x48xf32>
      %same = arith.cmpf oeq, %found, %wanted : f32
      %point = arith.extui %same : i1 to i64
      %next = arith.addi %so_far, %point : i64
      scf.yield %next : i64
    }
    %t0 = gpu.wait async
    %t1 = gpu.dealloc async [%t0] %a : memref<48x48xf32>
    %t2 = gpu.dealloc async [%t1] %b : memref<48x48xf32>
    %t3 = gpu.dealloc async [%t2] %c : memref<48x48xf32>
    gpu.wait [%t3]
    return %right : i64
  }
}
