//! `-hf` in the tool, against a stand-in for the hub on loopback.
#![cfg(feature = "cli")]

mod common;

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use headroom::Header;
use serde_json::{Value, json};

const MODEL: &str = "Qwen3.6-35B-A3B-Q8_0.gguf";
const PROJECTOR: &str = "mmproj-Qwen3.6-35B-A3B-F16.gguf";
const WITH_MTP: &str = "Qwen3.6-35B-A3B-MTP-Q4_K_M.gguf";
/// Each file's name in the repository, and the test model behind it.
const FILES: [(&str, &str); 3] = [
    ("mmproj-F16.gguf", PROJECTOR),
    ("mtp-Q8_0.gguf", WITH_MTP),
    ("qwen-Q8_0.gguf", MODEL),
];

fn answer(mut stream: TcpStream) -> std::io::Result<()> {
    let request: Vec<String> = BufReader::new(&stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let path = request[0].split(' ').nth(1).unwrap();
    let bytes = |model: &str| std::fs::read(common::model_path(model)).unwrap();
    let size = |model: &str| Header::parse(&bytes(model)).unwrap().file_size.0;
    let (status, body) = match FILES.iter().find(|(name, _)| path.ends_with(name)) {
        None => {
            let entries = FILES
                .map(|(name, model)| json!({"type": "file", "path": name, "size": size(model)}));
            ("200 OK".to_owned(), json!(entries).to_string().into_bytes())
        }
        Some((name, _)) if path.contains("/resolve/") => (
            format!(
                "302 Found\r\nLocation: //{}/cdn/{name}",
                stream.local_addr()?
            ),
            Vec::new(),
        ),
        Some((_, model)) => (
            format!(
                "206 Partial Content\r\nContent-Range: bytes 0-/{}",
                size(model)
            ),
            bytes(model),
        ),
    };
    write!(
        stream,
        "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
        body.len()
    )?;
    stream.write_all(&body)
}

#[test]
fn hf_is_sized_with_the_files_that_it_fetches() {
    let hub = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", hub.local_addr().unwrap());
    std::thread::spawn(move || {
        hub.incoming()
            .flatten()
            .for_each(|stream| _ = answer(stream))
    });
    let folder = tempfile::tempdir().unwrap();
    for (_, model) in FILES {
        common::materialize(model, folder.path());
    }
    let tool = |arguments: &[String]| -> Value {
        let mut tool = Command::new(env!("CARGO_BIN_EXE_headroom"));
        tool.arg("--json")
            .args(arguments)
            .current_dir(folder.path())
            .env_clear()
            .env("MODEL_ENDPOINT", &endpoint);
        let json: Value = serde_json::from_slice(&tool.output().unwrap().stdout).unwrap();
        assert!(json["devices"].is_object(), "{arguments:?}: {json}");
        json
    };
    let check = |flags: &str| {
        tool(&common::words(&format!(
            "check --gpu h200 -- -c 8192 -ngl 99 {flags}"
        )))
    };

    for (fetched, local) in [
        ("-hf o/r:Q8_0", format!("-m {MODEL} --mmproj {PROJECTOR}")),
        ("-hf o/r --no-mmproj", format!("-m {MODEL}")),
        (
            "-hf o/r --no-mmproj --spec-type draft-mtp",
            format!("-m {MODEL} -md {WITH_MTP} --spec-type draft-mtp"),
        ),
    ] {
        let (fetched, local) = (check(fetched), check(&local));
        assert_eq!(
            [&fetched["devices"], &fetched["verdict"]],
            [&local["devices"], &json!("fits")]
        );
    }

    let plan = tool(&common::words(
        "plan o/r --gpu h200 --ctx 8k --mtp --export sh",
    ));
    let script = plan["export"].as_str().unwrap();
    assert!(
        script.contains(&endpoint) && script.contains("--spec-draft-hf o/r"),
        "{script}"
    );
    let read_back = tool(
        &[
            common::words("check --gpu h200 --"),
            vec![script.to_owned()],
        ]
        .concat(),
    );
    assert_eq!(read_back["devices"], plan["devices"]);
}
