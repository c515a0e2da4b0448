#pragma once

#include <vector>

#include "lifecycle/job_table.hpp"

namespace trainyard {

/// Takes the cluster through a run, for the dispatcher's actor.
class Coordinator {
 public:
  virtual ~Coordinator() = default;

  /// Takes a step. False if it must wait for a report, or is done. Throws if nobody can go on.
  virtual bool advance() = 0;

  virtual bool done() const = 0;
  virtual Time now() const = 0;
  virtual JobTable& jobs() = 0;

  /// No record that it has yet to get is earlier.
  virtual Time watermark() const = 0;

  /// Once it is done.
  virtual Outcome take_outcome() = 0;
};

}  // namespace trainyard
