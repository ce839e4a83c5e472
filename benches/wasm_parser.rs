//! The parser alone as a WASM module, built as the page's is, for `make bench`.

use std::cell::RefCell;

use headroom::HeaderReader;
use headroom::gguf::limits::MAX_CHUNK_BYTES;

thread_local! {
    static READER: RefCell<HeaderReader> = RefCell::default();
    static CHUNK: RefCell<Vec<u8>> = RefCell::new(vec![0; MAX_CHUNK_BYTES as usize]);
}

/// Begins a file, and returns where its chunks go.
#[unsafe(no_mangle)]
pub extern "C" fn begin() -> *mut u8 {
    READER.set(HeaderReader::new(None));
    CHUNK.with_borrow_mut(|chunk| chunk.as_mut_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn next_chunk_size() -> usize {
    READER.with_borrow(HeaderReader::next_chunk_size)
}

/// The number of keys once the header is read, 0 while it goes on, and -1 for an error.
#[unsafe(no_mangle)]
pub extern "C" fn feed(length: usize) -> i32 {
    match CHUNK.with_borrow(|chunk| READER.with_borrow_mut(|reader| reader.feed(&chunk[..length])))
    {
        Ok(header) => header.map_or(0, |header| header.metadata.iter().count() as i32),
        Err(_) => -1,
    }
}
