#include "actors/island/local_actors.hpp"

#include <limits>
#include <utility>

namespace trainyard {

LocalActors::~LocalActors() {
  for (const Ready& ready : ready_)
    if (ready.actor != nullptr) intrusive_ptr_release(ready.actor);
}

void LocalActors::forward_exceptions(caf::scheduled_actor& actor) {
  actor.set_exception_handler([](caf::scheduled_actor* self, std::exception_ptr& error) -> caf::error {
    static_cast<LocalActors*>(self->context())->error_ = error;
    return caf::exit_reason::unhandled_exception;
  });
}

void LocalActors::run_ready() {
  // Actors add to the list as they run.
  for (size_t next = 0; next < ready_.size() && !error_; ++next) {
    const auto [actor, label] = std::exchange(ready_[next], {});
    const double began = log_.begin();
    actor->resume(this, std::numeric_limits<size_t>::max());
    intrusive_ptr_release(actor);
    log_.add(began, label.kind, label.index, label.rank, WallSpan::Activity::message);
  }
  if (error_) std::rethrow_exception(error_);
  ready_.clear();
}

}  // namespace trainyard
