//! Version 1 of the text inside a link, which is also how the browser stores settings.
//!
//! A setting's name never changes its meaning, and neither does its empty value. New names may be added.

mod command;
mod cpu;
mod file;
mod machines;
mod scenario;
mod settings;
mod text;

pub use file::{read_files, write_file};
pub use scenario::{
    read_shared, read_stored, read_unread, write_shared, write_stored, write_unread,
};
