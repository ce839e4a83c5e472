//! The allocator of one compute buffer (`ggml_dyn_tallocr` in `ggml-alloc.c`): best fit among the free blocks, else at
//! the end.

const ALIGNMENT: u64 = 128;
const ENDLESS: u64 = u64::MAX / 2;

#[derive(Clone, Copy, Debug)]
struct Gap {
    start: u64,
    size: u64,
}

#[derive(Clone, Debug)]
pub struct Arena {
    /// In order. One of them is the endless room at the end.
    gaps: Vec<Gap>,
    live: u64,
    /// The buffer's size.
    pub high_water: u64,
    /// Its size if there were no gaps.
    pub most_live: u64,
    largest_freed: u64,
    /// The largest block that was freed and could then be asked for again.
    pub largest_reused: u64,
}

impl Default for Arena {
    fn default() -> Self {
        Self {
            gaps: vec![Gap {
                start: 0,
                size: ENDLESS,
            }],
            live: 0,
            high_water: 0,
            most_live: 0,
            largest_freed: 0,
            largest_reused: 0,
        }
    }
}

impl Arena {
    pub fn allocate(&mut self, size: u64) -> u64 {
        let size = size.next_multiple_of(ALIGNMENT);
        let (mut best, mut best_size) = (0, u64::MAX);
        for (index, gap) in self.gaps.iter().enumerate() {
            // Of equal gaps, the last wins.
            if gap.size >= size && gap.size <= best_size {
                (best, best_size) = (index, gap.size);
            }
        }
        let start = self.gaps[best].start;
        if best_size == size {
            self.gaps.remove(best);
        } else {
            self.gaps[best] = Gap {
                start: start + size,
                size: best_size - size,
            };
        }
        self.live += size;
        self.largest_reused = self.largest_reused.max(size.min(self.largest_freed));
        self.most_live = self.most_live.max(self.live);
        self.high_water = self.high_water.max(start + size);
        start
    }

    /// An empty tensor can leave an empty gap inside another, which then keeps that from joining its neighbour.
    pub fn free(&mut self, start: u64, size: u64) {
        let size = size.next_multiple_of(ALIGNMENT);
        self.live -= size;
        self.largest_freed = self.largest_freed.max(size);
        for index in 0..self.gaps.len() {
            let gap = &mut self.gaps[index];
            if gap.start + gap.size == start {
                gap.size += size;
                return self.join_with_next(index);
            }
            if start + size == gap.start {
                *gap = Gap {
                    start,
                    size: gap.size + size,
                };
                return self.join_with_next(index.wrapping_sub(1));
            }
        }
        let place = self.gaps.iter().take_while(|gap| gap.start < start).count();
        self.gaps.insert(place, Gap { start, size });
    }

    fn join_with_next(&mut self, index: usize) {
        if let Some([gap, next, ..]) = self.gaps.get_mut(index..)
            && gap.start + gap.size == next.start
        {
            gap.size += next.size;
            self.gaps.remove(index + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_tensor_behind_a_large_one_costs_another_large_one() {
        let mut arena = Arena::default();
        let large = arena.allocate(1024);
        arena.allocate(128);
        arena.free(large, 1024);
        assert_eq!(arena.allocate(128), large);
        arena.allocate(1024);
        assert_eq!((arena.high_water, arena.most_live), (2176, 1280));
    }

    #[test]
    fn neighbouring_gaps_join() {
        let mut arena = Arena::default();
        let starts = [256; 4].map(|size| arena.allocate(size));
        [0, 2, 1]
            .into_iter()
            .for_each(|index| arena.free(starts[index], 256));
        assert_eq!((arena.allocate(768), arena.high_water), (0, 1024));
    }
}
