"""Writing pictures to files, a frame at a time, so that a long film takes no more memory than a short one."""

import contextlib
import dataclasses
import math
import subprocess
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import imageio_ffmpeg
import numpy as np
from PIL import GifImagePlugin, Image

from defilade.compiled import U8
from defilade.errors import DefiladeError
from defilade_tools.viewer.offscreen import photograph
from defilade_tools.viewer.view import View

_SAMPLES = 8
_UNCHANGED = 255  # the GIF's transparent colour
_LAST_FRAME_SECONDS = 1
# Left alone, ffmpeg converts with BT.601 and says nothing, while players assume BT.709 of a large picture.
_COLOURS = (
    "scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd,format=yuv420p,"
    "setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1:range=tv"
)


@dataclasses.dataclass(frozen=True)
class Film:
    """From `view`'s tick to `last_tick`, at `speed` ticks a second."""

    view: View
    last_tick: int
    size: tuple[int, int]
    speed: float
    fps: int

    def __len__(self) -> int:
        return math.ceil((self.last_tick - self.view.tick) * self.fps / self.speed) + 1

    def frame(self, number: int) -> U8:
        moment = min(self.view.tick + number * self.speed / self.fps, self.last_tick)
        tick = math.ceil(moment)
        return photograph(dataclasses.replace(self.view, tick=tick, phase=1 - (tick - moment), glide=1), self.size)

    def frames(self, show_progress: Callable[[int], None]) -> Iterator[U8]:
        for number in range(len(self)):
            yield self.frame(number)
            show_progress(number + 1)


def _palette(samples: Iterable[U8]) -> Image.Image:
    """Each entry is the colour worst served so far. Pillow's own ways lose either small, bright things or dim ones."""
    pixels = np.concatenate([np.asarray(Image.fromarray(each).convert("RGBX")).view("<u4").ravel() for each in samples])
    packed, counts = np.unique(pixels, return_counts=True)
    channels = packed.view(np.uint8).reshape(-1, 4).T[:3].astype(np.int32, order="C")
    weights, errors, chosen = counts**0.7, np.full(len(counts), 3 * 255**2), []
    for _ in range(_UNCHANGED):
        colour = channels[:, (weights * errors).argmax()]
        errors = np.minimum(errors, ((channels - colour[:, None]) ** 2).sum(axis=0))
        chosen += colour.tolist()
    palette = Image.new("P", (1, 1))
    palette.putpalette(chosen)
    return palette


def write_gif(file: Path, film: Film, show_progress: Callable[[int], None]) -> None:
    """One palette for all frames, each of which holds only what changed. Pillow's `save` would keep them all."""
    palette = _palette(map(film.frame, np.unique(np.linspace(0, len(film) - 1, _SAMPLES).astype(int)).tolist()))
    before = None
    with file.open("wb") as stream:
        for number, pixels in enumerate(film.frames(show_progress)):
            image = Image.fromarray(pixels).quantize(palette=palette, dither=Image.Dither.NONE)
            indices = np.asarray(image)
            if before is None:
                stream.writelines(GifImagePlugin.getheader(image, info={"loop": 0})[0])
            else:
                image.frombytes(np.where(indices == before, np.uint8(_UNCHANGED), indices).tobytes())
            hundredths = round(100 * (number + 1) / film.fps) - round(100 * number / film.fps)
            milliseconds = 10 * hundredths + 1000 * _LAST_FRAME_SECONDS * (number == len(film) - 1)
            blocks = GifImagePlugin.getdata(image, duration=milliseconds, disposal=1, transparency=_UNCHANGED)
            stream.writelines(blocks)
            blocks.clear()  # the list belongs to a class, which lingers until a full collection
            before = indices
        stream.write(b";")


def require_ffmpeg() -> None:
    """Refuse an MP4 that could not be encoded, so that a caller can know before the battle."""
    try:
        imageio_ffmpeg.get_ffmpeg_version()
    except (RuntimeError, OSError, subprocess.CalledProcessError) as error:
        raise DefiladeError(
            f"an MP4 needs ffmpeg, which did not start ({error}). Install it, or set IMAGEIO_FFMPEG_EXE to its path. "
            "A GIF needs none"
        ) from None


def write_mp4(file: Path, film: Film, show_progress: Callable[[int], None]) -> None:
    """H.264, tagged with its colour space. It needs ffmpeg: see `require_ffmpeg`."""
    width, height = film.size
    size = width + width % 2, height + height % 2  # H.264 needs even sides
    encoder = imageio_ffmpeg.write_frames(
        str(file),
        size,
        fps=film.fps,
        quality=6.5,
        codec="libx264",
        macro_block_size=2,
        ffmpeg_log_level="error",
        output_params=["-vf", _COLOURS, "-preset", "veryfast", "-movflags", "+faststart"],
    )
    with contextlib.closing(encoder):
        encoder.send(None)
        for pixels in dataclasses.replace(film, size=size).frames(show_progress):
            encoder.send(pixels)
    with contextlib.closing(imageio_ffmpeg.read_frames(str(file))) as decoder:
        next(decoder)  # the writer ignores ffmpeg's exit status; this raises if the file was left unfinished
