#include "executor/confine/init.h"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "executor/confine/root.h"
#include "executor/confine/system.h"

namespace glovebox::executor {
namespace {

struct WritableFolder {
  const char* name;
  const char* place;
};

// The job's folder is last, because it covers the place where the tmpfs itself is mounted.
constexpr std::array<WritableFolder, 4> kWritableFolders = {
    {{"tmp", "/tmp"}, {"shm", "/dev/shm"}, {kJobHomeOnDisk, kJobHome}, {kJobFolderOnDisk, kJobFolder}}};

// One tmpfs holds every writable folder, so that the limits are on their sum. Its root becomes the working folder.
void mount_writable_folders(const Identity& owner, const Order& order) {
  const std::int64_t inodes = order.inodes + std::ssize(kWritableFolders) + 1;
  const std::string options = fmt::format("size={},nr_inodes={},mode=755", order.disk_bytes, inodes);
  must(::mount("scratch", kJobFolder, "tmpfs", MS_NOSUID | MS_NODEV, options.c_str()), "mount the job's disk");
  must(::chdir(kJobFolder), "enter the job's disk");
  for (const auto& [name, place] : kWritableFolders) {
    must(::mkdir(name, 0755), "make a writable folder");
    must(::chown(name, owner.uid, owner.gid), "give the job its folder");
    must(::mount(name, place, nullptr, MS_BIND, nullptr), "mount a writable folder");
  }
}

void mount_private_proc() {
  mount_proc("/proc");
  for (const char* file : kCoveredFiles) {
    const int result = ::mount("/dev/null", file, nullptr, MS_BIND, nullptr);
    if (result != 0 && errno != ENOENT) must(result, "cover a file of /proc", Control::kPrivateProc);
  }
}

void bring_up_loopback() {
  const Fd socket(must(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "open a socket"));
  ifreq loopback{.ifr_ifrn = {"lo"}};
  loopback.ifr_flags = IFF_UP;
  must(::ioctl(socket.get(), SIOCSIFFLAGS, &loopback), "bring up the loopback interface");
}

void forget_host_names() {
  must(::sethostname(kHostName.data(), kHostName.size()), "set the host name");
  must(::setdomainname("", 0), "clear the domain name");
}

void report_ready(int channel, const Order& order) {
  const Fd self = open_pidfd(::getpid());
  const Fd disk(must(::open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open the job's disk"));
  const Fd door = order.door != 0 ? listen_at_door() : Fd();
  std::vector<int> fds = {self.get(), disk.get()};
  if (door) fds.push_back(door.get());
  send_message(channel, Report{.kind = Report::Kind::kReady}, fds);
}

}  // namespace

void enter_new_sandbox(const LauncherPlan& plan, const Order& order) {
  must(::unshare(CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS), "create namespaces");
  mount_writable_folders(plan.job_identity, order);
  if (plan.is_oci()) {
    mount_proc_for_runtime("/proc");
  } else if (plan.controls.has(Control::kPrivateProc)) {
    mount_private_proc();
  }
  bring_up_loopback();
  forget_host_names();
}

void run_init(const LauncherPlan& plan, const Order& order, int channel) noexcept {
  try {
    close_all_except({channel});
    enter_new_sandbox(plan, order);  // here and not in the launcher's fork, so that sandboxes are built in parallel
    drop_privileges();
    ::signal(SIGCHLD, SIG_IGN);  // the kernel then reaps the job's orphans
    report_ready(channel, order);
    receive_order(channel);  // none is ever sent: this waits for the worker's end to close
  } catch (const std::exception& failure) {
    report_failure(channel, failure);
  }
  ::_exit(0);
}

}  // namespace glovebox::executor
