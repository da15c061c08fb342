import pytest
import torch

from morphsnn import Settings
from morphsnn.data.augment import Augmentation


def augmented(frames, seed=0, **amounts):
    return Augmentation(**amounts)(frames, torch.Generator().manual_seed(seed))


@pytest.fixture
def frames():
    return 1 + torch.rand(32, 3, 2, 9, 13, generator=torch.Generator().manual_seed(0))


def test_nothing_changes_unless_asked(frames):
    assert torch.equal(augmented(frames), frames)
    assert torch.equal(augmented(frames, shift=1e-4, zoom=1e-4, rotation_deg=1e-4), frames)


def test_changes_that_can_alter_a_label_are_off_by_default():
    assert not Settings().mirror
    assert not Settings().reverse_time


@pytest.mark.parametrize(("option", "axes"), [("mirror", [3]), ("reverse_time", [0, 1])])
def test_flips_take_some_samples_and_leave_the_others(frames, option, axes):
    pairs = list(zip(frames, augmented(frames, **{option: True}), strict=True))
    flipped = [torch.equal(new, old.flip(axes)) for old, new in pairs]
    assert [not torch.equal(new, old) for old, new in pairs] == flipped
    assert 4 < sum(flipped) < 28


def test_a_shift_moves_all_frames_of_a_sample_alike_and_within_bounds():
    frames = torch.zeros(200, 3, 2, 20, 40)
    frames[..., 10, 20] = 1
    moved = augmented(frames, shift=0.1)
    assert torch.equal(moved, moved[:, :1, :1].expand_as(moved))
    _, rows, columns = moved[:, 0, 0].nonzero().T
    assert set(rows.tolist()) == set(range(8, 13))
    assert set(columns.tolist()) == set(range(16, 25))


def test_zooming_and_turning_keep_an_object_in_a_corner_in_view():
    frames = torch.zeros(50, 1, 2, 60, 60)
    frames[..., 2:9, 2:9] = 1
    moved = augmented(frames, zoom=0.3, rotation_deg=45)
    assert moved[..., 5, 5].all()
    assert not torch.equal(moved, frames)


def test_dropping_takes_whole_events_and_on_average_half_the_largest_share():
    counts = torch.randint(0, 4, (400, 2, 2, 5, 5), generator=torch.Generator().manual_seed(0))
    left = augmented(counts.float(), drop=0.4)
    assert torch.equal(left, left.round())
    assert ((left >= 0) & (left <= counts)).all()
    assert left.sum() / counts.sum() == pytest.approx(0.8, abs=0.02)


def test_gain_is_one_factor_for_a_sample_or_for_each_polarity(frames):
    for amounts, alike in (({"gain": 2}, (1, 2, 3, 4)), ({"polarity_gain": 2}, (1, 3, 4))):
        factors = augmented(frames, **amounts) / frames
        assert (factors.amax(alike) - factors.amin(alike)).max() < 1e-6
        assert 0.5 <= factors.min() < 0.7 < 1.4 < factors.max() <= 2
    assert (factors[:, :, 0] != factors[:, :, 1]).all()


def test_logarithms_are_changed_as_their_counts_would_be(frames):
    logarithms = augmented(frames.log1p(), gain=3, counts="log")
    torch.testing.assert_close(logarithms.expm1(), augmented(frames, gain=3))


def test_erasing_blanks_one_box_on_the_object_in_all_frames():
    frames = torch.zeros(100, 3, 2, 40, 60)
    frames[..., 25:, 30:] = 1
    blanked = augmented(frames, erase=0.25) != frames
    assert torch.equal(blanked, blanked[:, :1, :1].expand_as(blanked))
    rows, columns = blanked[:, 0, 0].any(2).sum(1), blanked[:, 0, 0].any(1).sum(1)
    assert torch.equal(blanked[:, 0, 0].sum((1, 2)), rows * columns)
    assert (rows.min(), rows.max(), columns.max()) == (1, 9, 15)


def test_zooming_and_turning_fade_and_the_rest_lasts():
    full = Augmentation(shift=0.1, zoom=0.2, rotation_deg=10, drop=0.4, mirror=True)
    assert full.faded(0) == full
    assert 0 < full.faded(0.3).zoom < full.zoom
    assert full.faded(0.8) == Augmentation(shift=0.1, drop=0.4, mirror=True)


def test_blank_frames_stay_blank_and_the_seed_decides(frames):
    assert not augmented(torch.zeros(2, 1, 2, 8, 8), zoom=0.2, drop=0.5, gain=2, erase=0.5).any()
    assert torch.equal(augmented(frames, 1, zoom=0.2), augmented(frames, 1, zoom=0.2))
    assert not torch.equal(augmented(frames, 1, zoom=0.2), augmented(frames, 2, zoom=0.2))
