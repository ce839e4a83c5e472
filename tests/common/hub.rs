//! A stand-in for Hugging Face on loopback, with one set of files under every repository's name.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use headroom::Header;
use serde_json::json;

pub struct HubFile {
    pub path: String,
    pub header: Vec<u8>,
    /// With the weights, which are zeros.
    pub size: u64,
}

impl HubFile {
    /// The test model of this name, at `path` in the repository.
    pub fn of_model(path: &str, name: &str) -> Self {
        let header = std::fs::read(super::model_path(name)).unwrap();
        Self {
            path: path.into(),
            size: Header::parse(&header).unwrap().file_size.0,
            header,
        }
    }
}

pub struct MockHub {
    pub endpoint: String,
    requests: Arc<AtomicUsize>,
}

impl MockHub {
    pub fn start(files: impl Into<Vec<HubFile>>) -> Self {
        let (files, listener) = (files.into(), TcpListener::bind("127.0.0.1:0").unwrap());
        let hub = Self {
            endpoint: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let requests = Arc::clone(&hub.requests);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                requests.fetch_add(1, Ordering::SeqCst);
                // A client hangs up once it has the header.
                _ = answer(&files, stream);
            }
        });
        hub
    }

    /// To the hub and to its CDN together.
    pub fn requests(&self) -> usize {
        self.requests.load(Ordering::SeqCst)
    }
}

fn answer(files: &[HubFile], mut stream: TcpStream) -> std::io::Result<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let target = request[0].split(' ').nth(1).unwrap();
    let range = request
        .iter()
        .find_map(|line| line.strip_prefix("range: bytes="));
    let (status, body) = reply(files, target, range.unwrap_or_default());
    let length = body.len();
    write!(
        stream,
        "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n"
    )?;
    stream.write_all(&body)
}

fn reply(files: &[HubFile], target: &str, range: &str) -> (String, Vec<u8>) {
    let (path, signed_range) = target.split_once("?range=").unwrap_or((target, ""));
    if path.starts_with("/api/") {
        let entry = |file: &HubFile| json!({"type": "file", "path": file.path, "size": file.size});
        let entries: Vec<_> = files.iter().map(entry).collect();
        return ("200 OK".into(), json!(entries).to_string().into_bytes());
    }
    let Some(file) = files
        .iter()
        .find(|file| path.ends_with(&format!("/{}", file.path)))
    else {
        return (
            "404 Not Found\r\nX-Error-Code: EntryNotFound".into(),
            Vec::new(),
        );
    };
    if path.contains("/resolve/") {
        return (
            format!("302 Found\r\nLocation: /cdn/{}?range={range}", file.path),
            Vec::new(),
        );
    }
    if range != signed_range {
        return ("403 Forbidden".into(), b"Auth failed: invalid range".into());
    }
    let (start, end) = range.split_once('-').unwrap();
    let (start, end): (usize, usize) = (start.parse().unwrap(), end.parse().unwrap());
    let end = end.min(file.size as usize - 1);
    let mut body = file.header.get(start..).unwrap_or_default().to_vec();
    body.resize(end + 1 - start, 0);
    (
        format!(
            "206 Partial Content\r\nContent-Range: bytes {start}-{end}/{}",
            file.size
        ),
        body,
    )
}
