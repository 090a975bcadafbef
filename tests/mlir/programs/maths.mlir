// cbrt(sin(x)) + tanhf(cosf(x)), up to arguments that need the slow reduction. Where MLIR finds the
// CUDA toolkit it inlines libdevice, and each of these brings inline PTX.
memref.global "private" constant @arguments : memref<8xf64> =
  dense<[5.0e-01, -3.0e+00, 1.0e+06, 3.0e+10, -7.0e+15, 1.0e+22, 2.0e+30, -5.0e+35]>
memref.global "private" constant @answers : memref<8xf64> =
  dense<[1.487867, -1.277990, 0.029001, -1.115016, -0.204417, -0.357176, -0.511933, 0.229701]>

func.func @maths() -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 8 : index
  %arguments = memref.get_global @arguments : memref<8xf64>
  %answers = memref.get_global @answers : memref<8xf64>
  %host = memref.alloca() : memref<8xf64>

  %t0 = gpu.wait async
  %x, %t1 = gpu.alloc async [%t0] () : memref<8xf64>
  %t2 = gpu.memcpy async [%t1] %x, %arguments : memref<8xf64>, memref<8xf64>
  gpu.wait [%t2]
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    %value = memref.load %x[%tx] : memref<8xf64>
    %sine = math.sin %value : f64
    %root = math.cbrt %sine : f64
    %single = arith.truncf %value : f64 to f32
    %cosine = math.cos %single : f32
    %tangent = math.tanh %cosine : f32
    %double = arith.extf %tangent : f32 to f64
    %sum = arith.addf %root, %double : f64
    memref.store %sum, %x[%tx] : memref<8xf64>
    gpu.terminator
  }
  %t3 = gpu.wait async
  %t4 = gpu.memcpy async [%t3] %host, %x : memref<8xf64>, memref<8xf64>
  %t5 = gpu.dealloc async [%t4] %x : memref<8xf64>
  gpu.wait [%t5]

  %none = arith.constant 0 : i64
  %tolerance = arith.constant 1.0e-10 : f64
  %right = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %none) -> i64 {
    %wanted = memref.load %answers[%i] : memref<8xf64>
    %found = memref.load %host[%i] : memref<8xf64>
    %error = arith.subf %found, %wanted : f64
    %square = arith.mulf %error, %error : f64
    %near = arith.cmpf olt, %square, %tolerance : f64
    %point = arith.extui %near : i1 to i64
    %next = arith.addi %so_far, %point : i64
    scf.yield %next : i64
  }
  return %right : i64
}
