// The controls, the devices and their contexts.
#include "cuda_emulator/state.hpp"

#include <cstdio>
#include <map>
#include <stdexcept>

using namespace tanml::emulator;

struct CUctx_st {};

namespace {

std::map<void*, std::shared_ptr<void>> objects;
CUctx_st primary_context;
thread_local int pushed_contexts = 0;

CUresult driver_call(const char* function, const std::function<void()>& work) {
  return call(function, CUDA_ERROR_UNKNOWN, work);
}

int attribute_value(CUdevice_attribute attribute) {
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) return controls().architecture / 10;
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) return controls().architecture % 10;
  if (attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) return 132;
  if (attribute == CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES) return 0;
  require(attribute == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, "the attribute is emulated");
  return 227 << 10;
}

}  // namespace

namespace tanml::emulator {

Controls& controls() {
  static Controls only;
  return only;
}

void require(bool condition, std::string_view rule) {
  if (!condition) throw std::logic_error("the CUDA emulator requires that " + std::string(rule));
}

std::recursive_mutex& call_mutex() {
  static std::recursive_mutex only;
  return only;
}

bool must_fail(const char* function) {
  if (++controls().calls != controls().failing_call) return false;
  controls().failed_function = function;
  return true;
}

void adopt(std::shared_ptr<void> object) {
  void* const handle = object.get();
  objects[handle] = std::move(object);
  ++controls().live_handles;
}

void destroy(void* handle) {
  const std::lock_guard lock(call_mutex());
  require(objects.erase(handle) == 1, "a handle is destroyed once");
  --controls().live_handles;
}

void require_context() { require(pushed_contexts > 0, "a context is current"); }

CUresult in_context(const char* function, const std::function<void()>& work) {
  require_context();
  return driver_call(function, work);
}

}  // namespace tanml::emulator

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
Controls* tanml_emulator_controls() { return &controls(); }

CUresult cuGetErrorName(CUresult status, const char** name) {
  *name = status == CUDA_ERROR_NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR_UNKNOWN";
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult status, const char** text) {
  *text = status == CUDA_ERROR_NO_DEVICE ? "no CUDA-capable device is detected" : "unknown error";
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
  if (controls().gpus == 0) return CUDA_ERROR_NO_DEVICE;
  return driver_call(__func__, [&] { require(flags == 0, "cuInit has no flags"); });
}

CUresult cuDriverGetVersion(int* version) {
  return driver_call(__func__, [&] { *version = controls().driver_version; });
}

CUresult cuDeviceGetCount(int* count) {
  return driver_call(__func__, [&] { *count = controls().gpus; });
}

CUresult cuDeviceGet(CUdevice* device, int index) {
  return driver_call(__func__, [&] { *device = index; });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return driver_call(__func__, [&] { std::snprintf(name, length, "Emulator %d", device); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  return driver_call(__func__, [&] { *value = attribute_value(attribute); });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) {
  return driver_call(__func__, [&] { *bytes = controls().memory_bytes; });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice /*device*/) {
  return driver_call(__func__, [&] {
    ++controls().live_handles;
    *context = &primary_context;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/) {
  --controls().live_handles;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return driver_call(__func__, [&] {
    require(context == &primary_context, "the context exists");
    ++pushed_contexts;
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  require_context();
  --pushed_contexts;
  return driver_call(__func__, [&] { *context = &primary_context; });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
