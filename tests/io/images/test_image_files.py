import numpy as np
import pytest
from PIL import Image, ImageOps

from knn_gui.core.bitmap import unpack_bitmaps
from knn_gui.io.images.image_files import decode_image_bitmap
from knn_gui.io.images.reader import read_bitmap_queries
from knn_gui.io.images.writer import write_bitmap
from tests.helpers.photos import (
    PHOTO_STYLES,
    PhotoStyle,
    draw_stroke_mask,
    encode_image,
    generate_photo,
)
from tests.helpers.sample_data import generate_bitmap

# A 5 with a detached top stroke. Rotation, mirroring or losing that stroke changes its shape.
FIVE_STROKES = [[(2, 0), (1, 8), (7, 7), (11, 10), (11, 15), (6, 18), (0, 16)], [(5, 0), (13, 0)]]
MASK = draw_stroke_mask(FIVE_STROKES, (400, 300), 0.6, 0.03)
INVERTED_MASK = ImageOps.invert(MASK)


def assert_matches_five(actual, size=28, pen_width=2.5):
    mask = draw_stroke_mask(FIVE_STROKES, (320, 320), size / 32, pen_width / 32)
    expected = np.array(mask.reduce(10)) > 127
    intersection_over_union = (actual & expected).sum() / (actual | expected).sum()
    assert intersection_over_union > 0.6


def create_transparent_image(color):
    image = Image.new("RGBA", MASK.size, color)
    image.putalpha(MASK)
    return image


IMAGE_FACTORIES = {
    "dark on light": lambda: encode_image(INVERTED_MASK),
    "light on dark": lambda: encode_image(MASK, "JPEG"),
    "black on transparent": lambda: encode_image(create_transparent_image("black")),
    "white on transparent": lambda: encode_image(create_transparent_image("white")),
    "opaque with alpha": lambda: encode_image(INVERTED_MASK.convert("RGBA")),
    "card on transparent": lambda: encode_image(
        ImageOps.expand(INVERTED_MASK.convert("RGBA"), 150, (0, 0, 0, 0))
    ),
    "card on black": lambda: encode_image(ImageOps.expand(INVERTED_MASK, 90, 0)),
    "framed": lambda: encode_image(ImageOps.expand(INVERTED_MASK, 2, 90)),
    "16 bits": lambda: encode_image(
        Image.fromarray(np.array(INVERTED_MASK, np.uint16) * 200 + 9000)
    ),
    "palette": lambda: encode_image(INVERTED_MASK.convert("P"), "GIF", transparency=255),
    "CMYK": lambda: encode_image(INVERTED_MASK.convert("CMYK"), "JPEG"),
    "hairline": lambda: encode_image(draw_stroke_mask(FIVE_STROKES, (3000, 2000), 0.8, 0)),
}


@pytest.mark.parametrize("variant", IMAGE_FACTORIES)
def test_drawing_is_extracted_from_image(variant):
    assert_matches_five(decode_image_bitmap(IMAGE_FACTORIES[variant](), variant))


@pytest.mark.parametrize("style", PHOTO_STYLES)
def test_photo_orientation_and_illumination_are_corrected(style):
    actual = decode_image_bitmap(
        generate_photo(FIVE_STROKES, PHOTO_STYLES[style], shape=(800, 600)), style
    )
    assert_matches_five(actual, size=25.5 if style == "marker" else 28)


def test_blank_image_gives_blank_bitmap():
    shaded = generate_photo(
        FIVE_STROKES, PhotoStyle(foreground=PhotoStyle().background, shadow=0.4), shape=(800, 600)
    )
    for data in (
        shaded,
        encode_image(Image.new("L", (50, 40), 200)),
        encode_image(Image.new("RGBA", (9, 9))),
    ):
        assert not decode_image_bitmap(data, "blank").any()


@pytest.mark.parametrize("name", ["grid.png", "grid.txt"])
@pytest.mark.parametrize(
    "cells",
    [generate_bitmap(0), ~generate_bitmap(0), np.ones((32, 32), bool), generate_bitmap(0) & False],
)
def test_bitmap_file_round_trip_is_exact(tmp_path, name, cells):
    write_bitmap(tmp_path / name, cells)
    assert np.array_equal(unpack_bitmaps(read_bitmap_queries(tmp_path / name).values), [cells])


@pytest.mark.parametrize("side", [32, 256])
def test_scaled_bitmap_image_preserves_cells(side):
    image = Image.fromarray(generate_bitmap(0)).resize((side, side))
    assert np.array_equal(decode_image_bitmap(encode_image(image), "grid"), generate_bitmap(0))
