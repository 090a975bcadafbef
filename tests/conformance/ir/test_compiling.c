/* When IR is compiled, and what else can happen meanwhile. */

#include "tests/conformance/host.h"
#include "tests/conformance/ir/ir.h"

/* It fails to compile, so it is never in the cache. */
static const char broken[] = "define void @ir_broken() section \"chpl_gpu_kernel\" { ret i32 0 }";

TEST(ir_that_is_invalid_is_not_mistaken_for_a_missing_kernel) {
  need_compiler();
  chpl_gpu_image_t *image = image_of_text(broken);
  assert_raises(chpl_gpu_get_kernel(NULL, "ir_absent"), NO_KERNEL, "ir_absent");
  assert_raises(chpl_gpu_get_kernel(NULL, "ir_broken"), BAD_IMAGE, "invalid IR", "result type");
  assert_raises(chpl_gpu_get_kernel(image, "ir_absent"), BAD_IMAGE, "invalid IR");
  assert_launches_work();
}

TEST(ir_suggests_its_nearest_kernel) {
  need_compiler();
  chpl_gpu_image_t *image = scratch_image(nvvm_ir.start, (size_t)(nvvm_ir.end - nvvm_ir.start));
  assert_raises(chpl_gpu_get_kernel(image, "nvvm_row"), NO_KERNEL, "'nvvm_rows'");
}

typedef struct {
  chpl_gpu_image_t *image;
  chpl_gpu_status_t status;
} look_up_t;

static void note_status(const chpl_gpu_error_t *error, void *look_up) {
  ((look_up_t *)look_up)->status = error->code;
}

static void look_up_broken(void *context) {
  look_up_t *look_up = context;
  chpl_gpu_push_error_handler(note_status, look_up);
  (void)chpl_gpu_get_kernel(look_up->image, "ir_broken");
  chpl_gpu_pop_error_handler();
}

HOSTED_TEST(ir_compiles_while_other_tasks_run) {
  need_compiler();
  look_up_t kept = {.image = image_of_text(broken)};
  look_up_t dropped = {.image = chpl_gpu_register_image(broken, strlen(broken))};
  task_t *first = new_task(0, look_up_broken, &kept),
         *second = new_task(0, look_up_broken, &dropped);
  bool first_ended = step_task(first), second_ended = step_task(second);
  /* This takes the lock of the images, which a waiting task must not hold. */
  assert_ok(chpl_gpu_unregister_image(dropped.image));
  assert_false(first_ended && second_ended);
  while (!first_ended)
    first_ended = step_task(first);
  while (!second_ended)
    second_ended = step_task(second);
  assert_int_equal(kept.status, CHPL_GPU_ERR_BAD_IMAGE);
  assert_int_not_equal(dropped.status, CHPL_GPU_OK);
}
