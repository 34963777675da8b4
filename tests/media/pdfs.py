"""Small PDFs, written out object by object."""

import hashlib

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
_PADDING = bytes.fromhex("28BF4E5E4E758A4164004E56FFFA01082E2E00B6D0683E802F0CA9FE6453697A")


def stream(content, entries=""):
    return f"<< {entries} /Length {len(content)} >>\nstream\n{content}\nendstream"


def document(pages, others=(), catalog="", trailer=""):
    """`pages` has the entries of each page. `others` are objects, numbered from 3."""
    first = 3 + len(others)
    kids = " ".join(f"{first + n} 0 R" for n in range(len(pages)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 144 72] >>",
        *others,
        *(f"<< /Type /Page /Parent 2 0 R {entries} >>" for entries in pages),
    ]
    text, table = "%PDF-1.7\n", "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    end = f"trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\nstartxref\n{len(text)}\n%%EOF\n"
    return f"{text}xref\n0 {size}\n{table}{end}".encode()


def coloured(*colours, entries=""):
    """A page of 2 x 1 inches for each colour, which fills its left half."""
    fills = [" ".join(str(value / 255) for value in colour) for colour in colours]
    pages = [f"/Contents {3 + n} 0 R {entries}" for n in range(len(colours))]
    return document(pages, [stream(f"{fill} rg 0 0 72 72 re f") for fill in fills])


def locked(password):
    """A blank page under the standard 40-bit encryption, with an owner's password."""

    def padded(text):
        return (text + _PADDING)[:32]

    owner = _rc4(hashlib.md5(padded(b"owner")).digest()[:5], padded(password))
    key = hashlib.md5(padded(password) + owner + (-64).to_bytes(4, "little", signed=True) + b"id")
    user = _rc4(key.digest()[:5], _PADDING)
    lock = f"<< /Filter /Standard /V 1 /R 2 /P -64 /O <{owner.hex()}> /U <{user.hex()}> >>"
    return document([""], [lock], trailer="/Encrypt 3 0 R /ID [(id) (id)]")


def slow():
    """A page that is shaded all over a hundred thousand times."""
    blend = "<< /FunctionType 2 /Domain [0 1] /C0 [0] /C1 [1] /N 1 >>"
    shading = (
        f"<< /ShadingType 3 /ColorSpace /DeviceGray /Coords [0 0 0 0 0 999] /Function {blend} >>"
    )
    page = "/MediaBox [0 0 612 792] /Contents 3 0 R /Resources << /Shading << /S 4 0 R >> >>"
    return document([page], [stream("/S sh " * 100_000), shading])


def _rc4(key, data):
    box, j = list(range(256)), 0
    for i in range(256):
        j = (j + box[i] + key[i % len(key)]) % 256
        box[i], box[j] = box[j], box[i]
    out, j = bytearray(), 0
    for i, byte in enumerate(data, 1):
        j = (j + box[i]) % 256
        box[i], box[j] = box[j], box[i]
        out.append(byte ^ box[(box[i] + box[j]) % 256])
    return bytes(out)
