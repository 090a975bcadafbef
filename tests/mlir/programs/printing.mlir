// One thread prints arguments of several sizes. The caller checks the text.
func.func @printing() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %small = arith.constant -7 : i32
  %real = arith.constant 2.5 : f32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %chosen = arith.cmpi eq, %tx, %c2 : index
    scf.if %chosen {
      // In the generic form, since MLIR 19 and 22 spell this differently.
      "gpu.printf"(%small, %tx, %real) {format = "%d from thread %lld, then %.2f\n"}
          : (i32, index, f32) -> ()
    }
    gpu.terminator
  }
  return
}
