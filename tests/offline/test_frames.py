"""A missing column's error names the likely cause."""

import io

import pandas as pd
import polars as pl
import pytest

import banditlib as bl

TEXT = "item_id,click,propensity_score\nhat,1,0.5\ncap,0,0.5\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEXT.upper(), "'ITEM_ID' differs only in letter case"),
        (TEXT.replace("item_id", "Item ID"), "'Item ID' differs only in"),
        (TEXT.replace(",", ";"), "separator"),
        (TEXT.replace(",", "\t"), "separator"),
        ("sep=,\n" + TEXT, "sep= line"),
        ("sep=;\n" + TEXT.replace(",", ";"), "sep= line"),
        ("Impressions\n" + TEXT, "title rows"),
        ("Impressions,,\n,,\n" + TEXT, "title rows"),
        ("Impressions\n" + TEXT.replace(",", ";"), "title rows"),
    ],
)
def test_missing_column_error_names_cause(text, cause):
    with pytest.raises(ValueError, match=f"no column 'item_id'.*{cause}"):
        bl.Log.from_frame(pd.read_csv(io.StringIO(text)))


def test_title_rows_are_found_in_polars_frame():
    with pytest.raises(ValueError, match="title rows"):
        bl.Log.from_frame(pl.read_csv(io.StringIO("Impressions,a,b\n" + TEXT)))


@pytest.mark.parametrize(
    ("last_line", "cause"),
    [
        (",,", "empty, or holds totals"),
        ('hat,"1,200.5",0.5', "thousands="),
        ('hat,1,"0,5"', "decimal="),
    ],
)
def test_invalid_cell_error_names_cause(last_line, cause):
    with pytest.raises(ValueError, match=f"row 2 .*{cause}"):
        bl.Log.from_frame(pd.read_csv(io.StringIO(TEXT + last_line)))


def test_trailing_separator_error_names_cause():
    with pytest.raises(ValueError, match="index_col=False"):
        bl.Log.from_frame(pd.read_csv(io.StringIO(TEXT.replace("5\n", "5,\n"))))
