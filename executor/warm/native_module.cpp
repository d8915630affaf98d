// The extension module with which a template forks jobs. It uses the stable ABI, so one build serves any CPython from
// 3.9 on. executor/python/glovebox_template.py is its other half.
//
// `serve` is called as `sys.excepthook`, once the template's own script has unwound. No Python frame is then left, so
// the job's module is the bottom of the stack, as it is under `python3 main.py`.
#define Py_LIMITED_API 0x03090000
#include <Python.h>
#include <link.h>
#include <sched.h>
#include <sys/resource.h>

#include <csignal>
#include <thread>

#include "executor/confine/server.h"
#include "executor/confine/system.h"
#include "executor/warm/become_template.h"

// Outside the stable ABI, but unchanged throughout Python 3. Only this reads a script exactly as the interpreter does.
extern "C" PyObject* PyRun_FileExFlags(FILE* file, const char* name, int start, PyObject* globals, PyObject* locals,
                                       int close, void* flags);

namespace glovebox::executor {
namespace {

// How the job ends if it is to die of SIGINT. No exit code is this large.
constexpr long kInterrupted = 1L << 40;

// References are never released here: every path ends in an exit.
PyObject* checked(PyObject* result, std::string_view action) {
  if (result == nullptr) throw Failure(fmt::format("the template cannot {}", action));
  return result;
}

PyObject* call(PyObject* hooks, const char* name, PyObject* argument = nullptr) {
  return PyObject_CallFunctionObjArgs(PyObject_GetAttrString(hooks, name), argument, nullptr);
}

// A fork keeps one thread, and with it whatever locks the others held. Libraries with a pool of threads stop it when
// they see a fork, and start it again on demand.
void require_one_thread() {
  const pid_t child = must(::fork(), "fork");
  if (child == 0) ::_exit(0);
  for (int attempt = 0; ::unshare(CLONE_THREAD) != 0; ++attempt) {
    if (attempt == 100) throw Failure("a preloaded module keeps a thread running");
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

unsigned long long libraries_loaded() {
  unsigned long long count = 0;
  const auto read_count = [](dl_phdr_info* info, std::size_t /*size*/, void* out) {
    *static_cast<unsigned long long*>(out) = info->dlpi_adds;
    return 1;
  };
  ::dl_iterate_phdr(read_count, &count);
  return count;
}

void report_ready() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  ::alarm(0);
  send_message(kInheritedOrdersFd, Report{.kind = Report::Kind::kReady, .exit = {.memory_kb = usage.ru_maxrss}});
}

PyObject* list_of(const std::vector<std::string>& strings) {
  PyObject* list = checked(PyList_New(0), "make a list");
  for (const std::string& text : strings) PyList_Append(list, checked(PyBytes_FromString(text.c_str()), "copy text"));
  return list;
}

// Runs the script in `__main__`, and gives the status that the interpreter would exit with.
long run_script(PyObject* hooks, FILE* script, const char* path) {
  PyObject* globals = PyModule_GetDict(PyImport_AddModule("__main__"));
  Py_LeaveRecursiveCall();  // the call of `serve` is not the job's to pay for
  const bool completed = PyRun_FileExFlags(script, path, Py_file_input, globals, globals, 1, nullptr) != nullptr;
  Py_EnterRecursiveCall("");

  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  if (call(hooks, "flush_quietly") == nullptr) PyErr_Clear();
  long status = 0;
  if (!completed && PyErr_GivenExceptionMatches(type, PyExc_SystemExit) != 0) {
    PyErr_NormalizeException(&type, &value, &traceback);
    PyObject* code = call(hooks, "status_of", value);
    for (PyObject* part : {type, value, traceback}) Py_DecRef(part);  // they hold the job's frames
    PyErr_Clear();
    return code == nullptr ? 1 : PyLong_AsLong(code);
  }
  if (!completed) {
    status = type == PyExc_KeyboardInterrupt ? kInterrupted : 1;
    PyErr_Restore(type, value, traceback);
    PyErr_Print();
  }
  for (const char* name : {"__file__", "__cached__"}) {
    if (PyDict_DelItemString(globals, name) != 0) PyErr_Clear();
  }
  return status;
}

// `finish` answers whether the standard streams could be flushed, or None if only a full shutdown will do.
[[noreturn]] void end_job(PyObject* hooks, long status, unsigned long long template_libraries) {
  PyObject* flushed = call(hooks, "finish");
  PyErr_Clear();
  const bool finished = flushed != nullptr && flushed != Py_None;
  const bool failed = finished ? flushed == Py_False : Py_FinalizeEx() < 0;
  std::fflush(nullptr);
  if (status == kInterrupted) {
    std::signal(SIGINT, SIG_DFL);
    ::kill(::getpid(), SIGINT);
    ::_exit(128 + SIGINT);
  }
  const int code = failed ? 120 : static_cast<int>(status);
  // A library that the job loaded may have work to do at exit.
  if (libraries_loaded() != template_libraries) std::exit(code);
  ::_exit(code);
}

// The process is confined by now.
[[noreturn]] void run_job(PyObject* hooks, int report, unsigned long long template_libraries) noexcept {
  PyOS_AfterFork_Child();
  const bool renewed = call(hooks, "renew") != nullptr;
  const JobPlan job = await_job(report);
  if (!renewed || job.command.empty()) execute_job(job, report);
  try {
    PyObject* path = call(hooks, "begin", list_of(job.environment));
    if (path == nullptr || path == Py_None) execute_job(job, report);
    ::close(report);
    FILE* script = std::fopen(PyBytes_AsString(path), "rbe");
    if (script == nullptr) execute(job, -1);
    end_job(hooks, run_script(hooks, script, PyBytes_AsString(path)), template_libraries);
  } catch (const Failure&) {
    execute_job(job, report);
  }
}

// Never returns. `settle` gives the object whose methods are called at each step of a job, or else why it cannot.
PyObject* serve(PyObject* /*module*/, PyObject* /*arguments*/) {
  static bool served = false;
  if (std::exchange(served, true)) return PyErr_Format(PyExc_RuntimeError, "this process is not a template");
  try {
    PyObject* main = checked(PyImport_ImportModule("glovebox_template"), "find its own module");
    PyObject* hooks = checked(call(main, "settle"), "settle after its imports");
    if (PyBytes_Check(hooks)) throw Failure(PyBytes_AsString(hooks));
    Server server({read_launcher_plan(kInheritedPlanFd), Fd(kInheritedProcFd)}, kInheritedOrdersFd);
    require_one_thread();
    const unsigned long long libraries = libraries_loaded();
    PyOS_BeforeFork();  // once for all forks, since this process runs no more Python
    report_ready();
    if (const auto report = server.serve()) run_job(hooks, *report, libraries);
  } catch (const std::exception& failure) {
    report_failure(kInheritedOrdersFd, failure);
  }
  ::_exit(0);
}

}  // namespace
}  // namespace glovebox::executor

PyMODINIT_FUNC PyInit_glovebox_native() {
  static std::array<PyMethodDef, 2> methods = {{{"serve", glovebox::executor::serve, METH_VARARGS, nullptr}, {}}};
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "glovebox_native", nullptr, 0, methods.data()};
  return PyModuleDef_Init(&definition);
}
