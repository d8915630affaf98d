#include "cli/command_line.h"

#include <CLI/CLI.hpp>

#include "cli/options.h"

namespace glovebox::cli {
namespace {

// The values of every command's own options. The chosen command keeps them alive.
struct Arguments {
  JobArguments job;
  ScrubArguments scrub;
  std::vector<std::string> paths;
  std::string path = "-";
  std::string ready_file;
  std::int64_t timeout_s = 600;
  bool no_worker = false;
  bool wait = false;
  bool follow = false;
};

class Parser {
 public:
  using Handler = int (*)(const Invocation&, const Arguments&);

  Parser() {
    app_.set_version_flag("--version", "glovebox " GLOVEBOX_VERSION);
    app_.require_subcommand(0, 1)->fallthrough();
    add_settings();
    add_local();
    add_jobs();
    add_files();
    add_tools();
    add_audit();
    add_operations();
  }

  CommandLine parse(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& done) {
      app_.exit(done);
      return {};
    } catch (const CLI::ParseError& error) {
      throw Failure(fmt::format("{}; see --help", error.what()));
    }
    if (!line_.command) throw Failure("give a command\n" + app_.help());
    line_.flags.ignore_file = app_.got_subcommand("local") && !app_.get_subcommand("local")->got_subcommand("up");
    return line_;
  }

 private:
  CLI::App& add(CLI::App& parent, const char* name, const char* help, const std::string& example, Handler command) {
    Command(parent, line_.command).add(name, help, example, [command, kept = shared_](const Invocation& call) {
      return command(call, *kept);
    });
    return *parent.get_subcommand(name);
  }

  CLI::App& add_group(const char* name, const char* help) {
    return *app_.add_subcommand(name, help)->require_subcommand(0, 1);
  }

  void add_settings() {
    app_.add_flag("--json", line_.json, "Print data as JSON");
    app_.add_option("--config", line_.flags.config, "The settings file, in place of $GLOVEBOX_HOME/glovebox.toml");
    for (const SettingSpec& spec : setting_specs()) {
      const auto keep = [this, &spec](const std::string& value) { line_.flags.values[std::string(spec.key)] = value; };
      CLI::Option* option = app_.add_option_function<std::string>(spec.flag(), keep, std::string(spec.help));
      option->group("Settings");
      if (std::holds_alternative<bool Settings::*>(spec.field)) option->expected(0, 1)->default_str("true");
    }
  }

  void add_local() {
    CLI::App& local = add_group("local", "A private PostgreSQL, Kafka and worker");
    add(local, "up", "Start whatever is not running", "local up", [](auto& call, auto& a) {
      return local_up(call, !a.no_worker);
    }).add_flag("--no-worker", given_.no_worker, "Start the services alone");
    add(local, "down", "Stop them, and keep their data", "local down",
        [](auto& call, auto&) { return local_down(call); });
    add(local, "env", "Print their addresses as export lines", "local env",
        [](auto& call, auto&) { return local_env(call); });
    add(local, "status", "Show what is running", "local status", [](auto& call, auto&) { return local_status(call); });
  }

  void add_job_options(CLI::App& command) {
    JobArguments& job = given_.job;
    CLI::Option* requests = command.add_option("--requests", job.requests, "A file of JSON requests, one a line");
    for (CLI::Option* option : {
             command.add_option("FILE", job.source, "A source file, or - for standard input"),
             command.add_option("--id", job.id, "The request's id (default: a new one)"),
             command.add_option("--agent", job.agent_id, "The agent's id (default: cli)"),
             command.add_option("--user", job.user_id, "The user for whom the agent acts"),
             command.add_option("--language", job.language, "python, bash or javascript (default: by the file's name)"),
             command.add_option("--profile", job.profile, "The profile to run under"),
             command.add_option("--workspace", job.workspace, "A workspace, whose files are kept between jobs"),
             command.add_option("--task", job.task, "What the code is for"),
             command.add_option("--deadline", job.deadline,
                                "When the job expires: in 30s, 5min, or at an RFC 3339 time"),
             command.add_flag("--no-retry", job.no_retry, "Do not start it again if its worker is lost"),
             command.add_option("--stdin", job.stdin_file, "A file to give the job as standard input"),
             command.add_option("--file", job.files, "PATH or NAME=PATH, for the job's folder; may be repeated")
                 ->allow_extra_args(false),
             command
                 .add_option("--secret", job.secrets, "A secret of the profile, to give as a variable; may be repeated")
                 ->allow_extra_args(false),
             command.add_option("--label", job.labels, "NAME=VALUE; may be repeated")->allow_extra_args(false),
             command.add_option("--limit", job.limits, "As in wall_ms=30000; may be repeated")->allow_extra_args(false),
         }) {
      option->excludes(requests);
    }
    command.add_option("--traceparent", job.traceparent, "The W3C trace that it is part of (default: $TRACEPARENT)");
    command.add_option("--out", job.out, "A folder for the files that come back; with --requests, in AGENT/ID");
  }

  void add_jobs() {
    add(app_, "serve", "Be a worker", "serve --jobs 8", [](auto& call, auto& a) {
      return serve(call, a.ready_file);
    }).add_option("--ready-file", given_.ready_file, "A file to create once the worker is ready");
    add_job_options(add(app_, "run", "Run code here, scrubbed and audited, without Kafka",
                        "run --requests jobs.jsonl --jobs 4", [](auto& call, auto& a) { return run(call, a.job); }));
    CLI::App& send = add(app_, "submit", "Send code to the workers through Kafka", "submit report.py --wait",
                         [](auto& call, auto& a) { return submit(call, a.job, a.wait, a.timeout_s); });
    add_job_options(send);
    send.add_flag("--wait", given_.wait, "Wait for the results, and print them");
    send.add_option("--timeout", given_.timeout_s, "Give up after this many seconds without a result (default: 600)")
        ->check(CLI::Range(1, 31'536'000));
  }

  void add_files() {
    CLI::App& up =
        add(app_, "put", "Store a large file for an agent, and print its ref", "put data.csv --agent analyst-7",
            [](auto& call, auto& a) { return put(call, a.path, a.job.agent_id); });
    up.add_option("FILE", given_.path, "The file, or - for standard input")->required();
    CLI::App& down = add(app_, "fetch", "Get a stored file by its ref", "fetch REF --agent analyst-7 --out model.bin",
                         [](auto& call, auto& a) { return fetch(call, a.path, a.job.agent_id, a.job.out); });
    down.add_option("REF", given_.path, "From a result, or from `put`")->required();
    down.add_option("-o,--out", given_.job.out, "Where to write it (default: standard output)");
    for (CLI::App* command : {&up, &down})
      command->add_option("--agent", given_.job.agent_id, "The file's agent (default: cli)");
  }

  void add_tools() {
    ScrubArguments& options = given_.scrub;
    CLI::App& filter =
        add(app_, "scrub", "Copy a file or standard input without its secrets; with --json, list them",
            "scrub build.log --secret DB_PASSWORD", [](auto& call, auto& a) { return scrub(call, a.scrub); });
    filter.add_option("FILE", options.path, "The input (default: standard input)");
    filter.add_option("--report", options.report, "A file for the findings, as JSON lines");
    for (CLI::Option* option : {
             filter.add_option("--rules", options.rule_files, "A file of rules and allow entries; may be repeated"),
             filter.add_option("--pack", options.packs, "Also redact cards, ibans or emails; may be repeated")
                 ->delimiter(','),
             filter.add_option("--secret", options.secrets,
                               "A configured secret or a variable to redact, even in part; may be repeated"),
         }) {
      option->allow_extra_args(false);
    }
    CLI::App& look = add(app_, "inspect", "Say what is suspicious in code, without running it", "inspect --json job.py",
                         [](auto& call, auto& a) { return inspect(call, a.paths, a.job.language); });
    look.add_option("FILE", given_.paths, "Source files")->required();
    look.add_option("--language", given_.job.language, "Their language (default: by each file's name)");
  }

  void add_audit() {
    const Command audit = root().group("audit", "Check and read the record");
    add_audit_commands(audit);
    add_lifecycle_commands(audit);
    add_export_commands(audit);
    add_proof_commands(audit);
  }

  Command root() { return {app_, line_.command}; }

  void add_operations() {
    add(app_, "alerts", "Print the alerts topic", "alerts --follow", [](auto& call, auto& a) {
      return alerts(call, a.follow);
    }).add_flag("--follow", given_.follow, "Go on printing new alerts");
    add_approval_commands(root().group("approvals", "Decide on held jobs"));
    add_key_commands(root().group("keys", "The key ring, and agents' keys"));
    add_cancel_command(root());
    add_provision_command(root());
    add_gateway_command(root());
    add_mcp_command(root());
    add(app_, "migrate", "Bring the database's schema up to date", "migrate",
        [](auto& call, auto&) { return migrate(call); });
    add(app_, "doctor", "Check the host, the broker and the database", "doctor",
        [](auto& call, auto&) { return doctor(call); });
    // Listed for the help alone: the executor serves it before the arguments get here.
    app_.add_subcommand("delegate-cgroups", "As root, with a shell's PID: let its user make the cgroups for limits");
  }

  CLI::App app_{"Runs code that AI agents wrote, keeps secrets out of what comes back, and keeps the record.",
                "glovebox"};
  CommandLine line_;
  std::shared_ptr<Arguments> shared_ = std::make_shared<Arguments>();
  Arguments& given_ = *shared_;
};

}  // namespace

Option Option::required() const { return Option(option_->required()); }
Option Option::within(std::int64_t least, std::int64_t most) const {
  return Option(option_->check(CLI::Range(least, most)));
}
Option Option::one_of(const std::vector<std::string>& names) const {
  return Option(option_->transform(CLI::IsMember(names, CLI::ignore_case)));
}
Option Option::excludes(Option other) const { return Option(option_->excludes(other.option_)); }

Command Command::group(const char* name, const char* help) const {
  return {*app_->add_subcommand(name, help)->require_subcommand(0, 1), *chosen_};
}

Command Command::add(const char* name, const char* help, const std::string& example, Action action) const {
  return {*app_->add_subcommand(name, help)
               ->footer("Example: glovebox " + example + "\nFor --json and the settings, see glovebox --help.")
               ->callback([chosen = chosen_, action = std::move(action)] { *chosen = action; }),
          *chosen_};
}

Option Command::option(const char* name, std::string& value, const char* help) const {
  return Option(app_->add_option(name, value, help));
}
Option Command::option(const char* name, std::int64_t& value, const char* help) const {
  return Option(app_->add_option(name, value, help));
}
Option Command::option(const char* name, std::optional<std::int64_t>& value, const char* help) const {
  // CLI11 would take an empty value for an absent one.
  const auto check = [](const std::string& text) -> std::string { return text.empty() ? "needs a number" : ""; };
  return Option(app_->add_option(name, value, help)->check(check));
}
Option Command::option(const char* name, std::vector<std::string>& values, const char* help) const {
  // Each value as it was typed: CLI11's own conversion would take `{}` for an empty list.
  const auto keep = [&values](const std::string& value) { values.push_back(value); };
  return Option(app_->add_option(name)
                    ->description(help)
                    ->type_name("TEXT")
                    ->take_all()
                    ->allow_extra_args(name[0] != '-')
                    ->each(keep));
}
Option Command::flag(const char* name, bool& value, const char* help) const {
  return Option(app_->add_flag(name, value, help));
}

CommandLine parse_command_line(int argc, char** argv) { return Parser().parse(argc, argv); }

}  // namespace glovebox::cli
