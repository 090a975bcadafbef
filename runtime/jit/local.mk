# LLVM IR images, compiled at run time.
