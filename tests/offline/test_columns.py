import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays, integer_dtypes, unsigned_integer_dtypes

from banditlib.offline.columns import renumber

TYPES = integer_dtypes(endianness="=") | unsigned_integer_dtypes(endianness="=")
SIZES = st.integers(1, 300)


@given(arrays(TYPES, SIZES) | arrays(TYPES, SIZES, elements=st.integers(0, 127)))
def test_renumbering_agrees_with_numpy(ids):
    for some in (ids, np.unique(ids)):
        expected = np.unique(some, return_inverse=True)
        assert [x.tolist() for x in renumber(some)] == [x.tolist() for x in expected]
