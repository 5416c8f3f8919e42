import io

import pytest
from PIL import Image

from kaijutsu.host import images
from tests.support.limited import picture


def sent(raw):
    copy = images.model_copy(raw)
    opened = Image.open(io.BytesIO(copy.image or raw))
    assert (opened.get_format_mimetype(), opened.width * opened.height) == (copy.image_type, copy.pixels)
    return opened


@pytest.mark.parametrize("kind", ["png", "gif", "jpeg", "webp", "avif", "bmp", "tiff"])
def test_each_kind_of_picture_is_sent_as_one_that_every_server_reads(kind):
    whole = picture(8001, 20, kind=kind)
    assert images.image_type(whole) == f"image/{kind}"
    assert (sent(whole).format, sent(whole).size) == ("JPEG" if kind == "jpeg" else "PNG", (2000, 5))
    assert images.model_copy(whole).text == "[8001x20, shown at 2000x5]"


def test_a_small_plain_picture_is_sent_as_it_is():
    assert images.model_copy(picture(2000, 100)).image is None


def test_a_picture_whose_colour_profile_is_damaged_is_sent_without_it():
    Image.new("RGB", (20, 20), "red").save(file := io.BytesIO(), "png", icc_profile=b"profile")
    damaged = file.getvalue().replace(b"ICC Profile", b"ICC profile")
    assert images.image_type(damaged) == "image/png"
    assert sent(damaged).getpixel((5, 5)) == (255, 0, 0)


def test_a_heavy_picture_is_made_light():
    assert len(images.model_copy(picture(1900, 1900, noisy=True)).image) <= 700_000


@pytest.mark.parametrize(("mode", "colour", "seen"), [("RGBA", (0, 0, 0, 0), 255), ("I;16", 32768, 128), ("1", 1, 255)])
def test_a_copy_looks_as_its_original_does_on_a_white_page(mode, colour, seen):
    Image.new(mode, (2400, 10), colour).save(file := io.BytesIO(), "png")
    assert sent(file.getvalue()).getpixel((5, 5)) == (seen,) * 3


@pytest.mark.parametrize("raw", [b"", b"BM is a surname", b"GIF89a", b"%!PS-Adobe-3.0 EPSF-3.0\n", b"<svg/>"])
def test_other_files_are_not_pictures(raw):
    assert images.image_type(raw) is None


@pytest.mark.parametrize("kind", ["png", "jpeg"])
def test_a_picture_that_is_cut_short_is_never_sent(kind):
    with pytest.raises(images.Unreadable):
        images.model_copy(picture(100, 100, kind=kind, noisy=True)[:3000])
