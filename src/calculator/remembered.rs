//! The results of the last question, so that the next one works out only what has changed.

use std::cell::RefCell;

pub struct Remembered<K, V>(RefCell<Vec<(K, V)>>);

impl<K, V> Default for Remembered<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: PartialEq, V: Clone> Remembered<K, V> {
    /// The value of each key. Those of other keys are forgotten.
    pub fn get_all(&self, keys: Vec<K>, work_out: impl Fn(&K) -> V) -> Vec<V> {
        let earlier = self.0.take();
        let value_of = |key: &K| match earlier.iter().find(|(other, _)| other == key) {
            Some((_, value)) => value.clone(),
            None => work_out(key),
        };
        let values: Vec<V> = keys.iter().map(value_of).collect();
        self.0
            .replace(keys.into_iter().zip(values.clone()).collect());
        values
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_key_that_the_last_question_lacked_is_worked_out() {
        let (remembered, worked_out) = (Remembered::default(), RefCell::new(Vec::new()));
        for keys in [[1, 2], [2, 3], [1, 3]] {
            let values = remembered.get_all(keys.into(), |key| {
                worked_out.borrow_mut().push(*key);
                10 * key
            });
            assert_eq!(values, keys.map(|key| 10 * key));
        }
        assert_eq!(worked_out.take(), [1, 2, 3, 1]);
    }
}
