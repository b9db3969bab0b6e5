import io

import openpyxl
import pandas as pd
import pytest
import xlsxwriter


def formatted(numbers, number_format, top=0):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet("Notes").write(0, 0, 7, book.add_format({"num_format": "000"}))
        sheet, style = book.add_worksheet(), book.add_format({"num_format": number_format})
        sheet.write_row(top, top, ["code", "visits"])
        for row, number in enumerate(numbers, top + 1):
            sheet.write(row, top, number, style)
            sheet.write(row, top + 1, row - top)
    return file.getvalue()


@pytest.mark.filterwarnings("ignore::privnb.PrivnbWarning")
@pytest.mark.parametrize("top", [0, 3])
@pytest.mark.parametrize(
    ("number_format", "numbers", "exported"),
    [
        ("00000", [1002, 10027, None, 123456], ["01002", "10027", "", "123456"]),
        ("[$-407]00000;@", [1067, "4109"], ["01067", "4109"]),
        ("00000\\-0000", [10021234, 100271234], ["01002-1234", "10027-1234"]),
        ("000-00-0000", [12345678, 987654321], ["012-34-5678", "987-65-4321"]),
        ('0#" "##" "##" "##" "##', [199001234], ["01 99 00 12 34"]),
        ('"D-"00000', [1067, 80331], ["D-01067", "D-80331"]),
        ("00000", [10027, 90210], ["10027", "90210"]),
        *((each, [7, 1200], ["7", "1200"]) for each in ("0", "00.0", "#,##0", "00%", '0" kg"')),
    ],
)
def test_a_code_is_read_as_the_sheet_shows_it(read, number_format, numbers, exported, top):
    text = "code,visits\n" + "".join(f"{code},{at}\n" for at, code in enumerate(exported, 1))
    pd.testing.assert_frame_equal(
        read(formatted(numbers, number_format, top), "a.xlsx"), read(text)
    )


def test_formats_that_cannot_be_read_are_not_passed_over(read, monkeypatch):
    monkeypatch.setattr(openpyxl, "load_workbook", lambda *_, **__: {})
    with pytest.raises(ValueError, match=r"leading zeros.*CSV UTF-8"):
        read(formatted([1002, 1003], "00000"), "a.xlsx")
