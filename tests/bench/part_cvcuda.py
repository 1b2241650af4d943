"""CV-CUDA, on the boxes of gpu/main.c and timed as PyTorch is."""

import sys

from common import emit, make_boxes, skip

try:
    import cvcuda
    import numpy as np
    import reference
    import torch
    from part_torch import BOX_SETS, DEVICE, SQUARE, measure, rotating, to_host
except ImportError as error:
    skip(f"it needs CV-CUDA and torch: {error}")


def as_transforms(boxes, size):
    """From a crop's pixel centres to the frame's."""
    transforms = np.zeros((*boxes.shape[:-1], 2, 3), np.float32)
    for axis, outputs in enumerate(size[::-1]):
        step = boxes[..., 2 + axis] / outputs
        transforms[..., axis, axis] = step
        transforms[..., axis, 2] = boxes[..., axis] + step / 2 - 0.5
    return torch.from_numpy(transforms).flatten(-2).pin_memory()


class Peer:
    """Its resize takes a list of images, which would have to be made anew for each frame's boxes.
    Its warp keeps one list, and takes the boxes as a tensor."""

    def __init__(self, frames, count, size):
        def empty(*shape, dtype=torch.uint8):
            return torch.empty(*shape, dtype=dtype, device=DEVICE)

        def wrap(values, dtype, shape, layout):
            tensor = torch.tensor(values, dtype=dtype, device=DEVICE).expand(shape).contiguous()
            return cvcuda.as_tensor(tensor, layout)

        rgb = empty(frames[0].shape[0] * 2 // 3, frames[0].shape[1], 3)
        self.stream = cvcuda.as_stream(torch.cuda.current_stream())
        self.rgb = cvcuda.as_tensor(rgb[None], "NHWC")
        self.wholes = cvcuda.as_images([rgb] * count, cvcuda.Format.RGB8)
        self.resized = cvcuda.as_images(list(empty(count, *size, 3)), cvcuda.Format.RGB8)
        self.transforms = empty(count, 6, dtype=torch.float32)
        self.wrapped_transforms = cvcuda.as_tensor(self.transforms, "NC")
        self.finishing = (
            wrap([0, 0, *size[::-1]], torch.int32, (count, 1, 1, 4), "NHWC"),
            wrap([2], torch.int32, (count, 1), "NC"),  # flips nothing
            wrap(list(reference.MEAN), torch.float32, (1, 1, 1, 3), "NHWC"),
            wrap([1 / std for std in reference.STD], torch.float32, (1, 1, 1, 3), "NHWC"),
        )
        outputs = rotating(lambda: empty(count, 3, *size, dtype=torch.float16))
        self.outputs = [(output, cvcuda.as_tensor(output, "NCHW")) for output in outputs]
        self.sources = [cvcuda.as_tensor(frame[None, ..., None], "NHWC") for frame in frames]
        self.border, self.turn = np.zeros(3, np.float32), 0

    def crop(self, source, transforms):
        output, wrapped = self.outputs[self.turn % len(self.outputs)]
        self.turn += 1
        self.transforms.copy_(transforms, non_blocking=True)
        code, spec = cvcuda.ColorConversion.YUV2RGB_NV12, cvcuda.ColorSpec.BT601
        cvcuda.advcvtcolor_into(self.rgb, source, code, spec, stream=self.stream)
        flags = int(cvcuda.Interp.LINEAR) | int(cvcuda.Interp.WARP_INVERSE_MAP)
        cvcuda.warp_affine_into(
            self.resized,
            self.wholes,
            self.wrapped_transforms,
            flags,
            border_value=self.border,
            stream=self.stream,
        )
        cvcuda.crop_flip_normalize_reformat_into(
            wrapped, self.resized, *self.finishing, stream=self.stream
        )
        return output


def check(peer, frame, boxes, size):
    """It takes every frame as full range, so it is checked on a gray one."""
    noise, height = frame.clone(), frame.shape[0] * 2 // 3
    rows, columns = np.ogrid[:height, : frame.shape[1]]
    gray = np.rint(128 + 40 * np.sin(columns / 30) + 40 * np.sin(rows / 50))
    frame[:height], frame[height:] = torch.from_numpy(gray), 128
    crop = to_host(peer.crop(peer.sources[0], as_transforms(boxes, size))[-1])
    levels = crop * np.reshape(reference.STD, (3, 1, 1)) + np.reshape(reference.MEAN, (3, 1, 1))
    expected = reference.crop(reference.from_map(gray[None]), gray.shape, boxes[-1], size)
    error = np.abs(levels - expected).max()
    if not error < 2:
        raise ValueError(f"a crop is off by {error:.1f} levels")
    frame.copy_(noise)


def main():
    if not torch.cuda.is_available():
        skip("PyTorch finds no GPU")
    emit(cvcuda=cvcuda.__version__)
    torch.cuda.set_stream(torch.cuda.Stream())
    cars = make_boxes(BOX_SETS, 32, heights=(30, 600), cars=True)
    for case, zoom, size, boxes in (
        ("reid", 1, (256, 128), make_boxes(BOX_SETS, 32)),
        ("cars", 1, SQUARE, cars),
        ("cars-4k", 2, SQUARE, 2 * cars),
        ("crowd", 2, SQUARE, make_boxes(BOX_SETS, 256, 3840, 2160)),
    ):
        shape = (1620 * zoom, 1920 * zoom)
        frames = rotating(lambda s=shape: torch.randint(256, s, dtype=torch.uint8, device=DEVICE))
        peer = Peer(frames, boxes.shape[1], size)
        check(peer, frames[0], boxes[0], size)
        emit(
            case=case, who="CV-CUDA", **measure(peer.crop, peer.sources, as_transforms(boxes, size))
        )


if __name__ == "__main__":
    sys.exit(main())
