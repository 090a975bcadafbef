# A project that uses an installed chpl-gpu. cmake.sh adds its kernel files, and sets LANGUAGE.
cmake_minimum_required(VERSION 3.16)
project(user ${LANGUAGE})

find_package(chpl-gpu 0.1 REQUIRED COMPONENTS cc mlir OPTIONAL_COMPONENTS mpi static)
find_package(chpl-gpu REQUIRED) # as a project's dependencies may do again
set_source_files_properties(main.c mlir.c mpi.c PROPERTIES LANGUAGE ${LANGUAGE})

# As a system library's target does, this one names the host's standard headers.
add_library(settings INTERFACE)
target_include_directories(settings INTERFACE "first headers" /usr/include)
target_compile_definitions(settings INTERFACE "TEXT=\"a b\"" $<$<COMPILE_LANGUAGE:Fortran>:UNUSED>)

add_executable(shared main.c)
chpl_gpu_add_kernels(shared SOURCES "many needs.c" INCLUDE_DIRECTORIES "second headers"
  COMPILE_DEFINITIONS "OFFSET=${OFFSET}" $<$<BOOL:0>:UNUSED> COMPILE_OPTIONS --arch cpu -Werror)
target_link_libraries(shared PRIVATE settings chpl-gpu::chpl-gpu)

# Nothing names these kernels, and another folder adds them.
add_library(archive STATIC)
add_subdirectory(kernels)
add_executable(from_archive main.c)
target_link_libraries(from_archive PRIVATE archive chpl-gpu::chpl-gpu)

# Two images have a kernel `k`, and the handle picks one.
add_executable(by_handle main.c)
target_compile_definitions(by_handle PRIVATE HANDLE=chosen)
chpl_gpu_add_kernels(by_handle SOURCES triple.c other.ptx COMPILE_OPTIONS --arch cpu)
chpl_gpu_add_kernels(by_handle SOURCES five.ll HANDLE chosen COMPILE_OPTIONS --arch cpu)
target_link_libraries(by_handle chpl-gpu::chpl-gpu)

set(suffixes "")
if(chpl-gpu_static_FOUND)
  set(suffixes -static)
  add_executable(static main.c)
  target_link_libraries(static PRIVATE archive chpl-gpu::chpl-gpu-static)
endif()
foreach(library mlir mpi)
  foreach(suffix "" ${suffixes})
    if(chpl-gpu_${library}_FOUND)
      add_executable(${library}${suffix} ${library}.c)
      target_link_libraries(${library}${suffix} PRIVATE chpl-gpu::${library}${suffix})
    endif()
  endforeach()
endforeach()
