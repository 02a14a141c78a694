"""Converts an image to one that every model's API takes, with no location or other metadata."""

import io
import threading
from pathlib import Path

import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from nezuban_memory.errors import BadInputError

LONGEST_SIDE = 2000  # Anthropic's API takes no more once a conversation holds many images
LARGEST_IMAGE = 256 * 1024  # for a larger file, Claude Code ignores the @ without a word
MOST_PIXELS = 80_000_000
_FORMATS = ("JPEG", "PNG", "AVIF", "HEIF", "WEBP")
_decoding = threading.Lock()  # a large photo takes hundreds of megabytes meanwhile

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = None  # `_decoded` has a lower limit, and Pillow's would print a warning


def convert_photo(path: Path, name: str, *, expected: bool) -> str | None:
    """Rewrite an image, and return its new suffix. Any other file is left, unless `expected`."""
    with _decoding:
        try:
            with Image.open(path, formats=_FORMATS) as opened:
                lossless = opened.format == "PNG"
                image = _decoded(opened, name)
        except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
            if isinstance(error, UnidentifiedImageError) and not expected:
                return None
            raise BadInputError(
                f"cannot attach {name}: it is damaged, or no image. "
                "Save it again as JPEG or PNG, or put it in a zip file."
            ).coded("attachment_damaged", name=name) from error
        suffix, data = _encoded(image, lossless=lossless)
    path.write_bytes(data)
    return suffix


def _decoded(image: Image.Image, name: str) -> Image.Image:
    """Upright, small enough, and with nothing but its pixels and their colour profile."""
    image.draft(None, (LONGEST_SIDE, LONGEST_SIDE))  # a JPEG can be decoded at a smaller size
    if image.width * image.height > MOST_PIXELS:
        raise BadInputError(
            f"cannot attach {name}: it has over {MOST_PIXELS // 1_000_000} million pixels. "
            "Make it smaller, or put it in a zip file."
        ).coded("attachment_pixels", name=name, millions=MOST_PIXELS // 1_000_000)
    profile = image.info.get("icc_profile") if image.mode in {"RGB", "RGBA"} else None
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I;16"):  # a plain conversion would clip it to white
        image = image.point(lambda value: value / 256)
    image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.LANCZOS)
    image.info = {"icc_profile": profile} if profile and len(profile) < LARGEST_IMAGE // 8 else {}
    return image


def _encoded(image: Image.Image, *, lossless: bool) -> tuple[str, bytes]:
    if (lossless or image.mode == "RGBA") and len(data := _saved(image, "PNG")) <= LARGEST_IMAGE:
        return ".png", data
    flat = Image.new("RGB", image.size, "white")
    flat.paste(image, mask=image if image.mode == "RGBA" else None)
    flat.info = image.info
    data = _saved(flat, "JPEG", quality=85, optimize=True)
    while len(data) > LARGEST_IMAGE:
        if len(data := _saved(flat, "JPEG", quality=65, optimize=True)) > LARGEST_IMAGE:
            flat.thumbnail((max(flat.size) * 0.85,) * 2, Image.Resampling.LANCZOS)
    return ".jpg", data


def _saved(image: Image.Image, kind: str, **options: int) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, icc_profile=image.info.get("icc_profile"), **options)
    return buffer.getvalue()
