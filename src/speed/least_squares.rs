//! A least-squares fit of positive parameters.

const ROUNDS: usize = 60;
const SWEEPS: usize = 200;
/// The change of a logarithm over which a slope is taken.
const NUDGE: f64 = 1e-5;

/// The values with the least sum of squared `errors`, by the Levenberg-Marquardt method on their logarithms.
pub fn least_squares<const N: usize>(
    start: [f64; N],
    errors: impl Fn([f64; N]) -> Vec<f64>,
) -> [f64; N] {
    let (mut values, mut current, mut damping) = (start, errors(start), 1.0);
    for _ in 0..ROUNDS {
        let slopes: [Vec<f64>; N] = std::array::from_fn(|index| {
            let mut nudged = values;
            nudged[index] *= NUDGE.exp();
            let pairs = errors(nudged).into_iter().zip(&current);
            pairs.map(|(new, old)| (new - old) / NUDGE).collect()
        });
        let steps = damped_steps(&slopes, &current, damping);
        let trial = std::array::from_fn(|index| values[index] * steps[index].exp());
        let trial_errors = errors(trial);
        if dot(&trial_errors, &trial_errors) < dot(&current, &current) {
            (values, current, damping) = (trial, trial_errors, damping / 3.0);
        } else {
            damping *= 4.0;
        }
        if steps.iter().all(|step| step.abs() < NUDGE) {
            break;
        }
    }
    values
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Solves the normal equations by Gauss-Seidel sweeps, which converge as the damping makes them positive definite.
fn damped_steps<const N: usize>(slopes: &[Vec<f64>; N], errors: &[f64], damping: f64) -> [f64; N] {
    let products = slopes
        .each_ref()
        .map(|a| slopes.each_ref().map(|b| dot(a, b)));
    let downhill = slopes.each_ref().map(|slope| -dot(slope, errors));
    let mut steps = [0.0; N];
    for _ in 0..SWEEPS {
        for (index, row) in products.iter().enumerate() {
            let left_over = downhill[index] - dot(row, &steps) - damping * steps[index];
            steps[index] += left_over / (row[index] + damping);
        }
    }
    steps
}

#[cfg(test)]
mod tests {
    use super::least_squares;

    #[test]
    fn it_finds_the_terms_of_a_line() {
        let errors = |[fixed, each]: [f64; 2]| {
            let points = [(1.0, 5.0), (4.0, 14.0), (10.0, 32.0)];
            points
                .map(|(x, y): (f64, f64)| ((fixed + each * x) / y).ln())
                .into()
        };
        let [fixed, each] = least_squares([100.0, 0.1], errors);
        assert!(
            (fixed - 2.0).abs() < 1e-3 && (each - 3.0).abs() < 1e-3,
            "{fixed} {each}"
        );
    }
}
