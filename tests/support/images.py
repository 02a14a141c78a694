"""Makes test images, and finds those in a request to a model."""

import base64
import io
import json
import random
import re

import pillow_heif
from PIL import ExifTags, Image

pillow_heif.register_heif_opener()
_ENCODED = re.compile(r'(?:"data": "|;base64,)([A-Za-z0-9+/=]{100,})"')


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def photo(kind="HEIF", size=(640, 480)):
    """As a phone that is held upright saves it: on its side, and with the place.

    Upright, it is red above and blue below.
    """
    image = Image.new("RGB", size, "blue")
    image.paste("red", (0, 0, size[0] // 2, size[1]))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.Make] = "Stub Camera"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (35.0, 41.0, 0.0)}
    return saved(image, kind, exif=exif.tobytes())


def screenshot(colour="green", size=(120, 260)):
    return saved(Image.new("RGB", size, colour), "PNG")


def noise():
    """A PNG that fits no limit until it is shrunk."""
    image = Image.frombytes("RGB", (2400, 1800), random.Random(1).randbytes(2400 * 1800 * 3))
    return saved(image, "PNG", compress_level=0)


def is_upright(image):
    top, bottom = (image.getpixel((image.width // 2, y)) for y in (5, image.height - 5))
    return image.height > image.width and top[0] > 200 > top[2] and bottom[2] > 200 > bottom[0]


def images_in(request):
    found = _ENCODED.findall(json.dumps(request.body))
    return [Image.open(io.BytesIO(base64.b64decode(data))) for data in found]
