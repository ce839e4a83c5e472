use super::*;
use crate::engine::Generation::{Current, May2026};
use crate::gguf::Value;

const TRANSFORMER: &str =
    "block_count=8 embedding_length=1024 attention.head_count=16 attention.head_count_kv=4";
const STATE_SPACE: &str =
    "ssm.conv_kernel=4 ssm.inner_size=2048 ssm.state_size=16 ssm.group_count=2";

/// A small transformer with `changes`, written as `key=1 key=1,0,1`.
fn metadata(architecture: &str, changes: &str) -> Metadata {
    let pairs = TRANSFORMER
        .split_whitespace()
        .chain(changes.split_whitespace())
        .map(|pair| {
            let (key, value) = pair.split_once('=').unwrap();
            let numbers: Vec<i64> = value
                .split(',')
                .map(|number| number.parse().unwrap())
                .collect();
            (
                format!("{architecture}.{key}"),
                if let [one] = numbers[..] {
                    Value::Int(one)
                } else {
                    Value::Ints(numbers)
                },
            )
        });
    pairs
        .chain([(
            "general.architecture".to_owned(),
            Value::Text(architecture.to_owned()),
        )])
        .collect()
}

fn states(architecture: &str, changes: &str) -> Vec<LayerState> {
    layer_states(&metadata(architecture, changes), Current).unwrap()
}

/// A character for each layer: Full, Sliding, Recurrent, Both, the layer shared with, no cache (x), nothing (-).
fn layout(architecture: &str, changes: &str, generation: Generation) -> String {
    let symbol = |state: LayerState| match (state.attention, state.recurrent) {
        (None, None) => '-',
        (None, Some(_)) => 'R',
        (Some(_), Some(_)) => 'B',
        (Some(attention), None) => match (attention.cache, attention.window) {
            (Cache::Own, None) => 'F',
            (Cache::Own, Some(_)) => 'S',
            (Cache::SharedWith(layer), _) => char::from_digit(layer as u32, 36).unwrap(),
            (Cache::None, _) => 'x',
        },
    };
    layer_states(&metadata(architecture, changes), generation)
        .unwrap()
        .into_iter()
        .map(symbol)
        .collect()
}

#[test]
fn head_lengths_default_to_a_share_of_the_width() {
    let lengths = |changes| {
        states("llama", changes)[0]
            .attention
            .map(|shape| (shape.key_length, shape.value_length))
    };
    assert_eq!(lengths(""), Some((64, 64)));
    assert_eq!(lengths("attention.key_length=192"), Some((192, 64)));
}

#[test]
fn the_architecture_decides_which_layers_slide() {
    for (architecture, expected) in [
        ("gpt-oss", "SFSFSFSF"),
        ("gemma3", "SSSSSFSS"),
        ("smallthinker", "FSSSFSSS"),
        ("phi3", "FFFFFFFF"),
        ("exaone4", "FFFFFFFF"),
        ("unlisted", "FFFFFFFF"),
    ] {
        assert_eq!(
            layout(architecture, "attention.sliding_window=128", Current),
            expected,
            "{architecture}"
        );
    }
}

#[test]
fn some_architectures_fix_the_window() {
    let window = |architecture, changes| states(architecture, changes)[2].attention.unwrap().window;
    assert_eq!(window("gemma2", ""), Some(Tokens(4096)));
    assert_eq!(window("gemma3", ""), None);
    assert_eq!(
        window("llama4", "attention.sliding_window=5"),
        Some(Tokens(8192))
    );
    assert_eq!(window("llama4", "attention.sliding_window=0"), None);
    assert_eq!(
        window("smallthinker", "attention.sliding_window=5"),
        Some(Tokens(4096))
    );
    assert_eq!(
        window("exaone4", "block_count=65 nextn_predict_layers=1"),
        Some(Tokens(4096))
    );
}

#[test]
fn the_file_can_change_the_pattern() {
    let listed = "attention.sliding_window_pattern=1,1,0,0,1,1,0,0";
    assert_eq!(layout("gemma2", listed, Current), "SSFFSSFF");
    assert_eq!(layout("gemma2", listed, May2026), "SFSFSFSF");
    assert_eq!(
        layout("gemma2", "attention.sliding_window_pattern=3", May2026),
        "SSFSSFSS"
    );
    assert_eq!(
        layout("gemma2", "attention.sliding_window_pattern=0", Current),
        "SSSSSSSS"
    );
}

#[test]
fn late_gemma_layers_share_a_cache_of_their_own_kind() {
    let gemma4 = "attention.sliding_window=512 attention.sliding_window_pattern=1,1,1,0,1,1,1,0 \
                  attention.shared_kv_layers=4 attention.key_length=512 attention.key_length_swa=256";
    assert_eq!(layout("gemma4", gemma4, Current), "SSSF2223");
    let lengths: Vec<_> = states("gemma4", gemma4)
        .iter()
        .map(|state| state.attention.unwrap().key_length)
        .collect();
    assert_eq!(lengths, [256, 256, 256, 512, 256, 256, 256, 512]);
    assert_eq!(
        &layout(
            "gemma3n",
            "block_count=25 attention.sliding_window=512",
            Current
        )[18..],
        "SFiiiij"
    );
}

#[test]
fn latent_attention_needs_both_keys_and_an_architecture_that_reads_them() {
    let is_latent =
        |architecture, changes| states(architecture, changes)[0].attention.unwrap().latent;
    let both = "attention.key_length_mla=192 attention.value_length_mla=128";
    assert!(is_latent("deepseek2", both));
    assert!(!is_latent("deepseek2", "attention.key_length_mla=192"));
    assert!(!is_latent("minicpm3", both));
}

#[test]
fn hybrids_mark_their_recurrent_layers_in_different_ways() {
    let sparse = "attention.head_count_kv=0,0,4,0,0,0,4,0";
    let listed = "attention.recurrent_layers=0,1,1,1,1,1,1,0";
    for (architecture, changes, generation, expected) in [
        ("mamba2", "", Current, "RRRRRRRR"),
        ("falcon-h1", "", Current, "BBBBBBBB"),
        ("jamba", sparse, Current, "RRFRRRFR"),
        ("deci", sparse, Current, "--F---F-"),
        ("unlisted", sparse, Current, "RRFRRRFR"),
        ("unlisted", "", Current, "FFFFFFFF"),
        (
            "nemotron_h",
            &format!("{sparse} feed_forward_length=0,9,0,9,0,9,0,9"),
            Current,
            "R-F-R-F-",
        ),
        ("qwen35", "full_attention_interval=2", Current, "RFRFRFRF"),
        ("qwen35", listed, Current, "FRRRRRRF"),
        ("qwen35", listed, May2026, "RRRFRRRF"),
    ] {
        assert_eq!(
            layout(
                architecture,
                &format!("{STATE_SPACE} {changes}"),
                generation
            ),
            expected,
            "{architecture}"
        );
    }
}

#[test]
fn each_kind_of_recurrence_has_its_own_size() {
    let short = "shortconv.l_cache=3 attention.sliding_window=8";
    for (architecture, changes, conv, state) in [
        ("mamba", STATE_SPACE, 3 * 2048, 16 * 2048),
        ("mamba2", STATE_SPACE, 3 * (2048 + 2 * 2 * 16), 16 * 2048),
        ("rwkv7", "wkv.head_size=64", 2 * 1024, 64 * 1024),
        (
            "lfm2",
            "shortconv.l_cache=3 attention.head_count_kv=0",
            2 * 1024,
            0,
        ),
        (
            "kimi-linear",
            "ssm.conv_kernel=4 kda.head_dim=32 attention.head_count_kv=0",
            9 * 16 * 32,
            16 * 32 * 32,
        ),
        ("minimax-01", "", 0, 16 * 64 * 64),
        ("zaya1", "ssm.conv_kernel=2", 2 * (16 + 4) * 64, 4 * 64 / 2),
        (
            "inkling2",
            &format!("{short} attention.head_count_kv=4,4,8,4,4,4,4,4"),
            2 * (2 * 8 * 64 + 2 * 1024),
            0,
        ),
    ] {
        assert_eq!(
            states(architecture, changes)[0].recurrent,
            Some(Recurrent { conv, state }),
            "{architecture}"
        );
    }
}

#[test]
fn mtp_blocks_attend_and_seldom_have_a_cache_in_the_main_context() {
    let mtp =
        format!("{STATE_SPACE} block_count=5 nextn_predict_layers=1 attention.sliding_window=128");
    assert_eq!(layout("qwen35", &mtp, Current), "RRRFx");
    assert_eq!(layout("glm4moe", &mtp, May2026), "FFFFx");
    assert_eq!(layout("deepseek2", &mtp, May2026), "FFFFF");
    assert_eq!(layout("exaone-moe", &mtp, Current), "SSSFx");
    assert_eq!(layout("exaone-moe", &mtp, May2026), "SSSFS");
    let nemotron = format!("{mtp} attention.head_count_kv=0,0,4,0,4 feed_forward_length=0,9,0,9,9");
    assert_eq!(layout("nemotron_h_moe", &nemotron, Current), "R-F-x");
}

#[test]
fn encoders_keep_nothing() {
    assert_eq!(layout("bert", "", Current), "xxxxxxxx");
    let lfm2 = "block_count=2 shortconv.l_cache=3 attention.head_count_kv=0,4 attention.causal=0";
    assert_eq!(layout("lfm2", lfm2, Current), "RF");
    assert_eq!(
        layout("lfm2", &format!("{lfm2} decision.block_count=1"), Current),
        "-x"
    );
}

#[test]
fn an_unmodelled_architecture_needs_only_its_block_count() {
    assert_eq!(
        layout("wavtokenizer-dec", "attention.head_count=0", Current),
        "--------"
    );
}

#[test]
fn a_bad_value_is_blamed_on_its_key() {
    for (architecture, changes, key) in [
        ("llama", "block_count=0", "block_count"),
        ("llama", "block_count=513", "block_count"),
        ("llama", "nextn_predict_layers=8", "nextn_predict_layers"),
        ("llama", "attention.head_count=0", "attention.head_count"),
        (
            "llama",
            "attention.head_count=0 attention.head_count_kv=0",
            "attention.head_count",
        ),
        (
            "llama",
            "attention.head_count_kv=-1",
            "attention.head_count_kv",
        ),
        (
            "llama",
            "attention.head_count_kv=4,4",
            "attention.head_count_kv",
        ),
        ("llama", "attention.key_length=0", "attention.key_length"),
        (
            "llama",
            "attention.head_count_kv=1000000 attention.key_length=1000000",
            "attention.key_length",
        ),
        (
            "qwen35",
            "full_attention_interval=0",
            "full_attention_interval",
        ),
        (
            "gemma4",
            "attention.sliding_window=8 attention.shared_kv_layers=9",
            "attention.shared_kv_layers",
        ),
    ] {
        let error = layer_states(&metadata(architecture, changes), Current).unwrap_err();
        assert_eq!(
            error,
            ModelError::BadValue(format!("{architecture}.{key}")),
            "{changes}"
        );
    }
}

#[test]
fn a_missing_key_is_named() {
    let missing = |key: &str| Err(ModelError::MissingKey(key.to_owned()));
    assert_eq!(
        layer_states(&Metadata::default(), Current),
        missing("general.architecture")
    );
    assert_eq!(
        layer_states(&metadata("cohere2", ""), Current),
        missing("cohere2.attention.sliding_window")
    );
    assert_eq!(
        layer_states(&metadata("rwkv7", ""), Current),
        missing("rwkv7.wkv.head_size")
    );
}

#[test]
fn extreme_values_give_an_error_or_bounded_sizes() {
    let sound = format!(
        "{TRANSFORMER} {STATE_SPACE} wkv.head_size=64 kda.head_dim=32 shortconv.l_cache=3 token_shift_count=2 \
         full_attention_interval=4 attention.sliding_window=8 attention.sliding_window_pattern=2 \
         attention.key_length=64 attention.value_length=64 attention.shared_kv_layers=2 nextn_predict_layers=1 \
         attention.head_count_kv=0,4,0,4,0,4,0,4"
    );
    let keys: Vec<_> = sound
        .split_whitespace()
        .map(|pair| pair.split_once('=').unwrap().0)
        .collect();
    let mut changes: Vec<_> = keys
        .iter()
        .flat_map(|key| [-1, 0, 1 << 24, i64::MAX].map(|value| format!("{key}={value}")))
        .collect();
    let all_huge: Vec<_> = keys
        .iter()
        .map(|key| format!("{key}={}", 1 << 24))
        .collect();
    changes.push(format!(
        "{} block_count=8 nextn_predict_layers=0",
        all_huge.join(" ")
    ));
    for architecture in Architecture::names() {
        for change in &changes {
            let result = layer_states(
                &metadata(architecture, &format!("{sound} {change}")),
                Current,
            );
            for state in result.unwrap_or_default() {
                let row = state.attention.map_or(1, |shape| {
                    shape.kv_heads * shape.key_length.max(shape.value_length)
                });
                let kept = state
                    .recurrent
                    .map_or(0, |sizes| sizes.conv.max(sizes.state));
                assert!(
                    (1..=1 << 32).contains(&row) && kept <= 1 << 32,
                    "{architecture} {change}"
                );
            }
        }
    }
}
