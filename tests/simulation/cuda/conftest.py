"""The fixtures import CUDA packages lazily, so that this directory can be collected without the extra gpu."""

import pytest

import paretoshop
from paretoshop.simulation.cuda.devices import open_device


@pytest.fixture(scope="session")
def cubin_directory(tmp_path_factory):
    """A cache of its own, because the emulator can run only the cubins that it saw being compiled."""
    return tmp_path_factory.mktemp("cubins")


@pytest.fixture
def emulator(monkeypatch, cubin_directory):
    """Replace the driver by the emulator. NVIDIA's compiler still runs, as it would for an H100."""
    import gpu_emulator

    from paretoshop.simulation.cuda import backend, compiler, driver

    compile_to_ptx = compiler.compile_to_ptx
    compile_to_cubin = compiler.compile_to_cubin
    modules_by_ptx = {}

    def record_modules(modules, capability):
        ptx = compile_to_ptx(modules, capability)
        modules_by_ptx[ptx] = modules
        return ptx

    def register_kernel(ptx, capability):
        cubin = compile_to_cubin(ptx, capability)
        gpu_emulator.KERNELS[cubin] = gpu_emulator.HostKernel(modules_by_ptx[ptx], ptx, compiler.KERNEL_NAME)
        return cubin

    emulated_driver = gpu_emulator.EmulatedDriver()
    monkeypatch.setattr(compiler, "compile_to_ptx", record_modules)
    monkeypatch.setattr(compiler, "compile_to_cubin", register_kernel)
    monkeypatch.setattr(driver, "cu", emulated_driver)
    monkeypatch.setattr(backend, "get_cache_directory", lambda _: cubin_directory)
    monkeypatch.setattr(backend, "_BACKENDS", {})
    yield emulated_driver
    assert not emulated_driver.allocations, "device memory was not freed"
    assert not emulated_driver.streams, "a stream was not destroyed"


@pytest.fixture(params=["emulator", "hardware"])
def gpu(request):
    """Run a test on the emulator, and on a physical GPU if there is one."""
    if request.param == "emulator":
        return request.getfixturevalue("emulator")
    try:
        return open_device("cuda")
    except paretoshop.InputError as error:
        pytest.skip(str(error))
