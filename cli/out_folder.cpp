#include "cli/out_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "core/crypto.h"
#include "core/encoding.h"
#include "ingest/normalise.h"
#include "ingest/parse.h"

namespace glovebox::cli {
namespace {

// An id may hold slashes, or be `..`. No id holds what stands in for them, so two ids never share a folder.
std::string folder_name(std::string id) {
  std::ranges::replace(id, '/', '+');
  return id.starts_with('.') ? "%" + id : id;
}

}  // namespace

OutFolder::OutFolder(const std::string& path, bool by_request, FileService& files)
    : by_request_(by_request), files_(files) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  folder_.reset(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder_) throw_errno(fmt::format("cannot use the folder {}", path), error ? error.value() : errno);
}

Expected<std::string> OutFolder::content_of(const Json& result, const Json& file) const {
  const std::string agent_id = plain(result.at("agent_id"));
  auto content = file.contains("ref") ? files_.open_for(agent_id).get(agent_id, plain(file.at("ref")))
                                      : ingest::decode_content(plain(file.at("content")), plain(file.at("encoding")));
  if (content && to_hex(sha256({*content})) != plain(file.at("sha256"))) return fail("it does not match its digest");
  return content;
}

void OutFolder::write(std::string_view path, std::string_view content) const {
  Fd inner;
  int parent = folder_.get();
  for (std::size_t slash = 0; (slash = path.find('/')) != std::string_view::npos; path.remove_prefix(slash + 1)) {
    const std::string name(path.substr(0, slash));
    ::mkdirat(parent, name.c_str(), 0777);
    Fd next(::openat(parent, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!next) throw_errno(fmt::format("cannot use the folder {}", name));
    inner = std::move(next);
    parent = inner.get();
  }
  // Removing first means that a link in its place is replaced, and never written through.
  const std::string name(path);
  ::unlinkat(parent, name.c_str(), 0);
  const Fd file(::openat(parent, name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) throw_errno("cannot create it");
  write_all(file.get(), content);
}

Expected<void> OutFolder::save(const Json& result, const Json& file) const {
  const std::string prefix = by_request_ ? fmt::format("{}/{}/", folder_name(plain(result.at("agent_id"))),
                                                       folder_name(plain(result.at("id"))))
                                         : "";
  const auto path = ingest::normalise_path(prefix + plain(file.at("path")));
  if (!path) return fail("its path {}", path.error().message);
  try {
    write(*path, or_throw(content_of(result, file)));
  } catch (const Failure& error) {
    return fail("{}", error.what());
  }
  return {};
}

}  // namespace glovebox::cli
