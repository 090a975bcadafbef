// `count` launches, each waited for. Launch k turns every cell x into 3 * x + k.
func.func @launch_loop(%cells: memref<32xi64>, %count: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  scf.for %k = %c0 to %count step %c1 {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%i, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
      %three = arith.constant 3 : i64
      %addend = arith.index_cast %k : index to i64
      %old = memref.load %cells[%i] : memref<32xi64>
      %tripled = arith.muli %old, %three : i64
      %new = arith.addi %tripled, %addend : i64
      memref.store %new, %cells[%i] : memref<32xi64>
      gpu.terminator
    }
  }
  return
}
