//! The checked text in a link: it holds no secret however it is damaged, and gets the same answer as the original.

mod common;

use headroom::Engine;
use headroom::engine::Flag;
use headroom::hardware::GpuSpec;
use headroom::launch::Launch;
use headroom::link::{self, FileLines};
use headroom::pasted::{Command, shareable};
use headroom::report::Checked;
use headroom::scenario::{Hardware, MachineChoice, Scenario};
use proptest::prelude::*;

/// Each has `SECRET` where a key may stand, and the user `bjorn` in its folders.
const TEMPLATES: [&str; 12] = [
    "/home/bjorn/llama-server -m /home/bjorn/m.gguf \\\n  -c 4096 --port 8080 \\\n  --api-key SECRET --jinja",
    "llama-server -hf o/r:Q8_0 --hf-token SECRET -ot 'exps=CPU' --api-key=SECRET # or SECRET",
    "llama-server -mu 'https://bjorn:SECRET@host/bjorn/m.gguf?token=SECRET' -ts 3,1 --api-key 'SECRET'",
    "export HF_TOKEN=SECRET\nk=SECRET\nARGS=\"-m m.gguf --api-key SECRET\"\nLLAMA_API_KEY=$k llama-server $ARGS",
    "$env:LLAMA_API_KEY = \"SECRET\"\n& \"C:\\Users\\bjorn b\\llama-server.exe\" `\n -m C:\\Users\\bjorn\\m.gguf --api-key SECRET",
    "set PIN=SECRET\nllama-server.exe -m m.gguf ^\n -c 4096 --api-key %PIN%",
    "docker run -e LLAMA_API_KEY=SECRET -v /home/bjorn:/m llama.cpp:server -m /m/m.gguf --api-key SECRET",
    "[Service]\nUser=bjorn\nEnvironment=\"LLAMA_API_KEY=SECRET\"\nExecStart=/bin/llama-server -m m.gguf --api-key SECRET",
    "services:\n  a:\n    image: llama.cpp:server\n    environment:\n      HF_TOKEN: SECRET\n    command:\n      - -m\n      - m.gguf\n      - --api-key\n      - SECRET",
    "apiKeys:\n  - SECRET\nmacros:\n  k: SECRET\nmodels:\n  a:\n    cmd: llama-server -m m.gguf --api-key ${k} -c 1",
    "[a]\nmodel = /home/bjorn/m.gguf\nc = 4096\napi-key = SECRET ; was SECRET",
    "llama-server -m m.gguf --api-key SECRET\nsrv  log_server_r: Authorization: Bearer SECRET\nllama_context: n_ctx = 4096",
];
/// Any three characters in a row of `7391846` or `zqxjwv` in a link are a leak.
const SECRETS: [&str; 8] = [
    "7391846",
    "sk-zqxjwv7391846",
    "zqxjwv.gguf",
    "zqx/jwv",
    "zqx/jwv.gguf",
    "-zqxjwv",
    "zqx+jwv/739==",
    "ZQX$JWV!7391",
];
const INSERTIONS: [&str; 14] = [
    "", " ", "\n", "\"", "'", "\\", " \\ ", "\\\n", "#", "=", "-", "—", "x", ": ",
];

fn in_link(text: &str) -> String {
    let scenario = Scenario {
        command: text.into(),
        ..Scenario::default()
    };
    // Decoding a link filters its command again, so this reads the link's own text.
    let fragment = link::encode(&scenario, &FileLines::default());
    let bytes = base64::Engine::decode(&base64::prelude::BASE64_URL_SAFE_NO_PAD, &fragment[2..]);
    let lines = miniz_oxide::inflate::decompress_to_vec_zlib(&bytes.unwrap()).unwrap();
    let lines = String::from_utf8(lines).unwrap();
    let command = lines
        .lines()
        .find_map(|line| line.strip_prefix("S command "));
    let decoded = percent_encoding::percent_decode_str(command.unwrap_or_default());
    decoded.decode_utf8().unwrap().into_owned()
}

fn assert_is_private(text: &str) {
    for shared in [in_link(text), shareable(text).unwrap()] {
        let lower = shared.to_lowercase();
        for private in ["7391846", "zqxjwv", "bjorn"] {
            let leaks = (3..=private.len()).any(|end| lower.contains(&private[end - 3..end]));
            assert!(!leaks, "{text}\nbecame\n{shared}");
        }
        assert_eq!(shareable(&shared).unwrap(), shared, "{text}");
    }
}

#[test]
fn a_damaged_command_keeps_its_shape_and_loses_its_key() {
    let key = "\"${API_KEY:?}\"";
    for (text, expected) in [
        (
            "llama-server -m m.gguf \\ -c 4096 \\ --api-key SECRET",
            format!("llama-server -m m.gguf \\ -c 4096 \\ --api-key {key}"),
        ),
        (
            "command:\n  - --api-key SECRET",
            "command:\n  - --api-key REMOVED".into(),
        ),
        (
            "llama-server --port 8080--api-key SECRET",
            "llama-server --port REMOVED REMOVED".into(),
        ),
        (
            "llama-server --api-kye SECRET",
            format!("llama-server --api-kye {key}"),
        ),
        (
            "llama-server --pai-kye SECRET",
            "llama-server --REMOVED REMOVED".into(),
        ),
        (
            "llama-server -m \"m.gguf --api-key\" SECRET",
            format!("llama-server -m \"m.gguf --api-key\" {key}"),
        ),
        (
            "A='-c 1 --api-key SECRET'\nllama-server \"$A\"",
            format!("A='-c 1 --api-key {key}'\nllama-server \"$A\""),
        ),
    ] {
        assert_eq!(in_link(&text.replace("SECRET", "sk-zqxjwv")), expected);
        for secret in SECRETS {
            assert_is_private(&text.replace("SECRET", secret));
        }
    }
}

#[test]
fn no_format_shares_a_secret_of_any_shape() {
    for template in TEMPLATES {
        for secret in SECRETS {
            assert_is_private(&template.replace("SECRET", secret));
        }
    }
}

#[test]
fn no_flag_shares_a_key_or_a_folder() {
    for part in [
        "--api-key zqx jwv",
        "--API-KEY zqx",
        "--token 7391846",
        "--connect-code 7391846",
        "--webui-config '{\"apiKey\":\"zqx\"}'",
        "--override-kv general.name=str:zqx",
        "-m /home/bjorn bjorn/m.gguf",
        "-m /home/bjorn",
        "-m bjorn\\m.gguf",
        "--lora /bjorn/a.gguf,/bjorn/b.gguf",
        "--alias /bjorn/m.gguf",
        "--models-dir bjorn",
        "-mu https://me:zqx@host",
        "/bjorn/m.gguf",
    ] {
        let text = format!("LLAMA_ARG_API_KEY=7391846 /bjorn/llama-server {part} -c 8192");
        assert_is_private(&text);
        assert!(in_link(&text).ends_with(" -c 8192"), "{part}");
    }
}

#[test]
fn a_word_before_a_file_name_is_not_shared() {
    for (text, expected) in [
        (
            "DIR=/home/alice\nllama-server -m ${DIR}FILE -c 4096",
            "NAME1=REMOVED\nllama-server -m ${NAME1}FILE -c 4096",
        ),
        (
            "set DIR=C:\\Users\\alice\nllama-server -m %DIR%FILE",
            "set NAME1=C:\\REMOVED\nllama-server -m %NAME1%FILE",
        ),
        (
            "llama-server -m /home/alice FILE -c 8192",
            "llama-server -m REMOVED FILE -c 8192",
        ),
        (
            "llama-server -m /models/qwen3 sk-9f8e7d6c5b4a FILE -c 8192",
            "llama-server -m REMOVED REMOVED FILE -c 8192",
        ),
        (
            "llama-server -m\nhf_SEKRET FILE",
            "llama-server -m\nREMOVED FILE",
        ),
    ] {
        let [text, expected] =
            [text, expected].map(|text| text.replace("FILE", "Qwen3-8B-Q5_K_M.gguf"));
        assert_eq!(in_link(&text), expected);
    }
    for text in [
        "DIR=/home/\nWHO=bjorn\nllama-server -m ${DIR}${WHO}m.gguf",
        "DIR=/home/bjorn\nNAME=m\nllama-server -m $DIR$NAME.gguf",
        "DIR=/home/bjorn\nFILE=m.gguf\nllama-server -m $DIR$FILE",
        "llama-server -m C:\\Users\\bjorn\\ m.gguf",
        "llama-server -m \"$DIR\"/bjorn m.gguf",
        "llama-server -m \"/home/bjorn m.gguf -c 4096",
        "MY_TOKEN=zqxjwv\nllama-server -m $MY_TOKEN.gguf",
        "PASSCODE=7391846\nllama-server --port $PASSCODE",
        "CODE=7391846\nllama-server -c $CODE --api-key $CODE",
    ] {
        assert_is_private(text);
    }
}

#[test]
fn a_placeholder_that_would_be_the_key_gets_a_warning() {
    for text in [
        "[a]\nm = m.gguf\napi-key = zqx",
        "cmd: llama-server -m m.gguf\nenv: [LLAMA_API_KEY=zqx]",
    ] {
        let warnings = Command::read(&in_link(text)).unwrap().warnings;
        assert!(
            warnings[0].to_string().contains("Replace REMOVED"),
            "{text}"
        );
    }
}

#[test]
fn a_released_link_keeps_its_command() {
    let text = "CUDA_VISIBLE_DEVICES=1,0 TURBO_LAYER_ADAPTIVE=1 LLAMA_API_KEY=\"${API_KEY:?}\" llama-server \
        -hf o/r:Q8_0 -ot '(?:\\d\\.)attn=CPU' -ts 3/1 --direct-io '--ubatch-size'=64 --seed -1 --port \"$PORT\" \
        --api-key-file \"${API_KEY_FILE:?}\"\nllama-server -m \"$MODEL\" --api-key REMOVED";
    assert_eq!(shareable(text).unwrap(), text);
}

#[test]
fn a_shared_text_gets_the_same_verdict_faults_and_files() {
    const MODEL: &str = "Qwen3-8B-Q5_K_M.gguf";
    let answer = |text: &str| {
        let machine = MachineChoice::default().with_gpus(GpuSpec::parse("3060 12GB").unwrap());
        let scenario = Scenario {
            command: text.into(),
            hardware: Hardware::new(vec![machine], 0),
            ..Scenario::default()
        };
        let (error, report) = match common::calculator(&[MODEL]).check_text(&scenario) {
            Checked::Launches(report) => (None, report),
            unreadable => (Some(unreadable), Default::default()),
        };
        let verdicts = report.launches.iter().map(|checked| {
            let verdict = checked.launch.as_ref().map(|launch| launch.outcome.verdict);
            (verdict, checked.faults.clone(), checked.cautions.len())
        });
        let launches = Command::read_all(text)
            .unwrap_or_default()
            .into_iter()
            .map(|command| {
                let launch = command.parse(Engine::Current).launch;
                let name = |path: &str| path.rsplit(['/', '\\']).next().unwrap().to_owned();
                let files = [launch.model.as_deref(), launch.projector.as_deref()]
                    .map(|path| path.map(name));
                let sources = [Flag::HfRepo, Flag::OverrideKv]
                    .map(|flag| launch.value_of(flag).map(str::to_owned));
                let sizes = Launch {
                    model: None,
                    projector: None,
                    kept: Vec::new(),
                    environment: Vec::new(),
                    ..launch
                };
                (files, sources, sizes, command.cut_at)
            });
        (
            error,
            verdicts.collect::<Vec<_>>(),
            launches.collect::<Vec<_>>(),
        )
    };
    for text in [
        "llama-server -m /home/bjorn/MODEL \\\n# small\n -c 4096 -ngl 99",
        "llama-server -m MODEL \\ \n -c 4096",
        "llama-server -m MODEL -c 32k -ctk Q8_0 --ctx-sise=8192 –ngl 99 --no-mmap -fmoe -ts 24 12",
        "llama-server -m 'MODEL -c 4096",
        "llama-server -hf unsloth/Qwen3-8B-GGUF:UD-Q4_K_XL -c 4096 --host 192.168.1.2",
        "llama-server -m ~/'my models/MODEL' --mmproj \"/a b/my eyes.gguf\" -c 4096 --spec-type ngram-mod",
        "llama-server -m MODEL -c 65536 --override-kv qwen3.context_length=int:65536 -dev CUDA0",
        "first='1[0-9]|2'\nllama-server -m MODEL -c 4096 -ot \"blk\\.($first)\\.ffn_(up|down).*=CPU,attn_q=CUDA0\"",
        "dir=/home/bjorn\nquant=Q5_K_M\nbig=8192\nsize=${big:-1}\nllama-server -m \"$dir\"/Qwen3-8B-$quant.gguf -c $size",
        "PS C:\\Users\\bjorn> & 'C:\\my tools\\llama-server.exe' -m ($HOME + '\\x\\MODEL') -ot blk\\.1\\.=CPU -c 512",
        "docker run --rm -it --gpus device=0 -v /home/bjorn:/m me/llama-cpp:v2 -m /m/MODEL -c 4096",
        "macros:\n  my-server: /opt/llama-server --port ${PORT}\n  size: 4096\nmodels:\n  \"a:8b\":\n    cmd: ${my-server} -m MODEL -c ${size}\n  \"b:8b\":\n    cmd: ${my-server} -m MODEL -c 512",
        "services:\n  chat:\n    image: llama.cpp:server-cuda\n    command:\n      - -m\n      - /m/MODEL\n      - -c 4096",
        "[*]\nc = 4096\n[my chat]\nmodel = /home/bjorn/MODEL\n[unsloth/Qwen3-8B-GGUF:Q8_0]\nctx_size = 512",
        "DIR=/models/\nFILE=MODEL\nllama-server -m $DIR$FILE -c 16384 -ngl 99",
        "DIR=/home/bjorn/\nllama-server -m ${DIR}MODEL -c 4096",
        "set DIR=C:\\bjorn\\\nset FILE=MODEL\nllama-server.exe -m %DIR%%FILE% -c 4096",
        "START=/home/bjorn/Qwen3-8B-\nllama-server -m ${START}Q5_K_M.gguf -c 4096",
        "llama-server -m \"/data/VS Code models/phi-4-Q4_K_M.gguf\"",
        "llama-server -m \"/data/key and token models/MODEL\" --mmproj /a/my\\ eyes.gguf",
        "[a]\nmodel = /data/VS Code models/MODEL",
        "CODE_CTX=16384\nllama-server -m MODEL -c $CODE_CTX",
        "MAX_TOKEN=16384\nllama-server -m MODEL -c $MAX_TOKEN",
        "$code_ctx = 16384\n.\\llama-server.exe -m MODEL -c $code_ctx",
        "macros:\n  code_model: /m/MODEL\n  code_ctx: 16384\nmodels:\n  a:\n    cmd: llama-server -m ${code_model} -c ${code_ctx}",
        "DIR=/models/\nMODEL=phi-4-Q4_K_M.gguf\nllama-server -m $DIR$MODEL -c 16384 -ngl 99",
        "CODE_MODEL=/m/phi-4-Q4_K_M.gguf\nllama-server -m $CODE_MODEL",
    ] {
        // A text that names its own file may have `MODEL` in a variable's name.
        let file = if text.contains("phi-4") {
            "MODEL"
        } else {
            MODEL
        };
        let text = text.replace("MODEL", file);
        let shared = in_link(&text);
        assert_eq!(answer(&shared), answer(&text), "{text}\nbecame\n{shared}");
        assert_is_private(&text);
    }
}

proptest! {
    #![proptest_config(common::seeded(1500))]

    /// Each damage takes out up to two characters, and puts something else there.
    #[test]
    fn no_damage_lets_a_secret_into_a_link(
        template in prop::sample::select(&TEMPLATES[..]),
        secret in prop::sample::select(&SECRETS[..]),
        damages in prop::collection::vec(
            (any::<prop::sample::Index>(), 0..3usize, prop::sample::select(&INSERTIONS[..])),
            1..4,
        ),
    ) {
        // A folder that is joined to a file's name is part of that name, so these texts have no user's name.
        let text = template.replace("SECRET", secret).replace("bjorn", "u");
        let mut text: Vec<char> = text.chars().collect();
        for (position, removed, inserted) in damages {
            let start = position.index(text.len());
            text.splice(start..text.len().min(start + removed), inserted.chars());
        }
        assert_is_private(&String::from_iter(text));
    }
}

#[test]
fn a_message_does_not_repeat_a_key_whose_flag_has_run_into_another_word() {
    for flags in [
        "--port 8080--api-key SEKRET",
        "--api-keySEKRET",
        "--jinja on--api-key=SEKRET",
        "api_key=SEKRET",
    ] {
        let faults = Launch::parse(Engine::Current, &common::words(flags)).faults;
        let text = String::from_iter(faults.iter().map(ToString::to_string));
        assert!(!text.is_empty() && !text.contains("SEKRET"), "{text}");
    }
}
