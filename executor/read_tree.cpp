#include <unistd.h>

#include "executor/folder_reading.h"
#include "executor/job_folder.h"

namespace glovebox::executor {
namespace {

class TreeReader {
 public:
  TreeReader(const Job& job, std::string_view source_file)
      : source_file_(source_file), quota_mb_(job.workspace_mb), limits_(job.limits) {
    for (const Node& node : *job.workspace) {
      if (!is_hidden_by(source_file, node.path)) continue;
      tree_.push_back(node);
      size_ += std::ssize(node.content);
    }
  }

  Expected<Tree> read(int folder) {
    if (::fchmod(folder, S_IRWXU) != 0) throw_errno("cannot open the job's folder");
    return walk(folder, "", 0).and_then([&] { return leaves_room(); }).map([&] { return std::move(tree_); });
  }

 private:
  // Or no later job could start, even to delete something.
  [[nodiscard]] Expected<void> leaves_room() const {
    constexpr std::int64_t kRoomBytes = 256 << 10;
    const std::int64_t most_entries = limits_.inodes - (limits_.inodes + 9) / 10;
    if (std::ssize(tree_) > most_entries) return fail("it has more than {} files and folders", most_entries);
    const std::int64_t page = ::getpagesize();
    std::int64_t taken = 0;
    for (const Node& node : tree_) taken += (std::ssize(node.content) + page - 1) / page * page;
    if (taken + kRoomBytes > limits_.disk_mb << 20)
      return fail("its files fill the job's disk of {} MB", limits_.disk_mb);
    return {};
  }

  Expected<void> walk(int folder, const std::string& prefix, std::size_t depth) {
    for (const Listed& entry : list_folder(folder)) {
      const std::string path = prefix + entry.name;
      if (path == source_file_ || entry.name == "__pycache__") continue;
      if (auto kept = keep(folder, entry, path, depth); !kept) return kept;
    }
    return {};
  }

  // Sockets and pipes are passed over: they hold nothing.
  Expected<void> keep(int folder, const Listed& entry, const std::string& path, std::size_t depth) {
    const struct stat& status = entry.status;
    Node node{.path = path,
              .mode = status.st_mode & ACCESSPERMS,
              .modified_s = status.st_mtim.tv_sec,
              .modified_ns = status.st_mtim.tv_nsec};
    if (S_ISDIR(status.st_mode)) {
      if (depth == kMaxFolderDepth) return fail("it has folders more than {} deep", kMaxFolderDepth);
      node.kind = Node::Kind::kFolder;
      tree_.push_back(std::move(node));
      return walk(open_entry(folder, entry).get(), path + '/', depth + 1);
    }
    if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)) return {};

    // Before it is read, since sparse files and hard links hold more than the disk that they take.
    if (status.st_size > (quota_mb_ << 20) - size_)
      return fail("its files take more than its quota of {} MB", quota_mb_);
    size_ += status.st_size;
    if (S_ISLNK(status.st_mode)) {
      node.kind = Node::Kind::kLink;
      node.content = read_link(folder, entry);
    } else {
      node.content = read_content(open_entry(folder, entry), status.st_size);
    }
    tree_.push_back(std::move(node));
    return {};
  }

  std::string_view source_file_;
  std::int64_t quota_mb_;
  const Limits& limits_;
  std::int64_t size_ = 0;
  Tree tree_;
};

}  // namespace

Expected<Tree> read_tree(int folder, const Job& job, std::string_view source_file) {
  return TreeReader(job, source_file).read(folder);
}

}  // namespace glovebox::executor
