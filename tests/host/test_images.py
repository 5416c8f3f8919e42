import io

import pytest
from PIL import Image

from kaijutsu.host.images import image_type


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("png", {}),
        ("gif", {}),
        ("jpeg", {"comment": b"\xff\xc0\x00\x11\x08\xff\xff\xff\xff"}),
        ("jpeg", {"progressive": True}),
        ("webp", {}),
        ("webp", {"lossless": True}),
        ("webp", {"xmp": b"<x/>"}),
    ],
)
def test_a_picture_that_is_cut_short_or_that_a_provider_finds_too_wide_is_not_one(kind, options):
    def drawn(*size):
        Image.new("RGB", size).save(file := io.BytesIO(), kind, **options)
        return file.getvalue()

    whole = drawn(8000, 2)
    assert image_type(whole) == f"image/{kind}"
    assert image_type(drawn(8001, 2)) is None and image_type(drawn(2, 8001)) is None
    assert {image_type(whole[:end]) for end in range(min(len(whole) // 2, 200))} == {None}
