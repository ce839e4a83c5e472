//! Binary search over a count.

/// The least number in `low..=high` for which `attempt` succeeds, supposing that it does for all above it.
pub fn least<T>(
    mut low: u32,
    high: u32,
    mut attempt: impl FnMut(u32) -> Option<T>,
) -> Option<(u32, T)> {
    let (mut end, mut best) = (high + 1, None);
    while low < end {
        let middle = low + (end - low) / 2;
        match attempt(middle) {
            Some(found) => (end, best) = (middle, Some((middle, found))),
            None => low = middle + 1,
        }
    }
    best
}
