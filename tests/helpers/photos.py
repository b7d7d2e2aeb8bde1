"""Synthetic photos of pen strokes, with realistic lighting, noise and clutter."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

ORIENTATION_TAG = 0x0112


@dataclass(frozen=True)
class PhotoStyle:
    pen_width: float = 0.004  # fraction of the image height
    size: float = 0.45  # fraction of the image height
    background: tuple = (225, 218, 200)
    foreground: tuple = (35, 45, 120)
    light_falloff: float = 0.35  # fraction of the brightness lost across the image
    shadow: float = 0.0
    is_ruled: bool = False
    desk_color: tuple | None = None
    speck_count: int = 0


PHOTO_STYLES = {
    "ballpoint": PhotoStyle(),
    "shadow": PhotoStyle(shadow=0.5),
    "pencil": PhotoStyle(foreground=(135, 135, 135), shadow=0.3),
    "small": PhotoStyle(size=0.15, pen_width=0.003),
    "marker": PhotoStyle(pen_width=0.07, size=0.7, foreground=(20, 20, 20)),
    "ruled": PhotoStyle(is_ruled=True, shadow=0.3),
    "dark desk": PhotoStyle(desk_color=(60, 42, 30), size=0.35),
    "light desk": PhotoStyle(desk_color=(170, 130, 90), size=0.35, shadow=0.3),
    "dirty": PhotoStyle(speck_count=25),
    "chalk": PhotoStyle(pen_width=0.015, background=(40, 65, 50), foreground=(225, 225, 220)),
    "dim red": PhotoStyle(background=(120, 110, 95), foreground=(105, 25, 25), shadow=0.3),
}


def draw_stroke_mask(strokes, shape, size, pen_width, center=(0.5, 0.5)):
    """Return `strokes` in white on black, scaled to `size` times the image height."""
    height = shape[1]
    points = np.concatenate(strokes)
    midpoint = (points.min(axis=0) + points.max(axis=0)) / 2
    scale = size * height / np.ptp(points, axis=0).max()
    mask = Image.new("L", shape)
    draw = ImageDraw.Draw(mask)
    for stroke in strokes:
        transformed = (np.array(stroke) - midpoint) * scale + np.multiply(center, shape)
        draw.line(
            transformed.ravel().tolist(), 255, max(1, round(pen_width * height)), joint="curve"
        )
    return mask


def generate_photo(strokes, style, seed=0, shape=(1200, 900)):
    """Return JPEG bytes, rotated by 90° with an EXIF orientation tag, as phones store them."""
    rng = np.random.default_rng(seed)
    width, height = shape
    sheet = Image.new("RGB", shape, style.background)
    draw = ImageDraw.Draw(sheet)
    for y in range(0, height, height // 9) if style.is_ruled else ():
        draw.line([0, y, width, y + height // 30], (150, 175, 205), max(1, height // 400))
    for x, y in rng.random((style.speck_count, 2)) * shape:
        draw.circle((x, y), height / 400, style.foreground)
    center = rng.uniform(0.42, 0.58, 2)
    sheet.paste(
        style.foreground, mask=draw_stroke_mask(strokes, shape, style.size, style.pen_width, center)
    )
    if style.desk_color:
        outside = Image.new("L", shape, 255)
        corners = np.array([[0.2, 0.12], [0.85, 0.05], [0.88, 0.9], [0.15, 0.95]]) * shape
        ImageDraw.Draw(outside).polygon(corners.ravel().tolist(), 0)
        grain = rng.normal(1, 0.12, (height, 1, 1)) * np.full((height, width, 3), style.desk_color)
        sheet.paste(Image.fromarray(grain.clip(0, 255).astype(np.uint8)), mask=outside)
    blurred = np.asarray(sheet.filter(ImageFilter.GaussianBlur(height / 1200)))
    illuminated = blurred * _compute_illumination(style, shape, rng)
    noisy = illuminated + rng.normal(0, 4, (height, width, 1))
    image = Image.fromarray(noisy.clip(0, 255).astype(np.uint8))
    tags = Image.Exif()
    tags[ORIENTATION_TAG] = 6
    return encode_image(image.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=tags, quality=80)


def encode_image(image, image_format="PNG", **options):
    file = io.BytesIO()
    image.save(file, image_format, **options)
    return file.getvalue()


def _compute_illumination(style, shape, rng):
    x, y = np.meshgrid(*(np.linspace(-0.5, 0.5, side, dtype=np.float32) for side in shape))
    faded, shaded = (x * np.cos(angle) + y * np.sin(angle) for angle in rng.uniform(0, 6.3, 2))
    shadow = style.shadow * (0.5 + 0.5 * np.tanh((shaded - 0.03) * 60))
    return ((1 - style.light_falloff * (faded + 0.5)) * (1 - shadow))[..., np.newaxis]
