#include "actors/nodes/node.hpp"

#include <thread>

#include "actors/nodes/folders.hpp"
#include "actors/nodes/shard_process.hpp"
#include "actors/nodes/turns.hpp"

namespace trainyard::nodes {

/// All that the node keeps for one Line.
class Node::Visitor final : public Conversation {
 public:
  explicit Visitor(std::shared_ptr<Node> node) : node_(std::move(node)) {
    const std::lock_guard lock(node_->mutex_);
    node_->visitors_.insert(this);
  }

  ~Visitor() override {
    let_go();
    const std::lock_guard lock(node_->mutex_);
    node_->visitors_.erase(this);
  }

  std::string answer(Question question, const std::string& bytes) override {
    ++node_->answering_;
    try {
      if (node_->closing_) throw Interrupted();
      std::string reply = reply_to(question, bytes);
      --node_->answering_;
      return reply;
    } catch (...) {
      let_go();
      --node_->answering_;
      throw;
    }
  }

  void abandon() override { stop_ = true; }

 private:
  std::string reply_to(Question question, const std::string& bytes) {
    switch (question) {
      case Question::open_shards:
        open_shards(bytes);
        return {};
      case Question::take_turn:
        return ask_shards(question, bytes);
      case Question::close_shards:
        return close_shards();
      case Question::keep_files:
        inputs_ = node_->share(decode<Files>(bytes));
        return {};
      case Question::claim_core:
        let_go();
        node_->cores_.claim(stop_);
        cores_ = 1;
        return {};
      case Question::free_core:
        let_go();
        return {};
      case Question::run_errand:
        return run(decode<Errand>(bytes));
    }
    expect(false, "its question is unknown");
    return {};
  }

  // Shards do not wait for cores: two runs that each held some nodes would wait for ever.
  void open_shards(const std::string& lease) {
    let_go();
    const uint32_t count = decode<Lease>(lease).count;
    expect(count <= node_->threads_, "it asks for more shards than there are threads");
    shards_.emplace().answer(Question::open_shards, lease, stop_);
    cores_ = node_->cores_.take_spare(count);
  }

  std::string ask_shards(Question question, const std::string& bytes) {
    expect(shards_.has_value(), "no shards are open");
    return shards_->answer(question, bytes, stop_);
  }

  std::string close_shards() {
    std::string results = ask_shards(Question::close_shards, {});
    let_go();
    return results;
  }

  std::string run(Errand errand) {
    expect(cores_ == 1 && inputs_ != nullptr && errand.threads > 0, "an errand comes too early");
    errand.threads = cores_ += node_->cores_.take_spare(errand.threads - 1);
    const ScratchFolder folder;
    node_->runner_(errand, inputs_, folder.path(), stop_);
    let_go();
    return encode(folder.contents());
  }

  void let_go() {
    shards_.reset();
    node_->cores_.release(std::exchange(cores_, 0));
  }

  std::shared_ptr<Node> node_;
  std::atomic<bool> stop_ = false;
  uint32_t cores_ = 0;
  std::optional<ShardProcess> shards_;
  std::shared_ptr<const Files> inputs_;
};

Node::Node(std::string build, uint32_t threads, Runner runner)
    : build_(std::move(build)), threads_(threads), runner_(std::move(runner)), cores_(threads) {}

std::shared_ptr<Conversation> Node::converse() {
  return std::make_shared<Visitor>(shared_from_this());
}

void Node::shut_down() {
  closing_ = true;
  {
    const std::lock_guard lock(mutex_);
    for (Conversation* visitor : visitors_) visitor->abandon();
  }
  for (int waits = 0; waits < 100 && answering_ > 0; ++waits)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

std::shared_ptr<const Files> Node::share(Files files) {
  const std::lock_guard lock(mutex_);
  std::erase_if(inputs_, [](const auto& kept) { return kept.expired(); });
  for (const auto& kept : inputs_)
    if (auto known = kept.lock(); known && *known == files) return known;
  auto fresh = std::make_shared<const Files>(std::move(files));
  inputs_.push_back(fresh);
  return fresh;
}

}  // namespace trainyard::nodes
