#include "actors/nodes/session.hpp"

#include <utility>

#include "actors/nodes/errors.hpp"
#include "actors/nodes/folders.hpp"
#include "core/stopwatch.hpp"

namespace trainyard::nodes {
namespace {

constexpr size_t max_upload_bytes = size_t{4} << 30;

}  // namespace

Session::Session(std::shared_ptr<Node> node) : node_(std::move(node)) {
  const std::lock_guard lock(node_->mutex_);
  node_->sessions_.insert(this);
}

Session::~Session() {
  drop_work();
  const std::lock_guard lock(node_->mutex_);
  node_->sessions_.erase(this);
}

FileBatch Session::answer(const SessionRequest& request) {
  ++node_->answering_;
  try {
    if (node_->closing_) throw Interrupted();
    FileBatch results = std::visit([this](const auto& content) { return handle(content); }, request.content);
    --node_->answering_;
    return results;
  } catch (...) {
    --node_->answering_;
    throw;
  }
}

FileBatch Session::handle(const Upload& upload) {
  if (uploading_.add(upload.files) > max_upload_bytes) {
    uploading_.take();
    throw RunError("a node takes at most 4 GiB at once; trim the input files");
  }
  if (!upload.files.last) return {};
  Files files = uploading_.take();
  if (upload.is_experiment) {
    expect(files.size() == 1, "an experiment is not one file");
    uploaded_.name = files.begin()->first;
    uploaded_.experiment = std::move(files.begin()->second);
  } else {
    uploaded_.inputs = node_->share(std::move(files));
  }
  return {};
}

FileBatch Session::handle(ClaimCore /*request*/) {
  drop_work();
  node_->cores_.claim(stop_);
  cores_ = 1;
  return {};
}

FileBatch Session::handle(FreeCore /*request*/) {
  drop_work();
  return {};
}

FileBatch Session::handle(RunPoint point) {
  expect(cores_ == 1 && uploaded_.inputs && point.threads > 0, "a run comes too early");
  cores_ += node_->cores_.take_spare(point.threads - 1);
  const ScratchFolder folder;
  node_->services_.run(uploaded_, cores_, folder.path(), stop_);
  drop_work();
  results_ = folder.contents();
  downloading_.emplace(results_);
  return handle(Download{});
}

FileBatch Session::handle(Download /*request*/) {
  expect(downloading_.has_value(), "there are no results");
  FileBatch batch = downloading_->next();
  if (batch.last) {
    downloading_.reset();
    results_.clear();
  }
  return batch;
}

FileBatch Session::handle(const OpenRun& open) {
  drop_work();
  expect(uploaded_.inputs != nullptr, "a run comes too early");
  const Stopwatch since_asked;
  std::shared_ptr<const Scenario> scenario = node_->services_.prepare(std::exchange(uploaded_, {}), stop_);
  run_.emplace(node_->runtime_, node_->cores_, std::move(scenario), open.options, since_asked, wake_);
  return {};
}

void Session::obey(OrderBatch commands) {
  expect(run_.has_value(), "no run is open");
  for (OrderBatch::Item& item : commands.items)
    std::visit([this](auto& command) { run_->obey(std::move(command)); }, item);
}

std::vector<ReportBatch> Session::take_news() {
  return run_ ? run_->take_news() : std::vector<ReportBatch>();
}

void Session::drop_work() {
  run_.reset();
  node_->cores_.release(std::exchange(cores_, 0));
}

}  // namespace trainyard::nodes
