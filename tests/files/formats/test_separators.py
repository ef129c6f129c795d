"""A file that two separators split evenly is never read by a guess."""

import pytest

from nanlearn import InputError, read_table


def test_commas_in_every_name_and_value_need_the_separator(tmp_path):
    path = tmp_path / "ward.csv"
    path.write_text("load, kg;drift, m\n" + "1.070,5;-1,82\n" * 4)
    with pytest.raises(InputError, match="--separator"):
        read_table(path)
    assert read_table(path, separator=";").iloc[0].tolist() == [1070.5, -1.82]
