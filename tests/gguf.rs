//! The GGUF parser, and the checks between a header and a model.

mod common;

use common::writer::{ARRAY, Gguf, STRING, U32, preamble, string};
use headroom::engine::TensorType;
use headroom::gguf::limits::*;
use headroom::gguf::{Tensor, Value, check_part_number, group_shards};
use headroom::plan::file_warnings;
use headroom::{
    Bytes, Engine, GgufError, Header, HeaderReader, Model, ModelError, check, merge_shards,
};
use proptest::prelude::*;
use proptest::sample::{Index, select};

const KIMI: &str = "Kimi-K2.6-Q4_K_M-00001-of-00013.gguf";

fn read(bytes: &[u8], length: Option<u64>, chunk_size: usize) -> Result<Header, GgufError> {
    let mut reader = HeaderReader::new(length);
    let outcome = bytes
        .chunks(chunk_size)
        .find_map(|chunk| reader.feed(chunk).transpose());
    outcome.unwrap_or_else(|| Err(reader.cut_short()))
}

fn header_of(file: &Gguf) -> Result<Header, GgufError> {
    read(&file.bytes(), Some(file.file_length()), usize::MAX)
}

fn model_of(file: &Gguf) -> Result<Model, ModelError> {
    Model::new("model.gguf", header_of(file).unwrap())
}

fn warnings(header: Header) -> String {
    let notes = file_warnings(&Model::new("model.gguf", header).unwrap(), Engine::Current);
    notes.into_iter().map(|note| note.to_string()).collect()
}

/// Every kind of item that the reader can stop within.
fn with_everything() -> Gguf {
    let file = Gguf::tiny_llama()
        .tokenizer(20)
        .text("tokenizer.chat_template", &"x".repeat(600));
    file.ints("llama.attention.head_count_kv", &[2, 1])
        .array("scores", 6, 3, &[0; 12])
        .text("general.name", "Tiny")
}

#[test]
fn versions_2_and_3_are_read_alike() {
    let file = Gguf::tiny_llama();
    let header = header_of(&file).unwrap();
    assert_eq!(
        (header.tensors.len(), header.file_size.0, header.missing.0),
        (20, file.file_length(), 0)
    );
    assert_eq!(header.tensors[0].name, "token_embd.weight");
    assert_eq!(
        (header.tensors[0].shape, header.tensors[0].size),
        ([256, 1000, 1, 1], Bytes(512_000))
    );
    assert_eq!(header_of(&Gguf { version: 2, ..file }), Ok(header));
}

#[test]
fn every_type_of_value_is_read() {
    let values: [(u32, &[u8], Value); 11] = [
        (0, &[200], Value::Int(200)),
        (1, &[200], Value::Int(-56)),
        (2, &[0xfe, 0xff], Value::Int(65_534)),
        (3, &[0xfe, 0xff], Value::Int(-2)),
        (4, &[0xff; 4], Value::Int(u32::MAX.into())),
        (5, &[0xff; 4], Value::Int(-1)),
        (6, &1.5f32.to_le_bytes(), Value::Float(1.5)),
        (7, &[1], Value::Int(1)),
        (10, &(1u64 << 40).to_le_bytes(), Value::Int(1 << 40)),
        (11, &(-3i64).to_le_bytes(), Value::Int(-3)),
        (12, &0.25f64.to_le_bytes(), Value::Float(0.25)),
    ];
    for (kind, bytes, value) in values {
        let metadata = header_of(&Gguf::empty().value("key", kind, bytes).int("next", 7))
            .unwrap()
            .metadata;
        assert_eq!(
            (metadata.get("key"), metadata.int("next")),
            (Some(&value), Some(7)),
            "type {kind}"
        );
    }
}

#[test]
fn every_tensor_type_has_ggmls_size() {
    // The id, the name, and the bytes of 256 values.
    let types = "0 F32 1024,1 F16 512,2 Q4_0 144,3 Q4_1 160,6 Q5_0 176,7 Q5_1 192,8 Q8_0 272,9 Q8_1 288,10 Q2_K 84,\
        11 Q3_K 110,12 Q4_K 144,13 Q5_K 176,14 Q6_K 210,15 Q8_K 292,16 IQ2_XXS 66,17 IQ2_XS 74,18 IQ3_XXS 98,\
        19 IQ1_S 50,20 IQ4_NL 144,21 IQ3_S 110,22 IQ2_S 82,23 IQ4_XS 136,24 I8 256,25 I16 512,26 I32 1024,\
        27 I64 2048,28 F64 2048,29 IQ1_M 56,30 BF16 512,34 TQ1_0 54,35 TQ2_0 66,39 MXFP4 136,40 NVFP4 144,41 Q1_0 36,\
        42 Q2_0 72,43 F8_E4M3 256,45 TQ3_1S 128,46 TQ4_1S 160,42 PQ2_0 68,43 MXFP8 264,144 IQ4_KS 140";
    for entry in types.split(',').map(common::words) {
        let (id, size) = (
            entry[0].parse().unwrap(),
            33 * entry[2].parse::<u64>().unwrap(),
        );
        let alone = Gguf::empty().tensor("a", &[256, 33], id, size);
        for file in [alone.clone(), alone.tensor("b", &[256, 33], id, size)] {
            for tensor in header_of(&file).unwrap().tensors {
                assert_eq!(
                    (tensor.kind.map(|kind| kind.name), tensor.size.0),
                    (Some(entry[1].as_str()), size)
                );
            }
        }
    }
}

#[test]
fn an_unknown_type_is_sized_from_its_offsets_with_a_warning() {
    let last = Gguf::tiny_llama().tensor("blk.0.ffn_up.weight", &[256, 512], 777, 40_960);
    for file in [
        last.clone(),
        last.clone().f16("output.weight", &[256, 1000]),
    ] {
        let header = header_of(&file).unwrap();
        assert_eq!(
            (header.tensors[19].kind, header.tensors[19].size),
            (None, Bytes(40_960))
        );
        assert!(warnings(header).contains("unknown type"));
    }
    let cut = read(&last.bytes(), Some(last.bytes().len() as u64), 100);
    assert_eq!(
        cut,
        Err(GgufError::UnknownSize("blk.0.ffn_up.weight".into()))
    );
    let with_twin = last.tensor("output.weight", &[256, 1024], 777, 81_920);
    assert_eq!(
        Header::parse(&with_twin.bytes()).unwrap().tensors[20].size,
        Bytes(81_920)
    );
}

#[test]
fn the_tokenizer_is_skipped_and_per_layer_arrays_are_kept() {
    let metadata = header_of(&with_everything()).unwrap().metadata;
    for key in [
        "tokenizer.ggml.tokens",
        "tokenizer.ggml.token_type",
        "tokenizer.chat_template",
        "scores",
    ] {
        assert_eq!(metadata.get(key), Some(&Value::Skipped), "{key}");
    }
    assert_eq!(
        metadata.ints("llama.attention.head_count_kv"),
        Some(&[2, 1][..])
    );
    assert_eq!(metadata.text("general.name"), Some("Tiny"));
}

#[test]
fn no_more_is_asked_for_than_the_header_and_one_chunk() {
    for (tokens, chunk) in [(0, FIRST_CHUNK_BYTES), (200_000, MAX_CHUNK_BYTES)] {
        let header = Gguf::tiny_llama().tokenizer(tokens).bytes();
        let file = [header.clone(), vec![0; 4 << 20]].concat();
        let (mut reader, mut end) = (HeaderReader::new(None), 0);
        loop {
            let start = end;
            end += reader.next_chunk_size();
            if reader.feed(&file[start..end]).unwrap().is_some() {
                break;
            }
        }
        assert!(
            (header.len()..header.len() + chunk as usize).contains(&end),
            "{end} for {}",
            header.len()
        );
    }
}

#[test]
fn a_header_cut_at_any_byte_says_so() {
    let bytes = with_everything().bytes();
    for length in 1..bytes.len() {
        for chunk_size in [7, usize::MAX] {
            let outcome = read(&bytes[..length], Some(length as u64), chunk_size);
            assert_eq!(outcome, Err(GgufError::CutShort(Bytes(length as u64))));
        }
    }
}

#[test]
fn a_file_cut_in_its_data_is_sized_whole_with_a_warning() {
    let file = Gguf::tiny_llama();
    let header = read(&file.bytes(), Some(file.file_length() - (1 << 20)), 100).unwrap();
    assert_eq!(
        (header.missing, header.file_size.0),
        (Bytes::mib(1), file.file_length())
    );
    assert_eq!(header.tensors, header_of(&file).unwrap().tensors);
    assert!(warnings(header).contains("incomplete: it has 2 MiB of its 3 MiB"));
    assert_eq!(warnings(header_of(&file).unwrap()), "");
}

#[test]
fn each_wrong_kind_of_file_is_named() {
    let big_endian = [&b"GGUF"[..], &3u32.to_be_bytes(), &[0; 16]].concat();
    let files: [(&[u8], GgufError); 11] = [
        (b"", GgufError::Empty),
        (
            b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
            GgufError::LfsPointer,
        ),
        (
            b"<!doctype html><html><head></head></html>",
            GgufError::Html,
        ),
        (b"\xEF\xBB\xBF\r\n<html>", GgufError::Html),
        (
            b"\x3c\x01\0\0\0\0\0\0{\"__metadata__\":{\"format\":\"pt\"}}",
            GgufError::Safetensors,
        ),
        (
            b"tjgg\x03\0\0\0\0\x7d\0\0\0\x10\0\0\0\x01\0\0\x20\0\0\0",
            GgufError::Ggml,
        ),
        (b"lmgg", GgufError::Ggml),
        (b"Entry not found", GgufError::NotGguf),
        (&preamble(1, 0, 0), GgufError::Version(1)),
        (&preamble(4, 0, 0), GgufError::Version(4)),
        (&big_endian, GgufError::BigEndian),
    ];
    for (bytes, error) in files {
        assert_eq!(Header::parse(bytes), Err(error.clone()));
        assert_eq!(read(bytes, None, 1), Err(error));
    }
}

#[test]
fn what_llama_cpp_calls_damaged_is_refused() {
    let one = Gguf::empty().int("key", 1).f16("a", &[32]);
    let files = [
        (
            Gguf {
                keys: [one.keys.clone(), one.keys.clone()].concat(),
                ..one.clone()
            },
            "key \"key\" stands twice",
        ),
        (
            Gguf {
                tensors: [one.tensors.clone(), one.tensors.clone()].concat(),
                ..one.clone()
            },
            "\"a\" stands twice",
        ),
        (Gguf::empty().int("", 1), "without a name"),
        (Gguf::empty().array("key", ARRAY, 1, &[]), "array of arrays"),
        (Gguf::empty().value("key", 13, &[]), "unknown type 13"),
        (
            Gguf::empty().int("general.alignment", 0),
            "not a power of two",
        ),
        (
            Gguf::empty().int("general.alignment", 48),
            "not a power of two",
        ),
        (Gguf::empty().tensor("a", &[33], 2, 18), "broken rows"),
        (
            Gguf::empty().tensor("a", &[32], 1, 128).f16("b", &[32]),
            "does not start where",
        ),
    ];
    for (file, cause) in files {
        let outcome = header_of(&file);
        assert!(
            matches!(&outcome, Err(GgufError::Damaged(why)) if why.contains(cause)),
            "{cause}: {outcome:?}"
        );
    }
}

/// Each input ends at the count, so a reader that waited for what it announces would report a cut file.
#[test]
fn each_limit_is_refused_at_its_count() {
    let key = |rest: &[&[u8]]| [preamble(3, 0, 1), string("key"), rest.concat()].concat();
    let array = |kind: u32, count: u64| {
        key(&[
            &ARRAY.to_le_bytes(),
            &kind.to_le_bytes(),
            &count.to_le_bytes(),
        ])
    };
    let text = |length: u64| key(&[&STRING.to_le_bytes(), &length.to_le_bytes()]);
    let name = |tensors, keys, length: u64| {
        [preamble(3, tensors, keys), length.to_le_bytes().into()].concat()
    };
    let tensor = |shape: &[u64], size| {
        Gguf::empty()
            .tensor("a", shape, 0, size)
            .f16("b", &[1])
            .bytes()
    };
    let files = [
        (preamble(3, MAX_TENSORS + 1, 0), MAX_TENSORS),
        (preamble(3, 0, MAX_KEYS + 1), MAX_KEYS),
        (preamble(3, 0, u64::MAX), MAX_KEYS),
        (name(0, 1, MAX_KEY_BYTES + 1), MAX_KEY_BYTES),
        // A 32-bit usize would take these two for 1.
        (name(0, 1, (1 << 32) + 1), MAX_KEY_BYTES),
        (text((1 << 32) + 1), MAX_HEADER_BYTES),
        (name(1, 0, MAX_TENSOR_NAME_BYTES + 1), MAX_TENSOR_NAME_BYTES),
        (text(MAX_HEADER_BYTES), MAX_HEADER_BYTES),
        (text(u64::MAX), MAX_HEADER_BYTES),
        (array(U32, MAX_HEADER_BYTES / 4), MAX_HEADER_BYTES),
        (array(U32, 1 << 62), MAX_HEADER_BYTES),
        (array(STRING, MAX_HEADER_BYTES / 8), MAX_HEADER_BYTES),
        (
            [array(STRING, 1), u64::MAX.to_le_bytes().into()].concat(),
            MAX_HEADER_BYTES,
        ),
        (tensor(&[1; 5], 4), 4),
        (tensor(&[MAX_DIMENSION + 1], 4), MAX_DIMENSION),
        (tensor(&[MAX_DIMENSION; 4], 4), MAX_TENSOR_VALUES),
        (tensor(&[1], MAX_FILE_BYTES + 1), MAX_FILE_BYTES),
    ];
    for (index, (bytes, expected)) in files.into_iter().enumerate() {
        let outcome = Header::parse(&bytes);
        assert!(
            matches!(outcome, Err(GgufError::OverLimit { limit, .. }) if limit == expected),
            "{index}: {outcome:?}"
        );
    }
    let parts = header_of(&Gguf::empty().int("split.count", MAX_SHARDS + 1)).unwrap();
    let too_many = GgufError::OverLimit {
        what: "number of parts",
        limit: MAX_SHARDS.into(),
    };
    assert_eq!(merge_shards("a.gguf", vec![parts]), Err(too_many));
}

fn shard(name: &str) -> Header {
    Header::parse(&std::fs::read(common::model_path(name)).unwrap()).unwrap()
}

fn kimi_shards() -> Vec<Header> {
    (1..=13)
        .map(|number| shard(&format!("Kimi-K2.6-Q4_K_M-{number:05}-of-00013.gguf")))
        .collect()
}

#[test]
fn shards_make_one_model_in_any_order() {
    let mut parts = kimi_shards();
    assert!(parts[0].tensors.is_empty());
    let size: Bytes = parts.iter().map(|part| part.file_size).sum();
    parts.reverse();
    let whole = merge_shards(KIMI, parts).unwrap();
    assert_eq!((whole.tensors.len(), whole.file_size), (1096, size));
    assert_eq!(whole, common::header(KIMI));
    assert_eq!(Model::new(KIMI, whole).unwrap().summary().layers, 61);
}

#[test]
fn missing_and_foreign_shards_are_named() {
    let mut parts = kimi_shards();
    parts.remove(12);
    parts.remove(0);
    let names = "Kimi-K2.6-Q4_K_M-00001-of-00013.gguf, Kimi-K2.6-Q4_K_M-00013-of-00013.gguf";
    assert_eq!(
        merge_shards(KIMI, parts.clone()),
        Err(GgufError::MissingShards(names.into()))
    );
    let numbers = "part 1 of 13, part 13 of 13";
    assert_eq!(
        merge_shards("renamed.gguf", parts.clone()),
        Err(GgufError::MissingShards(numbers.into()))
    );

    parts.push(shard("GLM-4.5-Air-Q4_K_M-00001-of-00002.gguf"));
    assert!(matches!(
        merge_shards(KIMI, parts),
        Err(GgufError::MismatchedShards(_))
    ));
    let mut parts = kimi_shards();
    parts[5].tensors.pop();
    assert_eq!(
        merge_shards(KIMI, parts),
        Err(GgufError::MismatchedShards("their tensors do not add up"))
    );
}

#[test]
fn swapped_shards_and_those_of_another_model_are_refused() {
    let parts = kimi_shards();
    assert_eq!(check_part_number(KIMI, &parts[0]), Ok(()));
    assert!(
        check_part_number(KIMI, &parts[2])
            .unwrap_err()
            .to_string()
            .contains("really part 3")
    );

    let (mut narrower, mut longer) = (parts.clone(), parts);
    narrower[5]
        .tensors
        .iter_mut()
        .for_each(|tensor| tensor.shape[0] /= 2);
    longer[5]
        .metadata
        .insert("split.tensors.count".into(), Value::Int(2000));
    for parts in [narrower, longer] {
        assert!(matches!(
            merge_shards(KIMI, parts),
            Err(GgufError::MismatchedShards(_))
        ));
    }
}

#[test]
fn a_key_of_the_wrong_length_or_type_is_refused() {
    let llama = Gguf::tiny_llama;
    for (file, cause) in [
        (
            llama().ints("llama.attention.head_count", &[4]),
            "head_count has a length of 1",
        ),
        (
            llama().ints("llama.attention.head_count_kv", &[2; 9]),
            "head_count_kv has a length of 9",
        ),
        (
            llama().ints("llama.feed_forward_length", &[512; 2000]),
            "feed_forward_length",
        ),
        (
            llama().ints("llama.rope.dimension_sections", &[11, 11, 10]),
            "only with 4",
        ),
        (llama().int("llama.block_count", 513), "limit of 512"),
    ] {
        assert!(
            model_of(&file).unwrap_err().to_string().contains(cause),
            "{cause}"
        );
    }
    let wide_alignment = llama().value("general.alignment", 10, &32u64.to_le_bytes());
    assert!(
        header_of(&wide_alignment)
            .unwrap_err()
            .to_string()
            .contains("not a u32")
    );
}

#[test]
fn shards_are_grouped_by_folder_and_name() {
    let paths = [
        "b/m-00002-of-00002.gguf",
        "a/m-00002-of-00002.gguf",
        "a/m-00001-of-00002.gguf",
        "a/m-1-of-2.gguf",
    ];
    let groups = group_shards(&paths);
    let groups: Vec<(&str, &[usize])> = groups
        .iter()
        .map(|group| (group.path.as_str(), &group.files[..]))
        .collect();
    assert_eq!(
        groups,
        [
            (paths[2], &[1, 2][..]),
            (paths[3], &[3]),
            ("b/m-00001-of-00002.gguf", &[0])
        ]
    );
}

#[test]
fn a_gguf_that_is_no_model_is_named() {
    let llama = Gguf::tiny_llama;
    let without = |name: &str| {
        let mut file = llama();
        file.tensors.retain(|tensor| !tensor.name.starts_with(name));
        file
    };
    let files = [
        (
            llama().text("general.architecture", "clip"),
            ModelError::Projector,
        ),
        (llama().text("general.type", "adapter"), ModelError::Adapter),
        (
            llama().text("general.type", "imatrix"),
            ModelError::ImportanceMatrix,
        ),
        (without("").tokenizer(10), ModelError::Vocabulary),
        (
            llama().int("split.count", 2).int("split.tensors.count", 40),
            ModelError::Shard,
        ),
        (
            llama().f16("blk.0.ffn_up.0.weight", &[256, 512]),
            ModelError::SplitExperts,
        ),
        (
            Gguf::empty().f16("a", &[32]),
            ModelError::MissingKey("general.architecture".into()),
        ),
        (
            without("token_embd"),
            ModelError::MissingTensor("token_embd.weight".into()),
        ),
        (without("blk.1"), ModelError::MissingTensor("blk.1".into())),
    ];
    for (file, error) in files {
        assert_eq!(model_of(&file).err(), Some(error));
    }
}

#[test]
fn zero_and_absurd_sizes_are_errors() {
    let zeros = [
        "block_count",
        "context_length",
        "embedding_length",
        "attention.head_count",
        "attention.key_length",
    ];
    let huge = [
        "attention.head_count",
        "attention.value_length",
        "nextn_predict_layers",
    ];
    for (key, value) in zeros
        .map(|key| (key, 0))
        .into_iter()
        .chain(huge.map(|key| (key, u32::MAX)))
    {
        let key = format!("llama.{key}");
        assert_eq!(
            model_of(&Gguf::tiny_llama().int(&key, value)).err(),
            Some(ModelError::BadValue(key))
        );
    }
    let files = [
        Gguf::tiny_llama().int("llama.attention.head_count_kv", 0),
        Gguf::tiny_llama().int("llama.block_count", 1),
        Gguf::tiny_llama().int("llama.expert_count", 8),
        Gguf::tiny_llama()
            .int("llama.expert_count", 8)
            .int("llama.expert_used_count", 9),
        Gguf::tiny_llama().f16("token_embd.weight", &[0, 1000]),
        Gguf::tiny_llama().f16("blk.0.ffn_up.weight", &[256, 0]),
    ];
    for (index, file) in files.iter().enumerate() {
        assert!(
            matches!(model_of(file), Err(ModelError::BadValue(_))),
            "{index}"
        );
    }
}

proptest! {
    #![proptest_config(common::seeded(64))]

    #[test]
    fn any_chunk_size_gives_the_same_header(chunk_size in prop_oneof![1..32usize, 32..3000usize]) {
        let file = with_everything();
        prop_assert_eq!(read(&file.bytes(), Some(file.file_length()), chunk_size), Ok(header_of(&file).unwrap()));
    }

    #[test]
    fn a_changed_byte_gives_the_same_outcome_in_chunks(place: Index, byte: u8) {
        let mut bytes = with_everything().bytes();
        *place.get_mut(&mut bytes) = byte;
        prop_assert_eq!(read(&bytes, None, 5), Header::parse(&bytes));
    }
}

/// A change to a real header that leaves it a valid GGUF. A fuzzer rarely makes one, as the offsets must add up.
#[derive(Clone, Debug)]
enum Change {
    Key(Index, i64),
    DropKey(Index),
    /// These two act on a tensor and on its like in every block.
    Dimension(Index, usize, u64),
    DropTensor(Index),
}

impl Change {
    fn any() -> impl Strategy<Value = Self> {
        let edges = || {
            select(
                &[
                    0,
                    1,
                    2,
                    3,
                    255,
                    1 << 10,
                    1 << 16,
                    1 << 24,
                    1 << 32,
                    i64::MAX,
                ][..],
            )
        };
        prop_oneof![
            3 => (any::<Index>(), edges()).prop_map(|(key, value)| Self::Key(key, value)),
            1 => any::<Index>().prop_map(Self::DropKey),
            3 => (any::<Index>(), 0..4usize, edges()).prop_map(|(at, axis, it)| Self::Dimension(at, axis, it as u64)),
            1 => any::<Index>().prop_map(Self::DropTensor),
        ]
    }

    fn apply(&self, header: &mut Header) {
        let is_size = |(key, value): &(&String, &Value)| {
            matches!(value, Value::Int(_) | Value::Ints(_)) && !key.starts_with("tokenizer.")
        };
        let keys: Vec<String> = header
            .metadata
            .iter()
            .filter(is_size)
            .map(|(key, _)| key.clone())
            .collect();
        let role = |tensor: &Tensor| tensor.name.replace(char::is_numeric, "");
        let roles = Vec::from_iter(std::collections::BTreeSet::from_iter(
            header.tensors.iter().map(role),
        ));
        match self {
            Self::Key(key, value) => {
                _ = header
                    .metadata
                    .insert(key.get(&keys).clone(), Value::Int(*value))
            }
            Self::DropKey(key) => {
                header.metadata = header
                    .metadata
                    .iter()
                    .filter(|(name, _)| *name != key.get(&keys))
                    .map(|(name, value)| (name.clone(), value.clone()))
                    .collect();
            }
            Self::Dimension(at, axis, length) => {
                for tensor in header
                    .tensors
                    .iter_mut()
                    .filter(|tensor| role(tensor) == *at.get(&roles))
                {
                    let (mut long, mut alone) = (tensor.shape, [1; 4]);
                    (long[*axis], alone[*axis]) = (*length, *length);
                    let shape = Tensor::checked_shape(&long)
                        .or(Tensor::checked_shape(&alone))
                        .unwrap_or([1; 4]);
                    (tensor.shape, tensor.kind) = (shape, TensorType::named("F16"));
                    tensor.size = Bytes(2 * tensor.values());
                }
            }
            Self::DropTensor(at) => header
                .tensors
                .retain(|tensor| role(tensor) != *at.get(&roles)),
        }
    }
}

const EXTREME_FLAGS: [&str; 7] = [
    "-c 4096",
    "-c 1 -np 256 -ngl 3 -fa on",
    "-c 16777216 -b 1048576 -ub 1048576 -fa off -np 1",
    "-c 16777216 -b 1048576 -ub 1048576 -fa on -ctk q8_0 -ctv q8_0 -np 256 -kvu --cpu-moe --ctx-checkpoints 2147483647",
    "-c 16777216 -b 1048576 -ub 1048576 -ngl 0 -np 256 --swa-full --embedding",
    "-c 16777216 -b 1048576 -ub 1048576 -np 256 --spec-type draft-mtp --spec-draft-n-max 1024",
    "-c 16777216 -b 1048576 -ub 1048576 -ctk turbo4 -ctv turbo4 -nkvo -md d.gguf",
];

proptest! {
    #![proptest_config(common::seeded(500))]

    /// Tests are built with overflow checks, so arithmetic that would wrap in a release fails here.
    #[test]
    fn extreme_sizes_are_refused_or_counted_in_full(
        name in select(common::model_names()),
        changes in prop::collection::vec(Change::any(), 1..4),
        flags in select(&EXTREME_FLAGS[..]),
        engine in select(&Engine::ALL[..]),
        cards in select(vec![&[][..], &["1080 Ti"], &["3090", "4090"]]),
    ) {
        let mut header = common::header(&name);
        changes.iter().for_each(|change| change.apply(&mut header));
        let Ok(mut model) = Model::new(&name, header) else { return Ok(()) };
        model.draft = Some(Box::new(model.clone()));
        let Ok(plan) = check(&model, &common::machine(cards), engine, &common::words(flags)) else { return Ok(()) };
        let counted = plan.footprint.vram_needed() + plan.footprint.host.needed();
        let first_block = model.header.tensors.iter().filter(|tensor| tensor.name.starts_with("blk.0."));
        prop_assert!(counted >= first_block.map(|tensor| tensor.size).sum());
        prop_assert!(model.summary().active_parameters <= model.summary().parameters);
    }
}
