// The requests that `run` and `submit` are given: one built from a source file and flags, or the lines of a file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/file_service.h"
#include "cli/text_input.h"

namespace glovebox::cli {

struct JobArguments {
  std::string source;
  std::string requests;
  std::string out;
  std::string traceparent;

  // With `source` alone.
  std::string id;
  std::string agent_id = "cli";
  std::string user_id;
  std::string language;
  std::string profile;
  std::string workspace;
  std::string task;
  std::string deadline;
  bool no_retry = false;
  std::string stdin_file;
  std::vector<std::string> files;    // PATH or NAME=PATH
  std::vector<std::string> secrets;  // names
  std::vector<std::string> labels;   // NAME=VALUE
  std::vector<std::string> limits;   // NAME=NUMBER
};

// The argument, or else the variable. Throws Failure if the argument is malformed.
std::string traceparent_of(const JobArguments& arguments);

// By the file's suffix, or else its `#!` line. Empty if neither says.
std::string guess_language(const std::string& path, std::string_view code);

class JobInput {
 public:
  // Throws Failure if the arguments name no input, or input that cannot be read.
  JobInput(const JobArguments& arguments, FileService& files);

  // Files that would make the message too large are uploaded first.
  std::optional<std::string> next_message();

  // How to name the message that `next_message` gave last.
  [[nodiscard]] std::string place() const;

 private:
  const JobArguments& arguments_;
  FileService& files_;
  std::string path_;
  std::optional<std::string> code_;
  std::optional<TextInput> lines_;
};

}  // namespace glovebox::cli
