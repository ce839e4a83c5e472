//! The preset export, started by the real llama-server's router on the oracle's simulated GPU.
#![cfg(target_os = "linux")]

mod common;

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Command, Stdio};

use headroom::export::{Format, Job};
use headroom::launch::WrittenFlag;
use headroom::{Engine, Tokens, Wishes};

const MODEL: &str = "Qwen3-30B-A3B-Q4_K_M.gguf";
/// Becomes the router, in the oracle's environment.
const START: &str = "import oracle, os, sys
server = oracle.program('llama-server', 'current')
os.execve(server, [server, *sys.argv[1:]], oracle.environment('current', [24000]))";

#[test]
#[ignore = "needs the oracle's engines"]
fn the_router_loads_the_preset_with_the_planned_memory() {
    let folder = tempfile::tempdir().unwrap();
    let mut model = common::model(MODEL);
    model.path = common::materialize(MODEL, folder.path())
        .to_string_lossy()
        .into();
    let mut wishes = Wishes::default();
    wishes.context = Tokens(8192);
    wishes
        .take_flags(
            WrittenFlag::split(
                Engine::Current,
                &common::words(r"-ot blk\.[0-9]\.ffn=CUDA0 --cpu-moe --no-warmup"),
            )
            .0,
        )
        .unwrap();
    let machine = common::machine(&["4090"]);
    let plan = headroom::plan(&model, &machine, &wishes).unwrap();
    let preset = Format::Preset
        .write(&Job::new(&plan, "llama-server", None), &machine)
        .unwrap();
    let file = folder.path().join("models.ini");
    std::fs::write(&file, preset + "load-on-startup = true\n").unwrap();

    let port = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let (log, writer) = std::io::pipe().unwrap();
    let mut router = Command::new("timeout")
        .args([
            "120",
            "python3",
            "-Bc",
            START,
            "--offline",
            "-lv",
            "4",
            "--host",
            "127.0.0.1",
            "--port",
            &port.to_string(),
            "--models-preset",
        ])
        .arg(&file)
        .current_dir(common::in_repository("tests/oracle"))
        .stdin(Stdio::null())
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .spawn()
        .unwrap();
    let lines: Vec<String> = BufReader::new(log)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.contains(": model loaded"))
        .collect();
    // `timeout` passes the signal on, and the router stops its child.
    Command::new("kill")
        .arg(router.id().to_string())
        .status()
        .unwrap();
    router.wait().unwrap();

    let mib = |buffer: &str| -> f64 {
        let line = lines
            .iter()
            .rfind(|line| line.contains(&format!("CUDA0 {buffer} buffer size")))
            .unwrap_or_else(|| panic!("{lines:#?}"));
        line.rsplit('=')
            .next()
            .unwrap()
            .trim()
            .trim_end_matches(" MiB")
            .parse()
            .unwrap()
    };
    let gpu = &plan.footprint.gpus[0];
    for (buffer, planned, allowed) in [
        ("model", gpu.model, 1.0),
        ("KV", gpu.context, 5.0),
        ("compute", gpu.compute, 64.0),
    ] {
        println!(
            "{buffer}: {} MiB, planned {}",
            mib(buffer),
            planned.whole_mib()
        );
        assert!(
            (mib(buffer) - planned.whole_mib() as f64).abs() <= allowed,
            "{buffer}"
        );
    }
}
