#include <algorithm>
#include <filesystem>

#include "executor/folder_reading.h"
#include "executor/job_folder.h"

namespace glovebox::executor {
namespace {

class Collector {
 public:
  Collector(const Job& job, std::string_view source_file, std::size_t max_files)
      : source_file_(source_file), max_files_(max_files), bytes_left_(job.limits.disk_mb << 20) {
    for (const InputFile& file : job.files) inputs_.emplace(file.path, file.content);
    if (job.workspace == nullptr) return;
    for (const Node& node : *job.workspace) {
      if (node.kind == Node::Kind::kFile) inputs_.emplace(node.path, node.content);
      if (node.kind == Node::Kind::kLink) links_.emplace(node.path, node.content);
    }
  }

  std::vector<OutputFile> collect(int folder) {
    if (::fchmod(folder, S_IRWXU) != 0) throw_errno("cannot open the job's folder");
    walk(folder, "", 0);
    std::ranges::sort(files_, {}, [](const OutputFile& file) { return std::filesystem::path(file.path); });
    if (left_out_ > 0) {
      files_.push_back({.path = ".",
                        .withheld = fmt::format("{} more files are not returned: a result holds at most {}. Put them "
                                                "in one archive.",
                                                left_out_, max_files_)});
    }
    return std::move(files_);
  }

 private:
  void walk(int folder, const std::string& prefix, std::size_t depth) {
    // A folder's own files come first, so that a virtualenv beside them cannot take all the places.
    const std::vector<Listed> entries = list_folder(folder);
    for (const Listed& entry : entries) {
      if (!S_ISDIR(entry.status.st_mode)) visit_file(folder, entry, prefix + entry.name);
    }
    for (const Listed& entry : entries) {
      if (!S_ISDIR(entry.status.st_mode)) continue;
      if (depth == kMaxFolderDepth) {
        withhold(prefix + entry.name, 0, fmt::format("It is more than {} folders deep.", kMaxFolderDepth));
      } else if (entry.name != "__pycache__") {
        walk(open_entry(folder, entry).get(), prefix + entry.name + '/', depth + 1);
      }
    }
  }

  void visit_file(int folder, const Listed& entry, const std::string& path) {
    if (S_ISREG(entry.status.st_mode)) {
      if (path != source_file_) take(open_entry(folder, entry), path, entry.status.st_size);
    } else if (!S_ISLNK(entry.status.st_mode)) {
      withhold(path, 0, "It is not a regular file.");
    } else if (!links_.contains(path) || links_.at(path) != read_link(folder, entry)) {
      withhold(path, 0, "It is a symbolic link.");
    }
  }

  void take(const Fd& file, const std::string& path, std::int64_t size) {
    std::optional<std::string> content;
    const auto input = inputs_.find(path);
    if (input != inputs_.end() && std::ssize(input->second) == size) {
      content = read_content(file, size);
      if (*content == input->second) return;
    }
    // Sparse files and hard links hold more than the disk that they take.
    if (size > bytes_left_) {
      withhold(path, size, "With it, the files to return would be larger than disk_mb.");
    } else if (has_room()) {
      bytes_left_ -= size;
      files_.push_back(
          {.path = path, .content = content ? std::move(*content) : read_content(file, size), .size = size});
    }
  }

  void withhold(const std::string& path, std::int64_t size, std::string reason) {
    if (has_room()) files_.push_back({.path = path, .size = size, .withheld = std::move(reason)});
  }

  // Counts the file as left out if there is none.
  bool has_room() {
    if (files_.size() < max_files_) return true;
    ++left_out_;
    return false;
  }

  std::string_view source_file_;
  std::size_t max_files_;
  std::int64_t bytes_left_;
  std::map<std::string_view, std::string_view> inputs_;
  std::map<std::string_view, std::string_view> links_;
  std::vector<OutputFile> files_;
  std::size_t left_out_ = 0;
};

}  // namespace

std::vector<OutputFile> collect_outputs(int folder, const Job& job, std::string_view source_file,
                                        std::size_t max_files) {
  return Collector(job, source_file, max_files).collect(folder);
}

}  // namespace glovebox::executor
