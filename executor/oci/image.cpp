#include "executor/oci/image.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <set>

#include "core/crypto.h"
#include "core/encoding.h"
#include "core/error.h"
#include "executor/oci/layer.h"

namespace glovebox::executor {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::string_view kDigestPrefix = "sha256:";
constexpr std::size_t kLargestDocument = 4 << 20;
constexpr std::size_t kMostLayers = 256;
constexpr int kDeepestIndex = 3;
#ifdef __aarch64__
constexpr std::string_view kArchitecture = "arm64";
#else
constexpr std::string_view kArchitecture = "amd64";
#endif

struct Candidate {
  std::string config;               // its text
  std::vector<std::string> layers;  // their paths
  std::set<std::string> digests;    // any of which pins it
};

std::string digest_of(std::string_view bytes) { return fmt::format("{}{}", kDigestPrefix, to_hex(sha256({bytes}))); }

bool suits_this_host(const Json& platform) {
  return platform.value("os", "") == "linux" && platform.value("architecture", "") == kArchitecture;
}

// The files of an image, before its layers are unpacked.
class Parts {
 public:
  explicit Parts(fs::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] std::vector<Candidate> candidates() const {
    std::vector<Candidate> found;
    if (has_file(folder_, "index.json")) {
      follow(Json::parse(read("index.json")), {}, 0, found);
    } else if (has_file(folder_, "manifest.json")) {
      for (const Json& entry : Json::parse(read("manifest.json"))) {
        found.push_back({read(entry.at("Config")), entry.at("Layers")});
      }
    } else {
      throw Failure("it has neither index.json nor manifest.json; make it with `docker save`, and not `docker export`");
    }
    for (Candidate& each : found) each.digests.insert(digest_of(each.config));
    return found;
  }

  [[nodiscard]] Fd open(const std::string& path) const {
    Fd file = open_file(folder_, path);
    if (!file) throw Failure(fmt::format("it lacks {}", path));
    return file;
  }

 private:
  static std::string path_of(const Json& descriptor) {
    const std::string digest = descriptor.at("digest");
    if (!is_digest(digest)) throw Failure("it names a part by something other than a SHA-256 digest");
    return "blobs/sha256/" + digest.substr(kDigestPrefix.size());
  }

  [[nodiscard]] std::string read(const std::string& path) const {
    const Fd file = open(path);
    std::string text;
    std::array<char, 16384> buffer{};
    while (const std::size_t count = read_some(file.get(), buffer)) {
      text.append(buffer.data(), count);
      if (text.size() > kLargestDocument) throw Failure(fmt::format("{} is too large", path));
    }
    return text;
  }

  [[nodiscard]] std::string read_checked(const Json& descriptor) const {
    std::string text = read(path_of(descriptor));
    if (digest_of(text) != descriptor.at("digest").get<std::string>()) {
      throw Failure(fmt::format("{} does not match its digest", path_of(descriptor)));
    }
    return text;
  }

  // An index lists other platforms and attestations too, whose parts may be absent.
  void follow(const Json& document, const std::set<std::string>& digests, int depth,
              std::vector<Candidate>& found) const {
    if (!document.contains("manifests")) {
      Candidate candidate{.config = read_checked(document.at("config")), .digests = digests};
      for (const Json& layer : document.at("layers")) candidate.layers.push_back(path_of(layer));
      found.push_back(std::move(candidate));
      return;
    }
    if (depth == kDeepestIndex || document.at("manifests").size() > kMostLayers)
      throw Failure("its index is too large");
    for (const Json& entry : document.at("manifests")) {
      if (entry.contains("platform") && !suits_this_host(entry.at("platform"))) continue;
      if (!has_file(folder_, path_of(entry))) continue;
      std::set<std::string> longer = digests;
      longer.insert(entry.at("digest").get<std::string>());
      follow(Json::parse(read_checked(entry)), longer, depth + 1, found);
    }
  }

  fs::path folder_;
};

Candidate choose(std::vector<Candidate> candidates, std::string_view pinned) {
  std::erase_if(candidates, [](const Candidate& each) { return !suits_this_host(Json::parse(each.config)); });
  if (candidates.empty()) throw Failure(fmt::format("it holds no image for linux/{}", kArchitecture));
  std::set<std::string> ids;
  for (Candidate& each : candidates) {
    if (each.digests.contains(std::string(pinned))) return std::move(each);
    ids.insert(digest_of(each.config));
  }
  if (!pinned.empty()) throw Failure(fmt::format("it is {}, and not the pinned {}", fmt::join(ids, " and "), pinned));
  if (ids.size() > 1) throw Failure(fmt::format("it holds several; set `digest` to one of {}", fmt::join(ids, ", ")));
  return std::move(candidates.front());
}

void unpack_layers(const Parts& parts, const Candidate& image, const fs::path& root) {
  const std::vector<std::string> expected = Json::parse(image.config).at("rootfs").at("diff_ids");
  if (expected.size() != image.layers.size() || expected.size() > kMostLayers) {
    throw Failure(fmt::format("its layers are not those of its configuration, or more than {}", kMostLayers));
  }
  Unpacker unpacker(root);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (std::string(kDigestPrefix) + unpacker.apply(parts.open(image.layers[i]).get()) != expected[i]) {
      throw Failure(fmt::format("the layer {} does not match its digest", image.layers[i]));
    }
  }
}

std::map<std::string, std::string> environment_of(const Json& config) {
  std::map<std::string, std::string> variables;
  for (const std::string entry : config.value("/config/Env"_json_pointer, Json())) {
    const std::size_t sign = entry.find('=');
    if (sign != 0 && sign != std::string::npos) variables[entry.substr(0, sign)] = entry.substr(sign + 1);
  }
  return variables;
}

// A folder in the cache for one process at a time, which starts and ends empty.
class Bench {
 public:
  explicit Bench(const fs::path& cache) : path(cache / "unfinished") {
    fs::create_directories(cache);
    lock_.reset(::open(cache.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!lock_ || TEMP_FAILURE_RETRY(::flock(lock_.get(), LOCK_EX)) != 0) throw_errno("cannot lock the cache");
    fs::remove_all(path);
    fs::create_directory(path);
  }
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;
  ~Bench() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  // So that a crash cannot leave half of it under its final name.
  void deliver(const fs::path& made, const fs::path& place) const {
    if (::syncfs(lock_.get()) != 0) throw_errno("cannot write the cache");
    fs::rename(made, place);
  }

  const fs::path path;

 private:
  Fd lock_;
};

Image unpack(const fs::path& source, std::string_view pinned, const fs::path& cache) {
  const Bench bench(cache);
  const bool is_folder = fs::is_directory(source);
  if (!is_folder) {
    const Fd archive(::open(source.c_str(), O_RDONLY | O_CLOEXEC));
    if (!archive) throw_errno("cannot open it");
    Unpacker(bench.path / "parts").apply(archive.get());
  }
  const Parts parts(is_folder ? source : bench.path / "parts");
  const Candidate chosen = choose(parts.candidates(), pinned);
  const std::string digest = digest_of(chosen.config);
  Image image{cache / digest.substr(kDigestPrefix.size()), digest, environment_of(Json::parse(chosen.config))};
  if (!fs::exists(image.folder)) {
    unpack_layers(parts, chosen, bench.path / "root");
    bench.deliver(bench.path / "root", image.folder);
  }
  return image;
}

}  // namespace

bool is_digest(std::string_view text) {
  return text.starts_with(kDigestPrefix) && text.size() == kDigestPrefix.size() + 64 &&
         text.find_first_not_of("0123456789abcdef", kDigestPrefix.size()) == std::string_view::npos;
}

Image unpack_image(const fs::path& source, std::string_view pinned, const fs::path& cache) {
  try {
    return unpack(source, pinned, fs::absolute(cache));
  } catch (const Json::exception& error) {
    throw Failure(
        fmt::format("the image {}: its manifest or configuration is malformed: {}", source.string(), error.what()));
  } catch (const std::runtime_error& error) {
    throw Failure(fmt::format("the image {}: {}", source.string(), error.what()));
  }
}

}  // namespace glovebox::executor
