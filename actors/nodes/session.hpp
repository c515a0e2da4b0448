#pragma once

#include <optional>

#include "actors/nodes/file_transfer.hpp"
#include "actors/nodes/hosted_run.hpp"
#include "actors/nodes/node.hpp"

namespace trainyard::nodes {

/// All that a node keeps for one Connection: a sweep's runs, one after the other, or the islands of a single
/// run. One thread at a time calls it, and should call `drop_work` after anything has thrown.
class Session {
 public:
  explicit Session(std::shared_ptr<Node> node);
  ~Session();

  /// `wake` will be called, from any thread, when there is news to take.
  void on_news(std::function<void()> wake) { wake_ = std::move(wake); }

  /// May take as long as a run. Returns the next results, if it was asked for any.
  FileBatch answer(const SessionRequest& request);

  void obey(OrderBatch commands);
  std::vector<ReportBatch> take_news();

  /// Ends its islands, and frees its cores.
  void drop_work();

  /// From any thread: the client has gone, so `answer` should give up soon.
  void abandon() { stop_ = true; }

 private:
  FileBatch handle(const Upload& upload);
  FileBatch handle(ClaimCore /*request*/);
  FileBatch handle(FreeCore /*request*/);
  FileBatch handle(RunPoint point);
  FileBatch handle(Download /*request*/);
  FileBatch handle(const OpenRun& open);

  std::shared_ptr<Node> node_;
  std::function<void()> wake_ = [] {};
  std::atomic<bool> stop_ = false;
  uint32_t cores_ = 0;
  FileReceiver uploading_;
  UploadedRun uploaded_;
  Files results_;
  std::optional<FileSender> downloading_;
  std::optional<HostedRun> run_;
};

}  // namespace trainyard::nodes
