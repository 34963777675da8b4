import functools
import io
import struct
import warnings
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, PngImagePlugin, TiffImagePlugin

from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.settings import MediaSettings
from pbench_fixtures.media.images import encode
from pbench_fixtures.media.prepare import Preparer, image_size, thumbnail
from pbench_fixtures.media.sources import media_from

CORNERS = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)]


def quadrants(size=(80, 40)):
    return Image.fromarray(np.uint8(CORNERS).reshape(2, 2, 3)).resize(size, Image.NEAREST)


def noise(size=(120, 90)):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (*size[::-1], 3), np.uint8))


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def chunk(kind, body, checksum=None):
    checksum = zlib.crc32(kind + body) if checksum is None else checksum
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", checksum)


def medium(data):
    return media_from(data, "image", Path())


def shown(prepared):
    """What a server that ignores metadata and transparency would show the model."""
    (picture,) = prepared.parts
    image = Image.open(io.BytesIO(picture.data))
    assert (Image.MIME[image.format], image.size) == (picture.mime, (picture.width, picture.height))
    assert image.format in ("JPEG", "PNG")
    assert image.getexif().get(0x0112, 1) == 1
    return np.asarray(image.convert("RGB"), dtype=int)


def assert_upright(pixels):
    height, width, _ = pixels.shape
    assert width == 2 * height
    found = [pixels[y * height // 4, x * width // 4] for y in (1, 3) for x in (1, 3)]
    assert np.abs(np.array(found) - CORNERS).max() < 30


@pytest.fixture(scope="module")
def prepare(tmp_path_factory):
    preparer = Preparer(tmp_path_factory.mktemp("cache"))
    return lambda data, **settings: preparer.prepare(medium(data), MediaSettings(**settings))


ORDINARY = {
    "jpeg": saved(noise(), "JPEG"),
    "progressive": saved(noise(), "JPEG", progressive=True),
    "restart markers": saved(noise(), "JPEG", restart_marker_rows=1),
    "grey jpeg": saved(noise().convert("L"), "JPEG"),
    "jpeg with a trailer": saved(noise(), "JPEG") + b"a phone's motion clip",
    "png": saved(noise(), "PNG"),
    "palette png": saved(noise().convert("P"), "PNG"),
    "opaque screenshot": saved(noise().convert("RGBA"), "PNG"),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_image_that_fits_is_sent_byte_for_byte_and_not_stored(name, tmp_path):
    prepared = Preparer(tmp_path).prepare(medium(ORDINARY[name]), MediaSettings(max_side=120))
    assert prepared.parts[0].data == ORDINARY[name]
    assert prepared.size == (120, 90)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_arrives_upright(prepare, orientation, kind):
    upright = np.asarray(quadrants())
    # How the EXIF standard defines each value: where the stored rows and columns belong.
    stored = {1: upright, 2: upright[:, ::-1], 3: upright[::-1, ::-1], 4: upright[::-1]}
    pixels = stored[orientation] if orientation < 5 else stored[orientation - 4].swapaxes(0, 1)
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = saved(Image.fromarray(pixels), kind, exif=exif)
    assert image_size(medium(data)) == (80, 40)
    for max_side, width in [(0, 80), (40, 40)]:
        prepared = prepare(data, max_side=max_side)
        assert (prepared.size, prepared.parts[0].width) == ((80, 40), width)
        assert_upright(shown(prepared))


def test_a_png_orientation_after_the_pixels_counts(prepare):
    exif = Image.Exif()
    exif[0x0112] = 6
    data = saved(quadrants().transpose(Image.ROTATE_90), "PNG")
    data = data[:-12] + chunk(b"eXIf", exif.tobytes()[6:]) + data[-12:]
    assert image_size(medium(data)) == (80, 40)
    assert_upright(shown(prepare(data)))


@pytest.mark.parametrize("max_side", [0, 50])
@pytest.mark.parametrize(
    ("mode", "kind"),
    [("RGBA", "PNG"), ("LA", "PNG"), ("P", "PNG"), ("P", "GIF"), ("RGB", "PNG"), ("RGBA", "WEBP")],
)
def test_black_text_on_nothing_is_black_on_white(prepare, mode, kind, max_side):
    ink = Image.new("1", (300, 300))
    ImageDraw.Draw(ink).text((10, 20), "HI", fill=1, font_size=260)
    image, options = Image.new(mode, ink.size), {}
    if mode == "P":
        image.putpalette([0, 0, 0, 0, 0, 0])
        image.paste(1, mask=ink)
        options = {"transparency": 0}
    elif mode == "RGB":
        image.paste((1, 1, 1), mask=ink)
        options = {"transparency": (0, 0, 0)}
    else:
        image.putalpha(ink)
    pixels = shown(prepare(saved(image, kind, **options), max_side=max_side))[..., 0]
    expected = 255 - np.asarray(ink.convert("L").resize(pixels.shape, Image.LANCZOS), dtype=int)
    assert np.abs(pixels - expected).mean() < 4


@pytest.mark.parametrize("max_side", [0, 20])
@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("RGB", "BMP")])
def test_other_colour_models_and_formats_keep_their_colours(prepare, mode, kind, max_side):
    data = saved(quadrants((800, 400)).convert(mode), kind)
    prepared = prepare(data, max_side=max_side)
    assert Image.open(io.BytesIO(prepared.parts[0].data)).mode == "RGB"
    assert_upright(shown(prepared))


@pytest.mark.parametrize("max_side", [0, 64])
@pytest.mark.parametrize(
    ("dtype", "white", "kind"),
    [
        ("<u2", 65535, "PNG"),
        (">u2", 65535, "TIFF"),
        ("<u2", 4095, "PNG"),
        (">u2", 1023, "TIFF"),
        ("<u2", 16383, "TIFF"),
        ("<u2", 255, "PNG"),
        ("<u2", 65535, "PPM"),
        ("<u2", 4095, "PPM"),
        ("<i4", 1_000_000, "TIFF"),
        ("<f4", 1, "TIFF"),
    ],
)
def test_a_deep_ramp_stays_a_ramp(prepare, dtype, white, kind, max_side):
    ramp = np.tile(np.linspace(0, white, 256), (64, 1)).astype(dtype)
    row = shown(prepare(saved(Image.fromarray(ramp), kind), max_side=max_side))[8, :, 0]
    assert np.abs(row - np.linspace(0, 255, len(row))).max() < 5


def deep_png(values):
    """Pillow cannot write 16-bit colour."""
    height, width, channels = values.shape
    header = struct.pack(">IIBB3x", width, height, 16, {2: 4, 3: 2, 4: 6}[channels])
    rows = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in values))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    )


def deep_tiff(values, compressed=False):
    height, width, channels = values.shape
    body = values.astype("<u2").tobytes()
    body = zlib.compress(body) if compressed else body
    tags = {256: width, 257: height, 258: 16, 259: 8 if compressed else 1, 262: 2, 273: 8}
    tags |= {277: channels, 278: height, 279: len(body)}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    head = b"II*\0" + struct.pack("<I", 8 + len(body))
    return head + body + struct.pack("<H", len(tags)) + entries + bytes(4)


@pytest.mark.parametrize("white", [255, 4095, 65535])
@pytest.mark.parametrize(
    ("write", "colours", "alpha"),
    [
        (deep_png, [1, 0.5, 0], None),
        (deep_png, [1, 0.5, 0], 65535),
        (deep_png, [1], 65535),
        (deep_tiff, [1, 0.5, 0], None),
        (functools.partial(deep_tiff, compressed=True), [1, 0.5, 0], None),
    ],
)
def test_a_deep_colour_ramp_stays_a_ramp(prepare, write, colours, alpha, white):
    shares = np.tile(np.linspace(0, 1, 256)[:, None] * colours, (70, 1, 1))
    values = np.dstack([shares * white, *([np.full((70, 256), alpha)] if alpha else [])])
    data = write(values.round())
    prepared = prepare(data)
    assert np.abs(shown(prepared) - shares * 255).max() < 6
    assert (prepared.parts[0].data == data) == (write is deep_png and white == 65535)


def lettering(*colours, size=(600, 200)):
    image = Image.new("RGBA", size)
    for place, colour in enumerate(colours):
        ImageDraw.Draw(image).text((10, 10 + 60 * place), "Total 42.50", colour, font_size=50)
    return image


@pytest.mark.parametrize("max_side", [0, 300])
@pytest.mark.parametrize(
    ("colours", "mode", "kind"),
    [
        (["white"], "RGBA", "PNG"),
        (["white"], "LA", "PNG"),
        (["white"], "P", "GIF"),
        (["#f4f4f0"], "RGBA", "WEBP"),
        (["#ffffff80"], "RGBA", "PNG"),
        (["white", "red", "orange"], "RGBA", "PNG"),
        (["white", "black"], "RGBA", "PNG"),
    ],
)
def test_light_text_on_nothing_stays_legible(prepare, colours, mode, kind, max_side):
    pixels = shown(prepare(saved(lettering(*colours).convert(mode), kind), max_side=max_side))
    grey, line = pixels @ [0.3, 0.59, 0.11], 60 * len(pixels) // 200
    for place in range(len(colours)):
        assert np.abs(grey[line * place : line * (place + 1)] - grey[-1, -1]).max() > 50


def test_small_white_text_in_a_large_image_stays_legible(prepare):
    assert shown(prepare(saved(lettering("white", size=(3000, 400)), "PNG")))[-1, -1].max() < 9


def test_a_white_window_with_text_stays_on_white(prepare):
    window = Image.new("RGBA", (400, 300))
    draw = ImageDraw.Draw(window)
    draw.rounded_rectangle((20, 20, 380, 280), 15, "white")
    draw.text((40, 30), "Some words in a window of an application\n" * 10, "black", font_size=16)
    assert shown(prepare(saved(window, "PNG")))[0, 0].min() == 255


@pytest.mark.parametrize("size", [(1, 1), (1, 900), (900, 1)])
def test_a_transparent_line_is_white(prepare, size):
    assert shown(prepare(saved(Image.new("RGBA", size), "PNG"))).min() == 255


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "MPO"])
def test_an_animation_gives_its_first_frame(prepare, kind):
    data = saved(quadrants(), kind, save_all=True, append_images=[Image.new("RGB", (80, 40))])
    prepared = prepare(data)
    assert_upright(shown(prepared))
    assert getattr(Image.open(io.BytesIO(prepared.parts[0].data)), "n_frames", 1) == 1


def tiff(*pages):
    """Each page is an image and the options to save it with."""
    buffer = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(buffer) as writer:
        for image, options in pages:
            image.save(writer, "TIFF", **options)
            writer.newFrame()
    return buffer.getvalue()


def test_every_page_of_a_tiff_is_sent_in_order_and_no_thumbnail(prepare):
    data = tiff(
        (quadrants(), {}),
        (quadrants((8, 4)), {"tiffinfo": {254: 1}}),
        (Image.new("1", (30, 60), 1), {"compression": "group4"}),
        (quadrants((400, 200)).transpose(Image.ROTATE_90), {"tiffinfo": {0x0112: 6}}),
    )
    prepared = prepare(data, max_side=100)
    first, fax, turned = (shown(replace(prepared, pictures=(p,))) for p in prepared.parts)
    assert_upright(first)
    assert (fax.shape, fax.min()) == ((60, 30, 3), 255)
    assert_upright(turned)
    assert (prepared.size, turned.shape) == ((80, 40), (50, 100, 3))


def test_pages_that_cannot_be_sent_are_an_error(prepare, tmp_path):
    page = (noise((20, 20)), {})
    with pytest.raises(ItemError, match="51 pages, more than the limit of 50"):
        prepare(tiff(*[page] * 51))
    with pytest.raises(ItemError, match="has 2 pages"):
        Preparer(tmp_path).only_picture(medium(tiff(page, page)), MediaSettings())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kept", [0.34, 0.5, 0.67, 0.9])
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_a_tiff_that_is_cut_after_its_first_page_is_an_error(prepare, compression, kept):
    data = tiff(*[(noise((40, 40)), {"compression": compression})] * 3)
    with pytest.raises(ItemError, match="cannot be read"):
        prepare(data[: int(len(data) * kept)])


def broken_metadata():
    jpeg, png = saved(quadrants(), "JPEG"), saved(quadrants(), "PNG")
    for name, marker, body in [
        ("exif noise", b"\xe1", b"Exif\0\0not a directory"),
        ("exif cut", b"\xe1", b"Exif\0\0II*\0\x08\0\0\0\xff\x7f\x12\x01"),
        ("orientation 0", b"\xe1", b"Exif\0\0II*\0\x08\0\0\0\1\0\x12\1\3\0\1" + bytes(11)),
        ("jfif cut", b"\xe0", b"JFIF"),
        ("profile cut", b"\xe2", b"ICC_PROFILE\0"),
        ("multi-picture noise", b"\xe2", b"MPF\0noise"),
    ]:
        segment = b"\xff" + marker + struct.pack(">H", len(body) + 2) + body
        yield pytest.param(jpeg[:2] + segment + jpeg[2:], id=f"jpeg {name}")
    huge = zlib.compress(bytes(2 * PngImagePlugin.MAX_TEXT_CHUNK))
    for name, bad in [
        ("checksum", chunk(b"tEXt", b"a\0b", checksum=1)),
        ("exif noise", chunk(b"eXIf", b"noise")),
        ("huge text", chunk(b"zTXt", b"a\0\0" + huge)),
        ("profile", chunk(b"iCCP", b"a\0\7noise")),
        ("resolution cut", chunk(b"pHYs", b"\0")),
    ]:
        yield pytest.param(png[:33] + bad + png[33:], id=f"png {name} first")
        yield pytest.param(png[:-12] + bad + png[-12:], id=f"png {name} last")


@pytest.mark.parametrize("action", ["ignore", "error"])
@pytest.mark.parametrize("data", list(broken_metadata()))
def test_broken_metadata_is_harmless(data, action, tmp_path, recwarn):
    warnings.simplefilter(action)
    for max_side in (0, 40):
        assert_upright(shown(Preparer(tmp_path).prepare(medium(data), MediaSettings(max_side))))


def damaged():
    for name, data in ORDINARY.items():
        half = len(data) // 2
        yield pytest.param(data[:half], id=f"{name} cut in half")
        yield pytest.param(data[:30], id=f"{name} cut in its header")
        yield pytest.param(data[:half] + bytes(half), id=f"{name} half downloaded")
    jpeg, png = ORDINARY["jpeg"], ORDINARY["png"]
    table = jpeg.index(b"\xff\xc4") + 5
    yield pytest.param(jpeg[:table] + b"\xff" * 16 + jpeg[table + 16 :], id="jpeg bad table")
    yield pytest.param(jpeg[:2000] + b"\xff\x77" * 9 + jpeg[2018:], id="jpeg overwritten")
    yield pytest.param(png[:999] + bytes([png[999] ^ 1]) + png[1000:], id="png flipped bit")
    yield pytest.param(saved(noise(), "WEBP")[:999], id="webp cut")
    yield pytest.param(b"<html>404</html>", id="not an image")
    yield pytest.param(b"", id="empty")


@pytest.mark.parametrize("max_side", [0, 40])
@pytest.mark.parametrize("data", list(damaged()))
def test_a_damaged_file_is_an_error_that_names_it(data, max_side, tmp_path):
    (tmp_path / "cat.img").write_bytes(data)
    media = media_from("cat.img", "image", tmp_path)
    with pytest.raises(ItemError, match=r'image "cat\.img" cannot be read: '):
        Preparer(tmp_path).prepare(media, MediaSettings(max_side))


def test_a_file_that_disappears_is_an_error_of_its_item(tmp_path):
    (tmp_path / "cat.png").write_bytes(ORDINARY["png"])
    media = media_from("cat.png", "image", tmp_path)
    (tmp_path / "cat.png").unlink()
    for read in (image_size, thumbnail, lambda m: Preparer(tmp_path).prepare(m, MediaSettings())):
        with pytest.raises(ItemError, match=r"cat\.png.*No such file"):
            read(media)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("side", [13_300, 60_000])
def test_too_many_pixels_are_refused_from_the_header(prepare, side):
    png = ORDINARY["png"]
    data = png[:8] + chunk(b"IHDR", struct.pack(">II", side, side) + png[24:29]) + png[33:]
    with pytest.raises(ItemError, match="limit of 175,000,000 pixels"):
        prepare(data)


def test_a_large_image_shrinks_to_the_longest_side(prepare):
    prepared = prepare(saved(quadrants((3001, 1500)), "JPEG"), max_side=200)
    assert (prepared.size, prepared.parts[0].width) == ((3001, 1500), 200)
    assert_upright(shown(prepared))
    assert prepare(saved(noise((900, 1)), "PNG"), max_side=10).parts[0].height == 1


def test_quality_sets_the_size_of_a_resized_image(prepare):
    low, high = (prepare(ORDINARY["png"], max_side=100, jpeg_quality=q) for q in (20, 95))
    assert len(low.parts[0].data) < len(high.parts[0].data) / 2


def test_a_png_that_only_needs_fixing_keeps_its_exact_pixels(prepare):
    image = noise().convert("RGBA")
    image.putpixel((0, 0), (0, 0, 0, 0))
    assert (shown(prepare(saved(image, "PNG")))[1:] == np.asarray(noise())[1:]).all()


def test_a_frame_is_encoded_with_its_time():
    picture = encode(quadrants(), MediaSettings(max_side=40), seconds=1.5)
    assert (picture.width, picture.height, picture.seconds) == (40, 20, 1.5)
    assert_upright(np.asarray(Image.open(io.BytesIO(picture.data)), dtype=int))


@pytest.mark.parametrize(("side", "size"), [(384, (120, 90)), (40, (40, 30))])
def test_a_thumbnail_is_a_jpeg_and_is_never_enlarged(side, size):
    image = Image.open(io.BytesIO(thumbnail(medium(ORDINARY["png"]), side)))
    assert (image.format, image.size) == ("JPEG", size)


@pytest.mark.filterwarnings("ignore")
@given(
    name=st.sampled_from(sorted(ORDINARY)),
    edits=st.lists(st.tuples(st.integers(0, 700) | st.integers(0, 7000), st.integers(0, 255))),
)
def test_whatever_is_sent_can_be_decoded(prepare, name, edits):
    data = bytearray(ORDINARY[name])
    for position, byte in edits[:3]:
        data[position % len(data)] = byte
    try:
        prepared = prepare(bytes(data))
    except ItemError:
        return
    assert shown(prepared).size


def test_real_photos_pass_through(real_data, tmp_path):
    names = [path.name for path in (real_data / "photos").glob("*.jpeg")]
    assert names
    for name in names:
        media = media_from(name, "image", real_data / "photos")
        (picture,) = Preparer(tmp_path).prepare(media, MediaSettings(0)).parts
        assert picture.data == media.source.path.read_bytes()
