"""The build option EMDD_SEQUENTIAL: the core against Python, and builds that do not match."""

from functools import cache

import numpy as np
import pytest

from core_builds import CORE, HOST, M3, M4F, PROGRAMS, core_sources, run
from core_replay import Replayer
from gen1c_mdd.efficient import PRECISIONS
from gen1c_mdd.export import GoldenFrame, disagreements, read_vectors, write_vectors
from gen1c_mdd.export.writing import VECTOR_FILES
from host_board import FIRMWARE

EPISODES = 2  # the recording that has each fault in turn, and then none


@pytest.fixture(scope="module")
def option(golden):
    return golden.with_sequential


@pytest.fixture(scope="module")
def replayer(option, tmp_path_factory):
    return cache(
        lambda *how: Replayer(how[0], option.export, tmp_path_factory.mktemp("r"), *how[1:])
    )


@pytest.fixture(scope="module")
def results(option, replayer):
    return cache(lambda each, *how: replayer(*how).results(option.export / VECTOR_FILES[each]))


def episodes(vectors):
    return vectors[vectors.reset.cumsum() == EPISODES + 1]


@pytest.mark.parametrize("precision", PRECISIONS)
def test_the_vectors_raise_and_clear_each_alarm(option, precision):
    vectors = option.vectors(precision)
    own = episodes(vectors)
    assert own.standing[0] == own.standing[-1] == 0
    assert np.bitwise_or.reduce(own.standing) == 0b111
    assert len(np.unique(vectors.onset)) > 1
    if precision == "float32":
        assert own.standing[own.fault].all()


@pytest.mark.parametrize("precision", PRECISIONS)
def test_the_option_changes_no_other_result(golden, option, precision):
    plain, vectors = golden.vectors(precision), option.vectors(precision)
    shared = vectors[vectors.reset.cumsum() != EPISODES + 1]
    for name in plain.dtype.names:
        np.testing.assert_array_equal(shared[name], plain[name])


@pytest.mark.parametrize("target", [HOST, M4F, M3], ids=lambda each: each.name)
@pytest.mark.parametrize("precision", PRECISIONS)
def test_the_core_matches_python_and_gives_the_same_bits(option, results, target, precision):
    found = results(precision, target)
    assert disagreements(option.model, precision, option.vectors(precision), found) == []
    assert found.tobytes() == results(precision, HOST).tobytes()


@pytest.mark.parametrize("precision", PRECISIONS)
def test_frames_that_break_off_leave_no_trace(results, precision):
    assert results(precision, HOST, "-DBREAK_OFF").tobytes() == results(precision, HOST).tobytes()


def test_an_onset_is_right_after_years(option, replayer, tmp_path):
    model, age = option.model, 2**32 - 2
    stream = model.stream("int16")
    stream.frames, counters = age, stream._persistence
    counters.frames = counters.times_flat[::2] = model.history_frames - 3
    frames = map(GoldenFrame, episodes(option.vectors("int16")).samples[:40])
    write_vectors(tmp_path / "old.bin", model, "int16", frames, stream)
    expected, found = (
        read_vectors(tmp_path / "old.bin"),
        replayer(M3).results(tmp_path / "old.bin", age),
    )
    assert expected.onset.max() >= age
    assert disagreements(model, "int16", expected, found) == []


@pytest.mark.parametrize("field", ["sequential_branches", "standing", "onset"])
def test_a_wrong_sequential_result_is_a_disagreement(option, field):
    expected = option.vectors("float32")[:4]
    found = expected.copy()
    found[field] += 1
    [line] = disagreements(option.model, "float32", expected, found)
    assert line.startswith(field)


def test_the_header_s_promises_hold_and_the_self_check_covers_the_decoder(option, tmp_path):
    program = HOST.build_with_core(PROGRAMS / "api.c", option.export, tmp_path)
    for check in ("abandoned_frames", "a_fault_in_any_row", "two_monitors", "damaged_models"):
        assert run(program, check) == "passed\n"


def test_a_model_of_the_other_kind_stops_the_build(golden, option, tmp_path):
    def compile_model(export, *flags):
        includes = f"-I{CORE / 'include'}", f"-I{export}"
        run(HOST.compiler, "-fsyntax-only", *includes, *flags, FIRMWARE / "app" / "model.c")

    with pytest.raises(RuntimeError, match="has no sequential alarm; export it with --sequential"):
        compile_model(golden.export, "-DEMDD_SEQUENTIAL")
    with pytest.raises(RuntimeError, match="exported with --sequential; build with EMDD_SEQ"):
        compile_model(option.export)
    (tmp_path / "emdd_model.c").write_text('#include "emdd.h"\n')
    with pytest.raises(RuntimeError, match="is of an earlier release"):
        compile_model(tmp_path, "-DEMDD_SEQUENTIAL")


def test_a_program_does_not_link_with_a_core_of_the_other_kind(option, tmp_path):
    run(HOST.compiler, f"-I{CORE / 'include'}", "-r", *core_sources(), "-o", tmp_path / "core.o")
    inputs = PROGRAMS / "consumer" / "main.c", tmp_path / "core.o"
    with pytest.raises(RuntimeError, match="emdd_init_with_EMDD_SEQUENTIAL"):
        HOST.build(tmp_path / "program", inputs, option.export)
