use efh::prelude::*;

efh::family! {
    Spins {
        support: x in positive,
        statistics: { a: x },
        domain: a < 0,
        log_partition: -ln(-a),
        sample: ln(uniform()) / a,
    }
}

#[harmonium(visible = Spins, hidden = Bernoulli)]
struct Queue;

fn main() {
    let _ = (Queue::new(3, 4), Spins::verify());
}
