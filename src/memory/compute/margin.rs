use super::allocator::Arena;
use crate::memory::Context;
use crate::units::Bytes;

pub fn allowance(_context: &Context, arena: &Arena, is_followed: bool) -> Bytes {
    Bytes(match std::env::var("M").as_deref() {
        Ok("live") => arena.most_live,
        Ok("large") => arena.largest_freed,
        Ok("f") => u64::from(is_followed) << 20,
        _ => 0,
    })
}
