use efh::prelude::*;

efh::family! {
    Wait {
        support: x in 0..=20,
        statistics: {
            a1: powi(x, 1),
            a2: powi(x, 2),
            a3: powi(x, 3),
            a4: powi(x, 4),
            a5: powi(x, 5),
            a6: powi(x, 6),
            a7: powi(x, 7),
            a8: powi(x, 8),
            a9: powi(x, 9),
        },
    }
}

#[harmonium(visible = self::Wait, hidden = Bernoulli)]
struct Queue;

fn main() {
    let _ = (Queue::new(3, 4), Wait::verify());
}
