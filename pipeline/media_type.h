#pragma once

#include <string_view>

namespace glovebox::pipeline {

// From the content's signature where it has one. The name is the job's choice, so it only ever narrows the kind that
// the content shows: text to CSV, or a zip archive to a workbook.
std::string_view media_type(std::string_view path, std::string_view content);

}  // namespace glovebox::pipeline
