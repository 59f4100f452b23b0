efh::family! {
    Capped {
        support: x in unit_interval,
        statistics: { a: x },
        log_base: if x < 1 { 0 } else { 2 },
        log_partition: ln((exp(a) - 1) / a),
        sample: uniform(),
    }
}

fn main() {}
