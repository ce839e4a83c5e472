//! Links: what they carry, what they leave out, and what they refuse.

mod common;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use common::writer::Gguf;
use headroom::hub::RepositoryFile;
use headroom::link::{
    self, Choices, File, Key, LinkError, MAX_FILES, MAX_INFLATED_BYTES, MAX_LINK_BYTES, Settings,
};
use headroom::model::Projector;
use headroom::{Bytes, Engine, Header, Model, Tokens, Wishes, plan};
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib;
use proptest::prelude::*;

const QWEN: &str = "Qwen3-8B-Q5_K_M.gguf";
/// Leaves room for the page's address within 2,000 characters.
const LONGEST_FRAGMENT: usize = 1900;

fn local(name: &str) -> File {
    File {
        path: name.into(),
        header: common::header(name),
        origin: None,
    }
}

fn encode(settings: &Settings, files: &[File]) -> String {
    let texts: Vec<String> = files.iter().map(File::write).collect();
    link::encode(
        settings,
        &texts.iter().map(String::as_str).collect::<Vec<_>>(),
    )
}

fn link_of_text(text: &str) -> String {
    format!(
        "1.{}",
        URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(text.as_bytes(), 1))
    )
}

fn text_of_link(fragment: &str) -> String {
    String::from_utf8(
        decompress_to_vec_zlib(&URL_SAFE_NO_PAD.decode(&fragment[2..]).unwrap()).unwrap(),
    )
    .unwrap()
}

fn model_of(file: &File) -> Model {
    Model::new(&file.path, file.header.clone()).unwrap()
}

#[test]
fn every_model_has_a_short_link_that_gives_the_same_plans() {
    for name in common::model_names() {
        let fragment = encode(&Settings::default(), &[local(&name)]);
        assert!(
            fragment.len() <= LONGEST_FRAGMENT,
            "{name}: {}",
            fragment.len()
        );
        let (linked, original) = (
            model_of(&link::decode(&fragment).unwrap().1[0]),
            common::model(&name),
        );
        assert_eq!(linked.summary(), original.summary());
        for (engine, cards) in [
            (Engine::Current, &["1080 Ti"][..]),
            (Engine::B9222, &["3090", "4090"]),
        ] {
            let (mut wishes, machine) = (Wishes::default(), common::machine(cards));
            wishes.engine = engine;
            let outcome = |model| {
                plan(model, &machine, &wishes).map(|plan| headroom::report::plan_json(&plan))
            };
            assert_eq!(outcome(&linked), outcome(&original), "{name} on {engine}");
        }
    }
}

#[test]
fn a_projector_and_a_repository_come_through() {
    let name = "mmproj-gemma-3-12b-F16.gguf";
    let origin = RepositoryFile {
        repository: "o/r".into(),
        revision: "refs/pr/1".into(),
        path: "a b/m..gguf".into(),
    };
    let remote = File {
        path: origin.path.clone(),
        origin: Some(origin),
        ..local(QWEN)
    };
    let (_, files) = link::decode(&encode(
        &Settings::default(),
        &[local(name), remote.clone()],
    ))
    .unwrap();
    let (linked, original) = (
        Projector::new(name, files[0].header.clone()).unwrap(),
        common::projector(name),
    );
    assert_eq!(
        (&linked.encoders, linked.weight_bytes()),
        (&original.encoders, original.weight_bytes())
    );
    assert_eq!(
        (&files[1].path, &files[1].origin),
        (&remote.path, &remote.origin)
    );
}

#[test]
fn a_link_holds_no_local_path_and_no_key() {
    let mut settings = Settings::default();
    for key in [Key::Folder, Key::Program, Key::KeyFile, Key::Endpoint] {
        settings.set(key, "/home/private");
    }
    settings.set(
        Key::Command,
        "HF_TOKEN=private /private/llama-server -m /private/m.gguf --api-key private",
    );
    for path in [
        "/home/private/m",
        "C:\\private\\m",
        "C:/private/m",
        "./private/m",
        "~/private/m/",
        "a/private/m",
    ] {
        let bytes = Gguf::tiny_llama()
            .text("general.name", path)
            .text("general.source.url", "private")
            .bytes();
        let file = File {
            path: "/home/private/m.gguf".into(),
            header: Header::parse(&bytes).unwrap(),
            origin: None,
        };
        let text = text_of_link(&encode(&settings, &[file]));
        assert!(
            !text.contains("private") && text.contains("K general.name sm\n"),
            "{text}"
        );
    }
}

#[test]
fn a_link_sets_no_local_setting_and_names_no_folder() {
    let text = "S endpoint http://localhost\nS program rm\nS folder /\nS key-file /k\nS from-the-future 1\nS ctx 8k\n\
        S command LD_PRELOAD=a.so llama-server -m /a/m.gguf\n\
        F 1 0 /etc/a.gguf\nF 1 0 ../../b.gguf o/r main\nF 1 0 ~/c.gguf o/r main\nF 1 0 x/d.gguf --o/r main\n";
    let (settings, files) = link::decode(&link_of_text(text)).unwrap();
    let mut expected = Settings::default();
    expected.set(Key::Context, "8k");
    expected.set(Key::Command, "llama-server -m m.gguf");
    assert_eq!(settings, expected);
    let places: Vec<_> = files
        .iter()
        .map(|file| (file.path.as_str(), file.origin.is_some()))
        .collect();
    assert_eq!(
        places,
        [
            ("a.gguf", false),
            ("b.gguf", false),
            ("c.gguf", false),
            ("d.gguf", false)
        ]
    );
}

#[test]
fn a_link_survives_mail_and_punctuation() {
    let fragment = encode(&Settings::default(), &[local(QWEN)]);
    let (start, end) = fragment.split_at(70);
    let endings = [".", ").", "!", "]", "==", "%3E"].map(|ending| format!("#{fragment}{ending}"));
    for mangled in endings
        .into_iter()
        .chain([format!("{start}\r\n {end}"), format!("{start}%20{end}")])
    {
        assert_eq!(
            link::decode(&mangled).unwrap(),
            link::decode(&fragment).unwrap()
        );
    }
}

#[test]
fn a_link_cut_at_any_character_is_damaged() {
    let fragment = encode(&Settings::default(), &[local(QWEN)]);
    for length in 0..fragment.len() {
        assert_eq!(
            link::decode(&fragment[..length]),
            Err(LinkError::Damaged),
            "{length}"
        );
    }
    assert_eq!(
        link::decode(&fragment.replacen('1', "2", 1)),
        Err(LinkError::Newer)
    );
}

#[test]
fn lines_that_make_no_sense_are_damaged() {
    let lines = [
        "X",
        "F 1",
        "K a ix",
        "T a 33 Q4_0",
        "T a 1x1x1x1x1 F16",
        "T a 4294967297 F16",
        "T a 1 F16 0-1",
    ];
    for line in lines.into_iter().chain([
        "T blk.#.a 1 F16 65536",
        "T a 1 18446744073709551615",
        "T a 1 F17",
    ]) {
        assert_eq!(
            link::decode(&link_of_text(&format!("F 1 0 m\n{line}\n"))),
            Err(LinkError::Damaged),
            "{line}"
        );
    }
}

#[test]
fn each_limit_is_named() {
    let keys = |count| {
        format!(
            "F 1 0 m\n{}",
            (0..count)
                .map(|key| format!("K {key:04} i1\n"))
                .collect::<String>()
        )
    };
    let links = [
        (format!("1.{}", "A".repeat(MAX_LINK_BYTES)), "1 MiB"),
        (link_of_text(&"S".repeat(MAX_INFLATED_BYTES + 1)), "8 MiB"),
        (
            link_of_text(&"F 1 0 m\n".repeat(MAX_FILES + 1)),
            "500 files",
        ),
        (
            link_of_text("F 1 0 m\nT blk.#.a 1 F16 0-65535\nT b 1 F16\n"),
            "tensors",
        ),
        (
            link_of_text(&"F 1 0 m\nT blk.#.a 1 F16 0-65535\n".repeat(8)),
            "tensors",
        ),
        (link_of_text(&keys(4097)), "keys"),
        (link_of_text(&keys(4000).repeat(26)), "keys"),
    ];
    for (fragment, limit) in links {
        let error = link::decode(&fragment).map(|_| ());
        assert!(
            matches!(error, Err(LinkError::OverLimit(named)) if named.contains(limit)),
            "{limit}: {error:?}"
        );
    }
}

/// These files are never written again: every later version must open them.
fn version_1(name: &str) -> (Settings, Choices, Vec<File>) {
    let path = common::in_repository(&format!("tests/fixtures/links/v1-{name}.link"));
    let (settings, files) = link::decode(&std::fs::read_to_string(path).unwrap()).unwrap();
    let choices = Choices::read(&settings);
    assert_eq!(choices.problems, []);
    (settings, choices, files)
}

fn flags(choices: &Choices) -> String {
    choices
        .wishes
        .flags
        .iter()
        .flat_map(|flag| flag.words())
        .cloned()
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn version_1_with_the_defaults_opens() {
    let (_, choices, files) = version_1("defaults");
    assert_eq!(
        (choices.wishes.engine, choices.wishes.context),
        (Engine::Current, Tokens(128_000))
    );
    assert_eq!(
        flags(&choices),
        "-b 2048 -ub 512 -np 1 --host 127.0.0.1 --port 8080"
    );
    assert_eq!(
        (choices.machines.len(), choices.machines[3].name()),
        (5, "RTX 4090".into())
    );
    assert_eq!(choices.machines[0].ram, Bytes::mib(32_768));
    assert_eq!(model_of(&files[0]).summary(), common::model(QWEN).summary());
}

#[test]
fn version_1_with_a_projector_and_every_kind_of_setting_opens() {
    let (_, choices, files) = version_1("vision");
    let wishes = &choices.wishes;
    assert_eq!(
        (wishes.engine, wishes.context, wishes.uses_mtp),
        (Engine::B9222, Tokens(65_536), true)
    );
    assert_eq!(
        [wishes.cache_type_k, wishes.cache_type_v].map(|kind| kind.unwrap().name()),
        ["q4_0"; 2]
    );
    assert_eq!(
        flags(&choices),
        "-b 1024 -ub 256 -np 2 --kv-unified --alias my model --host 127.0.0.1 --port 9000 --metrics --temp 0.6"
    );
    let machines: Vec<String> = choices
        .machines
        .iter()
        .map(|machine| machine.name())
        .collect();
    assert_eq!(machines, ["2 × RTX 3090", "20000 MiB GPU", "No GPU"]);
    assert_eq!(
        (choices.machines[0].ram, choices.machines[0].reserve),
        (Bytes::mib(65_536), Some(Bytes::mib(500)))
    );
    assert_eq!(choices.cpu.pinning.cpu_list().as_deref(), Some("0,2"));
    let summary = model_of(&files[0]).summary();
    assert_eq!(
        (
            summary.layers,
            summary.mtp_blocks,
            summary.experts,
            summary.experts_used
        ),
        (40, 1, 256, 8)
    );
    assert_eq!(
        Projector::new(&files[1].path, files[1].header.clone())
            .unwrap()
            .kind,
        "qwen3vl_merger"
    );
}

#[test]
fn version_1_with_a_comparison_and_a_command_opens() {
    let (settings, choices, files) = version_1("comparison");
    assert_eq!(
        settings.get(Key::Command),
        "llama-server -m model.gguf -c 4096 --api-key REMOVED"
    );
    assert_eq!(
        choices
            .pairs
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>(),
        ["turbo4/turbo4", "q8_0/q8_0"]
    );
    let facts = |file: &File| {
        (
            model_of(file).summary().architecture,
            file.header.tensors.len(),
        )
    };
    assert_eq!(facts(&files[0]), ("deepseek2".into(), 1096));
    let origin = files[0].origin.as_ref().unwrap();
    assert_eq!(
        origin.url(""),
        "/owner/Kimi-GGUF/resolve/main/Q4_K_M/Kimi-K2.6-Q4_K_M-00001-of-00013.gguf"
    );
    for file in &files[1..] {
        assert_eq!(
            model_of(file).summary(),
            common::model(&file.path).summary()
        );
    }
    assert_eq!(files.len(), 3);
}

proptest! {
    #![proptest_config(common::seeded(64))]

    #[test]
    fn any_text_in_a_setting_or_a_name_comes_back(text in "[ -.0-\\[\\n\\r\\té#%]{1,20}") {
        let mut settings = Settings::default();
        settings.set(Key::Alias, &text);
        let header = Header::parse(&Gguf::empty().f16(&text, &[1]).bytes()).unwrap();
        let files = vec![File { path: text, header, origin: None }];
        prop_assert_eq!(link::decode(&encode(&settings, &files)), Ok((settings, files)));
    }
}
