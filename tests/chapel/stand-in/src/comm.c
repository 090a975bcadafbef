/* Two locales as two processes. Requests nest, since the body of an `on` may ask something of the
 * locale that sent it, so each depth has a socket pair and a thread at its far end. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stdchpl.h"

#include "chpl-comm-internal.h"
#include "stand-in.h"

enum { DEPTHS = 4, LARGEST_BUNDLE = 256 };

typedef struct {
  enum { GET, PUT, ON } kind;
  void *address;
  size_t size;
  c_sublocid_t subloc;
  void (*body)(void *bundle);
} request_t;

c_nodeid_t chpl_nodeID;
int32_t chpl_numNodes = 1;

static int sockets[DEPTHS];
static _Thread_local int depth;
static atomic_int messages; /* shows a thread sanitizer the order that the other process imposes */

/* A sanitizer looks at the bytes after they have gone, when their owner may have freed them. */
static void send_bytes(int level, const void *bytes, size_t size) {
  for (size_t at = 0, length; at < size; at += length) {
    char copy[4096];
    length = size - at < sizeof copy ? size - at : sizeof copy;
    memcpy(copy, (const char *)bytes + at, length);
    messages++;
    CHECK(send(sockets[level], copy, length, MSG_NOSIGNAL) == (ssize_t)length);
  }
}

static bool receive(int level, void *bytes, size_t size) {
  bool has_come = recv(sockets[level], bytes, size, MSG_WAITALL) == (ssize_t)size;
  messages++;
  return has_come;
}

static void *ordinary(void *address) {
  CHECK(chpl_gpu_ptr_kind(address) == CHPL_GPU_PTR_HOST);
  return address;
}

static void *serve(void *argument) {
  int level = (int)(intptr_t)argument;
  depth = level + 1;
  for (request_t request; receive(level, &request, sizeof request);) {
    _Alignas(max_align_t) char bundle[LARGEST_BUNDLE];
    void *bytes = request.kind == ON ? bundle : ordinary(request.address);
    if (request.kind != GET)
      CHECK(receive(level, bytes, request.size));
    if (request.kind == ON)
      run_task(request.subloc, request.body, bundle);
    fflush(stdout);
    send_bytes(level, bytes, request.size);
  }
  return NULL;
}

/* Every request is answered with its bytes, which a put throws away. */
static void ask(request_t request, void *bytes) {
  CHECK(chpl_numNodes == 2 && depth < DEPTHS && request.size);
  fflush(stdout);
  send_bytes(depth, &request, sizeof request);
  if (request.kind != GET)
    send_bytes(depth, bytes, request.size);
  void *answer = request.kind == PUT ? chpl_malloc(request.size) : bytes;
  CHECK(receive(depth, answer, request.size));
  if (request.kind == PUT)
    chpl_free(answer);
}

void chpl_comm_get(void *here, c_nodeid_t node, void *there, size_t size, int32_t commID, line_t ln,
                   int32_t fn) {
  (void)commID;
  CHECK(node == !chpl_nodeID && ln && fn);
  ask((request_t){GET, there, .size = size}, ordinary(here));
}

void chpl_comm_put(void *here, c_nodeid_t node, void *there, size_t size, int32_t commID, line_t ln,
                   int32_t fn) {
  (void)commID;
  CHECK(node == !chpl_nodeID && ln && fn);
  ask((request_t){PUT, there, .size = size}, ordinary(here));
}

void run_on_other_locale(c_sublocid_t subloc, void (*body)(void *bundle), void *bundle,
                         size_t size) {
  CHECK(size <= LARGEST_BUNDLE);
  chpl_rmem_consist_release(0, 0);
  ask((request_t){ON, .size = size, .subloc = subloc, .body = body}, bundle);
}

/* A variable has the same address in both processes. */
void broadcast_flag(int *flag) {
  if (chpl_numNodes > 1)
    ask((request_t){PUT, flag, .size = sizeof *flag}, flag);
}

void fork_locales(void) {
  int pairs[DEPTHS][2];
  for (int level = 0; level < DEPTHS; level++)
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pairs[level]) == 0);
  pid_t child = fork();
  CHECK(child >= 0);
  chpl_nodeID = child == 0;
  chpl_numNodes = 2;
  for (int level = 0; level < DEPTHS; level++) {
    sockets[level] = pairs[level][chpl_nodeID];
    close(pairs[level][!chpl_nodeID]);
  }
}

/* On the second locale this returns once the first has ended. */
void serve_locales(void) {
  for (intptr_t level = 1 + chpl_nodeID; chpl_numNodes > 1 && level < DEPTHS; level += 2) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, serve, (void *)level) == 0);
    pthread_detach(thread);
  }
  if (chpl_nodeID == 1)
    serve(NULL);
}

void end_locales(void) {
  if (chpl_numNodes == 1 || chpl_nodeID == 1)
    return;
  int status;
  close(sockets[0]);
  CHECK(wait(&status) > 0 && status == 0);
}
