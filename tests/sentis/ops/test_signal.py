import numpy as np
import pytest
from oracle import assert_close, check, noise, one_node, run

from sentis import BackendType


def parts(numbers):
    return np.stack([numbers.real, numbers.imag], -1).astype(np.float32)


@pytest.mark.parametrize("size", [600, 521], ids=["composite", "prime"])
def test_long_transforms(size):
    x = noise(2, size, 1)
    assert_close(run(*one_node("DFT", x, onesided=1), BackendType.CPU), [parts(np.fft.rfft(x[..., 0]))])


@pytest.mark.parametrize("size", [1, 5, 8, 2 * 521, 48_000])
def test_inverse_transforms_cut_or_pad_their_input(size):
    spectrum = noise(7, 2) + 1j * noise(7, 2, seed=1)
    case = one_node("DFT", parts(spectrum), size, 0, inverse=1)
    assert_close(run(*case, BackendType.CPU), [parts(np.fft.ifft(spectrum, size, 0))])
    case = one_node("DFT", parts(spectrum), size, 0, inverse=1, onesided=1)
    assert_close(run(*case, BackendType.CPU), [np.fft.irfft(spectrum, size, 0)[..., None]])


def test_stft_of_a_signal_without_its_last_axis(backend):
    check(*one_node("STFT", noise(2, 40), 7, noise(12), 12, constant=[1, 3]), backend)


@pytest.mark.parametrize(("bands", "size", "lowest", "highest"), [(40, 512, 20, 7600), (80, 400, 0, 8000)])
def test_mel_filters(bands, size, lowest, highest):
    case = one_node("MelWeightMatrix", bands, size, 16_000, np.float32(lowest), np.float32(highest))
    check(*case, BackendType.CPU)
