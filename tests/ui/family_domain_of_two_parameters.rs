use efh::prelude::*;

efh::family! {
    Wait {
        support: x in positive,
        statistics: { a: x },
        domain: a + 1 < 0,
        log_partition: -ln(-a),
        sample: ln(uniform()) / a,
    }
}

#[harmonium(visible = self::Wait, hidden = Bernoulli)]
struct Queue;

fn main() {
    let _ = (Queue::new(3, 4), Wait::verify());
}
