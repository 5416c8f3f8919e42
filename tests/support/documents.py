import io

import pypdf
from pypdf.generic import DictionaryObject, NameObject, StreamObject


def _names(**entries):
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})


def pdf(*pages):
    """With one line of text on each page."""
    writer, saved = pypdf.PdfWriter(), io.BytesIO()
    font = _names(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, drawing = writer.add_blank_page(200, 200), StreamObject()
        drawing.set_data(f"BT /F 12 Tf 10 100 Td ({text}) Tj ET".encode())
        page[NameObject("/Resources")] = _names(Font=_names(F=font))
        page.replace_contents(drawing)
    writer.write(saved)
    return saved.getvalue()
