import numpy as np
import pytest

pytest.importorskip("numba_cuda", reason="needs the extra gpu")

from paretoshop.simulation.cuda import driver

pytestmark = pytest.mark.gpu


def test_an_array_survives_an_upload_and_a_download(emulator):
    expected = np.arange(5.0)
    downloaded = np.empty(5)
    with driver.Gpu().open_stream() as stream:
        stream.download(stream.upload(expected), downloaded)
    np.testing.assert_array_equal(downloaded, expected)


def test_exhausted_device_memory_raises_memory_error(emulator):
    with driver.Gpu().open_stream() as stream, pytest.raises(MemoryError):
        stream.allocate_zeros(emulator.memory + 1)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("cuInitialise", (0,), "is not a driver call"),
        ("cuDeviceGetCount", (), "is not emulated"),
        ("cuInit", (), "wrong arguments"),
        ("cuDeviceGet", (0, 1), "wrong arguments"),
        ("cuDeviceTotalMem", (0,), "expected the device"),
        ("cuStreamDestroy", (0,), "expected an open stream"),
        ("cuMemGetInfo", (), "no context is current"),
    ],
)
def test_the_emulator_fails_on_an_invalid_driver_call(emulator, name, arguments, message):
    with pytest.raises(AssertionError, match=message):
        getattr(emulator, name)(*arguments)


def test_the_emulator_fails_on_a_copy_past_an_allocation(emulator):
    with driver.Gpu().open_stream() as stream, pytest.raises(AssertionError, match="outside every allocation"):
        stream.download(stream.allocate_zeros(8), np.empty(2))
