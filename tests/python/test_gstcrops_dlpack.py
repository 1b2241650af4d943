"""Lending a batch's tensor to NumPy and PyTorch."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scenes import ENDLESS, Noise, run

import gstcrops

CPU, CUDA = 1, 2


@pytest.fixture
def torch(backend):
    return pytest.importorskip("torch")


def test_numpy_shares_the_memory_and_cannot_write_it(tmp_path):
    (batch,) = gstcrops.read(Noise(tmp_path, [2]).line("backend=cpu"))
    arrays = [batch.numpy(), np.from_dlpack(batch), np.asarray(batch)]

    assert batch.__dlpack_device__() == (CPU, 0)
    assert len({array.ctypes.data for array in arrays}) == 1
    assert not any(array.flags.writeable for array in arrays)
    assert np.array(batch).flags.writeable and not np.shares_memory(np.array(batch), arrays[0])


def test_an_array_keeps_its_values_after_its_batch_has_gone(tmp_path, backend):
    scene = Noise(tmp_path, [2] * 40)
    arrays = [b.numpy() for b in gstcrops.read(scene.line(f"backend={backend} data-type=uint8"))]
    np.testing.assert_array_equal(arrays, [scene.levels(frame) for frame in range(40)])


def test_every_kind_of_loan_gives_the_memory_back(backend):
    """A leak would run into max-memory, which is 32 of these 64 KiB batches."""
    line = (
        f"{ENDLESS} ! cudacropresize backend={backend} regions=frame color=gray width=128"
        f" height=128 max-memory={32 * 65536}"
    )
    with gstcrops.read(line) as reader, ThreadPoolExecutor(1) as elsewhere:
        for _ in range(100):
            batch = next(reader)
            loans = [batch.__dlpack__(), batch.__dlpack__(max_version=(1, 0)), batch.numpy()]
            assert ['"dltensor"' in repr(loans[0]), "versioned" in repr(loans[1])] == [True, True]
            del batch
            elsewhere.submit(loans.clear).result()

        with pytest.raises(gstcrops.Error, match="max-memory"):
            [next(reader).__dlpack__() for _ in range(100)]


def test_a_copy_is_the_callers_own(tmp_path):
    if np.lib.NumpyVersion(np.__version__) < "2.1.0":
        pytest.skip("numpy.from_dlpack() takes no options before 2.1")
    (batch,) = gstcrops.read(Noise(tmp_path, [2]).line("backend=cpu"))
    copy = np.from_dlpack(batch, copy=True)
    np.testing.assert_array_equal(copy, batch.numpy())
    assert not np.shares_memory(copy, batch.numpy())


def test_another_device_is_refused(tmp_path, backend):
    (batch,) = gstcrops.read(Noise(tmp_path, [1]).line(f"backend={backend}"))
    with pytest.raises(BufferError, match="99"):
        batch.__dlpack__(dl_device=(CUDA, 99))


def test_loans_still_open_at_exit_end_quietly(backend):
    program = f"""
import gstcrops
reader = gstcrops.read("{ENDLESS} ! cudacropresize backend={backend} regions=frame")
batch = next(reader)
cycle = [batch, batch.numpy(), batch.__dlpack__(), next(reader).__dlpack__(max_version=(1, 0))]
cycle.append(cycle)
"""
    assert run(sys.executable, "-c", program).stderr == ""


@pytest.mark.parametrize("data_type", ["float32", "float16", "uint8"])
def test_torch_takes_the_tensor_where_it_is(tmp_path, backend, torch, data_type):
    scene = Noise(tmp_path)
    reader = gstcrops.read(scene.line(f"backend={backend} data-type={data_type} normalize=none"))
    for batch in reader:
        tensor, again = torch.from_dlpack(batch), torch.from_dlpack(batch)
        assert (tensor.device.type, tensor.dtype) == (backend, getattr(torch, data_type))
        assert tensor.data_ptr() == again.data_ptr() and tensor.is_contiguous()
        np.testing.assert_allclose(tensor.cpu().numpy(), scene.levels(batch.frame), atol=0.01)
    assert (reader.stats["frames"], reader.stats["bytes-downloaded"]) == (4, 0)


@pytest.mark.parametrize("own_stream", [False, True], ids=["default-stream", "own-stream"])
def test_torch_may_let_go_with_kernels_queued(tmp_path, gpu, own_stream):
    torch = pytest.importorskip("torch")
    scene = Noise(tmp_path, [2] * 60)
    copies = torch.zeros((60, 2, 3, Noise.HEIGHT, Noise.WIDTH), dtype=torch.uint8, device="cuda")
    stream = torch.cuda.Stream() if own_stream else torch.cuda.default_stream()
    torch.cuda._sleep(1)  # loading a kernel waits for the device
    torch.cuda.synchronize()

    still_queued = []
    reader = gstcrops.read(scene.line("backend=cuda data-type=uint8"), max_frames=1)
    with reader, torch.cuda.stream(stream):
        for frame in range(60):
            tensor = torch.from_dlpack(next(reader))
            if frame % 20 == 10:
                torch.cuda._sleep(300_000_000)
            copies[frame].copy_(tensor)
            del tensor
            still_queued.append(not stream.query())
    torch.cuda.synchronize()

    assert any(still_queued[10::20]), "letting go waited for the stream"
    np.testing.assert_array_equal(copies.cpu().numpy(), [scene.levels(i) for i in range(60)])
