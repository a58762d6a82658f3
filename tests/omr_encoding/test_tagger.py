"""The tagger: its labels lose nothing, and it learns from few staves."""

import jiwer
import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness.tasks.omr_encoding.item import Staff
from harness.tasks.omr_encoding.systems import rules
from harness.tasks.omr_encoding.systems.tagger.alignment import labels_of
from harness.tasks.omr_encoding.systems.tagger.labels import Speller, spells_key
from harness.tasks.omr_encoding.systems.tagger.slots import slots_of

TASK = "omr-encoding"


def respelled(staff, reference, uses_key=True):
    slots = slots_of(staff)
    speller, labels = Speller(slots, uses_key), labels_of(slots, reference, uses_key)
    return " ".join(s for pair in zip(slots, labels, strict=True) for s in speller.spell(*pair))


def tunes(condition):
    """Training and test pairs, of different pieces."""
    examples = harness.load_dataset(TASK, "tunes", condition=condition).examples
    train = [(e.item, e.reference) for e in examples if e.fold != "0"]
    return train[::40], [(e.item, e.reference) for e in examples if e.fold == "0"][::6]


def trained(pairs, checkpoints=None, **settings):
    pytest.importorskip("torch")
    from harness.tasks.omr_encoding.systems.tagger.system import System

    system = System(**{"steps": 200, "width": 24, "batch_symbols": 384} | settings)
    system.fit(pairs, pairs[:20], checkpoints=checkpoints)
    return system


def error_rate(system, pairs):
    return jiwer.wer([kern for _, kern in pairs], system.translate([staff for staff, _ in pairs]))


@pytest.fixture(scope="module")
def unkeyed():
    return tunes("unkeyed")


@pytest.fixture(scope="module")
def system(unkeyed):
    return trained(unkeyed[0])


def test_labels_spell_their_targets_again(unkeyed):
    for staff, reference in unkeyed[0] + unkeyed[1]:
        assert respelled(staff, reference) == reference


@pytest.mark.parametrize(("name", "has_key"), [("rism.jsonl.gz", True), ("seils.jsonl", False)])
def test_labels_spell_real_targets_again(reference_data, name, has_key):
    examples = harness.load_dataset(TASK, reference_data / "staves" / name).examples[:1200]
    assert spells_key(example.reference for example in examples) == has_key
    for example in examples:
        assert respelled(example.item, example.reference, has_key) == example.reference


def test_one_label_serves_every_pitch_clef_key_and_number():
    staves = {
        "clef.G:L2 digit.3:L4 digit.4:L2 multirest:L3 digit.7:S5 note.half_up:L2": (
            "*clefG2 *M3/4 rr7 2g"
        ),
        "clef.F-L4 accidental.sharp-L4 digit.6-L4 digit.8-L2 multirest-L3 digit.9-S5 "
        "note.half-L4": "*clefF4 *k[f#] *M6/8 rr9 2F#",
    }
    first, second = ({*labels_of(slots_of(Staff("a", a)), k, True)} for a, k in staves.items())
    assert first == second


def test_labels_undo_a_recognisers_errors():
    """A wrong clef, a dropped sharp and barline, a moved note and a spurious rest."""
    shown = (
        "clef.C:L2 accidental.sharp:L5 note.half_up:S1 note.half_up:S3 note.half_up:L1 "
        "note.half_up:L2 note.half_up:S2 rest.half:L3 note.half_up:L2"
    )
    reference = "*clefG2 *k[f#c#] 2f# 2cc# = 2d 2g 2a 2g"
    assert respelled(Staff("a", shown), reference) == reference


def test_it_learns_from_400_staves_and_reads_their_context(system, unkeyed):
    assert system.details["noisy_copies"] == 0
    assert error_rate(system, unkeyed[1]) < 0.02


def test_it_beats_the_rules_on_noisy_input():
    train, test = tunes("noisy")
    system = trained(train, steps=500)
    assert system.details["noisy_copies"] > 0
    by_rules = jiwer.wer([kern for _, kern in test], [rules.predict(staff) for staff, _ in test])
    assert error_rate(system, test) < 0.9 * by_rules


def test_it_learns_a_spelling_that_the_rules_do_not_know():
    """Mensural, in the paper's dialect, with a clef that training never shows."""
    figures = {"note.whole": "s+", "note.half_up": "M+"}
    pairs = [
        (Staff("a", f"clef.C:L3 {glyph}:L{line} {glyph}:L3", "mens"), f"*clefC3 {f}{pitch} {f}c")
        for glyph, f in figures.items()
        for line, pitch in enumerate("FAceg", 1)
    ]
    staff = Staff("b", "clef.G:L2 note.half_up:L2 note.half_up:L3", "mens")
    assert trained(pairs, steps=60).translate([staff]) == ["*clefG2 M+g M+b"]


def test_an_output_does_not_depend_on_its_batch(system, unkeyed):
    staves = [staff for staff, _ in unkeyed[1][:40]]
    assert system.translate(staves) == [system.translate([staff])[0] for staff in staves]


ODD_SYMBOLS = (
    "clef.G:L2 clef.X clef.F-S9 note.half_up:S-3 note.odd rest.breve:L3 multirest:L3 digit.0:L4 "
    "digit.0:L2 digit.3:S6 digit.x dot:S1 accidental.flat:L3 accidental verticalLine:L1 ?"
)


@given(st.lists(st.sampled_from(ODD_SYMBOLS.split()), max_size=12))
def test_any_input_gives_notes_only_where_it_has_symbols(system, symbols):
    (output,) = system.translate([Staff("a", " ".join(symbols))])
    assert sum(token[0] not in "*=" for token in output.split()) <= len(symbols)


def test_a_finished_training_is_resumed_to_the_same_outputs(unkeyed, tmp_path, capsys):
    first, second = (trained(unkeyed[0][:50], tmp_path, steps=20) for _ in range(2))
    assert "resuming at step 20" in capsys.readouterr().out
    staves = [staff for staff, _ in unkeyed[1]]
    assert first.translate(staves) == second.translate(staves)


@pytest.mark.gpu
def test_it_learns_on_a_gpu(unkeyed):
    assert error_rate(trained(unkeyed[0], device="cuda:0"), unkeyed[1]) < 0.02
