from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from shrinklab.opencl import Device, DeviceError, Pacer
from shrinklab.opencl.selftest import self_test

SOURCE = """
__kernel void shift(__global real *values, /* (a comment), */ const int count, real by)
{ if (get_global_id(0) < count) values[get_global_id(0)] += by + GPU_LAYOUT; }
"""


@pytest.fixture
def shift(device):
    return device.compile(SOURCE, {"real": "float"})["shift"]


@pytest.mark.kernels
def test_the_preferred_device_passes_its_self_test(native_device):
    assert self_test(native_device.info) is None


def test_a_launch_converts_scalars_to_the_declared_types(device, shift):
    values = device.upload([1, 2, 3])
    shift(2, 2, values, np.int64(3), 2)
    assert values.read().tolist() == [each + (device.layout == "gpu") for each in (3, 4, 5)]


def test_a_launch_refuses_arguments_of_the_wrong_type(device, shift):
    with pytest.raises(TypeError):
        shift(1, 1, device.zeros(1), 1.0, 2.0)
    with pytest.raises(TypeError, match="float32"):
        shift(1, 1, device.zeros(1, np.int32), 1, 2.0)


def test_a_kernel_refuses_another_thread(device, shift):
    with ThreadPoolExecutor(1) as pool, pytest.raises(RuntimeError, match="thread"):
        pool.submit(shift, 1, 1, device.zeros(1), 1, 2.0).result()


def test_empty_arrays_and_launches_are_allowed(device, shift):
    nothing = device.upload(np.empty((0, 3)))
    shift(0, 1, nothing, 0, 1.0)
    assert nothing.read().shape == (0, 3)


def test_a_scope_releases_its_own_buffers_only(native_device):
    kept = native_device.upload([7])
    with native_device.scope():
        inner = native_device.zeros(4)
    assert inner.handle is None
    assert kept.read()[0] == 7


def test_batches_fit_the_memory_and_too_much_is_refused_with_the_figure(native_device):
    small = Device(replace(native_device.info, memory=2_000_000_000, max_allocation=500_000_000))
    assert small.batch_rows(1000) == 500_000
    assert small.batch_rows(1000, fixed_bytes=900_000_000) == 100_000
    with pytest.raises(DeviceError, match=r"4\.0 GB"):
        small.empty(10**9)


def test_a_pacer_covers_the_work_exactly_in_growing_stretches():
    pacer, sizes = Pacer(seconds=60), []
    while left := 1000 - sum(sizes):
        with pacer.stretch(left) as units:
            sizes.append(units)
    assert sizes == [1, 8, 64, 512, 415]


def test_a_borrowed_array_receives_what_kernels_write(device, shift):
    array = np.zeros(5, np.float32)
    values = device.borrow(array)
    shift(5, 1, values, 5, 2.0)
    values.read(array)
    assert array.tolist() == [2 + (device.layout == "gpu")] * 5
