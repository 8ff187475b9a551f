import numpy as np
import pytest

from ocrd_histclf.kits.tiles import padded, tiles


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("shape", [(1, 1), (16, 32), (37, 50)])
def test_the_kept_parts_of_all_tiles_make_up_the_page(shape, stride):
    page = np.random.default_rng(0).integers(1, 256, shape, np.uint8)
    whole = np.zeros_like(page[::stride, ::stride])
    for seen, kept, place in tiles(shape, [16, 16], 4, stride):
        whole[place] += padded(page[seen], 8)[::stride, ::stride][kept]
    assert np.array_equal(whole, page[::stride, ::stride])
