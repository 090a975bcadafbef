// The program of docs/mlir.md. It fails unless its kernel has stored 42.
func.func private @exit(i32)

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %answer = arith.constant 42 : i32
  %cell = gpu.alloc host_shared () : memref<1xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %answer, %cell[%i] : memref<1xi32>
    gpu.terminator
  }
  %found = memref.load %cell[%c0] : memref<1xi32>
  %differs = arith.cmpi ne, %found, %answer : i32
  %status = arith.extui %differs : i1 to i32
  func.call @exit(%status) : (i32) -> ()
  return
}
