efh::family! {
    Rain {
        support: x in positive,
        statistics: { a: x, dry: if x == 0 { 1 } else { 0 } },
        domain: a < 0,
        log_partition: ln(exp(dry) - 1 / a),
        sample: -exponential() / a,
    }
}

fn main() {}
