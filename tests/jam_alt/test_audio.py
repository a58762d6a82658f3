import wave
from pathlib import Path

import av
import numpy as np
import pytest

from harness import InputError
from harness.tasks.jam_alt.audio import duration, read_audio, write_flac


def sine(seconds, rate, hertz=440):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def wav(name, channels, rate):
    with wave.open(name, "wb") as file:
        file.setparams((len(channels), 2, rate, 0, "NONE", ""))
        file.writeframes(np.rint(np.transpose(channels) * 32768).astype("<i2").tobytes())
    return Path(name)


def mp3(seconds, rate):
    """Bare frames, so that two can be joined."""
    encoder = av.CodecContext.create("mp3", "w")
    encoder.sample_rate, encoder.layout, encoder.format = rate, "mono", "fltp"
    frame = av.AudioFrame.from_ndarray(sine(seconds, rate).astype("f")[None], "fltp", "mono")
    frame.sample_rate = rate
    return [bytes(packet) for packet in [*encoder.encode(frame), *encoder.encode(None)]]


def test_samples_at_the_asked_rate_come_back_exactly():
    samples = np.array([[0, 1, -1, 32767, -32768]]) / 32768
    audio = read_audio(wav("a.wav", samples, 16_000))
    assert audio.dtype == np.float32
    assert audio.tolist() == samples.tolist()


def test_stereo_is_averaged_and_resampled():
    audio = read_audio(wav("a.wav", [sine(1, 44_100), np.zeros(44_100)], 44_100))
    assert audio.shape == (1, 16_000)
    assert audio[0, 100:-100] == pytest.approx(sine(1, 16_000)[100:-100] / 2, abs=1e-3)


def test_a_name_with_a_colon_is_a_file_and_no_protocol():
    assert read_audio(wav("concat:a.wav", [sine(0.1, 16_000)], 16_000)).shape == (1, 1600)


def test_flac_keeps_blocks_and_channels_and_clips():
    first = np.array([[0.25] * 5000, [-0.5] * 5000], dtype=np.float32)
    write_flac(Path("a.partial"), [first, first[:, :7] * 8], 44_100, "stereo")
    left, right = read_audio(Path("a.partial"), 44_100, "stereo").tolist()
    assert left == [0.25] * 5000 + [32767 / 32768] * 7
    assert right == [-0.5] * 5000 + [-1] * 7


def test_a_change_of_rate_inside_a_file(write):
    path = write("joined.mp3", b"".join(mp3(1, 44_100) + mp3(1, 32_000)))
    assert read_audio(path).shape[1] / 16_000 == pytest.approx(2, abs=0.2)


def test_a_damaged_packet_is_skipped_with_a_warning(write, caplog):
    packets = mp3(2, 44_100)
    packets[30] = packets[30][:4] + b"\xff" * (len(packets[30]) - 4)
    audio = read_audio(write("damaged.mp3", b"".join(packets)))
    assert audio.shape[1] / 16_000 == pytest.approx(2, abs=0.1)
    assert "damaged" in caplog.text


@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>" * 100])
def test_what_is_no_audio_is_named(write, content):
    with pytest.raises(InputError, match=r"song\.mp3"):
        read_audio(write("song.mp3", content))


def test_a_header_without_samples_and_a_missing_file():
    with pytest.raises(InputError, match="no audio"):
        read_audio(wav("a.wav", [[]], 16_000))
    with pytest.raises(InputError, match="No such file"):
        read_audio(Path("absent.mp3"))


def test_tags_that_are_not_utf8_do_not_matter():
    path = wav("a.wav", np.zeros((1, 16_000)), 16_000)
    tags = b"LIST\x10\0\0\0INFOINAM\x04\0\0\0\xe9t\xe9\0"
    content = path.read_bytes()
    path.write_bytes(content[:36] + tags + content[36:])
    assert (read_audio(path).shape, duration(path)) == ((1, 16_000), 1)
