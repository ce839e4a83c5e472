"""Models that pass through the same blocks several times, with a KV cache for each pass."""

from .model import RMS_NORM, Model, attention, attention_keys, ends, gated_ffn, vectors


def nanbeige() -> Model:
    width, hidden, vocabulary, count = 3072, 10752, 166144, 22
    keys = RMS_NORM | attention_keys(48, 8, 128) | {"feed_forward_length": hidden, "num_loops": 2}
    block = vectors(width, "attn_norm", "ffn_norm") | attention(width, 48, 8, 128) | gated_ffn(width, hidden)
    outside = ends(width, vocabulary)
    return Model("nanbeige-3B", "nanbeige", count, width, vocabulary, 262144, keys, outside, [block] * count)


def hrm_text() -> Model:
    width, hidden, vocabulary, stack, high_cycles, low_cycles = 1536, 4096, 65536, 16, 2, 3
    keys = RMS_NORM | attention_keys(12, 12, 128) | {"feed_forward_length": hidden}
    keys |= {"hrm.layers_per_stack": stack, "hrm.h_cycles": high_cycles, "hrm.l_cycles": low_cycles}
    block = attention(width, 12, 12, 128) | {"attn_gate": (width, width)} | gated_ffn(width, hidden)
    outside = ends(width, vocabulary) | {"hrm.z_l_init!": (width,)}
    del outside["output_norm"]
    layers = stack * high_cycles * (low_cycles + 1)
    return Model("hrm_text-1B", "hrm_text", layers, width, vocabulary, 131072, keys, outside, [block] * (2 * stack))


MODELS = (nanbeige, hrm_text)
