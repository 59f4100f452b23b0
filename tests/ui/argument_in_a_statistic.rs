efh::family! {
    Scaled(scale) {
        support: x in 0..=10,
        statistics: { eta: x / scale },
    }
}

fn main() {
    let scale = 2.0;
    let _ = efh::compiled_family!(self::Scaled(scale));
}
