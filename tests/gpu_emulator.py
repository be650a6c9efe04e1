"""An emulator of NVIDIA's driver that runs the compiled kernel on the CPU, with a host thread for each GPU thread.

It uses the same LLVM modules as NVIDIA's compiler, and the same launch parameters as the driver. Threads are
unsynchronised between warp barriers, so a missing barrier causes a race. New allocations are filled with garbage.
"""

import ctypes
import inspect
import re
import threading

import numpy as np
from cuda.bindings import driver
from llvmlite import binding

OK = driver.CUresult.CUDA_SUCCESS
WARP_SIZE = 32
DEVICE_ATTRIBUTES = {
    driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: 9,
    driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: 0,
    driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: 1,
}
KERNELS = {}  # the `HostKernel` for each cubin, compiled from the same modules

# The warp's instructions and the few library functions used, in LLVM IR.
RUNTIME = """
declare ptr @pthread_getspecific(i32)
declare i32 @sched_yield()
declare i32 @llvm.cttz.i32(i32, i1)
; A thread's fields: index, block, block size, the warp's count of arrivals at barriers, and the warp's slots.

define ptr @get_field_address(i32 %index) {
  %self = call ptr @pthread_getspecific(i32 KEY)
  %address = getelementptr i64, ptr %self, i32 %index
  ret ptr %address
}
define i32 @load_field(i32 %index) {
  %address = call ptr @get_field_address(i32 %index)
  %value = load i32, ptr %address
  ret i32 %value
}
define ptr @get_slot_address(i32 %lane) {
  %address = call ptr @get_field_address(i32 4)
  %slots = load ptr, ptr %address
  %slot = getelementptr i32, ptr %slots, i32 %lane
  ret ptr %slot
}
define i32 @gpu.read.ptx.sreg.tid.x() { %value = call i32 @load_field(i32 0)  ret i32 %value }
define i32 @gpu.read.ptx.sreg.ctaid.x() { %value = call i32 @load_field(i32 1)  ret i32 %value }
define i32 @gpu.read.ptx.sreg.ntid.x() { %value = call i32 @load_field(i32 2)  ret i32 %value }
define void @gpu.bar.warp.sync(i32 %mask) {
  %omitted = xor i32 %mask, -1
  %error_flags = call ptr @get_slot_address(i32 32)
  atomicrmw or ptr %error_flags, i32 %omitted seq_cst
  %address = call ptr @get_field_address(i32 3)
  %barrier = load ptr, ptr %address
  %earlier = atomicrmw add ptr %barrier, i64 1 seq_cst
  %last = or i64 %earlier, 31
  br label %poll
poll:
  %arrived = load atomic i64, ptr %barrier seq_cst, align 8
  %all = icmp ugt i64 %arrived, %last
  br i1 %all, label %done, label %wait
wait:
  call i32 @sched_yield()
  br label %poll
done:
  ret void
}
define {i32, i1} @gpu.shfl.sync.i32(i32 %mask, i32 %mode, i32 %value, i32 %other, i32 %clamp) {
  %lane = call i32 @load_field(i32 0)
  %lane_slot = call ptr @get_slot_address(i32 %lane)
  store i32 %value, ptr %lane_slot
  call void @gpu.bar.warp.sync(i32 %mask)
  %is_butterfly = icmp eq i32 %mode, 3
  %partner = xor i32 %lane, %other
  %source = select i1 %is_butterfly, i32 %partner, i32 %other
  %source_slot = call ptr @get_slot_address(i32 %source)
  %received = load i32, ptr %source_slot
  call void @gpu.bar.warp.sync(i32 %mask)
  %result = insertvalue {i32, i1} {i32 0, i1 true}, i32 %received, 0
  ret {i32, i1} %result
}
define {i32, i1} @gpu.vote.sync(i32 %mask, i32 %mode, i1 %predicate) {
  %lane = call i32 @load_field(i32 0)
  %vote = zext i1 %predicate to i32
  %lane_slot = call ptr @get_slot_address(i32 %lane)
  store i32 %vote, ptr %lane_slot
  call void @gpu.bar.warp.sync(i32 %mask)
  %first = call ptr @get_slot_address(i32 0)
  %votes = load <32 x i32>, ptr %first, align 4
  %vote_bits = trunc <32 x i32> %votes to <32 x i1>
  %bits = bitcast <32 x i1> %vote_bits to i32
  %ballot = and i32 %bits, %mask
  call void @gpu.bar.warp.sync(i32 %mask)
  %result = insertvalue {i32, i1} {i32 0, i1 true}, i32 %ballot, 0
  ret {i32, i1} %result
}
define i32 @gpu_ffs(i32 %bits) {
  %zeros = call i32 @llvm.cttz.i32(i32 %bits, i1 false)
  %address = add i32 %zeros, 1
  ret i32 %address
}
"""
RUNTIME += "".join(  # grids and blocks have one dimension
    f"define i32 @gpu.read.ptx.sreg.{name}.{axis}() {{ ret i32 {value} }}\n"
    for name, value in (("tid", 0), ("ctaid", 0), ("ntid", 1))
    for axis in "yz"
)
libc = ctypes.CDLL(None)


class EmulatedDriver:
    """Replaces `cuda.bindings.driver`. An unknown call or an invalid argument raises `AssertionError`."""

    def __init__(self, memory=2**30):
        self.memory = memory
        self.allocations = {}  # by address
        self.streams = set()
        self.launches = []
        self._device = object()
        self._context = object()
        self._pool = object()
        self._is_initialised = False
        self._thread_local = threading.local()

    def __getattr__(self, name):
        """Return a type of the bindings, or the method `_<name>` behind a check against their signature."""
        assert hasattr(driver, name), f"{name} is not a driver call or type"
        definition = getattr(driver, name)
        if isinstance(definition, type):
            return definition
        method = vars(EmulatedDriver).get(f"_{name}")
        assert method, f"{name} is not emulated"

        def call_driver(*arguments):
            try:
                inspect.signature(definition).bind(*arguments)
            except TypeError as error:
                raise AssertionError(f"{name} got wrong arguments: {error}") from None
            return method(self, *arguments)

        return call_driver

    def _check_device(self, device):
        assert device is self._device, f"expected the device, not {device!r}"

    def _check_context(self):
        assert getattr(self._thread_local, "context", None) is self._context, "no context is current in this thread"

    def _check_stream(self, stream):
        assert stream in self.streams, f"expected an open stream, not {stream!r}"

    def _check_device_range(self, address, size):
        allocation = self.allocations.get(address)
        assert allocation is not None and size <= allocation.nbytes, (
            f"{size} bytes at {address} lie outside every allocation"
        )

    def _cuInit(self, flags):
        assert flags == 0
        self._is_initialised = True
        return (OK,)

    def _cuDriverGetVersion(self):
        return OK, 12_000

    def _cuDeviceGet(self, ordinal):
        assert self._is_initialised
        assert ordinal == 0
        return OK, self._device

    def _cuDeviceGetAttribute(self, attribute, device):
        self._check_device(device)
        return OK, DEVICE_ATTRIBUTES[attribute]

    def _cuDeviceTotalMem(self, device):
        self._check_device(device)
        return OK, self.memory

    def _cuDevicePrimaryCtxRetain(self, device):
        self._check_device(device)
        return OK, self._context

    def _cuDeviceGetDefaultMemPool(self, device):
        self._check_device(device)
        return OK, self._pool

    def _cuMemPoolSetAttribute(self, pool, attribute, value):
        assert pool is self._pool
        assert attribute is driver.CUmemPool_attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
        assert isinstance(value, driver.cuuint64_t)
        return (OK,)

    def _cuCtxSetCurrent(self, context):
        assert context is self._context
        self._thread_local.context = context
        return (OK,)

    def _cuStreamCreate(self, flags):
        self._check_context()
        assert isinstance(flags, driver.CUstream_flags)
        stream = object()
        self.streams.add(stream)
        return OK, stream

    def _cuStreamSynchronize(self, stream):
        self._check_stream(stream)
        return (OK,)

    def _cuStreamDestroy(self, stream):
        self._check_stream(stream)
        self.streams.remove(stream)
        return (OK,)

    def _cuMemGetInfo(self):
        self._check_context()
        return OK, self.memory - sum(allocation.nbytes for allocation in list(self.allocations.values())), self.memory

    def _cuMemAllocAsync(self, size, stream):
        self._check_stream(stream)
        assert size > 0
        if size > self._cuMemGetInfo()[1]:
            return driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY, 0
        allocation = np.full(size, 0xAB, np.uint8)
        self.allocations[allocation.ctypes.data] = allocation
        return OK, allocation.ctypes.data

    def _cuMemFreeAsync(self, address, stream):
        self._check_stream(stream)
        self._check_device_range(address, 0)
        del self.allocations[address]
        return (OK,)

    def _cuMemsetD8Async(self, address, value, size, stream):
        self._check_stream(stream)
        self._check_device_range(address, size)
        ctypes.memset(address, value, size)
        return (OK,)

    def _cuMemcpyHtoDAsync(self, device_address, host_address, size, stream):
        self._check_stream(stream)
        self._check_device_range(device_address, size)
        ctypes.memmove(device_address, host_address, size)
        return (OK,)

    def _cuMemcpyDtoHAsync(self, host_address, device_address, size, stream):
        self._check_stream(stream)
        self._check_device_range(device_address, size)
        ctypes.memmove(host_address, device_address, size)
        return (OK,)

    def _cuModuleLoadData(self, cubin):
        self._check_context()
        return OK, KERNELS[cubin]

    def _cuModuleGetFunction(self, module, name):
        assert name.decode() == module.name
        return OK, module

    def _cuLaunchKernel(
        self, kernel, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream, parameters, extra
    ):
        self._check_stream(stream)
        assert (grid_y, grid_z, block_x, block_y, block_z) == (1, 1, WARP_SIZE, 1, 1)
        assert (shared_bytes, extra) == (0, 0)
        pointers = (ctypes.POINTER(ctypes.c_int64) * kernel.parameter_count).from_address(parameters)
        self.launches.append((grid_x, block_x))
        for block_index in range(grid_x):
            with kernel.shared_memory_lock:  # all blocks use the same host memory as shared memory
                kernel.run_block(block_index, block_x, [pointer[0] for pointer in pointers])
        return (OK,)


class HostKernel:
    def __init__(self, modules, ptx, name):
        self.modules = modules
        self.ptx = ptx
        self.name = name
        self.key = ctypes.c_uint()
        self.shared_memory_lock = threading.Lock()
        libc.pthread_key_create(ctypes.byref(self.key), None)
        binding.initialize_native_asmparser()
        machine = binding.Target.from_default_triple().create_target_machine(opt=0)
        linked_module = binding.parse_assembly(RUNTIME.replace("KEY", str(self.key.value)))
        for text in modules:
            text = re.sub(r"(?m)^(target |@\"llvm\.used|!nvvm).*", "", text)
            text = text.replace("llvm.nvvm.", "gpu.").replace("__nv_ffs", "gpu_ffs").replace("__nv_", "")
            text = re.sub(r'asm\s+"", "=l,0"', 'asm "", "=r,0"', text)
            linked_module.link_in(binding.parse_assembly(text))
        self.parameter_count = len(list(linked_module.get_function(name).arguments))
        self.engine = binding.create_mcjit_compiler(linked_module, machine)
        self.engine.finalize_object()
        self.call = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * self.parameter_count)(
            self.engine.get_function_address(name)
        )

    def run_block(self, block_index, thread_count, parameters):
        slots = np.zeros(WARP_SIZE + 1, np.int32)  # one for each lane, then the error flags
        barrier = np.zeros(1, np.int64)

        def run_thread(index):
            thread_fields = np.array([index, block_index, thread_count, barrier.ctypes.data, slots.ctypes.data])
            libc.pthread_setspecific(self.key, ctypes.c_void_p(thread_fields.ctypes.data))
            self.call(*parameters)

        warp = [threading.Thread(target=run_thread, args=(index,), daemon=True) for index in range(thread_count)]
        for thread in warp:
            thread.start()
        for thread in warp:
            thread.join(120)
            assert not thread.is_alive(), "deadlock: threads wait at different barriers"
        assert not slots[WARP_SIZE], "a barrier's mask omits threads"
