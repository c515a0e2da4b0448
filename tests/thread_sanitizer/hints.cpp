// Debian's CAF and oneTBB are not instrumented, so the thread sanitizer cannot see their atomics, and takes
// whatever they hand from thread to thread for a race. Preloaded, this tells it of each hand-over.
// Suppressing the libraries would hide races in our own code too, which runs inside their calls.

#include <dlfcn.h>
#include <oneapi/tbb/detail/_task.h>

#include <caf/actor_control_block.hpp>
#include <caf/mailbox_element.hpp>
#include <caf/ref_counted.hpp>

// Weak, because the tests also start programs that have no sanitizer. Those never call them.
[[gnu::weak]] void acquire(const void* address) asm("__tsan_acquire");
[[gnu::weak]] void release(const void* address) asm("__tsan_release");

namespace {

/// The library's own `function`, which is called `symbol`.
template <class Function>
Function* original(Function& /*function*/, const char* symbol) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, symbol));
}

/// Drops a reference, and says whether it was the last.
bool drop(std::atomic<size_t>& references) {
  release(&references);
  if (references.fetch_sub(1) != 1) return false;
  acquire(&references);
  return true;
}

void* acquired(void* address) {
  acquire(address);
  return address;
}

using Pool = tbb::detail::d1::small_object_pool;
using Task = tbb::detail::d1::task;
using TaskData = tbb::detail::d1::execution_data;
using TaskGroup = tbb::detail::d1::task_group_context;
using Wait = tbb::detail::d1::wait_context;

/// Stands for a task on its way to another thread.
class HandedTask final : public Task {
 public:
  explicit HandedTask(Task& real) : real_(real) { release(this); }
  Task* execute(TaskData& data) override { return take().execute(data); }
  Task* cancel(TaskData& data) override { return take().cancel(data); }

 private:
  Task& take() {
    acquire(this);
    Task& real = real_;
    delete this;
    return real;
  }

  Task& real_;
};

}  // namespace

// CAF's reference counts

void caf::ref_counted::deref() const noexcept {
  if (drop(rc_)) request_deletion(true);
}

void caf::intrusive_ptr_release_weak(actor_control_block* x) {
  if (drop(x->weak_refs)) x->block_dtor(x);
}

void caf::intrusive_ptr_release(actor_control_block* x) {
  if (!drop(x->strong_refs)) return;
  x->data_dtor(x->get());
  intrusive_ptr_release_weak(x);
}

// CAF's mailboxes. These are members, and a smart pointer that is passed by value travels by its address.

#define POST(function, symbol)                                                     \
  void function(void* actor, caf::mailbox_element** mail, void* unit) asm(symbol); \
  void function(void* actor, caf::mailbox_element** mail, void* unit) {            \
    static const auto next = original(function, symbol);                           \
    release(*mail);                                                                \
    next(actor, mail, unit);                                                       \
  }
#define OPEN(function, symbol)                                         \
  int function(void* visitor, caf::mailbox_element* mail) asm(symbol); \
  int function(void* visitor, caf::mailbox_element* mail) {            \
    static const auto next = original(function, symbol);               \
    acquire(mail);                                                     \
    return next(visitor, mail);                                        \
  }
#define ENQUEUE "7enqueueESt10unique_ptrINS_15mailbox_elementENS_6detail8disposerEEPNS_14execution_unitE"
#define VISIT "15mailbox_visitorclERNS_15mailbox_elementE"

POST(post_to_scheduled_actor, "_ZN3caf15scheduled_actor" ENQUEUE)
POST(post_to_blocking_actor, "_ZN3caf14blocking_actor" ENQUEUE)
OPEN(open_in_blocking_actor, "_ZN3caf14blocking_actor" VISIT)
OPEN(discard_unread, "_ZNK3caf6detail20sync_request_bouncerclERKNS_15mailbox_elementE")

// A scheduled actor may handle each message on another thread. The visitor's first member is the actor.
int open_in_scheduled_actor(void** visitor, caf::mailbox_element* mail) asm("_ZN3caf15scheduled_actor" VISIT);
int open_in_scheduled_actor(void** visitor, caf::mailbox_element* mail) {
  static const auto next = original(open_in_scheduled_actor, "_ZN3caf15scheduled_actor" VISIT);
  acquire(mail);
  acquire(*visitor);
  const int result = next(visitor, mail);
  release(*visitor);
  return result;
}

// oneTBB's tasks

void tbb::detail::r1::spawn(Task& t, TaskGroup& ctx) {
  static const auto next = original<void(Task&, TaskGroup&)>(
      spawn, "_ZN3tbb6detail2r15spawnERNS0_2d14taskERNS2_18task_group_contextE");
  next(*new HandedTask(t), ctx);
}

void tbb::detail::r1::execute_and_wait(Task& t, TaskGroup& t_ctx, Wait& wait, TaskGroup& w_ctx) {
  static const auto next = original(
      execute_and_wait,
      "_ZN3tbb6detail2r116execute_and_waitERNS0_2d14taskERNS2_18task_group_contextERNS2_12wait_contextES6_");
  next(t, t_ctx, wait, w_ctx);
  // Each task has released the wait's count, its second word, in code that is instrumented.
  acquire(reinterpret_cast<const uint64_t*>(&wait) + 1);
}

// The memory of oneTBB's tasks, which one thread gives back to a pool and another takes again

void* tbb::detail::r1::allocate(Pool*& pool, size_t number_of_bytes, const TaskData& ed) {
  static const auto next = original<void*(Pool*&, size_t, const TaskData&)>(
      allocate, "_ZN3tbb6detail2r18allocateERPNS0_2d117small_object_poolEmRKNS2_14execution_dataE");
  return acquired(next(pool, number_of_bytes, ed));
}

void* tbb::detail::r1::allocate(Pool*& pool, size_t number_of_bytes) {
  static const auto next =
      original<void*(Pool*&, size_t)>(allocate, "_ZN3tbb6detail2r18allocateERPNS0_2d117small_object_poolEm");
  return acquired(next(pool, number_of_bytes));
}

void tbb::detail::r1::deallocate(Pool& pool, void* ptr, size_t number_of_bytes, const TaskData& ed) {
  static const auto next = original<void(Pool&, void*, size_t, const TaskData&)>(
      deallocate, "_ZN3tbb6detail2r110deallocateERNS0_2d117small_object_poolEPvmRKNS2_14execution_dataE");
  release(ptr);
  next(pool, ptr, number_of_bytes, ed);
}
