// Container images, from `docker save` or an OCI layout, as an archive or a folder.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace glovebox::executor {

struct Image {
  std::filesystem::path folder;  // its root
  std::string digest;            // of its configuration, which names every layer's content: Docker's image id
  std::map<std::string, std::string> environment;
};

bool is_digest(std::string_view text);

// Unpacks the image beneath `cache`, unless it is there already, and checks every part against its digest. If
// `pinned` is not empty, it must be the digest of the image's configuration, its manifest, or an index that lists it.
// Several processes may do this at once. Throws Failure.
Image unpack_image(const std::filesystem::path& source, std::string_view pinned, const std::filesystem::path& cache);

}  // namespace glovebox::executor
