"""Encodings, documents, and what is suggested for a near miss."""

import json

import pytest

from kaijutsu.host import documents, nearest
from kaijutsu.host.text_file import TextFile
from kaijutsu.types.errors import KjError
from tests.support.documents import pdf

JAPANESE = ["注文の合計金額を計算して、消費税を加えます。", "設定の手順", "ユーザー一覧", "初期化処理"]
CHINESE = ["计算订单的总金额\uff0c并加上税费。", "初始化配置", "用户列表", "错误处理"]
TEXTS = [
    *((text, "shift_jis") for text in JAPANESE),
    *((text, "gbk") for text in CHINESE),
    *((text, "euc_jp") for text in JAPANESE[:3]),
    ("주문의 합계 금액을 계산합니다", "euc_kr"),
    ("計算訂單的總金額並加上稅費", "big5"),
    *(
        (text, "cp1252")
        for text in ("Größe ändern, übermäßig", "\u2018naïve\u2019 élèves", "ação não", "ÄÖÜß", "“x”—“y”")
    ),
]


@pytest.mark.parametrize(("text", "encoding"), TEXTS)
def test_a_comment_is_enough_to_tell_the_encoding(text, encoding):
    source = f"// {text}\nint total = count * price;\nreturn total;\n"
    file = TextFile.of(source.encode(encoding))
    assert file.text == source
    assert file.replaced("count", text, every=False) == source.replace("count", text).encode(encoding)


@pytest.mark.parametrize("encoding", ["cp1251", "koi8_r", "cp866"])
@pytest.mark.parametrize("text", ["Привет, мир", "Список заказа", "Итог"])
def test_cyrillic_is_not_taken_for_east_asian_text(text, encoding):
    assert TextFile.of(f"# {text}\n".encode(encoding)).encoding in ("ascii", "cp1252")


def test_a_pdf_is_read_by_page():
    raw = pdf("First heron", "", "Third heron")
    assert documents.pages(raw, 1, 1, 1000) == "[page 1]\nFirst heron\n[It has 3 pages; go on with offset 2]"
    assert documents.pages(raw, 2, 9, 1000) == "[page 2]\n[It has no text, and may be a scan.]\n[page 3]\nThird heron"
    assert documents.pages(raw, 1, 9, 30).endswith("offset 2]") and documents.pages(raw, 4, 1, 30) == "[It has 3 pages]"
    with pytest.raises(KjError, match="cannot be read"):
        documents.pages(raw[:40], 1, 1, 1000)


def test_a_notebook_is_read_by_cell_without_its_pictures():
    outputs = [{"text": ["1%\r", "100%\n"]}, {"data": {"image/png": "AAAA", "text/plain": ["<Figure>"]}}]
    cells = [
        {"cell_type": "markdown", "source": "# T"},
        {"cell_type": "code", "source": ["a\n", "b"], "outputs": outputs},
    ]
    assert documents.cells(json.dumps({"cells": cells}).encode(), 2, 9, 1000) == (
        "[cell 2, code]\na\nb\n[output]\n100%\n[output; not shown: image/png]\n<Figure>"
    )
    assert documents.cells(b"<<<<<<< HEAD", 1, 9, 1000) is None


SOURCE = "".join(f"def step_{n}(order):\n    return order.part_{n}\n\n" for n in range(50))
SOURCE += "def total(order):\n    tax = order.net * RATE\n    return order.net + tax\n"


@pytest.mark.parametrize(
    "wanted",
    ["def total(order):\n    tax = order.net * rate", "tax = order.nett", "def total(o):\n\ttax = o.net * RATE\n"],
)
def test_the_nearest_text_holds_the_line_that_was_meant(wanted):
    assert "\n152|    tax = order.net * RATE\n" in nearest.nearest_text(SOURCE, wanted)


def test_nothing_is_suggested_for_unrelated_text_and_little_of_a_long_line():
    assert nearest.nearest_text(SOURCE, "SELECT name FROM characters") is None
    told = nearest.nearest_text(
        "filler " * 9000 + "the grey heron stands still " + "filler " * 9000, "the grey heron stood"
    )
    assert "heron stands" in told and len(told) < 600
