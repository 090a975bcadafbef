/* One request of the runtime's, as runtime/formats/linking.h lays it out. */
#include "compiler/jit/jit.h"
#include "runtime/formats/reader.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void require(bool holds) {
  if (!holds)
    chg_die("the request is damaged, or from a newer release of chpl-gpu");
}

static bytes_t next_field(span_t *rest) {
  span_t field = {0};
  require(take_field(rest, &field));
  return (bytes_t){(void *)field.bytes, field.size};
}

job_t chg_job_read(bytes_t request) {
  span_t rest = {request.data, request.size};
  jit_request_t header;
  require(take_header(&rest, &header, sizeof header) && header.job <= JIT_COMPILE_LINKED &&
          header.module_count && header.module_count < rest.size && header.link_count < rest.size);
  job_t job = {.kind = (jit_job_t)header.job,
               .target = next_field(&rest).data,
               .options = chg_lower_default_options(),
               .inputs = chg_new_array(header.module_count, sizeof(lower_input_t)),
               .links = chg_new_array(header.link_count, sizeof(lower_link_t)),
               .input_count = header.module_count,
               .link_count = header.link_count};
  job.options.may_stay_open = job.kind == JIT_COMPILE_ALONE;
  job.options.keep_lines = header.debug != JIT_DEBUG_OFF;
  job.options.optimise_cpu = header.debug != JIT_DEBUG_ON;
  for (size_t i = 0; i < job.input_count; i++)
    job.inputs[i].ir = next_field(&rest);
  for (size_t i = 0; i < job.link_count; i++) {
    jit_link_t link;
    require(take_header(&rest, &link, sizeof link) && link.user < job.input_count &&
            link.provider < job.input_count);
    job.links[i] = (lower_link_t){link.user, link.provider, next_field(&rest).data, NULL};
    job.links[i].symbol = next_field(&rest).data;
  }
  for (size_t i = 0; i < job.input_count; i++)
    job.inputs[i].name = next_field(&rest).data;
  return job;
}

void chg_job_free(job_t *job) {
  free(job->inputs);
  free(job->links);
}

/* An NVIDIA GPU gets the newest PTX that it takes. Its driver compiles that sooner than ptxas would
 * start and do so, and keeps the result in a cache of its own. */
static bool build(lower_module_t *module, const char *target, lower_error_t *error) {
  if (!chg_starts_with(target, "sm_") || !chg_lower_knows(target))
    return chg_lower_build(module, target, error);
  char ptx[32] = "";
  for (int capability = (int)strtol(target + strlen("sm_"), NULL, 10); !chg_lower_knows(ptx);
       capability--)
    (void)snprintf(ptx, sizeof ptx, "compute_%d", capability);
  return chg_lower_build(module, ptx, error);
}

/* It becomes the job of listing symbols if a module that is alone leaves some open. */
static lower_module_t *open_module(job_t *job, lower_error_t *error) {
  if (job->kind == JIT_COMPILE_LINKED)
    return chg_lower_open_linked(job->inputs, job->input_count, job->links, job->link_count,
                                 &job->options, error);
  if (job->kind == JIT_COMPILE_ALONE) {
    lower_module_t *module = chg_lower_open(job->inputs->ir, false, &job->options, error);
    if (!module || !chg_lower_is_open(module))
      return module;
    chg_lower_close(module);
    job->kind = JIT_LIST_SYMBOLS;
  }
  return chg_lower_open_symbols(job->inputs->ir, &job->options, error);
}

lower_module_t *chg_job_run(job_t *job, const char *further_target) {
  job->options.at_run_time = true;
  job->target[strcspn(job->target, ":")] = '\0'; /* AMD code that names no features runs with any */
  lower_error_t error;
  lower_module_t *module = open_module(job, &error);
  if (module && job->kind != JIT_LIST_SYMBOLS &&
      !(build(module, job->target, &error) &&
        (!further_target || build(module, further_target, &error)))) {
    chg_lower_close(module);
    module = NULL;
  }
  if (!module) {
    fprintf(stderr, "%s\n", error.text);
    return NULL;
  }
  size_t count;
  const code_t *codes = chg_lower_codes(module, &count);
  bytes_t container;
  container.data = chg_allocated(chg_container_write(codes, count, &container.size));
  if (!chg_write_all(STDOUT_FILENO, container))
    chg_die("cannot write the code: %s", strerror(errno));
  free(container.data);
  return module;
}
