"""Stock openai-whisper is the oracle. Most tests use a very small model with random weights."""

import copy
import gc
import json
import os
from dataclasses import asdict
from functools import partial
from pathlib import Path
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest

from harness import HarnessError, InputError
from harness.running.system import Job, System
from harness.tasks.jam_alt.audio import read_audio, write_flac
from harness.tasks.jam_alt.item import Song

pytest.importorskip("whisper", reason="needs the whisper extra")

import torch
import whisper
from safetensors.torch import load_file, save_file
from whisper.decoding import DecodingOptions, DecodingTask, GreedyDecoder

from harness.tasks.jam_alt.systems import checkpoints
from harness.tasks.jam_alt.systems.checkpoints import load_whisper, locate
from harness.tasks.jam_alt.systems.engine import history, kernels
from harness.tasks.jam_alt.systems.engine.batching import usual_streams
from harness.tasks.jam_alt.systems.engine.decoder import Decoder
from harness.tasks.jam_alt.systems.engine.network import Network, Window
from harness.tasks.jam_alt.systems.engine.rules import Rules
from harness.tasks.jam_alt.systems.long_form import LongForm
from harness.tasks.jam_alt.systems.regions import Regions

END, FIRST_TIME = 50257, 50364


def random_model(seed=0):
    """Its few likely tokens depend on the audio and the text so far, and it ends now and then."""
    torch.manual_seed(seed)
    model = whisper.Whisper(whisper.ModelDimensions(80, 1500, 32, 2, 1, 51865, 40, 32, 2, 2))
    model.eval().requires_grad_(False)
    for name, weight in model.named_parameters():
        if weight.ndim == 2 and ".blocks." in name:
            weight.normal_(0, 0.3)
    model.decoder.positional_embedding.normal_()
    model.decoder.ln.weight[0], model.decoder.ln.bias[0] = 0, 1
    embedding = model.decoder.token_embedding.weight.normal_(0, 0.4)
    embedding[:, 0] = -60
    embedding[1000:1020, 0] = embedding[FIRST_TIME::500, 0] = embedding[FIRST_TIME + 10, 0] = 0
    embedding[END, 0] = 1
    return model


def save_checkpoint(model, path):
    torch.save({"dims": asdict(model.dims), "model_state_dict": model.state_dict()}, path)
    return str(path)


@pytest.fixture(scope="module")
def model():
    return random_model()


@pytest.fixture(scope="module")
def checkpoint(model, tmp_path_factory):
    return save_checkpoint(model, tmp_path_factory.mktemp("model") / "random.pt")


def song(name, seconds=35.0, level=0.1, language="en"):
    random = np.random.default_rng(list(name.encode()))
    times = np.arange(round(seconds * 16_000)) / 16_000
    samples = level * np.sin(times * random.uniform(500, 9000) + times**2 * random.uniform(0, 99))
    (path := Path(f"songs/{language}/{name}.flac")).parent.mkdir(parents=True, exist_ok=True)
    write_flac(path, [samples[None]], 16_000, "mono")
    path.with_suffix(".txt").write_text("La la")
    return Song(name, language, path)


def jobs_of(songs, seeds=(1,)):
    return [Job(each, run, seed) for each in songs for run, seed in enumerate(seeds)]


def transcripts(system, jobs):
    outputs = dict(system.predict_batch(jobs))
    keys = ("start", "end", "tokens", "temperature")
    return [
        [[segment[key] for key in keys] for segment in outputs[job]["segments"]] for job in jobs
    ]


def calls_of(monkeypatch, owner, name):
    calls, method = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(None) or method(*given))
    return calls


# The engine against stock.


@pytest.mark.parametrize("is_packed", [True, False], ids=["packed", "as on a GPU"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"beam_size": 5},
        {"beam_size": 3, "patience": 2, "length_penalty": 0.6},
        {"beam_size": 4, "patience": 0.5, "suppress_tokens": "1001,1002"},
    ],
    ids=str,
)
def test_windows_decoded_together_give_stocks_results(model, monkeypatch, options, is_packed):
    monkeypatch.setattr(history, "_SPARE_STEPS", 3)
    if not is_packed:
        monkeypatch.setattr(kernels, "can_pack", lambda _: False)
    torch.manual_seed(1)
    mels = torch.randn(2, 80, 1).expand(2, 80, 3000)
    questions = [
        (mel, DecodingOptions(language="de", prompt=prompt, fp16=False, **options))
        for prompt in ([], [1003, 1004], list(range(1000, 1030)))
        for mel in mels
    ]
    decoder = Decoder(copy.deepcopy(model), torch.float32)
    decodings = [decoder.start(*question, Random()) for question in questions]
    while unfinished := [decoding for decoding in decodings if not decoding.result]:
        decoder.step(unfinished)
    assert len({tuple(decoding.result.tokens) for decoding in decodings}) > 3
    for decoding, question in zip(decodings, questions, strict=True):
        ours, stock = decoding.result, model.decode(*question)
        assert (ours.tokens, ours.text) == (stock.tokens, stock.text)
        assert ours.compression_ratio == stock.compression_ratio
        assert ours.avg_logprob == pytest.approx(stock.avg_logprob, abs=1e-4)
        assert ours.no_speech_prob == pytest.approx(stock.no_speech_prob, rel=1e-3, abs=0)


def test_the_rules_forbid_what_stocks_filters_do(model):
    task, time = DecodingTask(model, DecodingOptions()), FIRST_TIME
    sequences = [
        [time],
        [time + 5, 7],
        [time, 7, time + 9],
        [time, 7, time + 9, time + 9],
        [time, 7, time + 9, time + 20, 8, 8],
        [time, 7, time + 1500],
        [time, 7, time + 1500, time + 1500, 8],
    ] * 2
    logits = torch.randn(len(sequences), 51865, generator=torch.Generator().manual_seed(0))
    logits[:7, FIRST_TIME:] -= 9  # so that times win in one half only
    expected = logits.clone()
    for row, tokens in zip(expected, sequences, strict=True):
        for rule in task.logit_filters:
            rule.apply(row[None], torch.tensor([[*task.initial_tokens, *tokens]]))
    Rules(task).apply(logits, sequences)
    assert torch.equal(logits, expected)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"language": "detected", "initial_prompt": "Lyrics", "beam_size": 2},
        {"condition_on_previous_text": False, "suppress_tokens": ""},
    ],
    ids=str,
)
def test_long_form_at_temperature_zero_is_stocks(checkpoint, settings):
    jobs = jobs_of([song("a"), song("b", 10, language="fr")])
    fast, stock = (
        transcripts(LongForm(model=checkpoint, temperature=0, engine=engine, **settings), jobs)
        for engine in ("fast", "stock")
    )
    assert fast == stock
    assert all(fast)


def test_fallbacks_are_stocks_given_the_same_random_numbers(checkpoint, monkeypatch):
    random, ended, update = Random(7), [], GreedyDecoder.update

    def draw(logits):
        cumulative = logits.double().softmax(1).cumsum(1)
        tokens = [
            int((row <= (0.5 if is_over else random.random())).sum())
            for row, is_over in zip(cumulative, ended, strict=True)
        ]
        return SimpleNamespace(sample=lambda: torch.tensor(tokens))

    def noting_ends(self, tokens, *rest):
        ended[:] = tokens[:, -1] == END
        return update(self, tokens, *rest)

    monkeypatch.setattr(GreedyDecoder, "update", noting_ends)
    monkeypatch.setattr(whisper.decoding, "Categorical", draw)
    settings = {"model": checkpoint, "temperature": (0, 0.4, 1), "logprob_threshold": 0}
    jobs = jobs_of([song("a", 65)], seeds=[7])
    [fast] = transcripts(LongForm(**settings), jobs)
    assert [fast] == transcripts(LongForm(**settings, engine="stock"), jobs)
    assert {segment[-1] for segment in fast} == {1}


@pytest.mark.parametrize(
    ("device", "precision"),
    [
        ("cpu", "float32"),
        pytest.param("cuda", "float32", marks=pytest.mark.gpu),
        pytest.param("cuda", "float16", marks=pytest.mark.gpu),
    ],
)
def test_a_trained_model_on_a_real_song_gives_stocks_text(reference_data, device, precision):
    path = reference_data / "jam-alt/subsets/es/audio/Fantasma_-_Los_Rombos.mp3"
    write_flac(Path("a.flac"), [read_audio(path)[:, 17 * 16_000 : 50 * 16_000]], 16_000, "mono")
    jobs = jobs_of([Song("a", "es", Path("a.flac"))])
    settings = {"model": "tiny", "temperature": 0, "device": device, "precision": precision}
    fast = LongForm(**settings)
    assert fast.details == {"engine": "fast", "precision": precision}
    [ours] = transcripts(fast, jobs)
    assert [ours] == transcripts(LongForm(**settings, engine="stock"), jobs)
    tokens = [token for segment in ours for token in segment[2]]
    assert "fantasma" in whisper.tokenizer.get_tokenizer(True).decode(tokens).lower()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_half_precision_gives_nearly_stocks_logits(model, device):
    mel, tokens = torch.ones(80, 3000), [50258, 50259, 50359, FIRST_TIME, 1001]
    expected = model(mel[None], torch.tensor([tokens]))[0].log_softmax(1)
    network = Network(copy.deepcopy(model).to(device), torch.float16)
    states, _ = network.prefill(tokens, network.window(network.encode(mel.to(device).half())))
    assert states.dtype == torch.float16
    torch.testing.assert_close(
        network.logits(states).log_softmax(1).cpu(), expected, atol=0.2, rtol=0
    )


# Runs and batches.


@pytest.mark.parametrize("engine", ["fast", "stock"])
def test_a_run_depends_on_its_seed_and_not_on_its_company(checkpoint, engine):
    settings = {"model": checkpoint, "temperature": 1, "engine": engine}
    songs = [song("a", 5), song("b", 5)]
    together = transcripts(LongForm(**settings), jobs_of(songs, seeds=[1, 2, 1]))
    assert together[3] == together[5] != together[4]
    assert transcripts(LongForm(**settings), jobs_of(songs[1:], seeds=[2])) == [together[4]]


@pytest.mark.parametrize("streams", [1, 20])
def test_runs_without_fallbacks_cost_what_one_does(checkpoint, monkeypatch, streams):
    counted = [calls_of(monkeypatch, Network, name) for name in ("encode", "states")]

    def cost(seeds):
        for calls in counted:
            calls.clear()
        system = LongForm(model=checkpoint, temperature=0, streams=streams)
        transcripts(system, jobs_of([song("a")], seeds))
        return list(map(len, counted))

    assert cost(range(5)) == cost([0])


def test_fallbacks_reuse_their_window_and_prompt(checkpoint, monkeypatch):
    prefills, decodes = (
        calls_of(monkeypatch, Network, "prefill"),
        calls_of(monkeypatch, Decoder, "start"),
    )
    transcripts(LongForm(model=checkpoint, logprob_threshold=0), jobs_of([song("a", 5)], [1, 2]))
    assert (len(decodes), len(prefills)) == (12, 1)


def test_streams_bound_the_windows_in_memory(checkpoint):
    system = LongForm(model=checkpoint, temperature=0, beam_size=1, streams=2)
    gc.collect()
    alive = [
        sum(type(thing) is Window for thing in gc.get_objects())
        for _ in system.predict_batch(jobs_of([song(name, 2) for name in "abcdef"]))
    ]
    assert len(alive) == 6
    assert 0 < max(alive) <= 2


def test_a_large_model_has_fewer_streams():
    large = whisper.ModelDimensions(80, 1500, 1280, 20, 32, 51865, 448, 1280, 20, 32)
    # 2,844 positions of 327,680 bytes each go 9 times into 8 GiB.
    assert (usual_streams(large, torch.float32), usual_streams(large, torch.float16)) == (9, 18)


def test_bad_songs_fail_alone_and_results_resume_until_the_weights_change(model, cli):
    song("silent", 5, level=0), song("short", 0.1), song("plain", 5), song("zulu", 1, language="zu")
    song("corrupt", 1).audio.write_bytes(b"no audio" * 100)
    command = ["run", "--task", "jam-alt", "--dataset", "songs", "--runs", 2, "--overwrite"]
    command += ["--set", f"model={save_checkpoint(model, 'random.pt')}"]
    cli(*command)
    [entry] = Path("submissions/jam-alt").glob("songs*/whisper*")
    assert entry.name == "whisper-random+lang+runs=2"
    failures = [json.loads(line) for line in (entry / "failures.jsonl").read_text().splitlines()]
    logs = {failure["id"]: failure["log"] for failure in failures}
    assert logs.keys() == {"corrupt", "zulu"}
    assert "corrupt.flac" in logs["corrupt"]
    assert "Unsupported language: zu" in logs["zulu"]
    for name in ("corrupt", "zulu"):
        next(Path("songs").rglob(f"{name}.flac")).unlink()
    assert "Reusing 6 finished outputs" in cli(*command).err
    save_checkpoint(random_model(seed=1), "random.pt")
    assert "Reusing" not in cli(*command).err


@pytest.mark.parametrize(
    "settings",
    [
        {"language": "en"},
        {"beam_size": "0"},
        {"temperature": "[]"},
        {"temperature": "-1"},
        {"patience": "0.01"},
        {"precision": "float16"},
        {"suppress_tokens": "a"},
        {"suppress_tokens": "99999"},
        {"separator": "weights.safetensors"},
    ],
    ids=str,
)
def test_a_bad_setting_is_named_before_any_song(checkpoint, settings):
    with pytest.raises(InputError, match=f"Setting {next(iter(settings))}"):
        System(LongForm, {"model": checkpoint, **settings}, "cpu").set_up(0)


# Regions.


def regions_system(checkpoint, monkeypatch, seconds, *spans):
    vocals = np.zeros((1, round(seconds * 16_000)), dtype=np.float32)
    for start, end in spans:
        vocals[0, round(start * 16_000) : round(end * 16_000)] = 0.5
    write_flac(Path("vocals.flac"), [vocals], 16_000, "mono")
    separator = SimpleNamespace(vocals=lambda _: Path("vocals.flac"))
    monkeypatch.setattr(Regions, "_load_separator", lambda _: separator)
    return Regions(model=checkpoint, temperature=0, beam_size=1)


def test_regions_transcribe_the_mix_and_break_sections_at_pauses(checkpoint, model, monkeypatch):
    mix = song("a", 60)
    # The vocals outlast the mix. A breath lies between the last two regions.
    system = regions_system(checkpoint, monkeypatch, 61, (2, 8), (12, 35), (36.5, 61))
    [(_, output)] = system.predict_batch(jobs_of([mix]))

    def lines(*clips):
        options = {"language": "en", "temperature": 0, "fp16": False, "clip_timestamps": clips}
        result = model.transcribe(
            read_audio(mix.audio)[0], condition_on_previous_text=False, **options
        )
        return [segment["text"] for segment in result["segments"] if segment["text"]]

    # Each edge has 0.2 s of padding, and the level's smoothing adds 0.06 s.
    expected = [*lines(1.74, 8.26), "", *lines(11.74, 35.26, 36.24, 60)]
    assert [segment["text"] for segment in output["segments"]] == expected
    assert "" not in (expected[0], expected[-1])


def test_an_instrumental_has_no_lyrics(checkpoint, monkeypatch):
    system = regions_system(checkpoint, monkeypatch, 5)
    assert transcripts(system, jobs_of([song("a", 5)])) == [[]]


# Checkpoints.


@pytest.fixture
def folder():
    """The configuration of whisper-tiny, to put weights beside."""
    (path := Path("tuned")).mkdir()
    (path / "config.json").write_bytes((locate("tiny") / "config.json").read_bytes())
    return path


@pytest.fixture(scope="module")
def tiny_weights():
    return load_file(locate("openai/whisper-tiny") / "model.safetensors")


def test_a_folder_of_shards_or_of_a_pickled_state(folder, tiny_weights):
    def is_loaded():
        last = load_whisper("tuned").decoder.blocks[3]
        return torch.equal(
            last.cross_attn.key.weight,
            tiny_weights["model.decoder.layers.3.encoder_attn.k_proj.weight"],
        )

    tied = {"proj_out.weight": tiny_weights["model.decoder.embed_tokens.weight"]}
    torch.save(tiny_weights | tied, folder / "pytorch_model.bin")
    assert is_loaded()
    (folder / "pytorch_model.bin").write_bytes(b"never read, since safetensors come first")
    for number, part in enumerate(["encoder", "decoder"], 1):
        shard = {key: value for key, value in tiny_weights.items() if f".{part}." in key}
        save_file(shard, folder / f"model-0000{number}-of-00002.safetensors")
    assert is_loaded()


def test_a_folder_that_is_not_whisper_is_refused(folder):
    with pytest.raises(InputError, match=r"no model\.safetensors"):
        load_whisper("tuned")
    weights = {
        "model.decoder.embed_tokens.weight": torch.ones(2),
        "proj_out.weight": torch.zeros(2),
    }
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(InputError, match="not tied"):
        load_whisper("tuned")


def test_a_failed_download_is_one_message(monkeypatch, server):
    download = partial(checkpoints.snapshot_download, endpoint=server.url, cache_dir="hub")
    monkeypatch.setattr(checkpoints, "snapshot_download", download)
    with pytest.raises(HarnessError, match=r"(?s)openai/whisper-large-v2.*model=PATH"):
        load_whisper("large-v2")


def test_a_checkpoint_cannot_run_code():
    class Payload:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    torch.save({"dims": Payload()}, "model.pt")
    with pytest.raises(InputError, match="could run code"):
        load_whisper("model.pt")
    assert not Path("ran").exists()


@pytest.mark.parametrize("name", ["", "larg-v2", "runs/absent.pt", "empty.pt", "cut.pt", "list.pt"])
def test_what_is_no_model_is_one_message(checkpoint, write, name):
    write("empty.pt", b""), write("cut.pt", Path(checkpoint).read_bytes()[:9999])
    torch.save([1], "list.pt")
    with pytest.raises(InputError, match="large-v2"):
        load_whisper(name)
