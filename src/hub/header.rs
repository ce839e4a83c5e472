//! Reads a remote file's header by range requests.

use super::{Body, Http, Hub, HubError, RemoteFile, Reply};
use crate::gguf::{Header, HeaderReader};

/// After a broken connection or a failing server, reading goes on from where it stopped, so many times.
const RETRIES: u32 = 2;
const WAIT_BEFORE_RETRY: std::time::Duration = std::time::Duration::from_millis(500);
/// Each range counts against the hub's rate limit, so they are large, and each is twice as long as the one before.
const FIRST_RANGE_BYTES: u64 = 2 << 20;

/// The first byte and the file's length, from `bytes 0-99/5000`. CORS may hide the header.
fn content_range(reply: &Reply) -> (Option<u64>, Option<u64>) {
    let range = reply.content_range.trim_start_matches("bytes").trim();
    let first_byte = range.split('-').next().and_then(|first| first.parse().ok());
    let length = range.split('/').nth(1).and_then(|it| it.parse().ok());
    (first_byte, length)
}

/// Every range is asked of the file's own URL. Hugging Face redirects to an address that is signed for one range, and
/// answers 403 for any other.
pub async fn read_header(
    http: &impl Http,
    hub: &Hub,
    file: &RemoteFile,
) -> Result<Header, HubError> {
    let (url, mut length, mut retries_left) = (&file.url, file.size, RETRIES);
    let mut reader = HeaderReader::new(length);
    loop {
        let start = reader.received();
        if length.is_some_and(|length| start >= length) {
            return Err(reader.cut_short().into());
        }
        let end = 2 * start + FIRST_RANGE_BYTES - 1;
        let range = format!("bytes={start}-{end}");
        let outcome = match hub.get(http, url, Some(range)).await {
            Ok((reply, _)) if reply.status >= 500 => Err(HubError::Status(reply.status)),
            Ok((reply, body)) => {
                let (first_byte, stated_length) = match reply.status {
                    206 => content_range(&reply),
                    200 => (Some(0), reply.content_length.parse().ok()),
                    416 => return Err(reader.cut_short().into()),
                    _ => return Err(hub.refusal(url, &reply)),
                };
                if first_byte == Some(0) {
                    length = length.or(stated_length);
                    reader = HeaderReader::new(length);
                } else if first_byte.is_some_and(|first| first != start) {
                    return Err(HubError::BadReply("it sent the wrong byte range"));
                }
                match feed(&mut reader, body).await {
                    Ok(None) if reply.status == 200 => return Err(reader.cut_short().into()),
                    Ok(None) if reader.received() == start => Err(HubError::Dropped),
                    outcome => outcome,
                }
            }
            Err(error) => Err(error),
        };
        match outcome {
            Ok(Some(header)) => return Ok(header),
            Ok(None) => {}
            Err(HubError::Dropped | HubError::Status(_) | HubError::HiddenByBrowser)
                if retries_left > 0 =>
            {
                retries_left -= 1;
                http.wait(WAIT_BEFORE_RETRY).await;
            }
            Err(error) => return Err(error),
        }
    }
}

/// Stops as soon as the header is in, which matters when a server ignores the range and sends the whole file.
async fn feed(reader: &mut HeaderReader, mut body: impl Body) -> Result<Option<Header>, HubError> {
    while let Some(bytes) = body.next_bytes().await? {
        if let Some(header) = reader.feed(&bytes)? {
            return Ok(Some(header));
        }
    }
    Ok(None)
}
