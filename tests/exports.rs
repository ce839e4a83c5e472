//! Exports, read back by a real shell and by real parsers: a name stays text in each.
#![cfg(unix)]

mod common;

use common::shell::{ECHO, echoed, install, path_with};
use headroom::export::*;
use headroom::hardware::{Pinning, System};
use headroom::hub::RepositoryFile;
use headroom::launch::{Flag, Launch, LoadMode};
use headroom::pasted::Command;
use headroom::{Engine, Model, Wishes};
use proptest::prelude::*;
use serde_json::Value;
use yaml_rust2::{Yaml, YamlLoader};

const NAMES: [&str; 20] = [
    "two words",
    "it's",
    "say \"hi\"",
    "it’s “fine”",
    "$(echo run)",
    "`echo run`",
    "${PORT} $HOME",
    "100% %h",
    "a #b",
    "a;b",
    "-dash",
    "a\nb",
    "a\\\n# b",
    "a\r\n[b]\nc = d",
    "end\\",
    "a: {b} &c *d |e <f> !g ~",
    "\u{1b}[31m\t",
    "模型\u{2028}\u{85}",
    "_a_ **b** [c](d) &amp;",
    "=1+1",
];

fn model(name: &str) -> Model {
    let header = common::header("Llama-3.2-3B-Q5_K_M.gguf");
    Model::new(&format!("{name}.gguf"), header).unwrap()
}

fn job_with(name: &str, wishes: &Wishes) -> Job {
    let plan = headroom::plan(&model(name), &common::machine(&["4090"]), wishes).unwrap();
    let mut job = Job::new(&plan, DEFAULT_PROGRAM, None);
    // A backslash would end a Windows folder, and so shorten the alias.
    job.name = name.into();
    job
}

fn job(name: &str) -> Job {
    job_with(name, &Wishes::default())
}

fn write(format: Format, job: &Job) -> String {
    format.write(job, &common::machine(&["4090"])).unwrap()
}

fn run_in_shell(script: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    install(
        folder.path(),
        "llama-server",
        &format!("[ -z \"$SHOWN\" ] || printf '%s\\0' \"$SHOWN\"; {ECHO}"),
    );
    install(folder.path(), "taskset", ECHO);
    install(folder.path(), "hf", ECHO);
    let mut shell = std::process::Command::new("sh");
    let output = shell
        .args(["-c", script])
        .env("PATH", path_with(folder.path()))
        .env("HOME", "/my home")
        .output();
    let output = output.unwrap();
    assert!(
        output.status.success(),
        "{script}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    echoed(&output.stdout)
}

#[test]
fn the_shell_passes_each_name_as_it_is() {
    for name in NAMES {
        let mut job = job(name);
        job.launch.environment.push(format!("SHOWN={name}"));
        let expected = [vec![name.to_string()], job.launch.argv()].concat();
        assert_eq!(expected[1..3], ["-m".into(), format!("{name}.gguf")]);
        assert_eq!(run_in_shell(&posix_line(&job)), expected);
        assert_eq!(run_in_shell(&write(Format::Shell, &job)), expected);
        assert!(
            !posix_line(&job).contains(['\u{1b}', '\r', '\t']),
            "a terminal would act on {name:?}"
        );
    }
}

#[test]
fn the_shell_expands_only_the_home_folder_and_pins() {
    let mut job = job("~/my models/$a");
    job.cpu_list = Some("0,2".into());
    assert_eq!(
        run_in_shell(&posix_line(&job))[..5],
        [
            "-c",
            "0,2",
            "llama-server",
            "-m",
            "/my home/my models/$a.gguf"
        ]
    );
}

#[test]
fn a_pinning_sets_the_threads_unless_the_user_has() {
    let mut wishes = Wishes::default();
    wishes.flags.push(Flag::with("-t", &3));
    let plan = headroom::plan(&model("m"), &common::machine(&["4090"]), &wishes).unwrap();
    let launch = Job::new(&plan, DEFAULT_PROGRAM, Some(&Pinning::of_count(8))).launch;
    assert_eq!(
        (
            launch.value_of("--threads"),
            launch.value_of("--threads-batch")
        ),
        (Some("3"), Some("8"))
    );
}

#[test]
fn each_export_of_a_command_can_be_pasted_back() {
    let mut job = job("~/my models/m");
    (job.name, job.cpu_list) = ("m".into(), Some("0,2".into()));
    for format in [Format::Shell, Format::Systemd] {
        assert_eq!(
            Command::read(&write(format, &job)).unwrap().argv,
            job.launch.argv(),
            "{format:?}"
        );
    }
    job.launch.model = Some("/my models/m.gguf".into());
    for format in [Format::PowerShell, Format::LlamaSwap] {
        let parsed = Command::read(&write(format, &job))
            .unwrap()
            .parse(Engine::Current);
        assert_eq!(
            Launch {
                kept: job.launch.kept.clone(),
                ..parsed.launch
            },
            job.launch,
            "{format:?}"
        );
    }
}

#[test]
fn powershell_gets_literal_strings() {
    let script = write(Format::PowerShell, &job("it’s 'a' $(b) `c\n"));
    assert!(
        script.starts_with(
            "\u{feff}& llama-server `\n  -m 'it’’s ''a'' $(b) `c\n.gguf' `\n  -c 128000 `\n"
        ),
        "{script}"
    );
    assert!(write(Format::PowerShell, &job("~\\a")).contains("-m ($HOME + '\\a.gguf') `"));
    assert!(
        Format::PowerShell
            .write(&job("--%"), &common::machine(&[]))
            .unwrap_err()
            .contains("cannot pass")
    );
}

#[test]
fn a_unit_escapes_what_systemd_expands_and_sets_its_limits() {
    let mut wishes = Wishes::default();
    wishes.load_mode = LoadMode::Locked;
    let mut job = job_with("100% \"${A}\"\nExecStop=b\\", &wishes);
    job.cpu_list = Some("0,2".into());
    let unit = write(Format::Systemd, &job);
    let lines: Vec<&str> = unit.lines().collect();
    let memlock = format!("LimitMEMLOCK={}K", job.lock_limit_kib.unwrap());
    let description = "Description=llama-server for 100%% \"${A}\" ExecStop=b ";
    for line in [
        r#"  -m "100%% \"$${A}\"\x0aExecStop=b\\.gguf" \"#,
        "CPUAffinity=0,2",
        &memlock,
        description,
    ] {
        assert!(lines.contains(&line), "{line} is not in {unit}");
    }
}

fn yaml(text: &str) -> Yaml {
    YamlLoader::load_from_str(text)
        .unwrap_or_else(|error| panic!("{error}: {text}"))
        .remove(0)
}

/// What llama-swap does with `cmd`: macros, comment lines, continuations, and then a shell's quoting.
fn as_llama_swap_splits(cmd: &str) -> Vec<String> {
    let cmd = cmd.replace("${PORT}", "5800");
    assert!(
        !cmd.contains("${"),
        "llama-swap would refuse an unknown macro in {cmd}"
    );
    let lines = cmd.split('\n').filter(|line| !line.trim().starts_with('#'));
    shlex::split(
        &lines
            .map(|line| line.strip_suffix('\\').unwrap_or(line))
            .collect::<Vec<_>>()
            .join("\n"),
    )
    .unwrap()
}

#[test]
fn llama_swap_gets_each_name_as_it_is() {
    let jobs = NAMES.map(job);
    let fleet = yaml(&llama_swap_fleet(&jobs, System::LinuxHeadless));
    assert_eq!(fleet["models"].as_hash().unwrap().len(), NAMES.len());
    for mut job in jobs {
        job.launch
            .kept
            .retain(|flag| !["--host", "--port"].contains(&flag.name.as_str()));
        let expected = [common::words("llama-server --port 5800"), job.launch.argv()].concat();
        assert_eq!(
            as_llama_swap_splits(fleet["models"][job.name.as_str()]["cmd"].as_str().unwrap()),
            expected
        );
    }
}

#[test]
fn a_fleet_numbers_equal_names() {
    let fleet = yaml(&llama_swap_fleet(
        &["m", "m-2", "m"].map(job),
        System::LinuxHeadless,
    ));
    let ids: Vec<_> = fleet["models"]
        .as_hash()
        .unwrap()
        .keys()
        .filter_map(Yaml::as_str)
        .collect();
    assert_eq!(ids, ["m", "m-2", "m-3"]);
    assert_eq!(
        yaml(&llama_swap_fleet(&[], System::LinuxHeadless))["models"]
            .as_hash()
            .map(|models| models.len()),
        Some(0)
    );
}

#[test]
fn a_preset_holds_a_name_as_it_is_or_refuses_it() {
    // This parser always reads escapes in a section's name, and llama.cpp's has none.
    for name in NAMES.into_iter().filter(|name| !name.ends_with('\\')) {
        let job = job(name);
        let outcome = Format::Preset.write(&job, &common::machine(&[]));
        if name.contains(|c: char| c.is_control() || "#;:[".contains(c)) {
            assert!(outcome.unwrap_err().contains("A preset cannot hold"));
            continue;
        }
        let verbatim = ini::ParseOption {
            enabled_quote: false,
            enabled_escape: false,
            ..Default::default()
        };
        let preset = ini::Ini::load_from_str_opt(&outcome.unwrap(), verbatim).unwrap();
        assert_eq!(preset.sections().flatten().collect::<Vec<_>>(), [name]);
        let value = |key| preset.get_from(Some(name), key);
        assert_eq!(value("model"), job.launch.model.as_deref());
        assert_eq!(
            (value("ctx-size"), value("flash-attn"), value("port")),
            (Some("128000"), Some("on"), None)
        );
    }
}

#[test]
fn a_preset_refuses_a_forks_flag_that_would_add_a_line() {
    let mut job = job("m");
    job.launch.kept.push(Flag::switch("--a\n[b]\nc"));
    assert!(
        Format::Preset
            .write(&job, &common::machine(&[]))
            .unwrap_err()
            .contains("a key has only")
    );
}

#[test]
fn a_presets_router_gets_the_variables_and_the_port() {
    let mut job = job("m");
    job.launch.environment.push("A=1".into());
    let router = ";   A=1 llama-server --models-preset models.ini --models-max 1 --host 127.0.0.1 --port 8080";
    assert_eq!(write(Format::Preset, &job).lines().nth(1), Some(router));
}

#[test]
fn clients_get_the_alias_and_the_port() {
    let mut wishes = Wishes::default();
    wishes.flags = vec![
        Flag::with("--host", &"0.0.0.0"),
        Flag::with("--port", &9000),
    ];
    for name in NAMES {
        let job = job_with(name, &wishes);
        let [claude, opencode, pi] = [Format::ClaudeCode, Format::Opencode, Format::Pi]
            .map(|format| serde_json::from_str::<Value>(&write(format, &job)).unwrap());
        assert_eq!(claude["env"]["ANTHROPIC_MODEL"], name);
        assert_eq!(claude["env"]["ANTHROPIC_BASE_URL"], "http://127.0.0.1:9000");
        assert_eq!(opencode["model"], format!("llamacpp/{name}"));
        assert!(opencode["provider"]["llamacpp"]["models"][name].is_object());
        assert_eq!(
            opencode["provider"]["llamacpp"]["options"]["baseURL"],
            "http://127.0.0.1:9000/v1"
        );
        assert_eq!(pi["providers"]["llamacpp"]["models"][0]["id"], name);
        assert_eq!(
            pi["providers"]["llamacpp"]["baseUrl"],
            "http://127.0.0.1:9000/v1"
        );
    }
}

#[test]
fn the_build_lines_follow_the_cards() {
    let lines = |cards| {
        Format::Build
            .write(&job("m"), &common::machine(cards))
            .unwrap()
    };
    let old = lines(&["1080 Ti", "4090", "4090"]);
    assert!(
        old.contains("-DCMAKE_CUDA_ARCHITECTURES='61;89'") && old.contains("CUDA 12"),
        "{old}"
    );
    assert!(lines(&["5090"]).contains("=120\n") && !lines(&["5090"]).contains("CUDA 12"));
    assert!(!lines(&[]).contains("CUDA"));
}

#[test]
fn a_download_names_every_shard_as_it_is() {
    for name in NAMES {
        let [first, second] = [1, 2].map(|part| format!("{name}-0000{part}-of-00002.gguf"));
        let file = RepositoryFile {
            repository: "o/r".into(),
            revision: name.into(),
            path: first.clone(),
        };
        let revision = format!("--revision={name}");
        let mut expected = vec![
            "download",
            "o/r",
            &revision,
            "--local-dir",
            "/my home/a b",
            &first,
            &second,
        ];
        expected.splice(5..5, name.starts_with('-').then_some("--"));
        let downloads = Downloads {
            model: Some(&file),
            ..Downloads::default()
        };
        assert_eq!(
            run_in_shell(&downloads.command("~/a b", Shell::Posix)),
            expected
        );
    }
}

proptest! {
    #![proptest_config(common::seeded(32))]

    #[test]
    fn the_shell_reads_any_quoted_words_back(words in prop::collection::vec("[\\x01-\\x7f é]{0,8}", 1..30)) {
        let quoted: Vec<String> = words.iter().map(|word| quote(word)).collect();
        prop_assert_eq!(run_in_shell(&format!("printf '%s\\0' {}", quoted.join(" "))), words);
    }
}
