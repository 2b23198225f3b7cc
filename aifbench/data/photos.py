"""Decoding image files as people have them into square RGB arrays."""

import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image, ImageOps

from aifbench.data.dataset import Array
from aifbench.spec.errors import BadInput, one_line

MAX_PIXELS = 150_000_000
CHUNK = 16  # small enough that a backbone's activations stay in the processor's cache
Image.MAX_IMAGE_PIXELS = None  # MAX_PIXELS takes its place
warnings.filterwarnings("ignore", module=r"PIL\.")  # odd EXIF tags, which do no harm


@dataclass(frozen=True)
class Crop:
    """The central square of `share` of the shorter side, at `size` pixels."""

    size: int
    share: float = 1.0
    interpolation: str = "bicubic"


@contextmanager
def opened(path: str) -> Iterator[Image.Image]:
    """Reads only the header, and names the file in whatever goes wrong."""
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                size = f"{image.width} × {image.height}"
                raise BadInput(f"{path} is {size}, over the limit of 150 megapixels; shrink or remove it")
            yield image
    except (OSError, SyntaxError, ValueError) as error:
        raise BadInput(f"{path} is not a readable image ({one_line(error)[:60]}); replace or remove it") from None


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which convert() would clip to white
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.has_transparency_data:  # as a viewer shows it, not the colours hidden beneath
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def decode(path: str, crop: Crop) -> Array:
    with opened(path) as source:
        # JPEG can decode at a fraction of its size; twice the target keeps the resampling's quality.
        source.draft(None, (round(2 * crop.size / crop.share),) * 2)
        image = _as_rgb(ImageOps.exif_transpose(source))
    # torchvision's Resize and CenterCrop, as timm evaluates; only the kept part is resampled.
    short = int(crop.size / crop.share)
    width, height = (int(short * side / min(image.size)) for side in image.size)
    left, top = round((width - crop.size) / 2), round((height - crop.size) / 2)
    across, down = image.width / width, image.height / height
    right, bottom = min((left + crop.size) * across, image.width), min((top + crop.size) * down, image.height)
    method = Image.Resampling[crop.interpolation.upper()]
    return np.asarray(image.resize((crop.size, crop.size), method, (left * across, top * down, right, bottom)))


def decode_in_chunks(paths: Array, crop: Crop) -> Iterator[Array]:
    with ThreadPoolExecutor() as threads:
        for start in range(0, len(paths), 8 * CHUNK):
            images = np.stack(list(threads.map(partial(decode, crop=crop), paths[start : start + 8 * CHUNK])))
            yield from np.split(images, range(CHUNK, len(images), CHUNK))
