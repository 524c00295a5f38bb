"""SPSS, Stata and SAS files, which know their own types, value labels and missing codes."""

import io

import pandas as pd

from helpers.data.cells import as_text
from helpers.data.origin import Origin
from helpers.errors import InputError
from helpers.limits import MAX_CELLS, MAX_ROWS, check_table_size
from helpers.wording import quoted

READERS = {  # by how the file starts
    (b"$FL2", b"$FL3"): "read_sav",
    (b"<stata_dta>", *(bytes([release, 2, 1]) for release in range(113, 116))): "read_dta",
    (bytes(12) + b"\xc2\xea\x81\x60",): "read_sas7bdat",
    (b"HEADER RECORD*******LIB",): "read_xport",
}


def reader_for(content: bytes) -> str | None:
    return next((name for starts, name in READERS.items() if content.startswith(starts)), None)


def read_labelled(
    content: bytes, reader: str, encoding: str | None, origin: Origin
) -> pd.DataFrame:
    import pyreadstat

    read = getattr(pyreadstat, reader)
    try:
        n_columns = max(read(io.BytesIO(content), metadataonly=True)[1].number_columns, 1)
        most = min(MAX_ROWS, MAX_CELLS // n_columns)
        table, about = read(io.BytesIO(content), encoding=encoding, row_limit=most + 1)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"The file cannot be read ({error}). Export it as CSV (UTF-8).") from None
    check_table_size(len(table), n_columns)
    partly = []
    for name, labels in about.variable_value_labels.items():
        column = table[name].mask(table[name] == "")
        shown = {code: labels.get(code, as_text(code)) for code in sorted(column.dropna().unique())}
        blanks = set(origin.missing or ())
        codes = [code for code, label in shown.items() if not {as_text(code), label} & blanks]
        table[name] = column = column.where(column.isin(codes))
        n_labelled = sum(code in labels for code in codes)
        # Labels on a few values only, such as the ends of a scale, leave the column numbers.
        if 2 * n_labelled > len(codes):
            levels = list(dict.fromkeys(shown[code] for code in codes))
            table[name] = pd.Categorical(column.map(shown), levels)
            origin.codes[name] = pd.Series(codes).tolist()
        elif n_labelled:
            partly.append(name)
    if origin.codes:
        origin.notes.append(f"Value labels made categories of {quoted(origin.codes)}.")
    if partly:
        origin.notes.append(f"Few values of {quoted(partly)} have labels, so those were ignored.")
    return table.set_axis(range(1, len(table) + 1))
