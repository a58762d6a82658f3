import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from sklearn.metrics import f1_score, log_loss

torch = pytest.importorskip("torch")

from harness.errors import InputError  # noqa: E402
from harness.tasks.omr_layout.item import Page  # noqa: E402
from harness.tasks.omr_layout.patches import Box, Patch  # noqa: E402
from harness.tasks.omr_layout.systems.fsae import (  # noqa: E402
    ageing,
    conventions,
    decisions,
    margins,
    networks,
    tiling,
    training,
)
from harness.tasks.omr_layout.systems.fsae.presets import PRESETS  # noqa: E402
from harness.tasks.omr_layout.systems.fsae.scans import View  # noqa: E402
from harness.tasks.omr_layout.systems.fsae.system import System  # noqa: E402
from harness.tasks.omr_layout.systems.fsae.windows import Batch, Windows  # noqa: E402

LAYERS = ("staff", "notes", "text")
FIRST, SECOND = Box(16, 16, 144, 144), Box(150, 100, 278, 228)


def drawn(seed=0, size=(301, 245), scale=1):
    """Masks of lines with blobs on them, and upright strokes for text."""
    random = np.random.default_rng(seed)
    pictures = {layer: Image.new("1", size) for layer in LAYERS}
    staff, notes, text = (ImageDraw.Draw(picture) for picture in pictures.values())
    for top in range(20, size[1] - 70, 75):
        for line in range(4):
            staff.line([10, top + 12 * line, size[0] - 10, top + 12 * line], 1, 3)
        for left in range(20, size[0] - 30, 25):
            height = top + random.integers(36)
            notes.ellipse([left, height - 5, left + 12, height + 5], 1)
        for left in range(20, size[0] - 20, 9):
            text.line([left, top + 50, left, top + 58 + random.integers(6)], 1, 3)
    masks = {
        layer: np.array(picture).repeat(scale, 0).repeat(scale, 1)
        for layer, picture in pictures.items()
    }
    masks["staff"] &= ~masks["notes"]
    return masks | {"background": ~(masks["staff"] | masks["notes"] | masks["text"])}


def picture_of(masks):
    return np.where(masks["background"][..., None], [225, 210, 180], [60, 40, 30])


def saved(folder, name, pixels):
    path = folder / f"{name}.png"
    Image.fromarray(pixels.astype(np.uint8)).save(path)
    return Page(name, path, LAYERS, pixels.shape[1::-1])


def patch_of(masks, box, layers=(*LAYERS, "background")):
    known = np.ones(box.shape, bool)
    return Patch(
        box, {name: masks[name][box.slices] for name in layers}, dict.fromkeys(layers, known)
    )


def fitted(page, *patches, **chosen):
    system = System(**{"windows": 8} | chosen)
    system.fit([(page, patch) for patch in patches])
    return system


def macro_f1(masks, found):
    return np.mean([f1_score(masks[name].ravel(), found[name].ravel()) for name in masks])


def agree(system, other, page):
    ours, theirs = system.probabilities(page), other.probabilities(page)
    return all(np.array_equal(ours[layer], theirs[layer]) for layer in ours)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("pages")


@pytest.fixture(scope="module")
def masks():
    return drawn()


@pytest.fixture(scope="module")
def page(folder, masks):
    return saved(folder, "page", picture_of(masks))


@pytest.fixture(scope="module")
def trained(page, masks):
    system = System(windows=400)
    system.fit([(page, patch_of(masks, FIRST))], [(page, patch_of(masks, SECOND))])
    return system


def test_one_patch_teaches_another_page(trained, folder):
    truth = drawn(seed=1)
    found = trained.predict(saved(folder, "other", picture_of(truth)))
    assert macro_f1(truth, found) > 0.85
    assert (np.sum(list(found.values()), axis=0) == 1).all()


def test_uneven_light_changes_little(trained, folder, masks, page):
    shaded = picture_of(masks) * np.linspace(1, 0.5, page.size[0])[:, None]
    assert macro_f1(trained.predict(page), trained.predict(saved(folder, "shaded", shaded))) > 0.97


def test_desk_and_facing_page_are_background(trained, folder):
    own, facing = (picture_of(drawn(seed, (500, 400))) for seed in (2, 3))
    photograph = np.full((520, 800, 3), [225, 210, 180])
    photograph[70:470, :70], photograph[70:470, 150:650] = facing[:, 100:170], own
    photograph[:30] = photograph[:, 720:] = 20
    ink = ~trained.predict(saved(folder, "photograph", photograph))["background"]
    assert ink.sum() == ink[70:470, 150:650].sum()
    assert ink[70:470, 150:650][own[..., 0] < 100].mean() > 0.9


def test_the_facing_page_is_hidden_from_training_too(folder):
    writing = picture_of(drawn(size=(500, 400)))
    photograph = np.full((450, 700, 3), [225, 210, 180])
    photograph[:400, 50:550], photograph[:400, 630:] = writing, writing[:, 100:170]
    page = saved(folder, "verso", photograph)
    ink = View(True, is_trimmed=True).crop(page, Box(0, 0, *page.size)).mean(0).numpy() > 0.5
    assert not ink[:, 630:].any()
    assert np.array_equal(ink[:400, 50:550], writing[..., 0] < 100)


@pytest.mark.parametrize("is_annotated", [False, True])
def test_trimming_gives_way_to_annotated_writing(folder, is_annotated):
    masks = drawn(size=(500, 400))
    photograph = np.full((450, 700, 3), [225, 210, 180])
    photograph[:400, 50:550], photograph[:400, 630:] = picture_of(masks), picture_of(masks)[:, :70]
    left, shift = (630, 630) if is_annotated else (150, 50)
    patch = patch_of(masks, Box(left - shift, 0, left - shift + 70, 200))
    patch = replace(patch, box=Box(left, 0, left + 70, 200))
    system = fitted(saved(folder, "annotated", photograph), patch, windows=4)
    assert system.details["trimmed"] is not is_annotated


def test_without_trim_the_facing_page_stays(folder, page, masks):
    photograph = np.full((450, 480, 3), [225, 210, 180])
    photograph[:245, :60], photograph[:245, 150:451] = (
        picture_of(masks)[:, 100:160],
        picture_of(masks),
    )
    system = fitted(page, patch_of(masks, FIRST), trim=False, windows=160)
    assert system.predict(saved(folder, "spread", photograph))["staff"][:, :60].sum() > 1000


@pytest.mark.parametrize(
    ("written", "own"),
    [
        ([(0, 100), (200, 900)], (125, 1000)),
        ([(100, 800), (900, 1000)], (0, 875)),
        ([(0, 1000)], (0, 1000)),  # cropped to the writing
        ([(0, 480), (520, 1000)], (0, 1000)),  # two pages
        ([(50, 100), (200, 900)], (0, 1000)),  # a note in the margin
        ([(5, 225), (255, 480), (520, 745), (775, 995)], (0, 1000)),  # two pages of two columns
        ([], (0, 1000)),
    ],
)
def test_only_a_strip_cut_by_the_edge_is_the_facing_page(written, own):
    background = np.ones((10, 1000), bool)
    for left, right in written:
        background[:2, left:right] = False
    found = margins.own_columns(background, slice(0, 1000))
    assert (found.start, found.stop) == pytest.approx(own, abs=2)


@pytest.mark.parametrize("reduction", [1, 2])
@pytest.mark.parametrize("is_paper", [False, True])
def test_tiled_equals_untiled(page, is_paper, reduction):
    torch.manual_seed(0)
    network = networks.AutoEncoder() if is_paper else networks.SharedNetwork(2)
    view = View(not is_paper, reduction=reduction)
    whole = view.crop(page, Box(-192, -192, 512, 448))[None]
    for module in network.modules():
        module.momentum = 1  # the statistics of one pass give the deep features their full say
    with torch.no_grad():
        network(whole)
        expected = torch.nn.functional.interpolate(
            network.eval()(whole), None, reduction, "bilinear"
        )
        box, start = Box(7, 3, *page.size), 192 * reduction
        found = torch.full((expected.shape[1], *box.shape), torch.nan)
        for place, logits in tiling.tiled_logits(network, view, page, box, tile=110):
            found[:, *place] = logits
    torch.testing.assert_close(
        found, expected[0, :, start:, start:][:, *box.slices], atol=1e-3, rtol=1e-3
    )


@pytest.mark.parametrize("network", [networks.AutoEncoder(), networks.SharedNetwork(1)])
def test_no_pixel_beyond_the_reach_has_a_say(network):
    for weights in network.eval().parameters():
        weights.data.abs_()  # so that no path is switched off
    channels = next(network.parameters()).shape[1]
    ink = torch.ones(1, channels, 512, 32, dtype=torch.float64, requires_grad=True)
    network.double()(ink)[:, :, 256:288].sum().backward()
    rows = ink.grad.sum((0, 1, 3)).nonzero()
    assert 256 - networks.REACH < rows.min() < rows.max() < 287 + networks.REACH


def test_the_network_sees_a_bounded_part_of_a_large_page(folder):
    large, seen = saved(folder, "large", np.full((1100, 3300, 3), 200)), []
    tiles = tiling.tiled_logits(
        lambda ink: seen.append(ink.shape) or ink, View(True), large, Box(0, 0, 3300, 1100)
    )
    assert sum(logits[0].numel() for _, logits in tiles) == 3300 * 1100
    assert max(max(shape) for shape in seen) == 1344


@settings(max_examples=8)
@given(st.lists(st.tuples(*[st.integers(0, 200)] * 2, *[st.integers(1, 45)] * 2), max_size=3))
def test_boxes_are_parts_of_the_page(trained, page, sizes):
    boxes = [Box(left, top, left + width, top + height) for left, top, width, height in sizes]
    whole = trained.probabilities(page)
    for box, part in zip(boxes, trained.probabilities(page, boxes), strict=True):
        for layer in whole:
            np.testing.assert_allclose(part[layer], whole[layer][box.slices], atol=1e-4)


def test_the_loss_is_that_of_the_annotated_pixels():
    random = np.random.default_rng(0)
    logits, (truth, known) = random.normal(size=200), random.random((2, 200)) < 0.4
    loss = training.masked_loss(*(torch.tensor(part).double() for part in (logits, truth, known)))
    assert loss.item() == pytest.approx(log_loss(truth[known], 1 / (1 + np.exp(-logits[known]))))


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_masks_under_unannotated_pixels_teach_nothing(page, masks, preset):
    known = np.zeros(FIRST.shape, bool)
    known[:, :70] = True
    right = replace(patch_of(masks, FIRST, ["notes"]), annotated={"notes": known})
    wrong = replace(right, masks={"notes": right.masks["notes"] ^ ~known})
    assert agree(
        *(fitted(page, p, preset=preset, epochs=1, windows=2) for p in (right, wrong)), page
    )


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("reduction", [1, 2])
def test_windows_keep_masks_on_their_ink(folder, masks, preset, reduction):
    page = saved(folder, "binary", 255 * masks["background"])
    pair = page, patch_of(masks, Box(33, 21, 160, 150))
    view = View(False, reduction=reduction)
    windows = Windows([pair], ["background"], view, PRESETS[preset], np.random.default_rng(0))
    ink, targets, known = windows.batch(12)
    assert (known.sum((1, 2, 3)) > 1000).all()
    assert (ink + targets - 1)[known > 0.999].abs().max() < 0.01
    assert len(ink.unique(dim=0)) > 8


def test_a_rare_layer_is_oversampled(page, masks):
    speck = np.zeros_like(masks["text"])
    speck[5:9, 5:9] = True
    pair = page, patch_of(masks | {"text": speck}, Box(0, 0, *page.size))
    windows = Windows([pair], LAYERS, View(True), PRESETS["default"], np.random.default_rng(0))
    assert (windows.batch(100).targets[:, 2].sum((1, 2)) > 0).sum() > 20  # about 4 by chance


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_the_threshold_has_the_best_f1(seed):
    random = np.random.default_rng(seed)
    found = random.random(1500).astype(np.float32)
    truth = found + random.normal(0, 0.1, 1500) > random.uniform(0.25, 0.75)
    chosen = decisions.best_threshold(found, truth, (0.1, 0.9))
    assert f1_score(truth, found > chosen) == max(
        f1_score(truth, found > n / 20) for n in range(2, 19)
    )


@pytest.mark.parametrize("pixels", [0, 20])
def test_a_layer_scarce_in_the_validation_patch_keeps_a_half(pixels):
    found = np.linspace(1, 0, 1000, dtype=np.float32)
    assert decisions.best_threshold(found, np.arange(1000) < pixels, (0.05, 0.95)) == 0.5


def test_a_layer_without_an_example_is_never_predicted(page, masks):
    system = fitted(page, patch_of(masks, FIRST, ["staff"]), windows=160)
    system._networks[0].head.bias.data[4:12] = 50  # nothing has trained these outputs
    found = system.predict(page)
    assert [found[layer].any() for layer in LAYERS] == [True, False, False]


def test_the_surest_layer_over_its_threshold_wins():
    probabilities = torch.tensor([[[0.9, 0.45, 0.2, 0.8]], [[0.7, 0.55, 0.1, 0.95]]])
    thresholds = torch.tensor([0.4, 0.6])
    assert decisions.combine(probabilities, thresholds, False)[:, 0].tolist() == [
        [1, 1, 0, 0],
        [0, 0, 0, 1],
    ]
    assert decisions.combine(probabilities, thresholds, True)[:, 0].tolist() == [
        [1, 1, 0, 1],
        [1, 0, 0, 1],
    ]


def test_conventions_are_read_from_the_patches(folder, page, masks):
    patch, box = patch_of(masks, FIRST), Box(0, 0, 240, 240)
    negative = saved(folder, "negative", 255 - picture_of(masks))
    assert [conventions.is_negative([(p, patch)], LAYERS) for p in (page, negative)] == [
        False,
        True,
    ]
    assert [conventions.reduction([patch_of(drawn(scale=s), box)], LAYERS) for s in (1, 3)] == [
        1,
        2,
    ]
    behind = patch_of(masks | {"staff": masks["staff"] | masks["notes"]}, FIRST)
    assert [conventions.layers_overlap([p], LAYERS) for p in (patch, behind)] == [False, True]


def test_large_negative_writing_is_learnt(folder):
    truth = {name: mask[:501, :603] for name, mask in drawn(scale=3).items()}
    page = saved(folder, "film", 255 * ~truth["background"])
    system = fitted(page, patch_of(truth, Box(41, 41, 297, 297)), windows=300)
    assert macro_f1(truth, system.predict(page)) > 0.8


def test_the_seed_decides_the_result(page, masks):
    first, again, other = (fitted(page, patch_of(masks, FIRST), seed=seed) for seed in (1, 1, 2))
    assert agree(first, again, page)
    assert not agree(first, other, page)


def test_a_copy_trains_on_from_the_same_weights(trained, page, masks):
    before = trained.probabilities(page)["notes"]
    copies = copy.deepcopy(trained), pickle.loads(pickle.dumps(trained))
    for system in copies:
        system._preset = replace(system._preset, windows=4)  # one step cannot learn this afresh
        system.fit([(page, patch_of(masks, box)) for box in (FIRST, SECOND)])
    assert agree(*copies, page)
    assert macro_f1(masks, copies[0].predict(page)) > 0.8
    assert np.array_equal(trained.probabilities(page)["notes"], before)


def test_a_first_fit_trains_as_long_as_the_loop(page, masks, monkeypatch):
    steps = []
    monkeypatch.setattr(f"{System.__module__}.train_tuned", lambda *given: steps.append(given[-1]))
    train, looped = [(page, patch_of(masks, FIRST))] * 3, System()
    for count in (1, 2, 3):
        looped.fit(train[:count])
    System().fit(train)
    assert steps == [256, 256, 256, 768]


def test_the_papers_preset_runs(page, masks):
    assert round(sum(p.numel() for p in networks.AutoEncoder().parameters()), -3) == 66_000
    system = System(preset="paper", epochs=2, windows=2)
    system.fit([(page, patch_of(masks, FIRST))], [(page, patch_of(masks, SECOND))])
    found = system.predict(page)
    assert list(found) == [*LAYERS, "background"]
    assert np.array_equal(np.sum(list(found.values()), axis=0), np.ones(page.size[::-1]))


def test_the_papers_training_stops_early_and_keeps_its_best_epoch(page, masks):
    preset = replace(PRESETS["paper"], windows=2, window=32)
    pair, network, biases = (page, patch_of(masks, FIRST)), networks.AutoEncoder(), []

    def validation_loss():
        biases.append(network.head.bias.item())
        return abs(len(biases) - 3)

    windows = Windows([pair], ["staff"], View(False), preset, np.random.default_rng(0))
    training.train_as_published(network, windows, preset, validation_loss)
    assert len(biases) == 23
    assert network.head.bias.item() == biases[2] != biases[-1]


@pytest.mark.parametrize("size", [(1, 1), (5, 300), (40, 17)])
@pytest.mark.parametrize("tone", [0, 255])
def test_tiny_and_blank_pages_are_background(trained, folder, size, tone):
    found = trained.predict(saved(folder, f"blank-{size}-{tone}", np.full((*size, 3), tone)))
    assert np.array_equal(found["background"], np.ones(size, bool))


def test_it_says_when_there_is_nothing_to_go_on(page):
    with pytest.raises(InputError, match="no annotated pixel"):
        System().fit([])
    with pytest.raises(InputError, match="not been trained"):
        System().predict(page)


@pytest.mark.gpu
def test_it_learns_on_a_gpu(page, masks):
    system = fitted(page, patch_of(masks, FIRST), windows=400, device="cuda:0")
    assert macro_f1(masks, system.predict(page)) > 0.85


def test_ruling_is_drawn_across_text_and_teaches_nothing_of_itself():
    torch.manual_seed(0)
    targets = torch.zeros(64, 3, 32, 32)  # staff, text, background
    targets[:, 0, 5], targets[:, 1, 6:, 10] = 1, 1
    targets[:, 2] = 1 - targets.sum(1)
    ink = 0.5 * (1 - targets[:, 2:]).expand(-1, 3, -1, -1)
    ruled = ageing.with_ruling(Batch(ink, targets, torch.ones_like(targets)), 0)
    added = ruled.ink[:, 0] > ink[:, 0]
    assert 20 < added.any(2).any(1).sum() < 44
    assert set(added.sum(2).unique().tolist()) == {0, 32}
    assert torch.equal(ruled.known[:, 0] == 0, added)
    assert torch.equal(ruled.known[:, 2] == 0, added)
    assert ruled.known[:, 1].all()
    assert torch.equal(ruled.targets, targets)


def test_blank_first_patches_do_no_lasting_harm(page, masks):
    speck = {layer: np.zeros_like(mask) for layer, mask in masks.items()}
    speck["staff"][0, 0], speck["background"][1:] = True, True  # on bare paper
    blank, written = patch_of(speck, Box(0, 0, 128, 12)), patch_of(masks, FIRST)
    system = fitted(page, blank, windows=120)
    system.fit([(page, blank), (page, written)])
    found = system.predict(page)
    assert not system.details["negative"]
    assert min(f1_score(masks[layer].ravel(), found[layer].ravel()) for layer in LAYERS) > 0.6
